"""Where EM begins for an untrained HMM: rough assignments of the steps to states."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from mmmlang.ir.arrays import Flags, Floats, Ints, owners_of
from mmmlang.ir.rules import NOTHING, Rules, rules_from_entries, rules_from_rows
from mmmlang.runtime.emissions.diagonal_normal import mean_and_variance
from mmmlang.runtime.emissions.families import Family, Restraint, Symbols, family_of, reestimated
from mmmlang.runtime.execution.padding import padded_states
from mmmlang.runtime.hidden.baum_welch import Estimate
from mmmlang.runtime.sequences import Sequences
from mmmlang.runtime.transitions.fixed import Topology

MOST_STEPS = 20_000  # a sample of this many is plenty to start from


def ergodic(states: int) -> Rules:
    return rules_from_rows(np.ones((states + 1, states)), first_key=NOTHING)


def left_right(states: int) -> Rules:
    """Starts in the first state, and from each either stays or moves to the next."""
    every = np.arange(states)
    owners = np.concatenate([[0], every + 1, every[:-1] + 1])
    targets = np.concatenate([[0], every, every[1:]])
    return rules_from_entries(
        np.arange(NOTHING, states)[:, None], owners, targets, np.ones(len(owners))
    )


def skipping(states: int) -> Rules:
    """Starts in any state, and from each stays, moves to the next or skips one."""
    every = np.arange(states)
    owners = np.concatenate([every * 0, every + 1, every[:-1] + 1, every[:-2] + 1])
    targets = np.concatenate([every, every, every[1:], every[2:]])
    return rules_from_entries(
        np.arange(NOTHING, states)[:, None], owners, targets, np.ones(len(owners))
    )


TOPOLOGIES = {"ergodic": ergodic, "left-right": left_right, "skipping": skipping}


def starting_estimates(
    topology: Topology,
    in_order: bool,
    blank: Family,
    data: Sequences,
    known: Ints | None,
    restraint: Restraint,
    count: int,
    rng: np.random.Generator,
) -> Iterator[Estimate]:
    """The first is the obvious one, and the others are random. `in_order` is for left-right."""
    if count == 0:
        return
    states, rules = topology.states, topology.rules
    rows = np.arange(len(data.steps))
    if len(rows) > MOST_STEPS:
        rows = np.sort(rng.choice(len(rows), MOST_STEPS, replace=False))
    sequence = owners_of(data.offsets)[rows]
    progress = (rows - data.offsets[sequence] + 0.5) / data.lengths[sequence]
    steps, symbolic = data.steps[rows], isinstance(blank, Symbols)
    stays = rules.keys[rules.owners, 0] == rules.targets
    for attempt in range(count):
        if in_order:
            cuts = (
                np.cumsum(rng.dirichlet(np.full(states, 3.0)))
                if attempt
                else np.arange(1, states + 1) / states
            )
            assigned = np.minimum(np.searchsorted(cuts, progress), states - 1)
        elif symbolic:
            assigned = _by_symbol(steps, rows, states, attempt, rng)
        else:
            assigned = _by_position(steps, states, attempt, rng)
        if known is not None:
            assigned = np.where(known[rows] >= 0, known[rows], assigned)
        # Every state gets a little of every step, so that none starts empty or at a point.
        shares = rng.exponential((0.3 if symbolic else 1e-3) / states, (len(rows), states))
        shares[np.arange(len(rows)), assigned] += 1.0
        statistics = blank.statistics(steps, padded_states(shares, 0.0))
        family = blank.estimated(statistics, restraint._replace(smooth=0.05, light=False))
        weights = rng.exponential(size=len(stays)) + 0.05 if attempt > 1 else np.ones(len(stays))
        if in_order:
            weights = np.where(stays, max(1.0, data.lengths.mean() / states - 1), 1.0)
        elif attempt % 2:
            weights[stays] += 4 * states
        yield Estimate(reestimated(rules, weights, weights, 0.0), family)


def twins_in(family: Family) -> Flags:
    """The states that emit just as some other does, which EM alone may never tell apart."""
    arrays = [family.matrix] if isinstance(family, Symbols) else family.ir.arrays.values()
    rows = np.hstack([array.reshape(len(array), -1) for array in arrays])
    counts = Counter(row.tobytes() for row in rows)
    return np.array([counts[row.tobytes()] > 1 for row in rows])


def with_states_of(family: Family, other: Family, taken: Flags) -> Family:
    """`family`, in which the `taken` states emit as they do in `other`."""
    if isinstance(family, Symbols) and isinstance(other, Symbols):
        by_weight = taken[family.ir.rules.owners]
        return Symbols(family.ir, np.where(by_weight, other.shares, family.shares))
    pairs = zip(other.ir.arrays.values(), family.ir.arrays.values(), strict=True)
    return family_of(
        type(family.ir)(*(np.where(taken, new.T, old.T).T.copy() for new, old in pairs))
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


def standardised(steps: Floats) -> Floats:
    """Each column with mean 0 and variance 1. A missing number becomes 0."""
    mean, variance = mean_and_variance(steps)
    return np.asarray(np.nan_to_num((steps - mean) / np.sqrt(variance)))


def _equal_slices(values: Floats, states: int) -> Ints:
    return np.asarray(np.argsort(np.argsort(values, kind="stable")) * states // len(values))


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
