"""The ways in which a cell can spell a number."""

import math
import re

import pyarrow as pa

from mmmlang.formats.tables.buffers import Arrow
from mmmlang.formats.tables.layout import Mark
from mmmlang.ir.values import number_in

Number = int | float

NOT_AVAILABLE = {"na", "n/a", "nan", "null", "none", "#n/a", "<na>"}  # in any case
LEADING_ZERO = re.compile(r"[+-]?0[0-9]+")
SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|#{3,}|Err:\d+")
DRESSED_NUMBER = re.compile(r"[-+(<>~'$€£¥ ]*\d[\d.,\s]*[-%)$€£¥]*")

_INFINITE = {"inf": math.inf, "-inf": -math.inf}
_ADDRESS = r"[0-9]+(?:\.[12][0-9][0-9]){3}$"  # 192.168.100.200 is not a number
# An ordinary space groups digits only beside decimal commas: elsewhere 60 100 is a chord.
_GROUPED = {
    mark: re.compile(
        rf"(?!{_ADDRESS})[+-]?[1-9]\d{{0,2}}([{others}'\u2019\xa0\u202f])"
        rf"\d{{3}}(\1\d{{3}})*([{mark}]\d*)?"
    )
    for mark, others in {".": ",", ",": ". "}.items()
}
_PLAIN_WHOLE = r"^-?(0|[1-9]\d{0,17}|[1-8]\d{18})$"  # these fit 64 bits
_PLAIN_FRACTION = r"^-?\d{1,15}([MARK]\d+|([MARK]\d+)?[eE][-+]?\d\d?)$"


def number_of(cell: str, mark: Mark) -> Number | None:
    """The number that `cell` spells where `mark` is the decimal mark."""
    if cell.isdigit() and cell[0] != "0":
        return number_in(cell)
    cell = cell.replace("\u2212", "-")
    if grouped := _GROUPED[mark].fullmatch(cell):
        cell = cell.replace(grouped[1], "")
    elif LEADING_ZERO.fullmatch(cell) or (mark == "," and "." in cell):
        return None
    number = number_in(cell.replace(mark, "."))
    return _INFINITE.get(cell.lower()) if number is None else number


def percentage_of(cell: str, mark: Mark) -> Number | None:
    """The point is moved, since dividing would make 0.7% 0.006999999999999999."""
    if not cell.endswith("%") or (number := number_of(cell[:-1].rstrip(), mark)) is None:
        return None
    digits, _, exponent = repr(number).partition("e")
    return number_in(f"{digits}e{int(exponent or 0) - 2}")


def plain_numbers(cells: Arrow, mark: Mark) -> list[Number | None]:
    """What `number_of` gives for each cell with the usual spelling, and None for the others."""
    from pyarrow import compute

    def spelled_as(pattern: str, texts: Arrow, kind: str) -> Arrow:
        matches = compute.match_substring_regex(cells, pattern.replace("MARK", mark))
        return compute.if_else(matches, texts, nothing).cast(kind)

    nothing = pa.nulls(len(cells), cells.type)
    wholes = spelled_as(_PLAIN_WHOLE, cells, "int64")
    if not wholes.null_count:
        return list(wholes.to_pylist())
    pointed = cells if mark == "." else compute.replace_substring(cells, ",", ".")
    numbers: list[Number | None] = spelled_as(_PLAIN_FRACTION, pointed, "float64").to_pylist()
    rows = compute.indices_nonzero(wholes.is_valid()).to_pylist()
    for row, whole in zip(rows, wholes.drop_null().to_pylist(), strict=True):
        numbers[row] = whole
    return numbers
