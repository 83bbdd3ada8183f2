"""How well labels were predicted."""

from dataclasses import dataclass
from typing import Any

from mmmlang.ir.arrays import Ints
from mmmlang.ir.values import Value
from mmmlang.values.display import show
from mmmlang.values.results import Result
from mmmlang.values.table import ShownAsTable, Table


@dataclass(frozen=True, repr=False)
class Report(ShownAsTable, Result):
    accuracy: float
    confusion: Ints  # true labels (rows) x predicted (columns)
    labels: list[Value]
    undecided: int  # items that got no label, which count as wrong
    seconds: float

    @property
    def table(self) -> Table:
        """The confusion matrix with its labels."""
        columns = {
            f"as {show(label)}": column
            for label, column in zip(self.labels, self.confusion.T, strict=True)
        }
        return Table({"label": self.labels, **columns})

    def as_table(self) -> Table:
        return self.table

    def to_pandas(self) -> Any:
        frame = super().to_pandas().set_index("label").set_axis(self.labels, axis=1)
        return frame.rename_axis(columns="predicted")

    def caption(self) -> str:
        right, total = int(self.confusion.trace()), int(self.confusion.sum()) + self.undecided
        undecided = f", {self.undecided} undecided" if self.undecided else ""
        return f"accuracy {self.accuracy:.1%} ({right} of {total}{undecided})"
