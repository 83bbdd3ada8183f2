"""Tables whose columns are read by name, and the terms that their input columns give."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from mmmlang.errors import MmmError, one_of
from mmmlang.ir.arrays import Floats, Ints, offsets_of
from mmmlang.ir.hidden.terms import Levels, Term, columns_in
from mmmlang.runtime.sequences import Sequences
from mmmlang.values.column import Column
from mmmlang.values.containers import columns_of, is_sequence
from mmmlang.values.display import describe, show
from mmmlang.values.fields import NoSuchField
from mmmlang.values.frames import columnar_data
from mmmlang.values.shapes import Steps
from mmmlang.values.table import Groups, Table
from mmmlang.values.tabulating import table_of

_LARGEST = 1e150
_MOST_LEVELS = 100


class Sheet(NamedTuple):
    """The tables of one or more sequences, end to end."""

    tables: Sequence[Table]
    offsets: Ints
    single: bool  # whether it was given as one sequence
    name: str = "data"  # what an error calls it

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.tables[0].as_columns())

    def column(self, column: str) -> Column:
        each = []
        for number, table in enumerate(self.tables, 1):
            try:
                each.append(table[column])
            except NoSuchField as error:
                where = f"sequence {number} of {self.name}" if len(self.tables) > 1 else self.name
                raise MmmError(f"{where} has no column {column!r}", hint=error.hint) from None
        return each[0] if len(each) == 1 else Column.joined(each)

    def place(self, row: int) -> str:
        return Sequences(np.zeros(0), self.offsets).place(row)

    def numbers(self, column: str, hint: str | None = None) -> Floats:
        """With NaN where one is missing. `hint` is for a cell that is not a number."""
        cells = self.column(column)
        for row, cell in () if cells.is_numeric else enumerate(cells):
            if not isinstance(cell, int | float | None):
                found = f"{describe(cell)} at {self.place(row)}"
                raise MmmError(f"column {column!r} has {found}, which is not a number", hint=hint)
        numbers = cells.numbers()
        if (huge := np.abs(numbers) > _LARGEST).any():
            where = self.place(int(huge.argmax()))
            message = f"column {column!r} is infinite or too large at {where}"
            raise MmmError(message, hint="use none if it is missing")
        return numbers


def sheet_of(data: Any, name: str = "data") -> Sheet | None:
    """None if the data's columns have no names."""
    data = columnar_data(data)
    if isinstance(data, Groups):
        table, offsets = data.end_to_end()
        return Sheet([table], offsets, False, name)
    if (one := _table_in(data)) is not None:
        return Sheet([one], offsets_of([len(one)]), True, name)
    if not isinstance(data, list | tuple) or not data or _table_in(data[0]) is None:
        return None
    tables = []
    for number, item in enumerate(data, 1):
        if (own := _table_in(item)) is None:
            raise MmmError(f"sequence {number} of {name} is not a table, as the first is")
        tables.append(own)
    offsets = offsets_of(list(map(len, tables)))
    return Sheet(tables, offsets, False, name)


def is_row(item: Any) -> bool:
    return isinstance(item, Mapping) and not any(map(is_sequence, item.values()))


def _table_in(data: Any) -> Table | None:
    data = columnar_data(data)
    if isinstance(data, Table):
        return data
    if isinstance(data, np.ndarray) and data.dtype.names:
        return Table({name: data[name] for name in data.dtype.names})
    if isinstance(data, Steps) and data.names:
        return Table({name: [step[at] for step in data] for at, name in enumerate(data.names)})
    if isinstance(data, list) and data and is_row(data[0]):
        return table_of(data)
    if (columns := columns_of(data)) is None:
        return None
    return Table({name: columnar_data(own) for name, own in columns.items()})


def text_values(sheet: Sheet, column: str) -> set[str]:
    """The values of a text column, and none of a column of numbers."""
    cells = sheet.column(column)
    if cells.kind == "time":
        hint = "give numbers, such as the days since the first"
        raise MmmError(f"column {column!r} holds dates, which cannot be an input", hint=hint)
    values = [] if cells.is_numeric else [v for v in cells.distinct()[0] if v is not None]
    return set(map(show, values)) if any(isinstance(v, str) for v in values) else set()


def learn_levels(values: Mapping[str, set[str]]) -> Levels:
    """From the `text_values` of each input column."""
    for column, own in values.items():
        if len(own) > _MOST_LEVELS:
            message = f"the input {column!r} has {len(own):,} different texts, each a term"
            raise MmmError(message, hint=f"merge them into {_MOST_LEVELS} or fewer")
    return tuple((column, tuple(sorted(own))) for column, own in values.items() if own)


def terms_for(columns: Iterable[str], levels: Levels) -> tuple[Term, ...]:
    """One for a column of numbers, and one for each value but the first of a text column."""
    texts = dict(levels)
    return tuple(
        Term(column, value)
        for column in columns
        for value in (texts[column][1:] if column in texts else [None])
    )


def term_values(sheet: Sheet, terms: Sequence[Term], levels: Levels) -> Floats:
    """Steps x terms, with NaN where an input is missing, and for terms that look back."""
    values = np.full((sheet.offsets[-1], len(terms)), np.nan)
    for column in columns_in(terms):
        own = [(at, term.value) for at, term in enumerate(terms) if term.column == column]
        if own[0][1] is None:
            values[:, [at for at, _ in own]] = sheet.numbers(column)[:, None]
            continue
        cells, which = sheet.column(column).distinct()
        texts = [None if cell is None else show(cell) for cell in cells]
        known = dict(levels).get(column)
        for code, text in enumerate(texts):
            if known is not None and text is not None and text not in known:
                where = sheet.place(int((which == code).argmax()))
                message = f"the model has no value {text!r} for the input {column!r}, at {where}"
                raise MmmError(message, hint=one_of(text, known))
        for at, value in own:
            values[:, at] = np.array([np.nan if t is None else t == value for t in texts])[which]
    return values
