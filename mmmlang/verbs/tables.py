"""Arranging data: tables, groups and splits."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, cast, get_args

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.formats.dates import DateOrder
from mmmlang.gestures.photos import Photos
from mmmlang.gestures.recordings import Recordings
from mmmlang.ir.arrays import Ints
from mmmlang.registry import verb
from mmmlang.values.arguments import Fraction, Seed, Texts, items, refuse_others, wrong
from mmmlang.values.column import Column
from mmmlang.values.columnar.ordering import grouped_rows
from mmmlang.values.containers import is_sequence
from mmmlang.values.operators import native
from mmmlang.values.seeds import generator
from mmmlang.values.shapes import Several, is_one_column, is_several
from mmmlang.values.table import Groups, Ragged, Table
from mmmlang.values.tabular.grouping import group_codes, groups_of
from mmmlang.values.tabular.merging import merged
from mmmlang.values.tabulating import table_of, table_of_columns
from mmmlang.verbs.texts import split_text


@verb
def table(rows: Any = None, **columns: Any) -> Table:
    """A table, from a record of columns, a list of records, or named arguments.

    >>> table([{k: 1, bits: 3.5}, {k: 2, bits: 3.25}])
    k  bits
    1  3.50
    2  3.25
    """
    return table_of(rows, columns)


def _a_table(value: Any, name: str) -> Table:
    if isinstance(value := native(value), Mapping):
        return table_of_columns(value)
    if not isinstance(value, Table):
        raise wrong(name, "a table", value)
    return value


@verb
def columns(table: Any) -> list[str]:
    """The names of a table's columns.

    >>> columns({user: [1, 2], page: ["home", "cart"]})
    ["user", "page"]
    """
    if isinstance(table := native(table), Groups):
        return table.field_names()
    return list(_a_table(table, "table").as_columns())


@verb
def group(
    table: Any,
    by: Texts | None = None,
    *,
    time: str | None = None,
    gap: Any = None,
    dates: DateOrder | None = None,
) -> Groups:
    """One table for each value of the column `by`, or of a list of columns, as they first appear.

    A column of the result is that column of each table: a list of sequences.

    `time` names a column that puts each group in order. With `gap`, such as "30m", a longer pause
    starts a new group, as for visits. `dates` is as in `sort`.

    >>> group({user: [1, 2, 1], page: ["home", "shop", "cart"]}, "user").page
    [["home", "cart"], ["shop"]]
    >>> group({at: ["9:00", "9:10", "11:00"], page: [1, 2, 3]}, gap="30m", time="at").page
    [[1, 2], [3]]
    """
    whole = _a_table(table, "table")
    if gap is not None and time is None:
        raise MmmError("gap= needs the column to measure it in", hint='give time="column"')
    if not by and gap is None:
        raise MmmError("group() needs a column to group by", hint='group(t, "user")')
    refuse_others({"dates": dates}, ("dates",) if time else (), "a group without time=")
    return groups_of(whole, cast("list[str]", by or []), time, gap, dates)


@verb
def merge(
    left: Any, right: Any, by: Texts | None = None, *, keep: Literal["all", "matched"] = "all"
) -> Table:
    """Each row of `left`, with the other columns of each row of `right` that agrees in `by`.

    `by` is a column or a list of them; left out, it is all that the tables share. A row without a
    match gets gaps, or with `keep="matched"` is left out. A name that is taken gets `_2`.

    >>> merge({user: [1, 2, 1]}, {user: [1, 2], plan: ["free", "paid"]}, "user").plan
    ["free", "paid", "free"]
    """
    left, right = _a_table(left, "left"), _a_table(right, "right")
    if not (names := by or [name for name in left.as_columns() if right.has_column(name)]):
        raise MmmError("the tables have no column in common", hint="t + {name: t.other} adds one")
    return merged(left, right, cast("list[str]", names), keep == "all")


def _members(labels: Column, name: str) -> list[Ints]:
    rows, offsets = grouped_rows(group_codes({name: labels}))
    return np.split(rows, offsets[1:-1]) if len(rows) else []


def _fraction_or_separator(value: Any, name: str) -> Any:
    return value if isinstance(value, str) else get_args(Fraction)[1](value, name)


@verb
def split(
    data: Any,
    fraction: Annotated[Any, _fraction_or_separator],
    *,
    seed: Seed | None = None,
    by: Any = None,
) -> list[Any]:
    """Two parts of the data, the first with `fraction` of it.

    Several sequences are dealt out at random. One sequence, or one table, is cut in two, since
    shuffling would destroy it. `by` is a list with a label for each item, to split each class
    alike; or the name of a column, whose groups are then dealt out whole. Photos and recordings
    are split class by class.

    Given text in place of a fraction, it cuts a text, or each of several, at that separator.

    >>> split("abcde", 0.8)
    ["abcd", "e"]
    >>> split("ad > mail > buy", " > ")
    ["ad", "mail", "buy"]
    """
    if isinstance(fraction, str):
        refuse_others({"seed": seed, "by": by}, (), "splitting a text")
        return split_text(data, fraction)
    if isinstance(data := native(data), Mapping):
        data = table_of_columns(data)
    elif isinstance(data, Photos | Recordings):
        by = ["" if label is None else label for label in data.labels] if by is None else by
    elif not isinstance(data, str | list | np.ndarray | Table | Groups | Column | Ragged):
        data = items(data, "data")
    units: list[Ints] | None = None
    if isinstance(by, str):
        if not isinstance(data, Table):
            raise wrong("data", "a table when by= names a column", data)
        units = _members(data[by], f"column {by!r}")
        classes = [np.arange(len(units))]
    elif by is not None:
        if len(labels := items(native(by), "by")) != len(data):
            raise MmmError(f"by has {len(labels)} labels for {len(data)} items")
        classes = _members(Column.of(labels), "by")
    elif _holds_sequences(data):
        classes = [np.arange(len(data))]
    else:
        cut = _share(len(data), fraction)
        return [data[:cut], data[cut:]]
    rng = generator(seed)
    parts: list[list[int]] = [[], []]
    for members in classes:
        dealt, cut = rng.permutation(members).tolist(), _share(len(members), fraction)
        parts[0] += dealt[:cut]
        parts[1] += dealt[cut:]
    if units is not None:
        parts = [[row for unit in part for row in units[unit].tolist()] for part in parts]
    return [_picked(data, sorted(part)) for part in parts]


def _holds_sequences(data: Any) -> bool:
    if isinstance(data, Groups | Ragged):
        return True
    if isinstance(data, Column) and data.kind != "other":
        return False
    if isinstance(data, list | np.ndarray) and is_one_column(data):
        return False
    if isinstance(data, np.ndarray) and data.dtype != object:
        return data.ndim > 1
    # One item of each type is enough to ask.
    return not isinstance(data, str | Table) and any(
        map(is_sequence, dict(zip(map(type, data), data, strict=True)).values())
    )


def _share(size: int, fraction: float) -> int:
    """Neither part is left empty unless that was asked for."""
    share = round(size * fraction)
    return max(1, min(share, size - 1)) if size and 0 < fraction < 1 else share


def _picked(data: Any, positions: list[int]) -> Any:
    if isinstance(data, Table | Groups | Photos | Recordings):
        return data.rows(positions) if isinstance(data, Table) else data.pick(positions)
    if isinstance(data, Ragged):
        return data.take(np.array(positions, np.int64))
    if isinstance(data, np.ndarray | Column):
        return data[positions]
    picked = [data[i] for i in positions]
    return Several(picked) if is_several(data) else picked
