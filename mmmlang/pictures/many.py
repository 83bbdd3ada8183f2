"""Many sequences in one picture: a row for each, and what they add up to at each step."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from mmmlang.data.symbols import encode, learn_alphabet, occurring, tokens_of
from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Floats, Ints, owners_of
from mmmlang.pictures.charts import busiest
from mmmlang.pictures.diagrams import labels
from mmmlang.pictures.figure import COLOURS, INK, Panel, legend
from mmmlang.runtime.sequences import Sequences
from mmmlang.values.arguments import is_number
from mmmlang.values.column import Column
from mmmlang.values.shapes import is_several

FEW = 6  # sequences, which are clearer with a panel each
_WIDTH = 9.0
_MOST_ROWS = 1_000  # more would share a pixel
_MOST_COLUMNS = 900
_MOST_LINES = 200
_OTHER = "#dddddd"


class Grid(NamedTuple):
    """Sequence x moment. A cell is an index into `names`, or -1 where nothing was seen."""

    cells: Ints
    names: Sequence[str]
    span: tuple[float, float]  # of the x axis
    unit: str = "step"
    follows: bool = False  # whether the shares allow for sequences that are lost on the way


def are_many(value: Any) -> bool:
    """Whether it is more sequences than a panel each would suit. A plain matrix is not."""
    if isinstance(value, np.ndarray):
        is_marked = value.ndim == 2 and (is_several(value) or value.dtype.kind in "OU")
        return is_marked and len(value) > FEW and value.shape[1] > 1
    if not isinstance(value, Sequence) or isinstance(value, str | Column) or len(value) <= FEW:
        return False
    if not all(isinstance(row, list | Column | np.ndarray) and _is_flat(row) for row in value):
        return False
    if is_several(value) or len(set(map(len, value))) > 1:
        return True
    return len(value[0]) > 1 and any(isinstance(cell, str) for cell in value[0])


def _is_flat(row: Any) -> bool:
    return not len(row) or row[0] is None or isinstance(row[0], str | tuple) or np.isscalar(row[0])


def many_panels(value: Any, title: str = "", as_symbols: bool = False) -> Iterator[Panel]:
    tokens = tokens_of(value, "x")
    if not (values := occurring(tokens)):
        raise MmmError("there is nothing to draw")
    are_amounts = all(map(is_number, values)) and len(values) > len(COLOURS)
    if are_amounts and not as_symbols:
        numbers = np.array(tokens.values, float)[tokens.data.steps]
        yield spread(tokens.data._replace(steps=numbers), title)
    else:
        alphabet = learn_alphabet(values)
        yield from grid_panels(grid_of(encode(tokens, alphabet), labels(alphabet)), title)


def _by_step(data: Sequences, nothing: float) -> Floats:
    """Sequence x step, with steps taken evenly from very long sequences."""
    longest, owners = int(data.lengths.max()), owners_of(data.offsets)
    every = -(-longest // max(min(_MOST_COLUMNS, 50_000_000 // len(data.lengths)), 1))
    columns, rest = np.divmod(np.arange(len(owners)) - data.offsets[owners], every)
    cells = np.full((len(data.lengths), -(-longest // every)), nothing)
    cells[owners[rest == 0], columns[rest == 0]] = data.steps[rest == 0]
    return cells


def grid_of(data: Sequences, names: Sequence[str]) -> Grid:
    return Grid(_by_step(data, np.int32(-1)), names, (-0.5, int(data.lengths.max()) - 0.5))  # type: ignore[arg-type]


def grid_panels(grid: Grid, title: str = "", rows: Ints | None = None) -> Iterator[Panel]:
    """The index plot and the shares, of every sequence or of `rows`, in the colours of all."""
    cells, names, colours = grid.cells, list(grid.names), list(COLOURS)
    if len(names) > len(COLOURS):
        kept = busiest(np.bincount(cells[cells >= 0], minlength=len(names)), len(COLOURS) - 1)
        places = np.append(np.full(len(names), len(kept)), -1)
        places[kept] = np.arange(len(kept))
        cells, colours[-1] = places[cells], _OTHER
        names = [*(names[i] for i in kept), f"{len(names) - len(kept):,} others"]
    grid = grid._replace(cells=cells if rows is None else cells[rows], names=names)
    yield _index(grid, colours, title)
    yield _shares(grid, colours)


def _index(grid: Grid, colours: Sequence[str], title: str) -> Panel:
    """Sorted, so that sequences which begin alike form bands."""
    count, ordered = len(grid.cells), grid.cells[np.lexsort(grid.cells.T[::-1])]
    shown = ordered[np.linspace(0, count - 1, min(count, _MOST_ROWS)).astype(int)]

    def draw(axes: Any) -> None:
        from matplotlib.colors import to_rgba_array

        pixels, extent = to_rgba_array([*colours, "white"])[shown], (*grid.span, count, 0)
        axes.imshow(pixels, aspect="auto", interpolation="nearest", extent=extent)
        axes.set(xlabel=grid.unit, ylabel="sequences, sorted", yticks=[0, count])

    return Panel(draw, _WIDTH, min(max(0.12 * count, 1.2), 2.8), title, timed=True)


def _shares(grid: Grid, colours: Sequence[str]) -> Panel:
    """Among the sequences that were seen at each moment."""
    counts = np.array([(grid.cells == code).sum(axis=0) for code in range(len(grid.names))])
    parts = _followed(grid) if grid.follows else counts / np.maximum(counts.sum(axis=0), 1)

    def draw(axes: Any) -> None:
        edges, held = np.linspace(*grid.span, parts.shape[1] + 1), np.hstack([parts, parts[:, -1:]])
        areas = axes.stackplot(edges, held, colors=colours, step="post", linewidth=0)
        legend(axes, areas[::-1], grid.names[::-1])
        axes.set(xlim=grid.span, ylim=(0, 1), yticks=[0, 0.5, 1], xlabel=grid.unit, ylabel="share")
        axes.xaxis.get_major_locator().set_params(integer=grid.unit == "step")

    return Panel(draw, _WIDTH, max(1.5, 0.18 * len(grid.names)), timed=True)


def _followed(grid: Grid) -> Floats:
    """Aalen and Johansen's shares: those who are lost go on like those in the same state."""
    size = len(grid.names)
    shares = [np.bincount(grid.cells[:, 0], minlength=size) / len(grid.cells)]
    for before, after in pairwise(grid.cells.T):
        moves = np.bincount((before * size + after)[after >= 0], minlength=size**2)
        moves = moves.reshape(size, size)
        moves += np.diag(~moves.any(axis=1))
        shares.append(shares[-1] @ (moves / moves.sum(axis=1, keepdims=True)))
    return np.transpose(shares)


def spread(data: Sequences, title: str) -> Panel:
    """Sequences of numbers: some of them, behind the median and quartiles of all."""
    cells = _by_step(data, np.nan)
    steps = np.arange(cells.shape[1]) * -(-int(data.lengths.max()) // cells.shape[1])
    seen = np.isfinite(cells).any(axis=0)
    low, middle, high = np.nanquantile(cells[:, seen], [0.25, 0.5, 0.75], axis=0)
    shown = cells[:: -(-len(cells) // _MOST_LINES)]

    def draw(axes: Any) -> None:
        lines = axes.plot(steps, shown.T, color="#999999", lw=0.5, alpha=0.4)
        band = axes.fill_between(steps[seen], low, high, color=COLOURS[0], alpha=0.4, zorder=3)
        (median,) = axes.plot(steps[seen], middle, color=INK, lw=1.5, zorder=4)
        drawn = "sequences" if len(shown) == len(cells) else f"{len(shown)} of {len(cells):,}"
        legend(axes, [median, band, lines[0]], ["median", "middle half", drawn])
        axes.set(xlabel="step", xmargin=0)
        axes.xaxis.get_major_locator().set_params(integer=True)

    return Panel(draw, _WIDTH, 2.8, title, timed=True)
