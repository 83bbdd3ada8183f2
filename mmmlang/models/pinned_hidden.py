"""Pinned samples of hidden models: first the states given the pins, then what each state emits."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from mmmlang.data.pins import Pins, Reader, options_in, part_pins, pins_of, symbol_reader
from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Array, Floats, Ints, log_of
from mmmlang.models.hmm.hmm import Hmm
from mmmlang.models.mixture.coupled import Coupled
from mmmlang.models.mixture.table_views import PartResults
from mmmlang.models.network_sampling import sample_network
from mmmlang.models.pinned_observed import by_particles, draws_of
from mmmlang.models.requests import SampleOptions
from mmmlang.runtime.process.kinds import HiddenProcess
from mmmlang.runtime.process.lattice import lattice_of
from mmmlang.runtime.process.paths import draw_edges
from mmmlang.runtime.process.process import Allowed, DeadEnd, draw_rows
from mmmlang.values.seeds import generator

Likelihoods = Callable[[int, Allowed], Floats]


def pinned_hmm(model: Hmm, n: int, count: int | None, options: SampleOptions, pin: Any) -> Any:
    options.allow(model.noun, "states")
    alphabet, family, rng = model.ir.alphabet, model.family, generator(options.seed)
    pins = pins_of(pin, n, _number_reader(model) if alphabet is None else symbol_reader(alphabet))
    if not pins.length:
        return model.drawn(n, count, options)

    def likelihoods(part: int, allowed: Allowed) -> Floats:
        table, rows = family.evidence(np.array(allowed))
        return np.asarray(table[rows])

    states = _states(model, options.after, pins, likelihoods, draws_of(count, n), rng)
    if alphabet is None:
        values = model.emitted(states[..., None], rng)
    else:
        values = _emitted(model.emissions, states, rng)
    _repin(values, states, pins, 0, likelihoods, rng)
    values = values if alphabet is None else alphabet.values_of(values)
    if count is None:
        values, states = values[0], states[0]
    return (values, model.ir.states.values_of(states)) if options.states else values


def _number_reader(model: Hmm) -> Reader:
    vectors = model.family.ir.centres.ndim > 1

    def numbers(given: Any) -> tuple[Any, ...]:
        options = options_in(list(given) if isinstance(given, tuple) else given)
        if not options:
            return ()
        if vectors and not isinstance(options[0], list | tuple | np.ndarray):
            options = [options]
        data, single = model.encoder.encode(options, "the pin")
        if not single or np.isnan(data.steps).any():
            raise MmmError("a pin must be one whole observation, or a list of them")
        return tuple(map(tuple, data.steps.tolist()))

    return numbers


def pinned_coupled(
    model: Coupled, n: int, count: int | None, options: SampleOptions, pin: Any
) -> Any:
    options.allow(model.noun, "states")
    network, rng = model.network, generator(options.seed)
    pins = part_pins(pin, n, model.parts, [part.alphabet for part in model.ir.parts])
    draws, exact = draws_of(count, n * len(network.sizes)), True
    if not pins.length:
        drawn = sample_network(network, model.belief(options.after), n, draws, rng)
    elif model.exact:
        emissions = model.flattened[1].emissions

        def likelihoods(part: int, allowed: Allowed) -> Floats:
            return log_of(emissions[part].T[list(allowed or ())])

        states = _states(model, options.after, pins, likelihoods, draws, rng)
        emitted = [_emitted(matrix, states, rng) for matrix in emissions]
        for part, symbols in enumerate(emitted):
            _repin(symbols, states, pins, part, likelihoods, rng)
        drawn = np.concatenate(
            [model.joint_space.states[states], np.stack(emitted, axis=2)], axis=2
        )
    else:
        drawn, exact = by_particles(network, model.belief(options.after), pins, draws, rng), False
    pairs = [
        [PartResults(record, exact=exact) for record in model.sample_of(each, True)]
        for each in drawn
    ]
    values, paths = pairs[0] if count is None else ([p[0] for p in pairs], [p[1] for p in pairs])
    return (values, paths) if options.states else values


def _states(
    model: Hmm | Coupled,
    after: Any,
    pins: Pins,
    likelihoods: Likelihoods,
    draws: int,
    rng: np.random.Generator,
) -> Ints:
    """Draws x steps."""
    process = HiddenProcess(model.engine()[0], model.filtered(after), likelihoods)
    try:
        lattice = lattice_of(process, pins.steps(pins.n))
    except DeadEnd as dead:
        raise pins.impossible(dead.step) from None
    return np.asarray(lattice.symbols[draw_edges(lattice, draws, rng), 0], np.int64)


def _emitted(matrix: Floats, states: Ints, rng: np.random.Generator) -> Ints:
    """A symbol from each state's row of `matrix`."""
    symbols, by_state = np.empty(states.size, np.int64), np.argsort(states, None, kind="stable")
    distinct, sizes = np.unique(states, return_counts=True)
    for state, places in zip(distinct, np.split(by_state, np.cumsum(sizes)), strict=False):
        symbols[places] = rng.choice(matrix.shape[1], len(places), p=matrix[state])
    return symbols.reshape(states.shape)


def _repin(
    values: Array,
    states: Ints,
    pins: Pins,
    part: int,
    likelihoods: Likelihoods,
    rng: np.random.Generator,
) -> None:
    """Draws each pinned step of `values` again, from what its pin allows."""
    steps_with = defaultdict(list)
    for number, step in enumerate(pins.steps(pins.length)):
        if step.allowed[part] is not None:
            steps_with[step.allowed[part]].append(number)
    for allowed, steps in steps_with.items():
        logs = likelihoods(part, allowed).T[states[:, steps].ravel()]
        picks = draw_rows(np.exp(logs - logs.max(axis=1, keepdims=True)), rng)[0]
        values[:, steps] = np.array(allowed)[picks].reshape(values[:, steps].shape)
