"""Columns: what a table gives, or an array or a series from Python."""

import datetime
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from mmmlang.errors import MmmError, counted
from mmmlang.ir.arrays import Array, Flags, Floats, Ints, read_only
from mmmlang.values.columnar.arrow import cells_of_arrow
from mmmlang.values.columnar.cells import (
    GAP,
    Cells,
    Coded,
    Kind,
    Numbers,
    Rows,
    Times,
    cells_joined,
    cells_of_array,
    cells_of_list,
    objects_of,
    plain_cell,
)
from mmmlang.values.columnar.dataframes import dates_index, series_of
from mmmlang.values.columnar.itemwise import calculated, compared
from mmmlang.values.columnar.ordering import extreme_row
from mmmlang.values.display import describe
from mmmlang.values.fields import ListLike

_MIRRORED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_LISTS = (list, tuple, range)
_OPERANDS = (*_LISTS, ListLike, int, float, str, np.generic, datetime.date, type(None))


def _operator(symbol: str, reflected: bool = False) -> Callable[["Column", Any], Any]:
    def apply(column: "Column", other: Any) -> Any:
        if isinstance(other, np.ndarray) and other.ndim:
            other = Column.of(other)
        if not isinstance(other, _OPERANDS):
            return NotImplemented
        return itemwise(symbol, other, column) if reflected else itemwise(symbol, column, other)

    return apply


class Column(ListLike):
    """Reads like a list, with None in its gaps, and cannot be changed.

    Arithmetic and comparison go item by item, except that it equals a list or not as a whole.
    """

    noun = "a column"

    def __init__(self, cells: Cells, labels: Any = None) -> None:
        """`labels` names the rows: a pandas index, or the dates of the column's table."""
        self.cells, self.labels = cells, labels

    @staticmethod
    def of(values: Iterable[Any]) -> "Column":
        """From a list, a numpy array, or an Arrow array or chunked array."""
        if isinstance(values, Column):
            return values
        if isinstance(values, np.ndarray):
            return Column(cells_of_array(values))
        if type(values).__module__.startswith("pyarrow"):
            return Column(cells_of_arrow(values))
        return Column(cells_of_list(list(values)))

    @staticmethod
    def joined(columns: Sequence["Column"]) -> "Column":
        """One after another."""
        return Column(cells_joined([column.cells for column in columns]))

    @property
    def kind(self) -> Kind:
        return self.cells.kind

    @property
    def is_numeric(self) -> bool:
        """Whether it holds only numbers, or only true and false, apart from gaps."""
        return self.kind in ("number", "flag")

    def tolist(self) -> list[Any]:
        return self.cells.tolist()

    def gaps(self) -> Flags:
        return self.cells.gaps()

    def numbers(self, name: str = "the column") -> Floats:
        """As fractions, with NaN in the gaps."""
        if isinstance(cells := self.cells, Numbers):
            numbers = cells.array.astype(np.float64, copy=cells.missing is not None)
            if cells.missing is not None:
                numbers[cells.missing] = np.nan
            return read_only(numbers)
        values = self.tolist()
        for value in () if self.is_numeric else values:
            if not isinstance(value, int | float | None):
                raise MmmError(f"each item of {name} must be a number, not {describe(value)}")
        return np.array(values, np.float64)

    def distinct(self) -> tuple[list[Any], Ints]:
        """The values that occur, in no set order, and which of them each cell is. A gap is None."""
        coded = self.cells.coded().trimmed()
        values, gaps = coded.distinct.tolist(), coded.gaps()
        if not gaps.any():
            return values, read_only(coded.codes)
        return [*values, None], np.where(gaps, len(values), coded.codes)

    def map(self, function: Callable[[Any], Any]) -> "Column":
        """`function` of each cell, called once for each distinct text. Gaps stay gaps."""
        if self.kind not in ("text", "time"):
            mapped = [None if cell is None else function(cell) for cell in self]
            return Column(cells_of_list(mapped), self.labels)
        coded = self.cells.coded().trimmed()
        results = cells_of_list([*map(function, coded.distinct.tolist()), None])
        if results.kind == "text":
            merged = results.coded()
            return Column(Coded(merged.distinct, coded.by_row(merged.codes[:-1], GAP)), self.labels)
        if isinstance(results, Numbers) and not results.gaps()[:-1].any() and not self.gaps().any():
            results = Numbers(results.array)
        return Column(results.take(coded.codes), self.labels)

    def extreme(self, greatest: bool) -> Any:
        """The least or greatest cell in the order of `sort`, or None if there are only gaps."""
        row = extreme_row(self.cells, greatest)
        return None if row is None else self.cells.item(row)

    def take(self, rows: Rows) -> "Column":
        return Column(self.cells.take(rows), labels_at(self.labels, rows))

    def as_positions(self, length: int) -> Ints:
        """The items that it picks out of `length`: by a flag for each, or by their positions."""
        if self.kind == "flag":
            if len(self) != length:
                message = f"the condition has {counted(len(self), 'item')}, for {length:,} rows"
                raise MmmError(message, hint="make it from a column of the same table")
            return np.flatnonzero(flags_of(self))
        numbers = self.numbers("an index")
        if (faults := ~((numbers >= -length) & (numbers < length) & (numbers % 1 == 0))).any():
            found = describe(self[int(faults.argmax())])
            message = f"there is no item {found} among {counted(length, 'item')}"
            raise MmmError(message, hint="the first is item 0")
        return numbers.astype(np.int64) % max(length, 1)

    def to_pandas(self) -> Any:
        """A Series, with the labels of the rows."""
        return series_of(self.cells, index_of(self.labels))

    def __len__(self) -> int:
        return len(self.cells)

    def __contains__(self, value: object) -> bool:
        return value in (self.distinct()[0] if isinstance(self.cells, Coded) else self.tolist())

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return self.take(key)
        if isinstance(key, Column | list | np.ndarray):
            return self.take(Column.of(key).as_positions(len(self)))
        return self.cells.item(range(len(self))[operator.index(key)])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if isinstance(cells := self.cells, Times):
            return np.array(cells.array, dtype)
        if isinstance(cells, Numbers) and cells.missing is None:
            return np.array(read_only(cells.array), dtype, copy=copy)
        return np.array(self.numbers() if self.is_numeric else objects_of(self.tolist()), dtype)

    def __bool__(self) -> bool:
        return len(self) > 0

    __eq__, __ne__ = _operator("=="), _operator("!=")
    __lt__, __le__ = _operator("<"), _operator("<=")
    __gt__, __ge__ = _operator(">"), _operator(">=")
    __add__, __radd__ = _operator("+"), _operator("+", reflected=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", reflected=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", reflected=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", reflected=True)
    __floordiv__, __rfloordiv__ = _operator("//"), _operator("//", reflected=True)
    __mod__, __rmod__ = _operator("%"), _operator("%", reflected=True)
    __pow__, __rpow__ = _operator("**"), _operator("**", reflected=True)
    __and__ = __rand__ = _operator("and")
    __or__ = __ror__ = _operator("or")

    def __neg__(self) -> Any:
        return self * -1

    def __abs__(self) -> "Column":
        return self.map(abs)

    def __invert__(self) -> "Condition":
        """True where it is false. A gap is neither."""
        whole = _as_a_whole(self)
        return Condition(
            ~flags_of(self) & ~self.gaps(), self.labels, whole and (lambda: not whole())
        )


class Condition(Column):
    """A flag for each row.

    `a == b` and `a == none` also have an answer as a whole, which `if` and `assert` take.
    """

    def __init__(self, flags: Flags, labels: Any, whole: Callable[[], bool] | None = None) -> None:
        super().__init__(Numbers(flags), labels)
        self.whole = whole

    def __bool__(self) -> bool:
        if self.whole is None:
            hint = "any(x) or all(x) gives one answer, and t[x] keeps the rows where it holds"
            raise MmmError("a condition on a column is true or false for each row", hint=hint)
        return self.whole()

    def __reduce__(self) -> tuple[Any, ...]:
        return Condition, (flags_of(self), self.labels)


def is_condition(value: Any) -> bool:
    return isinstance(value, Column) and value.kind == "flag"


def flags_of(column: Column) -> Flags:
    if len(column) and column.kind != "flag":
        raise MmmError("a condition must be true or false in each row", hint="compare: t.x != 0")
    return np.asarray(column.numbers() == 1)


def labels_at(labels: Any, rows: Rows) -> Any:
    if labels is None:
        return None
    return labels.take(rows) if isinstance(labels, Column) else labels[rows]


def index_of(labels: Any) -> Any:
    """A pandas index, or None."""
    return dates_index(labels.cells) if isinstance(labels, Column) else labels


def itemwise(symbol: str, left: Any, right: Any) -> Any:
    """An operator with a column on one side or both."""
    if symbol in _MIRRORED and not isinstance(left, Column):
        return itemwise(_MIRRORED[symbol], right, left)
    if isinstance(left, _LISTS) or isinstance(right, _LISTS):
        if symbol in ("==", "!="):
            return (list(left) == list(right)) == (symbol == "==")
        if symbol == "+":
            hint = "concat(a, b) puts one after the other; table(x=list).x makes a column to add"
            raise MmmError("+ on a column and a list could join them or add them", hint=hint)
        left, right = (Column.of(x) if isinstance(x, _LISTS) else x for x in (left, right))
    columns = [side for side in (left, right) if isinstance(side, Column)]
    labels = next((column.labels for column in columns if column.labels is not None), None)
    if symbol in ("==", "!=") and len(columns[0]) != len(columns[-1]):
        return symbol == "!="
    if symbol in ("and", "or"):
        return _combined(symbol, left, right, labels)
    sides = [x.cells if isinstance(x, Column) else plain_cell(x) for x in (left, right)]
    if symbol not in _MIRRORED:
        return Column(calculated(symbol, *sides), labels)

    def whole() -> bool:
        return (right is not None and left.tolist() == right.tolist()) == (symbol == "==")

    has_whole = symbol in ("==", "!=") and (right is None or len(columns) == 2)
    return Condition(compared(symbol, *sides), labels, whole if has_whole else None)


def _combined(symbol: str, left: Any, right: Any, labels: Any) -> Condition:
    sizes = [len(side) for side in (left, right) if isinstance(side, Column)]
    if sizes[0] != sizes[-1]:
        raise MmmError(f"cannot use {symbol} on conditions of {sizes[0]:,} and {sizes[1]:,} rows")
    first, second = (flags_of(x) if isinstance(x, Column) else bool(x) for x in (left, right))
    join = all if symbol == "and" else any
    has_whole = all(_as_a_whole(side) for side in (left, right) if isinstance(side, Column))
    flags = np.asarray(first & second if symbol == "and" else first | second)
    return Condition(flags, labels, (lambda: join((left, right))) if has_whole else None)


def _as_a_whole(column: Column) -> Callable[[], bool] | None:
    return column.whole if isinstance(column, Condition) else None
