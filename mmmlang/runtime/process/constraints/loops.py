"""A crossing that does not count steps, for a model with an end symbol and a distant ceiling.

Its stages may loop, so worths are found in sweeps. After k sweeps, each is the chance of meeting
the constraints with k steps left. They soon stop changing, however far off the ceiling is.
"""

import math

import numpy as np

from mmmlang.ir.arrays import Floats, log_of
from mmmlang.runtime.execution.jit import fast, lean
from mmmlang.runtime.process.automata import DEAD, Automaton
from mmmlang.runtime.process.crossing import ENDED, ENTRIES, MOVES, Crossing, unweighed
from mmmlang.runtime.process.graph import SILENT, Graph

_SETTLED = 1e-12  # the largest change in a sweep, as a share of the worth
_MOST_STAGES = 1000
_MOST_SWEEPS = 100_000
_TINY = 1e-280  # near this a chance may underflow, which would pass for impossible


@lean
def _sweep(crossing: Crossing, chance: Floats, old: Floats, new: Floats, best: bool) -> float:
    """Both are states x stages. Gives the largest change, or -1 if a chance is too small."""
    starts, target, kind, change = crossing.starts, crossing.target, crossing.kind, 0.0
    for state in range(len(new) - 1, -1, -1):
        for stage in range(new.shape[1]):
            total, is_possible = 0.0, False
            for edge in range(starts[state], starts[state + 1]):
                onward = crossing.moves[stage, kind[edge]]
                if onward == DEAD:
                    continue
                if onward == ENDED:
                    ahead = 1.0
                elif crossing.letter[edge] == SILENT:
                    ahead = new[target[edge], onward]
                else:
                    ahead = old[target[edge], onward]
                is_possible |= ahead > 0 and chance[edge] > 0
                total = max(total, ahead * chance[edge]) if best else total + ahead * chance[edge]
            if is_possible and total < _TINY:
                return -1.0
            new[state, stage] = total
            gap = abs(total - old[state, stage])
            if gap > change * total:
                change = gap / max(total, old[state, stage])
    return change


def _has_loops(rules: Automaton) -> bool:
    """Whether the rules allow sequences of any length."""
    stages = np.zeros(1, np.int64)
    for _ in rules.moves:
        following = np.unique(rules.moves[stages])
        if not len(stages := following[following != DEAD]):
            return False
    return True


def looped(graph: Graph, rules: Automaton, best: bool, cut_at: int | None) -> Crossing | None:
    """None if it has no loops or is too large. With `cut_at`, only its opening has a meaning."""
    stages, states = len(rules.moves), len(graph.start)
    if stages > _MOST_STAGES or stages * states > ENTRIES.most // 4 or not _has_loops(rules):
        return None
    crossing, work = unweighed(graph, rules), stages * len(graph.target)
    old, new = np.zeros((states, stages)), np.zeros((states, stages))
    if cut_at is not None:
        old[:] = rules.accepts
    sweep, sweeps, change = fast(_sweep, work * 1000), 0, math.inf
    while change > _SETTLED and sweeps != cut_at:
        change = sweep(crossing, graph.chance, old, new, best)
        old, new, sweeps = new, old, sweeps + 1
        if change < 0 or sweeps > _MOST_SWEEPS or sweeps * work > 2 * MOVES.most:
            return None
    return crossing._replace(
        offsets=np.arange(stages + 1) * states,
        state=np.tile(np.arange(states, dtype=np.int32), stages),
        worth=log_of(old.T.ravel()),
    )
