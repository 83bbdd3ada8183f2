"""The forecast of a mixed or factorial model, observed or hidden."""

from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.ir.arrays import Floats, owners_of
from mmmlang.ir.rules import NOTHING
from mmmlang.models.mixture.coupled import Coupled
from mmmlang.models.mixture.measured.as_hmm import OnJointStates
from mmmlang.models.mixture.measured.model import Measured
from mmmlang.models.mixture.observed import Observed
from mmmlang.models.reports.forecasting import (
    Ahead,
    Chances,
    Forecast,
    by_process,
    own_forecast,
)
from mmmlang.runtime.chains.contexts import Belief
from mmmlang.runtime.mixture.network import Network, table_rows
from mmmlang.values.arguments import refuse_others
from mmmlang.values.table import Table


def _margins(network: Network, belief: Belief, steps: int) -> list[Floats]:
    """By variable, steps x symbols.

    Each table looks at one symbol, so a variable's chances follow from its sources' own chances,
    and no joint history is needed. Column 0 stands for no symbol, before the start.
    """
    memory, sizes = network.memory, network.sizes.tolist()
    limits.DENSE.check((memory + steps) * sum(sizes))
    found = [np.zeros((memory + steps, size + 1)) for size in sizes]
    for variable, own in enumerate(found):
        symbols = belief.contexts[:, :, variable] + 1
        np.add.at(own, (np.arange(memory), symbols), belief.weights[:, None])
    terms = []
    for table, variable in enumerate(owners_of(network.table_starts).tolist()):
        source, lag = int(network.source[table]), int(network.lag[table])
        rows = table_rows(network, variable, table, np.arange(NOTHING, sizes[source]))
        terms.append((found[variable], found[source], lag, network.share[table] * rows))
    for step in range(memory, memory + steps):
        for own, past, lag, matrix in terms:
            own[step, 1:] += past[step - lag] @ matrix
    return [own[memory:, 1:] for own in found]


@own_forecast.register(Observed)
def _observed(model: Observed[Any], history: Any, steps: int, ahead: Ahead) -> Forecast:
    network = model.network
    if network.end != NOTHING or network.final.any():  # which overrule every table
        return by_process(model, history, steps, ahead)
    refuse_others({"inputs": ahead.inputs}, (), model.noun)
    found = _margins(network, model.belief(history, "history"), steps)
    names = getattr(model, "parts", [""])
    return Forecast(list(map(Chances, names, model.alphabets, found)), ahead.level)


@own_forecast.register
def _hidden(model: Coupled, history: Any, steps: int, ahead: Ahead) -> Forecast:
    refuse_others({"inputs": ahead.inputs}, (), model.noun)
    parts = model.ir.parts
    emitted = _margins(model.network, model.belief(history), steps)[len(parts) :]
    channels = [Chances(p.name, p.alphabet, own) for p, own in zip(parts, emitted, strict=True)]
    return Forecast(channels, ahead.level)


@own_forecast.register
def _measured(model: Measured, history: Any, steps: int, ahead: Ahead) -> Table:
    return own_forecast(OnJointStates(model), history, steps, ahead)
