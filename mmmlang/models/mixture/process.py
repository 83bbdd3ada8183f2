"""Mixed and factorial models as processes."""

from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.data.pins import Pins
from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Floats, Ints, log_of
from mmmlang.models.chain.single_line import SingleLine
from mmmlang.models.hmm.process import OfHidden, emitted_by
from mmmlang.models.mixture.coupled import Coupled
from mmmlang.models.mixture.factorial import Factorial
from mmmlang.models.mixture.measured.model import Measured
from mmmlang.models.mixture.mixed import Mixed
from mmmlang.models.mixture.table_views import PartResults
from mmmlang.models.network_sampling import sample_network
from mmmlang.models.processes import ModelProcess, Openings, Request, Variable, process_after
from mmmlang.runtime.chains.contexts import Belief, Successors
from mmmlang.runtime.mixture.network import Network
from mmmlang.runtime.process.kinds import NetworkProcess
from mmmlang.runtime.process.particles import ParticleFilter
from mmmlang.runtime.process.process import Allowed, DeadEnd, Process, TooLarge

EXACT_MOVES = limits.Limit(4_000_000, "transitions between joint states")


@process_after.register(Mixed)
class OfMixed(SingleLine):
    model: Mixed

    def __init__(self, model: Mixed, after: Any) -> None:
        super().__init__(model, after, model.ir)

    def process(self, verb: str) -> Process:
        return NetworkProcess(self.model.network, self.model.belief(self.after))

    def go_on(self, state: Ints, step: int, count: int, request: Request) -> Any:
        belief = Belief(state.reshape(1, -1, 1), np.ones(1))
        drawn = sample_network(self.model.network, belief, request.n - step, count, request.rng)
        return [each[:, 0] for each in drawn]


class _OfParts(ModelProcess):
    """What factorial models share, observed or hidden."""

    def __init__(self, model: Factorial | Coupled, after: Any) -> None:
        super().__init__(model, after)
        self.parts, self.alphabets = model.parts, [part.alphabet for part in model.ir.parts]

    def results(self, drawn: Any, request: Request, exact: bool) -> Any:
        """From draws x steps x the network's variables."""
        raise NotImplementedError

    def shown(self, drawn: Any, request: Request) -> Any:
        return self.results(drawn, request, exact=True)

    def unpinned(self, request: Request) -> Any:
        network, belief = self.model.network, self.model.belief(self.after)
        drawn = sample_network(network, belief, request.n, request.draws, request.rng)
        return self.results(drawn, request, exact=True)

    def past_limits(self, pins: Pins, request: Request) -> Any:
        network, belief = self.model.network, self.model.belief(self.after)
        particles = ParticleFilter(network, list(pins.steps(pins.length)))
        try:
            paths = np.array([particles.draw(belief, request.rng) for _ in range(request.draws)])
        except DeadEnd as dead:
            raise pins.impossible(dead.step, certain=False) from None
        paths = paths.reshape(request.draws, network.memory + pins.length, len(network.sizes))
        drawn = _gone_on(network, paths[:, network.memory :], paths[:, -network.memory :], request)
        return self.results(drawn, request, exact=False)


def _gone_on(network: Network, drawn: Ints, histories: Ints, request: Request) -> Ints:
    (draws, length, variables), n = drawn.shape, request.n
    whole = np.empty((draws, n, variables), np.int64)
    whole[:, :length] = drawn
    for draw in range(draws if length < n else 0):
        belief = Belief(histories[draw].reshape(1, -1, variables), np.ones(1))
        whole[draw, length:] = sample_network(network, belief, n - length, None, request.rng)
    return whole


@process_after.register(Factorial)
class OfFactorial(_OfParts):
    model: Factorial

    def __init__(self, model: Factorial, after: Any) -> None:
        super().__init__(model, after)
        self.exact_within = EXACT_MOVES, limits.JOINT_STATES

    def process(self, verb: str) -> Process:
        return NetworkProcess(self.model.network, self.model.belief(self.after))

    def shares(self, symbols: Ints, flow: Floats) -> dict[Any, Any]:
        sizes = map(len, self.alphabets)
        return self.model.by_symbol(
            [np.bincount(own, flow, size) for own, size in zip(symbols.T, sizes, strict=True)]
        )

    def completed(self, openings: Openings, pins: Pins, request: Request) -> Any:
        histories = openings.rows[openings.state]
        drawn = _gone_on(self.model.network, openings.symbols, histories, request)
        return self.results(drawn, request, exact=True)

    def results(self, drawn: Ints, request: Request, exact: bool) -> Any:
        return request.one_or_all(
            [PartResults(self.model.sample_of(x), exact=exact) for x in drawn]
        )


@process_after.register(Coupled)
class OfCoupled(_OfParts, OfHidden):
    model: Coupled

    def process(self, verb: str) -> Process:
        if verb == "sample" and not self.model.exact:
            raise TooLarge(limits.JOINT_STATES)
        return super().process(verb)

    def emissions(self) -> list[Floats]:
        return self.model.flattened[1]

    def likelihoods(self, part: int, allowed: Allowed) -> Floats:
        return log_of(self.emissions()[part].T[list(allowed or ())])

    def variables(self) -> list[Variable]:
        def state(part: int) -> Variable:
            own, states = (
                self.model.joint_space.states[:, part],
                self.model.ir.parts[part].moves_over,
            )
            return Variable(part, "state", states, lambda flags, at: flags[own[at[:, 0]]] * 1.0)

        return [*map(state, range(len(self.parts))), *super().variables()]

    def completed(self, openings: Openings, pins: Pins, request: Request) -> Any:
        states = openings.symbols[..., 0].astype(np.int64)
        emitted = [emitted_by(matrix, states, request.rng) for matrix in self.emissions()]
        for part, symbols in enumerate(emitted):
            self.repin(symbols, states, pins, part, request)
        return self.shown(np.stack([states, *emitted], axis=2), request)

    def shown(self, drawn: Any, request: Request) -> Any:
        by_part = self.model.joint_space.states
        return super().shown([np.hstack([by_part[x[:, 0]], x[:, 1:]]) for x in drawn], request)

    def results(self, drawn: Ints, request: Request, exact: bool) -> Any:
        pairs = [self.model.sample_of(each, True) for each in drawn]
        values, paths = (
            request.one_or_all([PartResults(pair[side], exact=exact) for pair in pairs])
            for side in (0, 1)
        )
        return (values, paths) if request.options.states else values


@process_after.register(Measured)
class OfMeasured(OfCoupled):
    def __init__(self, model: Measured, after: Any) -> None:
        super().__init__(model, after)
        self.alphabets = list(model.encoder.alphabets.values())

    def variables(self) -> list[Variable]:
        """Only some of the parts have symbols."""
        pairs = zip(super().variables(), self.model.owners, strict=True)
        return [variable._replace(part=part) for variable, part in pairs]

    def pins(self, pin: Any, n: int) -> Pins:
        hint = "after= gives a sample its opening"
        raise MmmError(f"pin= does not apply to {self.model.noun}", hint=hint)

    def successors(self, verb: str, depth: int) -> Successors:
        raise MmmError(f"constraints do not apply to {self.model.noun}")
