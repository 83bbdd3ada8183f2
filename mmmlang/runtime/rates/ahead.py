"""What lies ahead of a chain in continuous time, whose rates stay as they are."""

import numpy as np

from mmmlang import limits
from mmmlang.ir.arrays import Flags, Floats, Ints, offsets_of
from mmmlang.runtime.chains.contexts import Successors
from mmmlang.runtime.process.long_run import state_shares, symbol_arrival

_DRAWS_AT_ONCE = 1 << 16


def next_moves(generator: Floats) -> Floats:
    """From x to: the chance of each state being entered next. One that is never left is kept."""
    moves = np.maximum(generator, 0)
    moves += np.diag(~moves.any(axis=1))
    return np.asarray(moves / moves.sum(axis=1, keepdims=True))


def _at_each_tick(generator: Floats, start: Floats) -> tuple[Successors, float]:
    """An ordinary chain that steps when a random clock ticks, and the clock's rate."""
    pace = max(-2 * float(generator.min()), 1e-300)
    step = np.eye(len(generator)) + generator / pace
    sources, targets = step.nonzero()
    starts = offsets_of(np.bincount(sources))
    return Successors(start, starts, targets, step[sources, targets], targets), pace


def long_run(generator: Floats, start: Floats) -> Floats:
    """The share of time that is spent in each state."""
    return state_shares(_at_each_tick(generator, start)[0])


def arrival(generator: Floats, start: Floats, wanted: Flags, avoided: Flags) -> tuple[float, float]:
    """The chance of entering a wanted state before an avoided one, and the mean time if it does.

    To begin in a wanted state is to have arrived, and to begin in an avoided one is no harm.
    """
    onward, arrived, lost = range(3)
    there = float(start[wanted & ~avoided].sum())
    if not (rest := start * (~wanted | avoided)).any():
        return 1.0, 0.0
    chain, pace = _at_each_tick(generator, rest / rest.sum())
    outcomes = np.where(avoided, lost, np.where(wanted, arrived, onward))[chain.target]
    outcomes[chain.target == np.arange(len(start)).repeat(np.diff(chain.starts))] = onward
    chance, ticks = symbol_arrival(chain._replace(symbol=outcomes), np.arange(3) == arrived, lost)
    if not (later := chance * (1 - there)):
        return there, 0.0 if there else np.inf
    return there + later, ticks / pace * later / (there + later)


def paths(
    generator: Floats, firsts: Ints, moves: int, rng: np.random.Generator
) -> tuple[Ints, Ints, Floats]:
    """Up to so many moves from each first state: whose each row is, its state and its time."""
    leaving, bounds = -generator.diagonal(), next_moves(generator).cumsum(axis=1)
    bounds /= bounds[:, -1:]
    now: tuple[Ints, Ints, Floats] = np.arange(len(firsts)), firsts, np.zeros(len(firsts))
    total, pieces = len(firsts), [now]
    while moves and (going := leaving[now[1]] > 0).any():
        owners, states, times = (field[going] for field in now)
        block = min(moves, max(_DRAWS_AT_ONCE // (len(owners) * len(leaving)), 1))
        limits.SAMPLE.check(total := total + len(owners) * block)
        visited = _walked(bounds, states, rng.random((block, len(owners))))
        rates = leaving[visited[:-1]]
        waits = rng.standard_exponential(rates.shape) / np.where(rates > 0, rates, 1.0)
        moments = times + waits.cumsum(axis=0)
        made = rates > 0
        pieces.append((np.broadcast_to(owners, made.shape)[made], visited[1:][made], moments[made]))
        now, moves = (owners, visited[-1], moments[-1]), moves - block
    owners, states, times = map(np.concatenate, zip(*pieces, strict=True))
    order = np.argsort(owners, kind="stable")
    return owners[order], states[order], times[order]


def _walked(bounds: Floats, states: Ints, draws: Floats) -> Ints:
    """Step x walker, from the step before the first. Each draw settles a move from every state.

    Those maps are joined by doubling, so that one long walk takes no loop over its steps.
    """
    maps = np.stack([row.searchsorted(draws, side="right") for row in bounds], axis=-1)
    span = 1
    while span < len(maps):
        maps[span:] = np.take_along_axis(maps[span:], maps[:-span], axis=-1)
        span *= 2
    return np.vstack([states, maps[:, np.arange(len(states)), states]])
