"""Pinned samples of chains, mixed models and factorial models.

Only the steps up to the last pin are constrained. The rest are drawn as in any other sample.
"""

import bisect
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.data.pins import Pins, impossible, part_pins, pins_of, symbol_reader
from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Ints
from mmmlang.ir.chain import ChainIR
from mmmlang.ir.mixture import MixedIR
from mmmlang.ir.rules import NOTHING
from mmmlang.models.chain.blending import Morph
from mmmlang.models.chain.chain import Chain
from mmmlang.models.chain.sampling import sample_chain, values_without
from mmmlang.models.mixture.factorial import Factorial
from mmmlang.models.mixture.mixed import Mixed
from mmmlang.models.mixture.table_views import PartResults
from mmmlang.models.network_sampling import sample_network
from mmmlang.models.requests import SampleOptions
from mmmlang.runtime.chains.contexts import Belief
from mmmlang.runtime.mixture.network import Network
from mmmlang.runtime.process.kinds import (
    ChainProcess,
    CountdownProcess,
    Mix,
    NetworkProcess,
    StoppingProcess,
)
from mmmlang.runtime.process.lattice import Lattice, lattice_of
from mmmlang.runtime.process.particles import ParticleFilter
from mmmlang.runtime.process.paths import draw_edges
from mmmlang.runtime.process.process import PINNED_STEPS, DeadEnd, Process, Step, TooLarge
from mmmlang.values.seeds import generator

EXACT_MOVES = limits.Limit(4_000_000, "transitions between joint states")


def draws_of(count: int | None, values: int) -> int:
    draws = 1 if count is None else count
    limits.SAMPLE.check(draws * max(values, 1))
    return draws


def pinned_chain(
    model: Chain | Morph, n: int, count: int | None, options: SampleOptions, pin: Any
) -> Any:
    options.allow(model.noun)
    chains = model.chains if isinstance(model, Morph) else [model]
    chain, rng = chains[0], generator(options.seed)
    alphabet = chain.ir.alphabet
    pins, orders = pins_of(pin, n, symbol_reader(alphabet)), chain.orders
    if not pins.length:
        return model.drawn(n, count, options)
    if not len(cycle := orders.cycle.tolist()):
        hint = "draw the orders first: order=sample(orders, n)"
        raise MmmError("with pin=, the order must be a number or a list", hint=hint)
    chances = {order: tuple(orders.chances(order).tolist()) for order in set(cycle)}

    def setting(step: int) -> Mix:
        shares = model.shares_at(step) if isinstance(model, Morph) else (1.0,)
        return Mix(chances[cycle[step % len(cycle)]], shares)

    def go_on(state: Ints, step: int, count: int) -> Any:
        belief, later = Belief(state[None], np.ones(1)), orders.from_step(step)
        if isinstance(model, Morph):
            return model.drawn_symbols(belief, later, step, n - step, count, rng)
        symbols, length = np.arange(len(alphabet)), min(n - step, limits.SAMPLE.most)
        return sample_chain(chain.sampler, symbols, belief, later, length, count, rng)

    belief = model.belief(options.after)
    tables = [each.table for each in chains]
    process = ChainProcess(tables, chain.forgets, belief, math.ceil(max(cycle)))
    return _single_line(process, pins, setting, go_on, chain.ir, count, rng)


def pinned_mixed(model: Mixed, n: int, count: int | None, options: SampleOptions, pin: Any) -> Any:
    options.allow(model.noun)
    network, alphabet, rng = model.network, model.ir.alphabet, generator(options.seed)
    if not (pins := pins_of(pin, n, symbol_reader(alphabet))).length:
        return model.drawn(n, count, options)

    def go_on(state: Ints, step: int, count: int) -> Any:
        belief = Belief(state.reshape(1, -1, 1), np.ones(1))
        return [each[:, 0] for each in sample_network(network, belief, n - step, count, rng)]

    process = NetworkProcess(network, model.belief(options.after))
    return _single_line(process, pins, lambda _: None, go_on, model.ir, count, rng)


def _single_line(
    process: Process,
    pins: Pins,
    setting: Callable[[int], Any],
    go_on: Callable[[Ints, int, int], Any],
    model: ChainIR | MixedIR,
    count: int | None,
    rng: np.random.Generator,
) -> Any:
    """`go_on(state, step, count)` draws the free steps from `step` on."""
    PINNED_STEPS.check(pins.length, "a pin at a negative step counts as n steps")
    alphabet, own_end = model.alphabet, NOTHING if model.end is None else model.end
    end = len(alphabet) if model.final and model.end is None else own_end
    if model.final:
        process = StoppingProcess(process, model.final, end)
    draws = draws_of(count, pins.n if end == NOTHING else pins.length)
    lattice = _line_lattice(process, pins, setting, end, len(alphabet) + 1)
    edges = draw_edges(lattice, draws, rng)
    drawn, length = list(lattice.symbols[edges, 0]), edges.shape[1]
    if length < pins.n:
        going = np.flatnonzero(lattice.symbols[edges[:, -1], 0] != end)
        states = lattice.target[edges[going, -1]]
        for state in np.unique(states).tolist():
            own = going[states == state].tolist()
            for draw, rest in zip(own, go_on(lattice.rows[state], length, len(own)), strict=True):
                drawn[draw] = np.concatenate([drawn[draw], rest])
    sample: Any
    if end == NOTHING:
        sample = alphabet.values_of(np.array(drawn, np.int64).reshape(draws, pins.n))
    else:
        values = values_without(alphabet.array, own_end)
        sample = [values[each[each != end]] for each in drawn]
    return sample[0] if count is None else sample


def _line_lattice(
    process: Process, pins: Pins, setting: Callable[[int], Any], end: int, symbols: int
) -> Lattice:
    (given,) = pins.by_part
    backs = sorted(key for key in given if key < 0 and end != NOTHING)
    for key in backs:
        if given[key] == (end,):
            hint = "-1 is the last value; the end symbol at step k gives exactly k values"
            raise MmmError(f"pin {key} is the end symbol, which a sample never holds", hint=hint)
    front = Pins([{key: given[key] for key in given.keys() - backs}], pins.n)
    last = front.length - 1 if end != NOTHING else 0

    def steps(length: int) -> Iterator[Step]:
        return (
            Step(step.allowed, setting(number), number >= last)
            for number, step in enumerate(front.steps(length))
        )

    def counting_back(keys: list[int]) -> Lattice | None:
        countdown = CountdownProcess(process, end, symbols, {key: given[key] for key in keys})
        try:
            return lattice_of(countdown, steps(pins.n))
        except DeadEnd:
            return None

    if backs and (lattice := counting_back(backs)):
        return lattice
    try:
        lattice = lattice_of(process, steps(front.length))
    except DeadEnd as dead:
        raise front.impossible(dead.step) from None
    if backs:
        at = bisect.bisect_left(
            range(1, len(backs)), True, key=lambda size: not counting_back(backs[:size])
        )
        raise impossible(f"pin {backs[at]} (step {-backs[at]:,} from the end)")
    return lattice


def pinned_factorial(
    model: Factorial, n: int, count: int | None, options: SampleOptions, pin: Any
) -> Any:
    options.allow(model.noun)
    network, rng = model.network, generator(options.seed)
    pins, belief = part_pins(pin, n, model.parts, model.alphabets), model.belief(options.after)
    draws, exact = draws_of(count, n * len(model.parts)), True
    try:
        steps = pins.steps(pins.length)
        process = NetworkProcess(network, belief)
        lattice = lattice_of(process, steps, EXACT_MOVES, limits.JOINT_STATES)
    except DeadEnd as dead:
        raise pins.impossible(dead.step) from None
    except TooLarge:
        drawn, exact = by_particles(network, belief, pins, draws, rng), False
    else:
        if pins.length:
            edges = draw_edges(lattice, draws, rng)
            histories = lattice.rows[lattice.target[edges[:, -1]]]
            drawn = _gone_on(network, lattice.symbols[edges], histories, n, rng)
        else:
            drawn = sample_network(network, belief, n, draws, rng)
    results = [PartResults(model.sample_of(each), exact=exact) for each in drawn]
    return results[0] if count is None else results


def by_particles(
    network: Network, belief: Belief, pins: Pins, draws: int, rng: np.random.Generator
) -> Ints:
    """Draws x steps x variables."""
    particles = ParticleFilter(network, list(pins.steps(pins.length)))
    try:
        paths = np.array([particles.draw(belief, rng) for _ in range(draws)], np.int64)
    except DeadEnd as dead:
        raise pins.impossible(dead.step, certain=False) from None
    paths = paths.reshape(draws, network.memory + pins.length, len(network.sizes))
    return _gone_on(network, paths[:, network.memory :], paths[:, -network.memory :], pins.n, rng)


def _gone_on(
    network: Network, drawn: Ints, histories: Ints, n: int, rng: np.random.Generator
) -> Ints:
    draws, length, variables = drawn.shape
    whole = np.empty((draws, n, variables), np.int64)
    whole[:, :length] = drawn
    for draw in range(draws if length < n else 0):
        belief = Belief(histories[draw].reshape(1, -1, variables), np.ones(1))
        whole[draw, length:] = sample_network(network, belief, n - length, None, rng)
    return whole
