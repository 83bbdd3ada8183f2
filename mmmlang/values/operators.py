"""What a script's operators do. To a script, an array is a list like any other."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.errors import MmmError, counted, one_of
from mmmlang.values.arguments import whole
from mmmlang.values.display import describe, literal, show
from mmmlang.values.fields import HasFields
from mmmlang.values.frames import is_foreign, plain_data
from mmmlang.values.plain import plain_value
from mmmlang.values.shapes import Several, is_several
from mmmlang.values.stream import Stream
from mmmlang.values.table import Table

_NUMBER = (int, float)
_TOO_MANY_DIGITS = 10**limits.DIGITS.most
_whole = whole()


def native(value: Any) -> Any:
    """What Python hands in, as a script sees it: a data frame is a table, a series a list."""
    if isinstance(value, np.ndarray | np.generic) and not value.ndim:
        return value.item()
    if not is_foreign(value):
        return value
    if isinstance(plain := plain_data(value), dict):
        return Table({name: _as_list(column) for name, column in plain.items()})
    return _as_list(plain)


def _as_list(column: Any) -> Any:
    if isinstance(column, np.ndarray):
        return [None if cell != cell else cell for cell in column.tolist()]
    return column


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return Several(value.tolist()) if is_several(value) else value.tolist()
    return list(value) if isinstance(value, tuple | range) else value


def _arithmetic(symbol: str, apply: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def calculate(left: Any, right: Any) -> Any:
        if type(left) not in _NUMBER or type(right) not in _NUMBER:
            left, right = _plain(left), _plain(right)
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
        if not isinstance(value := _plain(value), _NUMBER):
            raise MmmError(f"cannot put a sign before {describe(value)}")
        return sign * value

    return apply


def truth(value: Any) -> bool:
    return len(value) > 0 if isinstance(value, np.ndarray) and value.ndim else bool(value)


def equal(left: Any, right: Any) -> bool:
    left, right = _plain(left), _plain(right)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(equal, left, right))
    if isinstance(left, Mapping) and isinstance(right, Mapping):
        return left.keys() == right.keys() and all(equal(left[key], right[key]) for key in left)
    return bool(left == right)


def _ordering(symbol: str, compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], bool]:
    def apply(left: Any, right: Any) -> bool:
        try:
            return bool(compare(_plain(left), _plain(right)))
        except (TypeError, ValueError):
            raise MmmError(
                f"cannot use {symbol} on {describe(left)} and {describe(right)}"
            ) from None

    return apply


def _contains(item: Any, holder: Any) -> bool:
    holder, item = _plain(holder), _plain(item)
    if isinstance(holder, Table):
        holder = holder.as_dict()
    if isinstance(holder, Mapping):
        return _key(item) in holder
    if isinstance(holder, list):
        if isinstance(item, str | int | float) and np.ndarray not in set(map(type, holder)):
            return item in holder
        return any(equal(item, each) for each in holder)
    if isinstance(holder, str) and isinstance(item, str):
        return item in holder
    raise MmmError(f"cannot look for {describe(item)} in {describe(holder)}")


def _key(key: Any) -> Any:
    key = _plain(key)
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
    _require_indexable(holder)
    position = key if type(key) is int else _whole(key, "an index")
    if not -len(holder) <= position < len(holder):
        length = counted(len(holder), "item")
        raise MmmError(f"there is no item {position} among {length}", hint="the first is item 0")
    return native(holder[position])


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
    if isinstance(holder, Mapping):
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


_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
    "//": operator.floordiv, "%": operator.mod, "**": _power,
}  # fmt: skip
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}

OPERATORS: dict[str, Callable[..., Any]] = {
    **{symbol: _arithmetic(symbol, apply) for symbol, apply in _ARITHMETIC.items()},
    **{symbol: _ordering(symbol, compare) for symbol, compare in _ORDERINGS.items()},
    "==": equal,
    "!=": lambda left, right: not equal(left, right),
    "in": _contains,
    "not in": lambda item, holder: not _contains(item, holder),
    "not": lambda value: not truth(value),
    "negative": _signed(-1),
    "positive": _signed(1),
    "index": _index,
    "slice": _slice,
    "field": _field,
    "list": lambda *items: list(items),
    "record": _record,
}
