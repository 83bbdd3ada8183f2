"""Operators that go item by item, on a column, a column of each group, or a matrix."""

from typing import Any

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.values.column import Column, itemwise
from mmmlang.values.display import describe
from mmmlang.values.fields import ListLike
from mmmlang.values.shapes import Several, is_several
from mmmlang.values.table import Ragged
from mmmlang.values.tabular.labelled import is_grid


def as_lists(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic | ListLike):
        return Several(value.tolist()) if is_several(value) else value.tolist()
    return list(value) if isinstance(value, tuple | range) else value


def goes_by_item(value: Any) -> bool:
    return isinstance(value, Column | Ragged) or is_grid(value)


def by_item(symbol: str, left: Any, right: Any) -> Any:
    """An operator with a column, a column of each group, or a matrix on one side or both."""
    shaped = next(
        (side for side in (left, right) if isinstance(side, Ragged) or is_grid(side)), None
    )
    if shaped is None:
        return itemwise(
            symbol, *(x if isinstance(x, Column) else as_lists(x) for x in (left, right))
        )
    flat = [_cells_like(shaped, side) for side in (left, right)]
    if any(side is NotImplemented for side in flat):
        hint = "concat(a, b) puts one after the other" if symbol == "+" else None
        message = f"cannot use {symbol} on {describe(left)} and {describe(right)} of another shape"
        raise MmmError(message, hint=hint)
    result = itemwise(symbol, *flat)
    if isinstance(shaped, Ragged):
        return Ragged(result, shaped.offsets)
    return shaped.holding(np.asarray(result).reshape(shaped.shape))


def _cells_like(shaped: Any, value: Any) -> Any:
    """One value as it is, or all the cells of a value that is shaped alike."""
    if isinstance(value, Ragged):
        is_alike = isinstance(shaped, Ragged) and np.array_equal(value.offsets, shaped.offsets)
        return value.column if is_alike else NotImplemented
    if is_grid(value):
        is_alike = is_grid(shaped) and value.shape == shaped.shape
        return Column.of(np.asarray(value).ravel()) if is_alike else NotImplemented
    return NotImplemented if isinstance(value := as_lists(value), list) else value
