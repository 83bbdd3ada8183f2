"""The backward pass over cells. It counts each stay where it begins, so keeps no old cells."""

import numpy as np

from mmmlang.ir.arrays import Floats
from mmmlang.runtime.hidden.segments.arithmetic import Form, as_plain, is_logs, plus, times, zero
from mmmlang.runtime.hidden.segments.forward import Seen, Trace
from mmmlang.runtime.transitions.contexts import Graph
from mmmlang.runtime.transitions.logits import Logits, add_slopes, set_shares
from mmmlang.runtime.transitions.motion import FIRST, LATER, Chances, Tally

_HUGE = 1e200


def backward(
    form: Form,
    graph: Graph,
    chances: Chances,
    logits: Logits,
    coefficients: Floats,
    seen: Seen,
    trace: Trace,
    weights: Floats,
    posteriors: Floats,
    tally: Tally,
) -> bool:
    """Adds to `posteriors` and `tally`. Each sequence counts as much as its weight.

    Returns false if, in plain numbers, a cell proves so good that underflow may have mattered.
    """
    nodes, one, is_sound = len(graph.states), 0.0 if is_logs(form) else 1.0, True
    beta, worth = np.empty((nodes, chances.lengths.shape[2] + 1)), np.empty(nodes)
    shares, plain, flows = chances.shares.copy(), chances.shares.copy(), np.zeros_like(tally.flows)
    for sequence in range(len(weights)):
        start, stop, weight = seen.offsets[sequence], seen.offsets[sequence + 1], weights[sequence]
        if weight == 0:
            continue
        beta[:] = one
        for step in range(stop - 1, start - 1, -1):
            is_start, at = step == start, np.uint64(step)
            which = np.uint64(FIRST if is_start else LATER)
            for node in range(1, nodes):
                state = np.uint64(graph.states[node])
                gain, entered = trace.gains[at, state], trace.entered[at, node]
                total, lasting, highest, last = zero(form), 0.0, 0.0, chances.sizes[state] - 1
                # The longest first, since a stay covers every step that a shorter one would.
                for further in range(last, -1, -1):
                    more = np.uint64(further)
                    beta[node, np.uint64(further + 1)] = own = times(form, beta[node, more], gain)
                    highest += own
                    own = times(form, own, chances.lengths[which, state, more])
                    total = plus(form, total, own)
                    count = weight * as_plain(form, times(form, own, entered))
                    tally.lengths[which, state, more] += count
                    lasting += count
                    if step + further < stop:
                        posteriors[at + more, state] += lasting
                is_sound &= is_logs(form) or highest < _HUGE
                held = times(form, beta[node, last + 1], chances.tails[state, 0])
                moved_on = times(form, beta[node, last], chances.tails[state, 1])
                beta[node, last], worth[node] = plus(form, held, moved_on), total
            set_shares(logits, coefficients, seen.inputs, step, is_start, is_logs(form), shares)
            for node in range(0 if is_start else 1, 1 if is_start else nodes):
                ended, total = one if is_start else trace.ended[step - 1, node], zero(form)
                for edge in range(graph.starts[node], graph.starts[node + 1]):
                    entry = np.uint64(graph.entries[np.uint64(edge)])
                    own = times(
                        form, shares[entry], worth[np.uint64(graph.targets[np.uint64(edge)])]
                    )
                    total = plus(form, total, own)
                    flows[entry] += weight * as_plain(form, times(form, own, ended))
                beta[node, 0] = total
            if len(coefficients):
                for each in range(len(flows)):
                    plain[each] = as_plain(form, shares[each])
                add_slopes(logits, seen.inputs, step, plain, flows, tally.slopes, tally.curvature)
                for each in range(len(flows)):
                    tally.flows[each] += flows[each]
                    flows[each] = 0.0
    for each in range(len(flows)):
        tally.flows[each] += flows[each]
    return is_sound
