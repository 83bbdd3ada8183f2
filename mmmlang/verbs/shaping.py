"""Saying how data is to be read."""

from itertools import pairwise
from typing import Any

import numpy as np

from mmmlang.data.containers import names_of
from mmmlang.data.misreadings import refuse_row_names
from mmmlang.errors import MmmError, counted
from mmmlang.registry import uncollected, verb
from mmmlang.values.arguments import items, wrong
from mmmlang.values.column import Column
from mmmlang.values.containers import columns_of, is_sequence
from mmmlang.values.frames import plain_data
from mmmlang.values.plain import plain_value
from mmmlang.values.shapes import Several, Steps
from mmmlang.values.table import Groups, Table
from mmmlang.values.tabulating import table_of


@verb
@uncollected()
def steps(data: Any) -> list[Any]:
    """The data as one sequence, in which each row is a step: a vector, or a joint symbol.

    A table's columns name the fields of a step. Several tables, such as the result of `group`,
    give one such sequence each.

    >>> steps({pitch: ["c4", "e4"], beats: [1, 0.5]})
    [["c4", 1], ["e4", 0.5]]
    """
    data = plain_data(data)
    if isinstance(data, Groups):
        table, offsets = data.end_to_end()
        whole = steps(table)
        return Several(whole[first:last] for first, last in pairwise(offsets.tolist()))
    if (columns := columns_of(data)) is not None:
        lists = Table(columns).as_dict().values()
        if len(columns) == 1:
            return Steps(*lists)
        return Steps(zip(*lists, strict=True), names_of(columns))
    if isinstance(data, Steps):
        return data
    listed = [plain_data(item) for item in items(data, "data")]
    if any(map(_holds_rows, listed)):
        return Several(map(steps, listed))
    if any(columns_of(item) is not None for item in listed):
        return steps(table_of(listed))
    sizes = {len(row): number for number, row in enumerate(listed, 1) if is_sequence(row)}
    if len(sizes) > 1:
        (one, first), (other, second), *_ = sizes.items()
        message = f"row {first} has {counted(one, 'value')} and row {second} has {other}"
        raise MmmError(f"{message}, so they cannot be steps", hint="sequences(data) allows that")
    return Steps(map(_one_step, listed))


def _holds_rows(item: Any) -> bool:
    columns = columns_of(item)
    inner = item if columns is None else columns.values()
    return is_sequence(item) and any(is_sequence(x) or isinstance(x, tuple) for x in inner)


def _one_step(row: Any) -> Any:
    if not is_sequence(row):
        return row
    cells = items(row, "a row")
    return cells[0] if len(cells) == 1 else tuple(cells)


def _wide_rows(columns: list[Column]) -> list[list[Any]]:
    """Each row of single values, without the empty cells at its end."""
    lengths = np.zeros(len(columns[0]), np.int64)
    for number, column in enumerate(columns, 1):
        is_empty = column.gaps() | np.asarray(column == "" if column.kind == "text" else False)
        lengths[~is_empty] = number
    rows = list(map(list, zip(*columns, strict=True)))
    short = np.flatnonzero(lengths < len(columns))
    for row, length in zip(short.tolist(), lengths[short].tolist(), strict=True):
        del rows[row][length:]
    return rows


@verb
@uncollected()
def sequences(data: Any, separator: str | None = None) -> list[Any]:
    """The data as several sequences, one for each row, as in a table with a column for each year.

    Empty cells at the end of a row shorten it. A text is a sequence of its letters, or of the
    pieces between each `separator`, without the spaces around them.

    >>> sequences({y1: ["school", "work"], y2: ["work", none]})
    [["school", "work"], ["work"]]
    >>> sequences(["ad > mail > buy", "ad"], ">")
    [["ad", "mail", "buy"], ["ad"]]
    """
    data = plain_data(data)
    if isinstance(data, str):
        raise wrong("data", "a list or a table", data, "put even one text in a list: [x]")
    if separator == "":
        raise MmmError("the separator cannot be empty", hint="leave it out to get letters")
    if (named := columns_of(data)) is None:
        rows = items(data, "data")
    else:
        columns = list(Table(named).as_columns().values())
        if len(columns) > 1 and separator is None and all(c.kind != "other" for c in columns):
            refuse_row_names(Table(named).as_columns())
            return Several(_wide_rows(columns))
        rows = list(zip(*columns, strict=True))
    if not set(map(type, rows)) <= {str, list, tuple}:
        rows = [plain_data(row) for row in rows]
    # A file with a word or a path on each line is read as one column.
    if all(isinstance(row, list | tuple) and len(row) == 1 for row in rows) and all(
        isinstance(row[0], str | list | None) for row in rows
    ):
        rows = [row[0] for row in rows]
    return Several(_one_sequence(row, number, separator) for number, row in enumerate(rows, 1))


def _one_sequence(row: Any, number: int, separator: str | None) -> Any:
    if isinstance(row, str):
        if separator is None:
            return list(row)
        pieces = row.split() if separator == " " else row.split(separator)
        pieces = list(map(str.strip, pieces))
        return pieces if all(pieces) else _shortened([piece or None for piece in pieces])
    if row is None:
        return []
    if separator is not None:
        raise wrong(f"row {number}", "text, for a separator to cut", row)
    if (columns := columns_of(row)) is not None:
        is_table = any(map(is_sequence, columns.values()))
        return row if is_table else _shortened(list(columns.values()))
    if not is_sequence(row) and not isinstance(row, tuple):
        raise wrong(f"row {number}", "a sequence", row, "a plain list is one sequence as it is")
    return _shortened(items(row, f"row {number}"))


def _shortened(cells: list[Any]) -> list[Any]:
    length = len(cells)
    while length and _is_empty(cells[length - 1]):
        length -= 1
    return cells[:length]


def _is_empty(cell: Any) -> bool:
    return not is_sequence(cell) and plain_value(cell) in (None, "")
