"""Families side by side, each on its own columns of a row, independent given the state."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Array, Floats, Ints
from mmmlang.ir.hidden.layout import Layout
from mmmlang.ir.hidden.plain import Emissions
from mmmlang.ir.rules import NOTHING
from mmmlang.runtime.emissions.emitter import (
    Emitter,
    Evidence,
    own_rows,
    sums_by_symbol,
)
from mmmlang.runtime.emissions.families import Family, Parts, family_of
from mmmlang.runtime.emissions.restraint import Restraint

_MOST_JOINT = 2048  # combinations of symbols, for which one table is quicker than one for each
_MOST_MARKS = 8  # symbols of a channel that become landmarks beside numbers


def family_in(emissions: Emissions, layout: Layout) -> Family:
    """The family that takes whole rows of this layout."""
    if not layout.has_channels and not layout.move_terms:
        return family_of(emissions)
    parts = [family_of(own) for own in emissions.channels.values() or [emissions]]
    sizes = [len(own.support) + 1 for own in layout.series if isinstance(own.support, Alphabet)]
    is_small = len(sizes) == len(parts) and math.prod(sizes) <= _MOST_JOINT
    return (JoinedSymbols if is_small else Joined)(emissions, layout, parts)


def _in_channel(names: frozenset[str], channel: str, part: Family) -> frozenset[str]:
    """The part's own names for the parameters that are among `names`."""
    own = part.ir.parameters() if names else ()
    return frozenset(each.name for each in own if each.in_channel(channel).is_among(names))


class _Summed(Emitter):
    def __init__(self, layout: Layout, parts: Sequence[Any]) -> None:
        self.layout, self.parts = layout, parts

    def each(self, steps: Array) -> Iterator[tuple[Any, Array]]:
        """Each part, with its own columns in the form that it takes."""
        for part, places in zip(self.parts, self.layout.places, strict=True):
            if getattr(part, "is_symbolic", False):
                yield part, np.fmax(steps[:, places[0]], NOTHING).astype(np.int64)
            else:
                yield part, steps.take(places, axis=1)

    def evidence(self, steps: Array) -> Evidence:
        first, *rest = (part.logs(own) for part, own in self.each(steps))
        for table in rest:
            first += table
        return Evidence(first, own_rows(len(steps)))

    def with_one_missing(self, steps: Array) -> Array:
        return np.vstack([steps, np.full(steps.shape[1], np.nan)])


class Joined(_Summed, Family):
    """The channels of `ir`; or just `ir`, in rows that also hold the inputs of the moves."""

    parts: Sequence[Family]

    def __init__(self, ir: Emissions, layout: Layout, parts: Sequence[Family]) -> None:
        super().__init__(layout, parts)
        self.ir = ir
        self.is_symbolic = all(part.is_symbolic for part in parts)
        self.is_numerical = any(part.is_numerical for part in parts)
        self.has_structure = len(parts) > 1 or parts[0].has_structure
        for part, places in zip(parts, layout.places, strict=True):
            if part.collapsed is not None:
                self.collapsed, self.collapsing = int(places[part.collapsed]), part.collapsing

    def _with(self, parts: Iterator[Family]) -> Family:
        return type(self)(self.ir, self.layout, list(parts))

    def statistics(self, steps: Array, posteriors: Floats) -> Any:
        return Parts(part.statistics(own, posteriors) for part, own in self.each(steps))

    def suited(self, restraint: Restraint, steps: Array) -> Restraint:
        parts = []
        for (part, own), name in zip(self.each(steps), self.ir.channels or [""], strict=True):
            shared, fixed = (
                _in_channel(n, name, part) for n in (restraint.shared, restraint.fixed)
            )
            parts.append(part.suited(restraint._replace(shared=shared, fixed=fixed), own))
        return restraint._replace(parts=tuple(parts))

    def estimated(self, statistics: Any, restraint: Restraint) -> Family:
        return self._with(
            part.estimated(statistics[at], restraint.of_part(at))
            for at, part in enumerate(self.parts)
        )

    def started(
        self, steps: Array, shares: Floats, restraint: Restraint, rng: np.random.Generator
    ) -> Family:
        return self._with(
            part.started(own, shares, restraint.of_part(at), rng)
            for at, (part, own) in enumerate(self.each(steps))
        )

    def landmarks(self, steps: Array) -> Array:
        each = [(part.is_symbolic, part.landmarks(own)) for part, own in self.each(steps)]
        if not self.is_symbolic:
            return np.hstack([_marks(own) if is_symbolic else own for is_symbolic, own in each])
        joint = np.zeros(len(steps), np.int64)
        for _, symbols in each:
            joint = np.unique(joint * (symbols.max() + 2) + symbols, return_inverse=True)[1]
        return joint

    def log_prior(self, restraint: Restraint) -> float:
        return sum(part.log_prior(restraint.of_part(at)) for at, part in enumerate(self.parts))

    def for_intervals(self, steps: Array) -> Emitter:
        return _Summed(self.layout, [part.for_intervals(own) for part, own in self.each(steps)])

    def finished(self) -> Emissions:
        parts = tuple(part.finished() for part in self.parts)
        return replace(self.ir, parts=parts) if self.layout.has_channels else parts[0]

    def draw(self, states: Ints, rng: np.random.Generator, steps: Floats | None = None) -> Array:
        pairs = zip(self.parts, self.layout.places, strict=True)
        return np.column_stack(
            [part.draw(states, rng, None if steps is None else steps[:, at]) for part, at in pairs]
        )

    def forecast(self, states: Floats, step: Floats | None = None) -> list[Any]:
        """One for each part."""
        pairs = zip(self.parts, self.layout.places, strict=True)
        return [part.forecast(states, None if step is None else step[at]) for part, at in pairs]


class JoinedSymbols(Joined):
    """Channels of a few symbols each. A step is one combination, with a row in one table."""

    @property
    def _sizes(self) -> list[int]:
        """Of each channel, with a gap first and then its symbols."""
        return [len(part.ir.alphabet) + 1 for part in self.parts]

    def _combinations(self, steps: Array) -> Ints:
        joint = np.zeros(len(steps))
        for place, size in enumerate(self._sizes):
            joint *= size
            joint += np.fmax(steps[:, place] + 1, 0)
        return joint.astype(np.int64)

    def evidence(self, steps: Array) -> Evidence:
        table = np.zeros((1, 1))
        for part, size in zip(self.parts, self._sizes, strict=True):
            logs = part.logs(np.arange(NOTHING, size - 1))
            table = (table[:, None] + logs).reshape(-1, logs.shape[1])
        return Evidence(table, self._combinations(steps))

    def statistics(self, steps: Array, posteriors: Floats) -> Any:
        sizes, channels = self._sizes, set(range(len(self.parts)))
        sums = sums_by_symbol(self._combinations(steps), posteriors, math.prod(sizes))
        sums = sums.reshape(*sizes, -1)
        return Parts(sums.sum(axis=tuple(channels - {own}))[1:] for own in sorted(channels))


def _marks(symbols: Ints) -> Floats:
    """A column for each of the commonest symbols but one, which is 1 where it stands."""
    counts = np.bincount(symbols[symbols >= 0])
    common = np.argsort(-counts, kind="stable")[: min(len(counts) - 1, _MOST_MARKS)]
    return np.where(symbols[:, None] < 0, np.nan, symbols[:, None] == common)
