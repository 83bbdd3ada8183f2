"""A factorial HMM whose parts emit any family, as the moves and emissions that Baum-Welch takes."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mmmlang.ir.arrays import Array, Floats, Ints
from mmmlang.ir.rules import NOTHING
from mmmlang.runtime.emissions.emitter import Emitter, Evidence, own_rows
from mmmlang.runtime.emissions.families import Family, Parts
from mmmlang.runtime.emissions.restraint import Restraint
from mmmlang.runtime.execution.padding import padded_states, width_for
from mmmlang.runtime.hidden.inference import Inference
from mmmlang.runtime.mixture.hidden_em import case_chances
from mmmlang.runtime.mixture.joint import JointEmitter, JointSpace
from mmmlang.runtime.mixture.update import MixtureState, MixtureUpdate, expected
from mmmlang.runtime.sequences import Sequences
from mmmlang.runtime.transitions.dynamics import Dynamics


class Wiring(NamedTuple):
    """Where each part is in a row of data, and in a joint state."""

    space: JointSpace
    symbol_places: Ints  # a column for each part that has tables of symbols
    places: list[Ints]  # the columns of each other part
    marks: list[Floats]  # for each of those: joint states x its states

    def symbols(self, steps: Array) -> Ints:
        return np.fmax(steps[:, self.symbol_places], NOTHING).astype(np.int64)

    def columns(self, steps: Array) -> Iterator[Floats]:
        return (steps.take(places, axis=1) for places in self.places)


class MeasuredEmitter(Emitter):
    """Its statistics are those of the tables of symbols, and then of each of `parts`."""

    def __init__(self, wiring: Wiring, matrices: Sequence[Floats], parts: Sequence[Any]) -> None:
        self.wiring, self.parts = wiring, parts
        self._tables = JointEmitter(matrices) if matrices else None
        self._size = len(wiring.space.states)

    def evidence(self, steps: Array) -> Evidence:
        wiring, size = self.wiring, self._size
        table = np.zeros((len(steps), width_for(size)))
        if self._tables:
            self._tables.fill(wiring.symbols(steps), table)
        table[:, size:] = -np.inf
        for part, own, marks in zip(self.parts, wiring.columns(steps), wiring.marks, strict=True):
            logs, rows = part.evidence(own)
            table[:, :size] += logs.take(rows, axis=0, mode="wrap").take(marks.argmax(axis=1), 1)
        return Evidence(table, own_rows(len(steps)))

    def statistics(self, steps: Array, posteriors: Floats) -> Any:
        wiring, joint = self.wiring, posteriors[:, : self._size]
        symbols = np.zeros((0, self._size))
        if self._tables:
            symbols = self._tables.statistics(wiring.symbols(steps), posteriors)
        each = zip(self.parts, wiring.columns(steps), wiring.marks, strict=True)
        own = (part.statistics(own, joint @ padded_states(marks, 0.0)) for part, own, marks in each)
        return Parts([symbols, *own])

    def with_one_missing(self, steps: Array) -> Array:
        return np.vstack([steps, np.full(steps.shape[1], np.nan)])


class Mixtures(NamedTuple):
    """Some variables of the network, part of the way through EM."""

    updates: Sequence[MixtureUpdate]
    cells: Sequence[Ints]
    sizes: Sequence[int]
    states: Sequence[MixtureState]

    def chances(self) -> list[Floats]:
        return list(map(case_chances, self.states, self.cells, self.sizes))

    def updated(self, counts: Sequence[Floats]) -> "Mixtures":
        evidence = map(expected, self.states, self.cells, counts)
        return self._replace(
            states=list(map(MixtureUpdate.step, self.updates, self.states, evidence))
        )

    def log_prior(self) -> float:
        return sum(state.log_prior for state in self.states)


class JointMoves:
    """As much of `Transitions` as Baum-Welch asks for."""

    is_numerical = False

    def __init__(self, space: JointSpace, mixtures: Mixtures) -> None:
        self._space, self.mixtures = space, mixtures
        self.states, self.cost = len(space.states), space.targets.size

    @cached_property
    def dynamics(self) -> Dynamics:
        return self._space.dynamics(self.mixtures.chances())

    def inference(
        self, emitter: Emitter, data: Sequences, known: Ints | None, weights: Floats | None
    ) -> Inference:
        return Inference(self.dynamics, emitter, data, known, weights)

    def updated(self, start: Floats, flows: Floats, restraint: Restraint) -> "JointMoves":
        return JointMoves(self._space, self.mixtures.updated(self._space.move_counts(start, flows)))

    def log_prior(self) -> float:
        return self.mixtures.log_prior()


class JointFamily(MeasuredEmitter, Family):
    """Its restraint has one in `parts` for each family."""

    def __init__(self, wiring: Wiring, mixtures: Mixtures, parts: Sequence[Family]) -> None:
        super().__init__(wiring, mixtures.chances(), parts)
        self.mixtures = mixtures
        self.is_numerical = any(part.is_numerical for part in parts)
        for part, places in zip(parts, wiring.places, strict=True):
            if part.collapsed is not None:
                self.collapsed = int(places[part.collapsed])

    def estimated(self, statistics: Any, restraint: Restraint) -> Family:
        symbols, *own = statistics
        parts = [
            part.estimated(own[at], restraint.of_part(at)) for at, part in enumerate(self.parts)
        ]
        mixtures = self.mixtures.updated(self.wiring.space.symbol_counts(symbols))
        return JointFamily(self.wiring, mixtures, parts)

    def log_prior(self, restraint: Restraint) -> float:
        own = (part.log_prior(restraint.of_part(at)) for at, part in enumerate(self.parts))
        return sum(own, self.mixtures.log_prior())
