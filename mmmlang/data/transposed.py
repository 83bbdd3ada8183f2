"""Notices a transition matrix that was written with a column, not a row, for each source."""

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Floats, Ints

_ROUNDING = 0.021  # how far from 1, or from 100%, printed shares may add up


def refuse_transposed(rows: Ints, columns: Ints, weights: Floats, name: str) -> None:
    """Refuses a square matrix, given by its cells, if only its columns have a common total."""
    rows, columns, weights = (each[weights > 0] for each in (rows, columns, weights))
    out_of, into = np.bincount(rows, weights), np.bincount(columns, weights)
    out_of, into = out_of[out_of > 0], into[into > 0]
    if len(into) < 2 or (total := _common_total(into)) is None:
        return
    if _common_total(out_of) is not None or np.allclose(out_of, total, _ROUNDING, 0):
        return
    if 1 < total < 10 and not (weights % 1).any():  # a few small counts often agree by chance
        return
    is_tree = len(weights) == len(into) and not np.isin(rows, columns).all()
    if not is_tree:  # where each value is entered in one way only, nothing was added up
        hint = (
            "transpose it, so that each row holds the weights out of one value; "
            "if the rows are right, divide each by its total"
        )
        raise MmmError(f"the columns of {name} add up to {total:g}, and its rows do not", hint=hint)


def _common_total(totals: Floats) -> float | None:
    for whole in (1.0, 100.0, 1000.0):
        if np.allclose(totals, whole, _ROUNDING, 0):
            return whole
    return float(totals[0]) if np.allclose(totals, totals[0], 1e-9, 0) else None
