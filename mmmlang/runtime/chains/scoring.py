"""The probability of data under a chain, summed over whatever is missing."""

import math

import numpy as np

from mmmlang.ir.arrays import Floats, Ints
from mmmlang.ir.rules import NOTHING
from mmmlang.runtime.chains.contexts import (
    FULL,
    Belief,
    ContextGraph,
    expand,
    growing_graphs,
    intern,
    refuse_if_largest,
    successor,
)
from mmmlang.runtime.chains.resolver import locate, new_scratch
from mmmlang.runtime.chains.table import ChainTable, chance, fill_chances
from mmmlang.runtime.execution.jit import fast, inlined, lean
from mmmlang.runtime.sequences import Sequences, one_sequence


def only_order(table: ChainTable) -> Floats:
    """The order probabilities of a chain that is used at its highest order."""
    return np.append(np.zeros(table.order), 1.0)


@inlined
def _context_at(steps: Ints, begin: int, step: int, pad: int, context: Ints) -> None:
    for back in range(1, len(context) + 1):
        context[len(context) - back] = steps[step - back] if step - back >= begin else pad


@lean
def _score_complete(
    table: ChainTable,
    orders: Floats,
    steps: Ints,
    offsets: Ints,
    context: Ints,
    scratch: Ints,
    chances: Floats,
) -> None:
    """Fills in the steps that have no missing observation in their window."""
    for sequence in range(len(offsets) - 1):
        begin = offsets[sequence]
        clear_from = begin
        for step in range(begin, offsets[sequence + 1]):
            if steps[step] == NOTHING:
                clear_from = step + table.order + 1
            elif step >= clear_from:
                _context_at(steps, begin, step, table.end, context)
                chances[step] = chance(table, context, orders, steps[step], scratch)


def _bridge(
    table: ChainTable,
    graph: ContextGraph,
    orders: Floats,
    steps: Ints,
    gaps: Ints,
    chances: Floats,
    alive: Ints,
    weights: Floats,
) -> tuple[int, int]:
    """The forward pass over each gap (sequence start, first step, stop), until the graph is full.

    Returns how many gaps were done, and how many contexts are left in `alive[0]` and `weights`.
    """
    incoming = np.zeros(len(weights))
    count = 0
    for gap in range(len(gaps)):
        _context_at(steps, gaps[gap, 0], gaps[gap, 1], table.end, graph.window)
        alive[0, 0], weights[0], count = intern(table, graph), 1.0, 1
        if alive[0, 0] == FULL:
            return gap, 0
        for step in range(gaps[gap, 1], gaps[gap, 2]):
            symbol, reached, total = int(steps[step]), 0, 0.0
            for i in range(count):
                context = alive[0, i]
                if symbol == NOTHING:
                    if not expand(table, graph, orders, context):
                        return gap, 0
                    first, last = int(graph.first[context]), int(graph.last[context])
                elif graph.last[context] > 0:
                    first = locate(graph.symbol, graph.first[context], graph.last[context], symbol)
                    last = first + 1 if first >= 0 else first
                else:
                    first, last = -1, 0  # one edge, worked out below and not kept
                for edge in range(first, last):
                    if edge < 0:
                        mass = chance(table, graph.contexts[context], orders, symbol, graph.scratch)
                        target = successor(table, graph, context, symbol) if mass > 0 else 0
                        if target == FULL:
                            return gap, 0
                    elif symbol == NOTHING and graph.symbol[edge] == table.end:
                        continue  # the sequence went on, so it did not end here
                    else:
                        mass, target = graph.chance[edge], int(graph.target[edge])
                    mass *= weights[i]
                    if mass > 0 and incoming[target] == 0:
                        alive[1, reached] = target
                        reached += 1
                    incoming[target] += mass
                    total += mass
            chances[step], count = total, reached
            for i in range(count):
                alive[0, i] = alive[1, i]
                weights[i] = incoming[alive[1, i]] / total
                incoming[alive[1, i]] = 0.0
    return len(gaps), count


def _gaps(data: Sequences, order: int) -> Ints:
    """Each stretch from a missing step until `order` observations in a row, or the end."""
    missing = np.flatnonzero(data.steps == NOTHING)
    sequence = np.searchsorted(data.offsets, missing, side="right") - 1
    opens = np.ones(len(missing) + 1, np.bool_)
    opens[1:-1] = (np.diff(missing) > order) | (np.diff(sequence) > 0)
    first, last = opens[:-1], opens[1:]
    stops = np.minimum(missing[last] + order + 1, data.offsets[sequence[last] + 1])
    return np.column_stack([data.offsets[sequence[first]], missing[first], stops])


def _bridge_all(
    table: ChainTable, forgets: bool, orders: Floats, steps: Ints, gaps: Ints, chances: Floats
) -> Belief:
    """Fills in the chances across the gaps, and returns the belief after the last."""
    contexts = math.prod([table.symbols] * min(table.order, 3))
    for graph in growing_graphs(table, forgets):
        alive, weights = np.empty((2, len(graph.contexts)), np.int64), np.empty(len(graph.contexts))
        per_step = min(len(graph.symbol), contexts * table.symbols)
        kernel = fast(_bridge, int((gaps[:, 2] - gaps[:, 1]).sum()) * (per_step * 10 + 100))
        done, count = kernel(table, graph, orders, steps, gaps, chances, alive, weights)
        if done == len(gaps):
            break
        if done == 0:
            refuse_if_largest(graph)
        gaps = gaps[done:]
    return Belief(graph.contexts[alive[0, :count]], weights[:count].copy())


def step_chances(table: ChainTable, forgets: bool, orders: Floats, data: Sequences) -> Floats:
    """P(step | the observed steps before it), for every step."""
    steps, chances = data.steps.astype(np.int32, copy=False), np.ones(len(data.steps))
    kernel = fast(_score_complete, len(steps) * (table.order + 1) * 25)
    room = np.empty(table.order, np.int32), new_scratch(table.tree)
    kernel(table, orders, steps, data.offsets, *room, chances)
    if steps.min(initial=0) != NOTHING:
        return chances
    gaps = _gaps(data, table.order)
    if table.end == NOTHING:  # missing steps that nothing follows have probability 1
        last_observed = np.maximum.accumulate(np.where(steps == NOTHING, -1, np.arange(len(steps))))
        gaps[:, 2] = np.maximum(last_observed[gaps[:, 2] - 1] + 1, gaps[:, 1])
    _bridge_all(table, forgets, orders, steps, gaps, chances)
    return chances


def belief_after(table: ChainTable, forgets: bool, orders: Floats, history: Ints) -> Belief:
    """Only the recent past counts: the last complete context is taken as given."""
    last = history[max(0, len(history) - table.order) :].tolist()
    if NOTHING not in last and table.end not in last:
        context = [table.end] * (table.order - len(last)) + last
        return Belief(np.array([context], np.int32), np.ones(1))
    data = one_sequence(history.astype(np.int32))
    ended = np.flatnonzero((history == table.end) & (history != NOTHING))
    begin = int(ended[-1]) + 1 if len(ended) else 0
    recent = one_sequence(data.steps[begin:])
    if NOTHING not in recent.steps[max(0, len(recent.steps) - table.order) :]:
        contexts = np.empty((1, table.order), np.int32)
        _context_at(data.steps, begin, len(history), table.end, contexts[0])
        return Belief(contexts, np.ones(1))
    chances = np.ones(len(history))
    gap = _gaps(recent, table.order)[-1:] + begin
    belief = _bridge_all(table, forgets, orders, data.steps, gap, chances)
    if not len(belief.weights):
        raise data.impossible(int(np.argmin(chances)))
    return belief


def _forecast(
    table: ChainTable, orders: Floats, contexts: Ints, weights: Floats, total: Floats
) -> None:
    chances, touched = np.zeros(table.symbols), np.empty(table.symbols, np.int32)
    scratch = new_scratch(table.tree)
    for i in range(len(weights)):
        for j in range(fill_chances(table, contexts[i], orders, chances, touched, scratch)):
            total[touched[j]] += weights[i] * chances[touched[j]]
            chances[touched[j]] = 0.0


def forecast(table: ChainTable, orders: Floats, belief: Belief) -> Floats:
    """The distribution of the next symbol."""
    total = np.zeros(table.symbols)
    kernel = fast(_forecast, len(belief.weights) * (table.symbols * 8 + 100))
    kernel(table, orders, belief.contexts, belief.weights, total)
    return total


@lean
def _chance_each(
    table: ChainTable, orders: Floats, contexts: Ints, symbols: Ints, scratch: Ints, found: Floats
) -> None:
    for i in range(len(symbols)):
        found[i] = chance(table, contexts[i], orders, symbols[i], scratch)


def chances_after(table: ChainTable, contexts: Ints, symbols: Ints) -> Floats:
    """P(symbols[i] | contexts[i]) at the chain's highest order."""
    found = np.empty(len(symbols))
    contexts, symbols = (np.ascontiguousarray(array, np.int32) for array in (contexts, symbols))
    kernel = fast(_chance_each, len(symbols) * (table.order + 1) * 25)
    kernel(table, only_order(table), contexts, symbols, new_scratch(table.tree), found)
    return found
