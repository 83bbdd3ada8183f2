"""Results as pandas objects. pandas is imported only when one is asked for."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Array
from mmmlang.values.columnar.cells import Cells, Numbers, Times
from mmmlang.values.columnar.moments import moments_in, times_of
from mmmlang.values.outline import is_matrix


def table_frame(columns: Mapping[str, Cells], index: Any = None) -> Any:
    frame = _pandas().DataFrame({name: series_of(cells) for name, cells in columns.items()})
    return frame if index is None else frame.set_axis(index)


def series_of(cells: Cells, index: Any = None) -> Any:
    pandas = _pandas()
    if isinstance(cells, Times):
        series = pandas.Series(cells.array, index, copy=True)
        return series.dt.tz_localize("UTC").dt.tz_convert(cells.zone) if cells.zone else series
    if isinstance(cells, Numbers) and cells.missing is None:
        return pandas.Series(cells.array, index, copy=True)
    return pandas.Series(cells.tolist(), index)


def dates_index(cells: Cells) -> Any:
    """Real dates if the cells can be read in just one way, and otherwise the cells as they are."""
    with contextlib.suppress(MmmError):
        if cells.kind == "text" and len(found := moments_in(cells)) == 1 and found[0].has_date:
            cells = times_of(found[0], cells.gaps())
    return _pandas().Index(series_of(cells))


def array_frame(array: Array, index: Any, columns: Sequence[Any] | None) -> Any:
    pandas = _pandas()
    if isinstance(index, tuple):
        index = pandas.Index(index, tupleize_cols=False)
    if array.ndim == 1:
        return pandas.Series(array, index, copy=True)
    names = columns and pandas.Index(columns, tupleize_cols=False)
    return pandas.DataFrame(array, index, names, copy=True)


def joined_frames(frames: Sequence[Any]) -> Any:
    return _pandas().concat(frames)


def record_frame(record: Mapping[Any, Any]) -> Any:
    pandas = _pandas()
    if record and all(isinstance(value, Mapping) or is_matrix(value) for value in record.values()):
        inner = {
            key: pandas.DataFrame(each) if is_matrix(each) else record_frame(each)
            for key, each in record.items()
        }
        is_flat = all(each.ndim == 1 for each in inner.values())
        return pandas.DataFrame(inner) if is_flat else pandas.concat(inner, axis=1)
    if record and all(map(pandas.api.types.is_list_like, record.values())):
        return pandas.DataFrame({key: pandas.Series(list(each)) for key, each in record.items()})
    # Joint values are tuples, which pandas would otherwise spread over several levels.
    return pandas.Series(list(record.values()), pandas.Index(list(record), tupleize_cols=False))


def _pandas() -> Any:
    try:
        import pandas
    except ImportError:
        raise MmmError("to_pandas() needs pandas", hint="pip install pandas") from None
    return pandas
