"""Puts rows in order and in groups, with a few passes over whole arrays."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.formats.date_forms import is_month, month_of
from mmmlang.formats.dates import DateOrder
from mmmlang.ir.arrays import Array, Flags, Ints, offsets_of
from mmmlang.runtime.execution.side_by_side import Work, side_by_side
from mmmlang.values.columnar.arrow import ArrowTexts, numpy_of
from mmmlang.values.columnar.cells import GAP, Cells, Coded, Numbers, Times
from mmmlang.values.columnar.moments import agreed, by_option, by_verb, moments_in

_BLOCK = 1 << 16  # rows, so that work on them stays in the cache
_ALSO_WORDS = {"jan", "mar", "march", "april", "may", "june", "august"}


def stable_order(keys: Array) -> Ints:
    """Like a stable `argsort` of whole numbers, and several times as fast.

    numpy sorts plain numbers with vector instructions. So each key is packed into one number with
    its row, in two passes if they do not fit together.
    """
    rows = np.int32 if len(keys) < 2**31 else np.int64
    if (keys[1:] >= keys[:-1]).all():
        return np.arange(len(keys), dtype=rows)
    lowest, row_bits = keys.min(), len(keys).bit_length()
    order: Ints | None = None
    packed = np.empty(len(keys), np.uint64)

    def pack(shift: int, first: int) -> None:
        block = slice(first, first + _BLOCK)
        own = keys[block] if order is None else keys[order[block]]
        above = own.astype(np.uint64) - lowest.astype(np.uint64)
        places = np.arange(first, first + len(own), dtype=np.uint64)
        packed[block] = above >> shift << row_bits | places

    for shift in range(0, (int(keys.max()) - int(lowest)).bit_length(), 64 - row_bits):
        blocks = range(0, len(keys), _BLOCK)
        side_by_side(Work.COLUMNS, partial(pack, shift), blocks, 5e-9 * len(keys))
        packed.sort()
        packed &= (1 << row_bits) - 1
        order = packed.astype(rows) if order is None else order[packed.view(np.int64)]
    return np.asarray(order)


def sorted_rows(
    columns: Sequence[Cells], reverse: Sequence[bool], dates: DateOrder | None = None
) -> Ints:
    """The first column counts most. Equal rows keep their order, and gaps go last."""
    order = None
    for cells, backward in zip(columns[::-1], reverse[::-1], strict=True):
        gaps = cells.gaps()
        each = (_ordered(~keys if backward else keys, gaps, order) for keys in _keys(cells, dates))
        order = agreed(each, cells, by_option)
    return np.zeros(0, np.int32) if order is None else order


def _ordered(keys: Array, gaps: Flags, before: Ints | None) -> Ints:
    if not gaps.any():
        return stable_order(keys) if before is None else before[stable_order(keys[before])]
    rows = np.arange(len(keys)) if before is None else before
    present = rows[~gaps[rows]]
    return np.concatenate([present[stable_order(keys[present])], rows[gaps[rows]]])


def extreme_row(cells: Cells, greatest: bool) -> int | None:
    """Where the least or the greatest cell is, unless there are only gaps."""
    if not len(present := np.flatnonzero(~cells.gaps())):
        return None
    choose = np.argmax if greatest else np.argmin
    rows = (present[choose(keys[present])] for keys in _keys(cells, None))
    return int(agreed(rows, cells, by_verb))


def _keys(cells: Cells, dates: DateOrder | None) -> list[Array]:
    """Whole numbers in the order of the cells: one array for each way to read them."""
    if isinstance(cells, Times):
        return [cells.array.view(np.int64)]
    if isinstance(cells, Numbers):
        if cells.array.dtype.kind != "f":
            return [cells.array.view(np.uint8) if cells.kind == "flag" else cells.array]
        # The bits of fractions are in order too, once those of the negative ones are turned over.
        bits = (cells.array.astype(np.float64) + 0.0).view(np.int64)
        return [np.where(bits < 0, bits ^ np.int64(2**63 - 1), bits)]
    if readings := moments_in(cells, dates):
        return [reading.instants for reading in readings]
    if cells.kind != "text":
        return [_ranks_of_any(cells.tolist())]
    coded = cells.coded().trimmed()
    return [coded.by_row(_ranks_of_texts(coded.distinct, dates != "text"), 0)]


def _ranks_of_texts(texts: Cells, by_calendar: bool) -> Ints:
    if isinstance(texts, ArrowTexts) and len(texts) > 100:
        import pyarrow
        import pyarrow.compute

        ranks = pyarrow.compute.rank(texts.array)
        return numpy_of(pyarrow.chunked_array([ranks]), np.int64, 0)
    values = texts.tolist()
    if by_calendar and all(map(is_month, values)) and {*map(str.lower, values)} - _ALSO_WORDS:
        return np.array(list(map(month_of, values)))
    return _ranks_of_any(values)


def _ranks_of_any(values: list[Any]) -> Ints:
    present = [row for row, value in enumerate(values) if value is not None]
    try:
        present.sort(key=values.__getitem__)
        ordered = [values[row] for row in present]
        rises = [False, *map(lambda low, high: bool(low < high), ordered, ordered[1:])]
    except (TypeError, ValueError):
        raise MmmError("cannot compare these values", hint="say what to sort by=") from None
    ranks = np.zeros(len(values), np.int64)
    ranks[present] = np.cumsum(rises[: len(present)])
    return ranks


def coded(cells: Cells, name: str) -> Coded:
    try:
        return cells.coded()
    except TypeError:
        raise MmmError(f"{name} must hold single values, not lists or records") from None


def joint_codes(columns: Sequence[Coded]) -> Ints:
    """A number for each row, shared by those that are equal in every column. GAP if any is."""
    codes = columns[0].codes
    for column in columns[1:]:
        pairs = codes.astype(np.int64) * len(column.distinct) + column.codes
        codes = Numbers(pairs, (codes == GAP) | (column.codes == GAP)).coded().codes
    return codes


def grouped_rows(codes: Ints) -> tuple[Ints, Ints]:
    """The rows of one code after another, as the codes first appear; and where each starts."""
    rows = np.arange(len(codes), dtype=np.int32 if len(codes) < 2**31 else np.int64)
    first = np.full(int(codes.max(initial=0)) + 1, len(codes), rows.dtype)
    np.minimum.at(first, codes, rows)
    del rows
    sizes = np.bincount(codes, minlength=len(first))[stable_order(first)]
    return stable_order(first[codes]), offsets_of(sizes[sizes > 0])


def rows_of_runs(starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """The rows of some runs, laid end to end, and their offsets there."""
    offsets = offsets_of(lengths)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths), offsets
