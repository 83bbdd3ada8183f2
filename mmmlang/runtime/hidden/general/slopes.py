"""The gradient of the log-likelihood along the parameters of general transitions."""

import numpy as np

from mmmlang.ir.arrays import Floats
from mmmlang.ir.hidden.stays import Stay
from mmmlang.runtime.emissions.restraint import UNSEEN
from mmmlang.runtime.transitions.motion import FIRST, LATER, Motion, Tally
from mmmlang.runtime.transitions.stationary import Pulls


def length_counts(stay: Stay, motion: Motion, tally: Tally, pulls: Pulls | None) -> Floats:
    """The slope in the log chance of each length. With a free start, that is its count."""
    counts = tally.lengths[:, stay.state]
    if pulls is None:
        return np.asarray(counts[LATER] + counts[FIRST])
    chances = motion.plain(tally.reach).lengths[LATER, stay.state]
    # A first stay was joined late, so it had any length from the part that was seen upward.
    lasting = np.maximum(np.cumsum(chances[::-1])[::-1], UNSEEN)
    by_mean = pulls.by_mean_stay[stay.state] * np.arange(1, len(chances) + 1)
    return np.asarray(counts[LATER] + chances * (np.cumsum(counts[FIRST] / lasting) + by_mean))


def stay_slopes(stay: Stay, by_length: Floats) -> Floats:
    """Along each of its parameters."""
    counts, numbers = by_length[stay.least - 1 :], stay.numbers
    if stay.kind == "table":
        return np.asarray(counts[np.flatnonzero(numbers)] * numbers.sum() / numbers[numbers > 0])
    mean, more = max(numbers[0], UNSEEN), np.arange(len(counts))
    if stay.kind == "poisson":
        return np.array([counts @ (more / mean - 1)])
    size = numbers[1]
    steps = np.cumsum(1 / (size + more)) - 1 / (size + more)
    by_mean = more / mean - (more + size) / (mean + size)
    by_size = steps - np.log1p(mean / size) + (mean - more) / (mean + size)
    return np.array([counts @ by_mean, counts @ by_size])
