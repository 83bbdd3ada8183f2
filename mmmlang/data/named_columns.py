"""Matches the columns of data to a model's by name, whatever order they come in."""

from collections.abc import Mapping, Sequence
from typing import Any

from mmmlang.data.containers import names_of
from mmmlang.errors import MmmError, one_of
from mmmlang.values.containers import columns_of, is_sequence
from mmmlang.values.frames import plain_data
from mmmlang.values.shapes import Several, Steps
from mmmlang.values.table import Groups, Table
from mmmlang.values.tabulating import table_of


def in_column_order(data: Any, wanted: tuple[str, ...], name: str) -> tuple[Any, tuple[str, ...]]:
    """The data with just the `wanted` columns, or if there are none, those that it first has."""
    if own := _names_in(data):
        return _reordered(data, own, wanted or own, name), wanted or own
    if not isinstance(data, list) or not data or not _names_in(plain_data(data[0])):
        return data, wanted
    items = list(map(plain_data, data))
    if isinstance(items[0], Mapping) and not any(map(is_sequence, items[0].values())):
        return in_column_order(table_of(items), wanted, name)  # each record is a row
    wanted = wanted or _names_in(items[0])
    each = (
        in_column_order(item, wanted, f"sequence {number} of {name}")[0]
        for number, item in enumerate(items, 1)
    )
    return Several(each), wanted


def joint_steps(data: Any, wanted: tuple[str, ...], name: str) -> tuple[Any, tuple[str, ...]]:
    """As `in_column_order`, with each table's rows as joint values."""
    if isinstance(data, Groups):
        data = Several(data)
    data, names = in_column_order(data, wanted, name)
    return (Several(map(_rows, data)) if isinstance(data, Several) else _rows(data)), names


def _rows(data: Any) -> Any:
    if (columns := columns_of(data)) is None or not (names := names_of(columns)):
        return data
    return Steps(zip(*Table(columns).as_dict().values(), strict=True), names)


def _names_in(data: Any) -> tuple[str, ...]:
    if isinstance(data, Steps):
        return data.names
    return () if (columns := columns_of(data)) is None else names_of(columns)


def _reordered(data: Any, own: tuple[str, ...], wanted: tuple[str, ...], name: str) -> Any:
    if own == wanted:
        return data
    places = [_place_of(column, own, name) for column in wanted]
    if (columns := columns_of(data)) is not None:
        return {own[place]: columns[own[place]] for place in places}
    return Steps((tuple(step[place] for place in places) for step in data), wanted)


def _place_of(column: str, own: Sequence[str], name: str) -> int:
    if column in own:
        return own.index(column)
    alike = [place for place, title in enumerate(own) if title.casefold() == column.casefold()]
    if len(alike) != 1:
        raise MmmError(f"{name} has no column {column!r}", hint=one_of(column, own))
    return alike[0]
