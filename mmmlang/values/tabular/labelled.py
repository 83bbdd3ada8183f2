"""Arrays that know what their rows and columns stand for."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mmmlang.errors import MmmError, one_of
from mmmlang.ir.arrays import Array
from mmmlang.values.column import Column, index_of, labels_at
from mmmlang.values.columnar.dataframes import array_frame, joined_frames
from mmmlang.values.display import ends_of, show
from mmmlang.values.fields import NoSuchField
from mmmlang.values.html import table_html
from mmmlang.values.table import Table

_MOST_ROWS = 60  # in Python's repr


class Labelled(np.ndarray[Any, Any]):
    """A numpy array in every way, which also shows its labels.

    They last through arithmetic, rounding and picking rows. Anything else could move the numbers
    away from them, and so drops them.
    """

    rows: Any = None  # a tuple of states, a column of dates, or a pandas index
    columns: tuple[Any, ...] | None = None
    is_stack = False  # whether it holds equally long sequences; `rows` is then a list for each

    def holding(self, array: Array) -> "Labelled":
        return labelled(array, self.rows, self.columns, self.is_stack)

    @property
    def is_table(self) -> bool:
        return bool(self.columns) and not self.is_stack

    @property
    def index(self) -> Any:
        """The labels of the rows, as pandas has them."""
        return self.to_pandas().index

    def to_pandas(self) -> Any:
        """A DataFrame, or for a path a Series, with these labels."""
        if self.is_stack:
            return joined_frames([each.to_pandas() for each in self])
        if self.ndim > 2:
            raise MmmError("to_pandas() needs one matrix", hint="choose one, such as [0]")
        return array_frame(np.asarray(self), index_of(self.rows), self.columns)

    def column(self, name: str) -> Column:
        names = list(map(show, self.columns or ())) if self.is_table else []
        if name not in names:
            raise NoSuchField(f"there is no column {name!r}", hint=one_of(name, names))
        rows = None if isinstance(self.rows, tuple) else self.rows
        return Column(Column.of(np.asarray(self)[:, names.index(name)]).cells, rows)

    def as_table(self) -> Table:
        if self.is_stack:
            tables = [each.as_table().as_columns() for each in self]
            sequences = np.arange(len(self)).repeat(self.shape[1])
            joined = {name: Column.joined([own[name] for own in tables]) for name in tables[0]}
            return Table({"sequence": sequences, **joined})
        numbers = np.asarray(self).reshape(len(self), -1 if self.size else len(self.columns or ()))
        names = self.columns or (("value",) if self.ndim == 1 else range(numbers.shape[1]))
        titles = list(map(show, names))
        if len(set(titles)) < len(titles):  # symbols may share a value
            titles = [f"{title} ({place})" for place, title in enumerate(titles)]
        columns: dict[str, Any] = dict(zip(titles, numbers.T, strict=True))
        if (rows := names_of_rows(self.rows)) is None:
            return Table(columns)
        corner = "from" if isinstance(self.rows, tuple) else "date"
        if not isinstance(self.rows, tuple | Column):
            corner = show(self.rows.name or "index")
        while corner in columns:
            corner += "_"
        return Table({corner: rows, **columns})

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        plain = np.asarray(array)
        if return_scalar:
            return plain[()]
        goes_by_item = context is not None and context[0].signature is None
        return self.holding(plain) if goes_by_item and plain.shape == self.shape else plain

    def round(self, decimals: Any = 0, out: Any = None) -> Any:
        return self.holding(np.asarray(self).round(decimals, out))

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return np.asarray(self.column(key))
        found = np.asarray(self)[key]
        if self.is_stack:
            is_one = isinstance(key, int | np.integer)
            return labelled(found, self.rows[key], self.columns) if is_one else found
        if isinstance(key, slice) or (isinstance(key, np.ndarray) and key.ndim == 1):
            rows = np.arange(len(self))[key] if isinstance(key, np.ndarray) else key
            if isinstance(self.rows, tuple):
                return labelled(found, tuple(Column.of(self.rows).take(rows)), self.columns)
            return labelled(found, labels_at(self.rows, rows), self.columns)
        return found

    def __iter__(self) -> Any:
        return map(self.__getitem__, range(len(self))) if self.is_stack else iter(np.asarray(self))

    def __repr__(self) -> str:
        if not self.is_table:
            return repr(np.asarray(self))
        lines = repr(self[np.array(ends_of(len(self), _MOST_ROWS), int)].as_table()).split("\n")
        if len(self) > _MOST_ROWS:
            lines.insert(1 + _MOST_ROWS // 2, f"... {len(self) - _MOST_ROWS:,} more rows")
        return "\n".join(lines)

    def __str__(self) -> str:
        return repr(self) if self.is_table else str(np.asarray(self))

    def _repr_html_(self) -> str | None:
        return table_html(self.as_table().as_columns()) if self.is_table else None


def labelled(
    array: Array, rows: Any = None, columns: Sequence[Any] | None = None, is_stack: bool = False
) -> Labelled:
    view = array.view(Labelled)
    view.is_stack = is_stack
    view.rows, view.columns = rows, None if columns is None else tuple(columns)
    return view


def names_of_rows(labels: Any) -> Column | None:
    if labels is None or isinstance(labels, Column | tuple):
        return None if labels is None else Column.of(labels)
    is_plain = isinstance(labels.dtype, np.dtype)
    return Column.of(labels.to_numpy() if is_plain else list(map(str, labels)))


def between_states(matrix: Array, states: Sequence[Any]) -> Array:
    """A matrix of moves, from (rows) x to (columns), with their names. More axes stay bare."""
    return labelled(matrix, tuple(states), states) if matrix.ndim == 2 else matrix


def is_grid(value: Any) -> bool:
    """Whether it is a matrix of numbers, on which a script's arithmetic goes item by item."""
    return isinstance(value, Labelled) and value.ndim == 2 and not value.is_stack
