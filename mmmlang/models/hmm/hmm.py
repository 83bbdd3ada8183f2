"""Hidden Markov models as users hold them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.data.encoders import Encoder, NumberEncoder, SymbolEncoder
from mmmlang.data.folders import Parsed
from mmmlang.data.numbers import NumberReader
from mmmlang.data.symbols import (
    by_value,
    codes_of,
    tokens_of,
    wanted_symbols,
)
from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Array, Floats, Ints, read_only
from mmmlang.ir.hmm import HmmIR
from mmmlang.ir.mixture import TableIR
from mmmlang.ir.values import Value
from mmmlang.models.hmm.hidden import Hidden, by_sequence
from mmmlang.models.hmm.training import HmmOptions, baum_welch, known_states, with_states
from mmmlang.models.kinds import holds
from mmmlang.models.network_sampling import NetworkFeed, fresh_belief, sample_network
from mmmlang.models.requests import Arrival, SampleOptions
from mmmlang.runtime.chains.contexts import Belief, Successors
from mmmlang.runtime.emissions.emitter import Emitter, Recoded
from mmmlang.runtime.emissions.families import Family, Symbols, family_of
from mmmlang.runtime.hidden.baum_welch import Estimate
from mmmlang.runtime.mixture.network import Network, network_of
from mmmlang.runtime.sequences import Sequences
from mmmlang.runtime.transitions.dynamics import Dynamics
from mmmlang.runtime.transitions.fixed import Topology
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
        """The names of the numbers in a step, if it learned from data that had them."""
        return list(self.ir.columns)

    @property
    def start(self) -> Floats:
        return read_only(self.dynamics.start)

    @property
    def transitions(self) -> Floats:
        """From (rows) x to (columns)."""
        states = len(self.ir.states)
        limits.DENSE.check(states**2)
        return between_states(read_only(self.dynamics.matrix[:states, :states]), self.states)

    @property
    def emissions(self) -> Any:
        """States x symbols; or the Poisson rates; or a record of the `means` and `variances`."""
        if isinstance(self.family, Symbols):
            return read_only(self.family.matrix)
        arrays = Record({name: read_only(own) for name, own in self.family.ir.arrays.items()})
        return arrays if len(arrays) > 1 else arrays.popitem()[1]

    @internal
    def topology(self) -> Topology:
        return Topology(self.ir.rules, len(self.ir.states))

    @internal
    def dynamics(self) -> Dynamics:
        return self.topology.dynamics(self.topology.rules.shares())

    @internal
    def family(self) -> Family:
        return family_of(self.ir.emissions)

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
        emit = "" if self.ir.alphabet else f", {self.family.ir.settings}"
        return f"hmm(states={len(self.ir.states)}{emit})"

    def engine(self) -> tuple[Dynamics, Emitter]:
        return self.dynamics, self.family

    @internal
    def encoder(self) -> Encoder:
        if self.ir.alphabet is not None:
            return SymbolEncoder(self.ir.alphabet)
        return NumberEncoder(self._number_reader())

    def _number_reader(self) -> NumberReader:
        emissions = self.family.ir
        return NumberReader(emissions.are_counts, sum(emissions.centres.shape[1:]), self.ir.columns)

    def _to_score(self, data: Any) -> tuple[tuple[Dynamics, Emitter], Sequences]:
        """An array of small integers is read where it lies, whichever symbols they stand for."""
        data, alphabet = plain_data(data), self.ir.alphabet
        if alphabet is None or not isinstance(data, np.ndarray) or data.dtype.kind not in "iu":
            return super()._to_score(data)
        tokens = tokens_of(data)
        codes, emitter = codes_of(tokens, alphabet), self.family
        as_they_are = np.array_equal(codes, np.arange(len(codes)))
        return (self.dynamics, emitter if as_they_are else Recoded(emitter, codes)), tokens.data

    def as_one_step(self, observation: Any) -> Any:
        """A table's row is a vector."""
        if isinstance(observation, Mapping):
            return {name: [value] for name, value in observation.items()}
        return [observation]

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

    def observation_chances(self, predicted: Floats) -> dict[Any, Any]:
        forecast = self.family.forecast(predicted)
        return by_value(self.ir.alphabet, forecast) if self.ir.alphabet else dict(forecast)

    def fitted(self, data: Any, options: HmmOptions) -> "Hmm":
        self.encoder.require_symbols(options.symbols)
        numbers = self._number_reader() if self.ir.alphabet is None else None
        shards = Parsed(data).shards(numbers) if numbers else self.encoder.shards(data)
        own = Estimate(self.topology.rules.shares(), self.family)
        steps = with_states(shards, options.states, self.ir.states)
        columns = numbers.columns if numbers else ()
        rules, emissions, training = baum_welch(
            self.topology, own, steps, options, self.ir.states, columns
        )
        return Hmm(replace(self.ir, rules=rules, emissions=emissions, columns=columns), training)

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
        options.allow(self.noun, "states")
        rng = generator(options.seed)
        drawn = sample_network(self.network, self.belief(options.after), n, count, rng)
        return self.sample_of(drawn, options.states, rng.spawn(1)[0])

    def sample_of(self, drawn: Ints, with_states: bool, rng: np.random.Generator) -> Any:
        values = self.emitted(drawn, rng)
        return (values, self.ir.states.values_of(drawn[..., 0])) if with_states else values

    def feed(self, options: SampleOptions) -> Feed:
        options.allow(self.noun, "states")
        rng = generator(options.seed)
        own = rng.spawn(1)[0]

        def values(drawn: Ints) -> list[Any]:
            emitted, states = (each.tolist() for each in self.sample_of(drawn, True, own))
            return list(zip(emitted, states, strict=True)) if options.states else emitted

        return NetworkFeed(self.network, self.belief(options.after), rng, values)

    def _successors(self, after: Any) -> Successors:
        """The states, and after them one more that stands for the present and is never entered."""
        dynamics, shares = self.dynamics, self.filtered(after)
        ahead = dynamics.start
        if shares is not None:
            ahead = np.bincount(
                dynamics.targets, shares[dynamics.sources] * dynamics.chances, len(ahead)
            )
        targets = np.append(dynamics.targets, np.arange(len(ahead)))
        starts = np.append(dynamics.starts, len(targets))
        return Successors(
            np.append(ahead * 0, 1.0), starts, targets, np.append(dynamics.chances, ahead), targets
        )

    def long_run_shares(self, after: Any) -> dict[Any, Any]:
        from mmmlang.runtime.process.long_run import state_shares

        return self.by_state(state_shares(self._successors(after))[:-1])

    def arrival(self, target: Any, after: Any) -> Arrival:
        from mmmlang.runtime.process.long_run import symbol_arrival

        chain = self._successors(after)
        try:
            return Arrival(
                *symbol_arrival(chain, wanted_symbols(target, self.ir.states, "state"), None)
            )
        except MmmError:
            if self.ir.alphabet is None:
                raise
        # Each edge becomes two: one where its state emits a wanted symbol, and one where not.
        wanted = wanted_symbols(target, self.ir.alphabet, "state or symbol")
        chances = np.column_stack([self.emissions @ ~wanted, self.emissions @ wanted])[chain.target]
        doubled = Successors(
            chain.start,
            chain.starts * 2,
            np.repeat(chain.target, 2),
            (chances * chain.chance[:, None]).ravel(),
            np.tile([0, 1], len(chain.target)),
        )
        return Arrival(*symbol_arrival(doubled, np.array([False, True]), None))
