"""Pictures of pipelines, their sweeps and traces, photos and recordings."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mmmlang.gestures.photos import Photo, Photos
from mmmlang.gestures.pipeline import Pipeline, Recogniser
from mmmlang.gestures.recordings import Recording, Recordings
from mmmlang.gestures.sweeps import Sweep
from mmmlang.gestures.traces import Trace, Traced
from mmmlang.ir.arrays import Array
from mmmlang.pictures import charts
from mmmlang.pictures.diagrams import label, stages_of
from mmmlang.pictures.figure import Panel
from mmmlang.pictures.state_diagram import flow

DRAWN = (Pipeline, Recogniser, Sweep, Trace, Traced, Photo, Photos, Recording, Recordings)


def pipeline_panels(x: Any) -> Iterator[Panel]:
    if isinstance(x, Sweep):
        yield from _sweep(x)
    elif isinstance(x, Trace):
        yield from (_stage(each, x.label) for each in x)
    elif isinstance(x, Traced):
        yield _stage(x, None)
    elif isinstance(x, Photo | Photos):
        for photo in [x] if isinstance(x, Photo) else x:
            yield charts.picture(photo.pixels, label(photo.label) if photo.label else "")
    elif isinstance(x, Recording | Recordings):
        for own in [x] if isinstance(x, Recording) else x:
            yield _signal(own.values, own.columns, "" if own.label is None else label(own.label))
    else:
        yield flow(stages_of(x), x.title())


def _signal(values: Array, names: list[str], title: str) -> Panel:
    names = names or [f"channel {at + 1}" for at in range(values.shape[1])]
    steps = np.arange(len(values))
    lines = [(label(name), steps, own) for name, own in zip(names, values.T, strict=True)]
    return charts.curves(lines, ("step", ""), title)


def _sweep(sweep: Sweep) -> Iterator[Panel]:
    accuracy = np.array(sweep["accuracy"])
    if not sweep.grid:
        for name in sweep.varied:
            rows = [row for row, own in enumerate(sweep["parameter"]) if own == name]
            yield charts.accuracies([label(sweep[row].value) for row in rows], accuracy[rows], name)
        return
    *outer, inner = sweep.varied
    across = list(map(label, sweep[inner]))
    if not outer:
        yield charts.accuracies(across, accuracy, inner)
        return
    down = [", ".join(label(row[name]) for name in outer) for row in sweep]
    rows_named, columns = list(dict.fromkeys(down)), list(dict.fromkeys(across))
    cells = np.zeros((len(rows_named), len(columns)))
    cells[list(map(rows_named.index, down)), list(map(columns.index, across))] = accuracy
    yield charts.grid(cells, rows_named, columns, (", ".join(outer), inner), "accuracy")


def _stage(result: Traced, answer: Any) -> Panel:
    if result.kind == "label":
        title = result.stage if answer is None else f"{result.stage}: {label(answer)}"
        scores = np.array(list(result.value.values()))
        return charts.dots(list(map(label, result.value)), scores, title, "score")
    if result.kind == "nothing":
        return charts.picture(np.zeros((1, 1)), result.stage, result.note)
    if result.kind in ("recording", "signal"):
        return _signal(result.value, [], result.stage)
    caption = f"{result.kind}, {' x '.join(map(str, result.value.shape))}"
    if result.picture is None:
        return charts.scans(result.value, result.stage, caption)
    return charts.picture(result.picture, result.stage, caption)
