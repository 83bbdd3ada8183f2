"""Text."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.errors import MmmError
from mmmlang.registry import uncollected, verb
from mmmlang.values.arguments import Items, items, wrong
from mmmlang.values.column import Column
from mmmlang.values.display import show
from mmmlang.values.fields import ListLike
from mmmlang.values.operators import native
from mmmlang.values.shapes import Several, is_several
from mmmlang.values.table import Ragged

_LIST = (list, tuple, np.ndarray, ListLike)


@verb
def join(values: Items, separator: str = "") -> str:
    """The items as one text.

    >>> join(["c4", 60], ",")
    "c4,60"
    """
    texts = list(map(show, values))
    limits.LIST.check(sum(map(len, texts)) + len(separator) * (len(texts) - 1))
    return separator.join(texts)


def _on_each(function: Callable[[str], str], value: Any, name: str) -> Any:
    """Takes `function` through whatever holds text. Gaps stay gaps."""

    def apply(item: Any) -> Any:
        return None if item is None else _on_each(function, item, name)

    if isinstance(value := native(value), str):
        return function(value)
    if isinstance(value, Column):
        return value.map(apply)
    if isinstance(value, Ragged):
        return Ragged(value.column.map(apply), value.offsets)
    if isinstance(value, Mapping):
        return {key: apply(item) for key, item in value.items()}
    if isinstance(value, _LIST):
        results = list(map(apply, items(value, name)))
        if isinstance(value, tuple):  # one joint value
            return tuple(results)
        return Several(results) if is_several(value) else results
    raise wrong(f"the argument of {name}()", "text, or a list or record of texts", value)


@verb
def lower(text: Any) -> Any:
    """A text in small letters, or each in a list or record.

    >>> lower("Home")
    "home"
    """
    return _on_each(str.lower, text, "lower")


@verb
def upper(text: Any) -> Any:
    """A text in capitals, or each in a list or record.

    >>> upper(["a", "b"])
    ["A", "B"]
    """
    return _on_each(str.upper, text, "upper")


@verb
def trim(text: Any) -> Any:
    """A text without the spaces and line breaks at its ends, or each in a list or record.

    >>> trim(" home ")
    "home"
    """
    return _on_each(str.strip, text, "trim")


@verb
def replace(text: Any, old: str, new: str) -> Any:
    """A text with `new` wherever it had `old`, or each in a list or record. `old` is no pattern.

    >>> replace("a-b-c", "-", " ")
    "a b c"
    """
    if not old:
        raise MmmError("the text to replace is empty")
    growth = 0

    def replaced(own: str) -> str:
        nonlocal growth
        growth += own.count(old) * (len(new) - len(old))
        limits.LIST.check(growth)
        return own.replace(old, new)

    return _on_each(replaced, text, "replace")


@uncollected()
def split_text(text: Any, separator: str) -> list[Any]:
    """The pieces of a text. Several texts give several sequences, and a gap gives an empty one."""
    if not separator:
        raise MmmError("the separator is empty", hint="for the letters: [x for x in text]")

    def pieces(own: Any) -> list[str]:
        if not isinstance(own, str | None):
            raise wrong("what is split at a separator", "text, or a list of texts", own)
        return own.split(separator) if own else []

    if isinstance(text := native(text), _LIST):
        return Several(map(pieces, items(text, "text")))
    return pieces(text)
