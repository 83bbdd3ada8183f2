"""Columns: what a table gives, or an array or a series from Python."""

import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Array, Flags, Floats, Ints, read_only
from mmmlang.values.columnar.arrow import cells_of_arrow
from mmmlang.values.columnar.cells import (
    GAP,
    Cells,
    Coded,
    Kind,
    Numbers,
    Rows,
    cells_of_array,
    cells_of_list,
    objects_of,
)
from mmmlang.values.display import describe
from mmmlang.values.fields import ListLike


class Column(ListLike):
    """Reads like a list, with None in its gaps, and cannot be changed."""

    noun = "a column"

    def __init__(self, cells: Cells) -> None:
        self.cells = cells

    @staticmethod
    def of(values: Iterable[Any]) -> "Column":
        """From a list, a numpy array, or an Arrow array or chunked array."""
        if isinstance(values, Column):
            return values
        if isinstance(values, np.ndarray):
            return Column(cells_of_array(values))
        if type(values).__module__.startswith("pyarrow"):
            return Column(cells_of_arrow(values))
        return Column(cells_of_list(list(values)))

    @property
    def kind(self) -> Kind:
        return self.cells.kind

    @property
    def is_numeric(self) -> bool:
        """Whether it holds only numbers, or only true and false, apart from gaps."""
        return self.kind in ("number", "flag")

    def tolist(self) -> list[Any]:
        return self.cells.tolist()

    def gaps(self) -> Flags:
        return self.cells.gaps()

    def numbers(self, name: str = "the column") -> Floats:
        """As fractions, with NaN in the gaps."""
        if isinstance(cells := self.cells, Numbers):
            numbers = cells.array.astype(np.float64, copy=cells.missing is not None)
            if cells.missing is not None:
                numbers[cells.missing] = np.nan
            return read_only(numbers)
        values = self.tolist()
        for value in () if self.is_numeric else values:
            if not isinstance(value, int | float | None):
                raise MmmError(f"each item of {name} must be a number, not {describe(value)}")
        return np.array(values, np.float64)

    def distinct(self) -> tuple[list[Any], Ints]:
        """The values that occur, in no set order, and which of them each cell is. A gap is None."""
        coded = self.cells.coded().trimmed()
        values, gaps = coded.distinct.tolist(), coded.gaps()
        if not gaps.any():
            return values, read_only(coded.codes)
        return [*values, None], np.where(gaps, len(values), coded.codes)

    def map(self, function: Callable[[Any], Any]) -> "Column":
        """`function` of each cell, called once for each distinct text. Gaps stay gaps."""
        if self.kind not in ("text", "time"):
            return Column.of([None if cell is None else function(cell) for cell in self])
        coded = self.cells.coded().trimmed()
        results = cells_of_list([*map(function, coded.distinct.tolist()), None])
        if results.kind == "text":
            merged = results.coded()
            return Column(Coded(merged.distinct, coded.by_row(merged.codes[:-1], GAP)))
        if isinstance(results, Numbers) and not results.gaps()[:-1].any() and not self.gaps().any():
            results = Numbers(results.array)
        return Column(results.take(coded.codes))

    def take(self, rows: Rows) -> "Column":
        return Column(self.cells.take(rows))

    def __len__(self) -> int:
        return len(self.cells)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist())

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return self.take(key)
        return self.cells.item(range(len(self))[operator.index(key)])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if isinstance(cells := self.cells, Numbers) and cells.missing is None:
            return np.array(cells.array, dtype)
        return np.array(self.numbers() if self.is_numeric else objects_of(self.tolist()), dtype)

    def __eq__(self, other: object) -> Any:
        return isinstance(other, list | Column) and self.tolist() == list(other)
