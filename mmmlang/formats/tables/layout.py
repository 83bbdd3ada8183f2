"""What the user has said about a table's file, and the hints that add to it."""

from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from mmmlang.ir.values import quote

Mark = Literal[".", ","]

MOST_LISTED = 12  # lines or cells in a hint


class Row(NamedTuple):
    line: int
    cells: tuple[str, ...]

    @property
    def width(self) -> int:
        return sum(map(bool, self.cells))


class Layout(NamedTuple):
    """These take the place of what would be found in the file."""

    separator: str | None = None
    header: int | Sequence[str] | None = None  # the line of the names, or the names themselves
    drop: Collection[int] = ()
    decimal: Mark | None = None
    missing: Collection[str] = ()
    text: Collection[str] = ()

    @property
    def first_line(self) -> int:
        return self.header if isinstance(self.header, int) else 1

    # A hint repeats what was given before, so that it can replace the argument.

    def dropping(self, lines: Iterable[int]) -> str:
        return _argument("drop", list(map(str, sorted({*self.drop, *lines}))))

    def with_missing(self, cells: Iterable[str]) -> str:
        return _argument("missing", list(map(quote, [*self.missing, *cells])))

    def with_text(self, columns: Iterable[str]) -> str:
        return _argument("text", list(map(quote, [*self.text, *columns])))


def _argument(name: str, values: list[str]) -> str:
    return f"{name}={values[0]}" if len(values) == 1 else f"{name}=[{', '.join(values)}]"
