"""Where each number of a step stands in the rows that the algorithms take.

A row has what was emitted, then the terms of each series, then the terms of the moves. It holds
its own inputs and earlier steps, so rows can be cut into batches, shards and pieces anywhere.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Floats, Ints, offsets_of
from mmmlang.ir.hidden.parameters import COUNT, REAL, Range
from mmmlang.ir.hidden.terms import Levels, Term, columns_in


class Series(NamedTuple):
    """What one channel emits, or a model that has no channels."""

    support: Range | Alphabet
    terms: tuple[Term, ...] = ()
    size: int = 0  # of a vector; 0 for a bare number or a symbol
    needs_history: bool = True  # whether a step goes unscored when an earlier one is unknown
    has_ceiling: bool = False  # whether its first term is the most that it can be
    has_zeros: bool = False  # whether an exact 0 has a probability, and not a density

    @property
    def width(self) -> int:
        return max(self.size, 1)


@dataclass(frozen=True)
class Layout:
    series: tuple[Series, ...]
    names: tuple[str, ...] = ()  # of the emitted columns, if they have them
    has_channels: bool = False
    move_terms: tuple[Term, ...] = ()
    levels: Levels = ()

    @cached_property
    def is_plain(self) -> bool:
        """Whether steps are just symbols, counts or measurements, with nothing beside them."""
        support = self.series[0].support
        is_usual = isinstance(support, Alphabet) or support in (REAL, COUNT)
        return is_usual and not self.has_channels and not self.terms

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        return (*(term for each in self.series for term in each.terms), *self.move_terms)

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        return columns_in(self.terms)

    @cached_property
    def emitted(self) -> int:
        """How many numbers at the head of a row were emitted."""
        return sum(each.width for each in self.series)

    @property
    def width(self) -> int:
        return self.emitted + len(self.terms)

    @cached_property
    def places(self) -> list[Ints]:
        """By series, the columns of its values and then of its terms."""
        values = offsets_of([each.width for each in self.series])
        terms = self.emitted + offsets_of([len(each.terms) for each in self.series])
        return [
            np.r_[values[at] : values[at + 1], terms[at] : terms[at + 1]]
            for at in range(len(self.series))
        ]

    @cached_property
    def lagged(self) -> list[tuple[int, int, int]]:
        """For each term that looks back: its column, the column that it reads, and how far."""
        return [
            (int(place), int(places[0]), term.lag)
            for each, places in zip(self.series, self.places, strict=True)
            for term, place in zip(each.terms, places[each.width :], strict=True)
            if term.lag
        ]

    @cached_property
    def memory(self) -> int:
        """How many earlier steps a row may hold."""
        return max((lag for _, _, lag in self.lagged), default=0)

    def scored(self, rows: Floats) -> Floats:
        """What was emitted, with NaN also where a step is only history."""
        values = rows[:, : self.emitted].copy()
        for place, source, _ in self.lagged:
            if self.series[source].needs_history:  # a series that looks back is one number wide
                values[np.isnan(rows[:, place]), source] = np.nan
        return values

    def remembered(self, earlier: Floats | None, rows: Floats) -> Floats:
        """The last `memory` emitted steps, once `rows` have followed those `earlier`."""
        before = np.full((self.memory, self.emitted), np.nan) if earlier is None else earlier
        latest = rows[max(len(rows) - self.memory, 0) :, : self.emitted]
        return np.vstack([before, latest])[len(latest) :]

    def recall(self, row: Floats, earlier: Floats) -> None:
        """Writes into a row, or one for each of several sequences, the steps before it."""
        for place, source, lag in self.lagged:
            row[..., place] = earlier[..., -lag, source]
