"""The forward pass over cells. A step costs the edges between histories, plus the cells."""

import math
from typing import NamedTuple

import numpy as np

from mmmlang.ir.arrays import Floats, Ints
from mmmlang.runtime.execution.jit import inlined
from mmmlang.runtime.hidden.segments.arithmetic import Form, as_plain, is_logs, plus, times, zero
from mmmlang.runtime.transitions.contexts import ROOT, Graph
from mmmlang.runtime.transitions.logits import Logits, set_shares
from mmmlang.runtime.transitions.motion import FIRST, LATER, Chances

TINY = 1e-100  # a product of three plain numbers above this cannot underflow
_LOG_TINY = math.log(TINY)


class Seen(NamedTuple):
    """Step t has the log-likelihoods `table[rows[t]]`, and the move into it has `inputs[t]`."""

    table: Floats
    rows: Ints
    inputs: Floats
    offsets: Ints


class Trace(NamedTuple):
    """What the backward pass needs, with a row for each step. One row holds the latest alone."""

    entered: Floats  # by node, that a stay begins at the step, given those before it
    ended: Floats  # by node, that a stay ends at the step, given it and those before it
    gains: Floats  # by state, the likelihood of the step over its chance given those before it


@inlined
def _advance(
    form: Form, cells: Floats, node: int, state: int, chances: Chances, which: int, entering: float
) -> float:
    """Takes a step off each stay in the node, and begins new ones. Returns the node's chance."""
    last, total = chances.sizes[state] - 1, zero(form)
    held = times(form, cells[node, last], chances.tails[state, 0])
    cells[node, last] = times(form, cells[node, last], chances.tails[state, 1])
    for more in range(last):
        begun = times(form, entering, chances.lengths[which, state, more])
        cells[node, more] = own = plus(form, cells[node, np.uint64(more + 1)], begun)
        total = plus(form, total, own)
    cells[node, last] = plus(form, held, times(form, entering, chances.lengths[which, state, last]))
    return plus(form, total, cells[node, last])


def forward(
    form: Form,
    graph: Graph,
    chances: Chances,
    logits: Logits,
    coefficients: Floats,
    seen: Seen,
    is_fresh: bool,
    cells: Floats,
    trace: Trace,
    filtered: Floats,
    is_blind: bool,
    scores: Floats,
) -> tuple[int, bool]:
    """Fills `scores`, `trace`, and `filtered` unless it is empty. Moves `cells` to the last step.

    If `is_blind`, a step's own observation is left out of its row of `filtered`.
    Returns the first step that is impossible, or -1; and whether plain numbers may have lost a
    path to underflow. To plain numbers, a step that is very unlikely is impossible too.
    """
    nodes, states, keep = len(graph.states), len(chances.sizes), len(trace.gains) > 1
    shares, entering, held = chances.shares.copy(), np.empty(nodes), np.empty(nodes)
    impossible, is_rough, is_plain = -1, False, not is_logs(form)
    for sequence in range(len(scores)):
        if is_fresh:
            cells[:] = zero(form)
            cells[ROOT, 0] = 1.0 if is_plain else 0.0
        score, product = 0.0, 1.0
        for step in range(seen.offsets[sequence], seen.offsets[sequence + 1]):
            is_start, at = is_fresh and step == seen.offsets[sequence], np.uint64(step * keep)
            set_shares(logits, coefficients, seen.inputs, step, is_start, is_logs(form), shares)
            for node in range(nodes):
                entering[node] = zero(form)
            for node in range(nodes):
                ended = cells[node, 0]
                if ended > zero(form):
                    for edge in range(graph.starts[node], graph.starts[node + 1]):
                        share = shares[np.uint64(graph.entries[np.uint64(edge)])]
                        target = np.uint64(graph.targets[np.uint64(edge)])
                        entering[target] = plus(form, entering[target], times(form, ended, share))
                        is_rough |= is_plain & (share > 0) & (share * ended < TINY)
            cells[ROOT, 0], row, top = zero(form), seen.rows[step], -1e300
            for state in range(states):
                top = max(top, seen.table[row, state])
            for state in range(states):
                log = seen.table[row, state] - top
                trace.gains[at, state] = (math.exp(log) if log else 1.0) if is_plain else log
                is_rough |= is_plain & (log > -math.inf) & (log < _LOG_TINY)
            total, which = zero(form), FIRST if is_start else LATER
            for node in range(1, nodes):
                own = np.uint64(graph.states[node])
                held[node] = _advance(
                    form, cells, node, graph.states[node], chances, which, entering[node]
                )
                total = plus(form, total, times(form, held[node], trace.gains[at, own]))
            if not total > (TINY if is_plain else -math.inf):
                score, impossible = -math.inf, step if impossible < 0 else impossible
                break
            score += top if is_plain else top + total
            product *= total if is_plain else 1.0
            if product < TINY:
                score, product = score + math.log(product), 1.0
            scale = 1 / total if is_plain else -total
            for state in range(states):
                trace.gains[at, state] = times(form, trace.gains[at, state], scale)
            for node in range(1, nodes):
                own = np.uint64(graph.states[node])
                gain = trace.gains[at, own]
                for more in range(chances.sizes[own]):
                    cells[node, more] = cell = times(form, cells[node, more], gain)
                    is_rough |= is_plain & (cell > 0) & (cell < TINY)
                trace.entered[at, node], trace.ended[at, node] = entering[node], cells[node, 0]
                if len(filtered):
                    share = held[node] if is_blind else times(form, held[node], gain)
                    filtered[step, own] += as_plain(form, share)
        scores[sequence] = score + math.log(product)
    return impossible, is_rough
