"""Joins the rows of two tables that agree in some columns."""

from collections.abc import Sequence

import numpy as np

from mmmlang import limits
from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Ints, offsets_of
from mmmlang.values.column import Column
from mmmlang.values.columnar.cells import GAP, Coded, Numbers
from mmmlang.values.columnar.moments import agreed, by_verb, moments_in, starts_with_a_date
from mmmlang.values.columnar.ordering import coded, joint_codes, rows_of_runs, stable_order
from mmmlang.values.table import Table


def merged(left: Table, right: Table, by: Sequence[str], keep_all: bool) -> Table:
    """With `keep_all`, a row of `left` that has no match stays, with gaps."""
    codes = joint_codes([_shared_codes(left[name], right[name], name) for name in by])
    own, theirs = codes[: len(left)], codes[len(left) :]
    # The last place counts the gaps, which match nothing.
    sizes = np.bincount(theirs[theirs != GAP], minlength=int(codes.max(initial=0)) + 2)
    in_order = stable_order(theirs)[np.count_nonzero(theirs == GAP) :]
    matches = sizes[own]
    copies = np.maximum(matches, 1) if keep_all else matches
    if (total := int(copies.sum())) > len(left) + len(right):
        limits.LIST.check(total)
    starts = np.where(matches > 0, offsets_of(sizes)[:-1][own], len(in_order))
    partners = np.append(in_order, GAP)[rows_of_runs(starts, copies)[0]]
    joined = left.rows(np.repeat(np.arange(len(left)), copies))
    columns, keys = joined.as_columns(), set(map(right.column_name, by))
    for name, column in right.as_columns().items():
        if name not in keys:
            while name in columns:
                name += "_2"
            columns[name] = _with_gaps(column, partners)
    return joined.with_only(columns)


def _with_gaps(column: Column, rows: Ints) -> Column:
    if rows.min(initial=0) == GAP:
        column = Column.joined([column, Column.of([None])])
    return column.take(rows % max(len(column), 1))


def _shared_codes(left: Column, right: Column, name: str) -> Coded:
    """The cells of both, one after the other."""
    if "time" in (left.kind, right.kind):
        left, right = _as_instants(left), _as_instants(right)
    elif left.kind == right.kind == "text" and all(map(_has_dates, (left, right))):
        left, right = _both_as_dates(left, right)
    elif {column.kind for column in (left, right) if not column.gaps().all()} == {"number", "text"}:
        message = f"column {name!r} holds numbers in one table and text in the other"
        raise MmmError(message, hint=f'read both with text="{name}"')
    return coded(Column.joined([left, right]).cells, f"column {name!r}")


def _has_dates(column: Column) -> bool:
    return starts_with_a_date(column.take(np.flatnonzero(~column.gaps())[:1]).cells)


def _both_as_dates(left: Column, right: Column) -> tuple[Column, Column]:
    """13/2/2024 matches 2024-02-13, as it does with `==`."""
    if set(left.distinct()[0]) & set(right.distinct()[0]) - {None}:
        return left, right  # they are spelled alike, so there is no need to know their order
    return _as_instants(left), _as_instants(right)


def _as_instants(column: Column) -> Column:
    if not (readings := moments_in(column.cells)):
        return column
    instants = agreed((reading.instants for reading in readings), column.cells, by_verb)
    return Column(Numbers(instants, column.gaps()))
