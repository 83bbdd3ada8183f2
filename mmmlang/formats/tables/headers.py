"""Finds the row of names, and refuses a file in which it could be another."""

import re
from collections.abc import Sequence

from mmmlang.errors import MmmError
from mmmlang.formats.dates import is_moment
from mmmlang.formats.tables.cells import Cells, unguarded
from mmmlang.formats.tables.layout import Layout, Row
from mmmlang.ir.values import number_in, quote

_UNIT = re.compile(r"\(.*\)|\[.*\]|[-=_]{3,}")


def header_among(rows: list[Row]) -> int:
    """Passes over titles: one cell above a table of several, or a narrow block set apart."""
    first = 0
    if sum(len(row.cells) > 1 for row in rows) * 2 >= len(rows):
        usual = max(row.width for row in rows[-1:] + [r for r in rows if r.cells[0][:2] != "# "])
        for index, row in enumerate(rows[:-1]):
            if row.width == usual:
                break
            stands_apart = rows[index + 1].line > row.line + 1 and rows[index + 1].width == usual
            if (first == index and _is_title(row, rows[index + 1 :])) or (
                stands_apart and _is_preamble(rows[: index + 1])
            ):
                first = index + 1
    return first


def _is_title(row: Row, below: list[Row]) -> bool:
    """`page,` is a title as a spreadsheet pads it, or two names of which one is empty."""
    if row.cells[0].startswith("# "):
        return True
    if row.width > 1 or not row.cells[0]:
        return False
    title, is_pair = row.cells[0], len(row.cells) == 2
    if " " in title or len(row.cells) != len(below[0].cells) or below[0].line > row.line + 1:
        return True
    if not is_pair:
        return not _recurs(below)
    is_capitalised = title[0].isupper() and below[0].cells[0].islower()
    return not _is_like_data(below) and (is_capitalised or _stands_out(below))


def _is_measured(cell: str) -> bool:
    return number_in(cell.replace(",", ".")) is not None or is_moment(cell)


def _columns_below(rows: list[Row]) -> list[tuple[str, list[str]]]:
    """Each cell of the first row, and those under it."""
    return [
        (cell, [row.cells[place] for row in rows[1:] if any(row.cells[place : place + 1])])
        for place, cell in enumerate(rows[0].cells)
        if cell
    ]


def _recurs(rows: list[Row]) -> bool:
    """Whether a cell of the first row comes again below it, other than in a repeat of that row."""
    others = [row for row in rows[1:] if row.cells != rows[0].cells]
    return any(cell in below for cell, below in _columns_below([rows[0], *others]))


def _is_like_data(rows: list[Row]) -> bool:
    return any(map(_is_measured, rows[0].cells)) or _recurs(rows)


def _stands_out(rows: list[Row]) -> bool:
    """Whether the first row is above numbers or dates, or above a few values that recur."""
    return any(
        below and (_is_measured(below[-1]) or 2 * len(set(below)) <= len(below))
        for _, below in _columns_below(rows)
    )


def _is_preamble(rows: list[Row]) -> bool:
    """Whether these are all titles and `key, value` lines."""
    return all(row.cells[0] and not any(row.cells[2:]) for row in rows)


class Top:
    """The first rows of a file, of which one is the header unless the user gave the names."""

    def __init__(self, rows: list[Row], name: str, layout: Layout) -> None:
        self._name, self._layout = name, layout
        if isinstance(layout.header, Sequence):
            self._titles, self.header, self._body = [], Row(0, tuple(layout.header)), rows
        else:
            first = header_among(rows) if layout.header is None else 0
            self._titles = [row.line for row in rows[:first]]
            self.header, self._body = rows[first], rows[first + 1 :]
        if layout.header is None:
            self._refuse_numbers_as_names()

    @property
    def body_line(self) -> int | None:
        return self._body[0].line if self._body else None

    def names(self, positions: list[int]) -> list[str]:
        """Of the columns at these positions."""
        names = [unguarded(self.header.cells[at]) or f"column{at + 1}" for at in positions]
        if len(set(names)) == len(names):
            return names
        twice = next(name for at, name in enumerate(names) if name in names[:at])
        hint = "rename one"
        if self.header.line:
            cells = self.header.cells
            apart = [f"{c}_{at + 1}" if c and c in cells[:at] else c for at, c in enumerate(cells)]
            above = range(1, self.header.line) if self._layout.header else self._titles
            dropping = self._layout.dropping([*above, self.header.line])
            hint += f", or give header=[{', '.join(map(quote, apart))}], {dropping}"
        raise MmmError(f"{self._name} has two columns named {twice!r}", hint=hint)

    def _naming(self) -> str:
        size = len(self.header.cells)
        names = [chr(ord("a") + at) if size <= 26 else f"c{at + 1}" for at in range(size)]
        example = f"header=[{', '.join(map(quote, names))}]"
        example += f", {self._layout.dropping(self._titles)}" if self._titles else ""
        return f"name the columns, as in {example}, or accept these with header={self.header.line}"

    def _refuse_numbers_as_names(self) -> None:
        line, names = self.header
        numbers = [title for title in names if number_in(title) is not None]
        # A matrix has a corner, and then the labels that also start its rows.
        is_matrix = not names[0] or (
            names[0] not in numbers and any(row.cells[0] in numbers for row in self._body)
        )
        if numbers and not is_matrix:
            hint = self._naming()
            hint += '; for decimal commas, give separator=";"' if self._titles else ""
            problem = f"line {line} of {self._name} holds numbers, not column names"
            raise MmmError(problem, hint=hint)

    def refuse_doubts(self, columns: list[Cells]) -> None:
        """Refuses a header that may be data, and a first row that may be the names or units."""
        dated = any(is_moment(each.name) and is_moment(each[0]) for each in columns)
        if dated or all(each.count(each.name) for each in columns):
            problem = f"line {self.header.line} of {self._name} holds data, not column names"
            raise MmmError(problem, hint=self._naming())
        is_single = len(self.header.cells) == 1
        rows = [r for r in self._body if r.width and (is_single or r.cells != self.header.cells)]
        if len(rows) > 1 and self._may_not_be_data(rows, columns):
            line, cells = rows[0]
            hint = f"give header={line} if it names the columns, {self._layout.dropping([line])} "
            hint += f"if it holds units, or header={self.header.line} if it is data"
            shown = ", ".join(filter(None, cells))[:60]
            raise MmmError(f"line {line} of {self._name}, {shown!r}, may not be data", hint=hint)

    def _may_not_be_data(self, rows: list[Row], columns: list[Cells]) -> bool:
        header, (line, cells), second = self.header, rows[0], rows[1]
        if all(map(_UNIT.fullmatch, filter(None, cells))) and not any(
            map(_UNIT.fullmatch, second.cells)
        ):
            return True
        is_apart = line - 1 not in (header.line, *self._layout.drop) and second.line == line + 1

        def may_be_name() -> bool:
            return number_in(cells[0]) is None and columns[0].count(cells[0]) == 1

        if len(columns) == 1:
            return may_be_name() and (is_apart or _is_titled(columns[0]))
        lacks_names = len(columns) > header.width + (not header.cells[0])
        is_plain_name = len(header.cells) == 2 and header.cells[0].islower()
        if lacks_names and not is_plain_name and not _is_like_data(rows):
            return True
        return is_apart and header.line > 1 and may_be_name()


def _is_titled(column: Cells) -> bool:
    """Whether a lone column's name reads as a title, or only its first cell never recurs."""
    title, counts = column.name, column.counts
    singles = sum(count == 1 for count in counts.values())
    if title[0] in "#`" or title[-1] == ":" or (singles == 1 and len(column) >= 20):
        return True
    if any(" " in cell for cell in counts):
        return False
    # Two words are a likely name for a column in which nothing recurs.
    return title.count(" ") >= (2 if singles == len(counts) else 1)
