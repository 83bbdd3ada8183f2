"""Pictures of a model, alone or over data."""

from collections.abc import Iterator
from functools import singledispatch
from typing import Any

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Array, Ints
from mmmlang.ir.diagram import Diagram
from mmmlang.ir.hidden.layout import Layout
from mmmlang.ir.hidden.plain import Emissions
from mmmlang.models.chain.chain import Chain
from mmmlang.models.hmm.hmm import Hmm
from mmmlang.models.interfaces import SequenceModel
from mmmlang.models.labels.labelling import Labeller
from mmmlang.models.mixture.coupled import Coupled
from mmmlang.models.mixture.factorial import Factorial
from mmmlang.models.mixture.measured.model import Measured
from mmmlang.models.mixture.mixed import Mixed
from mmmlang.models.mixture.table_views import ByPart
from mmmlang.models.model import Model
from mmmlang.pictures import charts, timelines
from mmmlang.pictures.diagrams import diagrams_of, labels
from mmmlang.pictures.figure import Panel
from mmmlang.pictures.many import grid_of, grid_panels
from mmmlang.pictures.state_diagram import is_small, state_diagram
from mmmlang.pictures.values import value_panels
from mmmlang.runtime.chains.scoring import step_chances
from mmmlang.runtime.sequences import Sequences


def model_panels(model: Model, kind: str | None) -> Iterator[Panel]:
    for position, diagram in enumerate(diagrams_of(model, "plot")):
        # A part's tables are read side by side, which is easier when all are grids.
        grid = isinstance(model, ByPart) and position > 0
        yield _panel(diagram, kind or ("diagram" if is_small(diagram) and not grid else "heatmap"))
    if isinstance(model, Hmm):
        yield from _densities(model.ir.emissions, model.ir.states)
    for part in model.ir.parts if isinstance(model, ByPart) else ():
        if part.measures is not None:
            yield from _densities(part.measures, part.moves_over, part.name)


def _densities(emissions: Emissions, states: Alphabet, part: str = "") -> Iterator[Panel]:
    for name, own in (emissions.channels or {"": emissions}).items():
        if own.symbols is None:
            yield _emitted_numbers(own, labels(states), f"{part} {name}".strip())


def _panel(diagram: Diagram, kind: str) -> Panel:
    if kind == "diagram" and diagram.target is not None:
        return state_diagram(diagram)
    if not diagram.axes[0]:
        names = [diagram.columns[i] for i in diagram.column]
        return charts.bars(names, diagram.chance, diagram.title, "probability")
    return charts.heat_map(diagram)


def _emitted_numbers(emissions: Emissions, states: list[str], title: str) -> Panel:
    """Each state's curve, over the range in which its draws fall."""
    family, (series,), curves = emissions.family(), emissions.series, []
    if series.size > 1:
        means = family.moments(np.full((1, series.size), np.nan))[0][0]
        features = list(map(str, range(series.size)))
        return charts.grid(means, states, features, ("state", "feature"), "means")
    if series.terms:  # there is a curve for each value of those, so it shows the numbers
        return _parameter_grid(emissions, states, title or "emissions")
    are_counts, rng = getattr(series.support, "is_whole", False), np.random.default_rng(0)
    for state, name in enumerate(states[: charts.MOST_NAMES]):
        drawn = family.draw(np.full(10_000, state), rng)
        if are_counts:
            x = np.unique(np.linspace(drawn.min(), drawn.max() + 1, 200).round())
        else:  # a long tail would squeeze the rest into a corner, and exact zeros have no density
            low, high = np.quantile(drawn[drawn != 0] if drawn.any() else 1, [0.002, 0.998])
            x = np.linspace(low, high, 201)[1:]  # a density may be infinite at its lower end
        curves.append((name, x, np.exp(family.logs(x[:, None])[:, state])))
    axes = ("count", "probability") if are_counts else ("value", "density")
    return charts.curves(curves, axes, title or "emissions")


def _parameter_grid(emissions: Emissions, states: list[str], title: str) -> Panel:
    columns: dict[str, Array] = {}
    for each in emissions.parameters():
        details = each.details or [""] * len(each.values)
        for state, detail, value in zip(each.owners, details, each.values, strict=True):
            name = f"{each.name} {detail}".strip()
            columns.setdefault(name, np.full(len(states), np.nan))[state] = value
    table = np.column_stack(list(columns.values()))
    return charts.grid(table, states, list(columns), ("state", "parameter"), title, False)


@singledispatch
def data_panels(model: Model, data: Any, kind: str | None) -> Iterator[Panel]:
    """The data, and under it what the model makes of each step. Each kind registers its own."""
    if isinstance(model, Labeller):
        hint = "for a confusion matrix: plot(evaluate(model, data))"
        raise MmmError(f"data= does not apply to {model.noun}", hint=hint)
    raise model.cannot("plot")


def _to_draw(model: SequenceModel, data: Any, takes_many: bool = False) -> Sequences:
    sequences, single = model.encoder.encode(data)
    if not single and not takes_many:
        raise MmmError("plot() draws this model over one sequence", hint="pick one: data=data[0]")
    if not len(sequences.steps):
        raise MmmError("there is no data to draw")
    return sequences


@data_panels.register
def _over_chain(model: Chain, data: Any, kind: str | None) -> Iterator[Panel]:
    sequences = _to_draw(model, data)
    if kind == "influence":
        raise model.cannot("influence")
    yield _observed(sequences.steps, model.ir.alphabet)
    chances = step_chances(model.table, model.forgets, model.order_chances(), sequences)
    seen = np.where(sequences.steps < 0, np.nan, chances)
    yield timelines.lines(seen[:, None], [], unit="probability")


@data_panels.register
def _over_hmm(model: Hmm, data: Any, kind: str | None) -> Iterator[Panel]:
    sequences = _to_draw(model, data, takes_many=True)
    if kind == "influence":
        raise model.cannot("influence")
    if len(sequences.lengths) > 1:
        paths = Sequences(model.inference(sequences).best_paths()[0], sequences.offsets)
        yield from grid_panels(grid_of(paths, labels(model.ir.states)), "best paths")
        return
    yield from _emitted(model.layout, sequences.steps)
    inference = model.inference(sequences)
    yield from _states(inference.best_paths()[0], inference.posteriors(True), model.ir.states)


@data_panels.register
def _over_mixed(model: Mixed, data: Any, kind: str | None) -> Iterator[Panel]:
    yield _observed(_to_draw(model, data).steps[:, 0], model.ir.alphabet)
    yield from value_panels(model.table_influence(data, None), "", "influence")


@data_panels.register(Factorial)
def _influences(model: Factorial | Coupled, data: Any, kind: str | None) -> Iterator[Panel]:
    steps, found = _to_draw(model, data).steps, model.table_influence(data, None)
    for at, part in enumerate(model.ir.parts):
        yield from _of_part(model, at, steps)
        yield from value_panels(found[part.name], "", "influence", model.parts)


@data_panels.register
def _over_coupled(model: Coupled, data: Any, kind: str | None) -> Iterator[Panel]:
    if kind == "influence":
        yield from _influences(model, data, kind)
        return
    steps, paths = _to_draw(model, data).steps, model.best_path(data, None, None)
    shares = model.state_chances(data, True, None) if model.exact else {}
    for at, part in enumerate(model.ir.parts):
        yield from _of_part(model, at, steps)
        path = part.moves_over.find_all(paths[part.name].tolist())[0]
        yield from _states(path, shares.get(part.name), part.moves_over)


def _of_part(model: Factorial | Coupled, at: int, steps: Array) -> Iterator[Panel]:
    part = model.ir.parts[at]
    if not isinstance(model, Measured):
        yield _observed(steps[:, at], part.alphabet, part.name)
        return
    layout = model.encoder.layouts[part.name]
    names = tuple(f"{part.name} {name}".strip() for name in layout.names or [""])
    yield from _emitted(Layout(layout.series, names, True), steps[:, model.encoder.places[at]])


def _emitted(layout: Layout, steps: Array) -> Iterator[Panel]:
    """A panel for each channel."""
    for at, (series, places) in enumerate(zip(layout.series, layout.places, strict=True)):
        title = layout.names[at] if layout.has_channels else ""
        if layout.is_plain:
            yield _observed(steps, series.support if isinstance(series.support, Alphabet) else None)
        elif isinstance(series.support, Alphabet):
            yield _observed(np.fmax(steps[:, places[0]], -1).astype(int), series.support, title)
        else:
            yield _observed(steps[:, places[: series.width]], None, title)


def _observed(steps: Array, alphabet: Alphabet | None, title: str = "") -> Panel:
    if alphabet is not None:
        used = np.unique(steps[steps >= 0]) if (steps >= 0).any() else np.zeros(1, int)
        if alphabet.array.dtype.kind in "if":
            used = used[np.argsort(alphabet.array[used])]
        level = np.full(len(alphabet) + 1, -1)
        level[used] = np.arange(len(used))
        names = labels(alphabet)
        return timelines.levels(level[steps], [names[i] for i in used], title, "data")
    numbers = steps.reshape(len(steps), -1)
    if numbers.dtype.kind != "f":
        numbers = np.where(numbers < 0, np.nan, numbers)
    return timelines.lines(numbers, [], title, "data")


def _states(path: Ints, shares: Array | None, states: Alphabet) -> Iterator[Panel]:
    if shares is None:
        yield timelines.levels(path, labels(states), unit="best path")
    else:
        yield timelines.ribbon(path, labels(states), "best path")
        yield timelines.shares(shares, labels(states), "", "posterior")
