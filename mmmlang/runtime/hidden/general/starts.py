"""Where EM begins for general transitions: first-order moves, which each history copies."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mmmlang.ir.arrays import Floats, Ints
from mmmlang.ir.hidden.stays import Stay
from mmmlang.runtime.hidden.general.structure import Structure
from mmmlang.runtime.hidden.transitions import Guess
from mmmlang.runtime.sequences import Sequences


class Sketch(NamedTuple):
    weights: Floats  # by weight of the rules
    lengths: list[Ints]  # by state, those of some of its stays


def random_sketch(structure: Structure, guess: Guess, rng: np.random.Generator) -> Sketch:
    rules, states, attempt = structure.rules, structure.states, guess.attempt
    stays = rules.keys[structure.owners, -1] == rules.targets
    weights = rng.exponential(size=len(stays)) + 0.05 if attempt > 1 else np.ones(len(stays))
    mean = 1.5 * (1 + attempt % 4) ** 2
    if guess.in_order:
        mean = max(2.0, guess.data.lengths.mean() / states)
        weights = np.where(stays, mean - 1, 1.0)
    elif attempt % 2:
        weights[stays] += 4 * states
    return Sketch(weights, list(1 + rng.poisson(mean - 1, (states, 20))))


def sketch_of(structure: Structure, data: Sequences, shares: Floats) -> Sketch:
    """From rough posteriors."""
    rules, goes_on = structure.rules, data.after_skip(1)
    follows = np.flatnonzero(goes_on)
    flows = np.vstack([shares[follows - 1].T @ shares[follows], shares[~goes_on].sum(axis=0)])
    latest = np.maximum(rules.keys[structure.owners, -1], -1)  # a pattern copies the start
    path = shares.argmax(axis=1)
    begins = np.flatnonzero(~goes_on | (path != np.roll(path, 1)))
    lengths = np.diff(np.append(begins, len(path)))
    by_state = [lengths[path[begins] == state] for state in range(structure.states)]
    return Sketch(flows[latest, rules.targets] + 0.05, by_state)


def stay_like(stay: Stay, lengths: Ints) -> Stay:
    """A broad one, since EM cannot bring back a length that has no weight."""
    counts = np.maximum(np.append(lengths, stay.least + 1) - stay.least, 0)
    if stay.kind == "table":
        seen = np.bincount(np.minimum(counts, len(stay.numbers) - 1), minlength=len(stay.numbers))
        weights = (seen / seen.sum() + 0.5 / len(seen)) * (stay.numbers > 0)
        return replace(stay, numbers=weights / weights.sum())
    return replace(stay, numbers=np.array([max(counts.mean(), 0.2), 3.0])[: len(stay.numbers)])
