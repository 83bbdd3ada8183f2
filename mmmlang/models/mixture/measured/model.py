"""A factorial HMM in which some part emits numbers or channels, from its own state."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np

from mmmlang.data.rows import emitted_values
from mmmlang.data.symbols import by_value
from mmmlang.errors import MmmError
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Array, Floats, Ints
from mmmlang.ir.hidden.emissions import Emissions
from mmmlang.ir.hidden.layout import Layout, Series
from mmmlang.ir.mixture import PartIR
from mmmlang.models.hmm.from_arrays import emission_arrays
from mmmlang.models.kinds import holds
from mmmlang.models.mixture.coupled import Coupled, CoupledOptions
from mmmlang.models.mixture.measured.columns import PartColumns, one_step
from mmmlang.models.network_sampling import NetworkFeed, sample_network
from mmmlang.models.requests import SampleOptions, Scores, Training
from mmmlang.models.training import added_count, train
from mmmlang.runtime.emissions.families import Family
from mmmlang.runtime.emissions.joined import family_in
from mmmlang.runtime.emissions.restraint import Restraint
from mmmlang.runtime.execution.padding import padded_states
from mmmlang.runtime.execution.shards import Shards
from mmmlang.runtime.hidden.baum_welch import BaumWelch, Estimate
from mmmlang.runtime.hidden.starts import twins_in
from mmmlang.runtime.hidden.transitions import Transitions
from mmmlang.runtime.mixture import joint
from mmmlang.runtime.mixture.measured import (
    JointFamily,
    JointMoves,
    MeasuredEmitter,
    Mixtures,
    Wiring,
)
from mmmlang.values.arguments import wrong
from mmmlang.values.display import literal
from mmmlang.values.fields import internal
from mmmlang.values.record import Record
from mmmlang.values.seeds import generator
from mmmlang.values.stream import Feed
from mmmlang.values.table import Table

EXACT_ONLY = "a model whose parts emit numbers or channels is exact only: use fewer states or parts"


class Measuring(NamedTuple):
    """A part that has a family."""

    part: int
    emissions: Emissions
    layout: Layout
    family: Family


def layout_of(part: PartIR) -> Layout:
    if part.measures is None:
        return Layout((Series(part.alphabet),))
    channels = tuple(part.measures.channels)
    return Layout(part.measures.series, channels, bool(channels))


@holds("factorial measured")
class Measured(Coupled):
    noun = "a factorial hidden model with numbers or channels"

    @property
    def symbols(self) -> Any:
        """Of the parts that emit symbols, or none if no part does."""
        alphabets = self.encoder.alphabets.items()
        return Record((name, list(own.values)) for name, own in alphabets) or None

    @property
    def emissions(self) -> Record:
        """Part -> its arrays by state, as an hmm shows them; or for symbols, table -> a matrix."""
        shown = super().emissions
        for own in self.measuring:
            shown[self.parts[own.part]] = emission_arrays(own.emissions)
        return shown

    @internal
    def encoder(self) -> PartColumns:
        return PartColumns({part.name: layout_of(part) for part in self.ir.parts})

    @internal
    def measuring(self) -> list[Measuring]:
        return [
            Measuring(at, own, layout := layout_of(part), family_in(own, layout))
            for at, part in enumerate(self.ir.parts)
            if (own := part.measures) is not None
        ]

    @internal
    def joint_space(self) -> joint.JointSpace:
        joint.require_exact(joint.joint_size(self.network), EXACT_ONLY)
        return joint.JointSpace(self.network)

    @internal
    def wiring(self) -> Wiring:
        places, space = self.encoder.places, self.joint_space
        symbols = np.array([places[at][0] for at in self.owners[space.parts :]], np.int64)
        parts = [own.part for own in self.measuring]
        return Wiring(space, symbols, [places[at] for at in parts], [*map(space.indicator, parts)])

    @internal
    def emitter(self) -> MeasuredEmitter:
        families = [own.family for own in self.measuring]
        return MeasuredEmitter(self.wiring, self.flattened[1], families)

    @internal
    def emit(self) -> dict[str, Any]:
        """The `emit=` that makes more like it."""
        return {
            part.name: part.measures.settings["emit"] if part.measures else "symbols"
            for part in self.ir.parts
        }

    def title(self) -> str:
        title = super().title()
        return title if title == self.ir.name else f"{title[:-1]}, emit={literal(self.emit)})"

    def _is_exact(self, method: str | None) -> bool:
        if method == "chainwise":
            raise MmmError(f'method="chainwise" does not apply to {self.noun}', hint="leave it out")
        return True

    def _symbols_in(self, steps: Array) -> Ints:
        return self.wiring.symbols(steps)

    def comparable_scores(self, data: Any, skip: int) -> Scores:
        """A rounded measurement is scored as an interval, as in an hmm."""
        shards = Shards(self.encoder.shards(data))
        each = zip(self.measuring, self.wiring.columns(shards.sample.data.steps), strict=True)
        parts = [own.family.for_intervals(steps) for own, steps in each]
        emitter = MeasuredEmitter(self.wiring, self.flattened[1], parts)
        found = [self._scores_by(emitter, shard.data, skip, None) for shard in shards]
        steps = np.concatenate([own.count_steps() for own in found])
        return Scores(np.concatenate([own.log_likelihood for own in found]), lambda: steps)

    def observation_chances(self, predicted: Floats) -> dict[Any, Any]:
        shown = Record(dict.fromkeys(self.parts))
        for (name, alphabet), own in zip(
            self.encoder.alphabets.items(), self.flattened[1], strict=True
        ):
            shown[name] = Record(by_value(alphabet, predicted @ own))
        for (part, _, layout, family), marks in zip(self.measuring, self.wiring.marks, strict=True):
            found = family.forecast(predicted @ marks, np.full(layout.width, np.nan))
            pairs = zip(layout.series, found if layout.has_channels else [found], strict=True)
            each = [
                Record(by_value(s.support, own) if isinstance(s.support, Alphabet) else own)
                for s, own in pairs
            ]
            shown[self.parts[part]] = _by_channel(layout, each, Record)
        return shown

    def as_one_step(self, observation: Any) -> Any:
        if observation is not None and not isinstance(observation, Mapping):
            raise wrong("an observation", "a record with a value for each part", observation)
        step = dict(observation or dict.fromkeys(self.parts))
        for name, layout in self.encoder.layouts.items():
            if layout.has_channels and name in step and step[name] is None:
                step[name] = dict.fromkeys(layout.names)
        return one_step(step)

    def _has_twins(self) -> bool:
        """Whether two joint states emit the same."""
        emitted = np.hstack([*self.flattened[1], *self.wiring.marks])
        return any(self._twins()) or len(np.unique(emitted, axis=0)) < len(emitted)

    def _twins(self) -> list[bool]:
        """By part that has a family: whether two of its states emit the same."""
        sizes = self.network.sizes
        return [bool(twins_in(own.emissions, sizes[own.part]).any()) for own in self.measuring]

    def _families(
        self, steps: Floats, restraint: Restraint, options: CoupledOptions, is_fresh: bool
    ) -> Iterator[list[Family]]:
        """For each start. Some keep the model's own, and the others share the steps out anew."""
        own, rng = [each.family for each in self.measuring], generator(options.seed).spawn(1)[0]
        moves = [twins or is_fresh or bool(options.restarts) for twins in self._twins()]
        yield own
        while True:
            if is_fresh:
                yield own
            yield [
                _started(own[at], columns, marks.shape[1], restraint.of_part(at), rng)
                if moves[at]
                else own[at]
                for at, (columns, marks) in enumerate(
                    zip(self.wiring.columns(steps), self.wiring.marks, strict=True)
                )
            ]

    def _trained(
        self, data: Shards, options: CoupledOptions, is_fresh: bool, steps: int
    ) -> tuple[list[PartIR], Training]:
        wiring, space, sample = self.wiring, self.joint_space, data.sample.data.steps
        plain = Restraint(added_count(options, self.noun), light=options.smooth is None)
        each = zip(self.measuring, wiring.columns(sample), strict=True)
        restraint = plain._replace(parts=tuple(own.family.suited(plain, x) for own, x in each))
        updates, sizes = self._updates(options), self.network.sizes.tolist()
        cells = [update.cells(*space.cases(v)) for v, update in enumerate(updates)]

        def start(states: list[Any], families: list[Family]) -> Estimate:
            moving, emitting = (
                Mixtures(updates[side], cells[side], sizes[side], states[side])
                for side in (slice(space.parts), slice(space.parts, None))
            )
            moves = cast(Transitions, JointMoves(space, moving))
            return Estimate(moves, JointFamily(wiring, emitting, families))

        mixtures = self._first_mixtures(updates, options, is_fresh)
        starts = list(map(start, mixtures, self._families(sample, restraint, options, is_fresh)))
        by_path = options.method == "viterbi"
        problem = BaumWelch(starts[0].moves, data, restraint, by_path)
        best, training = train(problem, starts, options, steps, not by_path)
        moves, family = cast(JointMoves, best.moves), cast(JointFamily, best.family)
        if family.collapsed is not None:
            where = self.encoder.labels[family.collapsed]
            hint = "use fewer states, or write none for a value that stands for a gap"
            raise MmmError(f"in every fit a state collapses onto one value of {where!r}", hint=hint)
        parts = self._learned_parts(updates, [*moves.mixtures.states, *family.mixtures.states])
        for own, fitted in zip(self.measuring, family.parts, strict=True):
            parts[own.part] = replace(parts[own.part], measures=fitted.finished())
        return parts, training

    def _values_of(self, drawn: Ints, rng: np.random.Generator) -> Record:
        """What is emitted, given steps x the network's variables."""
        shown = Record(dict.fromkeys(self.parts))
        for variable, (name, own) in enumerate(self.encoder.alphabets.items(), len(self.parts)):
            shown[name] = own.values_of(drawn[:, variable])
        for part, _, layout, family in self.measuring:
            rows = family.draw(drawn[:, part].copy(), rng).reshape(len(drawn), layout.width)
            shown[self.parts[part]] = _by_channel(layout, emitted_values(layout, rows), Table)
        return shown

    def drawn(self, n: int, count: int | None, options: SampleOptions) -> Any:
        options.allow(self.noun, "states")
        rng, draws = generator(options.seed), 1 if count is None else count
        drawn = sample_network(self.network, self.belief(options.after), n, draws, rng)
        values, paths = [self._values_of(x, rng) for x in drawn], list(map(self._states_of, drawn))
        found = (values[0], paths[0]) if count is None else (values, paths)
        return found if options.states else found[0]

    def feed(self, options: SampleOptions) -> Feed:
        options.allow(self.noun, "states")
        rng = generator(options.seed)
        own = rng.spawn(1)[0]

        def values(drawn: Ints) -> list[Any]:
            emitted = self._values_of(drawn, own).values()
            steps = self._by_step(
                [list(x) if isinstance(x, Table) else x.tolist() for x in emitted]
            )
            states = self._by_step([x.tolist() for x in self._states_of(drawn).values()])
            return list(zip(steps, states, strict=True)) if options.states else steps

        return NetworkFeed(self.network, self.belief(options.after), rng, values)


def _by_channel(layout: Layout, each: list[Any], holder: Any) -> Any:
    return holder(dict(zip(layout.names, each, strict=True))) if layout.has_channels else each[0]


def _started(
    family: Family, steps: Floats, states: int, restraint: Restraint, rng: np.random.Generator
) -> Family:
    """Each state takes mostly the steps in a band of one column's values."""
    ranks = steps[:, rng.integers(steps.shape[1])].argsort().argsort() / len(steps)
    bands = np.cumsum(rng.dirichlet(np.full(states, 4.0)))[:-1].searchsorted(ranks)
    shares = 0.9 * np.eye(states)[bands] + 0.1 / states
    return family.started(steps, padded_states(shares, 0.0), restraint, rng)
