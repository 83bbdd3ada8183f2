"""Sequences that repeat, as the life histories of a survey do, need only be worked through once."""

import numpy as np

from mmmlang.ir.arrays import numbered, offsets_of
from mmmlang.runtime.execution.shards import Shard
from mmmlang.runtime.sequences import Sequences


def without_repeats(shard: Shard) -> Shard:
    """Each distinct sequence once, weighted by how often it came. Its place is lost."""
    if shard.known is not None:
        return shard
    each = shard.data.cut(shard.data.steps)
    distinct, which = numbered([own.tobytes() for own in each], len(each))
    if len(distinct) > 0.8 * len(each):
        return shard
    kept = [each[at] for at in np.unique(which, return_index=True)[1]]
    data = Sequences(np.concatenate(kept), offsets_of(list(map(len, kept))))
    return Shard(data, weights=np.bincount(which, shard.weights).astype(np.float64))
