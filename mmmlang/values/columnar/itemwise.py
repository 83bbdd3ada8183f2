"""Arithmetic and comparison, item by item. Each side is a column's cells, or one value."""

import contextlib
import datetime
import functools
import itertools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.errors import MmmError, counted
from mmmlang.formats.dates import SECOND, Moments, is_moment, shape_of
from mmmlang.ir.arrays import Array, Flags
from mmmlang.values.columnar.cells import Cells, Coded, Numbers, cells_of_list
from mmmlang.values.columnar.moments import agreed, by_verb, moments_in
from mmmlang.values.display import describe

ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
    "//": operator.floordiv, "%": operator.mod, "**": operator.pow,
}  # fmt: skip
COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le,
    ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
_CONTENTS = {
    "number": "numbers", "flag": "true and false", "text": "text", "time": "dates",
    "other": "mixed values",
}  # fmt: skip
_NUMERIC = {"number", "flag"}


class _Sides:
    """The two sides of an operator. One value is held as one cell, which numpy repeats."""

    def __init__(self, symbol: str, left: Any, right: Any) -> None:
        self.symbol, self.given = symbol, (left, right)
        sizes = [len(side) for side in self.given if isinstance(side, Cells)]
        if sizes[0] != sizes[-1]:
            raise MmmError(
                f"cannot use {symbol} on columns of {counted(sizes[0], 'item')} and {sizes[1]:,}",
                hint="concat(a, b) puts one after the other" if symbol == "+" else None,
            )
        self.size = sizes[0]
        self.left, self.right = (
            side if isinstance(side, Cells) else cells_of_list([side]) for side in self.given
        )
        self.kinds = {self.left.kind, self.right.kind}

    def gaps(self) -> Flags:
        return np.asarray(self.left.gaps() | self.right.gaps())

    def each(self, apply: Callable[[Any, Any], Any]) -> list[Any]:
        """The slow way, which works on any values."""
        lefts, rights = (
            side.tolist() if isinstance(side, Cells) else [side] * self.size for side in self.given
        )
        pairs = zip(lefts, rights, strict=True)
        try:
            return [None if a is None or b is None else apply(a, b) for a, b in pairs]
        except (TypeError, ValueError):
            raise self.refusal() from None

    def refusal(self, hint: str | None = None) -> MmmError:
        left, right = (
            f"a column of {_CONTENTS[side.kind]}" if isinstance(side, Cells) else describe(side)
            for side in self.given
        )
        return MmmError(f"cannot use {self.symbol} on {left} and {right}", hint=hint)


def calculated(symbol: str, left: Any, right: Any) -> Cells:
    """A gap on either side gives a gap, and so does a result that is not a number, such as 0/0."""
    sides = _Sides(symbol, left, right)
    if left is None or right is None:
        raise sides.refusal()
    if sides.kinds <= _NUMERIC:
        return _arithmetic(sides)
    if symbol == "+" and sides.kinds <= {"text", "time"}:
        sizes = sides.each(lambda left, right: len(left) + len(right))
        limits.LIST.check(max(filter(None, sizes), default=0))
        return cells_of_list(sides.each(operator.add))
    if symbol == "-" and (spans := _on_moments(sides, operator.sub)) is not None:
        return Numbers(np.where(sides.gaps(), np.nan, spans / SECOND))
    raise sides.refusal()


def _arithmetic(sides: _Sides) -> Numbers:
    apply, left, right = ARITHMETIC[sides.symbol], _array(sides.left), _array(sides.right)
    gaps = sides.gaps()
    with np.errstate(all="ignore"):
        fractions = apply(left.astype(np.float64, copy=False), right.astype(np.float64, copy=False))
        is_whole = left.dtype.kind == right.dtype.kind == "i" and sides.symbol != "/"
        is_whole = is_whole and not (sides.symbol == "**" and (right < 0).any())
        # numpy's whole numbers wrap around, so a result that is too large stays a fraction.
        if is_whole and ((np.abs(fractions) < 2.0**63 - 2048) | gaps).all():
            return Numbers(apply(left, right), gaps if gaps.any() else None)
    fractions[gaps] = np.nan
    return Numbers(fractions)


def _array(cells: Cells) -> Array:
    if isinstance(cells, Numbers):
        return cells.array.astype(np.int64 if np.can_cast(cells.array, np.int64) else np.float64)
    try:
        return np.array(cells.tolist(), np.float64)
    except OverflowError:
        raise MmmError("a number is too large for a column") from None


def compared(symbol: str, left: Any, right: Any) -> Flags:
    """A gap is unequal to everything but `none`, and neither less nor greater."""
    if symbol == "!=":
        return ~compared("==", left, right)
    sides = _Sides(symbol, left, right)
    if left is None or right is None:
        if symbol != "==":
            raise sides.refusal()
        return np.asarray(sides.left.gaps() & sides.right.gaps())
    return np.asarray(_comparison(sides, COMPARISONS[symbol]) & ~sides.gaps())


def _comparison(sides: _Sides, compare: Callable[[Any, Any], Any]) -> Flags:
    left, right = sides.left, sides.right
    if isinstance(left, Numbers) and isinstance(right, Numbers):
        return np.asarray(compare(left.array, right.array))
    if sides.symbol == "==":
        with contextlib.suppress(MmmError):  # faulty dates can still be equal as texts
            if (flags := _on_moments(sides, compare)) is not None:
                return flags
    elif (flags := _on_moments(sides, compare)) is not None:
        return flags
    if sides.kinds == {"text"} and isinstance(value := sides.given[1], str):
        coded: Coded = left.coded()
        each = map(compare, coded.distinct.tolist(), itertools.repeat(value))
        return coded.by_row(np.fromiter(each, np.bool_), False)
    return np.array(sides.each(compare), np.bool_)


def _on_moments(sides: _Sides, apply: Callable[[Any, Any], Any]) -> Array | None:
    """`apply` to the moments on the two sides, if they hold dates."""
    if sides.kinds & _NUMERIC:
        return None
    left, right = sides.left, sides.right
    is_equality, value = sides.symbol == "==", sides.given[1]
    if is_equality and isinstance(value, str) and not is_moment(value):
        return None
    if not (lefts := moments_in(left)):
        return None
    if isinstance(value, str) and shape_of(value) == "0000":
        right = cells_of_list([f"{value}-01-01"])
    if not (rights := moments_in(right)) or lefts[0].has_date != rights[0].has_date:
        example = '"2024-03-15"' if lefts[0].has_date else '"09:05"'
        raise sides.refusal(f"the column holds dates or times; give one such as {example}")
    pairs = list(itertools.product(lefts, rights))
    pairs = [(a, b) for a, b in pairs if a.order == b.order] or pairs
    gaps = sides.gaps()
    results = (apply(*_on_one_clock(a, b)) * ~gaps for a, b in pairs)
    return agreed(results, left if len(lefts) > 1 else right, by_verb)


def _on_one_clock(left: Moments, right: Moments) -> tuple[Array, Array]:
    """A time without a zone is in the zone of the other."""
    if left.ahead is None or right.ahead is None:
        return left.on_the_clock, right.on_the_clock
    return left.instants, right.instants


def texts_compared(symbol: str, left: str, right: str) -> bool:
    """Two dates go by time, and any other texts by their letters."""
    compare = COMPARISONS[symbol]
    if not (is_moment(left) and is_moment(right)):
        return bool(compare(left, right))
    with contextlib.suppress(ValueError, TypeError):  # most are ISO, for which this is far faster
        return bool(compare(*map(datetime.datetime.fromisoformat, (left, right))))
    return _dates_compared(symbol, left, right)


@functools.lru_cache(maxsize=4096)
def _dates_compared(symbol: str, left: str, right: str) -> bool:
    return bool(compared(symbol, cells_of_list([left]), right)[0])
