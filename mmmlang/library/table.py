"""Tables: named columns of equal length."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from mmmlang.errors import MmmError, counted, one_of
from mmmlang.library.display import describe, padded, printable, show, width_of
from mmmlang.library.fields import HasFields, NoSuchField, Record
from mmmlang.library.shapes import Several


class Table(HasFields):
    """`t.name` and `t["name"]` are a column, `t[0]` is a row, and a loop goes over the rows."""

    noun = "a table"

    def __init__(self, columns: Mapping[Any, Any]) -> None:
        self._columns: dict[str, list[Any]] = {}
        for name, column in columns.items():
            if isinstance(column, str | Mapping) or not isinstance(column, Iterable):
                raise MmmError(f"column {name!r} must be a list, not {describe(column)}")
            self._columns[show(name)] = (
                column.tolist() if isinstance(column, np.ndarray) else list(column)
            )
        if len({len(column) for column in self._columns.values()}) > 1:
            lengths = ", ".join(f"{name} has {len(cells)}" for name, cells in self._columns.items())
            raise MmmError(f"the columns must be equally long, but {lengths}")

    def as_dict(self) -> dict[str, list[Any]]:
        return dict(self._columns)

    def to_pandas(self) -> Any:
        """A DataFrame with the same columns."""
        from mmmlang.library.notebook import table_frame

        return table_frame(self._columns)

    def _repr_html_(self) -> str:
        from mmmlang.library.notebook import table_html

        return table_html(self)

    def column_name(self, name: str) -> str:
        """The column that `name` means: its own, or the only one that differs just in case."""
        if name in self._columns:
            return name
        alike = [own for own in self._columns if own.casefold() == name.casefold()]
        if len(alike) != 1:
            raise NoSuchField(f"the table has no column {name!r}", hint=one_of(name, self._columns))
        return alike[0]

    def rows(self, positions: Sequence[int]) -> "Table":
        return Table({name: [cells[i] for i in positions] for name, cells in self._columns.items()})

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

    def __repr__(self) -> str:
        columns = [aligned(name, cells) for name, cells in self._columns.items()]
        return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def aligned(name: str, cells: list[Any]) -> list[str]:
    """Numbers stand to the right, with the same decimals all the way down."""
    present = [cell for cell in cells if cell is not None]
    numeric = all(isinstance(cell, int | float) and not isinstance(cell, bool) for cell in present)
    sizes = [abs(cell) for cell in present if isinstance(cell, float) and 0 < abs(cell) < np.inf]
    form = ""
    if numeric and sizes:
        plain = min(sizes) >= 1e-3 and max(sizes) < 1e12
        decimals = next((k for k in range(4) if all(round(size, k) == size for size in sizes)), 4)
        form = f".{decimals}f" if plain else ".4g"
    texts = [name, *(_cell(cell, form) for cell in cells)]
    texts = list(map(printable, texts))
    width = max(map(width_of, texts))
    return [padded(text, width, right=numeric) for text in texts]


def _cell(cell: Any, form: str) -> str:
    if cell is None:
        return ""
    # A float would round a large whole number, or could not hold it at all.
    is_exact = isinstance(cell, int) and abs(cell) > 2**53
    return format(cell, form) if form and not is_exact else show(cell)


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
        """One DataFrame, a group after another, with the column that was grouped by."""
        labels = {self._by: [label for label, rows in self._members for _ in rows]}
        others = self._table.rows([row for _, rows in self._members for row in rows])
        return Table(labels | others.as_dict()).to_pandas()

    def field_names(self) -> list[str]:
        return [self._by, *self._table.field_names()]

    def field(self, name: str) -> Any:
        """The column that was grouped by gives each group's own value."""
        if name.casefold() == self._by.casefold():
            return [label for label, _ in self._members]
        cells = self._table[name]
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
