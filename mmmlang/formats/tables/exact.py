"""CSV files that read back as they were written.

Most tables do so as a plain file. One that would not, such as one with the text "1", has all its
names and text in quotes, and its last line ends with a carriage return alone. Other programs see an
ordinary file, and `read` sees that it need not guess.
"""

import csv
import io
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from mmmlang.errors import MmmError
from mmmlang.formats.encodings import encoded
from mmmlang.formats.tables import quotes
from mmmlang.formats.tables.buffers import Arrow, Texts, arrow_of, dictionary_encoded, strings_of
from mmmlang.formats.tables.cells import guarded, unguarded
from mmmlang.formats.tables.delimited import Delimited, split_by_arrow
from mmmlang.formats.tables.grid import columns_named
from mmmlang.formats.tables.layout import Layout
from mmmlang.formats.tables.numerals import number_of

Cell = str | int | float | bool | None
Columns = Mapping[str, list[Cell]]

_WORDS: dict[str, Cell] = {"": None, "NA": None, "true": True, "false": False}
_WAS_QUOTED = "q"  # put at the start of each quoted cell, since Arrow does not say which they are


def csv_bytes(columns: Columns, separator: str) -> bytes:
    csv.writer(out := io.StringIO(), delimiter=separator).writerows(_rows(columns, _plain))
    if "\0" in (text := out.getvalue()):
        raise MmmError("a CSV file cannot hold the character \\u0000", hint="a .json file can")
    if _reads_back(plain := encoded(text), columns, separator):
        return plain
    lines = (separator.join(row) or "NA" for row in _rows(columns, _exact))
    return encoded("\r\n".join(lines) + "\r")


def _rows(columns: Columns, spell: Callable[[Cell], str]) -> Iterator[tuple[str, ...]]:
    return zip(*(map(spell, [name, *cells]) for name, cells in columns.items()), strict=True)


def _plain(cell: Cell) -> str:
    if isinstance(cell, str):
        return guarded(cell)
    return "" if cell is None else str(cell).lower()


def _exact(cell: Cell) -> str:
    return '"' + guarded(cell).replace('"', '""') + '"' if isinstance(cell, str) else _plain(cell)


def _reads_back(content: bytes, columns: Columns, separator: str) -> bool:
    try:
        found = Delimited(content, lambda: content, "", Layout(), None, separator).columns()
    except MmmError:
        return False
    return list(found) == list(columns) and all(_listed(found[n]) == columns[n] for n in found)


def _listed(cells: Arrow) -> list[Cell]:
    if isinstance(cells, pa.DictionaryArray):  # whose own to_pylist is slow
        texts = cells.dictionary.to_pylist()
        return [None if code is None else texts[code] for code in cells.indices.to_pylist()]
    return cells if isinstance(cells, list) else list(cells.to_pylist())


def csv_columns(
    load: Callable[[], bytes], name: str, layout: Layout, encoding: str | None, usual: str
) -> dict[str, Arrow]:
    """`usual` is the separator that the file's extension stands for."""
    content = load()
    is_as_written = layout._replace(text=()) == Layout() and _is_exact(content)
    if is_as_written and (found := _exact_columns(content, name, usual, layout.text)):
        return found
    grid = Delimited(content, load, name, layout, encoding, usual)
    del content  # so that the grid can let it go
    return grid.columns()


def _is_exact(content: bytes) -> bool:
    if not (content.startswith(b'"') and content.endswith(b"\r")):
        return False
    return b"\r\n" in content or content.count(b'"\r') == 1  # old Macs end every line that way


def _exact_columns(
    content: bytes, name: str, separator: str, text: Collection[str]
) -> dict[str, Arrow] | None:
    """None if it only looks like such a file."""
    if not quotes.are_regular(content, separator):
        return None
    try:
        lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
        size = len(next(csv.reader(lines, delimiter=separator)))
        marked = _with_quotes_marked(content)
        longest = min(len(marked), 2**31 - 1)
        texts = split_by_arrow(marked, size, separator, has_quotes=True, longest_row=longest)
        titles = [column[0].as_py() for column in texts]
        names = [unguarded(title[1:]) for title in titles]
        if len(set(names)) < size or not all(title.startswith(_WAS_QUOTED) for title in titles):
            return None
        textual = columns_named(text, names, name)
        pairs = zip(names, texts, strict=True)
        return {title: _column(cells[1:], title in textual) for title, cells in pairs}
    except (ValueError, csv.Error):
        return None


def _with_quotes_marked(content: bytes) -> bytes:
    letters = np.frombuffer(content, np.uint8)
    opening = np.concatenate([places for places, _ in quotes.quote_places(content)])
    starts = opening[letters[opening - 1] != ord('"')]
    return np.insert(letters, starts + 1, ord(_WAS_QUOTED)).tobytes()


def _column(texts: Texts, is_text: bool) -> Arrow:
    distinct, codes = dictionary_encoded(texts)
    values: list[Any] = [_value(cell, is_text) for cell in distinct.to_pylist()]
    if len(set(values)) == len(values) and all(isinstance(value, str) for value in values):
        return pa.DictionaryArray.from_arrays(arrow_of(codes), strings_of(values), safe=False)
    return list(np.array(values, object)[codes])


def _value(cell: str, is_text: bool) -> Cell:
    if cell.startswith(_WAS_QUOTED):
        return unguarded(cell[1:])
    value = _WORDS[cell] if cell in _WORDS else number_of(cell, ".")
    if value is None and cell not in _WORDS:
        raise ValueError("a word without quotes")
    return cell if is_text and value is not None else value
