"""Where EM begins for an untrained HMM: rough assignments of the steps to states."""

from collections import Counter
from collections.abc import Collection, Iterator

import numpy as np

from mmmlang.ir.arrays import Flags, Floats, Ints, owners_of
from mmmlang.ir.hidden.plain import Emissions
from mmmlang.runtime.emissions.diagonal_normal import standardised
from mmmlang.runtime.emissions.restraint import Restraint
from mmmlang.runtime.execution.padding import padded_states
from mmmlang.runtime.hidden.baum_welch import Estimate
from mmmlang.runtime.hidden.transitions import Guess
from mmmlang.runtime.sequences import Sequences

MOST_STEPS = 20_000  # a sample of this many is plenty to start from


def starting_estimates(
    blank: Estimate,
    in_order: bool,
    data: Sequences,
    known: Ints | None,
    restraint: Restraint,
    count: int,
    rng: np.random.Generator,
) -> Iterator[Estimate]:
    """The first is the obvious one, and the others are random. `in_order` is for left-right."""
    if count == 0:
        return
    states, symbolic = blank.moves.states, blank.family.is_symbolic
    rows = np.arange(len(data.steps))
    if len(rows) > MOST_STEPS:
        rows = np.sort(rng.choice(len(rows), MOST_STEPS, replace=False))
    sequence = owners_of(data.offsets)[rows]
    progress = (rows - data.offsets[sequence] + 0.5) / data.lengths[sequence]
    steps = data.steps[rows]
    landmarks, rough = blank.family.landmarks(steps), restraint._replace(smooth=0.05, light=False)
    for attempt in range(count):
        if in_order:
            cuts = (
                np.cumsum(rng.dirichlet(np.full(states, 3.0)))
                if attempt
                else np.arange(1, states + 1) / states
            )
            assigned = np.minimum(np.searchsorted(cuts, progress), states - 1)
        elif symbolic:
            assigned = _by_symbol(landmarks, rows, states, attempt, rng)
        elif blank.family.has_structure and attempt % 2:
            assigned = _by_one_landmark(landmarks, states, attempt // 2, rng)
        else:
            assigned = _by_position(landmarks, states, attempt, rng)
        if known is not None:
            assigned = np.where(known[rows] >= 0, known[rows], assigned)
        # Every state gets a little of every step, so that none starts empty or at a point.
        shares = rng.exponential((0.3 if symbolic else 1e-3) / states, (len(rows), states))
        shares[np.arange(len(rows)), assigned] += 1.0
        family = blank.family.started(steps, padded_states(shares, 0.0), rough, rng)
        yield Estimate(blank.moves.guessed(Guess(attempt, in_order, data), rng), family)


def twins_in(emissions: Emissions, states: int) -> Flags:
    """The states that emit just as some other does, which EM alone may never tell apart."""
    marks: list[tuple[object, ...]] = [()] * states
    for each in emissions.parameters():
        ends = each.owners.searchsorted(np.arange(states + 1)).tolist()
        for state, own in enumerate(map(slice, ends, ends[1:])):
            marks[state] += (each.values[own].tobytes(), *each.details[own])
    counts = Counter(marks)
    return np.array([counts[own] > 1 for own in marks])


def with_states_of(
    emissions: Emissions, other: Emissions, taken: Flags, kept: Collection[str]
) -> Emissions:
    """The `taken` states emit as they do in `other`, but for the parameters that are `kept`."""
    return emissions.with_values(
        own.values if own.is_among(kept) else np.where(taken[own.owners], new.values, own.values)
        for own, new in zip(emissions.parameters(), other.parameters(), strict=True)
    )


def _by_symbol(
    steps: Ints, rows: Ints, states: int, attempt: int, rng: np.random.Generator
) -> Ints:
    counts = np.bincount(steps + 1)
    if attempt == 0:  # the commonest symbols go to different states
        return np.asarray(np.argsort(np.argsort(-counts, kind="stable"))[steps + 1] % states)
    if attempt % 4 == 1:  # a stretch of time for each state
        stretch = rows // max(1, min(20, len(rows) // states))
        return np.asarray(rng.integers(states, size=stretch[-1] + 1)[stretch])
    return np.asarray(rng.permutation(max(states, len(counts)))[steps + 1] % states)


def _equal_slices(values: Floats, states: int) -> Ints:
    return np.asarray(np.argsort(np.argsort(values, kind="stable")) * states // len(values))


def _by_one_landmark(landmarks: Floats, states: int, turn: int, rng: np.random.Generator) -> Ints:
    """Slices along each column in turn, from the last, averaged over the steps around."""
    column = standardised(landmarks)[:, -1 - turn % landmarks.shape[1]]
    reach = int(rng.integers(1, 8))
    return _equal_slices(np.convolve(column, np.ones(2 * reach + 1))[reach:-reach], states)


def _by_position(steps: Floats, states: int, attempt: int, rng: np.random.Generator) -> Ints:
    points = standardised(steps)
    if attempt % 6 == 3:  # calm and wild stretches, which may have one mean
        reach = int(rng.integers(3, 15))
        unrest = np.convolve(np.abs(points).sum(axis=1), np.ones(2 * reach + 1))[reach:-reach]
        return _equal_slices(unrest, states)
    if attempt < 2:  # equal slices along the main axis
        axis = np.linalg.eigh(points.T @ points)[1][:, -1]
        return _equal_slices(points @ axis, states)
    nearest, distance = np.zeros(len(points), np.int64), np.full(len(points), np.inf)
    for state in range(states):  # centres spread as in k-means++
        weights = distance if state and distance.any() else np.ones(len(points))
        centre = points[rng.choice(len(points), p=weights / weights.sum())]
        to_centre = ((points - centre) ** 2).sum(axis=1)
        nearest[to_centre < distance] = state
        distance = np.minimum(distance, to_centre)
    return nearest
