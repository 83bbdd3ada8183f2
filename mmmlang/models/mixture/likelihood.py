"""The likelihood of mixed and factorial models, observed or hidden."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mmmlang.data.folders import Parsed
from mmmlang.ir.arrays import Floats, Ints, log_of, offsets_of, owners_of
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
    own_likelihood,
    with_values,
)
from mmmlang.runtime.chains.counting import closed, distinct_rows
from mmmlang.runtime.hidden.inference import Inference
from mmmlang.runtime.mixture import observed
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


class Cases(NamedTuple):
    """A variable's distinct cases. Sequence `sequences[i]` has `which[i]`, `counts[i]` times."""

    cells: Ints
    sequences: Ints
    which: Ints
    counts: Floats

    def totals(self, weights: Floats) -> Floats:
        return np.bincount(self.which, self.counts * weights[self.sequences], len(self.cells))


class ObservedLikelihood(TablesLikelihood):
    """As in `fit`, a step counts only if nothing that its tables look at is missing."""

    _model: Observed[Any]

    def __init__(self, model: Observed[Any], study: Study) -> None:
        study.allow(model.noun, "skip")
        super().__init__(model, study)

    @cached_property
    def _cases(self) -> list[Cases]:
        return self._cases_in(self._data)

    def _cases_in(self, data: Sequences) -> list[Cases]:
        network, skip, found = self._model.network, self._study.skip, []
        if network.end != NOTHING:
            data = closed(data, network.end, self._model.final_symbols[0])
        for v, tables in enumerate(self._tables):
            looks = network.source[network.tables(v)], network.lag[network.tables(v)]
            windows = observed.windows_of(data, v, *looks, skip, network.end)
            used = observed.complete_windows(data, v, *looks) & data.after_skip(skip)
            going = ~network.final[v, windows[:, -2]]
            distinct, which, _ = distinct_rows(np.delete(windows[going], -2, axis=1))
            sequences = owners_of(data.offsets)[used][going]
            uses, _, counts = distinct_rows(np.column_stack([sequences, which]))
            cells = tables.cells(distinct[:, :-1], distinct[:, -1])
            found.append(Cases(cells, uses[:, 0], uses[:, 1], counts))
        return found

    def scores(self, values: Floats) -> Floats:
        scores = self._scored.log_likelihood.copy()
        if np.array_equal(values, self._own):
            return np.asarray(scores)
        cells = [own.cells for own in self._cases]
        before, after = (self._chances(each, self._own, cells) for each in (self._own, values))
        for cases, old, new in zip(self._cases, before, after, strict=True):
            gains = log_of(np.divide(new, old, out=np.ones(len(new)), where=old > 0))
            scores += np.bincount(cases.sequences, cases.counts * gains[cases.which], len(scores))
        return np.asarray(scores)

    def gradient(self, values: Floats, weights: Floats) -> Floats:
        counted = [(own.cells, own.totals(weights)) for own in self._cases]
        return self._slopes(values, self._own, counted)

    def information(self, weights: Floats) -> Floats:
        from scipy import linalg, sparse

        blocks = []
        for tables, cases, own in zip(
            self._tables, self._cases, self._split(self._own), strict=True
        ):
            places, slopes = tables.slopes(own, cases.cells)
            chances = np.maximum(tables.chances(own, cases.cells, own), 1e-150)
            slopes *= (np.sqrt(cases.totals(weights)) / chances)[:, None]
            starts = np.arange(len(slopes) + 1) * slopes.shape[1]
            roots = sparse.csr_array(
                (slopes.ravel(), places.ravel(), starts), (len(slopes), len(own))
            )
            blocks.append((roots.T @ roots).toarray())
        return np.asarray(linalg.block_diag(*blocks))

    def replicate(self, rng: np.random.Generator) -> Floats:
        network, like = self._model.network, self._data
        arrives = network.stops and like.sums(network.final[0, like.steps[:, 0]]).all()
        data = simulated(self._model, like, rng, network.end != NOTHING or bool(arrives))
        counted = [(own.cells, np.bincount(own.which, own.counts)) for own in self._cases_in(data)]
        return best_shares(self.blocks, lambda values: self._slopes(values, values, counted))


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
        engine = space.dynamics(rows[: space.parts]), JointEmitter(rows[space.parts :])
        return Inference(*engine, data, None, weights)

    def _expected_slopes(
        self, values: Floats, about: Floats, data: Sequences, weights: Floats | None = None
    ) -> Floats:
        counts = self._inference(values, about, data, weights).expected_counts()
        counted = zip(self._cells, self._model.joint_space.case_counts(counts), strict=True)
        return self._slopes(values, about, list(counted))

    def scores(self, values: Floats) -> Floats:
        return self._inference(values, self._own, self._data).scores()

    def gradient(self, values: Floats, weights: Floats) -> Floats:
        data = self._data.only((weights > 0).repeat(self._data.lengths))
        return self._expected_slopes(values, self._own, data, weights)

    def replicate(self, rng: np.random.Generator) -> Floats:
        model, data = self._model, simulated(self._model, self._data, rng, ends=False)
        found = best_shares(self.blocks, lambda values: self._expected_slopes(values, values, data))
        new, old = (self._inference(each, each, data).posteriors() for each in (found, self._own))
        marks = map(model.joint_space.indicator, range(len(model.parts)))
        orders = [matching((new @ own).T @ (old @ own)) for own in marks]
        if all((np.diff(order) > 0).all() for order in orders):
            return found
        pairs = zip(model.ir.parts, orders, strict=True)
        parts = tuple(replace(p, states=renamed(p.moves_over, order)) for p, order in pairs)
        blocks = CoupledLikelihood(Coupled(replace(model.ir, parts=parts)), self._study).blocks
        return by_name(self.blocks, with_values(blocks, found))


own_likelihood.register(Observed, ObservedLikelihood)
own_likelihood.register(Coupled, CoupledLikelihood)
