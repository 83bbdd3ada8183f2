"""Arrow's arrays as cells. Arrow is imported only for data that is already its own.

Arrays cross by their buffers, since Arrow's own conversions import pandas, which is slow to start.
"""

from functools import cached_property
from typing import Any

import numpy as np

from mmmlang.ir.arrays import Array, Flags
from mmmlang.values.columnar.cells import GAP, Cells, Coded, Numbers, Rows, Times, cells_of_list

_FEW = 1 << 16  # texts that are worth keeping as Python's too


class ArrowTexts(Cells):
    """Text that may hardly repeat, such as timestamps. `array` is a chunked array."""

    kind = "text"

    def __init__(self, array: Any) -> None:
        self.array = array

    def __len__(self) -> int:
        return len(self.array)

    def take(self, rows: Rows) -> Cells:
        if isinstance(rows, slice) and rows.step in (None, 1):
            return ArrowTexts(self.array[rows])
        if isinstance(rows, slice):
            rows = np.arange(*rows.indices(len(self)))
        if len(rows) * 500 < len(self):  # Arrow would first join all the chunks
            return cells_of_list(list(map(self.item, rows.tolist())))
        return ArrowTexts(self.array.take(_as_arrow(rows)))

    def tolist(self) -> list[Any]:
        return self.array.to_pylist()  # type: ignore[no-any-return]

    def item(self, row: int) -> Any:
        return self.array[int(row)].as_py()

    def gaps(self) -> Flags:
        return _gaps(self.array)

    def coded(self) -> Coded:
        return self._coded

    @cached_property
    def _coded(self) -> Coded:
        return _coded(self.array.dictionary_encode())


def cells_of_arrow(array: Any) -> Cells:
    import pyarrow
    from pyarrow import types

    if not isinstance(array, pyarrow.ChunkedArray):
        array = pyarrow.chunked_array([array])
    kind = array.type
    if not len(array):
        return cells_of_list([])
    if types.is_dictionary(kind):
        if _is_text(kind.value_type) and not any(c.dictionary.null_count for c in array.chunks):
            return _coded(array)
        return cells_of_arrow(array.cast(kind.value_type))
    if _is_text(kind):
        is_view = types.is_string_view(kind)  # which few of Arrow's functions take
        return ArrowTexts(array.cast(pyarrow.large_string()) if is_view else array)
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


def _coded(array: Any) -> Coded:
    import pyarrow

    if not len(array):
        return cells_of_list([]).coded()
    if str(array.type.value_type) == "string_view":
        array = array.cast(pyarrow.dictionary(pyarrow.int32(), pyarrow.large_string()))
    if array.type.index_type != pyarrow.int32():
        array = array.cast(pyarrow.dictionary(pyarrow.int32(), array.type.value_type))
    chunks = array.unify_dictionaries().chunks
    codes = numpy_of(pyarrow.chunked_array([chunk.indices for chunk in chunks]), np.int32, GAP)
    distinct: Cells = ArrowTexts(pyarrow.chunked_array([chunks[0].dictionary]))
    return Coded(cells_of_list(distinct.tolist()) if len(distinct) < _FEW else distinct, codes)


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
