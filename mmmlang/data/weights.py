"""`weights=`: how much each sequence counts."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Annotated, Any, TypeAlias

import numpy as np

from mmmlang.errors import MmmError, counted
from mmmlang.ir.arrays import Floats
from mmmlang.runtime.execution.shards import Shard
from mmmlang.values.arguments import items
from mmmlang.values.column import Column
from mmmlang.values.display import describe
from mmmlang.values.frames import columnar_data
from mmmlang.values.table import Ragged

_LARGEST = 1e100


def _checked(given: Any, name: str) -> Floats:
    given = columnar_data(given)
    if isinstance(given, Ragged):
        given = _one_for_each_group(given, name)
    is_flat = isinstance(given, Column) or (isinstance(given, np.ndarray) and given.ndim == 1)
    column = Column.of(given if is_flat else items(given, name))
    weights = column.numbers(name)
    for at in np.flatnonzero(~((weights >= 0) & (weights < _LARGEST))).tolist()[:1]:
        found = f"{describe(column[at])}, for sequence {at + 1}"
        raise MmmError(f"a weight must be a number from 0 to {_LARGEST:g}, not {found}")
    return np.array(weights)


def _one_for_each_group(groups: Ragged, name: str) -> Floats:
    """A table in long form repeats its sequence's weight in each row."""
    numbers, lengths = groups.column.numbers(name), np.diff(groups.offsets)
    firsts = np.append(numbers, 0.0)[groups.offsets[:-1]]
    if not np.array_equal(numbers, firsts.repeat(lengths), equal_nan=True):
        hint = "a weight is for a whole sequence, not for a step"
        raise MmmError(f"{name} changes within a group", hint=hint)
    return np.asarray(firsts)


Weights: TypeAlias = Annotated[Any, _checked]


def weights_for(weights: Floats | None, sequences: int) -> Floats:
    """Without any, each sequence counts once."""
    if weights is None:
        return np.ones(sequences)
    if len(weights) != sequences:
        given, wanted = counted(len(weights), "number"), counted(sequences, "sequence")
        hint = "a weight is for a whole sequence; sequences(data) makes each row one"
        raise MmmError(f"weights has {given}, but data has {wanted}", hint=hint)
    return weights


def weighted(by_sequence: Floats, weights: Floats | None) -> Floats:
    """A sequence that does not count gives 0, even if it is impossible."""
    if weights is None:
        return by_sequence
    return np.asarray(
        np.where(weights_for(weights, len(by_sequence)) > 0, by_sequence, 0) * weights
    )


def with_weights(shards: Iterable[Shard], weights: Floats | None) -> Iterator[Shard]:
    """Each shard with its own weights. A sequence that does not count is left with no steps."""
    if weights is None:
        yield from shards
        return
    done = 0
    for shard in shards:
        first, done = done, done + len(shard.data.lengths)
        if done <= len(weights):
            own, known = weights[first:done], shard.known
            if not own.all():
                kept = (own > 0).repeat(shard.data.lengths)
                known = known if known is None else known[kept]
                shard = replace(shard, data=shard.data.only(kept), known=known)
            yield replace(shard, weights=own)
    if not weights_for(weights, done).any():
        raise MmmError("there is no data to learn from, since every weight is 0")
