"""Hidden models as processes. A pinned draw finds the states first, and then what each emits."""

from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np

from mmmlang.data.encoders import Encoder
from mmmlang.data.pins import Pins, Reader, options_in, part_number, pins_of, symbol_reader
from mmmlang.data.rows import RowEncoder, table_of_rows
from mmmlang.errors import MmmError
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Array, Floats, Ints
from mmmlang.ir.hidden.layout import Layout, Series
from mmmlang.ir.hidden.plain import SymbolEmissions
from mmmlang.ir.hidden.terms import columns_in
from mmmlang.models.hmm.hmm import Hmm
from mmmlang.models.processes import ModelProcess, Openings, Request, Variable, process_after
from mmmlang.runtime.chains.contexts import Successors
from mmmlang.runtime.emissions.families import Symbols
from mmmlang.runtime.emissions.joined import Joined
from mmmlang.runtime.process.cells import CellProcess
from mmmlang.runtime.process.graph import with_emissions
from mmmlang.runtime.process.kinds import HiddenProcess
from mmmlang.runtime.process.process import Allowed, Process, draw_rows
from mmmlang.runtime.process.search import explore
from mmmlang.values.containers import columns_of
from mmmlang.values.frames import plain_data


class OfHidden(ModelProcess):
    """The process's one variable is the number of a hidden state."""

    takes = ("states",)

    def emissions(self) -> list[Floats]:
        """By part, states x symbols. A model that emits numbers has none."""
        raise NotImplementedError

    def likelihoods(self, part: int, allowed: Allowed) -> Floats:
        """Allowed values x states, in logs."""
        raise NotImplementedError

    def process(self, verb: str) -> Process:
        model = self.model
        return HiddenProcess(model.engine()[0], model.filtered(self.after), self.likelihoods)

    def successors(self, verb: str, depth: int) -> Successors:
        return with_emissions(explore(self.process(verb)), self.emissions())

    def variables(self) -> list[Variable]:
        return [_symbol(at, self.alphabets[at], own) for at, own in enumerate(self.emissions())]

    def shares(self, symbols: Ints, flow: Floats) -> dict[Any, Any]:
        states = self.model.parts_of_engine()[0].states
        return dict(self.model.by_state(np.bincount(symbols[:, 0], flow, states)))

    def pinned_steps(self, pins: Pins) -> int:
        return pins.n

    def repin(self, values: Array, states: Ints, pins: Pins, part: int, request: Request) -> None:
        """Draws each pinned step of `values` again, from what its pin allows."""
        steps_with = defaultdict(list)
        for number, step in enumerate(pins.steps(pins.length)):
            if step.allowed[part] is not None:
                steps_with[step.allowed[part]].append(number)
        for allowed, steps in steps_with.items():
            logs = self.likelihoods(part, allowed).T[states[:, steps].ravel()]
            picks = draw_rows(np.exp(logs - logs.max(axis=1, keepdims=True)), request.rng)[0]
            values[:, steps] = np.array(allowed)[picks].reshape(values[:, steps].shape)


def _symbol(part: int, alphabet: Alphabet, matrix: Floats) -> Variable:
    return Variable(part, "symbol", alphabet, lambda flags, at: (matrix @ flags)[at[:, 0]])


def emitted_by(matrix: Floats, states: Ints, rng: np.random.Generator) -> Ints:
    """A symbol from each state's row of `matrix`."""
    symbols, by_state = np.empty(states.size, np.int64), np.argsort(states, None, kind="stable")
    distinct, sizes = np.unique(states, return_counts=True)
    for state, places in zip(distinct, np.split(by_state, np.cumsum(sizes)), strict=False):
        symbols[places] = rng.choice(matrix.shape[1], len(places), p=matrix[state])
    return symbols.reshape(states.shape)


@process_after.register(Hmm)
class OfHmm(OfHidden):
    model: Hmm

    def __init__(self, model: Hmm, after: Any) -> None:
        super().__init__(model, after)
        self.alphabets = [] if model.ir.alphabet is None else [model.ir.alphabet]

    def process(self, verb: str) -> Process:
        model = self.model
        if inputs := columns_in(model.layout.move_terms):
            message = f"{verb}() has no one answer for moves that depend on {inputs[0]!r}"
            hint = "sample with inputs= and without pins, and count"
            raise MmmError(message, hint=hint)
        if model.motion is None:
            return super().process(verb)
        ahead: Any = model.position(self.after, "after").ahead
        return CellProcess(model.motion, ahead, self.likelihoods)

    def for_constraints(self, verb: str) -> ModelProcess:
        if not self.model.layout.has_channels:
            return self
        channels = _OfChannels(self.model, self.after)
        if verb == "likeliest" and len(channels.parts) < len(self.model.layout.series):
            message = "likeliest() does not apply to a model that emits numbers"
            raise MmmError(message, hint="sample() and chance() do")
        return channels

    def emissions(self) -> list[Floats]:
        return [self.model.emissions] if self.alphabets else []

    def likelihoods(self, part: int, allowed: Allowed) -> Floats:
        family = self.model.family
        return (family.parts[part] if isinstance(family, Joined) else family).logs(
            np.array(allowed)
        )

    def variables(self) -> list[Variable]:
        state = Variable(0, "state", self.model.ir.states, lambda flags, at: flags[at[:, 0]] * 1.0)
        channels = self.model.ir.emissions.channels.values()
        symbols = (own for own in channels if isinstance(own, SymbolEmissions))
        of_channels = [_symbol(0, own.alphabet, Symbols(own).matrix) for own in symbols]
        return [state, *super().variables(), *of_channels]

    def pins(self, pin: Any, n: int) -> Pins:
        layout = self.model.layout
        if layout.terms:
            message = "pin= does not apply to a model that depends on inputs or earlier steps"
            raise MmmError(message, hint="after= gives a sample its opening")
        if self.model.ir.alphabet is not None:
            return super().pins(pin, n)
        if not layout.has_channels:
            return pins_of(pin, n, partial(_numbers, self.model.encoder, layout.series[0]))
        lines = columns_of(plain_data(pin))
        if lines is None or not all(isinstance(name, str) for name in lines):
            hint = f"name the channel first: {{{layout.names[0]}: {{0: value}}}}"
            raise MmmError(
                "the pin of a model with channels must be a record by channel", hint=hint
            )
        by_channel: list[dict[int, Allowed]] = [{} for _ in layout.names]
        for name, line in lines.items():
            series = layout.series[at := part_number(name, layout.names, "pin", "channel")]
            read: Reader = partial(_numbers, RowEncoder(Layout((series,))), series)
            if isinstance(series.support, Alphabet):
                read = symbol_reader(series.support)
            (by_channel[at],) = pins_of(line, n, read).by_part
        return Pins(by_channel, n)

    def completed(self, openings: Openings, pins: Pins, request: Request) -> Any:
        model, states = self.model, openings.symbols[..., 0].astype(np.int64)
        values: Any
        if model.layout.has_channels:
            rows = model.emitted(states[..., None], request.rng)
            for channel in range(rows.shape[2]):
                self.repin(rows[..., channel], states, pins, channel, request)
            values = [table_of_rows(model.layout, own, {}) for own in rows]
        elif self.alphabets:
            values = emitted_by(model.emissions, states, request.rng)
            self.repin(values, states, pins, 0, request)
            values = self.alphabets[0].values_of(values)
        else:
            values = model.emitted(states[..., None], request.rng)
            self.repin(values, states, pins, 0, request)
        if request.options.states:
            paths = model.ir.states.values_of(request.one_or_all(states))
            return request.one_or_all(values), paths
        return request.one_or_all(values)

    def shown(self, drawn: Any, request: Request) -> Any:
        def column(alphabet: Alphabet, at: int) -> Any:
            if isinstance(drawn, np.ndarray):
                return request.one_or_all(alphabet.values_of(drawn[..., at]))
            return request.one_or_all([alphabet.values_of(each[:, at]) for each in drawn])

        values = column(self.alphabets[0], 1)
        return (values, column(self.model.ir.states, 0)) if request.options.states else values


class _OfChannels(OfHmm):
    """Its parts are the channels of symbols. The others are drawn once the states are known."""

    def __init__(self, model: Hmm, after: Any) -> None:
        super().__init__(model, after)
        if model.layout.terms:
            message = "constraints do not apply to a model that depends on inputs or earlier steps"
            raise MmmError(message, hint="draw free samples, and keep those that suit")
        channels = enumerate(model.ir.emissions.channels.values())
        self._symbolic = {at: own for at, own in channels if isinstance(own, SymbolEmissions)}
        self.parts = [model.layout.names[at] for at in self._symbolic]
        self.alphabets = [own.alphabet for own in self._symbolic.values()]

    def emissions(self) -> list[Floats]:
        return [Symbols(own).matrix for own in self._symbolic.values()]

    def pins(self, pin: Any, n: int) -> Pins:
        by_channel = super().pins(pin, n).by_part
        for at, name in enumerate(self.model.layout.names):
            if by_channel[at] and at not in self._symbolic:
                message = f"channel {name!r} has numbers, so only sample() without where= pins it"
                raise MmmError(message, hint="pin and constrain the channels of symbols")
        return Pins([by_channel[at] for at in self._symbolic], n)

    def shown(self, drawn: Any, request: Request) -> Any:
        model, values = self.model, []
        for each in drawn:
            rows = model.emitted(each[:, :1], request.rng)
            rows[:, list(self._symbolic)] = each[:, 1:]
            values.append(table_of_rows(model.layout, rows, {}))
        if not request.options.states:
            return request.one_or_all(values)
        paths = [model.ir.states.values_of(each[:, 0]) for each in drawn]
        return request.one_or_all(values), request.one_or_all(paths)


def _numbers(encoder: Encoder, series: Series, given: Any) -> tuple[Any, ...]:
    """The numbers or vectors that one pin allows, each as a row."""
    options = options_in(list(given) if isinstance(given, tuple) else given)
    if not options:
        return ()
    if series.size and not isinstance(options[0], list | tuple | np.ndarray):
        options = [options]
    data, single = encoder.encode(options, "the pin")
    if not single or np.isnan(data.steps).any():
        raise MmmError("a pin must be one whole observation, or a list of them")
    return tuple(map(tuple, data.steps.tolist()))
