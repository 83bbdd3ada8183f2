"""Ways through a crossing, at random or best first. A way is its edges that give letters."""

import heapq
import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.ir.arrays import Floats, Ints
from mmmlang.runtime.execution.jit import fast, inlined, lean
from mmmlang.runtime.process.automata import DEAD
from mmmlang.runtime.process.crossing import ENDED, Crossing, opening
from mmmlang.runtime.process.graph import END, Graph
from mmmlang.runtime.sequences import Sequences


@inlined
def _worth(crossing: Crossing, stage: int, state: int) -> float:
    if stage == DEAD:
        return -math.inf
    if stage == ENDED:
        return 0.0
    first, last = crossing.offsets[stage], crossing.offsets[stage + 1]
    return float(crossing.worth[first + np.searchsorted(crossing.state[first:last], state)])


@inlined
def _worth_of_edge(crossing: Crossing, stage: int, edge: int) -> float:
    onward = crossing.moves[stage, crossing.kind[edge]]
    return float(crossing.logs[edge] + _worth(crossing, onward, crossing.target[edge]))


@lean
def _pick(crossing: Crossing, stage: int, state: int, left: float) -> int:
    """An edge in proportion to its worth; or once the constraints have stopped, to its chance."""
    is_free = crossing.stops[stage]
    total, picked = 0.0 if is_free else _worth(crossing, stage, state), -1
    for edge in range(crossing.starts[state], crossing.starts[state + 1]):
        own = crossing.logs[edge] if is_free else _worth_of_edge(crossing, stage, edge)
        if own > -math.inf:
            picked = edge
            left -= math.exp(own - total)
            if left < 0:
                break
    return picked


def _draw(
    crossing: Crossing, firsts: Ints, length: int, most: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    edges, offsets, used = np.empty(1024, np.int32), np.zeros(len(firsts) + 1, np.int64), 0
    for draw in range(len(firsts)):
        stage, state = 0, int(firsts[draw])
        while used <= most and (not crossing.stops[stage] or used - offsets[draw] < length):
            edge = _pick(crossing, stage, state, rng.random())
            if crossing.letter[edge] == END:
                break
            if crossing.letter[edge] > END:
                if used == len(edges):
                    edges = np.concatenate((edges, edges))
                edges[used] = edge
                used += 1
            if not crossing.stops[stage]:
                stage = int(crossing.moves[stage, crossing.kind[edge]])
            state = int(crossing.target[edge])
        offsets[draw + 1] = used
    return edges[:used], offsets


def drawn_ways(
    graph: Graph, crossing: Crossing, count: int, length: int, rng: np.random.Generator
) -> Sequences:
    """Where the constraints stop short of `length` steps, a way goes on freely."""
    states, logs = opening(graph, crossing)
    chances = np.exp(logs - logs.max())
    firsts = rng.choice(states, count, p=chances / chances.sum())
    steps = max(length, len(crossing.moves))
    kernel = fast(_draw, count * steps * (20 + 30 * len(graph.target) / len(graph.start)))
    edges, offsets = kernel(crossing, firsts, length, limits.SAMPLE.most, rng)
    limits.SAMPLE.check(len(edges))
    return Sequences(edges, offsets)


@lean
def _fill_worths(crossing: Crossing, stage: int, first: int, worths: Floats) -> None:
    for i in range(len(worths)):
        worths[i] = _worth_of_edge(crossing, stage, first + i)


def _options(crossing: Crossing, stage: int, state: int) -> tuple[Ints, Floats]:
    """The edges that can succeed, best first, and how far each falls short of the best."""
    first = int(crossing.starts[state])
    worths = np.empty(crossing.starts[state + 1] - first)
    fast(_fill_worths, len(worths) * 30)(crossing, stage, first, worths)
    order = np.argsort(-worths, kind="stable")[: np.count_nonzero(worths > -np.inf)]
    return first + order, worths[order[0]] - worths[order]


def best_ways(graph: Graph, crossing: Crossing) -> Iterator[tuple[Ints, float]]:
    """Every way and the log of its chance, the likeliest first. The crossing is one of `best`.

    A way that waits its turn is the start of one already given, and then a lesser option.
    """
    states, logs = opening(graph, crossing)
    ties = itertools.count()
    waiting: list[tuple[Any, ...]] = [
        (-log, next(ties), [], 0, 0, state, 0)
        for state, log in zip(states.tolist(), logs.tolist(), strict=True)
        if log > -math.inf
    ]
    heapq.heapify(waiting)
    while waiting:
        cost, _, earlier, shared, stage, state, rank = heapq.heappop(waiting)
        way = earlier[:shared]
        while stage != ENDED and not crossing.stops[stage]:
            edges, losses = _options(crossing, stage, state)
            if rank + 1 < len(edges):
                worse = cost + losses[rank + 1] - losses[rank]
                heapq.heappush(waiting, (worse, next(ties), way, len(way), stage, state, rank + 1))
            edge, rank = int(edges[rank]), 0
            if crossing.letter[edge] > END:
                way.append(edge)
            stage, state = int(crossing.moves[stage, crossing.kind[edge]]), int(graph.target[edge])
        yield np.array(way, np.int32), -float(cost)
