"""Hidden Markov models as users hold them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.data.encoders import Encoder, NumberEncoder, SymbolEncoder
from mmmlang.data.folders import Parsed
from mmmlang.data.numbers import NumberReader
from mmmlang.data.rows import RowEncoder, follow, next_row
from mmmlang.data.symbols import (
    by_value,
    codes_of,
    tokens_of,
)
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Array, Floats, Ints, read_only
from mmmlang.ir.hidden.layout import Layout
from mmmlang.ir.hidden.parameters import COUNT
from mmmlang.ir.hidden.plain import HmmIR
from mmmlang.ir.mixture import TableIR
from mmmlang.ir.values import Value
from mmmlang.models.hmm.drawing import Drawer
from mmmlang.models.hmm.from_arrays import emission_arrays
from mmmlang.models.hmm.hidden import Hidden, Position, by_sequence
from mmmlang.models.hmm.moves import motion_of, transitions_of
from mmmlang.models.hmm.training import HmmOptions, baum_welch, known_states, with_states
from mmmlang.models.kinds import holds
from mmmlang.models.network_sampling import NetworkFeed, fresh_belief, sample_network
from mmmlang.models.requests import SampleOptions, Scores
from mmmlang.runtime.chains.contexts import Belief
from mmmlang.runtime.emissions.emitter import Emitter, Recoded
from mmmlang.runtime.emissions.families import Family
from mmmlang.runtime.emissions.joined import Joined, family_in
from mmmlang.runtime.execution.shards import Shards
from mmmlang.runtime.hidden.transitions import Transitions
from mmmlang.runtime.mixture.network import Network, network_of
from mmmlang.runtime.sequences import Sequences
from mmmlang.runtime.transitions.dynamics import Dynamics
from mmmlang.runtime.transitions.fixed import Topology
from mmmlang.runtime.transitions.motion import Motion
from mmmlang.values.display import literal
from mmmlang.values.fields import internal
from mmmlang.values.frames import plain_data
from mmmlang.values.record import Record
from mmmlang.values.seeds import generator
from mmmlang.values.stream import Feed
from mmmlang.values.tabular.labelled import between_states


@holds("hmm")
class Hmm(Hidden[HmmIR]):
    fit_options = HmmOptions

    @property
    def states(self) -> list[Value]:
        """The states, in the order that arrays use."""
        return list(self.ir.states.values)

    @property
    def symbols(self) -> list[Value] | None:
        """The symbols' values, or none if the model emits numbers."""
        return list(self.ir.alphabet.values) if self.ir.alphabet else None

    @property
    def columns(self) -> list[str]:
        """The names of its channels, or of the parts of a step if its data had them."""
        return list(self.layout.names or (self.ir.alphabet.columns if self.ir.alphabet else ()))

    @property
    def start(self) -> Floats:
        return read_only(
            self.moves.next_states(self.moves.first, None) if self.motion else self.dynamics.start
        )

    @property
    def transitions(self) -> Floats:
        """From (rows) x to (columns). For a state with a stay, where it goes when that ends."""
        states = len(self.ir.states)
        limits.DENSE.check(states**2)
        matrix = self.motion.matrix() if self.motion else self.dynamics.matrix[:states, :states]
        return between_states(read_only(matrix), self.states)

    @property
    def emissions(self) -> Any:
        """States x symbols; the Poisson rates; or a record of arrays by state, or of channels."""
        return emission_arrays(self.ir.emissions)

    @property
    def inputs(self) -> list[str]:
        """The columns that it depends on and does not emit."""
        return list(self.layout.inputs)

    @internal
    def layout(self) -> Layout:
        return self.ir.layout

    @internal
    def moves(self) -> Transitions:
        return transitions_of(self.ir.moves, len(self.ir.states))

    @internal
    def topology(self) -> Topology:
        return Topology(self.ir.rules, len(self.ir.states))

    @internal
    def dynamics(self) -> Dynamics:
        return self.moves.dynamics

    @internal
    def motion(self) -> Motion | None:
        """What takes the place of `dynamics`, where one matrix does not say how the states move."""
        return motion_of(self.moves)

    @internal
    def family(self) -> Family:
        return family_in(self.ir.emissions, self.layout)

    @internal
    def is_plain(self) -> bool:
        """Whether it has one matrix of moves, and steps with nothing beside them."""
        return self.ir.transitions is None and self.layout.is_plain

    @internal
    def network(self) -> Network:
        """The state is variable 0, and its symbol, if it emits symbols, variable 1."""
        mixtures, sizes = [(TableIR(0, 1, 1.0, self.topology.rules),)], [len(self.ir.states)]
        if self.ir.alphabet is not None:
            mixtures.append((TableIR(0, 0, 1.0, self.family.ir.rules),))
            sizes.append(len(self.ir.alphabet))
        return network_of(mixtures, sizes)

    def title(self) -> str:
        if self.ir.name not in (None, "learned"):
            return str(self.ir.name)
        settings = {"states": len(self.ir.states)} | self.ir.emissions.settings
        settings |= self.moves.settings | ({"shared": self.ir.shared} if self.ir.shared else {})
        shown = (f"{name}={literal(own)}" for name, own in settings.items() if own != "symbols")
        return f"hmm({', '.join(shown)})"

    def engine(self) -> tuple[Dynamics, Emitter]:
        return self.dynamics, self.family

    def parts_of_engine(self) -> tuple[Transitions, Emitter]:
        return self.moves, self.family

    @internal
    def encoder(self) -> Encoder:
        if not self.layout.is_plain:
            return RowEncoder(self.layout)
        if self.ir.alphabet is not None:
            return SymbolEncoder(self.ir.alphabet)
        return NumberEncoder(self._number_reader())

    def _number_reader(self) -> NumberReader:
        (series,) = self.layout.series
        return NumberReader(series.support == COUNT, series.size, self.ir.columns)

    def _to_score(self, data: Any) -> tuple[Emitter, Sequences]:
        """An array of small integers is read where it lies, whichever symbols they stand for."""
        alphabet = self.ir.alphabet
        if alphabet is None or not self.layout.is_plain:
            return super()._to_score(data)
        data = plain_data(data)
        if not isinstance(data, np.ndarray) or data.dtype.kind not in "iu":
            return super()._to_score(data)
        tokens = tokens_of(data)
        codes, emitter = codes_of(tokens, alphabet), self.family
        as_they_are = np.array_equal(codes, np.arange(len(codes)))
        return emitter if as_they_are else Recoded(emitter, codes), tokens.data

    def scored(self, data: Sequences) -> Sequences:
        return data if self.layout.is_plain else data._replace(steps=self.layout.scored(data.steps))

    def comparable_scores(self, data: Any, skip: int) -> Scores:
        """A rounded measurement is scored as an interval, or narrow states would gain by it."""
        supports = [each.support for each in self.layout.series]
        if all(isinstance(own, Alphabet) or own.is_whole for own in supports):
            return self.all_scores(data, skip)
        shards = Shards(self.encoder.shards(data))
        emitter = self.family.for_intervals(shards.sample.data.steps)
        each = (self._scores_by(emitter, shard.data, skip, None) for shard in shards)
        parts = ((scores.log_likelihood, scores.count_steps()) for scores in each)
        logs, steps = map(np.concatenate, zip(*parts, strict=True))
        return Scores(logs, lambda: steps)

    def as_one_step(self, observation: Any) -> Any:
        """A table's row is a vector."""
        if observation is None and self.layout.has_channels:
            observation = dict.fromkeys(self.layout.names)
        if isinstance(observation, Mapping):
            return {name: [value] for name, value in observation.items()}
        return [observation]

    def remembered(self, earlier: Floats | None, data: Sequences) -> Floats | None:
        return self.layout.remembered(earlier, data.steps) if self.layout.memory else None

    def going_on(self, position: Position, step: Sequences) -> Sequences:
        if self.layout.terms and not position.is_start:
            follow(self.layout, step.steps[0], position.earlier)
        return step

    def chances_at(self, position: Position, inputs: Any) -> dict[Any, Any]:
        needs_row = self.layout.terms or inputs is not None
        row = next_row(self.layout, inputs, position.earlier) if needs_row else None
        forecast = self.family.forecast(self.moves.next_states(position.ahead, row), row)
        each = forecast if isinstance(self.family, Joined) else [forecast]
        shown = [
            by_value(series.support, own) if isinstance(series.support, Alphabet) else dict(own)
            for series, own in zip(self.layout.series, each, strict=True)
        ]
        if not self.layout.has_channels:
            return shown[0]
        return dict(zip(self.layout.names, map(Record, shown), strict=True))

    def _known(self, states: Any, data: Sequences) -> Ints | None:
        return known_states(states, self.ir.states, data)

    def _path_of(self, path: Ints, log_joint: float) -> Array:
        return self.ir.states.values_of(path)

    def _paths(self, path: Ints, scores: Floats, data: Sequences, single: bool) -> Any:
        return by_sequence(self.ir.states.values_of(path), data, single)

    def _shares_of(self, shares: Floats) -> Floats:
        return shares

    def state_chances(self, data: Any, future: bool, states: Any) -> Any:
        sequences, single = self.encoder.encode(data)
        return by_sequence(self.inference(sequences, states).posteriors(future), sequences, single)

    def by_state(self, shares: Floats) -> Record:
        return Record(by_value(self.ir.states, shares))

    def fitted(self, data: Any, options: HmmOptions) -> "Hmm":
        self.encoder.require_symbols(options.symbols)
        ir = self.ir
        numbers = self._number_reader() if isinstance(self.encoder, NumberEncoder) else None
        shards = Parsed(data).shards(numbers) if numbers else self.encoder.shards(data)
        steps = with_states(shards, options, ir.states)
        if numbers:
            ir = replace(ir, columns=numbers.columns)
        return Hmm(*baum_welch(ir, self.moves, steps, options))

    def belief(self, after: Any) -> Belief:
        if (shares := self.filtered(after)) is None:
            return fresh_belief(self.network)
        histories = np.tile(np.arange(len(shares))[:, None, None], len(self.network.sizes))
        return Belief(histories, shares)

    def emitted(self, drawn: Ints, rng: np.random.Generator) -> Array:
        if self.ir.alphabet is not None:
            return self.ir.alphabet.values_of(drawn[..., 1])
        values = self.family.draw(drawn[..., 0].ravel(), rng)
        return values.reshape(drawn.shape[:-1] + values.shape[1:])

    def drawn(self, n: int, count: int | None, options: SampleOptions) -> Any:
        rng = generator(options.seed)
        if not self.is_plain:
            return self._drawer(options).sample(n, count, rng)
        options.allow(self.noun, "states")
        drawn = sample_network(self.network, self.belief(options.after), n, count, rng)
        return self.sample_of(drawn, options.states, rng.spawn(1)[0])

    def _drawer(self, options: SampleOptions) -> Drawer:
        options.allow(self.noun, "states", "inputs")
        position = self.position(options.after, "after")
        return Drawer(self.ir, self.moves, self.family, position, options)

    def sample_of(self, drawn: Ints, with_states: bool, rng: np.random.Generator) -> Any:
        values = self.emitted(drawn, rng)
        return (values, self.ir.states.values_of(drawn[..., 0])) if with_states else values

    def feed(self, options: SampleOptions) -> Feed:
        rng = generator(options.seed)
        if not self.is_plain:
            return self._drawer(options).feed(rng)
        options.allow(self.noun, "states")
        own = rng.spawn(1)[0]

        def values(drawn: Ints) -> list[Any]:
            emitted, states = (each.tolist() for each in self.sample_of(drawn, True, own))
            return list(zip(emitted, states, strict=True)) if options.states else emitted

        return NetworkFeed(self.network, self.belief(options.after), rng, values)
