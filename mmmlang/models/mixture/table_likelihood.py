"""The likelihood of any mixture of tables, and of one whose tables run over hidden states."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from mmmlang.data.folders import Parsed
from mmmlang.ir.arrays import Floats, Ints, offsets_of, owners_of
from mmmlang.ir.rules import NOTHING
from mmmlang.models.mixture.coupled import Coupled
from mmmlang.models.mixture.mixed import Mixed
from mmmlang.models.mixture.observed import Observed
from mmmlang.models.mixture.parameters import has_no_declared_zeros
from mmmlang.models.mixture.table_parameters import TableNames, TableParameters
from mmmlang.models.reports import long_run
from mmmlang.models.reports.bootstrap import (
    best_shares,
    by_name,
    joined,
    matching,
    renamed,
    simulated,
)
from mmmlang.models.reports.likelihood import (
    Block,
    Likelihood,
    Study,
    names_of,
    with_values,
)
from mmmlang.runtime.emissions.emitter import Emitter
from mmmlang.runtime.hidden.inference import Counts, Inference
from mmmlang.runtime.mixture.joint import JointEmitter
from mmmlang.runtime.parameters import LEARNED
from mmmlang.runtime.sequences import Sequences

_MOST_SYMBOLS = 100  # over all variables, for long-run shares


def _variables(model: Observed[Any] | Coupled) -> list[tuple[str, Sequence[str]]]:
    if isinstance(model, Mixed):
        return [("", names_of(model.ir.alphabet))]
    parts = model.ir.parts
    emitted = [(part.name, names_of(part.alphabet)) for part in parts if part.emissions]
    return [(part.name, names_of(part.moves_over)) for part in parts] + emitted


def _title(part: str, source: str, lag: int) -> str:
    if not part:
        return f"lag {lag}"
    return f"{part} {'from' if lag else 'emit'} {source}" + (f" lag {lag}" if lag > 1 else "")


class TablesLikelihood(Likelihood):
    def __init__(self, model: Observed[Any] | Coupled, study: Study) -> None:
        self._model, self._study, self._variables = model, study, _variables(model)
        holds_defaults = model.ir.name == LEARNED and not model.is_hidden
        self._tables = []
        for v, (tables, (part, own)) in enumerate(
            zip(model.mixtures, self._variables, strict=True)
        ):
            sources = (self._variables[table.source] for table in tables)
            names = [
                TableNames(_title(part, source, table.lag), symbols, own)
                for table, (source, symbols) in zip(tables, sources, strict=True)
            ]
            is_open = has_no_declared_zeros(model)
            self._tables.append(
                TableParameters(model.network, v, tables, names, is_open, holds_defaults)
            )
        self.blocks = [block for own in self._tables for block in own.blocks]
        self._cuts = offsets_of([own.size for own in self._tables])[1:-1]
        self._own = self.values

    def _split(self, values: Floats) -> list[Floats]:
        return np.split(values, self._cuts)

    def _chances(self, values: Floats, about: Floats, cells: list[Ints]) -> list[Floats]:
        """By variable, the chance of each of its cases."""
        arguments = self._tables, self._split(values), cells, self._split(about)
        return list(map(TableParameters.chances, *arguments))

    def _slopes(self, values: Floats, about: Floats, counted: list[tuple[Ints, Floats]]) -> Floats:
        """The gradient, given each variable's cases and how often they occur."""
        each = zip(self._tables, self._split(values), counted, self._split(about), strict=True)
        return np.concatenate([tables.gradient(own, *cases, at) for tables, own, cases, at in each])

    @cached_property
    def _data(self) -> Sequences:
        encoder = self._model.encoder
        return joined(list(Parsed(self._study.data).each(lambda b: encoder.encode(b).sequences)))

    @cached_property
    def _scored(self) -> Any:
        return self._model.all_scores(self._study.data, self._study.skip)

    def steps(self) -> Floats:
        return np.asarray(self._scored.count_steps(), float)

    def derived(self, values: Floats) -> list[Block]:
        pairs = list(zip(self._tables, self._split(values), strict=True))
        blocks = [block for tables, own in pairs for block in tables.effects(own)]
        if self._settles:
            moving = self._variables[: self._moving]
            names = [f"{part} {name}".strip() for part, own in moving for name in own]
            blocks.append(long_run.long_run(names, self._long_run(values)))
        return blocks

    @cached_property
    def _moving(self) -> int:
        """How many of the variables have a past: all but a hidden model's emissions."""
        return sum(tables[0].lag > 0 for tables in self._model.mixtures)

    def _flows(self, values: Floats) -> Floats:
        """Each variable's shares follow from its sources' by this matrix, whatever the lags."""
        firsts = offsets_of(self._model.network.sizes[: self._moving])
        flows = np.zeros((firsts[-1],) * 2)
        for v, own in enumerate(self._split(values)[: self._moving]):
            for table, matrix in zip(
                self._model.mixtures[v], self._tables[v].matrices(own), strict=True
            ):
                flows[
                    slice(*firsts[table.source : table.source + 2]), firsts[v] : firsts[v + 1]
                ] += matrix
        return flows

    def _equations(self, values: Floats) -> Floats:
        """Shares times this are all 1, if the flows keep them and each variable's add up to 1."""
        owners = owners_of(offsets_of(self._model.network.sizes[: self._moving]))
        return np.asarray(np.eye(len(owners)) - self._flows(values) + (owners[:, None] == owners))

    @cached_property
    def _settles(self) -> bool:
        network = self._model.network
        size = int(network.sizes[: self._moving].sum())
        if network.end != NOTHING or network.final.any() or size > _MOST_SYMBOLS:
            return False
        return bool(np.linalg.cond(self._equations(self.values)) < 1e9)

    def _long_run(self, values: Floats) -> Floats:
        equations = self._equations(values)
        shares = np.linalg.lstsq(equations.T, np.ones(len(equations)))[0]
        return np.where(shares > 1e-13, np.minimum(shares, 1), 0.0)


class CoupledLikelihood(TablesLikelihood):
    """A plain HMM on the joint states, whose expected counts are shared among the tables."""

    _model: Coupled

    def __init__(self, model: Coupled, study: Study) -> None:
        study.allow(model.noun)
        super().__init__(model, study)

    @cached_property
    def _cells(self) -> list[Ints]:
        space = self._model.joint_space
        return [tables.cells(*space.cases(v)) for v, tables in enumerate(self._tables)]

    def _inference(
        self, values: Floats, about: Floats, data: Sequences, weights: Floats | None = None
    ) -> Inference:
        space, sizes = self._model.joint_space, self._model.network.sizes
        pairs = zip(self._chances(values, about, self._cells), sizes, strict=True)
        rows = [np.maximum(own, 0).reshape(-1, size) for own, size in pairs]
        engine = space.dynamics(rows[: space.parts]), self._emitter(values, rows[space.parts :])
        return Inference(*engine, data, None, weights)

    def _emitter(self, values: Floats, matrices: list[Floats]) -> Emitter:
        return JointEmitter(matrices)

    def _expected_slopes(
        self, values: Floats, about: Floats, data: Sequences, weights: Floats | None = None
    ) -> Floats:
        counts = self._inference(values, about, data, weights).expected_counts()
        return self._slopes_from(values, about, counts)

    def _slopes_from(self, values: Floats, about: Floats, counts: Counts) -> Floats:
        counted = zip(self._cells, self._model.joint_space.case_counts(counts), strict=True)
        return self._slopes(values, about, list(counted))

    def scores(self, values: Floats) -> Floats:
        return self._inference(values, self._own, self._data).scores()

    def gradient(self, values: Floats, weights: Floats) -> Floats:
        data = self._data.only((weights > 0).repeat(self._data.lengths))
        return self._expected_slopes(values, self._own, data, weights)

    def replicate(self, rng: np.random.Generator) -> Floats:
        data = simulated(self._model, self._data, rng, ends=False)
        found = best_shares(self.blocks, lambda values: self._expected_slopes(values, values, data))
        return self._matched(found, data)

    def _matched(self, found: Floats, data: Sequences) -> Floats:
        """The values that were fitted to `data`, with their states named as the model's are."""
        model = self._model
        new, old = (self._inference(each, each, data).posteriors() for each in (found, self._own))
        marks = map(model.joint_space.indicator, range(len(model.parts)))
        orders = [matching((new @ own).T @ (old @ own)) for own in marks]
        if all((np.diff(order) > 0).all() for order in orders):
            return found
        pairs = zip(model.ir.parts, orders, strict=True)
        parts = tuple(replace(p, states=renamed(p.moves_over, order)) for p, order in pairs)
        blocks = type(self)(type(model)(replace(model.ir, parts=parts)), self._study).blocks
        return by_name(self.blocks, with_values(blocks, found))
