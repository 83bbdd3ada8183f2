"""What the compiler guarantees of a model, checked for one that came from a file instead.

Compiled kernels do not check their indices, so nothing reaches them without passing here.
"""

import functools
import re
from collections.abc import Callable
from types import UnionType
from typing import Any, ClassVar, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from mmmlang import limits
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Array
from mmmlang.ir.rules import FIRST_PATTERN, NOTHING, Rules
from mmmlang.ir.values import number_in

_annotations: Callable[[type], dict[str, Any]] = functools.cache(get_type_hints)


def require(condition: Any, what: str) -> None:
    if not condition:
        raise ValueError(f"it has {what}")


def require_types(node: Any) -> None:
    """Each field holds what its annotation says, which later checks then take for granted."""
    for name, annotation in _annotations(type(node)).items():
        if get_origin(annotation) is not ClassVar:
            require(_conforms(getattr(node, name), annotation), f"the wrong kind of {name}")


def _conforms(value: Any, annotation: Any) -> bool:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return any(_conforms(value, each) for each in arguments)
    if origin is Literal:
        return isinstance(value, str) and value in arguments
    if origin is tuple and arguments[1:] == (...,):
        return isinstance(value, tuple) and all(_conforms(item, arguments[0]) for item in value)
    kind = origin or annotation
    if kind is Any or not isinstance(kind, type):
        return True
    return isinstance(value, int | float if kind is float else kind)


def require_array(array: Array, dtype: type, dimensions: int) -> None:
    require(array.dtype == dtype and array.ndim == dimensions, "an array of the wrong type")


def require_name(name: Any) -> None:
    require(isinstance(name, str) and re.fullmatch(r"\w+", name), "a bad name")


def require_index(index: Any, size: int) -> None:
    require(type(index) is int and 0 <= index < size, "an index out of range")


def require_amount(amount: Any) -> None:
    require(type(amount) is float and 0 <= amount < np.inf, "a bad number")


def check_alphabet(alphabet: Alphabet) -> None:
    require(0 < len(alphabet) <= limits.SYMBOLS.most, "no symbols, or too many")
    require(all(value is not None and value == value for value in alphabet.values), "a bad value")
    is_one_of_them = alphabet.unknown is None or alphabet.values.count(alphabet.unknown) == 1
    require(is_one_of_them and not isinstance(alphabet.unknown, tuple), "a bad unknown symbol")
    if (names := alphabet.given_names) is not None:
        require(isinstance(names, tuple), "bad names")
        for name in names:
            require_name(name)
        require(
            len({name.casefold() for name in names}) == len(names) == len(alphabet), "bad names"
        )
    if columns := alphabet.columns:
        require(all(isinstance(name, str) for name in columns), "bad column names")
        require(alphabet.fits(columns), "columns that do not fit the symbols")
    for index, text in alphabet.written.items():
        require_index(index, len(alphabet))
        require(number_in(text) == alphabet.values[index], "a number that is spelled wrongly")


def check_rules(
    rules: Rules, sources: int, targets: int, most_order: int = limits.ORDER.most
) -> None:
    require_array(rules.keys, np.int32, 2)
    require_array(rules.starts, np.int64, 1)
    require_array(rules.targets, np.int32, 1)
    require_array(rules.weights, np.float64, 1)
    require_array(rules.emptied, np.int32, 1)
    require(((rules.emptied >= 0) & (rules.emptied < len(rules))).all(), "an index out of range")
    starts, entries = rules.starts, len(rules.weights)
    require(len(starts) == len(rules) + 1 and len(rules.targets) == entries, "uneven arrays")
    require(
        starts[0] == 0 and starts[-1] == entries and (starts[1:] > starts[:-1]).all(), "bad rows"
    )
    require(((rules.weights > 0) & np.isfinite(rules.weights)).all(), "a bad weight")
    require(((rules.targets >= 0) & (rules.targets < targets)).all(), "an index out of range")
    require((np.diff(rules.owners * targets + rules.targets) > 0).all(), "weights out of order")
    lowest = FIRST_PATTERN - len(rules.patterns) + 1
    require(((rules.keys >= lowest) & (rules.keys < sources)).all(), "a key out of range")
    padding = rules.keys == NOTHING
    require((padding[:, :-1] >= padding[:, 1:]).all(), "a key with a hole")
    require(rules.orders.max(initial=0) == rules.order <= most_order, "keys of the wrong length")
    for pattern in rules.patterns:
        require_types(pattern)
        symbols, negated = pattern
        for symbol in symbols:
            require_index(symbol, sources)
        require(
            list(symbols) == sorted(set(symbols)) and (len(symbols) < 2) == negated, "a bad key"
        )
