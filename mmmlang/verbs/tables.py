"""Arranging data: tables, groups and splits."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.formats.dates import DateOrder, in_time
from mmmlang.gestures.photos import Photos
from mmmlang.registry import uncollected, verb
from mmmlang.values.arguments import Fraction, Seed, items, wrong
from mmmlang.values.containers import is_sequence, values_in
from mmmlang.values.operators import native
from mmmlang.values.plain import plain_value
from mmmlang.values.seeds import generator
from mmmlang.values.shapes import Several, is_one_column, is_several
from mmmlang.values.table import Groups, Table
from mmmlang.values.tabulating import table_of, table_of_columns


@verb
def table(rows: Any = None, **columns: Any) -> Table:
    """A table, from a record of columns, a list of records, or named arguments.

    >>> table([{k: 1, bits: 3.5}, {k: 2, bits: 3.25}])
    k  bits
    1  3.50
    2  3.25
    """
    return table_of(rows, columns)


@verb
@uncollected()
def group(table: Any, by: str) -> Groups:
    """One table for each value of the column `by`, in order of first appearance.

    A column of the result is that column of each table: a list of sequences.

    >>> group({user: [1, 2, 1], page: ["home", "shop", "cart"]}, "user").page
    [["home", "cart"], ["shop"]]
    """
    if not isinstance(table := native(table), Table | Mapping):
        raise wrong("table", "a table", table)
    whole = table if isinstance(table, Table) else table_of_columns(table)
    columns = whole.as_dict()
    by = whole.column_name(by)
    members = _members(columns.pop(by), f"column {by!r}")
    return Groups(Table(columns), by, list(members.items()))


def _members(labels: Iterable[Any], name: str) -> dict[Any, list[int]]:
    members: dict[Any, list[int]] = {}
    for row, label in enumerate(map(plain_value, labels)):
        if label is None:
            raise MmmError(f"{name} is empty in row {row + 1}, so that row belongs to no group")
        members.setdefault(label, []).append(row)
    return members


@verb
def split(data: Any, fraction: Fraction, *, seed: Seed | None = None, by: Any = None) -> list[Any]:
    """Two parts of the data, the first with `fraction` of it.

    Several sequences are dealt out at random. One sequence, or one table, is cut in two, since
    shuffling would destroy it. `by` is a list with a label for each item, to split each class
    alike; or the name of a column, whose groups are then dealt out whole. Photos are split class
    by class.

    >>> split("abcde", 0.8)
    ["abcd", "e"]
    """
    if isinstance(data := native(data), Mapping):
        data = table_of_columns(data)
    elif isinstance(data, Photos):
        by = [label or "" for label in data.labels] if by is None else by
    elif not isinstance(data, str | list | np.ndarray | Table | Groups):
        data = items(data, "data")
    units: list[list[int]] | None = None
    if isinstance(by, str):
        if not isinstance(data, Table):
            raise wrong("data", "a table when by= names a column", data)
        units = list(_members(data[by], f"column {by!r}").values())
        classes = [list(range(len(units)))]
    elif by is not None:
        if len(labels := items(native(by), "by")) != len(data):
            raise MmmError(f"by has {len(labels)} labels for {len(data)} items")
        classes = list(_members(labels, "by").values())
    elif _holds_sequences(data):
        classes = [list(range(len(data)))]
    else:
        cut = _share(len(data), fraction)
        return [data[:cut], data[cut:]]
    rng = generator(seed)
    parts: list[list[int]] = [[], []]
    for members in classes:
        dealt, cut = rng.permutation(members).tolist(), _share(len(members), fraction)
        parts = [parts[0] + dealt[:cut], parts[1] + dealt[cut:]]
    if units is not None:
        parts = [[row for unit in part for row in units[unit]] for part in parts]
    return [_picked(data, sorted(part)) for part in parts]


def _holds_sequences(data: Any) -> bool:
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
    if isinstance(data, Table | Groups | Photos):
        return data.rows(positions) if isinstance(data, Table) else data.pick(positions)
    if isinstance(data, np.ndarray):
        return data[positions]
    picked = [data[i] for i in positions]
    return Several(picked) if is_several(data) else picked


@verb
def sort(
    values: Any, by: Any = None, *, reverse: bool = False, dates: DateOrder | None = None
) -> Any:
    """A list in order, a record in the order of its values, or a table in the order of a column.

    `by` is a column, a field of each record, a position in each pair, or a list with a key for
    each item. Equal items keep their order, and missing ones go last. Text that spells dates or
    times goes in order of time; `dates` says whether 01/02/2024 is "dmy" or "mdy", or only "text".

    >>> sort({a: 2, b: 5, c: 1}, reverse=true)
    {b: 5, a: 2, c: 1}
    """
    values = native(values)
    by_column = isinstance(values, Table) and isinstance(by, str | None)
    listed: Any = values if by_column else values_in(values)
    if isinstance(values, Table) and by is None:
        for column in reversed(values.as_dict()):
            values = sort(values, column, reverse=reverse, dates=dates)
        return values
    if isinstance(values, Table) and isinstance(by, str):
        keys = values[by]
    elif isinstance(by, str | int):
        try:
            keys = [item[by] for item in listed]
        except (KeyError, IndexError, TypeError):
            raise MmmError(f"not every item has a {by!r} to sort by") from None
    else:
        keys = listed if by is None else items(by, "by")
    if len(keys) != len(listed):
        raise MmmError(f"by has {len(keys)} keys for {len(listed)} items")
    try:
        missing = [key is None or bool(key != key) for key in keys]
        order = [i for i, absent in enumerate(missing) if not absent]
        present: Sequence[Any] = [keys[i] for i in order]
        if all(isinstance(key, str) for key in present):
            present = in_time(present, dates)
        order = [
            order[i] for i in sorted(range(len(order)), key=present.__getitem__, reverse=reverse)
        ]
    except (TypeError, ValueError):
        raise MmmError("sort() cannot compare these values", hint="say what to sort by=") from None
    order += [i for i, absent in enumerate(missing) if absent]
    if isinstance(values, Mapping):
        pairs = list(values.items())
        return dict(pairs[i] for i in order)
    return values.rows(order) if isinstance(values, Table) else [listed[i] for i in order]
