"""Cuts a table into groups."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.formats.dates import SECOND, DateOrder
from mmmlang.ir.arrays import Array, Flags, Ints
from mmmlang.values.arguments import amount, is_number
from mmmlang.values.column import Column
from mmmlang.values.columnar.cells import GAP
from mmmlang.values.columnar.moments import agreed, by_option, moments_in, span_of
from mmmlang.values.columnar.ordering import (
    coded,
    grouped_rows,
    joint_codes,
    sorted_rows,
)
from mmmlang.values.table import Groups, Table

_LATEST_SECONDS = 1e11  # since 1970: the year 5138, or as milliseconds, 1973


def group_codes(columns: dict[str, Column]) -> Ints:
    """A number for each row's group. The keys of `columns` are their names in errors."""
    each = [coded(column.cells, name) for name, column in columns.items()]
    for name, column in zip(columns, each, strict=True):
        if column.codes.min(initial=0) == GAP:
            row = int(column.codes.argmin()) + 1
            message = f"{name} is empty in row {row}, so that row belongs to no group"
            raise MmmError(message, hint="a filter such as t[t.user != none] leaves such rows out")
    return joint_codes(each)


def groups_at(table: Table, by: Sequence[str], rows: Ints, offsets: Ints) -> Groups:
    columns, firsts = table.as_columns(), rows[offsets[:-1]]
    keys = Table({name: columns.pop(name).take(firsts) for name in by})
    return Groups(keys, table.with_only(columns).rows(rows), offsets)


def groups_of(
    table: Table,
    by: Sequence[str],
    time: str | None = None,
    gap: Any = None,
    dates: DateOrder | None = None,
) -> Groups:
    """With `time`, each group is in order of it. A pause longer than `gap` starts a new one."""
    columns, by = table.as_columns(), list(dict.fromkeys(map(table.column_name, by)))
    keys = {f"column {name!r}": columns[name] for name in by}
    codes = group_codes(keys) if by else np.zeros(len(table), np.int32)
    if time is None:
        return groups_at(table, by, *grouped_rows(codes))
    times = columns[time := table.column_name(time)]
    if (gaps := times.gaps()).any():
        message = f"column {time!r} is empty in row {gaps.argmax() + 1}, so that row has no time"
        raise MmmError(message, hint=f't[t["{time}"] != none] leaves such rows out')
    in_time = sorted_rows([times.cells], [False], dates)
    rows, offsets = grouped_rows(codes[in_time])
    rows = in_time[rows]
    if gap is not None and len(table):
        starts = np.ones(len(rows) + 1, np.bool_)
        starts[1:-1] = _long_pauses(times, time, rows, offsets, gap, dates)
        starts[offsets] = True
        offsets = np.flatnonzero(starts)
    return groups_at(table, by, rows, offsets)


def _as_seconds(numbers: Array) -> Array:
    """They are seconds already, unless every one spells a date, as 20240315 does."""
    if numbers.dtype.kind not in "iu" or numbers.min() < 1900_00_00 or numbers.max() > 2100_00_00:
        return numbers
    whole = numbers.astype(np.int64)
    year, month, day = whole // 1_00_00, whole // 100 % 100, whole % 100
    if not ((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all():
        return numbers
    months = ((year - 1970) * 12 + month - 1).astype("M8[M]")
    return np.asarray((months + (day - 1).astype("m8[D]")).astype("M8[s]").view(np.int64))


def _long_pauses(
    times: Column, name: str, rows: Ints, offsets: Ints, gap: Any, dates: DateOrder | None
) -> Flags:
    """For each of `rows` but the first, whether it comes more than `gap` after the one before."""
    if times.kind == "number":
        numbers = np.asarray(times)
        if not is_number(gap):
            gap, numbers = span_of(gap, "gap") / SECOND, _as_seconds(numbers)
            if numbers.max() > _LATEST_SECONDS:
                message = f"the numbers in column {name!r} are too large to be seconds"
                hint = f"give the gap in their own unit: gap={gap * 1000:.0f} for milliseconds"
                raise MmmError(message, hint=hint)
        return np.asarray(np.diff(numbers[rows]) > amount(gap, "gap"))
    if not (readings := moments_in(times.cells, dates)):
        raise MmmError(f"column {name!r} must hold dates, times or numbers, to measure a gap")
    longest = span_of(gap, "gap")
    each = [np.diff(reading.instants[rows]) > longest for reading in readings]
    for pauses in each:
        pauses[offsets[1:-1] - 1] = True
    return agreed(each, times.cells, by_option)
