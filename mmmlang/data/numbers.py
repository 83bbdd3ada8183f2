"""How a hidden Markov model reads its data, and which emission suits data of unstated kind."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from mmmlang.data.folders import Folder
from mmmlang.data.measurements import Measurements, counts_of, measurements_of
from mmmlang.data.misreadings import are_measurements
from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Floats
from mmmlang.runtime.sequences import Sequences
from mmmlang.values.containers import columns_of, is_sequence
from mmmlang.values.frames import plain_data

_LOOKED_AT = 2_000  # values


def emission_for(data: Any) -> str:
    """What `hmm()` emits when it is not told: "normal" for measurements, or else "symbols"."""
    fields = _start_of_arrays(data) or _numbers_by_field(data)
    if any(map(are_measurements, fields)):
        return "normal"
    for numbers in fields:
        if len(set(numbers.tolist())) > max(50, 0.8 * len(numbers)):
            hint = 'say which: hmm(emit="normal"), hmm(emit="poisson") or hmm(emit="symbols")'
            message = "these whole numbers hardly repeat, so they could be measurements or symbols"
            raise MmmError(message, hint=hint)
    return "symbols"


def _start_of_arrays(data: Any) -> list[Floats]:
    """The first of bare arrays of whole numbers, read at once. Other data gives nothing."""
    arrays, count = [], 0
    for each in data if type(data) is list else [data]:
        if type(each) is not np.ndarray or each.dtype.kind not in "iu":
            return []
        arrays.append(each if each.ndim == 1 else each.flat[:_LOOKED_AT])
        if (count := count + each.size) >= _LOOKED_AT:
            break
    if not count:
        return []
    arrays[-1] = arrays[-1][:_LOOKED_AT]
    return [np.concatenate(arrays, dtype=np.float64)[:_LOOKED_AT]]


def _numbers_by_field(data: Any) -> list[Floats]:
    """The first numbers of each column. There are none if some value is not a number."""
    fields: dict[Any, list[float]] = {}
    for field, value in itertools.islice(_values_in(data, None), _LOOKED_AT):
        if isinstance(value, int | float | np.number):
            fields.setdefault(field, []).append(float(min(max(value, -1e300), 1e300)))
        elif value is not None:
            return []
    return [np.array(numbers) for numbers in fields.values()]


def _values_in(data: Any, field: Any) -> Iterator[tuple[Any, Any]]:
    """The first values, each with the column or the place in a tuple that it came from."""
    data = plain_data(data)
    if (columns := columns_of(data)) is not None:
        for name, column in columns.items():
            yield from itertools.islice(_values_in(column, name), _LOOKED_AT // len(columns) + 1)
    elif isinstance(data, np.ndarray) and data.dtype != object:
        yield from zip(itertools.repeat(field), data.flat[:_LOOKED_AT].tolist())
    elif is_sequence(data) or isinstance(data, Folder | tuple):
        for item in data:
            if type(item) in (int, float, str):
                yield field, item
            elif isinstance(item, tuple):
                yield from enumerate(item)
            else:
                yield from _values_in(item, field)
    else:
        yield field, data


class NumberReader:
    """Reads training data a batch at a time, and holds later batches to the shape of the first."""

    def __init__(self, are_counts: bool, size: int | None, columns: tuple[str, ...] = ()) -> None:
        """`size` is as in `measurements_of`."""
        self._are_counts, self.size, self.columns = are_counts, size, columns

    def measured(self, data: Any, name: str = "data") -> Measurements:
        if self._are_counts:
            return counts_of(data, name)
        return measurements_of(data, self.size, name, self.columns)

    def __call__(self, batch: Any) -> Sequences:
        found = self.measured(batch)
        if self.size is None or self.size < 0:
            self.size = 0 if found.scalar else found.data.steps.shape[1]
        self.columns = self.columns or found.columns
        return found.data
