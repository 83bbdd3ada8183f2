"""The tables of the three recursions, for students to read."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.ir.arrays import Floats, Ints, log_of
from mmmlang.values.results import Result
from mmmlang.values.table import ShownAsTable, Table

_TABLES = ("alpha", "beta", "delta")


@dataclass(frozen=True, repr=False)
class Trellis(ShownAsTable, Result):
    noun = "a trellis"
    states: list[Any]
    log_alpha: Floats
    log_beta: Floats
    log_delta: Floats
    transitions: Floats  # from x to; or one such for each move, where they depend on inputs

    @property
    def alpha(self) -> Floats:
        return np.asarray(np.exp(self.log_alpha))

    @property
    def beta(self) -> Floats:
        return np.asarray(np.exp(self.log_beta))

    @property
    def delta(self) -> Floats:
        return np.asarray(np.exp(self.log_delta))

    @property
    def back(self) -> list[list[Any]]:
        """Steps x states: the state before it on its best path, or none if there is none."""
        names = [*self.states, None]
        return [[names[before] for before in row] for row in self.pointers().tolist()]

    @property
    def pairs(self) -> Floats:
        """P(state i at a step, and j at the next | data), as steps x i x j."""
        limits.DENSE.check(self.log_alpha.size * len(self.states))
        joint = self.log_alpha + self.log_beta
        total = np.logaddexp.reduce(joint[:1], axis=None, initial=-np.inf)
        ways = self.log_alpha[:-1, :, None] + log_of(self.transitions)
        arriving = np.logaddexp.reduce(ways, axis=1, keepdims=True)
        with np.errstate(invalid="ignore"):  # where no way arrives
            return np.asarray(np.nan_to_num(np.exp(ways - arriving + joint[1:, None] - total)))

    def pointers(self) -> Ints:
        """`back` as positions, with -1 for none."""
        return self._pointers

    @cached_property
    def _pointers(self) -> Ints:
        logs, before = log_of(self.transitions), np.full(self.log_delta.shape, -1)
        logs = np.broadcast_to(logs, (len(before[1:]), len(self.states), len(self.states)))
        for step in range(1, len(before)):
            before[step] = (self.log_delta[step - 1, :, None] + logs[step - 1]).argmax(axis=0)
        return np.where(self.log_delta > -np.inf, before, -1)

    def best_path(self) -> list[int]:
        """Positions of states, found by following the pointers back. Empty if there is no path."""
        if not len(self.log_delta) or self.log_delta[-1].max() == -np.inf:
            return []
        path = [int(self.log_delta[-1].argmax())]
        for row in self._pointers[:0:-1]:
            path.append(int(row[path[-1]]))
        return path[::-1]

    def as_table(self) -> Table:
        columns = {
            f"{name} {state}": column
            for name in _TABLES
            for state, column in zip(self.states, getattr(self, name).T, strict=True)
        }
        return Table({"step": range(1, len(self.log_alpha) + 1), **columns})

    def to_pandas(self) -> Any:
        """The columns have a level for the table and a level for the state."""
        frame = super().to_pandas().drop(columns="step")
        tables = [name for name in _TABLES for _ in self.states]
        return frame.set_axis([tables, self.states * len(_TABLES)], axis=1)
