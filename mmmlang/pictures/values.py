"""Pictures of results and plain values, chosen by their shape."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Floats
from mmmlang.models.comparison import Comparison
from mmmlang.models.labels.confusion import Report
from mmmlang.models.model import Model
from mmmlang.models.requests import Training
from mmmlang.music.voices import VOICE_FIELD, piece_of
from mmmlang.pictures import charts, timelines
from mmmlang.pictures.diagrams import label
from mmmlang.pictures.figure import COLOURS, Panel
from mmmlang.values.arguments import is_number, items
from mmmlang.values.column import Column
from mmmlang.values.display import describe
from mmmlang.values.fields import HasFields
from mmmlang.values.frames import plain_data
from mmmlang.values.operators import native
from mmmlang.values.table import Ranking, Table
from mmmlang.values.tabular.labelled import Labelled, names_of_rows


def roll_panels(music: Any) -> Iterator[Panel]:
    piece = piece_of(music, None, None, None)
    names = [label(part.name or f"voice {i}") for i, part in enumerate(piece.parts, 1)]
    yield timelines.piano_roll(piece, names)


def value_panels(
    value: Any, title: str = "", unit: str = "", parts: Sequence[str] = ()
) -> Iterator[Panel]:
    """`parts` are the keys of the record that holds `value`."""
    if isinstance(value := native(value), Training):
        yield _history(value)
    elif isinstance(value, Report):
        yield _confusion(value)
    elif isinstance(value, Ranking):
        yield from _ranking(value)
    elif isinstance(value, Labelled) and value.is_table and value.size:
        yield from _labelled(value, title)
    elif isinstance(value, Column) or (isinstance(value, Labelled) and value.ndim == 1):
        labels = value.labels if isinstance(value, Column) else value.rows
        yield from timelines.dated(_sequence(plain_data(value), title), labels)
    elif _is_music(value := plain_data(value)):
        yield from roll_panels(value)
    elif isinstance(value, Table | Mapping):
        yield from _record(
            value.as_dict() if isinstance(value, Table) else value, title, unit, parts
        )
    elif isinstance(value, Model):
        raise MmmError("plot() draws one model at a time", hint="pick one, or draw each in a loop")
    elif isinstance(value, Sequence) or (isinstance(value, np.ndarray) and value.ndim):
        yield from _sequence(value, title)
    else:
        hint = "it draws models, their results, lists, records, tables and voices"
        raise MmmError(f"plot() cannot draw {describe(value)}", hint=hint)


def _is_music(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return bool(value) and all(isinstance(v, Mapping | Table) and _is_music(v) for v in value)
    fields = value.as_dict() if isinstance(value, Table) else value
    if not isinstance(fields, Mapping):
        return False
    named = [str(key).lower() for key in fields if VOICE_FIELD.fullmatch(str(key))]
    if any(name.startswith("pitch") for name in named):
        return not all(map(is_number, fields.values()))
    return _is_music(list(fields.values()))


def _history(training: Training) -> Panel:
    if not len(history := training.history):
        hint = "a chain is counted in one pass; for a classifier, see .models[label].training"
        raise MmmError("this training has no history to draw", hint=hint)
    title = "training: " + ("converged" if training.converged else "stopped before converging")
    series = [("", np.arange(1, len(history) + 1), history)]
    return charts.curves(series, ("iteration", "objective"), title)


def _confusion(report: Report) -> Panel:
    names, title = list(map(label, report.labels)), repr(report).partition("\n")[0]
    return charts.grid(report.confusion, names, names, ("true label", "predicted"), title)


def _ranking(table: Ranking) -> Iterator[Panel]:
    (_, candidates), *measures = table.as_dict().items()
    for name, cells in measures:
        if (numbers := _numbers(cells)) is not None:
            decides = isinstance(table, Comparison) and name == table.by
            title = f"{name} (decides)" if decides else name
            yield charts.dots(list(map(label, candidates)), numbers, title)


def _numbers(value: Any) -> Floats | None:
    """The value as an array, if it holds only numbers and gaps."""
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "biuf":
        try:
            value = np.array(value, object)
        except ValueError:
            return None
        if not all(cell is None or is_number(cell) for cell in value.flat):
            return None
    numbers = np.asarray(value, float)
    if (np.isfinite(numbers) & (abs(numbers) > 1e300)).any():
        raise OverflowError  # an axis could not hold its margins
    return numbers


def _add_up_to_one(rows: Floats) -> bool:
    known = rows[~np.isnan(rows).any(axis=1)]
    return bool(len(known) and ((known >= 0).all() and (abs(known.sum(axis=1) - 1) < 0.02).all()))


def _record(
    record: Mapping[Any, Any], title: str, unit: str, parts: Sequence[str]
) -> Iterator[Panel]:
    names, numbers = list(map(label, record)), _numbers(list(record.values()))
    if not record:
        raise MmmError("there is nothing to draw")
    if numbers is not None and numbers.ndim == 1:
        yield charts.bars(names, numbers, title)
        return
    if numbers is not None and numbers.ndim == 2:
        # The influence in a hidden part is two sets of shares: of its moves, and of what it emits.
        emits = np.array([name.startswith("emit_") for name in names])
        groups = [np.flatnonzero(group) for group in (~emits, emits) if group.any()]
        if all(_add_up_to_one(numbers[group].T) for group in groups):
            for group in groups:
                own = [names[i] for i in group]
                yield timelines.shares(
                    numbers[group].T, own, title, unit or "share", _colours(own, parts)
                )
                title = ""
            return
    for name, value in zip(names, record.values(), strict=True):
        yield from value_panels(value, f"{title}.{name}" if title else name, unit, names)


def _colours(tables: Sequence[str], parts: Sequence[str]) -> Sequence[str]:
    """A part keeps its colour from one panel to the next."""
    sources = [name.removeprefix("emit_") for name in tables]
    known = set(sources) <= set(parts) and len(parts) <= len(COLOURS)
    return [COLOURS[parts.index(source)] for source in sources] if known else COLOURS


def _sequence(value: Any, title: str) -> Iterator[Panel]:
    value = value if isinstance(value, np.ndarray) else items(value, "x")
    if not (value.size if isinstance(value, np.ndarray) else value):
        raise MmmError("there is nothing to draw")
    numbers = _numbers(value)
    if numbers is not None and numbers.size and numbers.ndim == 1:
        yield timelines.lines(numbers[:, None], [], title)
    elif numbers is not None and numbers.size and numbers.ndim == 2:
        yield _matrix(numbers, title)
    elif isinstance(value, np.ndarray) and value.dtype == np.uint8 and value.shape[2:] == (3,):
        yield charts.picture(value, title)
    elif any(isinstance(item, list | np.ndarray | Column | Mapping | HasFields) for item in value):
        for position, item in enumerate(value):
            yield from value_panels(item, f"{title}[{position}]")
    else:
        texts = [None if item is None or item != item else label(item) for item in value]
        names = sorted({text for text in texts if text is not None}) or [""]
        level = {name: position for position, name in enumerate(names)}
        yield timelines.levels(np.array([level.get(t, -1) for t in texts]), names, title)  # type: ignore[arg-type]


def _labelled(matrix: Labelled, title: str) -> Iterator[Panel]:
    numbers, names = np.asarray(matrix, float), list(map(label, matrix.columns or ()))
    if isinstance(matrix.rows, tuple):
        yield charts.grid(numbers, list(map(label, matrix.rows)), names, ("from", "to"), title)
    elif _add_up_to_one(numbers):
        panel = timelines.shares(numbers, names, title, "probability")
        yield from timelines.dated([panel], matrix.rows)
    else:
        yield from timelines.dated([timelines.lines(numbers, names, title)], matrix.rows)


def _matrix(numbers: Floats, title: str) -> Panel:
    """One with many more rows than columns is taken to run over time."""
    rows, columns = (list(map(str, range(size))) for size in numbers.shape)
    if len(rows) > len(columns) > 1 and _add_up_to_one(numbers):
        return timelines.shares(numbers, columns, title, "probability")
    if len(rows) > 2 * len(columns) and len(columns) <= len(COLOURS):
        return timelines.lines(numbers, columns, title)
    return charts.grid(numbers, rows, columns, ("row", "column"), title)


def matrix_panels(value: Any) -> Iterator[Panel]:
    numbers = _numbers(value)
    if numbers is None or numbers.ndim != 2 or not numbers.size:
        raise MmmError(f'kind="heatmap" needs a model or a matrix, not {describe(value)}')
    rows, columns = (list(map(str, range(size))) for size in numbers.shape)
    if isinstance(value, Labelled) and value.is_table:
        columns = list(map(label, value.columns or ()))
        rows = list(map(label, names_of_rows(value.rows) or rows))
    yield charts.grid(numbers, rows, columns, ("row", "column"), "")
