"""Gives a column one type in all the files of a folder."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from mmmlang.errors import MmmError
from mmmlang.formats.tables.layout import Layout
from mmmlang.formats.tables.numerals import NOT_AVAILABLE, SPREADSHEET_ERROR
from mmmlang.values.column import Column
from mmmlang.values.table import Table

_TINY = 256  # cells
_MOST_KEPT = 10_000  # tables


class _Seen(NamedTuple):
    path: Path
    name: str  # as this file spells it
    kind: str  # number, text, or gaps for nothing but NA and its like
    marks: list[str]  # all its cells, if they are such as "-" and #DIV/0!


class AlikeTables:
    """Reads each file of a folder. Where one has text in a column, the others' numbers are text."""

    def __init__(
        self, paths: Sequence[Path], read: Callable[..., Any], layout: Layout | None
    ) -> None:
        """`read` takes a path and `text=`. With no `layout`, the files state their own types."""
        self._paths, self._read, self._layout = paths, read, layout
        self._kept: dict[Path, tuple[tuple[int, ...], Table]] = {}

    def __call__(self, path: Path) -> Any:
        changed = self._changes.get(path, [])
        text = [seen.name for seen in changed if seen.kind == "number"]
        table = self._read(path, text=text) if text else self._as_it_is(path)
        if gaps := [seen.name for seen in changed if seen.kind == "gaps"]:
            return Table(table.as_columns() | {name: [None] * len(table) for name in gaps})
        return table

    def _as_it_is(self, path: Path) -> Any:
        """A tiny table costs more to read than to keep, so it is kept until its file changes."""
        try:
            status = path.stat()
        except OSError:
            return self._read(path, text=[])  # which says what is wrong
        stamp = (status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
        if path in self._kept and self._kept[path][0] == stamp:
            return self._kept[path][1]
        table = self._read(path, text=[])
        is_tiny = isinstance(table, Table) and len(table) * len(table.as_columns()) <= _TINY
        if is_tiny and status.st_size <= _TINY * 16 and len(self._kept) < _MOST_KEPT:
            self._kept[path] = stamp, table
        return table

    @cached_property
    def _changes(self) -> dict[Path, list[_Seen]]:
        """The columns that each file must read otherwise than it would alone."""
        columns: dict[str, list[_Seen]] = {}
        for path in self._paths if len(self._paths) > 1 else ():
            if not isinstance(table := self._as_it_is(path), Table):
                return {}
            for name, column in table.as_columns().items():
                if seen := _seen(path, name, column):
                    columns.setdefault(name.casefold(), []).append(seen)
        changes: dict[Path, list[_Seen]] = {}
        for files in columns.values():
            for seen in self._odd_ones(files):
                changes.setdefault(seen.path, []).append(seen)
        return changes

    def _odd_ones(self, files: list[_Seen]) -> list[_Seen]:
        numbers, texts, gaps = (
            [s for s in files if s.kind == k] for k in ("number", "text", "gaps")
        )
        if not numbers:
            return []
        if not texts:
            return gaps
        if self._layout is not None and not all(seen.marks for seen in texts):
            return numbers
        name, hint = texts[0].name, None
        if self._layout is not None:
            marks = dict.fromkeys(mark for seen in texts for mark in seen.marks)
            hint = f"give {self._layout.with_missing(marks)} for gaps, "
            hint += f"or {self._layout.with_text([name])}"
        problem = f"column {name!r} is numbers in {numbers[0].path}, but text in {texts[0].path}"
        raise MmmError(problem, hint=hint)


def _seen(path: Path, name: str, column: Column) -> _Seen | None:
    if column.kind not in ("number", "text") or column.gaps().all():
        return None
    if column.kind == "number":
        return _Seen(path, name, "number", [])
    if _is_word(column[int(column.gaps().argmin())]):  # the usual case, without going further
        return _Seen(path, name, "text", [])
    cells = [cell for cell in column.distinct()[0] if cell and cell.lower() not in NOT_AVAILABLE]
    return _Seen(
        path, name, "text" if cells else "gaps", [] if any(map(_is_word, cells)) else cells
    )


def _is_word(cell: str) -> bool:
    is_mark = cell.lower() in NOT_AVAILABLE or SPREADSHEET_ERROR.fullmatch(cell)
    return not is_mark and any(map(str.isalnum, cell))
