"""Arithmetic."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from mmmlang import limits
from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Array
from mmmlang.registry import verb
from mmmlang.values.arguments import Whole, is_number, items, wrong
from mmmlang.values.column import Column
from mmmlang.values.columnar.cells import Numbers
from mmmlang.values.fields import ListLike
from mmmlang.values.operators import native
from mmmlang.values.results import Result
from mmmlang.values.shapes import Several, is_several
from mmmlang.values.table import Ragged, Table
from mmmlang.values.tabular.labelled import Labelled

# Gives None where numpy's answer would not be exact. The numbers are then taken one at a time.
OnArray = Callable[[Array], Array | None]
_LIST = (list, tuple, range, np.ndarray, ListLike)


class _Domain(NamedTuple):
    expected: str
    excludes: Callable[[Any], Any]  # takes a number or an array


_ANY = _Domain("a number", lambda _: False)
_NOT_NEGATIVE = _Domain("0 or more", lambda number: number < 0)
_FINITE = _Domain("a finite number", lambda number: abs(number) == math.inf)


class _Function(NamedTuple):
    """A function of a number, taken through whatever holds numbers. Gaps stay gaps."""

    name: str
    on_number: Callable[[Any], Any]
    on_array: OnArray
    domain: _Domain

    def of(self, value: Any) -> Any:
        if is_number(value := native(value)):
            if self.domain.excludes(value):
                raise wrong(f"the argument of {self.name}()", self.domain.expected, value)
            return self.on_number(value)
        if isinstance(value, Column):
            return self._of_column(value)
        if isinstance(value, Ragged):
            return Ragged(self._of_column(value.column), value.offsets)
        if isinstance(value, Labelled) and value.dtype.kind in "iuf":
            flat = self._of_column(Column.of(np.asarray(value).ravel()))
            return value.holding(np.array(flat).reshape(value.shape))
        if isinstance(value, Result):
            fields = {field: value.field(field) for field in value.field_names()}
            return {k: v if isinstance(v, bool) else self.of(v) for k, v in fields.items()}
        if isinstance(value, Table):
            columns = value.as_columns().items()
            return value.with_only({name: self._of_numbers_in(own) for name, own in columns})
        if isinstance(value, Mapping):
            return {key: self._unless_missing(item) for key, item in value.items()}
        if isinstance(value, _LIST):
            results = list(map(self._unless_missing, items(value, self.name)))
            return Several(results) if is_several(value) else results
        expected = "a number, or a list or record of numbers"
        raise wrong(f"the argument of {self.name}()", expected, value)

    def _unless_missing(self, item: Any) -> Any:
        return None if item is None else self.of(item)

    def _of_numbers_in(self, column: Column) -> Column:
        if column.kind == "other":
            return column.map(lambda cell: self.of(cell) if is_number(cell) else cell)
        return self._of_column(column) if column.kind == "number" else column

    def _of_column(self, column: Column) -> Column:
        cells, gaps = column.cells, column.gaps()
        if isinstance(cells, Numbers) and cells.kind == "number" and cells.array.dtype != np.uint64:
            wide = cells.array.astype(float if cells.array.dtype.kind == "f" else int, copy=False)
            array = np.where(gaps, 1, wide) if gaps.any() else wide
            with np.errstate(all="ignore"):
                result = None if np.any(self.domain.excludes(array)) else self.on_array(array)
            if result is not None:
                return column_with_gaps(result, gaps, column.labels)
        return column.map(self.of)


def column_with_gaps(array: Array, gaps: Array, labels: Any) -> Column:
    if array.dtype.kind == "f":
        return Column(Numbers(np.where(gaps, np.nan, array)), labels)
    return Column(Numbers(array, gaps if gaps.any() else None), labels)


def _on_each(
    value: Any,
    name: str,
    on_number: Callable[[Any], Any],
    on_array: OnArray,
    domain: _Domain = _ANY,
) -> Any:
    return _Function(name, on_number, on_array, domain).of(value)


def _if_finite(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda number: function(number) if abs(number) < math.inf else number


def _whole(rounding: Callable[[Array], Array]) -> OnArray:
    def on_array(array: Array) -> Array | None:
        if array.dtype.kind != "f":
            return array
        return rounding(array).astype(np.int64) if (np.abs(array) < 2.0**62).all() else None

    return on_array


def _sizes(array: Array) -> Array | None:
    sizes = np.abs(array)
    return None if (sizes < 0).any() else sizes  # the least whole number has no positive twin


@verb
def abs_(value: Any) -> Any:
    """The size of a number, or of each in a list or record.

    >>> abs(-2)
    2
    """
    return _on_each(value, "abs", abs, _sizes)


@verb
def round_(value: Any, digits: Whole = 0) -> Any:
    """A number rounded to `digits` decimals, or each in a list, record or table.

    A half goes to the even neighbour.

    >>> round([1.26, 2], 1)
    [1.3, 2]
    """
    places = max(digits, -limits.DIGITS.most) or None

    def rounded(number: Any) -> Any:
        return round(number, places) if abs(number) < math.inf else number

    return _on_each(value, "round", rounded, lambda array: _rounded(array, places, rounded))


def _rounded(array: Array, places: int | None, exactly: Callable[[Any], Any]) -> Array | None:
    if places is None:
        return _whole(np.rint)(array)
    if array.dtype.kind != "f":
        return array if places > 0 else None
    if abs(places) > 15:
        return None
    # Scaling can carry a number across a half, so those near one are rounded as a list's would be.
    scaled, result = np.abs(array * 10.0**places), np.round(array, places)
    doubtful = np.abs(scaled % 1 - 0.5) <= scaled * 1e-15
    doubtful |= np.isinf(scaled)
    result[doubtful] = list(map(exactly, array[doubtful].tolist()))
    return result


@verb
def floor(value: Any) -> Any:
    """The whole number at or below a number, or each in a list or record.

    >>> floor([1.7, -1.2])
    [1, -2]
    """
    return _on_each(value, "floor", _if_finite(math.floor), _whole(np.floor))


@verb
def ceil(value: Any) -> Any:
    """The whole number at or above a number, or each in a list or record.

    >>> ceil(1.2)
    2
    """
    return _on_each(value, "ceil", _if_finite(math.ceil), _whole(np.ceil))


@verb
def sqrt(value: Any) -> Any:
    """The square root of a number, or of each in a list or record.

    >>> sqrt(9)
    3
    """
    return _on_each(value, "sqrt", math.sqrt, np.sqrt, _NOT_NEGATIVE)


@verb
def exp(value: Any) -> Any:
    """e to the power of a number, or of each in a list or record.

    >>> exp(0)
    1
    """
    return _on_each(
        value, "exp", lambda x: math.inf if x > 709.78 else math.exp(max(x, -1000)), np.exp
    )


@verb
def log(value: Any, base: Any = math.e) -> Any:
    """The logarithm of a number, or of each in a list or record: natural, unless given a base.

    >>> log(8, 2)
    3
    """
    if not is_number(base) or base <= 0 or base == 1:
        raise wrong("base", "a positive number other than 1", base)

    def logarithm(number: float) -> float:
        if number and base in (2, 10):  # exact on their powers, which a quotient is not
            return math.log2(number) if base == 2 else math.log10(number)
        return (math.log(number) if number else -math.inf) / math.log(base)

    def logarithms(array: Array) -> Array:
        exact = {2: np.log2, 10: np.log10}.get(base)
        return np.asarray(exact(array) if exact else np.log(array) / math.log(base))

    return _on_each(value, "log", logarithm, logarithms, _NOT_NEGATIVE)


@verb
def sin(value: Any) -> Any:
    """The sine of an angle in radians, or of each in a list or record.

    >>> sin(0)
    0
    """
    return _on_each(value, "sin", math.sin, np.sin, _FINITE)


@verb
def cos(value: Any) -> Any:
    """The cosine of an angle in radians, or of each in a list or record.

    >>> cos(0)
    1
    """
    return _on_each(value, "cos", math.cos, np.cos, _FINITE)


@verb
def atan2(y: Any, x: Any) -> Any:
    """The angle of the point (x, y) in radians, from -pi to pi. Lists go item by item.

    >>> atan2(0, -1) |> round(4)
    3.1416
    """
    sides = native(y), native(x)
    if all(map(is_number, sides)):
        return math.atan2(*sides)
    if isinstance(y, Ragged) and isinstance(x, Ragged) and np.array_equal(y.offsets, x.offsets):
        return Ragged(atan2(y.column, x.column), y.offsets)
    for side in sides:
        if not is_number(side) and not isinstance(side, _LIST):
            raise wrong("each argument of atan2()", "a number or a list of numbers", side)
    if len({len(side) for side in sides if not is_number(side)}) > 1:
        raise MmmError(f"y has {len(sides[0]):,} numbers, but x has {len(sides[1]):,}")
    arrays = [float(s) if is_number(s) else Column.of(s).numbers("atan2()") for s in sides]
    angles = Numbers(np.arctan2(arrays[0], arrays[1]))
    columns = [side for side in sides if isinstance(side, Column)]
    return Column(angles, columns[0].labels) if columns else angles.tolist()
