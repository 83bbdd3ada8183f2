"""Values as the text that `print` shows."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any

import numpy as np

from mmmlang.errors import counted
from mmmlang.ir.values import quote
from mmmlang.values.fields import HasFields, ListLike


def has_named_columns(value: Any) -> bool:
    """Whether it is a labelled matrix, which shows as a table."""
    return isinstance(value, np.ndarray) and getattr(value, "is_table", False)


def show(value: Any) -> str:
    """Text stands bare; inside a list or record it is quoted."""
    if has_named_columns(value):
        return repr(value.as_table())
    return value if isinstance(value, str) else literal(value)


def literal(value: Any) -> str:
    if isinstance(value, np.ndarray | np.generic | ListLike):
        value = value.tolist()
    match value:
        case str():
            return quote(value)
        case bool() | None:
            return str(value).lower()
        case float():
            return f"{value:.12g}"  # enough digits for any use, without the noise of 0.1 + 0.2
        case list() | tuple() | range():
            return f"[{', '.join(map(literal, value))}]"
        case Mapping():
            return "{" + ", ".join(f"{_key(k)}: {literal(v)}" for k, v in value.items()) + "}"
        case HasFields(is_source=True):
            return repr(value)  # where `str` would give every digit
    return str(value)


def _key(key: Any) -> str:
    return key if isinstance(key, str) and re.fullmatch(r"[^\W\d]\w*", key) else literal(key)


def abridged(value: Any, room: int) -> str:
    """`literal(value)` in about `room` characters, without reading the part that is left out."""
    if isinstance(value, str):
        more = f" ... {counted(len(value) - room, 'more character')}" if len(value) > room else ""
        return quote(value[:room]) + more
    is_list = isinstance(value, list | tuple | range | ListLike) or (
        isinstance(value, np.ndarray) and value.ndim > 0
    )
    if not is_list and not isinstance(value, Mapping):
        return cut(" ".join(literal(value).split()), max(room, 40))
    parts: list[str] = []
    # The parts of a record share the room, so that each is seen.
    share = room if is_list else max(room // max(len(value), 1), 40)
    for each in value:
        if room <= 0:
            parts.append(f"... {len(value) - len(parts):,} more")
            break
        item = abridged(each if is_list else value[each], max(min(room, share), 40))
        parts.append(item if is_list else f"{_key(each)}: {item}")
        room -= len(parts[-1]) + 2
    return f"[{', '.join(parts)}]" if is_list else "{" + ", ".join(parts) + "}"


def is_distribution(value: Any) -> bool:
    """Whether this maps values to probabilities, which may have been rounded."""
    return (
        isinstance(value, Mapping)
        and len(value) > 1
        and all(isinstance(share, float) and share >= 0 for share in value.values())
        and abs(sum(value.values()) - 1) < 0.011
    )


def ends_of(length: int, most: int | None) -> list[int]:
    """All positions, or if there are more than `most`, that many from the two ends."""
    if most is None or length <= most:
        return list(range(length))
    return [*range(most // 2), *range(length - most + most // 2, length)]


def printable(text: str) -> str:
    return text if text.isprintable() else repr(text)[1:-1]


def width_of(text: str) -> int:
    """The columns that `text` takes in a terminal."""
    if text.isascii():
        return len(text)
    letters = (letter for letter in text if not unicodedata.combining(letter))
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in letters)


def widened(text: str, width: int, right: bool = False) -> str:
    gap = " " * (width - width_of(text))
    return gap + text if right else text + gap


def cut(text: str, width: int) -> str:
    if len(text) <= width and width_of(text) <= width:
        return text
    text = text[: width - 3]
    while width_of(text) > width - 3:
        text = text[:-1]
    return text + "..."


def describe(value: Any) -> str:
    """A short phrase for an error message."""
    if isinstance(value, HasFields | ListLike):
        return value.noun
    if isinstance(value, list | tuple | range | np.ndarray):
        return "a list"
    if isinstance(value, Mapping):
        return "a record"
    if isinstance(value, str):
        return f"the text {quote(value[:40])}" + ("..." if len(value) > 40 else "")
    if value is None or isinstance(value, int | float | np.number | np.bool_):
        return literal(value)
    return f"a Python {type(value).__name__}"


def column_texts(name: str, cells: list[Any]) -> list[str]:
    """Numbers stand to the right, with the same decimals all the way down."""
    present = [cell for cell in cells if cell is not None]
    numeric = all(isinstance(cell, int | float) and not isinstance(cell, bool) for cell in present)
    sizes = [abs(cell) for cell in present if isinstance(cell, float) and 0 < abs(cell) < np.inf]
    form = ""
    if numeric and sizes:
        plain = min(sizes) >= 1e-3 and max(sizes) < 1e12
        decimals = next((k for k in range(4) if all(round(size, k) == size for size in sizes)), 4)
        form = f".{decimals}f" if plain else ".4g"
    texts = [name, *(_cell(cell, form) for cell in cells)]
    texts = list(map(printable, texts))
    width = max(map(width_of, texts))
    return [widened(text, width, right=numeric) for text in texts]


def _cell(cell: Any, form: str) -> str:
    if cell is None:
        return ""
    # A float would round a large whole number, or could not hold it at all.
    is_exact = isinstance(cell, int) and abs(cell) > 2**53
    return format(cell, form) if form and not is_exact else show(cell)
