"""How a result with several parts is laid out, in terminals and notebooks alike."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mmmlang.values.display import is_distribution, printable, show
from mmmlang.values.fields import HasFields


def is_matrix(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim == 2 and value.dtype.kind == "f"


def is_series(value: Any) -> bool:
    """Whether it is a record of equally long arrays, such as a path for each part."""
    if not isinstance(value, Mapping):
        return False
    shapes = {each.shape if isinstance(each, np.ndarray) else () for each in value.values()}
    return len(shapes) == 1 and len(shapes.pop()) == 1


def cells_at(column: Any, rows: Sequence[int]) -> list[Any]:
    return column[rows].tolist() if isinstance(column, np.ndarray) else [column[i] for i in rows]


def sections(value: Any) -> dict[str, Any]:
    """Heading -> block, if all that `value` holds takes several lines to show."""
    if isinstance(value, np.ndarray) and value.ndim == 3 and value.dtype.kind == "f":
        return {f"[{index}]": matrix for index, matrix in enumerate(value)}
    found = {}
    for key, inner in value.items() if isinstance(value, Mapping) else ():
        heading = printable(show(key))
        is_block = isinstance(inner, HasFields) and inner.is_block
        if is_block or is_matrix(inner) or is_distribution(inner) or is_series(inner):
            found[heading] = inner
        elif deeper := sections(inner):
            found |= {f"{heading}.{own}".replace(".[", "["): each for own, each in deeper.items()}
        else:
            return {}
    return found
