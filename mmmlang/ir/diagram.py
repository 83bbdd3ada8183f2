"""A table of probabilities with its labels, ready to be drawn as arrows or as a grid."""

from collections.abc import Sequence
from dataclasses import dataclass

from mmmlang.ir.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Diagram:
    """Edge e gives the outcome `column[e]` in the case `row[e]`, with the probability `chance[e]`.

    Where the outcomes lead back to the cases, as in a chain, it arrives at the row `target[e]`.
    """

    title: str
    rows: Sequence[str]
    columns: Sequence[str]
    axes: tuple[str, str]  # what the rows are, and what the columns are
    row: Ints
    column: Ints
    chance: Floats
    target: Ints | None = None
    start: Floats | None = None  # by row
    notes: Sequence[str] = ()  # by row: what a state emits
    usage: Floats | None = None  # by row: how much evidence it has, where that is known
    rates: Floats | None = None  # by edge: written in place of `chance`, which then sets widths

    @property
    def amounts(self) -> Floats:
        """The number that is written on each edge."""
        return self.chance if self.rates is None else self.rates
