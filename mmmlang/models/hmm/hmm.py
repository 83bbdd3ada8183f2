"""Hidden Markov models as users hold them."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.data.folders import Parsed
from mmmlang.data.numbers import NumberReader
from mmmlang.data.symbols import (
    by_value,
    codes_of,
    encode,
    lone_value_listed,
    require_same_symbols,
    tokens_of,
    wanted_symbols,
)
from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Array, Floats, Ints, read_only
from mmmlang.ir.hmm import HmmIR
from mmmlang.ir.mixture import TableIR
from mmmlang.ir.values import Value
from mmmlang.models.hmm.hidden import Hidden, by_sequence
from mmmlang.models.hmm.training import baum_welch, known_states, with_states
from mmmlang.models.network_sampling import NetworkFeed, fresh_belief, sample_network
from mmmlang.models.requests import Arrival, FitOptions, SampleOptions
from mmmlang.runtime.chains.contexts import Belief, Successors
from mmmlang.runtime.emissions.emitter import Emitter, Recoded
from mmmlang.runtime.emissions.families import Family, Symbols, family_of
from mmmlang.runtime.hidden.baum_welch import Estimate
from mmmlang.runtime.mixture.network import Network, network_of
from mmmlang.runtime.sequences import Sequences
from mmmlang.runtime.transitions.dynamics import Dynamics
from mmmlang.runtime.transitions.fixed import Topology
from mmmlang.values.arguments import refuse_others
from mmmlang.values.frames import plain_data
from mmmlang.values.record import Record
from mmmlang.values.seeds import generator
from mmmlang.values.stream import Feed


class Hmm(Hidden[HmmIR]):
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
        return read_only(self._dynamics.start)

    @property
    def transitions(self) -> Floats:
        """From (rows) x to (columns)."""
        states = len(self.ir.states)
        limits.DENSE.check(states**2)
        return read_only(self._dynamics.matrix[:states, :states])

    @property
    def emissions(self) -> Any:
        """States x symbols; or the Poisson rates; or a record of the `means` and `variances`."""
        if isinstance(self._family, Symbols):
            return read_only(self._family.matrix)
        arrays = Record({name: read_only(own) for name, own in self._family.ir.arrays.items()})
        return arrays if len(arrays) > 1 else arrays.popitem()[1]

    @cached_property
    def _topology(self) -> Topology:
        return Topology(self.ir.rules, len(self.ir.states))

    @cached_property
    def _dynamics(self) -> Dynamics:
        return self._topology.dynamics(self._topology.rules.shares())

    @cached_property
    def _family(self) -> Family:
        return family_of(self.ir.emissions)

    @cached_property
    def _network(self) -> Network:
        """The state is variable 0, and its symbol, if it emits symbols, variable 1."""
        mixtures, sizes = [(TableIR(0, 1, 1.0, self._topology.rules),)], [len(self.ir.states)]
        if self.ir.alphabet is not None:
            mixtures.append((TableIR(0, 0, 1.0, self._family.ir.rules),))
            sizes.append(len(self.ir.alphabet))
        return network_of(mixtures, sizes)

    def _title(self) -> str:
        if self.ir.name not in (None, "learned"):
            return str(self.ir.name)
        emit = "" if self.ir.alphabet else f", {self._family.ir.settings}"
        return f"hmm(states={len(self.ir.states)}{emit})"

    def _engine(self) -> tuple[Dynamics, Emitter]:
        return self._dynamics, self._family

    def _encoded(self, data: Any, name: str = "data") -> tuple[Sequences, bool]:
        if (alphabet := self.ir.alphabet) is not None:
            tokens = tokens_of(lone_value_listed(data, alphabet) if name != "data" else data, name)
            return encode(tokens, alphabet), tokens.single
        if name != "data" and isinstance(data, int | float | np.number):
            data = [data]  # as a history, a number is that one step
        return self._number_reader().measured(data, name)[:2]

    def _number_reader(self) -> NumberReader:
        emissions = self._family.ir
        return NumberReader(emissions.are_counts, sum(emissions.centres.shape[1:]), self.ir.columns)

    def _to_score(self, data: Any) -> tuple[tuple[Dynamics, Emitter], Sequences]:
        """An array of small integers is read where it lies, whichever symbols they stand for."""
        data, alphabet = plain_data(data), self.ir.alphabet
        if alphabet is None or not isinstance(data, np.ndarray) or data.dtype.kind not in "iu":
            return super()._to_score(data)
        tokens = tokens_of(data)
        codes, emitter = codes_of(tokens, alphabet), self._family
        as_they_are = np.array_equal(codes, np.arange(len(codes)))
        return (self._dynamics, emitter if as_they_are else Recoded(emitter, codes)), tokens.data

    def _one_step(self, observation: Any) -> Any:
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

    def _posterior(self, data: Any, future: bool, states: Any) -> Any:
        sequences, single = self._encoded(data)
        return by_sequence(self._inference(sequences, states).posteriors(future), sequences, single)

    def _by_state(self, shares: Floats) -> Record:
        return Record(by_value(self.ir.states, shares))

    def _forecast(self, predicted: Floats) -> dict[Any, Any]:
        forecast = self._family.forecast(predicted)
        return by_value(self.ir.alphabet, forecast) if self.ir.alphabet else dict(forecast)

    def _fit(self, data: Any, options: FitOptions) -> "Hmm":
        options.allow(self.noun, "states", "method", "fixed", "final")
        if self.ir.alphabet is not None:
            require_same_symbols(options.symbols, self.ir.alphabet)
        else:
            refuse_others({"symbols": options.symbols}, (), "a model that emits numbers")
        numbers = self._number_reader() if self.ir.alphabet is None else None
        shards = Parsed(data).shards(numbers or (lambda batch: self._encoded(batch)[0]))
        own = Estimate(self._topology.rules.shares(), self._family)
        steps = with_states(shards, options.states, self.ir.states)
        columns = numbers.columns if numbers else ()
        rules, emissions, training = baum_welch(
            self._topology, own, steps, options, self.ir.states, columns
        )
        return Hmm(replace(self.ir, rules=rules, emissions=emissions, columns=columns), training)

    def _belief(self, after: Any) -> Belief:
        if (shares := self._filtered(after)) is None:
            return fresh_belief(self._network)
        histories = np.tile(np.arange(len(shares))[:, None, None], len(self._network.sizes))
        return Belief(histories, shares)

    def _emitted(self, drawn: Ints, rng: np.random.Generator) -> Array:
        if self.ir.alphabet is not None:
            return self.ir.alphabet.values_of(drawn[..., 1])
        values = self._family.draw(drawn[..., 0].ravel(), rng)
        return values.reshape(drawn.shape[:-1] + values.shape[1:])

    def _sample(self, n: int, count: int | None, options: SampleOptions) -> Any:
        options.allow(self.noun, "states")
        rng = generator(options.seed)
        drawn = sample_network(self._network, self._belief(options.after), n, count, rng)
        return self._sample_of(drawn, options.states, rng.spawn(1)[0])

    def _sample_of(self, drawn: Ints, with_states: bool, rng: np.random.Generator) -> Any:
        values = self._emitted(drawn, rng)
        return (values, self.ir.states.values_of(drawn[..., 0])) if with_states else values

    def _feed(self, options: SampleOptions) -> Feed:
        options.allow(self.noun, "states")
        rng = generator(options.seed)
        own = rng.spawn(1)[0]

        def values(drawn: Ints) -> list[Any]:
            emitted, states = (each.tolist() for each in self._sample_of(drawn, True, own))
            return list(zip(emitted, states, strict=True)) if options.states else emitted

        return NetworkFeed(self._network, self._belief(options.after), rng, values)

    def _successors(self, after: Any, order: Any) -> Successors:
        """The states, and after them one more that stands for the present and is never entered."""
        refuse_others({"order": order}, (), self.noun)
        dynamics, shares = self._dynamics, self._filtered(after)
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

    def _stationary(self, after: Any, order: Any) -> dict[Any, Any]:
        from mmmlang.runtime.process.long_run import state_shares

        return self._by_state(state_shares(self._successors(after, order))[:-1])

    def _reach(self, target: Any, after: Any, order: Any) -> Arrival:
        from mmmlang.runtime.process.long_run import symbol_arrival

        chain = self._successors(after, order)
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
