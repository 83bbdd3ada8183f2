"""Panels laid out as a figure, and the figure as a file or a window."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mmmlang.errors import MmmError
from mmmlang.formats.files import replacing

FORMATS = ("png", "svg", "pdf")
# Paul Tol's bright and muted colours, which stay distinct with the common colour blindnesses.
COLOURS = (
    "#4477aa", "#ee6677", "#228833", "#ccbb44", "#66ccee",
    "#aa3377", "#999999", "#332288", "#44aa99", "#882255",
)  # fmt: skip
INK = "#333333"
_WIDEST_ROW = 13.5
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # or $5 to $10 would be typeset
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "mmm",
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "agg.path.chunksize": 10_000,
}


class Panel(NamedTuple):
    draw: Callable[[Any], None]  # takes the matplotlib axes
    width: float  # in inches
    height: float
    title: str = ""
    timed: bool = False  # such panels stand one above another, and share their x axis


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def legend(axes: Any, handles: Sequence[Any], names: Sequence[str]) -> None:
    """To the right of the panel, where it hides nothing."""
    blanks = [" "] * len(names)  # matplotlib would drop a name that starts with _
    box = axes.legend(handles, blanks, loc="center left", bbox_to_anchor=(1, 0.5), labelspacing=0.2)
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set_text(name)


def render(panels: Sequence[Panel], title: str | None, path: Path | None) -> None:
    form = path.suffix[1:].lower() if path else None
    if path and form not in FORMATS:
        hint = "for Graphviz, use write()" if form == "dot" else "end it in .png, .svg or .pdf"
        raise MmmError(f"cannot tell what kind of picture {str(path)!r} is", hint=hint)
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        if path is None:
            _show(panels, title)
            return
        figure = Figure()
        lay_out(figure, panels, title)
        undated: Any = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(str(form))
        with replacing(path) as file:
            figure.savefig(file, format=form, dpi=110, bbox_inches="tight", metadata=undated)


def _show(panels: Sequence[Panel], title: str | None) -> None:
    from matplotlib import pyplot
    from matplotlib.backends.registry import BackendFilter, backend_registry

    if pyplot.get_backend().lower() in backend_registry.list_builtin(BackendFilter.NON_INTERACTIVE):  # type: ignore[no-untyped-call]
        hint = 'give it a path: plot(x, "picture.png")'
        raise MmmError("there is no screen or window toolkit to show the picture", hint=hint)
    figure = pyplot.figure()
    try:
        lay_out(figure, panels, title)
        pyplot.show()
    finally:
        if not pyplot.isinteractive():
            pyplot.close(figure)


def lay_out(figure: Any, panels: Sequence[Panel], title: str | None) -> None:
    rows: list[list[Panel]] = []
    for panel in panels:
        beside = rows and not panel.timed and not rows[-1][0].timed
        if beside and sum(each.width for each in rows[-1]) + panel.width <= _WIDEST_ROW:
            rows[-1].append(panel)
        else:
            rows.append([panel])
    heights = [max(panel.height for panel in row) for row in rows]
    width = max(sum(panel.width for panel in row) for row in rows)
    margin = sum(0.3 * bool(panel.title) for panel in panels if panel.timed) + 0.5
    figure.set_size_inches(width, sum(heights) + margin + 0.3 * bool(title))
    figure.set_layout_engine("constrained")
    grid = figure.add_gridspec(len(rows), 1, height_ratios=heights)
    above = None
    for place, row in zip(grid, rows, strict=False):
        widths = [panel.width for panel in row]
        if row[0].timed:
            places = [place]
        else:  # an empty cell keeps a short row from being stretched
            places = place.subgridspec(
                1, len(row) + 1, width_ratios=[*widths, width - sum(widths) + 0.01]
            )
        for cell, panel in zip(places, row, strict=False):
            axes = figure.add_subplot(cell, sharex=above if panel.timed else None)
            panel.draw(axes)
            axes.set_title(panel.title, loc="left" if panel.timed else "center")
            if panel.timed and above is not None:
                above.tick_params(labelbottom=False)
                above.set_xlabel("")
            above = axes if panel.timed else None
    if title:
        figure.suptitle(title, fontweight="bold")
