"""The ways in which a model's parameters can move without leaving their ranges."""

from collections.abc import Sequence

import numpy as np

from mmmlang.ir.arrays import Array, Floats, Ints, owners_of
from mmmlang.models.reports.likelihood import FIXED, Block, values_of

_LIMITS = {
    "real": (-np.inf, np.inf),
    "angle": (-np.inf, np.inf),
    "positive": (0.0, np.inf),
    "stay": (1.0, np.inf),
    "unit": (0.0, 1.0),
    "shares": (0.0, 1.0),
}


class Layout:
    """Blocks end to end, with an array for each thing that they say of their values."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        sizes = [len(block.values) for block in blocks]
        self.values = values_of(blocks)
        self.ranges: Array = np.repeat(np.array([b.range for b in blocks], str), sizes)
        self.notes: Array = np.repeat(np.array([b.note for b in blocks], object), sizes)
        limits = np.array([_LIMITS[block.range] for block in blocks]).reshape(-1, 2)
        self.lowest, self.highest = np.repeat(limits, sizes, axis=0).T
        # Shares that add up to 1 are in one row. Any other value has a row to itself.
        lengths = np.concatenate([np.zeros(0, np.int64), *map(_row_lengths, blocks)])
        self.starts = np.append(0, np.cumsum(lengths))
        self.rows = owners_of(self.starts)
        self.is_share = self.ranges == "shares"
        # A chance this near its end has a slope that a difference would lose to rounding.
        is_near = (self.ranges == "unit") & (np.minimum(self.values, 1 - self.values) < 1e-9)
        self.is_at_limit = (self.values <= self.lowest) | (self.values >= self.highest) | is_near
        is_alone = self.is_share & (lengths[self.rows] == 1) & (self.values == 1)
        self.notes[is_alone & (self.notes == "")] = FIXED

    def row_totals(self, numbers: Array) -> Floats:
        """For each value, the sum over its row."""
        return np.bincount(self.rows, numbers, len(self.starts))[self.rows]


def _row_lengths(block: Block) -> Ints:
    if block.range != "shares":
        return np.ones(len(block.values), np.int64)
    return np.array([len(block.values)]) if block.rows is None else np.diff(block.rows)


class Coordinates:
    """Coordinate i raises the value `moved[i]`. A share takes that from its row's largest."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        is_free = (layout.notes != FIXED) & ~layout.is_at_limit
        by_size = np.lexsort((-layout.values * is_free, layout.rows))
        largest = by_size[layout.starts[layout.rows]]
        is_largest = layout.is_share & (largest == np.arange(len(largest)))
        self.moved = np.flatnonzero(is_free & ~is_largest)
        self._giver, self._takes = largest[self.moved], layout.is_share[self.moved]

    def __len__(self) -> int:
        return len(self.moved)

    def unit(self, coordinate: int) -> Floats:
        return np.asarray(np.arange(len(self)) == coordinate, float)

    def change(self, move: Floats) -> Floats:
        """What a move does to the values. Several moves may stand side by side, as columns."""
        change = np.zeros((len(self.layout.values), *move.shape[1:]))
        change[self.moved] = move
        np.subtract.at(change, self._giver[self._takes], move[self._takes])
        return change

    def after(self, move: Floats) -> Floats:
        return np.asarray(self.layout.values + self.change(move))

    def slopes(self, by_value: Floats) -> Floats:
        """Slopes along the values, on the first axis, as slopes along the coordinates."""
        slopes = by_value[self.moved]
        slopes[self._takes] -= by_value[self._giver[self._takes]]
        return slopes

    def room(self, move: Floats) -> float:
        """How many times the move can be made before some value reaches the end of its range."""
        change, layout = self.change(move), self.layout
        gaps = np.where(change > 0, layout.highest, layout.lowest) - layout.values
        return float((gaps[change != 0] / change[change != 0]).min(initial=np.inf))
