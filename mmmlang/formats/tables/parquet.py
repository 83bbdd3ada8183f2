"""Parquet files, which keep their own types."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from mmmlang import limits
from mmmlang.errors import MmmError
from mmmlang.formats.tables.buffers import Arrow


def parquet_columns(content: bytes, name: str) -> dict[str, Arrow]:
    """A column of lists or records is given as Python's."""
    try:
        about = pyarrow.parquet.read_metadata(pa.BufferReader(content))
        limits.DENSE.check(about.num_rows * about.num_columns, f"{name} is too large")
        texts = [field.name for field in about.schema.to_arrow_schema() if _is_text(field.type)]
        table = pyarrow.parquet.ParquetFile(pa.BufferReader(content), read_dictionary=texts).read()
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise MmmError(f"{name} is cut off, damaged or not a Parquet file ({error})") from None
    if len(set(names := table.column_names)) < len(names):
        raise MmmError(f"{name} has two columns named {max(names, key=names.count)!r}")
    return {title: _usable(table[title], f"column {title!r} of {name}") for title in names}


def _is_text(kind: Any) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def _usable(column: Arrow, place: str) -> Arrow:
    kind = column.type
    if pa.types.is_nested(kind):
        return column.to_pylist()
    try:
        if "binary" in str(kind) or pa.types.is_time(kind):  # some programs store text as bytes
            return column.cast(pa.string())
    except pa.ArrowException:
        raise MmmError(f"{place} holds bytes, which are neither numbers nor text") from None
    if pa.types.is_duration(kind) or isinstance(kind, pa.BaseExtensionType):
        return [None if cell is None else str(cell) for cell in column.to_pylist()]
    return column


def parquet_bytes(columns: Mapping[str, list[Any]]) -> bytes:
    arrays = {}
    for name, cells in columns.items():
        try:
            arrays[name] = pa.array(cells)
            # Arrow would make numbers of true and false, and give records each other's keys.
            is_held = len({isinstance(cell, bool) for cell in cells if cell is not None}) < 2
            is_held &= (
                not pa.types.is_nested(arrays[name].type) or arrays[name].to_pylist() == cells
            )
        except (pa.ArrowException, OverflowError, UnicodeError):
            is_held = False
        if not is_held:
            problem = f"column {name!r} has several kinds of value, or a very large number"
            raise MmmError(f"{problem}, which Parquet cannot hold", hint="a .json file can")
    try:
        pyarrow.parquet.write_table(pa.table(arrays), out := pa.BufferOutputStream())
    except pa.ArrowException as error:
        raise MmmError(
            f"Parquet cannot hold this table: {error}", hint="a .json file can"
        ) from None
    return bytes(out.getvalue())
