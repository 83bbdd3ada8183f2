"""Chains, and blends that change by step, as processes."""

from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.data.pins import Pins
from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Ints
from mmmlang.models.chain.blending import Morph
from mmmlang.models.chain.chain import Chain
from mmmlang.models.chain.sampling import sample_chain
from mmmlang.models.chain.single_line import SingleLine
from mmmlang.models.constrained import Question
from mmmlang.models.processes import Request, process_after
from mmmlang.runtime.chains.contexts import Belief, Successors
from mmmlang.runtime.process.backoff import backed_off
from mmmlang.runtime.process.kinds import ChainProcess
from mmmlang.runtime.process.process import Process

_OF_THE_LONG_RUN = ("stationary", "reach")
FEW_SYMBOLS = 32
_FEW_MOVES = 2_000_000  # with more, backing off is quicker


def _orders(chain: Chain, verb: str) -> list[tuple[float, ...]]:
    """The chance of each whole order, at each step of the cycle."""
    if verb in _OF_THE_LONG_RUN:
        return [tuple(chain.order_chances(verb).tolist())]
    if not (cycle := chain.orders.cycle.tolist()):
        hint = "draw the orders first: order=sample(orders, n)"
        raise MmmError("with pin= or where=, the order must be a number or a list", hint=hint)
    chances = {order: tuple(chain.orders.chances(order).tolist()) for order in set(cycle)}
    return [chances[order] for order in cycle]


@process_after.register(Chain)
class OfChain(SingleLine):
    model: Chain

    def __init__(self, model: Chain, after: Any) -> None:
        super().__init__(model, after, model.ir)
        if self.backs_off:
            self.exact_within = limits.SUCCESSORS._replace(most=_FEW_MOVES), limits.CONTEXTS

    @property
    def backs_off(self) -> bool:
        """Whether it is smoothed, and its keys can stand in for a move to every symbol."""
        chain = self.model
        if not chain.ir.smooth or len(chain.ir.alphabet) <= FEW_SYMBOLS or not chain.orders.steady:
            return False
        is_whole = chain.orders.cycle[0] >= 1 and chain.orders.cycle[0] % 1 == 0
        return bool(is_whole and chain.forgets and (chain.ir.rules.orders == 0).any())

    def successors(self, verb: str, depth: int) -> Successors:
        if not self.backs_off:
            return super().successors(verb, depth)
        chain, belief = self.model, self.model.belief(self.after)
        return backed_off(
            chain.ir.rules, chain.table, int(chain.orders.cycle[0]), belief, self.stop
        )

    def past_limits(self, pins: Pins, request: Request) -> Any:
        return (
            Question(self, "sample", request.n, None, pins).sample(request)
            if self.backs_off
            else None
        )

    def process(self, verb: str) -> Process:
        chain, orders = self.model, _orders(self.model, verb)
        return ChainProcess([chain.table], chain.forgets, chain.belief(self.after), orders)

    def go_on(self, state: Ints, step: int, count: int, request: Request) -> Any:
        chain, belief = self.model, Belief(state[None], np.ones(1))
        symbols, length = (
            np.arange(len(chain.ir.alphabet)),
            min(request.n - step, limits.SAMPLE.most),
        )
        later = chain.orders.from_step(step)
        return sample_chain(chain.sampler, symbols, belief, later, length, count, request.rng)


@process_after.register(Morph)
class OfMorph(SingleLine):
    model: Morph

    def __init__(self, model: Morph, after: Any) -> None:
        super().__init__(model.left_after(after), after, model.chains[0].ir)

    def process(self, verb: str) -> Process:
        morph, first = self.model, self.model.chains[0]
        if verb in _OF_THE_LONG_RUN:
            raise morph.cannot(verb)
        tables, orders = [chain.table for chain in morph.chains], _orders(first, verb)
        shares = [(1 - amount, amount) for amount in morph.amounts.tolist()]
        return ChainProcess(tables, first.forgets, morph.belief(self.after), orders, shares)

    def go_on(self, state: Ints, step: int, count: int, request: Request) -> Any:
        belief, later = Belief(state[None], np.ones(1)), self.model.chains[0].orders.from_step(step)
        return self.model.drawn_symbols(belief, later, step, request.n - step, count, request.rng)
