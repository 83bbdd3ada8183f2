"""Lists and arithmetic."""

import math
from collections.abc import Callable, Mapping, Sized
from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.errors import MmmError
from mmmlang.registry import verb
from mmmlang.values.arguments import Items, Whole, is_number, items, wrong
from mmmlang.values.containers import values_in
from mmmlang.values.display import show
from mmmlang.values.operators import native
from mmmlang.values.results import Result
from mmmlang.values.stream import Stream
from mmmlang.values.table import Table


@verb
def len_(value: Any) -> int:
    """The number of items in a list, text, record or table.

    >>> len("abc")
    3
    """
    if not isinstance(value := native(value), Sized):
        raise wrong("the argument of len()", "a list, text, record or table", value)
    return len(value)


@verb
def range_(start: Whole, stop: Whole | None = None, step: Whole = 1) -> list[int]:
    """The whole numbers from `start` up to but not including `stop`; from 0, given one number.

    >>> range(3)
    [0, 1, 2]
    """
    if step == 0:
        raise MmmError("the step of a range cannot be 0")
    start, stop = (0, start) if stop is None else (start, stop)
    limits.LIST.check((stop - start) // step)
    return list(range(start, stop, step))


def _numbers(values: Any, name: str) -> list[Any]:
    listed = values_in(native(values))
    present = [value for value in listed if value is not None]
    if not set(map(type, present)) <= {int, float, bool}:
        for value in present:
            if not is_number(value) and not isinstance(value, bool | np.bool_):
                raise wrong(f"each item of {name}()", "a number", value)
    return [value for value in present if value == value]


@verb
def sum_(values: Any) -> Any:
    """The total of a list, or of a record's values. Missing values are left out, and true is 1.

    >>> sum([1, 2, 3])
    6
    """
    return sum(_numbers(values, "sum"))


@verb
def mean(values: Any) -> float:
    """The average of a list, or of a record's values. Missing values are left out.

    >>> mean([1, 2])
    1.5
    """
    if not (numbers := _numbers(values, "mean")):
        raise MmmError("mean() needs at least one number")
    return float(sum(numbers) / len(numbers))


def _extreme(choose: Callable[..., Any], values: tuple[Any, ...]) -> Any:
    listed = values_in(native(values[0])) if len(values) == 1 else map(native, values)
    present = [value for value in listed if value is not None and np.all(value == value)]
    if not present:
        raise MmmError(f"{choose.__name__}() needs at least one value")
    try:
        return choose(present)
    except (TypeError, ValueError):
        raise MmmError(f"{choose.__name__}() cannot compare values of different kinds") from None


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


def _on_each(function: Callable[[Any], Any], value: Any, name: str) -> Any:
    if is_number(value := native(value)):
        return function(value)
    if isinstance(value, Result):
        fields = {field: value.field(field) for field in value.field_names()}
        return {
            k: v if isinstance(v, bool) else _on_each(function, v, name) for k, v in fields.items()
        }
    if isinstance(value, Table):
        columns = value.as_dict().items()
        return Table(
            {k: [function(c) if is_number(c) else c for c in cells] for k, cells in columns}
        )
    if isinstance(value, Mapping):
        return {key: _on_each(function, item, name) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [
            item if item is None else _on_each(function, item, name) for item in items(value, name)
        ]
    raise wrong(f"the argument of {name}()", "a number, or a list or record of numbers", value)


@verb
def abs_(value: Any) -> Any:
    """The size of a number, or of each in a list or record.

    >>> abs(-2)
    2
    """
    return _on_each(abs, value, "abs")


@verb
def round_(value: Any, digits: Whole = 0) -> Any:
    """A number rounded to `digits` decimals, or each in a list, record or table.

    A half goes to the even neighbour.

    >>> round([1.26, 2], 1)
    [1.3, 2]
    """
    places = max(digits, -limits.DIGITS.most) or None
    return _on_each(lambda x: round(x, places) if abs(x) < math.inf else x, value, "round")


@verb
def exp(value: Any) -> Any:
    """e to the power of a number, or of each in a list or record.

    >>> exp(0)
    1
    """
    return _on_each(lambda x: math.inf if x > 709.78 else math.exp(max(x, -1000)), value, "exp")


@verb
def log(value: Any, base: Any = math.e) -> Any:
    """The logarithm of a number, or of each in a list or record: natural, unless given a base.

    >>> log(8, 2)
    3
    """
    if not is_number(base) or base <= 0 or base == 1:
        raise wrong("base", "a positive number other than 1", base)

    def logarithm(number: float) -> float:
        if number < 0:
            raise wrong("the argument of log()", "0 or more", number)
        if number and base in (2, 10):  # exact on their powers, which a quotient is not
            return math.log2(number) if base == 2 else math.log10(number)
        return (math.log(number) if number else -math.inf) / math.log(base)

    return _on_each(logarithm, value, "log")


@verb
def zip_(*lists: Any) -> list[tuple[Any, ...]]:
    """The first item of each list, then the second of each, until the shortest ends.

    As data, each such group is one joint value.

    >>> zip([1, 2], "ab")
    [[1, "a"], [2, "b"]]
    """
    finite = [
        items(each, "each argument of zip()") for each in lists if not isinstance(each, Stream)
    ]
    if not finite:
        raise MmmError("zip() needs at least one list that ends")
    length, remaining = min(map(len, finite)), iter(finite)
    columns = [each[:length] if isinstance(each, Stream) else next(remaining) for each in lists]
    return list(zip(*columns, strict=False))


@verb
def enumerate_(values: Items, start: Whole = 0) -> list[tuple[int, Any]]:
    """Each item with its position.

    >>> enumerate("ab")
    [[0, "a"], [1, "b"]]
    """
    return list(enumerate(values, start))


@verb
def join(values: Items, separator: str = "") -> str:
    """The items as one text.

    >>> join(["c4", 60], ",")
    "c4,60"
    """
    texts = list(map(show, values))
    limits.LIST.check(sum(map(len, texts)) + len(separator) * (len(texts) - 1))
    return separator.join(texts)
