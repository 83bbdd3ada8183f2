"""Arrow's arrays as cells. Arrow is imported only for data that is already its own.

Arrays cross by their buffers, since Arrow's own conversions import pandas, which is slow to start.
"""

from functools import cached_property
from typing import Any

import numpy as np

from mmmlang.ir.arrays import Array, Flags, Ints, offsets_of
from mmmlang.values.columnar.cells import (
    FEW,
    GAP,
    Cells,
    Coded,
    Numbers,
    Objects,
    Rows,
    Times,
    cells_of_list,
    objects_of,
)


class ArrowTexts(Cells):
    """Text that may hardly repeat, such as timestamps: some `rows` of a chunked array, or all.

    Sorting and filtering only change `rows`, so text that is never looked at is never moved.
    """

    kind = "text"

    def __init__(self, source: Any, rows: Ints | None = None) -> None:
        self.source, self.rows = source, rows

    @property
    def array(self) -> Any:
        if self.rows is None:
            return self.source
        if len(self.rows) * 500 < len(self.source):  # Arrow would first join all the chunks
            import pyarrow

            pieces = [own for row in self.rows.tolist() for own in self.source.slice(row, 1).chunks]
            return pyarrow.chunked_array(pieces, self.source.type)
        return self.source.take(_as_arrow(self.rows))

    def with_few_unused(self) -> tuple[Any, Ints | None]:
        """An array to work on, and which of its rows these are, if not all."""
        return (self.source, self.rows) if len(self.source) <= 2 * len(self) else (self.array, None)

    def __len__(self) -> int:
        return len(self.source if self.rows is None else self.rows)

    def take(self, rows: Rows) -> Cells:
        if self.rows is not None:
            return ArrowTexts(self.source, self.rows[rows])
        if isinstance(rows, slice):
            rows = np.arange(*rows.indices(len(self)))
        return ArrowTexts(self.source, rows)

    def tolist(self) -> list[Any]:
        if len(self) * 500 < len(self.source):
            return list(map(self.item, range(len(self))))
        return self.array.to_pylist()  # type: ignore[no-any-return]

    def item(self, row: int) -> Any:
        return self.source[int(row if self.rows is None else self.rows[row])].as_py()

    def gaps(self) -> Flags:
        if not self.source.null_count:
            return np.zeros(len(self), np.bool_)
        texts, rows = self.with_few_unused()
        return _gaps(texts) if rows is None else _gaps(texts)[rows]

    def coded(self) -> Coded:
        return self._coded

    @cached_property
    def _coded(self) -> Coded:
        texts, rows = self.with_few_unused()
        return _encoded(texts) if rows is None else _encoded(texts).take(rows)


def cells_of_arrow(array: Any) -> Cells:
    import pyarrow
    from pyarrow import types

    if not isinstance(array, pyarrow.ChunkedArray):
        array = pyarrow.chunked_array([array])
    kind = array.type
    if not len(array):
        return cells_of_list([])
    if types.is_dictionary(kind):
        if _is_text(kind.value_type):
            return _from_dictionaries(array.chunks)
        return cells_of_arrow(array.cast(kind.value_type))
    if _is_text(kind):
        first = array[:FEW].to_pylist()
        if len(first) == len(array):
            return Objects(objects_of(first), "text")
        return _encoded(_texts(array)) if len(set(first)) < FEW / 2 else ArrowTexts(_texts(array))
    if types.is_date(kind):
        return cells_of_arrow(array.cast(pyarrow.timestamp("ms")))
    if types.is_timestamp(kind):
        return Times(numpy_of(array, f"M8[{kind.unit}]", "NaT"), kind.tz)
    if types.is_decimal(kind):
        return cells_of_arrow(array.cast(pyarrow.string()).cast(pyarrow.float64()))
    if types.is_floating(kind):
        return Numbers(numpy_of(array, f"f{kind.byte_width}", np.nan))
    missing = _gaps(array) if array.null_count else None
    if types.is_boolean(kind):
        return Numbers(numpy_of(array.cast(pyarrow.uint8()), np.bool_, False), missing)
    if types.is_integer(kind):
        return Numbers(numpy_of(array, str(kind), 0), missing)
    return cells_of_list(array.to_pylist())


def _is_text(kind: Any) -> bool:
    return str(kind) in ("string", "large_string", "string_view")


def _encoded(texts: Any) -> Coded:
    import pyarrow

    if len(texts) < FEW:
        return Objects(objects_of(texts.to_pylist()), "text").coded()
    chunks = texts.dictionary_encode().chunks  # which share one dictionary
    codes = numpy_of(pyarrow.chunked_array([chunk.indices for chunk in chunks]), np.int32, GAP)
    return _coded_by(chunks[-1].dictionary, codes)


def cells_of_distinct(array: Any) -> Coded:
    """A dictionary array whose texts are known to have no repeats or gaps, as our readers' do."""
    import pyarrow

    codes = numpy_of(pyarrow.chunked_array([array.indices]), str(array.indices.type), GAP)
    return _coded_by(array.dictionary, codes.astype(np.int32, copy=False))


def _coded_by(distinct: Any, codes: Ints) -> Coded:
    import pyarrow

    if len(distinct) < FEW:
        return Coded(Objects(objects_of(distinct.to_pylist()), "text"), codes)
    return Coded(ArrowTexts(pyarrow.chunked_array([distinct])), codes)


def _from_dictionaries(chunks: list[Any]) -> Coded:
    """Each chunk may have a dictionary of its own, and a dictionary may have repeats and gaps."""
    import pyarrow

    dictionaries, starts, size = [chunks[0].dictionary], [], 0
    for chunk in chunks:
        if _place_of(chunk.dictionary) != _place_of(dictionaries[-1]):
            size += len(dictionaries[-1])
            dictionaries.append(chunk.dictionary)
        starts.append(size)
    entries = _encoded(_texts(pyarrow.chunked_array(dictionaries)))
    indices = pyarrow.chunked_array([chunk.indices for chunk in chunks])
    if size == 0 and len(entries.distinct) == len(entries) and indices.type == pyarrow.int32():
        return Coded(entries.distinct, numpy_of(indices, np.int32, GAP))  # they are codes already
    code_of, offsets = np.append(entries.codes, np.int32(GAP)), offsets_of(list(map(len, chunks)))
    codes = np.empty(offsets[-1], np.int32)
    for chunk, start, offset in zip(chunks, starts, offsets, strict=False):
        indices = pyarrow.chunked_array([chunk.indices])
        own = code_of[start:][numpy_of(indices, str(indices.type), 0)]
        own[_gaps(indices)] = GAP
        codes[offset : offset + len(chunk)] = own
    return Coded(entries.distinct, codes)


def _place_of(array: Any) -> tuple[int, ...]:
    return array.offset, len(array), *(buffer.address for buffer in array.buffers() if buffer)


def _texts(array: Any) -> Any:
    """Few of Arrow's functions take the views that polars gives."""
    return array.cast("large_string") if str(array.type) == "string_view" else array


def numpy_of(array: Any, dtype: Any, in_gaps: Any) -> Array:
    """A chunked array whose items are laid out as `dtype`'s are."""
    size = np.dtype(dtype).itemsize
    parts = [
        np.frombuffer(chunk.buffers()[1], dtype, len(chunk), chunk.offset * size)
        for chunk in array.chunks
        if len(chunk)
    ]
    joined = np.concatenate(parts) if parts else np.zeros(0, dtype)
    if array.null_count:
        joined[_gaps(array)] = in_gaps
    return joined


def _gaps(array: Any) -> Flags:
    if not array.null_count:
        return np.zeros(len(array), np.bool_)
    return numpy_of(array.is_null().cast("uint8"), np.bool_, False)


def _as_arrow(numbers: Array) -> Any:
    import pyarrow

    buffers = [None, pyarrow.py_buffer(np.ascontiguousarray(numbers))]
    return pyarrow.Array.from_buffers(
        pyarrow.from_numpy_dtype(numbers.dtype), len(numbers), buffers
    )
