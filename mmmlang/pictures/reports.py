"""Pictures of estimates with their intervals, of forecasts, and of residuals."""

from collections.abc import Iterator
from statistics import NormalDist
from typing import Any

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Floats
from mmmlang.models.reports.forecasting import Chances, Fan, Forecast
from mmmlang.models.reports.residuals import NamedResiduals, Residuals, SeveralResiduals
from mmmlang.models.reports.summary import Estimates
from mmmlang.pictures import timelines
from mmmlang.pictures.charts import MOST_NAMES, busiest, name_ticks
from mmmlang.pictures.diagrams import label, labels
from mmmlang.pictures.figure import COLOURS, INK, Panel, legend
from mmmlang.pictures.results import result_panels

_PALE, _GREY = "#dbe4ee", "#999999"
_Z = NormalDist().inv_cdf(0.975)
_MOST_POINTS = 2000


@result_panels.register
def _estimates(table: Estimates) -> Iterator[Panel]:
    """A panel for each kind of parameter, since they have different scales."""
    columns, groups = table.as_dict(), np.array(table.groups())
    blank = [None] * len(table)
    numbers = np.array([columns.get(n, blank) for n in ("estimate", "low", "high")], float).T
    names, notes = np.array(columns["parameter"]), np.array(columns.get("note", [""] * len(table)))
    for group in dict.fromkeys(groups.tolist()):
        rows = np.flatnonzero(groups == group)
        more = f" (the first {MOST_NAMES} of {len(rows):,})" * (len(rows) > MOST_NAMES)
        rows = rows[:MOST_NAMES]
        yield _intervals(names[rows].tolist(), numbers[rows], notes[rows].tolist(), group + more)


def _intervals(names: list[str], numbers: Floats, notes: list[str], title: str) -> Panel:
    """`numbers` has an estimate, a low and a high in each row. A hollow dot has no error."""
    named = [f"{name} ({note})" if note else name for name, note in zip(names, notes, strict=True)]
    estimate, low, high = np.where(np.isfinite(numbers), numbers, np.nan).T

    def draw(axes: Any) -> None:
        rows, fills = range(len(names)), ["white" if note else COLOURS[0] for note in notes]
        axes.hlines(rows, low, high, color=COLOURS[0], lw=1.6)
        axes.scatter(estimate, rows, 22, fills, edgecolors=COLOURS[0], zorder=3)
        if (low < 0).any() and (high > 0).any():
            axes.axvline(0, color=_GREY, lw=0.8, zorder=1)
        name_ticks(axes.yaxis, named)
        axes.set(ylim=(len(names) - 0.5, -0.5), xmargin=0.08)
        axes.locator_params(axis="x", nbins=5)
        axes.grid(axis="y", color="#eeeeee")

    return Panel(draw, 2.9 + 0.07 * max(map(len, named)), 0.75 + 0.22 * len(names), title)


@result_panels.register
def _forecast(forecast: Forecast) -> Iterator[Panel]:
    channels, level = forecast.for_drawing()
    for channel in channels:
        yield _fan(channel, level) if isinstance(channel, Fan) else _chances(channel)


def _ahead(axes: Any, first: float, steps: int) -> None:
    axes.set(xlim=(first - 0.5, steps + 0.5), xlabel="steps ahead")
    axes.xaxis.get_major_locator().set_params(integer=True)


def _fan(fan: Fan, level: float) -> Panel:
    steps = len(fan.mean)
    past = fan.past[-max(3 * steps, 40) :]
    # The bands reach half a step each way, so that a single step has some width.
    x = np.r_[0.5, np.arange(1, steps + 1), steps + 0.5]
    low, lower, upper, high = np.pad(fan.quantiles, ((1, 1), (0, 0)), "edge").T

    def draw(axes: Any) -> None:
        marker = "o" if steps + len(past) <= 150 else ""
        drawn = [
            axes.plot(x[1:-1], fan.mean, color=COLOURS[0], marker=marker, ms=2.5)[0],
            axes.fill_between(x, lower, upper, color="#b4c8de", lw=0, zorder=1),
            axes.fill_between(x, low, high, color=_PALE, lw=0, zorder=0),
        ]
        axes.plot(np.arange(1 - len(past), 1), past, color=INK, lw=1, marker=marker, ms=2.5)
        legend(axes, drawn, ["mean", f"{100 * min(level, 0.5):g}%", f"{100 * level:g}%"])
        _ahead(axes, 1 - len(past), steps)

    return Panel(draw, 9.0, 2.4, fan.name)


def _chances(forecast: Chances) -> Panel:
    """Of many symbols, the likeliest, and the others together."""
    chances, names = forecast.chances, labels(forecast.alphabet)
    if len(names) > len(COLOURS):
        kept = busiest(chances.sum(axis=0), len(COLOURS) - 1)
        chances = np.column_stack([chances[:, kept], 1 - chances[:, kept].sum(axis=1)])
        names = [*(names[at] for at in kept), "others"]
    shares = timelines.shares(np.vstack([chances[:1], chances]), names, forecast.name, "chance")

    def draw(axes: Any) -> None:
        shares.draw(axes)
        _ahead(axes, 1, len(chances))

    return Panel(draw, shares.width, max(shares.height, 2.0), forecast.name)


@result_panels.register(Residuals)
@result_panels.register(SeveralResiduals)
def _checks(residuals: Residuals | SeveralResiduals, name: str = "") -> Iterator[Panel]:
    """What is blue should lie within what is grey."""
    each = [residuals] if isinstance(residuals, Residuals) else residuals
    # A gap after each sequence keeps one's steps from being paired with the next's.
    lags = min(max(map(len, each), default=0) // 4 + 1, 30)
    spaced = np.concatenate([[], *(np.append(own, np.full(lags, np.nan)) for own in each)])
    numbers = spaced[~np.isnan(spaced)]
    if len(numbers) < 2:
        raise MmmError("there are too few residuals to draw")
    prefix = f"{name}: " if name else ""
    yield _in_order(np.concatenate(each), f"{prefix}in order")
    yield _against_normal(np.sort(numbers), f"{prefix}against a standard normal")
    yield _correlations(spaced, lags, f"{prefix}autocorrelation")


@result_panels.register
def _named_checks(residuals: NamedResiduals) -> Iterator[Panel]:
    for name, own in residuals.items():
        yield from _checks(own, label(name))


def _in_order(numbers: Floats, title: str) -> Panel:
    def draw(axes: Any) -> None:
        is_many = len(numbers) > _MOST_POINTS
        axes.axhspan(-_Z, _Z, color="#eeeeee", lw=0)
        axes.plot(numbers, ".", color=COLOURS[0], ms=1 if is_many else 3, rasterized=is_many)
        axes.set(xlabel="step", ylabel="residual")

    return Panel(draw, 5.2, 2.7, title)


def _against_normal(ascending: Floats, title: str) -> Panel:
    """The band holds each point 95 times in 100, by the beta law of a sorted uniform."""
    from scipy.special import betaincinv, ndtri

    count = len(ascending)
    ends = np.geomspace(1, count, _MOST_POINTS // 2).round().astype(int)  # the tails matter most
    ranks = np.unique(np.r_[ends, count + 1 - ends])
    expected = ndtri((ranks - 0.5) / count)
    low, high = (ndtri(betaincinv(ranks, count + 1 - ranks, tail)) for tail in (0.025, 0.975))

    def draw(axes: Any) -> None:
        axes.fill_between(expected, low, high, color="#e0e0e0", lw=0)
        axes.plot(expected, ascending[ranks - 1], ".", color=COLOURS[0], ms=2.5)
        axes.set(xlabel="expected", ylabel="residual")

    return Panel(draw, 3.6, 2.7, title)


def _correlations(spaced: Floats, lags: int, title: str) -> Panel:
    centred, seen = np.nan_to_num(spaced - np.nanmean(spaced)), ~np.isnan(spaced)
    back = np.arange(1, lags + 1)
    pairs = np.array([max(np.count_nonzero(seen[k:] & seen[:-k]), 1) for k in back])
    products = np.array([centred[k:] @ centred[:-k] for k in back])
    found = products / pairs / max(float(np.nanvar(spaced)), 1e-300)

    def draw(axes: Any) -> None:
        x, band = np.r_[0.5, back, lags + 0.5], np.pad(_Z / np.sqrt(pairs), 1, "edge")
        axes.fill_between(x, -band, band, color="#e0e0e0", lw=0)
        axes.bar(back, found, 0.4, color=COLOURS[0])
        axes.set(xlabel="lag", ylabel="correlation")
        axes.xaxis.get_major_locator().set_params(integer=True)

    return Panel(draw, 4.0, 2.7, title)
