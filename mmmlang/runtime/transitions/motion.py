"""How hidden states move when they depend on inputs, have stays, or look further back.

The recursions follow cells. A cell is a history of states, and how many more steps the stay in the
latest will last. A state with no stay of its own has one cell, and stays by moving to itself.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mmmlang import limits
from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Array, Floats, Ints, log_of, offsets_of, owners_of
from mmmlang.ir.hidden.stays import Stay
from mmmlang.runtime.execution.jit import fast
from mmmlang.runtime.execution.padding import width_for
from mmmlang.runtime.transitions.contexts import ROOT, Graph
from mmmlang.runtime.transitions.dynamics import NO_ROWS, Dynamics
from mmmlang.runtime.transitions.logits import Logits, set_shares
from mmmlang.runtime.transitions.stays import length_logs, mean_length

LATER, FIRST = 0, 1  # which stay of a sequence
FAR = 4  # the reach to use where later data cannot be looked at


class Chances(NamedTuple):
    """All as plain numbers, or all as logs."""

    shares: Floats  # by weight of the rules
    lengths: Floats  # (LATER or FIRST) x states x further steps
    tails: Floats  # states x (that the last cell is held for another step, that it is not)
    sizes: Ints  # by state, how many cells


class Ahead(NamedTuple):
    """What is known after some steps. The next move is not made, since it may need inputs."""

    cells: Floats  # histories x further steps, in logs
    reach: int


class Motion:
    """Takes the place of `Dynamics`. For `reach`, see `length_logs`."""

    def __init__(
        self,
        states: int,
        graph: Graph,
        shares: Floats,
        logits: Logits,
        coefficients: Floats,
        stays: Sequence[Stay],
        is_stationary: bool,
    ) -> None:
        self.states, self.width, self.graph = states, width_for(states), graph
        self.logits, self.coefficients, self.stays = logits, coefficients, stays
        self._shares, self._is_stationary = shares, is_stationary
        self._lengths: dict[int, tuple[Floats, Floats, Ints]] = {}
        self.endless = [own.state for own in stays if own.kind != "table" and own.numbers[0]]
        self.has_inputs = bool(len(coefficients) and logits.columns.any())
        self.widest = int(np.diff(logits.starts).max()) if len(coefficients) else 0  # in terms
        lengths = (
            len(own.numbers) if own.kind == "table" else 2 * mean_length(own) for own in stays
        )
        # Roughly, how many moves of a plain model would take as long as one step.
        self.cost = 30 * int(
            len(graph.targets) + 2 * len(coefficients) + len(graph.states) * max(lengths, default=1)
        )

    @property
    def complication(self) -> str:
        """Why one matrix does not say how the states move."""
        if self._looks_back:
            return "its rules look further back"
        if self.stays:
            return "its states have explicit stays" + " and inputs" * self.has_inputs
        return "its moves depend on inputs"

    @property
    def _looks_back(self) -> bool:
        return len(np.unique(self.graph.states[1:])) < len(self.graph.states) - 1

    @property
    def log_start(self) -> Ahead:
        cells = np.full((len(self.graph.states), self._lengths_at(FAR)[2].max()), -np.inf)
        cells[ROOT, 0] = 0.0
        return Ahead(cells, FAR)

    def _lengths_at(self, reach: int) -> tuple[Floats, Floats, Ints]:
        if reach in self._lengths:
            return self._lengths[reach]
        each = [length_logs(stay, reach) for stay in self.stays]
        longest = max((len(own) for own, _ in each), default=1)
        limits.DENSE.check(longest * len(self.graph.states), "use a lower order or shorter stays")
        logs, tails = np.full((2, self.states, longest), -np.inf), np.zeros((self.states, 2))
        logs[:, :, 0], tails[:, 1], sizes = 0.0, 1.0, np.ones(self.states, np.int64)
        for stay, (own, lingers) in zip(self.stays, each, strict=True):
            logs[:, stay.state, : len(own)], sizes[stay.state] = own, len(own)
            tails[stay.state] = lingers, 1 - lingers
            if self._is_stationary:  # the first stay is joined part of the way through
                lasting = np.logaddexp.accumulate(own[::-1])[::-1] - np.log(mean_length(stay))
                lasting[-1] -= np.log1p(-lingers)
                logs[FIRST, stay.state, : len(own)] = lasting
        self._lengths[reach] = logs, tails, sizes
        return logs, tails, sizes

    def plain(self, reach: int) -> Chances:
        logs, tails, sizes = self._lengths_at(reach)
        return Chances(self._shares, np.exp(logs), tails, sizes)

    def logs(self, reach: int) -> Chances:
        logs, tails, sizes = self._lengths_at(reach)
        return Chances(log_of(self._shares), logs, log_of(tails), sizes)

    def inputs_in(self, rows: Array) -> Floats:
        return np.ascontiguousarray(rows, np.float64) if self.has_inputs else NO_ROWS

    def require_inputs(self, rows: Any, is_start: bool) -> None:
        """For the rows that a move leads into. Only a start may do without."""
        columns = self.logits.columns[self.logits.columns < 0]
        if not len(columns) or (is_start and self.logits.start_rule < 0):
            return
        if rows is None or np.isnan(rows[..., columns]).any():
            move = "the start" if is_start else "the move into this step"
            raise MmmError(f"{move} depends on an input that is missing")

    def shares_at(self, row: Floats | None, is_start: bool) -> Floats:
        """The share of each weight of the rules, for the move into this row."""
        self.require_inputs(row, is_start)
        shares, inputs = self._shares.copy(), NO_ROWS if row is None else self.inputs_in(row[None])
        kernel = fast(set_shares, 10 * len(self.coefficients))
        kernel(self.logits, self.coefficients, inputs, 0, is_start, False, shares)
        return shares

    def matrix(self, row: Floats | None = None) -> Floats:
        """From x to, for the move into this row. With stays, it applies when one ends."""
        if self._looks_back or (row is None and self.has_inputs):
            raise MmmError(f"this model has no one matrix of transitions: {self.complication}")
        graph, matrix = self.graph, np.zeros((self.states, self.states))
        moves = slice(graph.starts[ROOT + 1], None)
        left, entered = owners_of(graph.starts)[moves], graph.targets[moves]
        shares = self.shares_at(row, is_start=False)[graph.entries[moves]]
        matrix[graph.states[left], graph.states[entered]] = shares
        return matrix

    def matrices(self, rows: Floats) -> Floats:
        """For each step of one sequence but the first, the matrix of the move into it."""
        if self.stays or self._looks_back:
            message = f"this model has no trellis of states alone: {self.complication}"
            raise MmmError(message, hint="use posterior() and decode()")
        limits.DENSE.check(len(rows) * self.states**2)
        return np.array(list(map(self.matrix, rows[1:]))).reshape(-1, self.states, self.states)

    def next_states(self, ahead: Ahead, row: Floats | None) -> Floats:
        graph, cells = self.graph, np.exp(ahead.cells)
        shares = self.shares_at(row, cells[ROOT, 0] > 0)
        flows = cells[owners_of(graph.starts), 0] * shares[graph.entries]
        held = cells[:, 1:].sum(axis=1) + np.bincount(graph.targets, flows, len(cells))
        return np.bincount(graph.states, held, self.states)

    def flattened(self, reach: int) -> tuple[Dynamics, Ints, Ints]:
        """For moves that never vary: a plain model with a state for each cell but the root's.

        Also gives the history and the further steps of each.
        """
        graph, (shares, lengths, tails, sizes) = self.graph, self.plain(reach)
        firsts = offsets_of(sizes[graph.states[1:]])
        nodes = owners_of(firsts) + 1
        cells, states = np.arange(len(nodes)), graph.states[nodes]
        further = cells - firsts[nodes - 1]
        limits.SUCCESSORS.check((fans := sizes[graph.states[graph.targets]]).sum())
        edges = owners_of(ends := offsets_of(fans))
        entered = firsts[graph.targets[edges] - 1] + np.arange(ends[-1]) - ends[edges]
        sources = owners_of(graph.starts)[edges]
        opens = sources == ROOT
        begun = shares[graph.entries[edges]] * lengths[opens * 1, states[entered], further[entered]]
        is_last = further == sizes[states] - 1
        going_on = np.where(is_last, tails[states, 1], 1.0) * (further > 0)
        left = np.concatenate([firsts[sources - 1], cells, cells])
        right = np.concatenate([entered, cells - 1, cells])
        chances = np.concatenate([begun * ~opens, going_on, is_last * tails[states, 0]])
        kept = np.flatnonzero(chances)
        kept = kept[np.lexsort((right[kept], left[kept]))]
        starts = offsets_of(np.bincount(left[kept], minlength=len(cells)))
        start = np.bincount(entered, begun * opens, len(cells))
        return Dynamics(start, starts, right[kept], chances[kept]), nodes, further


class Tally(NamedTuple):
    """Expected counts. An unfinished stay counts at each length that it may go on to have."""

    flows: Floats  # by weight of the rules
    lengths: Floats  # as in `Chances`
    slopes: Floats  # see `add_slopes`
    curvature: Floats
    reach: int

    def __add__(self, other: Any) -> "Tally":
        short, long = sorted((self, other), key=lambda tally: tally.reach)
        lengths = long.lengths.copy()
        lengths[..., : short.lengths.shape[2]] += short.lengths
        slopes, curvature = self.slopes + other.slopes, self.curvature + other.curvature
        return Tally(self.flows + other.flows, lengths, slopes, curvature, long.reach)
