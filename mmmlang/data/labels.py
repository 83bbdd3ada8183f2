"""Gives a result for each step the dates or the pandas index of its data."""

from collections.abc import Mapping
from itertools import pairwise
from types import NoneType
from typing import Any

import numpy as np

from mmmlang.values.column import Column, labels_at
from mmmlang.values.frames import library_of, pandas_index
from mmmlang.values.operators import native
from mmmlang.values.table import Groups, Ragged, Table
from mmmlang.values.tabular.labelled import labelled

_BARE = frozenset({np.ndarray, list, tuple, str})  # kinds of sequence that never have labels


def row_labels(data: Any) -> Any:
    """Those of one sequence, or None."""
    if type(data) in _BARE:
        return None
    if library_of(data) == "pandas" and hasattr(data, "iloc"):
        is_plain_frame = data.ndim == 2 and pandas_index(data) is None
        dates = native(data).row_labels() if is_plain_frame else None
        return data.index if dates is None else dates
    if isinstance(data, Mapping):
        return next((own for own in map(row_labels, data.values()) if own is not None), None)
    if isinstance(data, Table):
        return data.row_labels()
    return data.labels if isinstance(data, Column) else None


def _labels_of_each(data: Any, count: int) -> list[Any]:
    if type(data) is list and _BARE.issuperset(map(type, data)):
        return [None] * count
    data = native(data)
    if isinstance(data, Groups | Ragged):
        whole, offsets = data.end_to_end()
        labels = row_labels(whole)
        return [labels_at(labels, slice(*ends)) for ends in pairwise(offsets.tolist())]
    if isinstance(data, list | tuple) and len(data) == count:
        return list(map(row_labels, data))
    return [None] * count


def by_step(result: Any, data: Any, states: Any = None) -> Any:
    """A path, or with `states` a row of shares, for each step of one sequence or of several."""
    is_stack = isinstance(result, np.ndarray) and result.ndim > (1 if states is None else 2)
    if not is_stack and not isinstance(result, list):
        return _one(result, row_labels(data), states)
    each = _labels_of_each(data, len(result))
    if states is None and set(map(type, each)) <= {NoneType}:
        return result
    if is_stack:
        return labelled(result, each, states, is_stack=True)
    return [_one(own, labels, states) for own, labels in zip(result, each, strict=True)]


def _one(result: Any, labels: Any, states: Any) -> Any:
    if isinstance(result, dict):  # a result for each part
        for part, own in result.items():
            result[part] = _one(own, labels, states[part] if states else None)
        return result
    labels = labels if labels is not None and len(labels) == len(result) else None
    return result if labels is None and states is None else labelled(result, labels, states)
