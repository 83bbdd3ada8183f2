"""Lists what can follow each of many contexts."""

import numpy as np

from mmmlang.ir.arrays import Flags, Floats, Ints
from mmmlang.runtime.chains.resolver import new_scratch
from mmmlang.runtime.chains.table import ChainTable, chance, fill_chances
from mmmlang.runtime.execution.jit import fast

_FEW = 8  # symbols that are quicker to look up one by one than to find in a whole row


def _list_moves(
    table: ChainTable,
    orders: Floats,
    contexts: Ints,
    allowed: Flags,
    room: int,
    edges: Ints,
    masses: Floats,
) -> int:
    """Counts the moves, up to just past `room`, and stores as many (parent, symbol) as fit."""
    chances, touched = np.zeros(table.symbols), np.empty(table.symbols, np.int32)
    scratch, listed, count = new_scratch(table.tree), np.flatnonzero(allowed), 0
    for parent in range(len(contexts)):
        found = len(listed)
        if found <= _FEW:
            for i in range(found):
                touched[i] = listed[i]
                chances[listed[i]] = chance(table, contexts[parent], orders, touched[i], scratch)
        else:
            found = fill_chances(table, contexts[parent], orders, chances, touched, scratch)
        for i in range(found):
            symbol = touched[i]
            if allowed[symbol] and chances[symbol] > 0:
                if count < len(masses):
                    edges[0, count], edges[1, count] = parent, symbol
                    masses[count] = chances[symbol]
                count += 1
            chances[symbol] = 0.0
        if count > room:
            break
    return count


def chain_moves(
    table: ChainTable, orders: Floats, contexts: Ints, allowed: Flags, room: int
) -> tuple[Ints, Ints, Floats] | None:
    """The parent, symbol and chance of each allowed move, unless there are more than `room`."""
    contexts = np.ascontiguousarray(contexts, np.int32)
    row = table.symbols if table.rest[0] > 0 or orders[0] > 0 else min(table.symbols, 20)
    kernel = fast(_list_moves, len(contexts) * (row + table.order + 1) * 40)
    size = min(len(contexts) * min(table.symbols, 4), room)  # a guess, to save a second pass
    while True:
        edges, masses = np.empty((2, size), np.int32), np.empty(size)
        if (count := kernel(table, orders, contexts, allowed, room, edges, masses)) > room:
            return None
        if count <= size:
            return edges[0, :count], edges[1, :count], masses[:count]
        size = count
