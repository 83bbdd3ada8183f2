"""Any library's single values, as the language's own."""

from typing import Any

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.ir.values import Value
from mmmlang.values.display import describe
from mmmlang.values.frames import is_pandas_gap
from mmmlang.values.frames import plain_data as plain_data


def plain_value(value: Any) -> Value | None:
    """A value as a symbol holds it, or None if it is missing."""
    if type(value) in (str, int):
        return value  # type: ignore[no-any-return]
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or (isinstance(value, float) and value != value):
        return None
    if isinstance(value, tuple):
        return tuple(map(plain_value, value))
    if isinstance(value, str):
        return str.__str__(value)
    for kind in (bool, int, float):
        if isinstance(value, kind):
            return kind(value)
    if is_pandas_gap(value):
        return None
    hint = "a value is a number, text, true, false, or a tuple of those"
    raise MmmError(f"{describe(value)} cannot be a symbol's value", hint=hint)
