"""The text that an f-string makes of its values."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.errors import MmmError
from mmmlang.syntax.format_spec import WHOLE_KINDS, FormatSpec, read_spec
from mmmlang.values.arguments import is_number, items
from mmmlang.values.display import describe, show
from mmmlang.values.fields import ListLike


def joined(*texts: str) -> str:
    limits.LIST.check(sum(map(len, texts)))
    return "".join(texts)


def formatted(value: Any, written: str = "") -> str:
    """`value` as `print` shows it, or in the format that is `written`."""
    if not written:
        return show(value)
    value = value.item() if isinstance(value, np.generic) else value
    spec = read_spec(written)
    if spec.kind != "s" and (is_number(value) or (isinstance(value, bool) and spec.needs_number)):
        return _number(value, spec, written)
    if isinstance(value, str) and not spec.needs_number:
        return format(value, written)
    if value is None:  # a gap keeps its place among numbers
        align = spec.align.replace("=", ">") or (">" if spec.needs_number else "<")
        return format("none", f"{spec.fill}{align}{spec.width}")
    if not spec.needs_number and (spec.kind == "s" or not spec.precision):
        return format(show(value), written)
    return _each_number(value, written)


def _number(number: int | float, spec: FormatSpec, written: str) -> str:
    if spec.kind in WHOLE_KINDS:
        if number % 1 != 0:
            message = f"the format {written!r} needs a whole number, not {describe(number)}"
            raise MmmError(message, hint="the format .0f rounds it")
        number = int(number)
    elif not spec.kind and (spec.precision or isinstance(number, float)):
        written += "g" if spec.precision else ".12g"  # as print shows it
    try:
        return format(number, written)
    except OverflowError:
        raise MmmError(f"this number is too large for the format {written!r}") from None


def _each_number(holder: Any, written: str) -> str:
    """A format for numbers applies to each one in a list or record."""
    if not isinstance(holder, Mapping | list | tuple | np.ndarray | ListLike):
        raise MmmError(f"the format {written!r} needs a number, not {describe(holder)}")
    limits.LIST.check(len(holder) * int(read_spec(written).width or 0))
    if isinstance(holder, Mapping):
        entries = [f"{show(key)}: {formatted(item, written)}" for key, item in holder.items()]
        return joined("{", ", ".join(entries), "}")
    return joined("[", ", ".join(formatted(item, written) for item in items(holder, "list")), "]")
