"""The most probable paths, as the best ways to cut a sequence into stays."""

import math

import numpy as np

from mmmlang.ir.arrays import Floats, Ints
from mmmlang.runtime.execution.jit import inlined
from mmmlang.runtime.hidden.segments.forward import Seen
from mmmlang.runtime.transitions.contexts import Graph
from mmmlang.runtime.transitions.logits import Logits, set_shares
from mmmlang.runtime.transitions.motion import FIRST, LATER, Chances


@inlined
def _offer(logs: Floats, backs: Ints, step: int, node: int, log: float, back: int) -> bool:
    """Puts a path among the best few, which are in order. False if it is not good enough."""
    rank = logs.shape[2] - 1
    if not log > logs[step, node, rank]:
        return False
    while rank and log > logs[step, node, rank - 1]:
        logs[step, node, rank] = logs[step, node, rank - 1]
        backs[step, node, rank] = backs[step, node, rank - 1]
        rank -= 1
    logs[step, node, rank], backs[step, node, rank] = log, back
    return True


def _of_one(
    graph: Graph,
    logs: Chances,
    lasting: Floats,
    logits: Logits,
    coefficients: Floats,
    seen: Seen,
    start: int,
    paths: Ints,
    scores: Floats,
) -> None:
    (wanted, steps), nodes, shares = paths.shape, len(graph.states), logs.shares.copy()
    # The best paths with a stay that begins at step t, and with one that ends just before it.
    begun = np.full((steps, nodes, wanted), -math.inf)
    ended = np.full((steps + 1, nodes, wanted), -math.inf)
    whence = np.zeros(begun.shape, np.int64)  # the node before * wanted + its rank
    since = np.zeros(ended.shape, np.int64)  # the stay's first step * wanted + its rank
    ended[0, 0, 0] = 0.0
    for t in range(steps):
        set_shares(logits, coefficients, seen.inputs, start + t, t == 0, True, shares)
        for node in range(nodes):
            for rank in range(wanted):
                so_far = ended[t, node, rank]
                if so_far == -math.inf:
                    break
                for edge in range(graph.starts[node], graph.starts[node + 1]):
                    log = so_far + shares[graph.entries[edge]]
                    _offer(begun, whence, t, graph.targets[edge], log, node * wanted + rank)
        own = lasting if t == steps - 1 else logs.lengths
        for node in range(1, nodes):
            state, emitted = graph.states[node], 0.0
            for more in range(min(logs.sizes[state], t + 1)):
                emitted += seen.table[seen.rows[start + t - more], state]
                stay = emitted + own[FIRST if more == t else LATER, state, more]
                for rank in range(wanted):
                    log, back = begun[t - more, node, rank] + stay, (t - more) * wanted + rank
                    if not _offer(ended, since, t + 1, node, log, back):
                        break
    for number in range(wanted):
        node, rank = divmod(int(ended[steps].argmax()), wanted)
        scores[number], ended[steps, node, rank], t = ended[steps, node, rank], -math.inf, steps
        while t and scores[number] > -math.inf:
            first, rank = divmod(since[t, node, rank], wanted)
            paths[number, first:t] = graph.states[node]
            node, rank = divmod(whence[first, node, rank], wanted)
            t = first


def best_paths(
    graph: Graph,
    logs: Chances,
    lasting: Floats,
    logits: Logits,
    coefficients: Floats,
    seen: Seen,
    paths: Ints,
    scores: Floats,
) -> None:
    """Fills `paths` x steps and sequences x `scores`. Where there are too few, scores are -inf.

    `lasting` has the log chance of each length or a longer one, which the last stay needs.
    """
    for sequence in range(len(scores)):
        start, stop = seen.offsets[sequence], seen.offsets[sequence + 1]
        own = paths[:, start:stop]
        _of_one(graph, logs, lasting, logits, coefficients, seen, start, own, scores[sequence])
