"""The states that each step can reach under the pins, and the successor table between them.

A state's moves are worked out once for each kind of step, and steps that reach the same states
share one layer, so a long stretch between pins adds no edges.
"""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np

from mmmlang import limits
from mmmlang.ir.arrays import Array, Flags, Floats, Ints, offsets_of
from mmmlang.runtime.execution.jit import fast
from mmmlang.runtime.process.process import PINNED_CONTEXTS, DeadEnd, Process, Step, TooLarge
from mmmlang.runtime.process.search import StateTable


class Lattice(NamedTuple):
    """Before step t, the sequence is at one of the entries `starts[l]:starts[l + 1]`.

    There l is `layer[t]`. The last layer follows the last step, and has no edges.
    """

    layer: Ints
    starts: Ints
    state: Ints  # by entry
    evidence: Floats
    first: Ints
    last: Ints
    target: Ints  # by edge
    chance: Floats
    symbols: Ints
    rows: Ints  # by state


def _mark(first: Ints, last: Ints, target: Ints, reached: Flags) -> None:
    for entry in range(len(first)):
        for edge in range(first[entry], last[entry]):
            reached[target[edge]] = True


class _Spans(StateTable):
    """Keeps each state's edges for each kind of step."""

    def __init__(self, process: Process, most: limits.Limit) -> None:
        super().__init__(process, most)
        self._spans: dict[Hashable, Ints] = {}  # by kind: rows of (state, first, last), ascending

    def edges(self, states: Ints, step: Step) -> tuple[Ints, Ints]:
        """Where each state's edges start and stop."""
        kind = self.process.kind(step)
        spans = self._spans.get(kind, np.zeros((0, 3), np.int32))
        if len(new := states[~np.isin(states, spans[:, 0])]):
            bounds = self.expand(new, step)
            spans = np.vstack([spans, np.column_stack([new, bounds[:-1], bounds[1:]])])
            spans = self._spans[kind] = spans[np.argsort(spans[:, 0])].astype(np.int32)
        at = np.searchsorted(spans[:, 0], states)
        return spans[at, 1], spans[at, 2]

    def reached(self, first: Ints, last: Ints) -> Ints:
        reached = np.zeros(self.rows.size, np.bool_)
        fast(_mark, int((last - first).sum()) * 2)(first, last, self.target.items, reached)
        return np.flatnonzero(reached).astype(np.int32)


def lattice_of(
    process: Process,
    steps: Iterable[Step],
    edges: limits.Limit = limits.SUCCESSORS,
    width: limits.Limit = limits.CONTEXTS,
) -> Lattice:
    """Raises DeadEnd at the first step that nothing gets past."""
    table = _Spans(process, edges)
    weights = np.bincount(table.numbered(process.start), process.weights)
    states = np.flatnonzero(weights).astype(np.int32)
    # A frontier is the bytes of its states and of their evidence, which makes it its own key.
    frontier = states.tobytes(), np.log(weights[states]).tobytes()
    known: dict[tuple[tuple[bytes, bytes], Step], tuple[int, tuple[bytes, bytes]]] = {}
    frontiers: dict[tuple[bytes, bytes], tuple[bytes, bytes]] = {}
    layers: list[tuple[Array, ...]] = []
    order, contexts = [], 0
    for number, step in enumerate(steps):
        if (frontier, step) not in known:
            states = np.frombuffer(frontier[0], np.int32)
            first, last = table.edges(states, step)
            reached = table.reached(first, last)
            evidence = process.evidence(table.rows.items[reached], step)
            if not (possible := evidence > -np.inf).any():
                raise DeadEnd(number)
            if possible.sum() > width.most:
                raise TooLarge(width)
            following = reached[possible].tobytes(), evidence[possible].tobytes()
            known[frontier, step] = len(layers), frontiers.setdefault(following, following)
            layers.append((states, np.frombuffer(frontier[1]), first, last))
        layer, frontier = known[frontier, step]
        order.append(layer)
        contexts += len(frontier[0]) // 4
        if contexts > PINNED_CONTEXTS.most:
            raise TooLarge(PINNED_CONTEXTS)
    states = np.frombuffer(frontier[0], np.int32)
    if not (stops := process.may_stop(table.rows.items[states])).any():
        raise DeadEnd(len(order))
    no_edges = np.zeros(stops.sum(), np.int32)
    layers.append((states[stops], np.frombuffer(frontier[1])[stops], no_edges, no_edges))
    state, evidence, first, last = map(np.concatenate, zip(*layers, strict=True))
    return Lattice(
        np.array([*order, len(layers) - 1]),
        offsets_of([len(layer[0]) for layer in layers]),
        state,
        evidence,
        first,
        last,
        table.target.items,
        table.chance.items,
        table.symbols.items,
        table.rows.items,
    )
