"""A diagram as circles and arrows. Points are complex numbers, in inches."""

import textwrap
from typing import Any

import numpy as np

from mmmlang.ir.arrays import Array
from mmmlang.ir.diagram import Diagram
from mmmlang.pictures.charts import busiest, usage_of
from mmmlang.pictures.figure import COLOURS, INK, Panel

_MOST_NODES = 20
_FAINTEST = 0.005


def is_small(diagram: Diagram) -> bool:
    """Whether arrows would be easier to read than a grid."""
    arrows = int(np.count_nonzero(diagram.chance >= _FAINTEST))
    return diagram.target is not None and len(diagram.rows) <= 12 and arrows <= 30


def _most_used(diagram: Diagram) -> Diagram:
    """The busiest states, and the arrows among them."""
    assert diagram.target is not None
    kept = busiest(usage_of(diagram), _MOST_NODES)
    inside = np.isin(diagram.row, kept) & np.isin(diagram.target, kept)
    return Diagram(
        f"{diagram.title}: the {len(kept)} most used of {len(diagram.rows):,}",
        [diagram.rows[row] for row in kept],
        diagram.columns,
        diagram.axes,
        kept.searchsorted(diagram.row[inside]),
        diagram.column[inside],
        diagram.chance[inside],
        kept.searchsorted(diagram.target[inside]),
        None if diagram.start is None else diagram.start[kept],
        [diagram.notes[row] for row in kept if diagram.notes],
        rates=None if diagram.rates is None else diagram.rates[inside],
    )


def state_diagram(diagram: Diagram) -> Panel:
    if len(diagram.rows) > _MOST_NODES:
        diagram = _most_used(diagram)
    count = len(diagram.rows)
    assert diagram.target is not None
    texts = [_text(diagram, node) for node in range(count)]
    sizes = (np.hypot(0.072 * max(map(len, lines)), 0.16 * len(lines)) for lines in texts)
    radius = max(0.27, max(sizes) / 2 + 0.04)
    shown = diagram.chance >= _FAINTEST
    tails, heads, chances = diagram.row[shown], diagram.target[shown], diagram.chance[shown]
    gap = 2 * radius + 0.9
    if count <= 2 or (count <= 7 and (abs(tails - heads) <= 1).all()):
        centres, outward = np.arange(count) * gap + 0j, np.full(count, 1j)
    else:
        outward = 1j * np.exp(-2j * np.pi * np.arange(count) / count)
        centres = outward * max(gap / (2 * np.sin(np.pi / count)) * 0.85, gap * 0.8)
    curves = [
        _loop(centres[i], outward[i], radius) if i == j else _arc(centres[i], centres[j], radius)
        for i, j in zip(tails, heads, strict=True)
    ]
    rims = np.add.outer(centres, radius * np.array([1 + 1j, -1 - 1j])).ravel()
    points = np.concatenate([rims, *curves])
    left, right = points.real.min() - 0.25, points.real.max() + 0.25
    bottom, top = points.imag.min() - 0.25, points.imag.max() + 0.15

    def draw(axes: Any) -> None:
        from matplotlib.patches import Circle

        for node, (centre, lines) in enumerate(zip(centres, texts, strict=True)):
            starts = diagram.start is not None and diagram.start[node] >= _FAINTEST
            style: Any = {"fc": "#e8f0f8", "ec": COLOURS[0], "lw": 2.2 if starts else 1}
            axes.add_patch(Circle((centre.real, centre.imag), radius, **style))
            axes.text(centre.real, centre.imag, "\n".join(lines), ha="center", va="center")
        taken: list[complex] = []
        for index, (curve, chance) in enumerate(zip(curves, chances, strict=True)):
            _arrow(axes, curve, chance)
            others = np.concatenate([centres, *curves[:index], *curves[index + 1 :]])
            taken.append(spot := _clearest(curve, others, taken))
            box = {"fc": "white", "ec": "none", "pad": 0.8}
            text = f"{chance:.2f}".rstrip("0").rstrip(".")
            text = text if diagram.rates is None else f"{diagram.rates[shown][index]:.3g}"
            axes.text(spot.real, spot.imag, text, ha="center", va="center", size=8, bbox=box)
        if not shown.all():
            note = f"arrows below {_FAINTEST} are left out"
            axes.text((left + right) / 2, bottom, note, ha="center", size=7, color="gray")
        axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
        axes.set_axis_off()

    return Panel(draw, max(right - left + 0.4, 2.6), top - bottom + 0.3, diagram.title)


def _text(diagram: Diagram, node: int) -> list[str]:
    lines = textwrap.wrap(diagram.rows[node], 14, break_on_hyphens=False)
    lines += diagram.notes[node : node + 1]
    if diagram.start is not None and (share := diagram.start[node]) >= _FAINTEST:
        lines.append("start" if share > 0.995 else f"start {share:.2f}".rstrip("0"))
    return lines


def _arc(tail: complex, head: complex, radius: float) -> Array:
    """It bends to the left, so the arrow back takes another way."""
    along = np.linspace(0, 1, 200)
    points = tail + (head - tail) * (along + 0.36j * along * (1 - along))
    return np.asarray(points[(abs(points - tail) > radius) & (abs(points - head) > radius + 0.02)])


def _loop(centre: complex, outward: complex, radius: float) -> Array:
    turn = np.exp(-1j * np.linspace(-np.pi, np.pi, 120))
    points = centre + outward * (radius + 0.13 + 0.22 * turn)
    return np.asarray(points[abs(points - centre) > radius + 0.01])


def _arrow(axes: Any, curve: Array, chance: float) -> None:
    length = 0.09 + 0.05 * chance
    shaft = curve[: np.flatnonzero(abs(curve - curve[-1]) > length)[-1] + 1]
    shade = INK if chance >= 0.1 else "#999999"
    axes.plot(shaft.real, shaft.imag, color=shade, lw=0.6 + 2.2 * chance, solid_capstyle="butt")
    head = shaft[-1] + (curve[-1] - shaft[-1]) * np.array([1, 0.38j, -0.38j])
    axes.fill(head.real, head.imag, color=shade, lw=0)


def _clearest(curve: Array, others: Array, taken: list[complex]) -> complex:
    """The place for a label: near the curve's middle, and away from other curves and labels."""
    along = np.linspace(0.2, 0.7, 21)
    spots = curve[(along * len(curve)).astype(int)]
    room = np.minimum(abs(spots[:, None] - others).min(axis=1), 0.16)
    if taken:
        room += np.minimum(abs(spots[:, None] - taken).min(axis=1), 0.35)
    return complex(spots[np.argmax(room - 0.05 * abs(along - 0.5))])


def flow(stages: list[str], title: str) -> Panel:
    """Boxes from top to bottom."""

    def draw(axes: Any) -> None:
        box = {"boxstyle": "round,pad=0.35", "fc": "#e8f0f8", "ec": COLOURS[0]}
        for row, stage in enumerate(stages):
            axes.text(0, row, stage, ha="center", va="center", bbox=box)
            if row:
                axes.annotate(
                    "",
                    (0, row - 0.22),
                    (0, row - 0.78),
                    arrowprops={"arrowstyle": "-|>", "color": INK},
                )
        axes.set(xlim=(-1, 1), ylim=(len(stages) - 0.5, -0.5))
        axes.set_axis_off()

    return Panel(draw, 0.07 * max(map(len, stages)) + 0.6, 0.45 * len(stages), title)
