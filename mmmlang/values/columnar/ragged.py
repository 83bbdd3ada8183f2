"""Many sequences that share one column."""

import operator
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from mmmlang.ir.arrays import Ints
from mmmlang.values.column import Column
from mmmlang.values.columnar.ordering import rows_of_runs
from mmmlang.values.fields import ListLike
from mmmlang.values.shapes import Several


class Ragged(ListLike):
    """A column of each group. Sequence i is `column[offsets[i]:offsets[i + 1]]`.

    To a script each sequence is a column, and to Python a plain list.
    """

    has_sequences = True

    def __init__(self, column: Column, offsets: Ints) -> None:
        self.column, self.offsets = column, offsets

    def tolist(self) -> list[Any]:
        return Several(self.cut(self.column.tolist()))

    def end_to_end(self) -> tuple[Column, Ints]:
        return self.column, self.offsets

    def cut(self, by_row: Any) -> Iterator[Any]:
        return (by_row[first:last] for first, last in pairwise(self.offsets.tolist()))

    def take(self, positions: Ints) -> "Ragged":
        starts = self.offsets[positions]
        rows, offsets = rows_of_runs(starts, self.offsets[positions + 1] - starts)
        return Ragged(self.column.take(rows), offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def script_items(self) -> list[Any]:
        return list(self.cut(self.column))

    def column_at(self, position: int) -> Column:
        position = range(len(self))[operator.index(position)]
        return self.column.take(slice(self.offsets.item(position), self.offsets.item(position + 1)))

    def __iter__(self) -> Iterator[list[Any]]:
        return self.cut(self.column.tolist())

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return self.take(np.arange(*key.indices(len(self))))
        return self.column_at(key).tolist()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | Ragged) and self.tolist() == list(other)

    def __add__(self, other: Any) -> Any:
        return Several([*self, *other]) if isinstance(other, list | Ragged) else NotImplemented

    def __radd__(self, other: Any) -> Any:
        return Several([*other, *self]) if isinstance(other, list) else NotImplemented
