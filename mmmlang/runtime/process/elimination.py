"""Grassmann, Taksar and Heyman's elimination on a sparse chain of any shape.

A state is removed by joining each way in to each way out. Nothing is subtracted, and each number
has its own power of two, so the result is good to rounding however slow the chain is.
"""

import heapq
import math
from typing import NamedTuple

import numpy as np

from mmmlang.ir.arrays import Floats, Ints
from mmmlang.limits import Limit
from mmmlang.runtime.execution.jit import fast, inlined
from mmmlang.runtime.process.wide import ZERO_POWER, Wide, widen

HELD = Limit(40_000_000, "transitions held while solving a slow chain")
UPDATES = Limit(10_000_000_000, "updates to transitions while solving a slow chain")
_TOO_SLOW = "this chain is both large and slow to mix; try a lower order, or fewer states"

# Powers move in large strides, so that most sums are of equal powers and need no shift.
_STRIDE = 256.0
_UP, _DOWN, _LARGE, _SMALL = 2.0**256, 2.0**-256, 2.0**200, 2.0**-200
# A state's row is a hash table of its moves. Its ways in are a linked list, with one more column.
_STATE, _MANTISSA, _POWER, _NEXT = 0, 1, 2, 3
_NONE = -1


class Network(NamedTuple):
    """Moves between different states, all of which lead to each other. State 0 is the outside."""

    size: int
    source: Ints
    target: Ints
    weight: Wide


class Reduction(NamedTuple):
    """What is left of a network, and how to work back from its visits to those of every state."""

    core: Network
    kept: Ints
    removed: Ints
    first_way: Ints
    ways: Floats
    held: int

    def visits(self, of_core: Wide) -> Wide:
        found = widen(np.zeros(len(self.first_way)))
        found.put(self.kept, _in_strides(of_core))
        fast(_work_back, 20 * self.held)(self.removed, self.first_way, self.ways, *found)
        return widen(*found)


def reduced(network: Network, growth: float) -> Reduction:
    """Removes states, cheapest first, until one would add over `growth` moves or work runs out."""
    size, source, target, weight = network
    moves = np.column_stack([source, target, *_in_strides(weight)])
    work = 100 * len(source) + 20 * size * min(growth, size * size / 3)
    removed, first_way, ways, held, left = fast(_remove_states, work)(
        moves, np.bincount(source, minlength=size), float(growth), UPDATES.most, HELD.most
    )
    is_kept = np.ones(size, np.bool_)
    is_kept[removed] = False
    source, target = (np.cumsum(is_kept) - 1)[left[:, :2].T.astype(np.int64)]
    core = Network(size - len(removed), source, target, widen(left[:, 2], left[:, 3]))
    return Reduction(core, np.flatnonzero(is_kept), removed, first_way, ways, held)


def eliminated(network: Network) -> Wide:
    """Visits to each state for one to the outside."""
    reduction = reduced(network, math.inf)
    if reduction.core.size > 1:
        raise (HELD if reduction.held > HELD.most else UPDATES).error(_TOO_SLOW)
    return reduction.visits(widen(np.ones(1)))


def _in_strides(numbers: Wide) -> Wide:
    power = np.round(numbers.power / _STRIDE) * _STRIDE
    return Wide(numbers.floats(power), power)


@inlined
def _tidy(mantissa: float, power: float) -> tuple[float, float]:
    if mantissa < _SMALL:
        return mantissa * _UP, power - _STRIDE
    if mantissa > _LARGE:
        return mantissa * _DOWN, power + _STRIDE
    return mantissa, power


@inlined
def _add(mantissa: float, power: float, other: float, other_power: float) -> tuple[float, float]:
    if power == other_power:
        return _tidy(mantissa + other, power)
    if power < other_power:
        mantissa, power, other, other_power = other, other_power, mantissa, power
    return _tidy(mantissa + math.ldexp(other, int(max(other_power - power, -4096.0))), power)


@inlined
def _slot(row: Floats, state: float) -> int:
    """Where `state` is in the row, or where it would go."""
    mask = len(row) - 1
    slot = ((int(state) * 2_654_435_761) >> 15) & mask
    while row[slot, _STATE] != state and row[slot, _STATE] != _NONE:
        slot = (slot + 1) & mask
    return slot


def _new_row(moves: int) -> Floats:
    slots = 2
    while 2 * slots < 3 * moves:
        slots *= 2
    return np.full((slots, 3), float(_NONE))


def _regrown(row: Floats, moves: int, is_removed: Ints) -> Floats:
    """A row with room for this many moves, without those to removed states."""
    grown = _new_row(moves)
    for old in range(len(row)):
        state = row[old, _STATE]
        if state != _NONE and not is_removed[int(state)]:
            slot = _slot(grown, state)
            for column in range(3):
                grown[slot, column] = row[old, column]
    return grown


@inlined
def _list_moves(row: Floats, is_removed: Ints, listed: Floats) -> int:
    count = 0
    for slot in range(len(row)):
        if row[slot, _STATE] != _NONE and not is_removed[int(row[slot, _STATE])]:
            for column in range(3):
                listed[count, column] = row[slot, column]
            count += 1
    return count


@inlined
def _join(
    row: Floats,
    source: int,
    mantissa: float,
    power: float,
    onward: Floats,
    count: int,
    ways: Floats,
    held: int,
    first_way: Ints,
    ins: Ints,
) -> int:
    """Adds a multiple of the `onward` moves to the row of `source`. Gives how many are new."""
    added = 0
    for move in range(count):
        target = int(onward[move, _STATE])
        if target == source:
            continue
        part, part_power = _tidy(mantissa * onward[move, _MANTISSA], power + onward[move, _POWER])
        slot = _slot(row, onward[move, _STATE])
        if row[slot, _STATE] == _NONE:
            row[slot, _STATE] = target
            ways[held + added, _STATE], ways[held + added, _NEXT] = source, first_way[target]
            first_way[target] = held + added
            ins[target] += 1
            added += 1
        else:
            part, part_power = _add(part, part_power, row[slot, _MANTISSA], row[slot, _POWER])
        row[slot, _MANTISSA], row[slot, _POWER] = part, part_power
    return added


def _remove_states(
    moves: Floats, room: Ints, growth: float, updates: int, most_held: int
) -> tuple[Ints, Ints, Floats, int, Floats]:
    """Takes and leaves moves as rows of source, target, mantissa and power."""
    size = len(room)
    rows = [_new_row(room[state]) for state in range(size)]
    ways, first_way, held = np.empty((2 * len(moves), 4)), np.full(size, _NONE), 0
    ins, outs = np.zeros(size, np.int64), np.zeros(size, np.int64)
    onward = np.empty((size, 3))
    for move in range(len(moves)):
        source = int(moves[move, 0])
        for column in range(3):
            onward[0, column] = moves[move, column + 1]
        added = _join(rows[source], source, 1.0, 0.0, onward, 1, ways, held, first_way, ins)
        outs[source] += added
        held += added

    # Markowitz's order: next is the state whose removal can add the fewest moves.
    filled, queued = outs.copy(), (ins - 1) * (outs - 1)
    queue = [(queued[state], state) for state in range(1, size)]
    heapq.heapify(queue)
    is_removed, removed, done = np.zeros(size, np.bool_), np.empty(size, np.int64), 0
    neighbours = np.empty(2 * size, np.int64)
    while len(queue) and updates > 0 and held <= most_held:
        cost, state = heapq.heappop(queue)
        if is_removed[state] or cost != queued[state]:
            continue
        queued[state] = (ins[state] - 1) * (outs[state] - 1)
        if queued[state] > cost:
            heapq.heappush(queue, (queued[state], state))
            continue
        if cost > growth:
            break
        updates -= ins[state] * outs[state]
        is_removed[state], removed[done] = True, state
        done += 1

        count = touched = _list_moves(rows[state], is_removed, onward)
        rows[state] = _new_row(0)
        leaving, leaving_power = 0.0, ZERO_POWER
        for move in range(count):
            leaving, leaving_power = _add(
                leaving, leaving_power, onward[move, _MANTISSA], onward[move, _POWER]
            )
            neighbours[move] = int(onward[move, _STATE])
            ins[neighbours[move]] -= 1

        way = first_way[state]
        while way != _NONE:
            source = int(ways[way, _STATE])
            share, power = 0.0, ZERO_POWER
            if not is_removed[source]:
                row = rows[source]
                slot = _slot(row, float(state))
                share, power = _tidy(
                    row[slot, _MANTISSA] / leaving, row[slot, _POWER] - leaving_power
                )
                outs[source] -= 1
                if 4 * (filled[source] + count) > 3 * len(row):
                    row = rows[source] = _regrown(row, 3 * outs[source] // 2 + count, is_removed)
                    filled[source] = outs[source]
                if held + count > len(ways):
                    ways = np.concatenate((ways, np.empty((len(ways) // 2 + count, 4))))
                added = _join(row, source, share, power, onward, count, ways, held, first_way, ins)
                outs[source] += added
                filled[source] += added
                held += added
                neighbours[touched] = source
                touched += 1
            ways[way, _MANTISSA], ways[way, _POWER] = share, power
            way = int(ways[way, _NEXT])

        for other in neighbours[:touched]:
            cost = (ins[other] - 1) * (outs[other] - 1)
            if other != 0 and cost < queued[other]:
                queued[other] = cost
                heapq.heappush(queue, (cost, int(other)))

    left, listed = np.empty((outs[~is_removed].sum(), 4)), 0
    for state in range(size):
        count = _list_moves(rows[state], is_removed, left[listed:, 1:])
        for move in range(listed, listed + count):
            left[move, 0] = state
        listed += count
    return removed[:done], first_way, ways, held, left


def _work_back(
    removed: Ints, first_way: Ints, ways: Floats, mantissas: Floats, powers: Floats
) -> None:
    """A state's visits come from the states that were still there when it was removed."""
    for state in removed[::-1]:
        total, power = 0.0, ZERO_POWER
        way = first_way[state]
        while way != _NONE:
            if ways[way, _MANTISSA] > 0:
                source = int(ways[way, _STATE])
                part, part_power = _tidy(
                    mantissas[source] * ways[way, _MANTISSA], powers[source] + ways[way, _POWER]
                )
                total, power = _add(total, power, part, part_power)
            way = int(ways[way, _NEXT])
        mantissas[state], powers[state] = total, power
