"""The tables of the three recursions, for students to read."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mmmlang.ir.arrays import Floats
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

    @property
    def alpha(self) -> Floats:
        return np.asarray(np.exp(self.log_alpha))

    @property
    def beta(self) -> Floats:
        return np.asarray(np.exp(self.log_beta))

    @property
    def delta(self) -> Floats:
        return np.asarray(np.exp(self.log_delta))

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
