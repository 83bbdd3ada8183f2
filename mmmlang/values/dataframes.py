"""Results as pandas objects. pandas is imported only when one is asked for."""

from collections.abc import Mapping
from typing import Any

from mmmlang.errors import MmmError
from mmmlang.values.outline import is_matrix


def table_frame(columns: Mapping[str, Any]) -> Any:
    return _pandas().DataFrame(columns)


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
