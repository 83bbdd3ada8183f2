"""Each symbol or number that an HMM emits at a step, taken alone."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Array, Floats, Ints
from mmmlang.ir.hidden.parameters import Range
from mmmlang.ir.rules import NOTHING
from mmmlang.models.hmm.hmm import Hmm
from mmmlang.runtime.emissions.families import Family, Symbols
from mmmlang.runtime.emissions.joined import Joined
from mmmlang.runtime.emissions.normal import NormalEmissions


class SymbolChannel(NamedTuple):
    name: str
    alphabet: Alphabet
    matrix: Floats  # states x symbols
    place: int

    def symbols(self, rows: Floats) -> Ints:
        return np.fmax(rows[:, self.place], NOTHING).astype(np.int64)


class NumberChannel(NamedTuple):
    name: str
    support: Range
    family: Family
    places: Ints  # in a row: its value, and then its terms

    def with_values(self, rows: Floats, values: Floats) -> Floats:
        """Its own columns of the rows, with other values in the first."""
        own = rows[:, self.places]
        own[:, 0] = values
        return own

    def up_to(self, rows: Floats, values: Floats) -> Floats:
        """Steps x states: the chance of at most each value, which may be out of range."""
        support = self.support
        if support.name == "angle":  # a full turn adds 1
            turns = np.floor((values + np.pi) / (2 * np.pi))
            wrapped = self.with_values(rows, values - 2 * np.pi * turns)
            return np.asarray(self.family.cumulative(wrapped) + turns[:, None])
        inside = self.with_values(rows, values.clip(support.lowest, support.highest))
        return np.where(values[:, None] < support.lowest, 0.0, self.family.cumulative(inside))


def rows_of(steps: Array) -> Floats:
    """Encoded steps of any model, as rows of numbers with NaN for a gap."""
    rows = steps.reshape(len(steps), -1 if len(steps) else int(np.prod(steps.shape[1:])))
    return rows if rows.dtype.kind == "f" else np.where(rows == NOTHING, np.nan, rows)


def channels_of(model: Hmm) -> Iterator[SymbolChannel | NumberChannel]:
    """A vector gives one for each of its numbers."""
    layout, family = model.layout, model.family
    names = layout.names or [str(at + 1) * (layout.emitted > 1) for at in range(layout.emitted)]
    parts = family.parts if isinstance(family, Joined) else [family]
    for series, places, part in zip(layout.series, layout.places, parts, strict=True):
        name, support = names[places[0]], series.support
        if isinstance(support, Alphabet):
            assert isinstance(part, Symbols)
            yield SymbolChannel(name, support, part.matrix, int(places[0]))
        elif not series.size:
            yield NumberChannel(name, support, part, places)
        else:
            means, variances = part.ir.means, part.ir.variances
            variances = variances.diagonal(0, 1, 2) if variances.ndim == 3 else variances
            for at, place in enumerate(places.tolist()):
                alone = NormalEmissions(means[:, at].copy(), variances[:, at].copy()).family()
                yield NumberChannel(names[place], support, alone, places[at : at + 1])
