"""What mixed memory and factorial models share. Here everything is observed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mmmlang.data.encoders import Encoder
from mmmlang.data.symbols import by_value
from mmmlang.data.weights import with_weights
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Floats, Ints
from mmmlang.ir.mixture import Mixture
from mmmlang.ir.rules import NOTHING
from mmmlang.models.hmm.hidden import is_empty
from mmmlang.models.mixture.training import learn_tables, refuse_leaving_any, training_cases
from mmmlang.models.model import IR, Weighted
from mmmlang.models.network_sampling import NetworkFeed, fresh_belief, sample_network
from mmmlang.models.requests import (
    FinalOptions,
    SampleOptions,
    Scores,
    Training,
    scores_of,
)
from mmmlang.models.training import added_count
from mmmlang.runtime.chains.contexts import Belief
from mmmlang.runtime.chains.counting import closed
from mmmlang.runtime.chains.finals import Journeys
from mmmlang.runtime.execution.shards import Shard
from mmmlang.runtime.mixture import histories, observed
from mmmlang.runtime.mixture.network import Network
from mmmlang.runtime.mixture.update import Smoothing, listing_every_case
from mmmlang.runtime.sequences import Sequences
from mmmlang.values.arguments import refuse_others
from mmmlang.values.fields import internal
from mmmlang.values.record import Record
from mmmlang.values.seeds import generator
from mmmlang.values.stream import Feed


class Observed(Weighted[IR]):
    """A kind says what its variables are, and how one result for each is shown."""

    fit_options = FinalOptions
    alphabets: Sequence[Alphabet]
    _smooth: float
    final_symbols: Sequence[tuple[int, ...]]

    @property
    def final(self) -> Any:
        """The values that are never left."""
        pairs = zip(self.alphabets, self.final_symbols, strict=True)
        return self._shown([[alphabet.values[symbol] for symbol in own] for alphabet, own in pairs])

    def _with_final(self, given: Any) -> "Observed[Any]":
        raise NotImplementedError

    @internal
    def mixtures(self) -> list[Mixture]:
        raise NotImplementedError

    @internal
    def network(self) -> Network:
        raise NotImplementedError

    @internal
    def encoder(self) -> Encoder:
        """Gives steps x variables."""
        raise NotImplementedError

    def _shown(self, by_variable: list[Any]) -> Any:
        raise NotImplementedError

    def _by_step(self, by_variable: list[list[Any]]) -> list[Any]:
        raise NotImplementedError

    def _table_names(self, variable: int) -> list[str]:
        raise NotImplementedError

    def refitted(self, mixtures: list[Mixture], smooth: float, training: Training) -> Weighted[Any]:
        raise NotImplementedError

    def completed(self, data: Any) -> tuple[Sequences, bool]:
        """The data with the end symbol after each sequence, if the model has one."""
        sequences, single = self.encoder.encode(data)
        return self._closed(sequences), single

    def _closed(self, sequences: Sequences) -> Sequences:
        end = self.network.end
        return sequences if end == NOTHING else closed(sequences, end, self.final_symbols[0])

    def fitted(self, data: Any, options: FinalOptions) -> Weighted[Any]:
        if options.final is not None:
            return self._with_final(options.final).fitted(data, replace(options, final=None))
        self.encoder.require_symbols(options.symbols)
        network, old = self.network, self._smooth

        def possible(shard: Shard) -> Shard:
            sequences = self._closed(shard.data)
            counted = sequences.after_skip(options.skip)
            if shard.weights is not None:
                counted &= shard.weights.repeat(sequences.lengths) > 0
            with shard.placing_errors():
                refuse_leaving_any(sequences, self.alphabets, self.final_symbols)
                for variable in range(len(network.sizes)):
                    chances = observed.step_terms(network, variable, sequences).sum(axis=1)
                    for step in np.flatnonzero(counted & (chances == 0))[:1]:
                        raise sequences.impossible(int(step))
            return replace(shard, data=sequences)

        smooth = added_count(options, self.noun, old)
        layout = [
            (network.source[network.tables(v)], network.lag[network.tables(v)])
            for v in range(len(network.sizes))
        ]
        journeys = list(map(Journeys, map(len, self.alphabets), self.final_symbols))
        shards = with_weights(self.encoder.shards(data), options.weights)
        cases = training_cases(map(possible, shards), layout, options, network.end, journeys)
        mixtures = self.mixtures
        if old:
            mixtures = [
                listing_every_case(m, network.sizes, c.seen, c.targets)
                for m, c in zip(mixtures, cases, strict=True)
            ]
        mixtures, training = learn_tables(
            mixtures, network.sizes, cases, options, Smoothing(smooth, old > 0), False, old
        )
        return self.refitted(mixtures, smooth if old else 0.0, training)

    def scores(self, data: Any, skip: int) -> Scores:
        sequences = self.completed(data)[0]
        logs = histories.step_logs(self.network, sequences)
        logs[~sequences.after_skip(skip)] = 0.0
        return scores_of(sequences.sums(logs), sequences, skip)

    def belief(self, history: Any, name: str = "after") -> Belief:
        if is_empty(history):
            return fresh_belief(self.network)
        return histories.belief_after(self.network, self.encoder.history(history, name).steps)

    def by_symbol(self, by_variable: Sequence[Floats]) -> Record:
        pairs = zip(self.alphabets, by_variable, strict=True)
        return Record(
            self._shown([Record(by_value(alphabet, numbers)) for alphabet, numbers in pairs])
        )

    def next_chances(self, history: Any) -> dict[Any, Any]:
        return self.by_symbol(histories.forecasts(self.network, self.belief(history, "history")))

    def sample_of(self, drawn: Ints) -> Any:
        return self._shown(
            [alphabet.values_of(drawn[..., v]) for v, alphabet in enumerate(self.alphabets)]
        )

    def drawn(self, n: int, count: int | None, options: SampleOptions) -> Any:
        options.allow(self.noun)
        drawn = sample_network(
            self.network, self.belief(options.after), n, count, generator(options.seed)
        )
        return self._samples_of(drawn, count)

    def _samples_of(self, drawn: Any, count: int | None) -> Any:
        return self.sample_of(drawn) if count is None else list(map(self.sample_of, drawn))

    def feed(self, options: SampleOptions) -> Feed:
        options.allow(self.noun)

        def values(drawn: Ints) -> list[Any]:
            columns = (a.array[drawn[:, v]].tolist() for v, a in enumerate(self.alphabets))
            return self._by_step(list(columns))

        return NetworkFeed(
            self.network, self.belief(options.after), generator(options.seed), values
        )

    def table_influence(self, data: Any, method: str | None) -> Any:
        refuse_others({"method": method}, (), self.noun)
        sequences, single = self.completed(data)
        shares = [
            observed.table_posteriors(
                observed.step_terms(self.network, variable, sequences), sequences
            )
            for variable in range(len(self.alphabets))
        ]
        results = [
            self._shown(
                [
                    Record(zip(self._table_names(v), own.T, strict=True))
                    for v, own in enumerate(pieces)
                ]
            )
            for pieces in zip(*map(sequences.cut, shares), strict=True)
        ]
        return results[0] if single else results


def lagged_title(maker: str, lags: Sequence[int]) -> str:
    in_a_row = list(lags) == list(range(1, len(lags) + 1))
    return f"{maker}(order={len(lags)})" if in_a_row else f"{maker}(lags={list(lags)})"
