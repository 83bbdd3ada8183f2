"""What each stage of a pipeline makes of one photo or recording."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mmmlang.gestures.channels import channels_in, movement_in
from mmmlang.gestures.examples import Example, words_for
from mmmlang.gestures.features import Features, first_value, front_of, results_of
from mmmlang.gestures.photos import Photo
from mmmlang.gestures.pipeline import Pipeline, Recogniser
from mmmlang.gestures.recordings import Recording, Recordings
from mmmlang.gestures.stages.stage import Picture
from mmmlang.ir.arrays import Array
from mmmlang.ir.pipeline import steps_of
from mmmlang.models.labels.labelling import winners
from mmmlang.values.display import abridged, show
from mmmlang.values.fields import HasFields
from mmmlang.values.record import Record
from mmmlang.values.table import ShownAsTable, Table


@dataclass(frozen=True, repr=False, eq=False)
class Traced(HasFields):
    noun = "a stage's result"
    stage: str
    kind: str
    value: Any
    picture: Array | None  # to look at: colours, or one number for each pixel
    note: str = ""  # in place of a value

    def __repr__(self) -> str:
        return f"{self.stage}: {self.kind} {self.note or _summary(self.value)}"


class Trace(ShownAsTable, Sequence[Traced]):
    """`trace[2]` and `trace.skin` are both one stage's result."""

    noun = "a trace"

    def __init__(self, results: list[Traced], label: Any = None) -> None:
        self._results, self._label = results, label

    @property
    def label(self) -> Any:
        return self._label

    def field_names(self) -> list[str]:
        return [*super().field_names(), *dict.fromkeys(each.stage for each in self._results)]

    def __getattr__(self, name: str) -> Traced:
        for each in () if name.startswith("_") else reversed(self._results):
            if each.stage == name:
                return each
        raise AttributeError(name) if name.startswith("_") else self.no_field(name)

    def __len__(self) -> int:
        return len(self._results)

    def __getitem__(self, key: Any) -> Any:
        return self._results[key]

    def to_pandas(self) -> Any:
        """Each stage's whole value, where the table only describes it."""
        frame = super().to_pandas().set_axis(["stage", "kind", "value"], axis=1)
        return frame.assign(value=Table({"value": [r.value for r in self]}).to_pandas().value)

    def as_table(self) -> Table:
        results = [
            show(self.label) if r.kind == "label" else r.note or _summary(r.value) for r in self
        ]
        names, kinds = [r.stage for r in self], [r.kind for r in self]
        return Table({"stage": names, "gives": kinds, "result": results})


def _summary(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return " x ".join(map(str, value.shape))
    return abridged(value, 200)


def _traced(stage: str, kind: str, value: Any) -> Traced:
    if isinstance(value, Picture):
        picture = (value.rgb * value.mask[..., None]).round().astype(np.uint8)
        return Traced(
            stage, kind, value.rgb if kind == "image" else value.mask.astype(float), picture
        )
    if kind == "band":
        return Traced(stage, kind, value, value.sum(axis=0))
    if kind == "vectors":
        return Traced(stage, kind, value, np.concatenate(value).T)
    return Traced(stage, kind, value, value if kind == "layer" else None)


def trace_of(model: Pipeline | Recogniser, photo: Example) -> Trace:
    steps = steps_of(model.ir if isinstance(model, Pipeline) else model.ir.pipeline)
    front = front_of(steps)
    if isinstance(model, Pipeline) and isinstance(photo, Recording):
        photo = movement_in(photo, channels_in(Recordings([photo])))
    value, words = first_value(photo), words_for(photo)
    results = [
        _traced(words.example, "recording" if isinstance(photo, Recording) else "image", value)
    ]
    searcher = model.searcher if isinstance(model, Recogniser) else None
    found = searcher.found(photo) if searcher and isinstance(photo, Photo) else None
    for step in front:
        if found and step.name == "scenes":
            value = found.view
        if (value := next(results_of(step, value), None)) is None:
            return Trace(
                [*results, Traced(step.name, "nothing", None, None, f"no {words.gesture} found")]
            )
        results.append(_traced(step.name, step.gives, value))
    if isinstance(model, Pipeline):
        return Trace(results)
    known = {front: Features(value[None].astype(np.float32), np.zeros(1, np.int64), 0.0)}
    scores = model.continued([photo], known)
    scores = found.scores[None] if found else scores
    for at in range(len(front), len(steps) - 1):
        results.append(_traced(steps[at].name, steps[at].gives, known[steps[: at + 1]].values[0]))
    by_label = Record(zip(model.labels, scores[0].tolist(), strict=True))
    best = int(winners(scores)[0])
    results.append(_traced(steps[-1].name, "label", by_label))
    return Trace(results, model.labels[best] if best >= 0 else None)
