"""An HMM against its data: its states' densities, and its moves along each input."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Floats
from mmmlang.models.hmm.channels import NumberChannel, SymbolChannel, channels_of, rows_of
from mmmlang.models.hmm.hmm import Hmm
from mmmlang.models.model import Model
from mmmlang.pictures.charts import busiest, name_ticks
from mmmlang.pictures.diagrams import labels
from mmmlang.pictures.figure import COLOURS, INK, Panel, colour, legend
from mmmlang.runtime.transitions.contexts import ROOT, Graph

_GREY = "#d9d9d9"
_POINTS = 200
_AVERAGED_ROWS = 300  # of a state whose density depends on inputs


def fit_panels(model: Model, data: Any, kind: str) -> Iterator[Panel]:
    if not isinstance(model, Hmm):
        raise MmmError(f'kind="{kind}" needs a fitted or declared hmm, not {model.noun}')
    sequences = model.encoder.encode(data).sequences
    rows = rows_of(sequences.steps)
    if not len(rows):
        raise MmmError("there is no data to draw")
    if kind == "inputs":
        yield from _moves(model, rows)
        return
    shares, states = model.inference(sequences).posteriors(), labels(model.ir.states)
    scored = model.layout.scored(rows)
    for own in channels_of(model):
        is_number = isinstance(own, NumberChannel)
        seen = ~np.isnan(scored[:, own.places[0] if isinstance(own, NumberChannel) else own.place])
        if seen.any():
            draw: Any = _densities if is_number else _symbol_shares
            yield draw(own, rows[seen], shares[seen], states)


def _legend(axes: Any, drawn: list[Any], states: list[str], *others: str) -> None:
    if len(states) > len(COLOURS):
        drawn, states = drawn[len(states) :], []
    legend(axes, drawn, [*states, *others])


def _symbol_shares(
    channel: SymbolChannel, rows: Floats, shares: Floats, states: list[str]
) -> Panel:
    """Beside each symbol's share of the data, what each state is expected to add to it."""
    seen = np.bincount(channel.symbols(rows), minlength=len(channel.alphabet)) / len(rows)
    kept, names = busiest(seen, 30), labels(channel.alphabet)
    parts, x = (shares.mean(axis=0)[:, None] * channel.matrix)[:, kept], np.arange(len(kept))

    def draw(axes: Any) -> None:
        floors = parts.cumsum(axis=0) - parts
        drawn = [
            axes.bar(x + 0.2, own, 0.4, floors[i], color=colour(i)) for i, own in enumerate(parts)
        ]
        _legend(axes, [*drawn, axes.bar(x - 0.2, seen[kept], 0.4, color=_GREY)], states, "data")
        turned = sum(len(names[at]) + 2 for at in kept) > 60
        name_ticks(axes.xaxis, [names[at] for at in kept], rotation=90 * turned)
        axes.set_ylabel("share")

    return Panel(draw, 6.0, 3.0, channel.name)


def _edges(channel: NumberChannel, values: Floats) -> Floats:
    """Bins that leave out only the farthest values, which would squash the rest."""
    if channel.support.name == "angle":
        return np.linspace(-np.pi, np.pi, 25)
    low, lower, upper, high = np.quantile(values, [0.01, 0.25, 0.75, 0.99])
    low, high = max(values.min(), low - (upper - lower)), min(values.max(), high + (upper - lower))
    if channel.support.is_whole:
        width = int(high - low) // 60 + 1
        return np.arange(np.floor(low) - 0.5, high + width, width)
    count = int(np.clip(1.5 * np.sqrt(len(values)), 8, 60))
    return np.histogram_bin_edges(values, count, (low, high))


def _densities(channel: NumberChannel, rows: Floats, shares: Floats, states: list[str]) -> Panel:
    """Each state's density is scaled by its share of the steps, so they add up to the whole."""
    values = rows[:, channel.places[0]]
    if channel.support.name == "angle":
        values = np.angle(np.exp(1j * values))
    edges, support = _edges(channel, values), channel.support
    heights = np.histogram(values, edges)[0] / len(values) / np.diff(edges)
    cuts = np.linspace(edges[0], edges[-1], _POINTS + 1)
    cuts = np.floor(edges) if support.is_whole else cuts
    x = (cuts[1:] + cuts[:-1] + support.is_whole) / 2
    count = min(len(rows), _AVERAGED_ROWS) if len(channel.places) > 1 else 1
    picked = np.linspace(0, len(rows) - 1, count).astype(int)
    below = channel.up_to(rows[picked].repeat(len(cuts), axis=0), np.tile(cuts, count))
    densities = np.diff(below.reshape(count, len(cuts), -1), axis=1) / np.diff(cuts)[:, None]
    weights = shares[picked] + 1e-12
    curves = np.einsum("rxs,rs->sx", densities, weights / weights.sum(axis=0) * shares.mean(axis=0))

    def draw(axes: Any) -> None:
        marker = {"marker": "o", "ms": 2.5} if support.is_whole else {}
        bars = axes.stairs(heights, edges, fill=True, color=_GREY)
        drawn = [axes.plot(x, own, color=colour(i), **marker)[0] for i, own in enumerate(curves)]
        (whole,) = axes.plot(x, curves.sum(axis=0), "--", color=INK, lw=1)
        _legend(axes, [*drawn, whole, bars], states, "all states", "data")
        # A density may have no bound at the end of its range.
        top = max(heights.max(), min(curves.sum(axis=0).max(), 1.5 * heights.max()))
        axes.set(ylabel="chance" if support.is_whole else "density", ylim=(0, 1.05 * top))

    return Panel(draw, 6.0, 3.0, channel.name)


def _moves(model: Hmm, rows: Floats) -> Iterator[Panel]:
    """A panel for each input and each state that is left, with the other inputs at their means."""
    layout, motion, states = model.layout, model.motion, labels(model.ir.states)
    terms, first = layout.move_terms, layout.width - len(layout.move_terms)
    if motion is None or not terms:
        hint = 'fit one that has them: hmm(2, inputs=["x"])'
        raise MmmError('kind="inputs" needs moves that depend on inputs', hint=hint)
    usual = np.nan_to_num(np.nansum(rows, axis=0) / np.maximum((~np.isnan(rows)).sum(axis=0), 1))
    for place, term in enumerate(terms, first):
        seen = rows[~np.isnan(rows[:, place]), place]
        is_switch = bool(np.isin(seen, (0, 1)).all())
        x = np.array([0.0, 1.0]) if is_switch else np.linspace(seen.min(), seen.max(), _POINTS)
        grid = np.tile(usual, (len(x), 1))
        # The other values of a text column are off while this one varies.
        grid[
            :,
            [at for at, own in enumerate(terms, first) if own.column == term.column and is_switch],
        ] = 0
        grid[:, place] = x
        shares, graph = np.array([motion.shares_at(row, False) for row in grid]), motion.graph
        for node, history in _histories(graph):
            moves, chances = slice(*graph.starts[node : node + 2]), np.zeros((len(x), len(states)))
            chances[:, graph.states[graph.targets[moves]]] = shares[:, graph.entries[moves]]
            name = ":".join(states[state] for state in history)
            yield _curves(x, chances, seen, states, term.text(), f"from {name}")


def _histories(graph: Graph) -> list[tuple[int, tuple[int, ...]]]:
    """Each node with its state, or if rules look further back, the shortest way to it."""
    found: dict[int, tuple[int, ...]] = {ROOT: ()}
    for node in (waiting := [ROOT]):
        for target in graph.targets[graph.starts[node] : graph.starts[node + 1]].tolist():
            if target not in found:
                found[target] = (*found[node], int(graph.states[target]))
                waiting.append(target)
    del found[ROOT]
    if len({history[-1] for history in found.values()}) == len(found):
        found = {node: history[-1:] for node, history in found.items()}
    return sorted(found.items(), key=lambda each: (len(each[1]), each[1]))


def _curves(
    x: Floats, chances: Floats, seen: Floats, states: list[str], unit: str, title: str
) -> Panel:
    def draw(axes: Any) -> None:
        marker = "o" if len(x) == 2 else ""
        drawn = [
            axes.plot(x, own, color=colour(i), marker=marker)[0] for i, own in enumerate(chances.T)
        ]
        _legend(axes, drawn, [f"to {name}" for name in states])
        rug = np.unique(np.quantile(seen, np.linspace(0, 1, 200), method="nearest"))
        axes.plot(rug, np.full(len(rug), -0.03), "|", color=INK, ms=4, alpha=0.4)
        axes.set(xlabel=unit, ylabel="chance", ylim=(-0.06, 1.03))
        if len(x) == 2:
            axes.set_xticks(x)

    return Panel(draw, 4.4, 2.7, title)
