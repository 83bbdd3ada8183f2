"""Ways out of a local maximum: merge two states, and split another with the one set free."""

import itertools
from collections.abc import Iterator

import numpy as np

from mmmlang.ir.arrays import Array, Floats, offsets_of
from mmmlang.runtime.emissions.diagonal_normal import standardised
from mmmlang.runtime.emissions.families import Symbols
from mmmlang.runtime.emissions.restraint import Restraint
from mmmlang.runtime.execution.padding import padded_states
from mmmlang.runtime.hidden.baum_welch import Estimate
from mmmlang.runtime.hidden.starts import MOST_STEPS
from mmmlang.runtime.sequences import Sequences

_MOST_MOVES = 24
_MOST_CELLS = 1 << 21  # steps times states
_BLUR = 0.02  # of each step is shared among all states, so that EM can still move it


def _some_of(data: Sequences, most: int, rng: np.random.Generator) -> Sequences:
    if len(data.steps) <= most:
        return data
    order = rng.permutation(len(data.lengths))
    chosen = order[: np.searchsorted(np.cumsum(data.lengths[order]), most) + 1]
    pieces = [data.steps[data.offsets[at] : data.offsets[at + 1]][:most] for at in chosen]
    return Sequences(np.concatenate(pieces), offsets_of(list(map(len, pieces))))


def _profiles(family: Symbols, steps: Array, shares: Floats) -> Floats:
    """Steps x states: the share of each state in all the steps with the same symbol."""
    by_symbol = family.statistics(steps, padded_states(shares, 0.0))[:, : shares.shape[1]]
    return np.asarray((by_symbol / (by_symbol.sum(axis=1, keepdims=True) + 1e-9))[steps])


def _half_of(
    steps: Array, weights: Floats, is_symbolic: bool, way: int, rng: np.random.Generator
) -> Floats:
    """Parts a state's steps in two by their own values, or by those of the steps around them."""
    if is_symbolic:
        values = rng.normal(size=steps.max() + 2)[steps]
    else:
        points = standardised(steps)
        values = points @ rng.normal(size=points.shape[1])
    values = values - np.average(values, weights=weights)
    if way == 1:
        values = np.convolve(values * weights, np.ones(7))[3:-3]
    elif way == 2:
        values = np.roll(values, rng.choice([-1, 1])) if is_symbolic else np.abs(values)
    return np.where(values > np.average(values, weights=weights), 0.95, 0.05)


def _impurities(family: Symbols, shares: Floats) -> Floats:
    """By state, the nats that its symbols cost: the most that a split could gain."""
    chances = family.matrix
    return np.asarray(-shares.sum(axis=0) * (chances * np.log(chances + 1e-300)).sum(axis=1))


def split_and_merged(
    data: Sequences,
    restraint: Restraint,
    rng: np.random.Generator,
    best: Estimate,
) -> Iterator[Estimate]:
    """Starts that keep most of `best`. Alike states merge most often, and large ones split."""
    states, family = best.moves.states, best.family
    data = _some_of(data, min(MOST_STEPS, _MOST_CELLS // states), rng)
    old = best.moves.inference(family, data).posteriors() + 1e-9
    landmarks = family.landmarks(data.steps)
    likeness, sizes = old, old.sum(axis=0)
    if isinstance(family, Symbols):
        likeness, sizes = _profiles(family, data.steps, old), _impurities(family, old) + 1e-9
    overlap = likeness.T @ old
    overlap = (overlap + overlap.T) / np.minimum.outer(old.sum(axis=0), old.sum(axis=0))
    pairs = np.array(list(itertools.combinations(range(states), 2)))
    appeal = overlap[pairs[:, 0], pairs[:, 1]] + 0.02 / states
    moves = min(_MOST_MOVES, 4 * len(pairs) + 2)
    chosen = rng.choice(pairs, min(moves // 2, len(pairs)), replace=False, p=appeal / appeal.sum())
    for move, (kept, freed) in zip(range(moves), itertools.cycle(chosen)):
        shares, need = old.copy(), sizes.copy()
        shares[:, kept] += shares[:, freed]
        need[kept], need[freed] = (need[kept] + need[freed]) / 2, 0.0
        split = rng.choice(states, p=need / need.sum())
        way = 0 if move < len(chosen) else move % 3
        half = _half_of(landmarks, shares[:, split], family.is_symbolic, way, rng)
        shares[:, freed] = shares[:, split] * half
        shares[:, split] *= 1 - half
        shares += _BLUR * shares.mean(axis=0)
        yield Estimate(
            best.moves.following(data, shares),
            family.started(data.steps, padded_states(shares, 0.0), restraint, rng),
        )
