"""Excel workbooks. A sheet is read as its CSV export would be, but with every digit."""

import contextlib
import datetime
import io
import math
import zipfile
from collections.abc import Iterator
from typing import Any

from mmmlang import limits
from mmmlang.errors import MmmError, one_of
from mmmlang.formats.encodings import composed
from mmmlang.formats.tables.buffers import Arrow
from mmmlang.formats.tables.cells import guarded
from mmmlang.formats.tables.exact import Cell, Columns
from mmmlang.formats.tables.grid import Grid
from mmmlang.formats.tables.layout import Layout, Row
from mmmlang.ir.values import quote

# The archive's comment says that `write` made it, and so that nothing need be guessed. Excel
# drops the comment when it saves. The number of rows follows, since the last may be empty.
_SIGNATURE = b"mmmlang rows="
_ROWS = limits.Limit(1_048_575, "rows in a worksheet")
_COLUMNS = limits.Limit(16_384, "columns in a worksheet")
_LETTERS = limits.Limit(32_767, "letters in a worksheet's cell")
_ELSEWHERE = "a .csv file can hold it"


def workbook_columns(
    content: bytes, name: str, layout: Layout, sheet: str | None
) -> dict[str, Arrow]:
    comment = b""
    with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(content)) as archive:
        limits.DATA.check(
            sum(part.file_size for part in archive.infolist()), f"{name} is too large"
        )
        comment = archive.comment
    rows = _sheet_in(content, name, sheet)
    size = comment.removeprefix(_SIGNATURE)
    if layout != Layout() or size == comment or not size.isdigit() or not rows:
        return _Worksheet(rows, name, layout).columns()
    _ROWS.check(int(size))
    rows += [[None] * len(rows[0])] * (int(size) + 1 - len(rows))
    return {title or "": list(map(_whole, cells)) for title, *cells in zip(*rows, strict=True)}


def _sheet_in(content: bytes, name: str, wanted: str | None) -> list[list[Any]]:
    import python_calamine as calamine

    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        if wanted is None:
            visible = calamine.SheetVisibleEnum.Visible
            titles = [each.name for each in book.sheets_metadata if each.visible == visible]
        else:
            titles = [each for each in book.sheet_names if each.casefold() == wanted.casefold()]
            if not titles:
                hint = one_of(wanted, book.sheet_names)
                raise MmmError(f"{name} has no sheet {wanted!r}", hint=hint)
        sheets = [book.get_sheet_by_name(title, load_merged_cells=False) for title in titles]
    except calamine.PasswordError:
        raise MmmError(f"{name} needs a password", hint="save a copy without one") from None
    except calamine.CalamineError as error:
        raise MmmError(f"{name} is cut off, damaged or not a workbook ({error})") from None
    if not (filled := [sheet for sheet in sheets if sheet.height]):
        return []
    if len(filled) > 1:
        choices = " or ".join(f"sheet={quote(sheet.name)}" for sheet in filled)
        raise MmmError(f"{name} has {len(filled)} sheets", hint=f"choose one: {choices}")
    return filled[0].to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)


def _whole(cell: Any) -> Any:
    """Excel has only one kind of number."""
    return (
        int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) <= 2**53 else cell
    )


class _Worksheet(Grid):
    """Its lines are the sheet's row numbers."""

    def __init__(self, rows: list[list[Any]], name: str, layout: Layout) -> None:
        super().__init__(name, layout)
        dropped = set(layout.drop)
        spelled = [
            (line, tuple(map(self._spelled, row)))
            for line, row in enumerate(rows, 1)
            if line >= layout.first_line and line not in dropped
        ]
        # Sheets have margins, and a title may reach further than its table.
        columns = zip(*(cells for _, cells in spelled), strict=True)
        used = [at for at, column in enumerate(columns) if any(column)]
        self._rows = [
            Row(line, cells[used[0] : used[-1] + 1]) for line, cells in spelled if any(cells)
        ]

    def rows(self) -> Iterator[Row]:
        return iter(self._rows)

    def _spelled(self, cell: Any) -> str:
        if cell is None:
            return ""
        if isinstance(cell, str):
            return (
                guarded(composed(cell).strip()) if cell.startswith("'") else composed(cell).strip()
            )
        if isinstance(cell, int | float):
            return str(_whole(cell)).lower().replace(".", self.layout.decimal or ".")
        if isinstance(cell, datetime.timedelta):
            minutes, seconds = divmod(round(cell.total_seconds()), 60)
            return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        return str(cell if isinstance(cell, datetime.date | datetime.time) else cell.value)


class _AllDigits(float):
    """XlsxWriter formats a number to 16 digits, and some need 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self))


def workbook_bytes(columns: Columns) -> bytes:
    """Text is stored as text, so none of it is run as a formula."""
    import xlsxwriter

    _ROWS.check(size := max(map(len, columns.values())), _ELSEWHERE)
    _COLUMNS.check(len(columns), _ELSEWHERE)
    book = xlsxwriter.Workbook(out := io.BytesIO(), {"in_memory": True})
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    for place, (title, cells) in enumerate(columns.items()):
        for row, cell in enumerate([title, *cells]):
            _put(sheet, row, place, cell)
    book.close()
    with zipfile.ZipFile(out, "a") as archive:
        archive.comment = _SIGNATURE + str(size).encode()
    return out.getvalue()


def _put(sheet: Any, row: int, column: int, cell: Cell) -> None:
    if isinstance(cell, str):
        _LETTERS.check(len(cell), _ELSEWHERE)
        sheet.write_string(row, column, cell)
    elif isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif cell is not None:
        if abs(cell) > 2**53 if isinstance(cell, int) else math.isinf(cell):
            raise MmmError(f"a worksheet cannot hold the number {cell}", hint=_ELSEWHERE)
        sheet.write_number(row, column, _AllDigits(cell))
