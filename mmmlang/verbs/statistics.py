"""Statistics."""

import itertools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.errors import MmmError, counted
from mmmlang.ir.arrays import Array, Floats
from mmmlang.registry import verb
from mmmlang.values.arguments import Items, is_number, items, real, whole, wrong
from mmmlang.values.column import Column
from mmmlang.values.columnar.cells import Numbers
from mmmlang.values.columnar.moments import agreed, by_verb, moments_in
from mmmlang.values.containers import values_in
from mmmlang.values.operators import native
from mmmlang.values.table import Ragged
from mmmlang.verbs.arithmetic import column_with_gaps

_LARGEST_WHOLE = 2**62  # past this, numpy's whole numbers could wrap around


def _numbers(values: Any, name: str) -> list[Any]:
    """The items as plain numbers, with None in the gaps."""
    listed = values_in(values)
    if not set(map(type, listed)) <= {int, float, bool, type(None)}:
        listed = list(map(native, listed))
        for value in listed:
            if not isinstance(value, int | float | None):
                hint = f"{name}(flatten(x)) takes them all, and [{name}(own) for own in x] each"
                is_nested = isinstance(value, list | Column | np.ndarray)
                raise wrong(
                    f"each item of {name}()", "a number", value, hint if is_nested else None
                )
    return [value if value == value else None for value in listed]


def _present(values: Any, name: str) -> list[Any]:
    return [number for number in _numbers(values, name) if number is not None]


def _array_in(values: Any) -> Array | None:
    """A column's own array, with 0 in the gaps, if numpy can add it up without wrapping around."""
    if not isinstance(values, Column) or not isinstance(cells := values.cells, Numbers):
        return None
    array = np.where(gaps, 0, cells.array) if (gaps := cells.gaps()).any() else cells.array
    if array.dtype.kind == "f":
        return array.astype(np.float64, copy=False)
    largest = max(int(array.max(initial=0)), -int(array.min(initial=0)))
    return array.astype(np.int64, copy=False) if largest * len(array) < _LARGEST_WHOLE else None


def _fractions(values: Any, name: str) -> Floats:
    """With NaN in the gaps."""
    if isinstance(values := native(values), Column):
        return values.numbers(f"{name}()")
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "biuf":
        return Column.of(values).numbers()
    return np.array(_numbers(values, name), np.float64)


def _at_least(needed: int, values: Any, name: str) -> Floats:
    numbers = _fractions(values, name)
    if len(present := numbers[~np.isnan(numbers)]) < needed:
        raise MmmError(f"{name}() needs at least {'one number' if needed == 1 else 'two numbers'}")
    return present


@verb
@np.errstate(all="ignore")
def sum_(values: Any) -> Any:
    """The total of a list, or of a record's values. Missing values are left out, and true is 1.

    >>> sum([1, 2, 3])
    6
    """
    array = _array_in(values := native(values))
    return sum(_present(values, "sum")) if array is None else array.sum().item()


@verb
@np.errstate(all="ignore")
def mean(values: Any) -> float:
    """The average of a list, or of a record's values. Missing values are left out.

    >>> mean([1, 2])
    1.5
    """
    return float(_at_least(1, values, "mean").mean())


@verb
@np.errstate(all="ignore")
def std(values: Any) -> float:
    """The standard deviation of a sample, which divides by n - 1. Missing values are left out.

    >>> std([1, 2, 3])
    1
    """
    return float(_at_least(2, values, "std").std(ddof=1))


@verb
@np.errstate(all="ignore")
def median(values: Any) -> float:
    """The middle number, or the mean of the middle two. Missing values are left out.

    >>> median([1, 2, 10])
    2
    """
    return float(np.median(_at_least(1, values, "median")))


@verb
@np.errstate(all="ignore")
def quantile(values: Any, share: Any) -> Any:
    """The number that `share` of the values lie below, or one for each of a list of shares.

    It interpolates between neighbours, as numpy, pandas and R do. Missing values are left out.

    >>> quantile([0, 10, 20], [0.25, 0.5])
    [5, 10]
    """
    check = real("a number from 0 to 1, or a list of those", -5e-324, 1)
    is_one = is_number(share := native(share)) or isinstance(share, str)
    shares = [check(each, "share") for each in ([share] if is_one else items(share, "share"))]
    ordered = np.sort(_at_least(1, values, "quantile"))
    places = np.array(shares) * (len(ordered) - 1)
    low, high = ordered[np.floor(places).astype(int)], ordered[np.ceil(places).astype(int)]
    # Beside an infinity, such as log(0), there is nothing to interpolate.
    between = np.where(np.isinf(low), low, low + (high - low) * (places % 1)).tolist()
    return between[0] if is_one else between


def _extreme(choose: Callable[..., Any], values: tuple[Any, ...]) -> Any:
    values = tuple(map(native, values))
    if len(values) > 1 and any(isinstance(value, Column) for value in values):
        hint = f"for each row: [{choose.__name__}(x, 0) for x in t.x]"
        raise MmmError(f"{choose.__name__}() takes a column alone", hint=hint)
    listed = values[0] if len(values) == 1 else values
    if isinstance(listed, Column) and listed.kind != "other":
        listed = [listed.extreme(greatest=choose is max)]
    present = [value for value in values_in(listed) if _is_present(value)]
    if not present:
        raise MmmError(f"{choose.__name__}() needs at least one value")
    if len(present) > 1 and all(isinstance(value, str) for value in present):
        return Column.of(present).extreme(greatest=choose is max)  # dates go by time, as in sort
    try:
        return choose(present)
    except (TypeError, ValueError):
        raise MmmError(f"{choose.__name__}() cannot compare values of different kinds") from None


def _is_present(value: Any) -> bool:
    return value is not None and (not isinstance(value, float | np.floating) or value == value)


@verb
def min_(*values: Any) -> Any:
    """The least of a list, of a record's values, or of several arguments.

    >>> min(3, 1, 2)
    1
    """
    return _extreme(min, values)


@verb
def max_(*values: Any) -> Any:
    """The greatest of a list, of a record's values, or of several arguments.

    >>> max([3, 1, 2])
    3
    """
    return _extreme(max, values)


@verb
def argmax(values: Any) -> Any:
    """The position of the greatest number in a list, or its key in a record. The first wins a tie.

    >>> argmax({a: 0.2, b: 0.8})
    "b"
    """
    if isinstance(values := native(values), Column) and isinstance(values.cells, Numbers):
        rows = np.flatnonzero(~values.gaps())
        best = int(rows[values.cells.array[rows].argmax()]) if len(rows) else None
    else:
        numbers = _numbers(values, "argmax")
        present = (row for row, number in enumerate(numbers) if number is not None)
        best = max(present, key=numbers.__getitem__, default=None)
    if best is None:
        raise MmmError("argmax() needs at least one number")
    return list(values)[best] if isinstance(values, Mapping) else best


def _in_place_of(values: Any, results: list[Any]) -> Any:
    """One result for each item, held as the items were."""
    if isinstance(values, Mapping):
        return dict(zip(values, results, strict=True))
    return (
        Column(Column.of(results).cells, values.labels) if isinstance(values, Column) else results
    )


@verb
@np.errstate(all="ignore")
def cumsum(values: Any) -> Any:
    """The total so far at each item. A missing value stays missing, and the total goes on.

    >>> cumsum([1, 2, none, 3])
    [1, 3, none, 6]
    """
    if isinstance(values := native(values), Ragged):
        totals_by_group = [cumsum(column) for column in values.script_items()]
        return Ragged(Column.joined(totals_by_group), values.offsets) if len(values) else values
    if (array := _array_in(values)) is not None:
        return column_with_gaps(array.cumsum(), values.gaps(), values.labels)
    numbers = _numbers(values, "cumsum")
    totals = itertools.accumulate(0 + (number or 0) for number in numbers)
    pairs = zip(numbers, totals, strict=True)
    return _in_place_of(values, [None if number is None else total for number, total in pairs])


@verb
@np.errstate(all="ignore")
def diff(values: Any) -> Any:
    """Each number less the one before it. Beside a missing value, the difference is missing.

    A list comes back one shorter. A column starts with a gap instead, so it still fits its table.
    Each group starts afresh, and a column of dates or times gives seconds.

    >>> diff([1, 4, 9])
    [3, 5]
    """
    if isinstance(values := native(values), Ragged):
        is_first = np.zeros(len(values.column) + 1, np.bool_)
        is_first[values.offsets] = True
        return Ragged(_changes(values.column, is_first[:-1]), values.offsets)
    if isinstance(values, Column):
        return _changes(values, np.arange(len(values)) == 0)
    changes = _changes_in_list(values)
    return _in_place_of(values, changes) if isinstance(values, Mapping) else changes[1:]


def _changes(column: Column, is_first: Array) -> Column:
    gaps = column.gaps() | np.roll(column.gaps(), 1) | is_first
    if (array := _array_in(column)) is not None:
        return column_with_gaps(array - np.roll(array, 1), gaps, column.labels)
    if not column.is_numeric and (readings := moments_in(column.cells)):
        spans = (np.where(gaps, 0, each.instants - np.roll(each.instants, 1)) for each in readings)
        return column_with_gaps(agreed(spans, column.cells, by_verb) / 1e6, gaps, column.labels)
    changes = zip(_changes_in_list(column), gaps.tolist(), strict=True)
    return Column(Column.of([None if gap else own for own, gap in changes]).cells, column.labels)


def _changes_in_list(values: Any) -> list[Any]:
    pairs = itertools.pairwise([None, *_numbers(values, "diff")])
    return [None if old is None or new is None else new - old for old, new in pairs]


@verb
@np.errstate(all="ignore")
def bins(values: Any, cuts: Any, labels: Items | None = None) -> Any:
    """The bin that each number falls in: its position from 0, or its label.

    `cuts` lists the numbers between bins, and a number on a cut goes above it. A single whole
    number asks for so many bins of equal width. For equally full ones, cut at
    `quantile(values, [1/3, 2/3])`. Missing values stay missing.

    >>> bins([0, 1, 7], [1, 6], ["dry", "wet", "storm"])
    ["dry", "wet", "storm"]
    """
    if isinstance(values := native(values), Ragged):
        return Ragged(bins(values.column, cuts, labels), values.offsets)
    numbers, rows = (
        _fractions(values, "bins"),
        values.labels if isinstance(values, Column) else None,
    )
    edges = _equal_widths(numbers, cuts) if is_number(cuts := native(cuts)) else _rising(cuts)
    found = column_with_gaps(np.searchsorted(edges, numbers, side="right"), np.isnan(numbers), rows)
    if labels is not None:
        if len(named := list(labels)) != len(edges) + 1:
            hint = "there is one bin below the first cut, and one above each"
            message = f"{counted(len(named), 'label')} for {counted(len(edges) + 1, 'bin')}"
            raise MmmError(message, hint=hint)
        positions, codes = found.distinct()
        used = Column.of([None if position is None else named[position] for position in positions])
        found = Column(
            (used.cells.coded() if used.kind == "text" else used.cells).take(codes), rows
        )
    return found if isinstance(values, Column) else _in_place_of(values, found.tolist())


def _equal_widths(numbers: Floats, cuts: Any) -> Floats:
    limits.SYMBOLS.check(wanted := whole(1)(cuts, "a number of bins"))
    finite = numbers[np.isfinite(numbers)]
    if not len(finite) or finite.min() == finite.max():
        raise MmmError("bins() needs two different numbers to find a width", hint="list the cuts")
    return np.linspace(finite.min(), finite.max(), wanted + 1)[1:-1]


def _rising(cuts: Any) -> Floats:
    edges = _fractions(items(cuts, "cuts"), "bins")
    if np.isnan(edges).any() or (edges[1:] <= edges[:-1]).any():
        raise MmmError("each cut must be above the one before", hint="try unique(sort(cuts))")
    return edges
