"""Plain HMMs that stand for a model or one of its parts, so that their reports serve it too."""

from collections.abc import Iterator

import numpy as np

from mmmlang.data.encoders import Encoder
from mmmlang.ir.hidden.emissions import Emissions, SymbolEmissions
from mmmlang.ir.hidden.plain import HmmIR, numbered_states
from mmmlang.ir.mixture import PartIR
from mmmlang.ir.rules import NOTHING, rules_from_rows
from mmmlang.models.hmm.hmm import Hmm
from mmmlang.models.mixture.measured.model import Measured
from mmmlang.runtime.emissions.channels import Channels
from mmmlang.runtime.emissions.families import Symbols
from mmmlang.values.fields import internal


def part_alone(part: PartIR, measures: Emissions, name: str | None = None) -> Hmm:
    """It emits as the part does. Its moves mean nothing."""
    size = len(part.moves_over)
    rules = rules_from_rows(np.ones((size + 1, size)), NOTHING)
    return Hmm(HmmIR(part.moves_over, rules, measures, name))


class OnJointStates(Hmm):
    """The same model, with a state for each joint state and a channel for each column."""

    def __init__(self, model: Measured) -> None:
        dynamics, size = model.flattened[0], len(model.joint_space.states)
        rules = rules_from_rows(np.vstack([dynamics.start, dynamics.matrix[:size, :size]]), NOTHING)
        channels = Channels(tuple(model.encoder.labels), tuple(_channels(model)))
        super().__init__(HmmIR(numbered_states(size), rules, channels))
        self._model = model

    @internal
    def encoder(self) -> Encoder:
        return self._model.encoder


def _channels(model: Measured) -> Iterator[Emissions]:
    matrices = iter(model.flattened[1])
    for part, states in zip(model.ir.parts, model.joint_space.states.T, strict=True):
        if part.measures is None:
            yield SymbolEmissions(part.alphabet, rules_from_rows(next(matrices)))
            continue
        for own in part.measures.channels.values() or [part.measures]:
            if isinstance(own, SymbolEmissions):
                yield SymbolEmissions(own.alphabet, rules_from_rows(Symbols(own).matrix[states]))
            else:
                yield own.of_states(states)
