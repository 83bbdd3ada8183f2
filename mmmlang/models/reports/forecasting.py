"""What `forecast` gives. Each kind of model works its own out, in a file of this name."""

from collections.abc import Callable, Sequence
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np

from mmmlang import limits
from mmmlang.data.symbols import by_value
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Floats, owners_of
from mmmlang.ir.rules import NOTHING
from mmmlang.models.kinds import import_from_each_kind
from mmmlang.models.processes import process_of
from mmmlang.runtime.process.process import TooLarge
from mmmlang.runtime.process.search import explore
from mmmlang.values.arguments import refuse_others
from mmmlang.values.display import show
from mmmlang.values.table import Table

HORIZON = limits.Limit(1_000_000, "steps in a forecast")


class Ahead(NamedTuple):
    """The options of `forecast`."""

    level: float
    inputs: Any = None
    seed: int | None = None


class Chances(NamedTuple):
    """The forecast of one channel or part that has symbols."""

    name: str
    alphabet: Alphabet
    chances: Floats  # steps x symbols

    def columns(self) -> dict[str, Any]:
        if len(set(self.alphabet.values)) == len(self.alphabet):
            return dict(zip(map(show, self.alphabet.values), self.chances.T, strict=True))
        rows = [by_value(self.alphabet, row) for row in self.chances]
        return {show(value): [row[value] for row in rows] for value in rows[0]}


class Fan(NamedTuple):
    """The forecast of one channel that has numbers. The half interval is only drawn."""

    name: str
    mean: Floats
    quantiles: Floats  # steps x 4: the interval's ends, with the quartiles between them
    past: Floats

    def columns(self) -> dict[str, Any]:
        return {"mean": self.mean, "low": self.quantiles[:, 0], "high": self.quantiles[:, -1]}


def fan_levels(level: float) -> Floats:
    inner = min(level, 0.5)
    return np.asarray((1 + np.array([-level, -inner, inner, level])) / 2)


class Forecast(Table):
    """A row for each step ahead A column starts with its channel's name, if there are several."""

    noun = "a forecast"

    def __init__(self, channels: Sequence[Chances | Fan], level: float) -> None:
        columns: dict[str, Any] = {}
        for channel in channels:
            prefix = f"{channel.name}_" if len(channels) > 1 else ""
            for name, cells in channel.columns().items():
                columns[_unused(prefix + name, columns)] = cells
        steps = np.arange(1, len(next(iter(columns.values()))) + 1)
        super().__init__({_unused("step", columns): steps, **columns})
        self._channels, self._level = channels, level

    def for_drawing(self) -> tuple[Sequence[Chances | Fan], float]:
        return self._channels, self._level


def _unused(name: str, columns: dict[str, Any]) -> str:
    while name in columns:
        name += "_"
    return name


@singledispatch
def own_forecast(model: Any, history: Any, steps: int, ahead: Ahead) -> Table:
    raise model.cannot("forecast")


def forecast_of(model: Any, history: Any, steps: int, ahead: Ahead) -> Table:
    HORIZON.check(steps, "stationary() gives the long run")
    import_from_each_kind("forecasting")
    return own_forecast(model, history, steps, ahead)


def iterated(first: Floats, following: Callable[[Floats], Floats], steps: int) -> Floats:
    """Steps x states. Once nothing changes, the rest are the same."""
    limits.DENSE.check(steps * len(first))
    rows = np.empty((steps, len(first)))
    rows[0] = first
    for step in range(1, steps):
        rows[step] = following(rows[step - 1])
        if step % 64 == 0 and np.allclose(rows[step], rows[step - 1], rtol=1e-15, atol=1e-300):
            rows[step:] = rows[step]
            break
    return rows


def by_process(model: Any, history: Any, steps: int, ahead: Ahead) -> Forecast:
    """For a model whose symbols are all observed. A sequence that has ended stays ended."""
    refuse_others({"inputs": ahead.inputs}, (), model.noun)
    source = process_of(model, history, "forecast")
    limits.DENSE.check(steps * sum(map(len, source.alphabets)))
    try:
        chain = explore(source.process("forecast"), steps)
    except TooLarge as large:
        raise large.limit.error("too many histories are possible; forecast fewer steps") from None
    symbols = chain.symbol.reshape(len(chain.symbol), -1)
    sources, goes_on, shares = owners_of(chain.starts), symbols[:, 0] != source.end, chain.start
    found = [np.empty((steps, len(alphabet))) for alphabet in source.alphabets]
    for step in range(steps):
        flows = shares[sources] * chain.chance
        for own, column in zip(found, symbols.T, strict=True):
            own[step] = np.bincount(column, flows, own.shape[1])
        shares = np.bincount(chain.target, flows * goes_on, len(shares))
    if source.end != NOTHING:
        found[0][:, source.end] = np.cumsum(found[0][:, source.end])
    return Forecast(list(map(Chances, source.parts or [""], source.alphabets, found)), ahead.level)
