"""Putting things in order, and in order of time."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from mmmlang.errors import MmmError, counted
from mmmlang.formats.dates import DateOrder
from mmmlang.registry import verb
from mmmlang.values.arguments import items, wrong
from mmmlang.values.column import Column
from mmmlang.values.columnar.moments import agreed, by_verb, moments_in, times_of
from mmmlang.values.columnar.ordering import sorted_rows
from mmmlang.values.containers import values_in
from mmmlang.values.fields import HasFields
from mmmlang.values.operators import native
from mmmlang.values.table import Table


@verb
def sort(
    values: Any, by: Any = None, *, reverse: Any = False, dates: DateOrder | None = None
) -> Any:
    """A list in order, a record in the order of its values, or a table in the order of a column.

    `by` is a column or a list of columns, a field of each record, a position in each pair, or a
    list with a key for each item. `reverse` is true, or a list with a flag for each column. Equal
    items keep their order, and missing ones go last. Text that spells dates or times goes in order
    of time; `dates` says whether 01/02/03 is "dmy", "mdy" or "ymd", or only "text".

    >>> sort({a: 2, b: 5, c: 1}, reverse=true)
    {b: 5, a: 2, c: 1}
    >>> sort(table(a=[2, 1, 2], b=[1, 2, 3]), ["a", "b"], reverse=[false, true]).b
    [2, 3, 1]
    """
    values = native(values)
    listed = values if isinstance(values, Table | Column) else values_in(values)
    keys = _keys(listed, native(by))
    flags = list(reverse) if isinstance(reverse, list | tuple) else [reverse] * len(keys)
    if len(flags) != len(keys) or not all(isinstance(flag, bool | np.bool_) for flag in flags):
        expected = f"true or false, or a list of them for the {counted(len(keys), 'column')}"
        raise wrong("reverse", expected, reverse)
    order = sorted_rows([key.cells for key in keys], flags, dates)
    if isinstance(values, Table | Column):
        return values.rows(order) if isinstance(values, Table) else values.take(order)
    if isinstance(values, Mapping):
        return dict(map(list(values.items()).__getitem__, order.tolist()))
    return list(map(listed.__getitem__, order.tolist()))


def _keys(listed: Any, by: Any) -> list[Column]:
    """The columns to sort by."""
    if by is None:
        is_table = isinstance(listed, Table)
        return list(listed.as_columns().values()) if is_table else [_column(listed)]
    if isinstance(by, str | int):
        return [_field(listed, by)]
    if not isinstance(by, Column):
        by = items(by, "by")
        if _are_names(listed, by):
            return [_field(listed, name) for name in by]
    if len(by) != len(listed):
        raise MmmError(f"by has {len(by)} keys for {len(listed)} items")
    return [_column(by)]


def _column(keys: Any) -> Column:
    """Columns that are themselves keys compare as lists do."""
    if isinstance(keys, list) and Column in set(map(type, keys)):
        keys = [key.tolist() if isinstance(key, Column) else key for key in keys]
    return Column.of(keys)


def _are_names(listed: Any, by: list[Any]) -> bool:
    if not by or not all(isinstance(name, str) for name in by):
        return False
    if isinstance(listed, Table):
        return len(by) != len(listed) or all(map(listed.has_column, by))
    first = next(iter(listed), None)
    return isinstance(first, Mapping) and all(name in first for name in by)


def _field(listed: Any, name: str | int) -> Column:
    if isinstance(listed, Table) and isinstance(name, str):
        return listed.as_columns()[listed.column_name(name)]
    try:
        return _column([item[name] for item in listed])
    except (KeyError, IndexError, TypeError):
        raise MmmError(f"not every item has a {name!r} to sort by") from None


@verb
def dates(values: Any, order: Literal["dmy", "mdy", "ymd"] | None = None) -> Any:
    """Dates in any known form, as a column that reads like 2024-03-15. One text gives one date.

    `order` says whether 01/02/03 starts with the day, the month or the year. Times with a zone
    come out in UTC.

    >>> dates(["01/02/2024", "3 Feb 2024"], "dmy")
    ["2024-02-01", "2024-02-03"]
    """
    if isinstance(values := native(values), str):
        return dates([values], order)[0]
    if isinstance(values, HasFields | Mapping):
        raise wrong("values", "a column or a list", values)
    column = values if isinstance(values, Column) else Column.of(items(values, "values"))
    if column.kind == "time" or (gaps := column.gaps()).all():
        return column
    if not (readings := moments_in(column.cells, order)) or not readings[0].has_date:
        raise wrong("each item", "a date, such as 2024-03-15", column[int(gaps.argmin())])
    agreed((reading.instants for reading in readings), column.cells, by_verb)
    return Column(times_of(readings[0], gaps), column.labels)
