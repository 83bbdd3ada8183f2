"""Other libraries' tables and columns, as our own. None of them is imported for it."""

from typing import Any

import numpy as np

from mmmlang.ir.arrays import offsets_of
from mmmlang.values.column import Column
from mmmlang.values.columnar.cells import Coded, Numbers, Times
from mmmlang.values.columnar.ordering import grouped_rows, stable_order
from mmmlang.values.shapes import Several
from mmmlang.values.table import Groups, Ragged, Table
from mmmlang.values.tabular.grouping import groups_at


def library_of(value: Any) -> str:
    return type(value).__module__.partition(".")[0]


def is_foreign(value: Any) -> bool:
    return library_of(value) in _CONVERTERS


def columnar_data(data: Any) -> Any:
    """A frame as a record of columns, a series as a column, and a GroupBy as groups."""
    convert = _CONVERTERS.get(library_of(data))
    return convert(data) if convert else data


def plain_data(data: Any) -> Any:
    """A frame as a record of columns, and a column as an array or a list with None in its gaps."""
    if isinstance(data, np.ndarray):
        if data.dtype.names:
            return {name: data[name] for name in data.dtype.names}
        return data.tolist() if hasattr(data, "mask") else data  # naming its class would import it
    if isinstance(data := columnar_data(data), Column):
        is_plain = isinstance(data.cells, Numbers) and data.cells.missing is None
        return np.asarray(data) if is_plain else data.tolist()
    return Several(data.cut(plain_data(data.column))) if isinstance(data, Ragged) else data


def pandas_index(data: Any) -> Any:
    """The index of a pandas frame or series, unless it only counts the rows."""
    if library_of(data) != "pandas" or not hasattr(data, "iloc"):
        return None
    index = data.index
    is_count = type(index).__name__ == "RangeIndex" and (index.start, index.step) == (0, 1)
    return None if is_count else index


def _from_pandas(data: Any) -> Any:
    if hasattr(data, "ngroups"):
        return _pandas_groups(data)
    if not hasattr(data, "to_numpy") or not np.ndim(data):
        return data
    if data.ndim == 2:
        return {name: _from_pandas(column) for name, column in data.items()}
    return Column(_pandas_column(data).cells, pandas_index(data))


def _pandas_column(series: Any) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return Column.of(series.to_numpy())
    if dtype.name == "category" and (names := _pandas_column(dtype.categories)).kind == "text":
        codes = np.asarray(getattr(series, "array", series).codes, np.int32)
        return Column(Coded(names.cells, codes))
    if dtype.name.startswith("period"):
        return Column.of(series.astype("string").tolist())
    if hasattr(dtype, "tz"):
        return Column(Times(series.to_numpy(f"M8[{dtype.unit}]").copy(), _zone_name(dtype)))
    if dtype.kind in "biuf" or "string" in dtype.name or dtype.name == "str":
        import pyarrow

        return Column.of(pyarrow.array(series))
    return Column.of(series.to_numpy(object, na_value=None))


def _zone_name(dtype: Any) -> str:
    import pyarrow

    return str(pyarrow.timestamp(dtype.unit, dtype.tz).tz)


def _pandas_groups(grouped: Any) -> Groups | Ragged:
    codes = grouped.ngroup().dropna().to_numpy(np.int64)  # a row without a key is in no group
    rows, sizes = stable_order(codes), np.bincount(codes)
    offsets, whole = offsets_of(sizes[sizes > 0]), grouped.head(len(grouped.obj))
    if whole.ndim == 1:
        return Ragged(_from_pandas(whole).take(rows), offsets)
    keys = grouped.keys if isinstance(grouped.keys, list) else [grouped.keys]
    names = [key for key in keys if isinstance(key, str) and key in whole.columns]
    return groups_at(Table(_from_pandas(whole), pandas_index(whole)), names, rows, offsets)


def _from_polars(data: Any) -> Any:
    match type(data).__name__:
        case "LazyFrame":
            return _from_polars(data.collect())
        case "DataFrame":
            return {column.name: _from_polars(column) for column in data}
        case "GroupBy":
            return _polars_groups(data)
        case "Series":
            return Column.of(data.to_list() if data.dtype.is_object() else data.to_arrow())
    return data


def _polars_groups(grouped: Any) -> Groups:
    """In order of first appearance, since the order that polars gives changes from run to run."""
    keys = grouped.df.select(*grouped.by, **grouped.named_by)
    codes = keys.to_struct().rank("dense").to_numpy()
    names = [key for key in keys.columns if _is_named(key, grouped.by)]
    return groups_at(Table(_from_polars(grouped.df)), names, *grouped_rows(codes.astype(np.int64)))


def _is_named(name: str, keys: Any) -> bool:
    """Whether a key is the column itself, and not an expression that took its name."""
    if isinstance(keys, list | tuple):
        return any(_is_named(name, key) for key in keys)
    return isinstance(keys, str) and keys == name


def _from_arrow(data: Any) -> Any:
    if hasattr(data, "column_names"):
        return dict(zip(data.column_names, map(Column.of, data.columns), strict=True))
    return Column.of(data) if hasattr(data, "to_pylist") else data


_CONVERTERS = {"pandas": _from_pandas, "polars": _from_polars, "pyarrow": _from_arrow}


def is_pandas_gap(value: Any) -> bool:
    """`pandas.NA`, which `tolist()` leaves in a plain list."""
    return type(value).__name__ == "NAType"
