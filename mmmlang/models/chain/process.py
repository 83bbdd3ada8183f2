"""Chains, and blends that change by step, as processes."""

from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Ints
from mmmlang.models.chain.blending import Morph
from mmmlang.models.chain.chain import Chain
from mmmlang.models.chain.sampling import sample_chain
from mmmlang.models.chain.single_line import SingleLine
from mmmlang.models.processes import Request, process_after
from mmmlang.runtime.chains.contexts import Belief
from mmmlang.runtime.process.kinds import ChainProcess
from mmmlang.runtime.process.process import Process

_OF_THE_LONG_RUN = ("stationary", "reach")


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
        super().__init__(model, after, model.chains[0].ir)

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
