"""Chains between two others: at one amount, or at an amount for each step."""

import copy
import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.errors import MmmError, counted
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Floats, Ints, log_of, owners_of, read_only
from mmmlang.ir.chain import ChainIR
from mmmlang.ir.values import Value
from mmmlang.models.chain.chain import Chain
from mmmlang.models.chain.orders import Orders
from mmmlang.models.chain.sampling import values_without
from mmmlang.models.model import Model
from mmmlang.models.requests import SampleOptions, Scores, scores_of
from mmmlang.runtime.chains import scoring as chain_scoring
from mmmlang.runtime.chains.blending import Ingredient, on_same_keys
from mmmlang.runtime.chains.contexts import Belief
from mmmlang.runtime.chains.counting import closed
from mmmlang.runtime.chains.finals import without_keys
from mmmlang.runtime.chains.walk import Walk, draw_one, is_over
from mmmlang.values.seeds import generator
from mmmlang.values.stream import Feed


def blended(a: Chain, b: Chain, amounts: list[float]) -> list[Chain]:
    """A chain for each amount, all with the same symbols and keys."""
    first = a.ir.alphabet
    second = _in_field_order(b.ir.alphabet, first.columns)
    for alphabet in (first, second):
        for value in alphabet.values:
            alphabet.find(value)  # refuses a value that two symbols share
    places = np.array([-1 if (i := first.find(value)) is None else i for value in second.values])
    # If the second has both 1 and "1", only one of them can be the first's.
    places[np.setdiff1d(np.arange(len(places)), np.unique(places, return_index=True)[1])] = -1
    added = np.flatnonzero(places < 0)
    places[added] = len(first) + np.arange(len(added))
    if a.ir.end != (None if b.ir.end is None else places[b.ir.end]):
        raise MmmError("blend() needs two chains with the same end symbol, or two with none")
    written = {int(places[i]): t for i, t in second.written.items() if places[i] >= len(first)}
    values = (*first.values, *(second.values[i] for i in added))
    alphabet = Alphabet(values, None, {**first.written, **written})
    if alphabet.fits(columns := first.columns or second.columns):
        alphabet = replace(alphabet, columns=columns)
    sources = [
        Ingredient(a.ir, a.table, np.arange(len(first))),
        Ingredient(b.ir, b.table, places),
    ]
    both = on_same_keys(sources, len(alphabet))
    takes_part = [min(amounts) < 1, max(amounts) > 0]
    final = _common_final(list(itertools.compress(sources, takes_part)))

    def mixed(t: float) -> Chain:
        rules = both.mixed((1 - t, t))
        if final:
            rules = without_keys(rules, np.isin(rules.keys[:, -1], final))
        return Chain(ChainIR(alphabet, rules, both.backoff, 0.0, a.ir.end, "blended", final))

    return list(map(mixed, amounts))


def _in_field_order(alphabet: Alphabet, columns: tuple[str, ...]) -> Alphabet:
    own = alphabet.columns
    if not own or not columns or own == columns:
        return alphabet
    if sorted(own) != sorted(columns):
        both = " and ".join(f"({', '.join(each)})" for each in (columns, own))
        raise MmmError(f"blend() needs two chains with the same columns, not {both}")
    places = [own.index(name) for name in columns]
    values = (tuple(v[i] for i in places) if isinstance(v, tuple) else v for v in alphabet.values)
    return replace(alphabet, values=tuple(values), columns=columns)


def _common_final(sources: list[Ingredient]) -> tuple[int, ...]:
    """The symbols that are final in every chain that has them."""
    final, left = set(), set()
    for chain, _, places in sources:
        final.update(places[list(chain.final)].tolist())
        left.update(np.delete(places, list(chain.final)).tolist())
    return tuple(sorted(final - left))


class Morph(Model):
    """A blend whose amount changes from step to step. After the list, the last amount holds."""

    noun = "a blend that changes by step"

    def __init__(self, chains: list[Chain], amounts: Floats) -> None:
        """`chains` are the blends at 0 and at 1."""
        self.chains, self._amounts = chains, amounts

    @property
    def symbols(self) -> list[Value]:
        return self.chains[0].symbols

    @property
    def order(self) -> int:
        return self.chains[0].order

    @property
    def amounts(self) -> Floats:
        return read_only(self._amounts)

    def __repr__(self) -> str:
        first, last = self._amounts[[0, -1]]
        steps = counted(len(self._amounts), "step")
        return f"a blend of two chains, from {first:g} to {last:g} over {steps}"

    def cannot(self, verb: str) -> MmmError:
        hint = "blend() with one number gives an ordinary chain"
        return MmmError(super().cannot(verb).message, hint=hint)

    def at_order(self, order: Any) -> "Morph":
        view = copy.copy(self)
        view.chains = [chain.at_order(order) for chain in self.chains]
        return view

    def shares_at(self, step: int) -> tuple[float, float]:
        amount = float(self._amounts[min(step, len(self._amounts) - 1)])
        return 1 - amount, amount

    def left_after(self, history: Any) -> "Morph":
        """The blend that is left once `history` has used up its amounts."""
        taken = len(self.chains[0].steps_in(history, "after"))
        return Morph(self.chains, self._amounts[min(taken, len(self._amounts) - 1) :])

    def belief(self, history: Any, name: str = "after") -> Belief:
        _refuse_missing(self.chains[0].steps_in(history, name))
        return self.chains[0].belief(history, name)

    def next_chances(self, history: Any) -> dict[Any, Any]:
        steps = self.chains[0].steps_in(history, "history")
        _refuse_missing(steps)
        keep, take = self.shares_at(len(steps))
        a, b = (chain.next_chances(history) for chain in self.chains)
        return {value: keep * a[value] + take * b[value] for value in a}

    def scores(self, data: Any, skip: int) -> Scores:
        chain = self.chains[0]
        data, orders = chain.encoder.encode(data)[0], chain.order_chances("score")
        _refuse_missing(data.steps)
        data = closed(data, chain.ir.end, chain.ir.final)
        a, b = (chain_scoring.step_chances(c.table, False, orders, data) for c in self.chains)
        steps = np.arange(len(a)) - data.offsets[owners_of(data.offsets)]
        amounts = self._amounts.take(steps, mode="clip")
        logs = np.where(steps < skip, 0.0, log_of((1 - amounts) * a + amounts * b))
        return scores_of(data.sums(logs), data, skip)

    def drawn_symbols(
        self,
        belief: Belief,
        orders: Orders,
        step: int,
        n: int,
        count: int,
        rng: np.random.Generator,
    ) -> list[Ints]:
        """`count` sequences of up to `n` symbols, the first of which is at `step`."""
        feeds = (_MorphFeed(self, belief, orders, step, rng) for _ in range(count))
        return [np.fromiter(itertools.islice(feed.one_sequence(), n), int) for feed in feeds]

    def drawn(self, n: int, count: int | None, options: SampleOptions) -> Any:
        options.allow(self.noun)
        chain, draws = self.chains[0].ir, 1 if count is None else count
        can_stop = chain.end is not None or bool(chain.final)
        limits.SAMPLE.check(draws * (1 if can_stop else max(n, 1)))
        belief, orders = (
            self.belief(options.after),
            self.chains[0].orders,
        )
        longest = min(n, limits.SAMPLE.most)
        rest, rng = self.left_after(options.after), generator(options.seed)
        drawn: Any = rest.drawn_symbols(belief, orders, 0, longest, draws, rng)
        if not can_stop:
            drawn = chain.alphabet.values_of(np.array(drawn, np.int64).reshape(draws, n))
        else:
            drawn = list(
                map(values_without(chain.alphabet.array, self.chains[0].table.end).take, drawn)
            )
        return drawn[0] if count is None else drawn

    def feed(self, options: SampleOptions) -> Feed:
        options.allow(self.noun)
        belief, orders = (
            self.belief(options.after),
            self.chains[0].orders,
        )
        return _MorphFeed(
            self.left_after(options.after), belief, orders, 0, generator(options.seed)
        )


def _refuse_missing(steps: Ints) -> None:
    if (steps < 0).any():
        raise MmmError(f"{Morph.noun} cannot take missing observations")


class _MorphFeed(Feed):
    """At each step, chooses one of the two chains and lets it draw."""

    def __init__(
        self, morph: Morph, belief: Belief, orders: Orders, step: int, rng: np.random.Generator
    ) -> None:
        self._morph, self._rng, self._schedule = morph, rng, orders.schedule(rng)
        table = morph.chains[0].table
        start = belief.contexts[draw_one(belief.weights, rng)]
        restart = np.full(table.order, table.end, np.int32)
        self._walks = [Walk(chain.sampler, start, restart, rng) for chain in morph.chains]
        self._steps, self._is_over = itertools.count(step), is_over(table, start)

    def one_sequence(self) -> Iterator[int]:
        """Up to the end symbol, or up to and with a final one."""
        chain = self._morph.chains[0].ir
        for symbol in () if self._is_over else self.symbols():
            if symbol != chain.end:
                yield symbol
            if symbol == chain.end or symbol in chain.final:
                return

    def symbols(self) -> Iterator[int]:
        for step in self._steps:
            chosen = int(self._rng.random() < self._morph.shares_at(step)[1])
            symbol = self._walks[chosen].take(1, self._schedule.take(1))[0]
            self._walks[1 - chosen].context[:] = self._walks[chosen].context
            yield int(symbol)

    def take(self, count: int) -> list[Any]:
        """Only one value, so that none has to be taken back when the order changes."""
        return [self._morph.chains[0].ir.alphabet.values[next(self.symbols())]]

    def reorder(self, order: Any, unused: int) -> None:
        self._schedule = Orders(order, self._morph.order).schedule(self._rng)
