"""CSV files as columns. Arrow splits them, and Python's csv looks at their first rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.csv

from mmmlang import limits
from mmmlang.errors import MmmError
from mmmlang.formats.encodings import as_utf8
from mmmlang.formats.tables import quotes
from mmmlang.formats.tables.buffers import Texts, strings_of
from mmmlang.formats.tables.cells import STATED_GAP, trimmed
from mmmlang.formats.tables.grid import PROBED_ROWS, Grid
from mmmlang.formats.tables.layout import Layout, Row

_SEPARATORS = ",;\t|"
_PROBED_BYTES = 100_000
_BLOCK = 1 << 20  # the fewest bytes that Arrow gives to one thread
_MOST_BLOCKS = 32  # more and smaller ones leave holes in memory


def split_by_arrow(
    content: bytes | memoryview,
    size: int,
    separator: str,
    *,
    has_quotes: bool,
    gaps: Collection[str] = (),
    longest_row: int = 0,
) -> list[Texts]:
    """Rows of `size` cells as columns of text, with nulls for `gaps` that are not in quotes."""
    names = list(map(str, range(size)))
    block = max(_BLOCK, len(content) // _MOST_BLOCKS, longest_row)
    table = pyarrow.csv.read_csv(
        pa.py_buffer(content),
        pyarrow.csv.ReadOptions(
            column_names=names, block_size=block, use_threads=len(content) > block
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator, quote_char=has_quotes and '"', newlines_in_values=has_quotes
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            check_utf8=False,
            null_values=list(gaps),
            strings_can_be_null=bool(gaps),
            quoted_strings_can_be_null=False,
        ),
    )
    return list(table.columns)


class Delimited(Grid):
    """A large file is let go once it is split, and `load` gives it again to place a fault."""

    def __init__(
        self,
        content: bytes,
        load: Callable[[], bytes],
        name: str,
        layout: Layout,
        encoding: str | None,
        usual: str,
    ) -> None:
        super().__init__(name, layout)
        self._load: Callable[[], bytes] = lambda: as_utf8(load(), name, encoding)
        content = as_utf8(content, name, encoding)
        stated = re.match(rb"sep=([!#-~\t])\n", content)  # a first line that is meant for Excel
        self._first_line = max(layout.first_line, 2 if stated else 1)
        start = _after_lines(content, self._first_line - 1)
        head = content[start : start + _PROBED_BYTES].decode(errors="ignore")
        self.separator = layout.separator or (
            stated[1].decode() if stated else _separator_of(head, usual)
        )
        self._has_quotes = b'"' in content and not (
            self.separator == "\t" and quotes.are_text(content)
        )
        # R puts its names and text in quotes, and writes a gap as a bare NA.
        self._is_from_r = self._has_quotes and bool(re.match(r'".*"\n(?s:.*)"', head))
        self._content: bytes | None = self._blanked(content)

    def _blanked(self, content: bytes) -> bytes:
        """With nothing on the lines that are dropped or above the header."""
        if self._first_line == 1 and not self.layout.drop:
            return content
        line, whole = self._first_line, memoryview(content)
        start = _after_lines(content, line - 1)
        pieces: list[bytes | memoryview] = [b"\n" * content.count(b"\n", 0, start)]
        for dropped in sorted(self.layout.drop):
            if dropped >= line:
                end = _after_lines(content, dropped - line, start)
                length = self._lines_in_row(content, end)
                pieces += [whole[start:end], b"\n" * length]
                line, start = dropped + length, _after_lines(content, length, end)
        return b"".join([*pieces, whole[start:]])

    def _lines_in_row(self, content: bytes, start: int) -> int:
        reader = self._reader(_lines_of(content, start))
        try:
            next(reader, None)
        except csv.Error:
            return 1
        return int(reader.line_num)

    def _reader(self, lines: Iterable[str]) -> Any:
        csv.field_size_limit(max(csv.field_size_limit(), limits.LIST.most))
        if not self._has_quotes:
            return csv.reader(lines, delimiter=self.separator, quoting=csv.QUOTE_NONE)
        # csv allows spaces before an opening quote, but not after a closing one.
        between = re.escape(self.separator)
        padding = re.compile(rf'(?:^|(?<={between}))( *"(?:[^"]|"")*+") +(?={between}|$)')
        lines = (padding.sub(r"\1", line) if '" ' in line else line for line in lines)
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)

    def rows(self) -> Iterator[Row]:
        """A quoted empty cell alone on its line is not blank."""
        if self._content is None:
            self._content = self._blanked(self._load())
        line, has_begun, last = 1, False, ""
        reader = self._reader((last := each) for each in _lines_of(self._content))
        try:
            for row in reader:
                cells = tuple(map(str.strip, row))
                if any(cells) or (cells == ("",) and has_begun and '"' in last):
                    has_begun = True
                    yield Row(line, cells)
                line = reader.line_num + 1
        except csv.Error as error:
            hint = "look for a quote that is never closed, or one inside a cell that is not doubled"
            raise MmmError(f"cannot read {self.name} at line {line}: {error}", hint=hint) from None

    def texts(self, header: Row, first_line: int) -> list[Texts]:
        """Arrow takes only even rows with regular quotes. Others are tidied, or refused, by row."""
        texts = self._split(len(header.cells), first_line) or super().texts(header, first_line)
        if len(self._content or b"") > _BLOCK:
            self._content = None
        return texts

    def _split(self, size: int, first_line: int) -> list[Texts] | None:
        content = self._content or b""
        if size == 1:  # Arrow would take a line of spaces for an empty cell
            content = re.sub(rb"\n[ \t]+(?![^\n])", b"\n", content)
        body = memoryview(content)[_after_lines(content, first_line - 1) :]
        if not self.separator.isascii() or (
            self._has_quotes and not quotes.are_regular(body, self.separator)
        ):
            return None
        gaps = ["NA"] if self._is_from_r else []
        try:
            texts = split_by_arrow(
                body, size, self.separator, has_quotes=self._has_quotes, gaps=gaps
            )
        except pa.ArrowInvalid:
            return None
        gap = strings_of([STATED_GAP])[0]
        return [trimmed(each.fill_null(gap) if each.null_count else each) for each in texts]


def _lines_of(content: bytes, start: int = 0) -> Iterable[str]:
    (file := io.BytesIO(content)).seek(start)
    return map(bytes.decode, file)


def _after_lines(content: bytes, count: int, start: int = 0) -> int:
    found = re.compile(rb"(?:.*+\n){%d}+" % min(count, len(content))).match(content, start)
    return found.end() if found else len(content)


def _separator_of(head: str, usual: str) -> str:
    """The separator that splits most of the first lines into the same number of cells."""
    unquoted = re.sub(r'(?<![^\n,;\t| ])"(?:[^"]|"")*+"(?![^\n,;\t| ])', '""', head)
    lines = [line for line in unquoted.split("\n") if line.strip()][:PROBED_ROWS]
    first = lines[0] if lines else ""
    is_one_column = "\t" not in head and not set(first) & set(_SEPARATORS)
    if usual == "\t" and ("\t" in first or is_one_column):
        return usual

    def agreement(separator: str) -> tuple[int, bool]:
        widths = Counter(line.count(separator) for line in lines)
        # On a tie, the commas are the more likely to stand inside cells.
        return max((n for width, n in widths.items() if width), default=0), separator in ";\t"

    best = max(_SEPARATORS, key=agreement)
    if best == "|" and "|" not in first:
        return ","
    return (
        best if agreement(best)[0] >= min(len(lines) / 2 + 0.5, 2 if best != "|" else 50) else ","
    )
