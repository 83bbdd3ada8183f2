"""The contexts that a chain reaches at one order, if they are few enough to list quickly."""

from typing import NamedTuple

import numpy as np

from mmmlang.ir.arrays import Floats, Ints, owners_of
from mmmlang.runtime.chains.contexts import explore, growing_graphs
from mmmlang.runtime.chains.table import ChainTable
from mmmlang.runtime.execution.jit import fast

MOST_EDGES = 300_000


class Survey(NamedTuple):
    """The seeds come first, and the other contexts in order of their distance from those."""

    contexts: Ints
    source: Ints  # by edge
    symbol: Ints
    target: Ints
    chance: Floats
    complete: bool = True  # if not, these are the nearest contexts, and no edges


def start_of(table: ChainTable) -> Ints:
    """The context before the first symbol, as the only row of an array."""
    return np.full((1, table.order), table.end, np.int32)


def survey(table: ChainTable, order: int, seeds: Ints, forgets: bool = False) -> Survey:
    """Every context that can follow one of `seeds`."""
    orders = np.eye(table.order + 1)[order]
    nearest = seeds
    for graph in growing_graphs(table, forgets):
        if len(graph.symbol) > MOST_EDGES:
            break
        room = min(len(graph.symbol), (table.symbols + 1) ** (table.order + 1))
        kernel = fast(explore, room * (table.order + 1) * 20)
        if kernel(table, graph, orders, seeds, np.empty(len(seeds), np.int64)):
            contexts, edges = graph.sizes
            source = owners_of(np.append(graph.first[:contexts], edges))
            symbol, target, chance = (a[:edges] for a in (graph.symbol, graph.target, graph.chance))
            return Survey(graph.contexts[:contexts], source, symbol, target, chance)
        nearest = graph.contexts[: graph.sizes[0]]
    none = np.zeros(0, np.int64)
    return Survey(nearest, none, none, none, np.zeros(0), complete=False)
