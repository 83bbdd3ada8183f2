"""The contexts that a chain can reach, and the successor table between them, built as needed."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mmmlang import limits
from mmmlang.ir.arrays import Floats, Ints
from mmmlang.ir.rules import NOTHING, Rules
from mmmlang.runtime.chains.resolver import NO_RULE, new_scratch, resolve_all
from mmmlang.runtime.chains.table import ChainTable, fill_chances, row_for
from mmmlang.runtime.execution.jit import fast, lean

FULL = -1
_TOO_MANY = "a smoothed chain reaches every context; try it unsmoothed, or at a lower order"


class ContextGraph(NamedTuple):
    """Context c, once expanded, has the edges `first[c]:last[c]`, ascending by symbol."""

    contexts: Ints
    buckets: Ints  # a hash table of context numbers, plus one
    first: Ints
    last: Ints
    symbol: Ints
    target: Ints
    chance: Floats
    sizes: Ints  # the contexts and the edges in use
    forgets: bool  # whether history beyond the longest matching key can never matter again
    window: Ints
    chances: Floats
    touched: Ints
    scratch: Ints


def forgets_unmatched(rules: Rules, table: ChainTable) -> bool:
    """True if every key without its newest symbol is a key too, as in a learned chain."""
    if rules.patterns or not table.tree.backoff or rules.order == 0:
        return False
    keyed = rules.orders > 1
    prefixes = resolve_all(table.tree._replace(backoff=False), rules.keys[keyed, :-1], rules.order)
    return bool((prefixes != NO_RULE).all())


def growing_graphs(table: ChainTable, forgets: bool) -> Iterator[ContextGraph]:
    """Empty graphs, each with more room than the last, and then the largest without end."""
    edges = 4096
    while True:
        edges = min(edges, limits.SUCCESSORS.most)
        contexts = min(edges, limits.CONTEXTS.most)
        yield ContextGraph(
            np.empty((contexts, table.order), np.int32),
            np.zeros(2 << contexts.bit_length(), np.int32),
            np.zeros(contexts, np.int64),
            np.zeros(contexts, np.int64),
            np.empty(edges, np.int32),
            np.empty(edges, np.int32),
            np.empty(edges),
            np.zeros(2, np.int64),
            forgets,
            np.empty(table.order, np.int32),
            np.zeros(table.symbols),
            np.empty(table.symbols, np.int32),
            new_scratch(table.tree),
        )
        edges = max(edges * 8, len(table.mass))


def refuse_if_largest(graph: ContextGraph) -> None:
    if graph.sizes[0] == limits.CONTEXTS.most:
        raise limits.CONTEXTS.error(_TOO_MANY)
    if len(graph.symbol) == limits.SUCCESSORS.most:
        raise limits.SUCCESSORS.error(_TOO_MANY)


@lean
def intern(table: ChainTable, graph: ContextGraph) -> int:
    """The number of the context in `graph.window`, which is added if it is new; or FULL."""
    window = graph.window
    if graph.forgets:
        kept = table.depth[row_for(table, window, table.order, graph.scratch)]
        for i in range(table.order - kept):
            if window[i] != NOTHING:
                window[i] = table.symbols  # a symbol that no key names
    code = 0
    for i in range(table.order):
        code = ((code + int(window[i]) + 2) * 1_664_525) & 0xFF_FFFF_FFFF
        code ^= code >> 19
    while True:
        code &= len(graph.buckets) - 1
        context = int(graph.buckets[code]) - 1
        if context < 0:
            break
        same = True
        for i in range(table.order):
            same &= graph.contexts[context, i] == window[i]
        if same:
            return context
        code += 1
    context = int(graph.sizes[0])
    if context == len(graph.contexts):
        return FULL
    for i in range(table.order):
        graph.contexts[context, i] = window[i]
    graph.buckets[code] = context + 1
    graph.sizes[0] += 1
    return context


@lean
def successor(table: ChainTable, graph: ContextGraph, context: int, symbol: int) -> int:
    """After the end symbol, a new sequence starts."""
    for i in range(table.order):
        newest = symbol == table.end or i == table.order - 1
        graph.window[i] = symbol if newest else graph.contexts[context, i + 1]
    return intern(table, graph)


def _sort(symbols: Ints) -> None:
    """Apart from `expand`, since sorting makes an array."""
    symbols.sort()


@lean
def expand(table: ChainTable, graph: ContextGraph, orders: Floats, context: int) -> bool:
    """Adds the edges of `context` if it has none yet. False if there is no room."""
    if graph.last[context] > 0:
        return True
    count = fill_chances(
        table, graph.contexts[context], orders, graph.chances, graph.touched, graph.scratch
    )
    edge = int(graph.sizes[1])
    if edge + count > len(graph.symbol):
        return False
    if count == table.symbols:
        for i in range(count):
            graph.touched[i] = i
    elif count > 1:
        _sort(graph.touched[:count])
    graph.first[context] = edge
    for i in range(count):
        symbol = int(graph.touched[i])
        graph.symbol[edge] = symbol
        graph.chance[edge] = graph.chances[symbol]
        graph.chances[symbol] = 0.0
        graph.target[edge] = successor(table, graph, context, symbol)
        if graph.target[edge] == FULL:
            return False
        edge += 1
    graph.last[context] = graph.sizes[1] = edge
    return True


@lean
def _expand_all(
    table: ChainTable, graph: ContextGraph, orders: Floats, seeds: Ints, found: Ints
) -> bool:
    for seed in range(len(seeds)):
        for i in range(table.order):
            graph.window[i] = seeds[seed, i]
        found[seed] = intern(table, graph)
        if found[seed] == FULL:
            return False
    context = 0
    while context < graph.sizes[0]:
        if not expand(table, graph, orders, context):
            return False
        context += 1
    return True


class Belief(NamedTuple):
    """The contexts that a history may have led to, and how likely each is."""

    contexts: Ints
    weights: Floats


class Successors(NamedTuple):
    """A first-order chain over numbered states, each of whose edges gives a symbol."""

    start: Floats
    starts: Ints
    target: Ints
    chance: Floats
    symbol: Ints  # by edge: one, or a row with one for each variable
    rows: Ints = np.zeros((0, 0), np.int32)  # by state: what it stands for, such as a context


def search(
    table: ChainTable, forgets: bool, orders: Floats, belief: Belief, most: float = math.inf
) -> Successors | Ints:
    """Every context that can follow `belief`; or the nearest, if that takes over `most` edges."""
    seeds, nearest = np.empty(len(belief.weights), np.int64), belief.contexts
    for graph in growing_graphs(table, forgets):
        if len(graph.symbol) > most:
            return nearest
        room = min(len(graph.symbol), (table.symbols + 1) ** (table.order + 1))
        kernel = fast(_expand_all, room * (table.order + 1) * 20)
        if kernel(table, graph, orders, belief.contexts, seeds):
            break
        refuse_if_largest(graph)
        nearest = graph.contexts[: graph.sizes[0]]
    contexts, edges = graph.sizes
    return Successors(
        np.bincount(seeds, belief.weights, contexts),
        np.append(graph.first[:contexts], edges),
        graph.target[:edges],
        graph.chance[:edges],
        graph.symbol[:edges],
        graph.contexts[:contexts],
    )


def reachable(table: ChainTable, forgets: bool, orders: Floats, belief: Belief) -> Successors:
    """Every context that can follow `belief`."""
    if table.rest[0] > 0:  # smoothed: refuse at once what exploring would only find out slowly
        limits.SUCCESSORS.check(
            table.symbols * max(1, table.symbols * min(1, table.order)), _TOO_MANY
        )
    found = search(table, forgets, orders, belief)
    assert isinstance(found, Successors)
    return found
