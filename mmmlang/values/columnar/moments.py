"""The moments in a column of dates, whether it holds them as text or as times."""

import contextlib
import datetime
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.formats.date_forms import is_date_like
from mmmlang.formats.dates import (
    SECOND,
    Block,
    DateOrder,
    Moments,
    is_moment,
    readings_in,
    readings_of,
    shape_of,
)
from mmmlang.ir.arrays import Array, Flags, Ints
from mmmlang.runtime.execution.side_by_side import Work, side_by_side
from mmmlang.values.columnar.arrow import ArrowTexts, numpy_of
from mmmlang.values.columnar.cells import Cells, Coded, Times, cells_of_list
from mmmlang.values.display import describe

_SAMPLED = 200  # cells
_BLOCK = 1 << 18  # texts
_ZEROED = bytes.maketrans(b"123456789", b"0" * 9)
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_UNITS = "ms|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?"
_SPAN = rf"(\d{{1,12}}(?:\.\d+)?) ?({_UNITS})(?![a-z]) ?"


def moments_in(cells: Cells, order: DateOrder | None = None) -> list[Moments]:
    """Each way to read the cells as dates, or none if they are not. A gap gets any number."""
    if isinstance(cells, Times):
        instants = _microseconds(cells.array)
        ahead = _microseconds(cells.on_the_clock()) - instants if cells.zone else None
        return [Moments(instants, ahead)]
    if order == "text" or cells.kind not in ("text", "other"):
        return []
    sample = _sample(cells)
    if cells.kind == "other":
        if not sample or not all(isinstance(cell, datetime.date) for cell in sample):
            return []
        return moments_in(cells_of_list([cell and str(cell) for cell in cells.tolist()]))
    if not any(map(is_date_like, set(map(shape_of, sample)))):
        return []
    if isinstance(cells, ArrowTexts):
        with contextlib.suppress(MmmError):  # the slower way names the fault, if there is one
            if found := _read_by_arrow(cells, sample[0]) or _read_by_shapes(cells, order):
                return found
    coded = cells.coded().trimmed()
    return [_by_row(each, coded) for each in readings_of(coded.distinct.tolist(), order)]


def _sample(cells: Cells) -> list[Any]:
    sample = cells.take(slice(0, None, len(cells) // _SAMPLED + 1)).tolist()
    if any(cell is None for cell in sample):
        present = np.flatnonzero(~cells.gaps())
        return cells.take(present[:: len(present) // _SAMPLED + 1]).tolist()
    return sample


def _microseconds(times: Array) -> Ints:
    return times.astype("M8[us]").view(np.int64)


def times_of(moments: Moments, gaps: Flags) -> Times:
    times = np.where(gaps, np.datetime64("NaT", "us"), moments.instants.view("M8[us]"))
    return Times(times, None if moments.ahead is None else "UTC")


def _by_row(moments: Moments, coded: Coded) -> Moments:
    ahead = None if moments.ahead is None else coded.by_row(moments.ahead, 0)
    return moments._replace(instants=coded.by_row(moments.instants, 0), ahead=ahead)


def _read_by_arrow(cells: ArrowTexts, example: str) -> list[Moments]:
    """ISO dates without a zone or in UTC, which Arrow reads fastest."""
    import pyarrow
    import pyarrow.compute

    if not (iso := re.fullmatch(r"0000-00-00(?:[T ]00:00[0:.]*(Z?))?", shape_of(example))):
        return []
    texts, rows = cells.with_few_unused()
    if iso[1] and not _all_end_with(texts, "Z"):
        return []
    kind, instants = pyarrow.timestamp("us", "UTC" if iso[1] else None), np.empty(len(texts), int)

    def read_block(first: int) -> None:
        own = slice(first, first + _BLOCK)
        instants[own] = numpy_of(texts[own].cast(kind), np.int64, 0)

    try:
        side_by_side(Work.COLUMNS, read_block, range(0, len(texts), _BLOCK), 3e-8 * len(texts))
    except pyarrow.ArrowInvalid:
        return []
    ahead = np.broadcast_to(0, len(cells)) if iso[1] else None
    return [Moments(instants if rows is None else instants[rows], ahead)]


def _read_by_shapes(cells: ArrowTexts, order: DateOrder | None) -> list[Moments]:
    """Dates of any form, from Arrow's own bytes."""
    texts, gaps = cells.array.drop_null(), cells.gaps()
    found = readings_in(_blocks(texts), lambda row: texts[int(row)].as_py(), order)
    if not gaps.any():
        return found
    return [_by_row(each, Coded(cells, np.cumsum(~gaps) - 1)) for each in found]


def _blocks(texts: Any) -> Iterator[Block]:
    import pyarrow

    for first in range(0, len(texts), _BLOCK):
        block = pyarrow.concat_arrays(texts[first : first + _BLOCK].cast("string").chunks)
        _, offsets, letters = block.buffers()
        buffers = [None, offsets, pyarrow.py_buffer(letters.to_pybytes().translate(_ZEROED))]
        coded = pyarrow.Array.from_buffers(block.type, len(block), buffers).dictionary_encode()
        if not all(map(str.isascii, shapes := coded.dictionary.to_pylist())):
            raise MmmError("these dates have more bytes than characters")
        which = numpy_of(pyarrow.chunked_array([coded.indices]), np.int32, 0)
        yield Block(
            np.frombuffer(letters, np.uint8), np.frombuffer(offsets, np.int32), shapes, which
        )


def _all_end_with(texts: Any, ending: str) -> bool:
    import pyarrow.compute

    return bool(pyarrow.compute.all(pyarrow.compute.ends_with(texts, ending)).as_py())


def agreed(results: Iterable[Array], cells: Cells, hint: Callable[[str], str]) -> Array:
    """The result that every reading of the dates gives. `hint` says how to give an order."""
    first, *others = results
    if all(np.array_equal(first, other) for other in others):
        return first
    example = _sample(cells)[0]
    if example[:1].isalpha() and example.count(" ") == 1:
        advice = f"{hint('mdy')} if it is the day, or {hint('dmy')}"
        raise MmmError(f"{example!r} could end with a day or a year", hint=advice)
    advice = f"{hint('dmy')} if the day comes first, or {hint('mdy')}"
    if shape_of(example).startswith("00-00-00") and "0000" not in shape_of(example)[:10]:
        advice += f", or {hint('ymd')}"
    raise MmmError(f"{example!r} could have the day or the month first", hint=advice)


def by_option(order: str) -> str:
    return f'give dates="{order}"'


def by_verb(order: str) -> str:
    return f'use dates(x, "{order}")'


def starts_with_a_date(cells: Cells) -> bool:
    """A quick test of whether a column could label the rows of its table."""
    if cells.kind not in ("text", "other") or not len(cells):
        return cells.kind == "time"
    first = cells.item(0)
    return isinstance(first, datetime.date) or (isinstance(first, str) and is_moment(first))


def span_of(text: Any, name: str) -> int:
    """A length of time, such as "30m" or "1h30m", in microseconds."""
    if isinstance(text, datetime.timedelta):
        return round(text.total_seconds() * SECOND)
    if not isinstance(text, str) or not re.fullmatch(f"(?:{_SPAN})+", text.lower()):
        hint = 'give a unit: "45s", "30m", "2h", "1d" or "1w"'
        raise MmmError(f"{name} must be a length of time, not {describe(text)}", hint=hint)
    parts = re.findall(_SPAN, text.lower())
    seconds = sum(float(size) * _SECONDS.get(unit, _SECONDS[unit[0]]) for size, unit in parts)
    return round(seconds * SECOND)
