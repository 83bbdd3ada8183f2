"""Tables: named columns of equal length."""

import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, Protocol, runtime_checkable

import numpy as np

from mmmlang.errors import MmmError, counted, one_of
from mmmlang.ir.arrays import Ints, owners_of
from mmmlang.runtime.execution.side_by_side import Work, side_by_side
from mmmlang.values.column import Column, labels_at
from mmmlang.values.columnar.cells import Rows
from mmmlang.values.columnar.dataframes import table_frame
from mmmlang.values.columnar.moments import starts_with_a_date
from mmmlang.values.columnar.ordering import rows_of_runs
from mmmlang.values.display import column_texts, describe, show
from mmmlang.values.fields import HasFields, ListLike, NoSuchField, properties_of
from mmmlang.values.record import Record
from mmmlang.values.shapes import Several


@runtime_checkable
class Tabular(Protocol):
    """A result with rows and columns. The terminal, HTML, pandas and CSV all start from these."""

    def as_table(self) -> "Table": ...


class ShownAsTable(HasFields):
    """Everything that follows from `as_table`."""

    is_block = True

    def as_table(self) -> "Table":
        raise NotImplementedError

    def caption(self) -> str:
        """A line to stand above the table."""
        return ""

    def to_pandas(self) -> Any:
        """A DataFrame with the same columns."""
        return self.as_table().to_pandas()

    def _repr_html_(self) -> str:
        from mmmlang.values.html import table_html

        return table_html(self.as_table().as_columns(), self.caption())

    def __repr__(self) -> str:
        columns = [column_texts(*column) for column in self.as_table().as_dict().items()]
        lines = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
        return "\n".join([self.caption(), *lines] if self.caption() else lines)


class Table(ShownAsTable):
    """`t.name` and `t["name"]` are a column, `t[0]` is a row, and a loop goes over the rows.

    `t[["a", "b"]]` keeps some columns, and `t[t.x > 0]` some rows.
    """

    noun = "a table"

    def __init__(self, columns: Mapping[Any, Any], index: Any = None) -> None:
        """`index` is that of the pandas frame that it came from."""
        self._columns: dict[str, Column] = {}
        self._index = index
        for name, column in columns.items():
            if isinstance(column, str | Mapping) or not isinstance(column, Iterable):
                raise MmmError(f"column {name!r} must be a list, not {describe(column)}")
            self._columns[show(name)] = Column(Column.of(column).cells)
        if len({len(column) for column in self._columns.values()}) > 1:
            lengths = ", ".join(f"{name} has {len(cells)}" for name, cells in self._columns.items())
            raise MmmError(f"the columns must be equally long, but {lengths}")

    def as_dict(self) -> dict[str, list[Any]]:
        """Each column as a plain list."""
        return {name: column.tolist() for name, column in self._columns.items()}

    def as_columns(self) -> dict[str, Column]:
        return dict(self._columns)

    def as_table(self) -> "Table":
        return self

    def to_pandas(self) -> Any:
        """A DataFrame with the same columns."""
        cells = {name: column.cells for name, column in self._columns.items()}
        return table_frame(cells, self._index)

    def row_labels(self) -> Any:
        """The pandas index, or else the first column of dates, if there is one."""
        return self._dates if self._index is None else self._index

    @cached_property
    def _dates(self) -> Column | None:
        return next((c for c in self._columns.values() if starts_with_a_date(c.cells)), None)

    def has_column(self, name: str) -> bool:
        return name.casefold() in map(str.casefold, self._columns)

    def column_name(self, name: str) -> str:
        """The column that `name` means: its own, or the only one that differs just in case."""
        if name in self._columns:
            return name
        alike = [own for own in self._columns if own.casefold() == name.casefold()]
        if len(alike) != 1:
            raise NoSuchField(f"the table has no column {name!r}", hint=one_of(name, self._columns))
        return alike[0]

    def with_only(self, columns: Mapping[Any, Any]) -> "Table":
        """The same rows, with these columns."""
        return Table(columns, self._index if columns else None)

    def rows(self, positions: Sequence[int] | Rows) -> "Table":
        rows = positions if isinstance(positions, slice | np.ndarray) else np.array(positions, int)
        columns = list(self._columns.values())
        seconds = 0 if isinstance(rows, slice) else 5e-9 * len(rows) * len(columns)
        taken = side_by_side(Work.COLUMNS, lambda column: column.take(rows), columns, seconds)
        return Table(dict(zip(self._columns, taken, strict=True)), labels_at(self._index, rows))

    def field_names(self) -> list[str]:
        return [*self._columns, *properties_of(self)]

    def field(self, name: str) -> Any:
        return getattr(self, name) if name in properties_of(self) else self[name]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._columns]

    def __len__(self) -> int:
        return len(next(iter(self._columns.values()), ()))

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return Column(self._columns[self.column_name(key)].cells, self.row_labels())
        if isinstance(key, slice):
            return self.rows(key)
        if isinstance(key, list | tuple | Column | np.ndarray):
            if (picker := Column.of(key)).kind != "text":
                return self.rows(picker.as_positions(len(self)))
            names = [self.column_name(show(name)) for name in picker]
            return self.with_only({name: self._columns[name] for name in names})
        return Record({name: column[key] for name, column in self._columns.items()})

    def __iter__(self) -> Iterator[Record]:
        for row in zip(*self._columns.values(), strict=True):
            yield Record(zip(self._columns, row, strict=True))

    def __add__(self, added: Any) -> "Table":
        """With more columns, or others in place of its own. One value fills a column."""
        if not isinstance(added, Mapping):
            return NotImplemented
        columns: dict[str, Any] = self.as_columns()
        for name, cells in added.items():
            is_one = isinstance(cells, str) or not isinstance(cells, Iterable)
            own = self.column_name(show(name)) if self.has_column(show(name)) else show(name)
            columns[own] = Column.of([cells]).take(np.zeros(len(self), int)) if is_one else cells
        return self.with_only(columns)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and self.as_dict() == other.as_dict()


class Ranking(Table):
    """A table with a row for each candidate, and the winner as `.best`."""

    def __init__(self, columns: Mapping[Any, Any], best: Any) -> None:
        super().__init__(columns)
        self._best = best

    @property
    def best(self) -> Any:
        return self._best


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


class Groups(HasFields, Sequence[Table]):
    """One table for each value of a column. `groups.name` is that column of each."""

    noun = "a list of tables"

    def __init__(self, keys: Table, table: Table, offsets: Ints) -> None:
        """Group i has row i of `keys`, and the rows `offsets[i]:offsets[i + 1]` of `table`."""
        self._keys, self._table, self._offsets = keys, table, offsets

    def end_to_end(self) -> tuple[Table, Ints]:
        """One group after another, without the columns that were grouped by; and the offsets."""
        return self._table, self._offsets

    def pick(self, positions: Sequence[int] | Ints) -> "Groups":
        starts = self._offsets[picked := np.asarray(positions, np.int64)]
        rows, offsets = rows_of_runs(starts, self._offsets[picked + 1] - starts)
        return Groups(self._keys.rows(picked), self._table.rows(rows), offsets)

    def to_pandas(self) -> Any:
        return self.as_table().to_pandas()

    def as_table(self) -> Table:
        """One group after another, with the columns that were grouped by."""
        keys = self._keys.rows(owners_of(self._offsets))
        return self._table.with_only(keys.as_columns() | self._table.as_columns())

    def field_names(self) -> list[str]:
        return [*self._keys.field_names(), *self._table.field_names()]

    def field(self, name: str) -> Any:
        """A column that was grouped by gives each group's own value."""
        if name in self._keys.as_columns() or not self._table.has_column(name):
            if not self._keys.has_column(name):
                hint = one_of(name, self.field_names())
                raise NoSuchField(f"the table has no column {name!r}", hint=hint)
            return self._keys[name]
        return Ragged(self._table[name], self._offsets)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self.field(name)

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return self.field(key)
        if isinstance(key, slice):
            return self.pick(np.arange(*key.indices(len(self))))
        if isinstance(key, list | Column | np.ndarray):
            if len(key) and isinstance(key[0], str):
                return Groups(self._keys, self._table[key], self._offsets)
            return self.pick(Column.of(key).as_positions(len(self)))
        position = range(len(self))[operator.index(key)]
        return self._table[self._offsets.item(position) : self._offsets.item(position + 1)]

    def __repr__(self) -> str:
        by, columns = (", ".join(table.field_names()) for table in (self._keys, self._table))
        return f"{counted(len(self), 'table')}{by and f' by {by}'}, with the columns {columns}"
