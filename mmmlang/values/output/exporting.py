"""Values as the text of CSV, JSON and text files."""

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.formats.text import Unit, require_separator, steps_between
from mmmlang.values.arguments import items, refuse_others, wrong
from mmmlang.values.display import describe, show
from mmmlang.values.fields import HasFields, ListLike
from mmmlang.values.operators import native
from mmmlang.values.results import Result
from mmmlang.values.stream import Stream
from mmmlang.values.table import Table, Tabular
from mmmlang.values.tabulating import table_of


def plain(value: Any) -> Any:
    """Lists, records, text and numbers only. A table is its rows, and NaN is missing."""
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value := native(value), float):
        return None if math.isnan(value) else value
    if isinstance(value, Result):
        return {name: plain(value.field(name)) for name in value.field_names()}
    if isinstance(value, Mapping):
        return {show(key): plain(item) for key, item in value.items()}
    if isinstance(value, HasFields) and isinstance(value, Tabular):
        columns = value.as_table().as_dict()
        rows = zip(*(map(plain, column) for column in columns.values()), strict=True)
        return [dict(zip(columns, row, strict=True)) for row in rows]
    if isinstance(value, list | tuple | range | np.ndarray | ListLike):
        return list(map(plain, items(value, "value")))
    if isinstance(value, str | int):
        return value
    hint = "save() writes a model, and a stream needs a slice, such as [:16]"
    raise MmmError(f"write() cannot put {describe(value)} in this kind of file", hint=hint)


def as_columns(value: Any) -> dict[str, list[Any]]:
    """The plain values in each column of what goes in a table's file."""
    if not (columns := _table_of(native(value)).as_columns()):
        raise MmmError("this table has no columns to write")
    return {
        name: column.tolist() if column.kind == "text" else list(map(plain, column))
        for name, column in columns.items()
    }


def as_cells(value: Any) -> dict[str, list[Any]]:
    """For a format in which a cell holds one value: a list or a record is given as it prints."""
    return {
        name: [show(cell) if isinstance(cell, list | dict) else cell for cell in cells]
        for name, cells in as_columns(value).items()
    }


def _table_of(value: Any) -> Table:
    if isinstance(value, Tabular):
        return value.as_table()
    if isinstance(value := plain(value), dict):
        return table_of(value)
    if not isinstance(value, list):
        raise wrong("what goes in a table's file", "a table, a record or a list", value)
    if value and all(isinstance(item, dict) for item in value):
        return table_of(value)
    if value and all(isinstance(item, list) for item in value):
        numbers = [number for number, steps in enumerate(value) for _ in steps]
        return Table({"sequence": numbers, "value": [step for steps in value for step in steps]})
    return Table({"value": value})


def _exact(value: Any) -> str:
    return "" if value is None else repr(float(value)) if isinstance(value, float) else show(value)


def as_json(value: Any) -> str:
    return _json(plain(value)) + "\n"


def as_json_lines(value: Any) -> str:
    if not isinstance(rows := plain(value), list):
        raise wrong("what goes in a JSON Lines file", "a table or a list", value)
    return "".join(_json(row) + "\n" for row in rows)


def _json(value: Any) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
    except ValueError:
        raise MmmError("JSON cannot hold an infinite number", hint="a .csv file can") from None


def as_text(value: Any, by: Unit | None, separator: str | None) -> str:
    """A line for each item of a list, and for anything else what `print` shows."""
    if not isinstance(
        value := native(value), list | tuple | range | np.ndarray | ListLike | Stream
    ):
        return show(value).removesuffix("\n") + "\n"
    if separator is not None:
        refuse_others({"by": by}, (), "text with a separator")
        require_separator(separator)
    lines = plain(value)
    is_one_sequence = (by in ("letter", "word") or separator) and list not in map(type, lines)
    lines = [lines] if is_one_sequence else lines
    return "".join(
        (_line(line, by, separator) if isinstance(line, list) else _step(line)) + "\n"
        for line in lines
    )


def _step(value: Any) -> str:
    if type(value) is str:
        return value
    if value is None:
        raise MmmError("a text file cannot hold a missing value", hint="a .csv file can")
    return _exact(value)


def _line(steps: list[Any], by: Unit | None, separator: str | None) -> str:
    texts = list(map(_step, steps))
    if separator is not None:
        if steps_between(line := separator.join(texts), separator) != texts or {*line} & {*"\r\n"}:
            hint = "choose another separator; .json or .csv holds any value"
            raise MmmError(f"{line[:60]!r} would not be read back as its steps", hint=hint)
        return line
    for text in dict.fromkeys(texts):
        if len(text) != 1 if by == "letter" else text.split() != [text]:
            hint = 'by="letter" joins letters, separator=">" phrases, and .json holds any value'
            raise MmmError(f"{text!r} would not be read back as one {by or 'word'}", hint=hint)
    return ("" if by == "letter" else " ").join(texts)
