"""The one search of the states that a process can reach."""

import math

import numpy as np

from mmmlang import limits
from mmmlang.ir.arrays import Array, Ints, offsets_of
from mmmlang.runtime.chains.contexts import Successors
from mmmlang.runtime.chains.counting import distinct_rows
from mmmlang.runtime.process.process import Process, Step, TooLarge


class _Pile:
    """An array that grows at its end."""

    def __init__(self) -> None:
        self._room: Array = np.zeros(0)
        self.size = 0

    @property
    def items(self) -> Array:
        return self._room[: self.size]

    def add(self, items: Array) -> None:
        size = self.size + len(items)
        if size > len(self._room) or not self.size:
            room = np.empty((max(size, 2 * self.size), *items.shape[1:]), items.dtype)
            if self.size:
                room[: self.size] = self.items
            self._room = room
        self._room[self.size : size] = items
        self.size = size


class StateTable:
    """Numbers states as they are met, and holds the edges of those that have been expanded."""

    def __init__(self, process: Process, most: limits.Limit) -> None:
        self.process, self._most = process, most
        self._numbers: dict[bytes, int] = {}
        self.rows, self.target, self.chance, self.symbols = (_Pile() for _ in range(4))

    def numbered(self, rows: Ints) -> Ints:
        distinct, which, _ = distinct_rows(rows.astype(np.int32, copy=False))
        numbers, known = self._numbers, len(self._numbers)
        packed, width = distinct.tobytes(), distinct.shape[1] * distinct.itemsize
        keys = (packed[i * width : (i + 1) * width] for i in range(len(distinct)))
        found = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int32)
        if len(numbers) > limits.CONTEXTS.most:
            raise TooLarge(limits.CONTEXTS)
        self.rows.add(distinct[found >= known])
        return np.asarray(found[which])

    def expand(self, states: Ints | slice, step: Step) -> Ints:
        """Adds the edges out of these states. Gives where each one's start, and where all end."""
        rows, used = self.rows.items[states], self.target.size
        moves = self.process.moves(rows, step, self._most.most - used)
        if moves is None or used + len(moves.parent) > self._most.most:
            raise TooLarge(self._most)
        self.target.add(self.numbered(moves.following))
        self.chance.add(moves.chance)
        self.symbols.add(moves.symbols.astype(np.int32, copy=False))
        return used + offsets_of(np.bincount(moves.parent, minlength=len(rows)))


def explore(process: Process, depth: float = math.inf) -> Successors:
    """Every state that a steady process can reach, with a row of symbols for each edge.

    States that are first met after `depth` moves may be left without edges.
    """
    if (listed := process.listed()) is not None:
        return listed
    table, free = StateTable(process, limits.SUCCESSORS), Step((None,) * process.parts)
    first = table.numbered(process.start)
    starts, expanded = [np.zeros(1, np.int64)], 0
    while expanded < table.rows.size and len(starts) <= depth:
        frontier, expanded = slice(expanded, table.rows.size), table.rows.size
        starts.append(table.expand(frontier, free)[1:])
    starts.append(np.full(table.rows.size - expanded, table.target.size))
    return Successors(
        np.bincount(first, process.weights, table.rows.size),
        np.concatenate(starts),
        table.target.items,
        table.chance.items,
        table.symbols.items,
        table.rows.items,
    )
