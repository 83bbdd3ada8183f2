"""The parameters of a hidden Markov model: how many are free, and all as one vector."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mmmlang.ir.arrays import Floats, Ints
from mmmlang.ir.hidden.parameters import Parameter, free_count
from mmmlang.ir.hidden.plain import SymbolEmissions
from mmmlang.models.hmm.hmm import Hmm
from mmmlang.models.parameters import count_parameters
from mmmlang.runtime import parameters as counts


def emission_choices(model: Hmm, emissions: SymbolEmissions) -> Ints:
    is_learned = model.ir.name == counts.LEARNED
    return counts.choices_of(emissions.rules, len(emissions.alphabet), is_learned)


def _emission_parameters(model: Hmm, only_nonzero: bool) -> int:
    emissions, shared = model.ir.emissions, model.ir.shared
    if isinstance(emissions, SymbolEmissions) and not shared:
        sizes = np.diff(emissions.rules.starts)
        return int(((sizes if only_nonzero else emission_choices(model, emissions)) - 1).sum())
    parameters = emissions.parameters()
    if only_nonzero or model.ir.name != counts.LEARNED:
        return free_count(parameters, shared)
    variances = getattr(emissions, "variances", None)
    if variances is not None and np.allclose(variances, variances[0], rtol=1e-9, atol=0):
        shared += ("variance",)  # shrink=1 left one variance for all the states
    zeros = sum(each.absent for each in parameters if not each.is_among(shared))
    return free_count(parameters, shared) + zeros


@count_parameters.register
def _count(model: Hmm, only_nonzero: bool) -> int:
    moves = model.moves.free_count(model.ir.name == counts.LEARNED, only_nonzero)
    return moves + _emission_parameters(model, only_nonzero)


class ParameterVector:
    """All of an HMM's numbers, in the units that it prints. A shared one stands here once.

    `parameters` has those of the moves and then those of the emissions.
    """

    def __init__(self, model: Hmm) -> None:
        self._model, self._emitted = model, model.ir.emissions.parameters()
        shared = model.ir.shared
        emitted = [_once(each) if each.is_among(shared) else each for each in self._emitted]
        self.parameters = [*model.moves.parameters(model.ir.states), *emitted]

    @property
    def values(self) -> Floats:
        return np.concatenate([each.values for each in self.parameters])

    def names(self, parameter: Parameter) -> list[str]:
        """One for each of its values, such as "rest: step.mean" or "rest -> roam"."""
        states = [f"{name}:" for name in self._model.ir.states.names] + [""]
        details = parameter.details or [""] * len(parameter.values)
        return [
            " ".join(filter(None, (states[owner], parameter.name, detail)))
            for owner, detail in zip(parameter.owners.tolist(), details, strict=True)
        ]

    def model_at(self, values: Floats) -> Hmm:
        """It is not validated: each value must lie in its range."""
        ends = np.cumsum([len(each.values) for each in self.parameters])
        pieces: Iterator[Floats] = iter(np.split(values, ends[:-1]))
        rules, transitions = self._model.moves.with_values(pieces).finished()
        whole = (np.resize(next(pieces), len(each.values)) for each in self._emitted)
        emissions = self._model.ir.emissions.with_values(whole)
        return Hmm(
            replace(self._model.ir, rules=rules, transitions=transitions, emissions=emissions)
        )


def _once(shared: Parameter) -> Parameter:
    size, rows = shared.size, shared.rows
    return shared._replace(
        values=shared.values[:size],
        owners=np.full(size, -1),
        details=shared.details[:size] if size > 1 else (),
        rows=rows if rows is None else rows[:2],
    )
