"""Tables: named columns of equal length."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np

from mmmlang.errors import MmmError, counted, one_of
from mmmlang.values.column import Column
from mmmlang.values.dataframes import table_frame
from mmmlang.values.display import column_texts, describe, show
from mmmlang.values.fields import HasFields, NoSuchField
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
        return table_frame(self.as_table().as_dict())

    def _repr_html_(self) -> str:
        from mmmlang.values.html import table_html

        return table_html(self.as_table().as_dict(), self.caption())

    def __repr__(self) -> str:
        columns = [column_texts(*column) for column in self.as_table().as_dict().items()]
        lines = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
        return "\n".join([self.caption(), *lines] if self.caption() else lines)


class Table(ShownAsTable):
    """`t.name` and `t["name"]` are a column, `t[0]` is a row, and a loop goes over the rows."""

    noun = "a table"

    def __init__(self, columns: Mapping[Any, Any]) -> None:
        self._columns: dict[str, Column] = {}
        for name, column in columns.items():
            if isinstance(column, str | Mapping) or not isinstance(column, Iterable):
                raise MmmError(f"column {name!r} must be a list, not {describe(column)}")
            self._columns[show(name)] = Column.of(column)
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

    def column_name(self, name: str) -> str:
        """The column that `name` means: its own, or the only one that differs just in case."""
        if name in self._columns:
            return name
        alike = [own for own in self._columns if own.casefold() == name.casefold()]
        if len(alike) != 1:
            raise NoSuchField(f"the table has no column {name!r}", hint=one_of(name, self._columns))
        return alike[0]

    def rows(self, positions: Sequence[int]) -> "Table":
        rows = np.asarray(positions, np.int64)
        return Table({name: column.take(rows) for name, column in self._columns.items()})

    def field_names(self) -> list[str]:
        return [*self._columns, *super().field_names()]

    def field(self, name: str) -> Any:
        return getattr(self, name) if name in super().field_names() else self[name]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._columns]

    def __len__(self) -> int:
        return len(next(iter(self._columns.values()), ()))

    def __getitem__(self, key: str | int | slice) -> Any:
        if isinstance(key, str):
            return list(self._columns[self.column_name(key)])
        if isinstance(key, slice):
            return self.rows(range(len(self))[key])
        return Record({name: cells[key] for name, cells in self._columns.items()})

    def __iter__(self) -> Iterator[Record]:
        for row in zip(*self._columns.values(), strict=True):
            yield Record(zip(self._columns, row, strict=True))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and self._columns == other._columns


class Ranking(Table):
    """A table with a row for each candidate, and the winner as `.best`."""

    def __init__(self, columns: Mapping[Any, Any], best: Any) -> None:
        super().__init__(columns)
        self._best = best

    @property
    def best(self) -> Any:
        return self._best


class Groups(HasFields, Sequence[Table]):
    """One table for each value of a column. `groups.name` is that column of each."""

    noun = "a list of tables"

    def __init__(self, table: Table, by: str, members: Sequence[tuple[Any, list[int]]]) -> None:
        """`members` has each group's value of `by`, and its rows in `table`."""
        self._table, self._by, self._members = table, by, members

    def pick(self, positions: Sequence[int]) -> "Groups":
        return Groups(self._table, self._by, [self._members[i] for i in positions])

    def to_pandas(self) -> Any:
        return self.as_table().to_pandas()

    def as_table(self) -> Table:
        """One group after another, with the column that was grouped by."""
        labels = {self._by: [label for label, rows in self._members for _ in rows]}
        others = self._table.rows([row for _, rows in self._members for row in rows])
        return Table(labels | others.as_dict())

    def field_names(self) -> list[str]:
        return [self._by, *self._table.field_names()]

    def field(self, name: str) -> Any:
        """The column that was grouped by gives each group's own value."""
        if name.casefold() == self._by.casefold():
            return [label for label, _ in self._members]
        cells = list(self._table[name])
        return Several([cells[row] for row in rows] for _, rows in self._members)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self.field(name)

    def __len__(self) -> int:
        return len(self._members)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return self.pick(range(len(self))[key])
        return self.field(key) if isinstance(key, str) else self._table.rows(self._members[key][1])

    def __repr__(self) -> str:
        columns = ", ".join(self.field_names()[1:])
        return f"{counted(len(self), 'table')} by {self._by}, with the columns {columns}"
