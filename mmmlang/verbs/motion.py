"""Recognising gestures that move."""

import os
from typing import Any

from mmmlang.errors import MmmError
from mmmlang.gestures.pipeline import Recogniser
from mmmlang.gestures.recordings import Recording, Recordings, recordings_of
from mmmlang.gestures.spotting import Spotter, table_of_gestures
from mmmlang.models.labels.labelling import label_codes
from mmmlang.models.model import Model
from mmmlang.registry import verb
from mmmlang.values.arguments import Items, wrong
from mmmlang.verbs.reading import read


def _read_if_path(data: Any) -> Any:
    return read(data) if isinstance(data, str | os.PathLike) else data


@verb
def recordings(data: Any, *, labels: Items | None = None) -> Recordings:
    """Recordings of movement with their labels, to `split` by class or to `sweep` over.

    `data` is a folder with a subfolder of files for each class, the result of `group`, or a list
    of tables or arrays. Each recording has a row for each step. Without `labels`, its label is its
    subfolder, or what it has in a column named "label".

    >>> recordings([{x: [0, 1, 0]}, {x: [1, 0, 0, 1]}], labels=["up", "down"])
    2 recordings: up 1, down 1
    """
    found = recordings_of(_read_if_path(data))[0]
    if labels is None:
        return found
    names, codes = label_codes(labels, len(found))
    return Recordings(
        Recording(each.values, each.columns, names.values[code], each.name)
        for each, code in zip(found, codes, strict=True)
    )


@verb
def spot(model: Model, recording: Any = None, *, least: float = 0.02) -> Any:
    """The gestures in a continuous recording: a table of `start`, `end`, `label` and `score`.

    `model` is a fitted `motion`. A gesture is the rows `start:end`. A lower `least` score finds
    more gestures, and more false ones.

    Without a recording it gives a spotter. From Python, call that with each row or batch of rows
    as it arrives, and with nothing at the end. Each call gives the gestures that are now certain.
    """
    if not isinstance(model, Recogniser):
        hint = "give it the result of motion |> fit(recordings)"
        raise MmmError(f"spot() needs a fitted pipeline, not {model.noun}", hint=hint)
    spotter = Spotter(model, least)
    if recording is None:
        return spotter
    found, single = model.examples(_read_if_path(recording))
    if not single:
        raise wrong("recording", "one recording", found, "spot each of them in a loop")
    return table_of_gestures(spotter.took(found[0]) + spotter.ended())
