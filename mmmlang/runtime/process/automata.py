"""Deterministic automata over letters, which are the distinct things that a step can show."""

from typing import NamedTuple

import numpy as np

from mmmlang.ir.arrays import Flags, Ints
from mmmlang.limits import Limit
from mmmlang.runtime.chains.counting import distinct_rows
from mmmlang.runtime.execution.jit import fast, lean
from mmmlang.runtime.process.process import TooLarge

DEAD = -1
STAGES = Limit(2_000_000, "stages of the constraints, over all the steps")
_MOST_CELLS = 50_000_000


class Automaton(NamedTuple):
    """Its states are called stages, to tell them from a process's. It starts at stage 0."""

    kinds: Ints  # by letter: its column in `moves`
    moves: Ints  # stages x kinds: the next stage, or DEAD
    accepts: Flags  # whether a sequence may be cut off here
    may_end: Flags  # whether the end symbol may come here
    stops: Flags  # whether a sequence is cut off here
    clock: Ints | None = None  # by stage, something that every move raises, if there is one


def automaton(kinds: Ints, moves: Ints, accepts: Flags) -> Automaton:
    """One that stops nothing, and does not mind how a sequence ends."""
    never = np.zeros(len(accepts), np.bool_)
    return Automaton(kinds.astype(np.int32), moves.astype(np.int32), accepts, accepts, never)


def counter(letters: int, n: int, stops: bool) -> Automaton:
    """Allows up to `n` steps."""
    steps = np.arange(min(n, STAGES.most) + 1)  # a product that got further would be refused
    moves = np.where(steps < steps[-1], steps + 1, DEAD)[:, None]
    allows = automaton(np.zeros(letters), moves, np.ones(len(steps), np.bool_))
    return allows._replace(stops=(steps == n) & stops, clock=steps)


def anything(letters: int) -> Automaton:
    return automaton(np.zeros(letters), np.zeros((1, 1)), np.ones(1, np.bool_))


def _pair_up(a: Ints, b: Ints, a_stops: Flags, b_stops: Flags, most: int) -> tuple[Ints, Ints]:
    """The pairs of stages that can be reached and their moves, until there are over `most`."""
    width, kinds = len(b), a.shape[1]
    pairs, numbers, moves = [0], {0: 0}, [0][:0]
    done = 0
    while done < len(pairs) and len(pairs) <= most:
        left, right = pairs[done] // width, pairs[done] % width
        for kind in range(kinds):
            if a_stops[left] or b_stops[right] or a[left, kind] == DEAD or b[right, kind] == DEAD:
                moves.append(DEAD)
                continue
            pair = int(a[left, kind]) * width + int(b[right, kind])
            if pair not in numbers:
                numbers[pair] = len(pairs)
                pairs.append(pair)
            moves.append(numbers[pair])
        done += 1
    return np.array(pairs), np.array(moves)


def both(a: Automaton, b: Automaton) -> Automaton:
    columns, kinds, _ = distinct_rows(np.column_stack([a.kinds, b.kinds]))
    most = min(STAGES.most, _MOST_CELLS // len(columns))
    if max(len(a.moves), len(b.moves)) * len(columns) > 2 * _MOST_CELLS:
        raise TooLarge(STAGES._replace(most=most))
    own = [np.ascontiguousarray(each.moves[:, columns[:, i]]) for i, each in enumerate((a, b))]
    work = min(len(a.moves) * len(b.moves), most) * len(columns) * 8
    pairs, moves = fast(_pair_up, work)(own[0], own[1], a.stops, b.stops, most)
    if len(pairs) > most:
        raise TooLarge(STAGES._replace(most=most))
    left, right = np.divmod(pairs, len(b.moves))
    clocks = [each.clock[at] for each, at in ((b, right), (a, left)) if each.clock is not None]
    return Automaton(
        kinds.astype(np.int32),
        moves.astype(np.int32).reshape(len(pairs), len(columns)),
        a.accepts[left] & b.accepts[right],
        a.may_end[left] & b.may_end[right],
        a.stops[left] | b.stops[right],
        clocks[0] if clocks else None,
    )


def settled(rules: Automaton) -> Flags:
    """The stages from which nothing can go wrong any more."""
    stays = (rules.moves == np.arange(len(rules.moves))[:, None]).all(axis=1)
    return np.asarray(stays & rules.accepts & rules.may_end)


@lean
def _mark_hopeful(moves: Ints, order: Ints, hopeful: Flags) -> None:
    for i in range(len(order) - 1, -1, -1):
        for kind in range(moves.shape[1]):
            if moves[order[i], kind] != DEAD and hopeful[moves[order[i], kind]]:
                hopeful[order[i]] = True


def in_order(rules: Automaton, can_end: bool) -> Automaton | None:
    """Just the stages that can succeed, numbered so that every move goes up. It needs a clock."""
    assert rules.clock is not None
    order = np.argsort(rules.clock, kind="stable")
    moves = np.where(rules.stops[:, None], DEAD, rules.moves)
    hopeful = np.where(rules.stops, rules.accepts, rules.may_end & can_end)
    fast(_mark_hopeful, moves.size * 4)(moves, order, hopeful)
    if not hopeful[0]:
        return None
    kept = order[hopeful[order]]
    number = np.full(len(order) + 1, DEAD, np.int32)  # DEAD itself finds the last
    number[kept] = np.arange(len(kept))
    flags = (each[kept] for each in (rules.accepts, rules.may_end, rules.stops))
    return Automaton(rules.kinds, number[moves[kept]], *flags)
