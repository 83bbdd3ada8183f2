"""Which values hold other values."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mmmlang.values.arguments import items
from mmmlang.values.fields import ListLike
from mmmlang.values.frames import plain_data as plain_data
from mmmlang.values.table import Table

# A tuple is not here: inside a list it is one joint value, such as (pitch, duration).
_SEQUENCE = (list, np.ndarray, range, ListLike, Table, Mapping)


def is_sequence(item: Any) -> bool:
    is_frame = hasattr(item, "__len__") and (hasattr(item, "to_numpy") or hasattr(item, "schema"))
    return isinstance(item, _SEQUENCE) or is_frame


def columns_of(data: Any) -> Mapping[Any, Any] | None:
    return (
        data.as_columns()
        if isinstance(data, Table)
        else data
        if isinstance(data, Mapping)
        else None
    )


def values_in(holder: Any) -> list[Any]:
    return list(holder.values()) if isinstance(holder, Mapping) else items(holder, "values")
