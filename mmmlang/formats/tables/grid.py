"""Rows of cells, from a CSV file or a worksheet, as named and typed columns."""

import re
from collections.abc import Collection, Iterator
from itertools import islice

import numpy as np
import pyarrow as pa

from mmmlang.errors import MmmError, counted, one_of
from mmmlang.formats.tables import kinds
from mmmlang.formats.tables.buffers import Arrow, Texts, arrow_of, equal_to, strings_of
from mmmlang.formats.tables.cells import Cells
from mmmlang.formats.tables.headers import Top
from mmmlang.formats.tables.layout import MOST_LISTED, Layout, Row
from mmmlang.runtime.execution.side_by_side import Work, side_by_side

PROBED_ROWS = 50

_TOTAL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)
_BATCH = 1 << 16  # rows


class Grid:
    """A format gives `rows`, and may have a faster way to `texts`."""

    separator = ","

    def __init__(self, name: str, layout: Layout) -> None:
        self.name, self.layout = name, layout

    def rows(self) -> Iterator[Row]:
        """Trimmed, and without those that are blank, dropped or above a given header."""
        raise NotImplementedError

    def texts(self, header: Row, first_line: int) -> list[Texts]:
        """The trimmed cells under each of the header's, from `first_line` on."""
        size = len(header.cells)
        chunks: list[list[Arrow]] = [[] for _ in range(size)]
        rows = self._body(header)
        while batch := list(islice(rows, _BATCH)):
            if any(len(row.cells) != size for row in batch):
                if any(_is_uneven(row, header) for row in batch):
                    raise self._uneven(header)
                batch = [Row(line, (cells + ("",) * size)[:size]) for line, cells in batch]
            for column, cells in zip(
                chunks, zip(*(r.cells for r in batch), strict=True), strict=True
            ):
                column.append(strings_of(cells))
        return [pa.chunked_array(column, pa.string()) for column in chunks]

    def columns(self) -> dict[str, Arrow]:
        if not (probed := list(islice(self.rows(), PROBED_ROWS))):
            start = self.layout.first_line
            raise MmmError(
                f"{self.name} is empty" + (f" from line {start} on" if start > 1 else "")
            )
        top = Top(probed, self.name, self.layout)
        header = top.header
        if top.body_line is None:
            return {name: [] for name in top.names(np.flatnonzero(header.cells).tolist())}
        columns = self._named(top, _without_filler(self.texts(header, top.body_line), header))
        if not columns or not len(columns[0]):
            return {column.name: [] for column in columns}
        if self.layout.header is None:
            top.refuse_doubts(columns)
        textual = columns_named(self.layout.text, [column.name for column in columns], self.name)
        if columns[0].name not in textual:
            self._refuse_total(columns[0], header)
        numeric = [c for c in columns if c.name not in textual and not kinds.is_words(c)]
        shown = set() if self.separator == "," else kinds.marks_shown(numeric)
        found = {}
        for column in numeric:
            given = self.layout.decimal
            marks = [given] if given else kinds.possible_marks(column, self.separator, shown)
            found[column.name] = kinds.typed(column, marks, self.layout)
        if strays := [each for each in found.values() if isinstance(each, kinds.Strays)]:
            raise self._placed(strays, header)
        words = [column for column in columns if column.name not in found]
        texts = side_by_side(Work.COLUMNS, Cells.as_text, words, 2e-8 * sum(map(len, words)))
        found |= {column.name: own for column, own in zip(words, texts, strict=True)}
        return {column.name: found[column.name] for column in columns}

    def _named(self, top: Top, texts: list[Texts]) -> list[Cells]:
        """Without the columns that have neither a name nor a cell."""
        titles = enumerate(top.header.cells)
        positions = [at for at, title in titles if title or not equal_to(texts[at], "").all()]
        named = zip(top.names(positions), positions, strict=True)
        return [Cells(name, at, texts[at], self.layout.missing) for name, at in named]

    # The rest goes through the file row by row, but only to say where a fault is.

    def _body(self, header: Row) -> Iterator[Row]:
        is_single = len(header.cells) == 1
        for row in self.rows():
            if row.line > header.line and (is_single or (row.width and row.cells != header.cells)):
                yield row

    def _uneven(self, header: Row) -> MmmError:
        rows = list(
            islice((r for r in self._body(header) if _is_uneven(r, header)), MOST_LISTED + 1)
        )
        top = list(islice(self._body(header), 2 * MOST_LISTED))
        line, cells = rows[0]
        hint = f"put quotes around a cell that holds {self.separator!r}, or give "
        if len(rows) <= MOST_LISTED and 2 * len(rows) <= len(top):
            hint += f"{self.layout.dropping(row.line for row in rows)}, "
        hint += 'header= (the line of the names) or separator= (";" for decimal commas)'
        found = f"{counted(len(cells), 'cell')}, but the header has {len(header.cells)}"
        return MmmError(f"line {line} of {self.name} has {found}", hint=hint)

    def _refuse_total(self, first: Cells, header: Row) -> None:
        if _TOTAL.fullmatch(cell := first[-1]) and first.count(cell) == 1:
            line = max(row.line for row in self._body(header))
            hint = f"give {self.layout.dropping([line])}, "
            hint += f"or {self.layout.with_text([first.name])} if it is data"
            raise MmmError(f"line {line} of {self.name} looks like a row of totals", hint=hint)

    def _placed(self, found: list[kinds.Strays], header: Row) -> MmmError:
        def stray_in(row: Row, strays: kinds.Strays) -> str:
            cell = "".join(row.cells[strays.column.position :][:1])
            return cell if cell in strays.cells else ""

        flawed = (row for row in self._body(header) if any(stray_in(row, s) for s in found))
        lines = [row.line for row in islice(flawed, MOST_LISTED + 1)]
        hint, above = kinds.remedies(found, self.layout), self._further_headers(header)
        if len(above) > 1 and set(lines) <= set(above):
            hint = f"{self.layout.dropping(above)} leaves out the lines above the data"
        elif len(lines) <= MOST_LISTED and 2 * len(lines) <= len(found[0].column):
            hint += f"; {self.layout.dropping(lines)} leaves the "
            hint += "line out" if len(lines) == 1 else "lines out"
        if lines == above:
            which = "it" if len(lines) == 1 else "the last"
            hint += f", and header={lines[-1]} takes {which} as the names"
        first = found[0]
        row = next(row for row in self._body(header) if stray_in(row, first))
        place = f"{stray_in(row, first)!r}, in column {first.column.name!r} at line {row.line}"
        return MmmError(f"{place} of {self.name}, {first.problem}", hint=hint)

    def _further_headers(self, header: Row) -> list[int]:
        """The lines under the header that come before the first with a number or a date."""
        lines = []
        for row in islice(self._body(header), MOST_LISTED):
            if any(re.match(r"[-+$€£]?\.?\d[^a-z]*$", cell) for cell in row.cells):
                break
            lines.append(row.line)
        return lines


def _is_uneven(row: Row, header: Row) -> bool:
    """Empty cells at the end of the row or of the header do not count."""
    return any(row.cells[len(header.cells) :]) or any(header.cells[len(row.cells) :])


def _without_filler(texts: list[Texts], header: Row) -> list[Texts]:
    """Without blank rows, and the repeats of the header in files that were joined."""
    if len(texts) == 1:
        return texts
    filler = np.zeros(len(texts[0]), np.bool_)
    for cells in (header.cells, [""] * len(texts)):
        alike = np.ones_like(filler)
        for column, cell in zip(texts, cells, strict=True):
            alike &= equal_to(column, cell)
            if not alike.any():
                break
        filler |= alike
    return [column.filter(arrow_of(~filler)) for column in texts] if filler.any() else texts


def columns_named(wanted: Collection[str], names: list[str], file: str) -> set[str]:
    """The `names` that are `wanted`, in any case."""
    found = set()
    for title in wanted:
        if not (alike := {own for own in names if own.casefold() == title.casefold()}):
            raise MmmError(f"{file} has no column {title!r}", hint=one_of(title, names))
        found |= alike
    return found
