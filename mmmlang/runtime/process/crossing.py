"""A graph crossed with an automaton whose moves all go up.

An entry is a stage with a state that can be met there. Its worth is the log of the chance of
meeting the constraints from there on. The product's edges are never stored: each is an edge of
the graph, read beside a row of the automaton.
"""

import math
from typing import NamedTuple

import numpy as np

from mmmlang.ir.arrays import Flags, Floats, Ints, log_of
from mmmlang.limits import Limit
from mmmlang.runtime.execution.jit import fast, lean
from mmmlang.runtime.process.automata import DEAD, Automaton
from mmmlang.runtime.process.graph import END, Graph
from mmmlang.runtime.process.process import TooLarge

ENTRIES = Limit(100_000_000, "reachable pairs of a context and a stage of the constraints")
MOVES = Limit(2_000_000_000, "transitions, counted at each stage of the constraints")
PAIRS = Limit(2_000_000_000, "contexts times stages of the constraints")
NEARBY = Limit(200_000_000, "contexts times the stages that one step can span")
ENDED = -2  # where the end symbol leads, if it is allowed


class Crossing(NamedTuple):
    """Stage q has the entries `offsets[q]:offsets[q + 1]`, ascending by state."""

    starts: Ints  # these four are the graph's
    target: Ints
    logs: Floats
    letter: Ints
    kind: Ints  # by edge: its column in `moves`
    moves: Ints
    stops: Flags
    offsets: Ints
    state: Ints  # by entry
    worth: Floats
    span: int  # more than any move goes up, so that only this many stages are in use at once


def _in_turn(crossing: Crossing) -> Ints:
    """The moves, to rows that are used again once their stage is done with."""
    return np.where(crossing.moves < 0, crossing.moves, crossing.moves % crossing.span)


@lean
def _reach(crossing: Crossing, rows: Ints, met: Flags, most_moves: int) -> int:
    """Fills in the entries, and counts the moves. It gives up when either are too many."""
    starts, target, kind, found = crossing.starts, crossing.target, crossing.kind, crossing.state
    entries = moves = 0
    for stage in range(len(rows)):
        here, onward = met[stage % len(met)], rows[stage]
        for state in range(len(here)):
            if not here[state]:
                continue
            if entries == len(found) or moves > most_moves:
                return moves
            here[state] = False
            found[entries] = state
            entries += 1
            moves += starts[state + 1] - starts[state]
            for edge in range(starts[state], starts[state + 1]):
                if onward[kind[edge]] >= 0:
                    met[onward[kind[edge]], target[edge]] = True
        crossing.offsets[stage + 1] = entries
    return moves


@lean
def _weigh(crossing: Crossing, rows: Ints, ahead: Floats, best: bool) -> None:
    starts, target, kind, logs = crossing.starts, crossing.target, crossing.kind, crossing.logs
    offsets, states = crossing.offsets, crossing.state
    for stage in range(len(rows) - 1, -1, -1):
        here, onward = ahead[stage % len(ahead)], rows[stage]
        for entry in range(offsets[stage + 1] - 1, offsets[stage] - 1, -1):
            state = states[entry]
            top, total = (0.0 if crossing.stops[stage] else -math.inf), 1.0  # total is in tops
            for edge in range(starts[state], starts[state + 1]):
                row = onward[kind[edge]]
                if row == DEAD:
                    continue
                own = logs[edge] + (0.0 if row == ENDED else ahead[row, target[edge]])
                if best or own == -math.inf or top == -math.inf:
                    top = max(top, own)
                elif own > top:
                    top, total = own, total * math.exp(top - own) + 1.0
                else:
                    total += math.exp(own - top)
            here[state] = crossing.worth[entry] = top if total == 1.0 else top + math.log(total)


def unweighed(graph: Graph, rules: Automaton, gain: float = 0.0) -> Crossing:
    """A crossing that has no entries yet."""
    stage = np.arange(len(rules.moves), dtype=np.int32)
    # The last two columns are those of SILENT and END, which count back from the end.
    after_end = np.where(rules.may_end, ENDED, DEAD)
    moves = np.column_stack([rules.moves, stage, after_end]).astype(np.int32)
    moves[rules.stops] = DEAD
    kinds = np.append(rules.kinds, rules.moves.shape[1] + np.arange(2)).astype(np.int32)
    return Crossing(
        graph.starts,
        graph.target,
        log_of(graph.chance) + gain * (graph.letter > END),
        graph.letter,
        kinds[graph.letter],
        moves,
        rules.stops,
        np.append(0, np.full(len(stage), -1)),
        np.zeros(0, np.int32),
        np.zeros(0),
        int((rules.moves - stage[:, None]).max(initial=0)) + 1,
    )


def crossed(graph: Graph, rules: Automaton, best: bool = False, gain: float = 0.0) -> Crossing:
    """With `best`, worth is that of the one best way on. Each letter adds `gain` to it."""
    crossing = unweighed(graph, rules, gain)
    stages, states, span = len(rules.moves), len(graph.start), crossing.span
    for limit, size in ((PAIRS, stages * states), (NEARBY, span * states)):
        if size > limit.most:
            raise TooLarge(limit)
    crossing = crossing._replace(state=np.empty(min(stages * states, ENTRIES.most), np.int32))
    rows, met = _in_turn(crossing), np.zeros((span, states), np.bool_)
    met[0] = graph.start > 0
    work = fast(_reach, stages * (states + len(graph.target) * 4))(crossing, rows, met, MOVES.most)
    if (entries := int(crossing.offsets[-1])) < 0:
        raise TooLarge(MOVES if work > MOVES.most else ENTRIES)
    crossing = crossing._replace(state=crossing.state[:entries], worth=np.empty(entries))
    fast(_weigh, (entries + work) * 10)(crossing, rows, np.empty((span, states)), best)
    return crossing


def opening(graph: Graph, crossing: Crossing) -> tuple[Ints, Floats]:
    """The first stage's states, and the log of the chance of starting in each and succeeding."""
    states = crossing.state[: crossing.offsets[1]]
    return states, log_of(graph.start[states]) + crossing.worth[: len(states)]
