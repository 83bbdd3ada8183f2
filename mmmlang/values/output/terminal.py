"""Values drawn for a terminal: to its width, and in colour unless NO_COLOR is set."""

import os
import shutil
import sys
import textwrap
from collections.abc import Mapping
from typing import Any, NamedTuple, TextIO

import numpy as np

from mmmlang.errors import counted
from mmmlang.values.display import (
    abridged,
    column_texts,
    cut,
    ends_of,
    has_named_columns,
    is_distribution,
    literal,
    show,
    widened,
    width_of,
)
from mmmlang.values.fields import HasFields, ListLike
from mmmlang.values.outline import is_matrix, is_series, sections
from mmmlang.values.table import ShownAsTable, Table

_STYLES = {"bold": "1", "dim": "2", "red": "1;31", "cyan": "36"}
_EIGHTHS = " ▏▎▍▌▋▊▉"
_LONGEST_BAR = 40
_LINES_OF_A_LIST = 4
_MOST_SECTIONS = 6


class Terminal(NamedTuple):
    width: int = 80
    colour: bool = False
    height: int | None = None  # the most rows that a value takes; None shows all of it

    @staticmethod
    def attached(stream: TextIO | None = None) -> "Terminal | None":
        """The terminal behind `stream`, or standard output, if there is one."""
        if not (stream or sys.stdout).isatty():
            return None
        colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        return Terminal(max(shutil.get_terminal_size().columns, 20), colour)

    def styled(self, text: str, style: str) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self.colour and text else text

    def drawn(self, value: Any) -> str:
        if isinstance(value, ShownAsTable):
            return "\n".join(filter(None, [value.caption(), self._table(value.as_table())]))
        if isinstance(value, HasFields) and value.is_source:
            return self._model(repr(value))
        if has_named_columns(value):
            return self._table(value.as_table())
        if is_distribution(value):
            return self._bars(value)
        if is_series(value):
            return self._table(Table(value))
        if parts := sections(value):
            return self._sections(parts)
        if is_matrix(value):
            return self._matrix(value)
        if self.height is None:
            return show(value)
        room = self.width * _LINES_OF_A_LIST
        if isinstance(value, str):
            return abridged(value, room)
        if isinstance(value, list | tuple | np.ndarray | ListLike | Mapping):
            text = abridged(value, room)
            return textwrap.fill(text, self.width, subsequent_indent=" ", break_on_hyphens=False)
        return "\n".join(self._shortened(literal(value).split("\n")))

    def _sections(self, parts: dict[str, Any]) -> str:
        shown = list(parts)[: self.height and _MOST_SECTIONS]
        drawn = [f"{self.styled(name, 'bold')}\n{self.drawn(parts[name])}" for name in shown]
        if len(shown) < len(parts):
            drawn.append(self._omitted(len(parts) - len(shown), "part"))
        return "\n".join(drawn)

    def _table(self, table: Table) -> str:
        shown = table.rows(ends_of(len(table), self.height)) if self.height else table
        columns = [column_texts(name, cells) for name, cells in shown.as_dict().items()]
        return self._columns(columns, len(table))

    def _matrix(self, matrix: Any) -> str:
        if not matrix.size:
            return literal(matrix)
        rows = ends_of(len(matrix), self.height)
        kept = ends_of(matrix.shape[1], self.height)
        columns = [column_texts(str(j), matrix[rows, j].tolist()) for j in kept]
        text = self._columns([column_texts("", rows), *columns], len(matrix))
        whole = len(kept) == matrix.shape[1]
        return text if whole else f"{text}\n{self._omitted(matrix.shape[1] - len(kept), 'column')}"

    def _columns(self, columns: list[list[str]], length: int) -> str:
        """Columns that do not fit go on in a block below."""
        blocks: list[list[list[str]]] = []
        room = 0
        for column in columns:
            if (needed := width_of(column[0])) > room:
                blocks.append([])
                room = self.width
            blocks[-1].append(column)
            room -= needed + 2
        drawn = []
        for block in blocks:
            heading, *rows = ("  ".join(row).rstrip() for row in zip(*block, strict=True))
            if self.height:
                rows = [cut(row, self.width) for row in rows]
            if len(rows) < length:
                rows.insert(len(rows) // 2, self._omitted(length - len(rows), "row"))
            drawn.append("\n".join([self.styled(heading, "bold"), *rows]))
        return "\n\n".join(drawn)

    def _bars(self, shares: Mapping[Any, float]) -> str:
        keys = list(shares)
        if self.height and len(keys) > self.height:
            keys = sorted(keys, key=shares.__getitem__, reverse=True)[: self.height]
        labels = [cut(_label(key), self.width // 3) for key in keys]
        numbers = [format(shares[key], ".0e" if 0 < shares[key] < 5e-5 else ".4f") for key in keys]
        widest = max(map(width_of, labels))
        eighths = 8 * min(_LONGEST_BAR, self.width - widest - 11) / max(shares.values())
        lines = []
        for key, label, number in zip(keys, labels, numbers, strict=True):
            full, part = divmod(round(shares[key] * eighths), 8)
            bar = self.styled(("█" * full + _EIGHTHS[part]).rstrip(), "cyan")
            lines.append(f"{widened(label, widest)}  {number:>6}  {bar}".rstrip())
        if len(keys) < len(shares):
            lines.append(self._omitted(len(shares) - len(keys), "value"))
        return "\n".join(lines)

    def _model(self, text: str) -> str:
        lines = self._shortened(text.split("\n"))
        if not self.colour:
            return "\n".join(lines)
        from pygments import highlight
        from pygments.formatters.terminal import TerminalFormatter

        from mmmlang.syntax.lexer import MmmLexer

        formatter = TerminalFormatter(bg="light")
        return highlight("\n".join(lines), MmmLexer(), formatter).removesuffix("\n")

    def _shortened(self, lines: list[str]) -> list[str]:
        if self.height is None:
            return lines
        room = self.width * (_LINES_OF_A_LIST if len(lines) == 1 else 2)
        kept = [_cut_between_groups(lines[i], room) for i in ends_of(len(lines), self.height)]
        if len(kept) < len(lines):
            kept.insert(len(kept) // 2, f"  # ... {counted(len(lines) - len(kept), 'more line')}")
        return kept

    def _omitted(self, number: int, noun: str) -> str:
        return self.styled(f"... {counted(number, f'more {noun}')}", "dim")


def _label(key: Any) -> str:
    """Quotes show a key that would be invisible, such as a space."""
    plain = isinstance(key, str) and key and key == key.strip() and key.isprintable()
    return str(key) if plain else literal(key)


def _cut_between_groups(line: str, room: int) -> str:
    if len(line) <= room:
        return line
    kept = line[:room]
    return kept[: max(kept.rfind("}"), kept.rfind("|")) + 1 or room] + (
        "...}" if kept.rfind("|") > kept.rfind("}") else " ..."
    )
