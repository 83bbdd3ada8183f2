"""What the processes of chains and mixed models share: one symbol a step, until it stops."""

from typing import Any

import numpy as np

from mmmlang.data.pins import Pins
from mmmlang.data.symbols import by_value
from mmmlang.ir.arrays import Floats, Ints
from mmmlang.ir.chain import ChainIR
from mmmlang.ir.mixture import MixedIR
from mmmlang.ir.rules import NOTHING
from mmmlang.models.chain.sampling import values_without
from mmmlang.models.processes import ModelProcess, Openings, Request


class SingleLine(ModelProcess):
    def __init__(self, model: Any, after: Any, ir: ChainIR | MixedIR) -> None:
        super().__init__(model, after)
        self.alphabets, self.final = [ir.alphabet], ir.final
        self.end = NOTHING if ir.end is None else ir.end

    def shares(self, symbols: Ints, flow: Floats) -> dict[Any, Any]:
        (alphabet,) = self.alphabets
        return by_value(alphabet, np.bincount(symbols[:, 0], flow, len(alphabet)))

    def go_on(self, state: Ints, step: int, count: int, request: Request) -> Any:
        """`count` free draws of the symbols from `step` on."""
        raise NotImplementedError

    def completed(self, openings: Openings, pins: Pins, request: Request) -> Any:
        drawn, length = list(openings.symbols[..., 0]), openings.symbols.shape[1]
        if length < request.n:
            going = np.flatnonzero(openings.symbols[:, -1, 0] != self.stop)
            states = openings.state[going]
            for state in np.unique(states).tolist():
                own = going[states == state].tolist()
                rests = self.go_on(openings.rows[state], length, len(own), request)
                for draw, rest in zip(own, rests, strict=True):
                    drawn[draw] = np.concatenate([drawn[draw], rest])
        if self.stop == NOTHING:
            return self.shown(
                np.array(drawn, np.int64).reshape(request.draws, request.n, 1), request
            )
        return self.shown([each[each != self.stop, None] for each in drawn], request)

    def shown(self, drawn: Any, request: Request) -> Any:
        (alphabet,) = self.alphabets
        if isinstance(drawn, np.ndarray):
            return request.one_or_all(alphabet.values_of(drawn[..., 0]))
        values = values_without(alphabet.array, self.end)
        return request.one_or_all([values[each[:, 0]] for each in drawn])
