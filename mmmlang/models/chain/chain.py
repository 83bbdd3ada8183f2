"""Markov chains as users hold them."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.data.encoders import Encoder, SymbolEncoder
from mmmlang.data.folders import Parsed, learn_symbols
from mmmlang.data.symbols import (
    by_value,
    no_data,
)
from mmmlang.data.weights import with_weights
from mmmlang.ir.arrays import Array, Floats, Ints, read_only
from mmmlang.ir.chain import ChainIR
from mmmlang.ir.values import Value
from mmmlang.models.chain.counts import counted_rules
from mmmlang.models.chain.orders import Orders
from mmmlang.models.chain.sampling import ChainFeed, sample_chain
from mmmlang.models.finals import final_symbols, refuse_leaving
from mmmlang.models.kinds import holds
from mmmlang.models.model import Untrained, Weighted
from mmmlang.models.requests import (
    EndOptions,
    FinalOptions,
    SampleOptions,
    Scores,
    Training,
    scores_of,
)
from mmmlang.runtime.chains import scoring as chain_scoring
from mmmlang.runtime.chains.contexts import Belief, forgets_unmatched
from mmmlang.runtime.chains.counting import closed
from mmmlang.runtime.chains.table import ChainTable, chain_table
from mmmlang.runtime.chains.walk import Sampler
from mmmlang.runtime.sequences import Sequences
from mmmlang.values.fields import internal
from mmmlang.values.seeds import generator
from mmmlang.values.stream import Feed
from mmmlang.values.tabular.labelled import between_states

_COUNTED = Training(read_only(np.zeros(0)), converged=True)  # counting takes no iterations


@holds("chain")
class Chain(Weighted[ChainIR]):
    fit_options = FinalOptions
    noun_in_fit = "a chain that has rules"
    noun = "a chain"
    seconds_to_fit_a_step = 1e-7
    asked_order: Any = None  # a verb's `order=`; none means the highest

    @property
    def symbols(self) -> list[Value]:
        """The symbols' values, in the order that arrays use."""
        return list(self.ir.alphabet.values)

    @property
    def columns(self) -> list[str]:
        """The names of a joint value's fields, if its data had them."""
        return list(self.ir.alphabet.columns)

    @property
    def order(self) -> int:
        """The highest order defined."""
        return self.ir.rules.order

    @property
    def final(self) -> list[Value]:
        """The values that are never left."""
        return [self.ir.alphabet.values[symbol] for symbol in self.ir.final]

    @property
    def start(self) -> Floats:
        """The distribution of the first symbol."""
        return chain_scoring.forecast(self.table, self.order_chances(), self.belief(None))

    @cached_property
    def transitions(self) -> Floats:
        """P(next | history), with an axis for each step of history, oldest first, and one more."""
        shape = (len(self.ir.alphabet),) * (max(self.order, 1) + 1)
        limits.DENSE.check(shape[0] ** len(shape) * len(shape), "next() gives one row at a time")
        windows = np.indices(shape, np.int32).reshape(len(shape), -1).T
        contexts = windows[:, len(shape) - 1 - self.table.order : -1]
        if self.ir.end is not None:  # nothing before an end symbol counts
            ended = np.logical_or.accumulate(contexts[:, ::-1] == self.ir.end, axis=1)[:, ::-1]
            contexts = np.where(ended, self.ir.end, contexts)
        chances = chain_scoring.chances_after(self.table, contexts, windows[:, -1])
        return between_states(read_only(chances.reshape(shape)), self.ir.alphabet.values)

    @property
    def weights(self) -> Floats:
        """Every non-zero weight as written or counted, in the order that they print."""
        return read_only(self.ir.rules.weights)

    @internal
    def table(self) -> ChainTable:
        return chain_table(self.ir)

    @internal
    def sampler(self) -> Sampler:
        return Sampler(self.table)

    @internal
    def forgets(self) -> bool:
        return forgets_unmatched(self.ir.rules, self.table)

    def title(self) -> str:
        return (
            f"chain(order={self.order})" if self.ir.name in (None, "learned") else str(self.ir.name)
        )

    def at_order(self, order: Any) -> "Chain":
        return self if order is None else _AtOrder(self, order)

    @internal
    def orders(self) -> Orders:
        return Orders(self.asked_order, self.order)

    def order_chances(self, verb: str = "") -> Floats:
        return self.orders.steady_chances(verb)

    def belief(self, history: Any, name: str = "after") -> Belief:
        steps = self.steps_in(history, name)
        forgets = bool(steps.min(initial=0) < 0) and self.forgets
        chances = self.orders.first_chances()
        return chain_scoring.belief_after(self.table, forgets, chances, steps)

    @internal
    def encoder(self) -> Encoder:
        return SymbolEncoder(self.ir.alphabet, self.ir.end)

    def steps_in(self, history: Any, name: str) -> Ints:
        if history is None:
            return np.zeros(0, np.int32)
        return self.encoder.history(history, name).steps

    def fitted(self, data: Any, options: FinalOptions) -> "Chain":
        from mmmlang.runtime.chains.refitting import refit

        self.encoder.require_symbols(options.symbols)
        finds = not (self.ir.final or self.ir.smooth or options.smooth)
        final = final_symbols(options.final, self.ir.alphabet, self.ir.end, finds)
        old = self if options.final is None else Chain(replace(self.ir, final=final or ()))

        def encoded(batch: Any) -> Sequences:
            sequences = self.encoder.encode(batch)[0]
            refuse_leaving(sequences, old.ir.alphabet, old.ir.final)
            return sequences

        shards = with_weights(Parsed(data).shards(encoded), options.weights)
        ir = refit(old.ir, old.table, shards, options.skip, options.smooth, final is None)
        if ir is None:
            raise no_data(options.skip)
        return Chain(ir, _COUNTED)

    def scores(self, data: Any, skip: int) -> Scores:
        sequences = closed(self.encoder.encode(data)[0], self.ir.end, self.ir.final)
        forgets = bool((sequences.steps < 0).any()) and self.forgets
        chances = chain_scoring.step_chances(
            self.table, forgets, self.order_chances("score"), sequences
        )
        if skip:
            chances[~sequences.after_skip(skip)] = 1.0
        with np.errstate(divide="ignore"):
            logs = np.log(chances, out=chances)
        return scores_of(sequences.sums(logs), sequences, skip)

    def next_chances(self, history: Any) -> dict[Any, Any]:
        belief = self.belief(history, "history")
        chances = self.orders.first_chances()
        return by_value(self.ir.alphabet, chain_scoring.forecast(self.table, chances, belief))

    def drawn(self, n: int, count: int | None, options: SampleOptions) -> Any:
        return self._sample_as(self.ir.alphabet.array, n, count, options)

    def sample_as_written(self, n: int, seed: int | None) -> Any:
        """A sample as text, with each number as its source spells it."""
        alphabet = self.ir.alphabet
        texts = [alphabet.written.get(i) or str(value) for i, value in enumerate(alphabet.values)]
        return self._sample_as(np.array(texts, object), n, None, SampleOptions(seed))

    def _sample_as(self, values: Array, n: int, count: int | None, options: SampleOptions) -> Any:
        """A sample in which each symbol appears as its item of `values`."""
        options.allow(self.noun)
        rows = 1 if count is None else count
        limits.SAMPLE.check(rows * (max(n, 1) if self.ir.end is None and not self.ir.final else 1))
        belief, orders = self.belief(options.after), self.orders
        longest = min(n, limits.SAMPLE.most)
        drawn = sample_chain(
            self.sampler, values, belief, orders, longest, rows, generator(options.seed)
        )
        return drawn[0] if count is None else drawn

    def feed(self, options: SampleOptions) -> Feed:
        options.allow(self.noun)
        values = np.fromiter(self.ir.alphabet.values, object, len(self.ir.alphabet))
        belief = self.belief(options.after)
        return ChainFeed(
            self.sampler, values, belief, self.asked_order, self.order, generator(options.seed)
        )


class _AtOrder(Chain):
    """A view of a chain, which shares the tables that are costly to make."""

    def __init__(self, chain: Chain, order: Any) -> None:
        super().__init__(chain.ir)
        self._chain, self.asked_order = chain, order

    @internal
    def table(self) -> ChainTable:
        return self._chain.table

    @internal
    def sampler(self) -> Sampler:
        return self._chain.sampler

    @internal
    def forgets(self) -> bool:
        return self._chain.forgets


class UntrainedChain(Untrained):
    fit_options = EndOptions
    noun_in_fit = "a chain"
    seconds_to_fit_a_step = Chain.seconds_to_fit_a_step

    def __init__(self, order: int, end: Value | None) -> None:
        super().__init__("chain", order=order, end=end)
        self._order, self._end = order, end

    def fitted(self, data: Any, options: EndOptions) -> Chain:
        alphabet, end, shards = learn_symbols(
            data, options.symbols, self._end if options.end is None else options.end
        )
        smooth = options.smooth or 0.0
        given = final_symbols(options.final, alphabet, end, finds=not smooth)
        shards = with_weights(shards, options.weights)
        rules, final = counted_rules(
            shards, alphabet, self._order, options.skip, end, given, smooth
        )
        if not len(rules):
            raise no_data(options.skip)
        return Chain(ChainIR(alphabet, rules, True, smooth, end, "learned", final), _COUNTED)
