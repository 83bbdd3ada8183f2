"""Panels that stand on their own: grids, bars, curves and images."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mmmlang.ir.arrays import Array, Floats, Ints
from mmmlang.ir.diagram import Diagram
from mmmlang.pictures.figure import COLOURS, INK, Panel, colour, legend

MOST_NAMES = 60  # on one axis


def name_ticks(axis: Any, names: Sequence[str], most: int = MOST_NAMES, **style: Any) -> None:
    every = -(-len(names) // most)
    axis.set_ticks(range(0, len(names), every), names[::every], **style)


def heat_map(diagram: Diagram) -> Panel:
    """Of a very large table, only the rows and columns that are most used."""
    usage = usage_of(diagram)
    flow = np.bincount(diagram.column, usage[diagram.row] * diagram.chance, len(diagram.columns))
    rows, columns = busiest(usage), busiest(flow)
    shown = np.isin(diagram.row, rows) & np.isin(diagram.column, columns)
    cells = np.zeros((len(rows), len(columns)))
    places = rows.searchsorted(diagram.row[shown]), columns.searchsorted(diagram.column[shown])
    cells[places] = diagram.amounts[shown]
    down, across = (
        name if len(kept) == len(every) else f"{name}: the {len(kept)} most used of {len(every):,}"
        for name, kept, every in zip(diagram.axes, (rows, columns), (usage, flow), strict=True)
    )
    names = [diagram.rows[i] for i in rows], [diagram.columns[i] for i in columns]
    return grid(cells, *names, (down, across), diagram.title, diagram.rates is None)


def usage_of(diagram: Diagram) -> Floats:
    if diagram.usage is not None:
        return diagram.usage
    now: Array = np.ones(len(diagram.rows))
    visits = now
    if diagram.target is not None:
        for _ in range(50):
            now = np.bincount(diagram.target, now[diagram.row] * diagram.chance, len(now))
            visits = visits + now
    return visits


def busiest(usage: Floats, most: int = MOST_NAMES) -> Ints:
    return np.sort(np.argsort(-usage, kind="stable")[:most])


def grid(
    cells: Array,
    rows: Sequence[str],
    columns: Sequence[str],
    axes_names: tuple[str, str],
    title: str,
    may_be_chances: bool = True,
) -> Panel:
    """A small grid has its numbers written in it, and a large one a colour scale."""
    written = max(cells.shape) <= 12
    side = 0.42 if written else 0.16
    longest_row, longest_column = (0.075 * max(map(len, names)) for names in (rows, columns))
    width, height = (max(side * min(n, MOST_NAMES), 1.2) for n in cells.shape[::-1])
    turned = longest_column > width / min(len(columns), MOST_NAMES)
    finite = cells[np.isfinite(cells)]
    low, high = min(finite.min(initial=0), 0), finite.max(initial=0) or 1
    chances = may_be_chances and cells.dtype.kind == "f" and low == 0 and high <= 1

    def draw(axes: Any) -> None:
        from matplotlib.colors import PowerNorm

        # Most probabilities in a large table are small, and a linear scale would hide them.
        scale = PowerNorm(
            0.5 if chances and not written else 1, low, 1 if chances and written else high
        )
        image = axes.imshow(cells, cmap="Blues", norm=scale, aspect="auto", interpolation="nearest")
        name_ticks(axes.yaxis, rows)
        name_ticks(axes.xaxis, columns, rotation=90 if turned else 0)
        axes.set(ylabel=axes_names[0], xlabel=axes_names[1])
        axes.set_box_aspect(height / width)
        axes.tick_params(length=0)
        axes.spines[:].set(visible=True, color="#cccccc")
        if not written:
            axes.figure.colorbar(image, cax=axes.inset_axes((1.02, 0, 0.15 / width, 1)))
            return
        for row, column in np.argwhere((cells != 0) | (cells.dtype.kind == "f" and not chances)):
            cell = cells[row, column]
            text = f"{cell:.2f}" if chances else f"{cell:.{3 if abs(cell) < 1000 else 6}g}"
            shade = "white" if scale(cell) > 0.6 else INK
            axes.text(column, row, text, ha="center", va="center", size=8, color=shade)

    across = max(width + longest_row + (0.7 if written else 1.5), 0.085 * len(title) + 0.5)
    return Panel(draw, across, height + (longest_column if turned else 0.15) + 0.6, title)


def bars(names: Sequence[str], numbers: Floats, title: str, unit: str = "") -> Panel:
    """One bar for each name, or for the largest if there are too many."""
    kept = list(range(len(names)))
    if len(names) > MOST_NAMES:
        kept = np.argsort(-numbers, kind="stable")[:MOST_NAMES].tolist()
        unit = f"the {MOST_NAMES} largest of {len(names):,}"

    def draw(axes: Any) -> None:
        lengths = np.nan_to_num(numbers[kept], posinf=0, neginf=0)
        drawn = axes.barh(range(len(kept)), lengths, color=COLOURS[0])
        axes.bar_label(drawn, [f"{x:.3g}" for x in numbers[kept]], padding=3, size=8)
        name_ticks(axes.yaxis, [names[i] for i in kept])
        axes.set(xlabel=unit, ylim=(len(kept) - 0.4, -0.6), xmargin=0.15)

    longest = max(len(names[i]) for i in kept)
    return Panel(draw, 3.8 + 0.075 * longest, 0.6 + 0.22 * len(kept), title)


def dots(names: Sequence[str], numbers: Floats, title: str, unit: str = "") -> Panel:
    """Numbers that are close together and far from zero, which bars would make look alike."""

    def draw(axes: Any) -> None:
        axes.scatter(numbers, range(len(names)), color=COLOURS[0], zorder=2)
        name_ticks(axes.yaxis, names)
        axes.set(ylim=(len(names) - 0.5, -0.5), xmargin=0.1, xlabel=unit)
        axes.locator_params(axis="x", nbins=3)
        axes.grid(axis="y", color="#e4e4e4")

    height = 0.7 + 0.25 * min(len(names), MOST_NAMES)
    return Panel(draw, 2.2 + 0.075 * max(map(len, names)), height, title)


def curves(
    series: Sequence[tuple[str, Array, Array]], axes_names: tuple[str, str], title: str
) -> Panel:
    """Each of `series` is a name, its x and its y."""

    def draw(axes: Any) -> None:
        lines = [
            axes.plot(x, y, color=colour(i), marker="o" if len(x) <= 60 else "", markersize=3)[0]
            for i, (_, x, y) in enumerate(series)
        ]
        axes.set(xlabel=axes_names[0], ylabel=axes_names[1])
        axes.xaxis.get_major_locator().set_params(integer=series[0][1].dtype.kind == "i")
        if 1 < len(series) <= len(COLOURS):
            legend(axes, lines, [name for name, _, _ in series])

    return Panel(draw, 5.2, 2.8, title)


def accuracies(names: Sequence[str], shares: Floats, title: str) -> Panel:
    """Columns on one scale, so that panels compare. The best stand out."""
    longest = 0.075 * max(map(len, names))
    turned, width = longest > 0.55, 0.8 + 0.55 * min(len(names), 20)

    def draw(axes: Any) -> None:
        shades = [COLOURS[0] if share == shares.max() else "#b4c8de" for share in shares]
        drawn = axes.bar(range(len(names)), 100 * shares, 0.7, color=shades)
        if len(names) <= 20:
            axes.bar_label(drawn, [f"{100 * share:.0f}" for share in shares], padding=2, size=8)
        name_ticks(axes.xaxis, names, rotation=90 if turned or len(names) > 20 else 0)
        axes.set(ylim=(0, 110), yticks=range(0, 101, 25), ylabel="accuracy, %")

    return Panel(draw, max(width, 2.2), 2.4 + longest * turned, title)


def picture(pixels: Array, title: str, caption: str = "") -> Panel:
    thin = max(pixels.shape[:2]) > 3 * min(pixels.shape[:2])

    def draw(axes: Any) -> None:
        axes.set_box_aspect(1 if thin else None)
        axes.imshow(
            pixels, cmap="gray", interpolation="nearest", aspect="auto" if thin else "equal"
        )
        axes.set(xticks=[], yticks=[])
        axes.spines[:].set(visible=True, color="#cccccc")
        axes.set_xlabel(caption, size=8, color="gray")

    return Panel(draw, 2.1, 2.3, title)


def scans(symbols: Ints, title: str, caption: str) -> Panel:
    """Scans x steps, at the size of a picture."""

    def draw(axes: Any) -> None:
        for index, scan in enumerate(symbols):
            axes.plot(scan, ".", color=colour(index), markersize=3)
        axes.set_box_aspect(1)
        axes.set_xlabel(caption, size=8, color="gray")

    return Panel(draw, 2.1, 2.3, title)
