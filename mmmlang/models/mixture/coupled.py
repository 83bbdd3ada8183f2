"""Factorial hidden Markov models as users hold them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.data.symbols import by_value, no_data
from mmmlang.data.weights import with_weights
from mmmlang.ir.arrays import Array, Floats, Ints
from mmmlang.ir.mixture import FactorialIR, PartIR
from mmmlang.ir.rules import NOTHING
from mmmlang.models.hmm.hidden import Hidden
from mmmlang.models.kinds import holds
from mmmlang.models.mixture.table_views import ByPart, PartResults, table_matrix
from mmmlang.models.network_sampling import NetworkFeed, fresh_belief, sample_network
from mmmlang.models.requests import FitOptions, SampleOptions, Training
from mmmlang.models.training import added_count, train
from mmmlang.runtime.chains.contexts import Belief
from mmmlang.runtime.em import Problem
from mmmlang.runtime.emissions.emitter import Emitter
from mmmlang.runtime.emissions.families import LIGHT_COUNT
from mmmlang.runtime.execution.shards import Shard, Shards
from mmmlang.runtime.mixture import hidden_em, joint, observed
from mmmlang.runtime.mixture.chainwise import chainwise_paths
from mmmlang.runtime.mixture.update import (
    MixtureState,
    MixtureUpdate,
    Smoothing,
    listing_every_case,
)
from mmmlang.runtime.sequences import Sequences
from mmmlang.runtime.transitions.dynamics import Dynamics
from mmmlang.values.arguments import refuse_others, wrong
from mmmlang.values.fields import internal
from mmmlang.values.record import Record
from mmmlang.values.seeds import generator
from mmmlang.values.stream import Feed

# An iteration here can cost thousands of a plain HMM's.
ITERATIONS = 100
_TOLERANCE_PER_STEP = 1e-6
_STARTS = 6
_FEW_JOINT_STATES = 64  # with more, further starts cost too much to run unasked


@dataclass(frozen=True, kw_only=True)
class CoupledOptions(FitOptions):
    method: str | None = None


@holds("factorial hidden")
class Coupled(ByPart, Hidden[FactorialIR]):  # type: ignore[misc]
    fit_options = CoupledOptions
    noun = "a factorial hidden Markov model"

    @property
    def states(self) -> Record:
        return self._shown([list(part.moves_over.values) for part in self.ir.parts])

    @property
    def emissions(self) -> Record:
        """Part -> table -> a matrix, states x symbols."""
        return self._by_table(lambda v, table: table_matrix(self.network, v, table), (1,))

    @property
    def exact(self) -> bool:
        """Whether the model has few enough joint states for exact answers."""
        return joint.joint_size(self.network) <= limits.JOINT_STATES.most

    @internal
    def joint_space(self) -> joint.JointSpace:
        return joint.JointSpace(self.network)

    @internal
    def flattened(self) -> tuple[Dynamics, list[Floats]]:
        return joint.flattened(self.network, self.joint_space)

    @internal
    def emitter(self) -> Emitter:
        return joint.JointEmitter(self.flattened[1])

    def engine(self) -> tuple[Dynamics, Emitter]:
        return self.flattened[0], self.emitter

    def title(self) -> str:
        most = max(len(part.moves_over) for part in self.ir.parts)
        return (
            f"factorial(states={most})" if self.ir.name in (None, "learned") else str(self.ir.name)
        )

    def _is_exact(self, method: str | None) -> bool:
        return self.exact if method is None else method == "exact"

    def _states_of(self, paths: Ints) -> Record:
        return self._shown(
            [p.moves_over.values_of(paths[..., v]) for v, p in enumerate(self.ir.parts)]
        )

    def _path_of(self, path: Ints, log_joint: float) -> PartResults:
        return PartResults(
            self._states_of(self.joint_space.states[path]), exact=True, log_joint=log_joint
        )

    def _shares_of(self, shares: Floats) -> PartResults:
        margins = [shares @ self.joint_space.indicator(part) for part in range(len(self.parts))]
        return PartResults(self._shown(margins), exact=True)

    def by_state(self, shares: Floats) -> Record:
        pairs = zip(self.ir.parts, self._shares_of(shares).values(), strict=True)
        return self._shown([Record(by_value(part.moves_over, own)) for part, own in pairs])

    def observation_chances(self, predicted: Floats) -> dict[Any, Any]:
        pairs = zip(self.ir.parts, self.flattened[1], strict=True)
        return self._shown(
            [Record(by_value(part.alphabet, predicted @ own)) for part, own in pairs]
        )

    def as_one_step(self, observation: Any) -> Any:
        if observation is not None and not isinstance(observation, Mapping):
            raise wrong("an observation", "a record with a value for each part", observation)
        return {name: [value] for name, value in (observation or dict.fromkeys(self.parts)).items()}

    def _chainwise(self, data: Sequences) -> tuple[Ints, Floats]:
        """The paths, and each sequence's log P(path, data)."""
        paths = chainwise_paths(self.network, data)
        scores = data.sums(hidden_em.path_logs(self.network, paths, data))
        if (scores == -np.inf).any():
            if not self.exact:
                raise hidden_em.no_path(self.network, paths, data)
            # The search is stuck, so the exact one either finds a way or names the impossible step.
            paths = self.joint_space.states[self.inference(data).best_paths()[0]]
            scores = data.sums(hidden_em.path_logs(self.network, paths, data))
        return paths, scores

    def best_path(self, data: Any, method: str | None, states: Any) -> Any:
        if self._is_exact(method):
            return super().best_path(data, method, states)
        refuse_others({"states": states}, (), self.noun)
        sequences, single = self.encoder.encode(data)
        paths, scores = self._chainwise(sequences)
        results = [
            PartResults(self._states_of(path), exact=False, log_joint=score)
            for path, score in zip(sequences.cut(paths), scores.tolist(), strict=True)
        ]
        return results[0] if single else results

    def table_influence(self, data: Any, method: str | None) -> Any:
        sequences, single = self.encoder.encode(data)
        exact, network, results = self._is_exact(method), self.network, []
        if exact:
            inference = self.inference(sequences)
            shares = (sequences.cut(inference.posteriors(future)) for future in (False, True))
            found = [
                joint.exact_influence(network, self.joint_space, self.flattened[0], *each)
                for each in zip(
                    sequences.cut(self._symbols_in(sequences.steps)), *shares, strict=True
                )
            ]
        else:
            both = hidden_em.along(self._chainwise(sequences)[0], sequences)
            terms = (observed.step_terms(network, v, both) for v in range(len(network.sizes)))
            cut = (both.cut(observed.table_posteriors(each, both)) for each in terms)
            found = [list(each) for each in zip(*cut, strict=True)]
        for by_variable in found:
            series = np.hstack(by_variable).T
            results.append(PartResults(self._by_table(lambda _, table: series[table]), exact=exact))  # noqa: B023
        return results[0] if single else results

    def _symbols_in(self, steps: Array) -> Ints:
        """Steps x the parts that have tables of symbols."""
        return steps

    def _first_paths(self, shard: Shard) -> Ints:
        return hidden_em.compact(self._chainwise(shard.data)[0])

    def fitted(self, data: Any, options: CoupledOptions) -> "Coupled":
        self.encoder.require_symbols(options.symbols)
        shards = self.encoder.shards(data)
        return self.fitted_to_shards(Shards(shards), options)

    def _starts(self, options: CoupledOptions, is_fresh: bool) -> int:
        """A model's own weights do, unless they are a first guess or tell no states apart."""
        if options.restarts or options.iterations == 0:
            return options.restarts or 1
        if is_fresh:
            return _STARTS if joint.joint_size(self.network) <= _FEW_JOINT_STATES else 1
        return _STARTS if self._has_twins() else 1

    def _has_twins(self) -> bool:
        emitted = np.hstack(self.flattened[1])
        return len(np.unique(emitted, axis=0)) < len(emitted)

    def _updates(self, options: CoupledOptions) -> list[MixtureUpdate]:
        network, old, updates = self.network, self.ir.smooth, []
        added = added_count(options, self.noun, old)
        for variable, tables in enumerate(self.mixtures):
            size, sources = (
                int(network.sizes[variable]),
                network.sizes[network.source[network.tables(variable)]],
            )
            if old:
                seen = np.minimum(
                    np.repeat(np.arange(NOTHING, sources.max()), size)[:, None], sources - 1
                )
                tables = listing_every_case(
                    tables, network.sizes, seen, np.arange(len(seen)) % size
                )
            is_light = options.smooth is None and not old
            smoothing = Smoothing(LIGHT_COUNT / size / len(tables) if is_light else added, old > 0)
            updates.append(MixtureUpdate(tables, network.sizes, size, smoothing))
        return updates

    def _first_mixtures(
        self, updates: list[MixtureUpdate], options: CoupledOptions, is_fresh: bool
    ) -> Iterator[list[MixtureState]]:
        """The model's own weights, and then those of each further start."""
        yield (first := [update.start(self.ir.smooth) for update in updates])
        rng = generator(options.seed)
        for attempt in range(self._starts(options, is_fresh) - 1):
            # Every other start keeps the emissions, and looks only for other couplings.
            moved = len(self.parts) if is_fresh and attempt % 2 == 0 else len(updates)
            others = [
                hidden_em.shaken(*each, rng) for each in zip(updates[:moved], first, strict=False)
            ]
            yield others + first[moved:]

    def _kept_smooth(self, options: CoupledOptions) -> float:
        return added_count(options, self.noun, self.ir.smooth) if self.ir.smooth else 0.0

    def _learned_parts(
        self, updates: Sequence[MixtureUpdate], states: Sequence[MixtureState]
    ) -> list[PartIR]:
        learned, parts = list(map(MixtureUpdate.tables, updates, states)), self.ir.parts
        emitted = iter(learned[len(parts) :])
        return [
            replace(part, transitions=moves, emissions=next(emitted) if part.emissions else ())
            for part, moves in zip(parts, learned, strict=False)
        ]

    def fitted_to_shards(
        self, data: Shards, options: CoupledOptions, is_fresh: bool = False
    ) -> "Coupled":
        data = data if options.weights is None else Shards(with_weights(data, options.weights))
        if not (steps := data.observed(options.skip)):
            raise no_data(options.skip)
        options = replace(
            options,
            iterations=ITERATIONS if options.iterations is None else options.iterations,
            tolerance=_TOLERANCE_PER_STEP * steps
            if options.tolerance is None
            else options.tolerance,
        )
        parts, training = self._trained(data, options, is_fresh, steps)
        ir = replace(self.ir, parts=tuple(parts), smooth=self._kept_smooth(options))
        return type(self)(ir, training)

    def _trained(
        self, data: Shards, options: CoupledOptions, is_fresh: bool, steps: int
    ) -> tuple[list[PartIR], Training]:
        updates, exact = self._updates(options), self._is_exact(options.method)
        firsts = self._first_mixtures(updates, options, is_fresh)
        problem: Problem[hidden_em.HiddenEstimate]
        if exact:
            problem = hidden_em.ExactEm(updates, self.network, data)
            starts = list(map(hidden_em.HiddenEstimate, firsts))
        else:
            smooth = self._kept_smooth(options)
            problem = along_paths = hidden_em.ViterbiEm(updates, self.network, smooth, data)
            paths = list(along_paths.data.map(self._first_paths))
            starts = [hidden_em.HiddenEstimate(next(firsts), paths)]
        best, training = train(problem, starts, options, steps, exact)
        return self._learned_parts(updates, best.mixtures), training

    def belief(self, after: Any) -> Belief:
        shares = self.filtered(after)
        return (
            fresh_belief(self.network)
            if shares is None
            else Belief(self.joint_space.histories(), shares)
        )

    def sample_of(self, drawn: Ints, with_states: bool) -> Any:
        parts = self.ir.parts
        values = self._shown(
            [p.alphabet.values_of(drawn[..., v]) for v, p in enumerate(parts, len(parts))]
        )
        return (values, self._states_of(drawn)) if with_states else values

    def drawn(self, n: int, count: int | None, options: SampleOptions) -> Any:
        options.allow(self.noun, "states")
        drawn = sample_network(
            self.network, self.belief(options.after), n, count, generator(options.seed)
        )
        return self._samples_of(drawn, count, options.states)

    def _samples_of(self, drawn: Ints, count: int | None, with_states: bool) -> Any:
        if count is None:
            return self.sample_of(drawn, with_states)
        values = [self.sample_of(each, False) for each in drawn]
        return (values, list(map(self._states_of, drawn))) if with_states else values

    def feed(self, options: SampleOptions) -> Feed:
        options.allow(self.noun, "states")

        def values(drawn: Ints) -> list[Any]:
            emitted, states = (
                [column.tolist() for column in each.values()]
                for each in self.sample_of(drawn, True)
            )
            steps = self._by_step(emitted)
            return list(zip(steps, self._by_step(states), strict=True)) if options.states else steps

        return NetworkFeed(
            self.network, self.belief(options.after), generator(options.seed), values
        )
