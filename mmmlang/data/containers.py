"""Finds the sequences and the columns in whatever holds them."""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Ints, even_offsets, offsets_of
from mmmlang.values.arguments import items, wrong
from mmmlang.values.column import Column
from mmmlang.values.containers import columns_of, is_sequence
from mmmlang.values.frames import plain_data as plain_data
from mmmlang.values.shapes import BOTH_READINGS, Several, is_one_column
from mmmlang.values.table import Groups, Ragged


def one_column_in(data: Any) -> tuple[Column, Ints, bool] | None:
    """Data that is held as one column of single values: that, its offsets, and if it is single."""
    offsets = None
    if isinstance(data, Groups | Ragged):
        data, offsets = data.end_to_end()
    elif isinstance(data, list) and data and all(type(item) is Column for item in data):
        data, offsets = Column.joined(data), offsets_of(list(map(len, data)))
    if (columns := columns_of(data)) is not None and len(columns) == 1:
        (data,) = columns.values()
    if not isinstance(data, Column) or data.kind == "other":
        return None
    return data, even_offsets(1, len(data)) if offsets is None else offsets, offsets is None


def one_or_many(data: Any, name: str = "data") -> tuple[Any, bool]:
    """A sequence or a list of sequences, as a list, text or array; and whether it is just one."""
    data = _as_sequence(data, name)
    if isinstance(data, np.ndarray) and data.dtype != object:
        if data.ndim > 2:
            raise MmmError(f"{name} must have one or two dimensions, not {data.ndim}")
        if data.ndim == 2 and is_one_column(data):
            return data[:, 0], True
        return np.asarray(data), data.ndim == 1
    if isinstance(data, Several):
        return _each_as_sequence(data, name), False
    if isinstance(data, str) or not len(data) or not is_sequence(data[0]):
        return data, True
    if is_one_column(data):
        return [row[0] for row in data], True
    return _each_as_sequence(data, name), False


def _each_as_sequence(data: Any, name: str) -> list[Any]:
    kinds = set(map(type, data))
    if kinds == {list} or (kinds == {np.ndarray} and all(item.ndim for item in data)):
        return list(data)
    return [_as_sequence(item, f"sequence {i + 1} of {name}") for i, item in enumerate(data)]


def names_of(columns: Mapping[Any, Any]) -> tuple[str, ...]:
    """A frame made from a bare array numbers its columns, and those are not names."""
    are_names = len(columns) > 1 and all(isinstance(name, str) for name in columns)
    return tuple(columns) if are_names else ()


def _as_sequence(data: Any, name: str) -> Any:
    data = plain_data(data)
    if isinstance(data, list | str):
        return data
    if (columns := columns_of(data)) is not None:
        if len(columns) != 1:
            listed = ", ".join(map(str, itertools.islice(columns, 12)))
            hint = f"choose one of its columns: {listed}. Or {BOTH_READINGS}"
            raise wrong(name, "a sequence", data, hint)
        return _as_sequence(next(iter(columns.values())), name)
    if isinstance(data, np.ndarray) and data.ndim:
        return data
    if hasattr(data, "__array__") and np.ndim(data):
        return np.asarray(data)
    if not isinstance(data, Iterable) or isinstance(data, set | frozenset | np.ndarray):
        raise wrong(name, "a sequence", data, "put even one value in a list: [x]")
    return items(data, name)


def laid_end_to_end(data: Any, single: bool) -> tuple[Any, Ints]:
    """The steps of `one_or_many`'s result, as an array where they already are numbers."""
    if single:
        return data, np.array([0, len(data)], np.int64)
    if isinstance(data, np.ndarray):
        return data.ravel(), even_offsets(*data.shape)
    offsets = offsets_of(np.fromiter(map(len, data), np.int64, len(data)))
    if set(map(type, data)) == {np.ndarray}:
        shapes = {(item.dtype.kind, item.ndim) for item in data}
        if len(shapes) == 1 and shapes <= {(kind, 1) for kind in "biuf"}:
            return np.concatenate(data), offsets
    return itertools.chain.from_iterable(data), offsets
