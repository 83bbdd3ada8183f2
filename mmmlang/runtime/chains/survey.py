"""The contexts that a chain reaches at one order, if they are few enough to list quickly."""

from typing import NamedTuple

import numpy as np

from mmmlang.ir.arrays import Floats, Ints, owners_of
from mmmlang.runtime.chains.contexts import Belief, Successors, search
from mmmlang.runtime.chains.table import ChainTable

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
    found = search(table, forgets, orders, Belief(seeds, np.ones(len(seeds))), MOST_EDGES)
    if isinstance(found, Successors):
        return Survey(found.rows, owners_of(found.starts), found.symbol, found.target, found.chance)
    none = np.zeros(0, np.int64)
    return Survey(found, none, none, none, np.zeros(0), complete=False)
