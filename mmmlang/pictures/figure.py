"""Panels laid out as a figure, and the figure as a file or a window."""

import warnings
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mmmlang.errors import MmmError, counted
from mmmlang.formats.files import replacing
from mmmlang.pictures.notebook import shown_once
from mmmlang.values.arguments import wrong
from mmmlang.values.callers import in_script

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


def render(panels: Sequence[Panel], title: str | None, path: Path | None, ax: Any = None) -> Any:
    """The figure. It is saved if there is a `path`, and shown if there is neither that nor `ax`."""
    form = path.suffix[1:].lower() if path else None
    if path and form not in FORMATS:
        hint = "for Graphviz, use write()" if form == "dot" else "end it in .png, .svg or .pdf"
        raise MmmError(f"cannot tell what kind of picture {str(path)!r} is", hint=hint)
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        if ax is not None:
            figure = _draw_on(ax, panels, title)
        elif path is None and _has_screen():
            return _show(panels, title)
        else:
            lay_out(figure := Figure(), panels, title)
        if path is not None:
            undated: Any = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(str(form))
            with replacing(path) as file:
                figure.savefig(file, format=form, dpi=110, bbox_inches="tight", metadata=undated)
    return figure


def _has_screen() -> bool:
    """Python can use a figure that is never shown. A script cannot, so there that is an error."""
    from matplotlib import pyplot
    from matplotlib.backends.registry import BackendFilter, backend_registry

    unseen = backend_registry.list_builtin(BackendFilter.NON_INTERACTIVE)  # type: ignore[no-untyped-call]
    if pyplot.get_backend().lower() in unseen and in_script.get():
        hint = 'give it a path: plot(x, "picture.png")'
        raise MmmError("there is no screen or window toolkit to show the picture", hint=hint)
    return pyplot.get_backend().lower() not in unseen


def _show(panels: Sequence[Panel], title: str | None) -> Any:
    from matplotlib import pyplot

    # A notebook shows it when the cell ends, with whatever has been added by then.
    waits = "inline" in pyplot.get_backend() and not in_script.get()
    figure = pyplot.figure(FigureClass=shown_once()) if waits else pyplot.figure()
    try:
        lay_out(figure, panels, title)
        if not waits:
            pyplot.show()
    finally:
        if not waits and not pyplot.isinteractive():
            pyplot.close(figure)
    return figure


def _draw_on(given: Any, panels: Sequence[Panel], title: str | None) -> Any:
    """On one axes for each panel. A single one makes room for the rest below itself."""
    from matplotlib.axes import Axes

    each = list(np.ravel(np.array(given, object)))
    if not each or not all(isinstance(axes, Axes) for axes in each):
        raise wrong("ax", "matplotlib axes, or a list of them", given)
    if len(each) == 1 < len(panels) and (place := each[0].get_subplotspec()) is not None:
        heights = [panel.height for panel in panels]
        first, *rest = place.subgridspec(len(panels), 1, height_ratios=heights)
        each[0].set_subplotspec(first)
        each += [each[0].figure.add_subplot(cell) for cell in rest]
        for (above, upper), (axes, panel) in pairwise(zip(each, panels, strict=True)):
            if upper.timed and panel.timed:
                axes.sharex(above)
    if len(each) != len(panels):
        message = f"this picture has {counted(len(panels), 'panel')}, and ax= has {len(each)}"
        raise MmmError(message, hint="give one subplot, or one for each panel")
    above = None
    for axes, panel in zip(each, panels, strict=True):
        named = panel._replace(title=title) if title and axes is each[0] else panel
        is_under = above is not None and axes.get_shared_x_axes().joined(axes, above)
        _draw(named, axes, above if is_under else None)
        above = axes
    return each[0].figure.figure  # past any subfigure


def _draw(panel: Panel, axes: Any, above: Any) -> None:
    """`above` is the axes that shares its time, and leaves the labels to this one."""
    from matplotlib.text import Text

    panel.draw(axes)
    axes.set_title(panel.title, loc="left" if panel.timed else "center")
    if panel.timed and above is not None:
        above.tick_params(labelbottom=False)
        above.set_xlabel("")
    for text in axes.findobj(Text):  # the caller's axes were not made in this style
        text.set_parse_math(False)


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
            _draw(panel, axes, above)
            above = axes if panel.timed else None
    if title:
        figure.suptitle(title, fontweight="bold")
