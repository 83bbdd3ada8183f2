"""An HMM's forecast: at each step, a mixture of its states' distributions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mmmlang import limits
from mmmlang.data.rows import future_of, next_row
from mmmlang.errors import MmmError, counted
from mmmlang.ir.arrays import Floats
from mmmlang.ir.rules import NOTHING
from mmmlang.models.hmm.channels import NumberChannel, channels_of, rows_of
from mmmlang.models.hmm.hidden import is_empty
from mmmlang.models.hmm.hmm import Hmm
from mmmlang.models.reports.forecasting import (
    Ahead,
    Chances,
    Fan,
    Forecast,
    fan_levels,
    own_forecast,
)
from mmmlang.runtime.emissions.drawing import draw_into
from mmmlang.runtime.sequences import one_sequence
from mmmlang.values.seeds import generator

_HALVINGS = 50
_DOUBLINGS = 200
_PATHS = (2_000, 20_000)  # the fewest and the most that are simulated
_SIMULATED_STEPS = 4_000_000


def _future_rows(model: Hmm, inputs: Any, has_past: bool, steps: int) -> Floats:
    future = future_of(model.layout, inputs, has_past)
    rows = future.rows.steps
    limits.DENSE.check(steps * max(model.layout.width, model.moves.states))
    if future.is_constant:
        return rows.repeat(steps, axis=0)
    if len(future.rows.lengths) != 1 or len(rows) < steps:
        message = f"inputs has {counted(len(rows), 'row')} for {counted(steps, 'step')}"
        raise MmmError(message, hint="give one table with a row for each step, or one record")
    return np.array(rows[:steps])


def _state_chances(model: Hmm, past: Floats, future: Floats) -> Floats:
    """Steps ahead x states. They are steps that happen to be missing."""
    steps, layout = np.vstack([past, future]), model.layout
    if layout.is_plain and model.ir.alphabet is not None:
        steps = np.fmax(steps[:, 0], NOTHING).astype(np.int64)
    return model.inference(one_sequence(steps)).posteriors(future=False)[len(past) :]


class _Part(NamedTuple):
    """One model's states in a mixture."""

    channel: NumberChannel
    shares: Floats
    rows: Floats


def _centre(parts: list[_Part]) -> tuple[Floats, Floats]:
    """The mixture's mean, and a distance from it at which to start looking for a quantile."""
    each = [
        [shares, *(np.where(shares > 0, m, 0.0) for m in own.family.moments(rows[:, own.places]))]
        for own, shares, rows in parts
    ]
    shares, means, variances = map(np.hstack, zip(*each, strict=True))
    if parts[0].channel.support.name == "angle":
        resultant = (shares * (1 - variances) * np.exp(1j * means)).sum(axis=1)
        return np.angle(resultant), np.full(len(shares), np.pi)
    mean = (shares * means).sum(axis=1)
    with np.errstate(invalid="ignore"):
        spread = np.sqrt((shares * (variances + (means - mean[:, None]) ** 2)).sum(axis=1))
    return mean, np.where(np.isfinite(spread) & (spread > 0), spread, 1.0)


def _exact(parts: list[_Part], level: float) -> tuple[Floats, Floats]:
    """The mean and the quantiles. An angle's are counted from the direction opposite its mean."""
    (mean, spread), levels = _centre(parts), fan_levels(level)
    support = min((part.channel.support for part in parts), key=lambda own: own.lowest)
    middle, spread = (own.repeat(len(levels)) for own in (np.nan_to_num(mean, posinf=0), spread))
    parts = [
        _Part(own, shares.repeat(len(levels), axis=0), rows.repeat(len(levels), axis=0))
        for own, shares, rows in parts
    ]

    def chance(values: Floats) -> Floats:
        values = np.floor(values) if support.is_whole else values
        each = (np.einsum("ts,ts->t", part, own.up_to(rows, values)) for own, part, rows in parts)
        return np.asarray(sum(each))

    wanted = np.tile(levels, len(mean)) + (chance(middle - np.pi) if support.name == "angle" else 0)
    for _ in range(_DOUBLINGS):
        is_short = (chance(middle - spread) >= wanted) | (chance(middle + spread) < wanted)
        if not is_short.any():
            break
        spread = np.where(is_short, 2 * spread, spread)
    low, high = middle - spread, middle + spread
    for _ in range(_HALVINGS):
        is_enough = chance(middle := (low + high) / 2) >= wanted
        low, high = np.where(is_enough, low, middle), np.where(is_enough, middle, high)
    high = np.where((low <= support.lowest) & (support.name != "angle"), support.lowest, high)
    return mean, (np.floor(high).astype(np.int64) if support.is_whole else high).reshape(
        len(mean), -1
    )


def _simulated(model: Hmm, share: float, history: Any, future: Floats, seed: int | None) -> Floats:
    """Paths x steps x columns."""
    position, rng = model.position(history), generator(seed or 0)
    count = max(round(share * int(np.clip(_SIMULATED_STEPS // len(future), *_PATHS))), 1)
    limits.DENSE.check(count * future.size, "forecast fewer steps")
    states = np.array([model.moves.walk(position.ahead, rng).take(future) for _ in range(count)])
    rows = np.tile(future, (count, 1, 1))
    earlier = model.layout.remembered(position.earlier, future[:0])
    draw_into(rows, model.family, model.layout, states, earlier, rng)
    return rows


class _Outlook(NamedTuple):
    """What one model expects of the steps ahead."""

    past: Floats
    future: Floats
    shares: Floats  # steps x states, times the model's own share
    paths: Floats | None


def _outlook(
    model: Hmm, share: float, history: Any, steps: int, ahead: Ahead, simulates: bool
) -> _Outlook:
    layout = model.layout
    past = np.zeros((0, layout.width))
    if not is_empty(history):
        past = rows_of(model.encoder.history(history, "history").steps)
    future = _future_rows(model, ahead.inputs, bool(len(past)), steps)
    shares = share * _state_chances(model, past, future)
    if layout.memory:
        first = {
            name: cells[:1] for name, cells in future_of(layout, ahead.inputs, True).columns.items()
        }
        future[0] = next_row(layout, first or None, layout.remembered(None, past))
    paths = _simulated(model, share, history, future, ahead.seed) if simulates else None
    return _Outlook(past, future, shares, paths)


def _fan(each: list[tuple[Any, _Outlook]], known: int, level: float) -> Fan:
    """One channel of each model. The steps after the first `known` come from the paths."""
    parts = [_Part(own, seen.shares[:known], seen.future[:known]) for own, seen in each]
    (mean, quantiles), (first, outlook) = _exact(parts, level), each[0]
    if known < len(outlook.future):
        drawn = np.vstack(
            [seen.paths[:, known:, own.places[0]] for own, seen in each if seen.paths is not None]
        )
        later = np.quantile(drawn, fan_levels(level), axis=0, method="inverted_cdf").T
        mean = np.append(mean, drawn.mean(axis=0))
        quantiles = np.vstack([quantiles, later.astype(quantiles.dtype)])
    return Fan(first.name, mean, quantiles, outlook.past[:, first.places[0]])


def mixed_forecast(
    models: Sequence[tuple[Hmm, float]], history: Any, steps: int, ahead: Ahead
) -> Forecast:
    """Of models with the same channels, each with its chance of being the one at work.

    Where a mean looks back at a step that is itself ahead, every path of states gives another
    distribution. Those steps are simulated.
    """
    lagged = {source for model, _ in models for _, source, _ in model.layout.lagged}
    simulates = bool(lagged) and steps > 1
    outlooks = [_outlook(*each, history, steps, ahead, simulates) for each in models]
    channels: list[Chances | Fan] = []
    for alike in zip(*(channels_of(model) for model, _ in models), strict=True):
        first = alike[0]
        each: list[tuple[Any, _Outlook]] = list(zip(alike, outlooks, strict=True))
        if isinstance(first, NumberChannel):
            channels.append(_fan(each, 1 if first.places[0] in lagged else steps, ahead.level))
        else:
            chances = np.sum([seen.shares @ own.matrix for own, seen in each], axis=0)
            channels.append(Chances(first.name, first.alphabet, chances))
    return Forecast(channels, ahead.level)


@own_forecast.register
def _forecast(model: Hmm, history: Any, steps: int, ahead: Ahead) -> Forecast:
    return mixed_forecast([(model, 1.0)], history, steps, ahead)
