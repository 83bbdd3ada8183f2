"""Panels whose x axis is time. Steps count from 0, as indices do."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from mmmlang.ir.arrays import Floats, Ints
from mmmlang.music.notes import Piece
from mmmlang.pictures.charts import name_ticks
from mmmlang.pictures.diagrams import label
from mmmlang.pictures.figure import COLOURS, INK, Panel, colour, legend
from mmmlang.values.tabular.labelled import names_of_rows

_WIDTH = 9.0
_MOST_COLUMNS = 900  # more steps than this share a pixel


def _steps(axes: Any, count: int, name: str) -> None:
    end = max(count - 0.5, axes.get_xlim()[1] if not axes.get_autoscalex_on() else 0)
    axes.set(xlim=(-0.5, end), xlabel="step", ylabel=name)
    axes.xaxis.get_major_locator().set_params(integer=True)


def dated(panels: Iterable[Panel], labels: Any) -> Iterator[Panel]:
    """With the dates or the index of the data along the x axis, if there are `labels`."""
    names = names_of_rows(labels)
    for panel in panels:
        is_dated = panel.timed and names is not None
        yield panel._replace(draw=partial(_draw_dated, panel, names)) if is_dated else panel


def _draw_dated(panel: Panel, names: Any, axes: Any) -> None:
    def name_at(step: float, _: Any) -> str:
        return label(names[int(step)]) if 0 <= step < len(names) else ""

    panel.draw(axes)
    axes.xaxis.get_major_locator().set_params(nbins=min(9, 90 // (len(name_at(0, 0)) + 2)))
    axes.xaxis.set_major_formatter(name_at)
    axes.set_xlabel("")


def lines(numbers: Floats, names: Sequence[str], title: str = "", unit: str = "") -> Panel:
    """Steps x series. Without names they are grey, which leaves the colours to other panels."""
    shades = COLOURS if names else (INK, "#999999", "#666666", "#bbbbbb")

    def draw(axes: Any) -> None:
        marker = "o" if len(numbers) <= 150 else ""
        drawn = [
            axes.plot(own, color=shades[i % len(shades)], lw=1, marker=marker, ms=2.5)[0]
            for i, own in enumerate(numbers.T)
        ]
        if 1 < len(names) <= len(COLOURS):
            legend(axes, drawn, names)
        _steps(axes, len(numbers), unit)

    return Panel(draw, _WIDTH, 1.7, title, timed=True)


def levels(codes: Ints, names: Sequence[str], title: str = "", unit: str = "") -> Panel:
    """A level for each symbol. A negative code is a missing step."""

    def draw(axes: Any) -> None:
        heights = np.where(codes < 0, np.nan, codes)
        if len(codes) <= _MOST_COLUMNS:
            axes.plot(heights, color="#d5d5d5", lw=0.7, drawstyle="steps-mid")
        size = 4 if len(codes) <= 150 else 1.5
        axes.plot(heights, "s", color=INK, ms=size, rasterized=len(codes) > _MOST_COLUMNS)
        name_ticks(axes.yaxis, names, 30)
        axes.set_ylim(-0.6, len(names) - 0.4)
        _steps(axes, len(codes), unit)

    return Panel(draw, _WIDTH, 0.5 + 0.15 * min(len(names), 30), title, timed=True)


def ribbon(path: Ints, names: Sequence[str], unit: str) -> Panel:
    """A path as a band in the colours that `shares` gives to the same states."""
    if len(names) > len(COLOURS):
        return levels(path, names, unit=unit)

    def draw(axes: Any) -> None:
        from matplotlib.colors import to_rgba_array

        shown = path[:: -(-len(path) // (10 * _MOST_COLUMNS))]
        extent = (-0.5, len(path) - 0.5, 0, 1)
        pixels = to_rgba_array(COLOURS)[shown][None]
        axes.imshow(pixels, aspect="auto", interpolation="nearest", extent=extent)
        axes.set_yticks([0.5], [unit])
        axes.tick_params(axis="y", length=0)
        axes.spines[:].set_visible(False)
        _steps(axes, len(path), "")

    return Panel(draw, _WIDTH, 0.3, timed=True)


def shares(
    parts: Floats, names: Sequence[str], title: str, unit: str, colours: Sequence[str] = COLOURS
) -> Panel:
    """Steps x parts, which add up to 1 at each step. Long data is averaged over runs of steps."""
    edges = np.unique(np.linspace(0, len(parts), _MOST_COLUMNS + 1).astype(int))
    sums = np.add.reduceat(np.nan_to_num(parts), edges[:-1])
    totals = sums.sum(axis=1, keepdims=True)
    means = sums / np.where(totals > 0, totals, 1)
    stacked = len(names) <= len(COLOURS)

    def draw(axes: Any) -> None:
        if stacked:
            held = np.vstack([means, means[-1:]]).T
            areas = axes.stackplot(edges - 0.5, held, colors=colours, step="post", linewidth=0)
            legend(axes, areas[::-1], names[::-1])
            axes.set(ylim=(0, 1), yticks=[0, 0.5, 1])
        else:
            levels = np.arange(len(names) + 1) - 0.5
            axes.pcolormesh(edges - 0.5, levels, means.T, cmap="Blues", vmin=0, rasterized=True)
            name_ticks(axes.yaxis, names, 20)
        _steps(axes, len(parts), unit)

    height = max(0.5 * min(len(names), 2.4), 0.17 * len(names)) if stacked else 3.0
    return Panel(draw, _WIDTH, height, title, timed=True)


def piano_roll(piece: Piece, names: Sequence[str]) -> Panel:
    """A louder note is darker."""
    pitches = [note.pitch for part in piece.parts for note in part.notes] or [60]
    low, high = min(pitches) - 2, max(pitches) + 2

    def draw(axes: Any) -> None:
        from matplotlib.collections import PolyCollection
        from matplotlib.colors import to_rgba_array
        from matplotlib.patches import Patch

        for pitch in range(low, high + 1):
            if pitch % 12 in (1, 3, 6, 8, 10):
                axes.axhspan(pitch - 0.5, pitch + 0.5, color="#f3f3f3", lw=0, zorder=0)
        for index, part in enumerate(piece.parts):
            notes = np.array(part.notes, float).reshape(-1, 4)
            corners = notes[:, [0, 1, 1, 0]], notes[:, 2:3] + np.array([-0.5, -0.5, 0.5, 0.5])
            shades = to_rgba_array([colour(index)]).repeat(len(notes), axis=0)
            shades[:, 3] = 0.45 + 0.55 * notes[:, 3] / 127
            edge = 0.5 if piece.length <= 100 else 0
            boxes: Any = np.stack(corners, axis=-1)
            style: Any = {"fc": shades, "ec": "white", "lw": edge, "rasterized": len(notes) > 5000}
            axes.add_collection(PolyCollection(boxes, **style))
        letters = dict(zip((0, 2, 4, 5, 7, 9, 11), "cdefgab", strict=True))
        named = [
            p for p in range(low, high + 1) if p % 12 in (letters if high - low < 30 else (0, 7))
        ]
        axes.set_yticks(named, [f"{letters[p % 12]}{p // 12 - 1}" for p in named])
        axes.set(xlim=(0, piece.length), ylim=(low - 0.5, high + 0.5), xlabel="beat")
        if 1 < len(names) <= len(COLOURS):
            legend(axes, [Patch(color=colour(i)) for i in range(len(names))], names)

    return Panel(draw, _WIDTH, min(1.4 + 0.06 * (high - low), 6), timed=True)
