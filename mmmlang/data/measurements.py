"""Users' counts and measurements, in whatever shape they come, as rows of numbers."""

import contextlib
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from mmmlang.data.named_columns import in_column_order
from mmmlang.data.symbols import CHECKED_AT_ONCE
from mmmlang.errors import MmmError, counted
from mmmlang.ir.arrays import Array, Floats, even_offsets, offsets_of
from mmmlang.runtime.sequences import Sequences, one_sequence
from mmmlang.values.arguments import items, wrong
from mmmlang.values.containers import columns_of, is_sequence
from mmmlang.values.display import describe
from mmmlang.values.frames import columnar_data, is_pandas_gap, plain_data
from mmmlang.values.shapes import BOTH_READINGS, Steps, is_one_column, is_several
from mmmlang.values.table import Groups, Ragged

_MOST_COUNT = 1e15


class Measurements(NamedTuple):
    data: Sequences  # steps x dimensions, with NaN where missing
    single: bool
    scalar: bool  # whether each step came as a number rather than a vector
    columns: tuple[str, ...] = ()  # the names of a vector's numbers, if the data has them


def measurements_of(
    data: Any, size: int | None, name: str = "data", columns: tuple[str, ...] = ()
) -> Measurements:
    """`size` is the numbers in a step: 0 for a bare number, -1 for any vector, None if unknown.

    Data that has names gives these `columns`, in this order; or else those of its first sequence.
    """
    data = columnar_data(data)
    if isinstance(data, Groups | Ragged) and (whole := _of_groups(data, size, name, columns)):
        return whole
    data = plain_data(data)
    if columns_of(data) is None and not isinstance(data, np.ndarray | list):
        if isinstance(data, str):
            raise wrong(name, "numbers", data)
        data = items(data, name)
    data, columns = in_column_order(data, columns, name)
    depth = _depth(data)
    if depth == 2 and not size and isinstance(data, list | np.ndarray) and is_one_column(data):
        data, depth = data[:, 0] if isinstance(data, np.ndarray) else [row[0] for row in data], 1
    single = depth < 2 or (depth == 2 and _rows_are_steps(data, size, name))
    single = single and not is_several(data)
    data = np.asarray(data) if isinstance(data, np.ndarray) else data
    if single:
        rows = _numbers(data, name)
        sequences, scalar = one_sequence(_as_rows(rows, name)), rows.ndim == 1
    elif isinstance(data, np.ndarray) and data.dtype != object and data.ndim <= 3:
        rows = _numbers(data, name).reshape(-1, data.shape[2] if data.ndim == 3 else 1)
        sequences, scalar = Sequences(rows, even_offsets(*data.shape[:2])), depth == 2
    else:
        sequences, scalar = _joined(data, name), depth == 2
    steps = sequences.steps
    if size is not None and size >= 0 and steps.shape[1] != max(size, 1):
        if not np.isnan(steps).all():
            found = counted(steps.shape[1], "number")
            message = f"each step of {name} has {found}, but the model emits {max(size, 1)}"
            hint = "choose one column; or if each row is a sequence, give sequences(data)"
            raise MmmError(message, hint=hint if size <= 1 and single else None)
        steps = np.full((len(steps), max(size, 1)), np.nan)
    if steps.size and _largest_size(steps) > 1e150:
        where = sequences.place(int((np.abs(steps) > 1e150).any(axis=1).argmax()))
        raise MmmError(
            f"{name} is infinite or too large at {where}", hint="use none if it is missing"
        )
    return Measurements(Sequences(steps, sequences.offsets), single, scalar, columns)


def _of_groups(
    groups: Groups | Ragged, size: int | None, name: str, columns: tuple[str, ...]
) -> Measurements | None:
    """All the groups at once. If that fails, going by group will say which is at fault."""
    whole, offsets = groups.end_to_end()
    try:
        found = measurements_of(whole, size, name, columns)
    except MmmError:
        return None
    if not found.single or len(found.data.steps) != offsets[-1]:
        return None
    return found._replace(data=Sequences(found.data.steps, offsets), single=False)


def _rows_are_steps(data: Any, size: int | None, name: str) -> bool:
    """Whether rows of numbers are the vectors of one sequence, or else are sequences."""
    if is_several(data):
        return False
    if isinstance(data, Steps) or columns_of(data) is not None:
        return True
    is_grid = not isinstance(data, list) or _first_is_tuple(data)
    if size in (0, 1):
        return (is_grid or size == 1) and _has_one_column(data)
    if size is not None and size > 1:
        return is_grid or data[0] is None or _has_steps(data[0], gaps=True)
    # A model that is still to be fitted could take either.
    lengths = {len(row) for row in (data[:1] if is_grid else data) if hasattr(row, "__len__")}
    if isinstance(data, np.ndarray):
        is_unclear = data.shape[1:] > data.shape[:1]
    elif is_grid or size is not None or len(lengths) > 1 or len(data) < 2:
        is_unclear = False
    else:
        # A few long arrays can only be sequences, since as vectors they would be refused.
        is_unclear = isinstance(data[0], list) or len(data) >= max(lengths)
    if is_unclear:
        rows, width = len(data), max(lengths, default=0)
        raise MmmError(
            f"{name} could be one sequence of {counted(rows, 'vector')} "
            f"or {counted(rows, 'sequence')} of {counted(width, 'number')}",
            hint=BOTH_READINGS,
        )
    return is_grid or (size is not None and (data[0] is None or _has_steps(data[0], gaps=True)))


def counts_of(data: Any, name: str = "data") -> Measurements:
    """An array of integers is not copied, so that scoring it takes no memory by its length."""
    data = plain_data(data)
    if isinstance(data, np.ndarray) and data.ndim == 1 and data.dtype.kind in "iu":
        measured = Measurements(one_sequence(data[:, None]), True, True)
    else:
        measured = measurements_of(data, 0, name)
    for first in range(0, len(measured.data.steps), CHECKED_AT_ONCE):
        counts = measured.data.steps[first : first + CHECKED_AT_ONCE, 0].astype(np.float64)
        if (bad := (counts < 0) | (counts > _MOST_COUNT) | (counts > np.floor(counts))).any():
            where, value = measured.data.place(first + int(bad.argmax())), counts[bad.argmax()]
            hint = 'a count is a whole number from 0 to 1e15; for measurements use emit="normal"'
            raise MmmError(f"{name} has {value:g} at {where}, which is not a count", hint=hint)
    return measured


def _largest_size(numbers: Floats) -> float:
    if (top := numbers.max()) == top:  # several times as fast as passing over NaN
        return float(max(top, -numbers.min()))
    return float(max(np.fmax.reduce(numbers, None), -np.fmin.reduce(numbers, None)))


def _has_one_column(data: Any) -> bool:
    if isinstance(data, np.ndarray) and data.ndim == 2:
        return bool(data.shape[1] == 1)
    return all(len(row) == 1 for row in data if hasattr(row, "__len__"))


def _first_is_tuple(data: list[Any]) -> bool:
    return isinstance(next((item for item in data if item is not None), None), tuple)


def _depth(data: Any) -> int:
    if isinstance(data, np.ndarray) and data.dtype != object:
        return data.ndim
    if (columns := columns_of(data)) is not None:
        return 1 if len(columns) == 1 else 2
    if not is_sequence(data) and not isinstance(data, tuple):
        return 0
    depths = (_depth(plain_data(item)) for item in data if item is not None and _has_steps(item))
    return 1 + next(depths, int(len(data) > 0 and is_sequence(data[0])))


def _has_steps(item: Any, gaps: bool = False) -> bool:
    """Without `gaps`, whether it has a step that shows what shape its steps are."""
    if isinstance(item, list) and not gaps:
        return any(step is not None for step in item)
    return not hasattr(item, "__len__") or len(item) > 0


def _numbers(data: Any, name: str) -> Floats:
    data = plain_data(data)
    if (columns := columns_of(data)) is not None:
        each = [_numbers(column, f"column {title!r}") for title, column in columns.items()]
        if len({column.shape[:1] for column in each}) != 1:
            raise MmmError(f"{name} must have one or more columns, all equally long")
        return each[0] if len(each) == 1 else np.column_stack(each)
    if isinstance(data, list) and _depth(data) == 2:
        if set(map(type, data)) <= {list, tuple} and len(set(map(len, data))) == 1:
            with contextlib.suppress(TypeError, ValueError):  # the slower way names the fault
                return np.fromiter(
                    chain.from_iterable(data), np.float64, len(data) * len(data[0])
                ).reshape(len(data), -1)
        size = next((len(row) for row in data if is_sequence(row) or isinstance(row, tuple)), 0)
        data = [[None] * size if _is_missing(row) else row for row in data]
    if isinstance(data, np.ndarray) and data.dtype.kind in "cmM":
        raise MmmError(f"{name} must be real numbers, not {data.dtype}")
    try:
        return np.asarray(data, np.float64)
    except (TypeError, ValueError):
        if isinstance(data, list) and any(map(is_pandas_gap, data)):
            return _numbers([None if is_pandas_gap(step) else step for step in data], name)
        raise _not_numbers(data, name) from None


def _is_missing(row: Any) -> bool:
    return row is None or (isinstance(row, float) and row != row)


def _not_numbers(data: Any, name: str) -> MmmError:
    shapes = set()
    for step, item in enumerate(data if is_sequence(data) else [data], 1):
        try:
            shapes.add(np.asarray(item, np.float64).shape)
        except (TypeError, ValueError):
            hint = 'for categories, use emit="symbols"'
            return MmmError(f"step {step} of {name} is {describe(item)}, not a number", hint=hint)
        if len(shapes) > 1:
            return MmmError(f"step {step} of {name} is not as long as the steps before it")
    return wrong(name, "numbers", data)


def _as_rows(numbers: Array, name: str) -> Floats:
    if numbers.ndim not in (1, 2):
        raise MmmError(f"{name} must be a sequence of numbers or of vectors")
    return numbers[:, None] if numbers.ndim == 1 else numbers


def _joined(data: Any, name: str) -> Sequences:
    if set(map(type, data)) == {np.ndarray}:
        try:
            steps = np.concatenate(data, dtype=np.float64)
            return Sequences(_as_rows(steps, name), offsets_of(list(map(len, data))))
        except (TypeError, ValueError):
            pass  # the slower way below finds which one is at fault
    elif all(isinstance(item, list) for item in data):
        with contextlib.suppress(TypeError, ValueError):  # steps that are not bare numbers
            steps = np.fromiter(chain.from_iterable(data), np.float64)
            return Sequences(steps[:, None], offsets_of(list(map(len, data))))
    titles = [f"sequence {number} of {name}" for number in range(1, len(data) + 1)]
    each = [
        _as_rows(_numbers(item, title), title) for item, title in zip(data, titles, strict=True)
    ]
    size = next((rows.shape[1] for rows in each if not np.isnan(rows).all()), 1)
    for at, rows in enumerate(each):
        if rows.shape[1] != size:
            if not np.isnan(rows).all():
                raise MmmError(f"the steps of {titles[at]} are not as long as those before it")
            each[at] = np.full((len(rows), size), np.nan)
    return Sequences(np.concatenate(each), offsets_of(list(map(len, each))))
