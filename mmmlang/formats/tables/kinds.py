"""Whether a column is numbers or text, and the cells that leave that in doubt."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from mmmlang.formats.tables.buffers import Arrow, any_holds
from mmmlang.formats.tables.cells import Cells
from mmmlang.formats.tables.layout import MOST_LISTED, Layout, Mark
from mmmlang.formats.tables.numerals import DRESSED_NUMBER, LEADING_ZERO, SPREADSHEET_ERROR

_MARKS: tuple[Mark, Mark] = (".", ",")
_NO_NUMBER = "is not a number, as others in the column are"


class Strays(NamedTuple):
    """Cells that keep a column from being numbers."""

    column: Cells
    cells: Collection[str]
    problem: str  # of the first


def remedies(found: list[Strays], layout: Layout) -> str:
    """The arguments that each settle all of these columns."""
    as_text = layout.with_text(each.column.name for each in found)
    marks = [mark for mark in _MARKS if all(each.column.reading(mark) for each in found)]
    if marks:
        choices = " or ".join(f'decimal="{mark}"' for mark in marks)
        return f"give the decimal mark, {choices}, or {as_text}"
    cells = dict.fromkeys(cell for each in found for cell in each.cells)
    if len(cells) <= MOST_LISTED and all(each.problem == _NO_NUMBER for each in found):
        they_mark = "it marks" if len(cells) == 1 else "they mark"
        return f"give {layout.with_missing(cells)} if {they_mark} a gap, or {as_text}"
    return f"give {as_text}"


def is_words(column: Cells) -> bool:
    """Whether a sample shows that the column is text, whatever else it holds."""

    def is_word(cell: str) -> bool:
        is_numeric = DRESSED_NUMBER.fullmatch(cell) or SPREADSHEET_ERROR.fullmatch(cell)
        is_number = any(column.number(cell, mark) is not None for mark in _MARKS)
        return not (is_numeric or is_number or column.is_gap(cell))

    words = set(filter(is_word, set(column.sample)))
    return 4 * sum(cell in words for cell in column.sample) > 3 * len(column.sample)


def marks_shown(columns: Sequence[Cells]) -> set[Mark]:
    """The marks of the columns that only one mark can read."""
    fitting = [_fitting_marks(column) for column in columns]
    return {marks[0] for marks in fitting if len(marks) == 1}


def _fitting_marks(column: Cells) -> list[Mark]:
    return [mark for mark in _MARKS if column.reading(mark)]


def possible_marks(column: Cells, separator: str, shown: Collection[Mark]) -> Sequence[Mark]:
    """The decimal marks that `column` may have, given those that the file's columns have shown."""
    has_comma = any_holds(column.texts, ",")
    if separator == ",":  # here 4,1 is as likely a pair as a number
        return _MARKS if has_comma and column.reading(".") else (".",)
    if len(shown) == 1:
        return tuple(shown)
    if separator == ";":
        return (",",) if has_comma and not shown else _MARKS
    return _MARKS if has_comma else (".",)


def typed(column: Cells, marks: Sequence[Mark], layout: Layout) -> Arrow | Strays:
    """Numbers if each of the possible `marks` that reads all the cells reads them alike."""
    readings = [found for mark in marks if (found := column.reading(mark))]
    if not readings:
        return _strays_in(column, marks[0], layout) or column.as_text()
    first, last = readings[0], readings[-1]
    if first is not last and first != last:
        pairs = zip(column.distinct, first, last, strict=True)
        doubtful = {cell: f"{one} or {other}" for cell, one, other in pairs if one != other}
        return Strays(column, doubtful, f"could be {next(iter(doubtful.values()))}")
    return column.as_numbers(first)


def _strays_in(column: Cells, mark: Mark, layout: Layout) -> Strays | None:
    """Text is right for words and codes, but not for numbers with a flaw among them."""
    counts = column.counts
    if any(map(LEADING_ZERO.fullmatch, counts)):
        return None
    numeric = set(filter(DRESSED_NUMBER.fullmatch, counts))
    errors = set(filter(SPREADSHEET_ERROR.fullmatch, counts))
    if not numeric and not errors:
        return None
    strays = {cell: count for cell, count in counts.items() if column.number(cell, mark) is None}
    numbers = counts.total() - sum(strays.values())
    only_numeric = strays.keys() <= numeric | errors
    if not (numbers * 2 > counts.total() or (only_numeric and numbers)):
        if only_numeric and not errors and not layout.decimal and column.reading(","):
            return Strays(column, strays, "may have a decimal comma")
        return None
    if any(column.number(next(iter(strays)), other) is not None for other in _MARKS):
        return Strays(column, strays, "has another decimal mark than expected")
    return Strays(column, strays, _NO_NUMBER)
