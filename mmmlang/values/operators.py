"""What a script's operators do. A column goes item by item, and a sample is a list."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.errors import MmmError, counted, one_of
from mmmlang.values.arguments import items, whole
from mmmlang.values.column import Column, Condition, is_condition
from mmmlang.values.columnar.cells import cells_of_list, plain_cell
from mmmlang.values.columnar.itemwise import ARITHMETIC, COMPARISONS, texts_compared
from mmmlang.values.columnar.moments import starts_with_a_date
from mmmlang.values.display import describe, literal, show
from mmmlang.values.fields import HasFields
from mmmlang.values.frames import columnar_data, is_foreign, pandas_index
from mmmlang.values.plain import plain_value
from mmmlang.values.shapes import Samples, Several, Steps, is_several
from mmmlang.values.stream import Stream
from mmmlang.values.table import Groups, Ragged, Table
from mmmlang.values.tabular.labelled import Labelled, is_grid, labelled
from mmmlang.values.tabular.shaped import as_lists, by_item, goes_by_item
from mmmlang.values.voices import refuse_lost_notes

_NUMBER = (int, float)
_SINGLE = (str, int, float)
_TOO_MANY_DIGITS = 10**limits.DIGITS.most
_whole = whole()


def native(value: Any) -> Any:
    """A value as a script sees it: a data frame is a table, and a series is a column."""
    if isinstance(value, np.ndarray | np.generic) and not value.ndim:
        return plain_cell(np.asarray(value)[()]) if value.dtype.kind == "M" else value.item()
    if not is_foreign(value):
        return value
    own = columnar_data(value)
    return Table(own, pandas_index(value)) if isinstance(own, dict) else own


def from_python(value: Any) -> Any:
    """What Python hands to a script. Its arrays are columns, unlike the script's own samples."""
    if type(value) is dict:
        return {key: from_python(item) for key, item in value.items()}
    if type(value) is list and value and type(value[0]) is np.ndarray:
        return [item if np.ndim(item) != 1 else from_python(item) for item in value]
    if type(value) is np.ndarray and value.ndim == 2 and value.dtype.kind in "biuf":
        return labelled(value)
    if isinstance(value, np.ndarray) and value.ndim == 1 and not value.dtype.names:
        return value if isinstance(value, Labelled) else Column.of(value)
    return native(value)


def _arithmetic(symbol: str, apply: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def calculate(left: Any, right: Any) -> Any:
        if type(left) not in _NUMBER or type(right) not in _NUMBER:
            if symbol == "+" and isinstance(left, Table):
                return _with_columns(left, right)
            if _joins_groups(symbol, left, right):
                return Several([*left, *right])
            if goes_by_item(left) or goes_by_item(right):
                return by_item(symbol, left, right)
            left, right = as_lists(left), as_lists(right)
            if not isinstance(left, _NUMBER) or not isinstance(right, _NUMBER):
                return _on_sequences(symbol, left, right)
        try:
            result = apply(left, right)
        except ZeroDivisionError:
            raise MmmError("division by zero") from None
        except OverflowError:
            raise MmmError("the result is too large") from None
        if type(result) is int and abs(result) >= _TOO_MANY_DIGITS:
            raise limits.DIGITS.error()
        return result

    return calculate


def _with_columns(table: Table, added: Any) -> Table:
    if not isinstance(added, Mapping):
        hint = "t + {name: values} adds a column, concat(a, b) adds rows, and merge(a, b) joins"
        raise MmmError(f"cannot use + on a table and {describe(added)}", hint=hint)
    for name, cells in added.items():
        if isinstance(cells, Stream):
            items(cells, f"column {name!r}")  # refuses it
    return table + {name: native(cells) for name, cells in added.items()}


def _joins_groups(symbol: str, left: Any, right: Any) -> bool:
    """A column of each group is a list of sequences, so + joins it to another.

    Numbers from the same groups are added, as every other operator goes by item.
    """
    if isinstance(left, Ragged) and isinstance(right, Ragged):
        are_numbers = left.column.is_numeric and right.column.is_numeric
        if are_numbers and np.array_equal(left.offsets, right.offsets):
            return False
    are_lists = all(isinstance(side, Ragged | list | Samples) for side in (left, right))
    return symbol == "+" and are_lists and Ragged in (type(left), type(right))


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(base, int) and isinstance(exponent, int) and abs(base) > 1:
        limits.DIGITS.check(exponent * base.bit_length() // 7)
    if isinstance(result := base**exponent, complex):
        raise MmmError("a negative number has no fractional power")
    return result


def _on_sequences(symbol: str, left: Any, right: Any) -> Any:
    if symbol == "+" and any(isinstance(left, k) and isinstance(right, k) for k in (str, list)):
        limits.LIST.check(len(left) + len(right))
        joined = left + right
        return Several(joined) if is_several(left) or is_several(right) else joined
    if symbol == "+" and isinstance(left, Mapping) and isinstance(right, Mapping):
        refuse_lost_notes(left, right)
        return {**left, **right}
    for repeated, times in ((left, right), (right, left)):
        if symbol == "*" and isinstance(repeated, str | list) and isinstance(times, int):
            limits.LIST.check(max(len(repeated), 1) * times)
            return repeated * max(times, 0)
    hint = None
    if isinstance(left, list) or isinstance(right, list):
        hint = f"to work on each item: [x {symbol} 1 for x in xs]"
    elif isinstance(left, str) or isinstance(right, str):
        hint = 'join(["n = ", n]) makes text of any values'
    raise MmmError(f"cannot use {symbol} on {describe(left)} and {describe(right)}", hint=hint)


def _signed(sign: int) -> Callable[[Any], Any]:
    def apply(value: Any) -> Any:
        if goes_by_item(value):
            return by_item("*", value, sign)
        if not isinstance(value := as_lists(value), _NUMBER):
            raise MmmError(f"cannot put a sign before {describe(value)}")
        return sign * value

    return apply


def _is_condition_by_group(value: Any) -> bool:
    return isinstance(value, Ragged) and is_condition(value.column)


def _one_for_each_row() -> MmmError:
    hint = "any(x) gives one answer, and [any(own) for own in x] one for each group"
    return MmmError("a condition on a column of groups is true or false for each row", hint=hint)


def truth(value: Any) -> bool:
    if type(value) is bool:
        return value
    if _is_condition_by_group(value):
        raise _one_for_each_row()
    return len(value) > 0 if isinstance(value, np.ndarray) and value.ndim else bool(value)


def equal(left: Any, right: Any) -> bool:
    left, right = as_lists(left), as_lists(right)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(equal, left, right))
    if isinstance(left, Mapping) and isinstance(right, Mapping):
        return left.keys() == right.keys() and all(equal(left[key], right[key]) for key in left)
    return bool(left == right)


def _equality(symbol: str) -> Callable[[Any, Any], Any]:
    def apply(left: Any, right: Any) -> Any:
        if type(left) in _SINGLE and type(right) in _SINGLE:
            return (left == right) == (symbol == "==")
        for column, other in ((left, right), (right, left)):
            if isinstance(column, Column) and not isinstance(other, Ragged | Labelled):
                return by_item(symbol, left, right)
            if isinstance(column, Ragged) and type(other) in (str, int, float):
                return by_item(symbol, left, right)
        return equal(left, right) == (symbol == "==")

    return apply


def _negated(value: Any) -> Any:
    if _is_condition_by_group(value):
        return Ragged(~value.column, value.offsets)
    return ~value if is_condition(value) else not truth(value)


def _ordering(symbol: str, compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def apply(left: Any, right: Any) -> Any:
        if type(left) not in _NUMBER or type(right) not in _NUMBER:
            if goes_by_item(left) or goes_by_item(right):
                return by_item(symbol, left, right)
            if isinstance(left, str) and isinstance(right, str):
                return texts_compared(symbol, left, right)
        try:
            return bool(compare(as_lists(left), as_lists(right)))
        except (TypeError, ValueError):
            raise MmmError(
                f"cannot use {symbol} on {describe(left)} and {describe(right)}"
            ) from None

    return apply


def _contains(item: Any, holder: Any) -> Any:
    if isinstance(holder, Column | Ragged) and isinstance(item, str | int | float):
        return item in (holder.column if isinstance(holder, Ragged) else holder)
    if isinstance(item, Column) and (flags := _each_among(item, as_lists(holder))) is not None:
        return flags
    holder, item = as_lists(holder), as_lists(item)
    if isinstance(holder, Table):
        holder = holder.as_columns()
    if isinstance(holder, Mapping):
        return _key(item) in holder
    if isinstance(holder, list):
        if isinstance(item, str | int | float) and not {np.ndarray, Column} & {*map(type, holder)}:
            return item in holder
        return any(equal(item, each) for each in holder)
    if isinstance(holder, str) and isinstance(item, str):
        return item in holder
    raise MmmError(f"cannot look for {describe(item)} in {describe(holder)}")


def _each_among(column: Column, holder: Any) -> Condition | None:
    """`t.page in ["cart", "pay"]`. Among sequences, a column is looked for as a whole."""
    if not isinstance(holder, list | Mapping):
        return None
    try:
        wanted, (values, which) = set(holder), column.distinct()
    except TypeError:
        return None
    flags = np.array([value in wanted for value in values], bool)[which]
    if starts_with_a_date(cells_of_list([value for value in values[:2] if value is not None])):
        for other in wanted.difference(values):  # which may be one of them, spelled another way
            if isinstance(other, str):
                flags |= np.asarray(by_item("==", column, other))
    return Condition(flags, column.labels)


def _key(key: Any) -> Any:
    key = as_lists(key)
    return tuple(map(_key, key)) if isinstance(key, list) else plain_value(key)


def _index(holder: Any, key: Any) -> Any:
    if isinstance(holder, Mapping):
        if (key := _key(key)) not in holder:
            hint = one_of(show(key), map(show, holder)) if holder else None
            raise MmmError(f"the record has no key {literal(key)}", hint=hint)
        return native(holder[key])
    if isinstance(holder, HasFields) and isinstance(key, str):
        return holder.field(key)
    if isinstance(holder, Stream):
        return holder[:]  # which it refuses, with advice
    if isinstance(holder, Labelled) and isinstance(key, str):
        return holder.column(key)
    _require_indexable(holder)
    if _is_condition_by_group(key):
        raise _one_for_each_row()
    if isinstance(key, list | tuple | Column | np.ndarray):
        return _picked(holder, Column.of(key))
    position = key if type(key) is int else _whole(key, "an index")
    if not -len(holder) <= position < len(holder):
        length = counted(len(holder), "item")
        raise MmmError(f"there is no item {position} among {length}", hint="the first is item 0")
    item: Any = holder.column_at(position) if isinstance(holder, Ragged) else holder[position]
    return Column.of(item) if is_grid(holder) and item.ndim == 1 else native(item)


def _picked(holder: Any, picker: Column) -> Any:
    """Some items, by a condition or by their positions; or some columns, by their names."""
    if isinstance(holder, Table | Groups | Column):
        return holder[picker]
    positions = picker.as_positions(len(holder))
    if isinstance(holder, Ragged):
        return holder.take(positions)
    if isinstance(holder, np.ndarray):
        return holder[positions]
    picked = [holder[position] for position in positions.tolist()]
    if isinstance(holder, Steps):
        return Steps(picked, holder.names)
    return Several(picked) if is_several(holder) else picked


def _require_indexable(holder: Any) -> None:
    if isinstance(holder, Mapping | np.generic) or not hasattr(holder, "__getitem__"):
        raise MmmError(f"{describe(holder)} has no items by position")


def _slice(holder: Any, *bounds: Any) -> Any:
    start, stop, step = (None if b is None else _whole(b, "a slice's bound") for b in bounds)
    if step == 0:
        raise MmmError("the step of a slice cannot be 0")
    _require_indexable(holder)
    return holder[start:stop:step]


def _field(holder: Any, name: str) -> Any:
    if isinstance(holder, HasFields):
        return holder.field(name)
    if isinstance(holder, Mapping) or (isinstance(holder, Labelled) and holder.is_table):
        return _index(holder, name)
    if isinstance(holder, list) and all(isinstance(item, HasFields | Mapping) for item in holder):
        return [_field(item, name) for item in holder]
    hint = "len(x) gives the length" if name in ("length", "size", "shape") else None
    raise MmmError(f"{describe(holder)} has no field {name!r}", hint=hint)


def _record(*parts: Any) -> dict[Any, Any]:
    record: dict[Any, Any] = {}
    for key, value in zip(map(_key, parts[::2]), parts[1::2], strict=True):
        if key in record:
            raise MmmError(f"the key {literal(key)} is given twice")
        record[key] = value
    return record


_ARITHMETIC = ARITHMETIC | {"**": _power}
_ORDERINGS = {symbol: COMPARISONS[symbol] for symbol in ("<", "<=", ">", ">=")}

OPERATORS: dict[str, Callable[..., Any]] = {
    **{symbol: _arithmetic(symbol, apply) for symbol, apply in _ARITHMETIC.items()},
    **{symbol: _ordering(symbol, compare) for symbol, compare in _ORDERINGS.items()},
    **{symbol: _equality(symbol) for symbol in ("==", "!=")},
    # For a left side that `is_condition`. Any other decides whether the right side runs at all.
    **{symbol: functools.partial(by_item, symbol) for symbol in ("and", "or")},
    "in": _contains,
    "not in": lambda item, holder: _negated(_contains(item, holder)),
    "not": _negated,
    "negative": _signed(-1),
    "positive": _signed(1),
    "index": _index,
    "slice": _slice,
    "field": _field,
    "list": lambda *items: list(items),
    "record": _record,
}
