"""Other libraries' tables and columns, as records, lists and arrays. None of them is imported."""

from typing import Any

import numpy as np

from mmmlang.values.shapes import Several


def library_of(value: Any) -> str:
    return type(value).__module__.partition(".")[0]


def is_foreign(value: Any) -> bool:
    return library_of(value) in _CONVERTERS


def plain_data(data: Any) -> Any:
    """A frame as a record of columns, and a column as an array or a list with None in its gaps."""
    if isinstance(data, np.ndarray):
        if data.dtype.names:
            return {name: data[name] for name in data.dtype.names}
        return data.tolist() if hasattr(data, "mask") else data  # naming its class would import it
    convert = _CONVERTERS.get(library_of(data))
    return convert(data) if convert else data


def _from_pandas(data: Any) -> Any:
    if hasattr(data, "ngroups"):
        keys = data.keys if isinstance(data.keys, list) else [data.keys]
        names = [key for key in keys if isinstance(key, str)]
        groups = (
            part.drop(columns=names, errors="ignore") if part.ndim == 2 else part
            for _, part in data
        )
        return Several(map(plain_data, groups))
    if not hasattr(data, "to_numpy") or not np.ndim(data):
        return data
    if data.ndim == 2:
        return {name: plain_data(column) for name, column in data.items()}
    is_plain = isinstance(data.dtype, np.dtype) and data.dtype.kind in "biuf"
    return data.to_numpy() if is_plain else data.to_numpy(object, na_value=None).tolist()


def _from_polars(data: Any) -> Any:
    match type(data).__name__:
        case "LazyFrame":
            return _from_polars(data.collect())
        case "DataFrame":
            return {column.name: _from_polars(column) for column in data}
        case "GroupBy":
            names = [key for key in data.by if isinstance(key, str)]
            # The order in which polars gives groups changes from run to run.
            groups = data.df.group_by(*data.by, maintain_order=True, **data.named_by)
            return Several(_from_polars(part.drop(names)) for _, part in groups)
        case "Series":
            is_plain = (data.dtype.is_integer() or data.dtype.is_float()) and not data.has_nulls()
            return data.to_numpy() if is_plain else data.to_list()
    return data


def _from_arrow(data: Any) -> Any:
    if hasattr(data, "column_names"):
        return dict(zip(data.column_names, map(_from_arrow, data.columns), strict=True))
    return data.to_pylist() if hasattr(data, "to_pylist") else data


_CONVERTERS = {"pandas": _from_pandas, "polars": _from_polars, "pyarrow": _from_arrow}


def is_pandas_gap(value: Any) -> bool:
    """`pandas.NA`, which `tolist()` leaves in a plain list."""
    return type(value).__name__ == "NAType"
