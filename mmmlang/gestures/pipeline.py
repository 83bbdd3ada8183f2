"""Pipelines as users hold them, before and after fitting."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.gestures.channels import channels_in
from mmmlang.gestures.examples import Example, Examples, examples_of, own_labels, words_for
from mmmlang.gestures.features import (
    NOBODY,
    Features,
    Steps,
    features_of,
    front_of,
    odd_size,
    results_of,
)
from mmmlang.gestures.photos import BgrWatch, Photos
from mmmlang.gestures.recordings import Recordings
from mmmlang.gestures.searching import searcher_of
from mmmlang.gestures.stages.learning import Lesson, in_batches, learners
from mmmlang.gestures.stages.stage import stages
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Array, Floats, Ints
from mmmlang.ir.pipeline import PipelineIR, RecogniserIR, Step, steps_of
from mmmlang.ir.values import Value
from mmmlang.models.kinds import holds
from mmmlang.models.labels.labelling import Labeller, label_codes
from mmmlang.models.model import Weighted
from mmmlang.runtime.execution.side_by_side import (
    Work,
    keeper,
    side_by_side,
)
from mmmlang.values.output.progress import progress
from mmmlang.values.plain import plain_value
from mmmlang.values.record import Record
from mmmlang.values.seeds import generator


@dataclass(frozen=True, kw_only=True)
class PipelineOptions:
    seed: int | None = None
    labels: Any = None


@holds("pipeline")
class Pipeline(Weighted[PipelineIR]):
    fit_options = PipelineOptions
    noun_in_fit = "a pipeline, whose stages hold their settings"
    noun = "an unfitted pipeline"

    @property
    def settings(self) -> Record:
        """Each parameter's value."""
        return Record(self.ir.parameters)

    def __call__(self, /, **parameters: Any) -> "Pipeline":
        plain = {
            k: plain_value(v) if isinstance(v, np.generic) else v for k, v in parameters.items()
        }
        steps_of(varied := self.ir.varied(plain))
        return Pipeline(varied)

    def cannot(self, verb: str) -> MmmError:
        error = super().cannot(verb)
        if verb in ("predict", "evaluate"):
            data = "recordings" if self.ir.reads_recordings else "photos"
            error.hint = f"fit it first, and use what fit returns: {self.ir.name} |> fit({data})"
        return error

    def examples(self, data: Any) -> tuple[Examples, bool]:
        """Its photos or recordings, and whether the data was a single one."""
        return examples_of(self.ir, data)

    def fitted(self, data: Any, options: PipelineOptions) -> "Recogniser":
        course = Course([self.ir], self.examples(data)[0], options.labels, options.seed)
        return course.fitted(self.ir)


def applied(step: Step, learned: tuple[Any, ...], features: Features) -> Features:
    """One of the stages from the first that learns onward, on all examples at once."""
    began, values = time.perf_counter(), features.values
    if len(values) and step.learns:
        try:
            values = learners[step.name](**dict(step.settings)).apply(learned, values)
        except (ValueError, TypeError, IndexError, AttributeError) as error:
            raise MmmError(f"what {step.name}() learned does not fit its input ({error})") from None
    elif len(values) and stages[step.name].stacks:
        values = in_batches(partial(stages[step.name].function, **dict(step.settings)), values)
    elif len(values):
        values = np.array([next(results_of(step, row)) for row in values])
    return Features(values, features.owners, features.seconds + time.perf_counter() - began)


def _taught(
    codes: Ints, labels: Alphabet, seed: int, features: Features, steps: Steps
) -> tuple[tuple[Any, ...], Features]:
    """What the last of `steps` learns from the features before it, and then what it gives."""
    step, (values, owners, seconds) = steps[-1], features
    began, learned = time.perf_counter(), tuple[Any, ...]()
    if step.learns:
        symbols = dict(steps[-2].settings).get("clusters", 0)
        lesson = Lesson(values, codes[owners], labels, np.random.default_rng(seed), symbols)
        lesson = lesson._replace(examples=len(codes))
        if (empty := owners == NOBODY).any():
            lesson = lesson._replace(
                features=values[~empty], codes=lesson.codes[~empty], background=values[empty]
            )
        learned = learners[step.name](**dict(step.settings)).learn(lesson)
        # As a file gives them back. BLAS rounds differently on another layout.
        learned = tuple(
            np.ascontiguousarray(part) if isinstance(part, np.ndarray) else part for part in learned
        )
    features = Features(values, owners, seconds + time.perf_counter() - began)
    if step.gives == "label":
        return learned, features._replace(values=values[:0])
    return learned, applied(step, learned, features)


class Course:
    """Fits pipelines to the same examples. Stages that they begin alike with are run once."""

    def __init__(
        self, pipelines: Sequence[PipelineIR], photos: Examples, labels: Any, seed: int | None
    ) -> None:
        if not photos:
            raise MmmError(f"there are no {words_for(photos).example}s to learn from")
        self.channels = channels_in(photos) if isinstance(photos, Recordings) else None
        if self.channels is not None:
            photos = examples_of(pipelines[0], photos, self.channels)[0]
        labels = own_labels(photos) if labels is None else labels
        self.labels, self._codes = label_codes(labels, len(photos))
        if len(self.labels) < 2:
            raise MmmError(f"a pipeline needs two classes or more, and there is only {labels[0]!r}")
        self._photos, self._seed = photos, int(generator(seed).integers(1 << 62))
        fronts = [front_of(steps_of(pipeline)) for pipeline in pipelines]
        self.features = features_of(fronts, photos, self._codes, self._seed)
        for front in fronts:
            owners = self.features[front].owners
            self._require_gestures(self._codes[owners[owners != NOBODY]])
        self._learned: dict[Steps, tuple[Any, ...]] = {}
        self._learn_all([steps_of(pipeline) for pipeline in pipelines])

    def fitted(self, pipeline: PipelineIR) -> "Recogniser":
        steps = steps_of(pipeline)
        front = front_of(steps)
        values, owners, _ = self.features[front]
        learned = tuple(self._learned.get(steps[: end + 1], ()) for end in range(len(steps)))
        searcher = searcher_of(steps, learned, values.shape[1:])
        if searcher and isinstance(self._photos, Photos):
            learned = searcher.reviewed(self._photos, self._codes)
        skipped = self._photos.pick(np.setdiff1d(np.arange(len(self._photos)), owners).tolist())
        ir = RecogniserIR(pipeline, self.labels, values.shape[1:], learned, self.channels)
        return Recogniser(ir, skipped, self.features[steps].seconds)

    def _require_gestures(self, codes: Ints) -> None:
        for code in np.setdiff1d(self._codes, codes)[:1]:
            example, gesture, _ = words_for(self._photos)
            hint = f"trace(pipeline, {example}) shows the stage that finds nothing"
            label = self.labels.values[code]
            raise MmmError(f"no {gesture} was found in any {example} of {label!r}", hint=hint)

    def _learn_all(self, pipelines: list[Steps]) -> None:
        """In rounds: the stages whose input is ready are run side by side."""
        starts = (steps[:end] for steps in pipelines for end in range(len(steps), 0, -1))
        left = {steps: None for steps in starts if len(steps) > len(front_of(steps))}
        work = partial(_taught, self._codes, self.labels, self._seed)
        with progress("learning each stage", len(left)) as advance:
            while left:
                ready = [steps for steps in left if steps[:-1] in self.features]
                seconds = 2e-7 * sum(self.features[steps[:-1]].values.size for steps in ready)
                seconds += 0.05 * len(ready)
                keep = keeper(len(ready), seconds)
                inputs = {steps: keep(self.features[steps]) for steps in {s[:-1] for s in ready}}
                results = side_by_side(
                    Work.PORTABLE, work, ready, seconds, [inputs[s[:-1]] for s in ready]
                )
                for result, steps in zip(results, ready, strict=True):
                    self._learned[steps], self.features[steps] = result
                    del left[steps]
                    advance(steps[-1].name)


@holds("recogniser")
class Recogniser(Labeller, Weighted[RecogniserIR]):
    fit_options, noun_in_fit = PipelineOptions, Pipeline.noun_in_fit
    noun = "a fitted pipeline"

    def __init__(
        self, ir: RecogniserIR, skipped: Examples | None = None, seconds: float | None = None
    ) -> None:
        super().__init__(ir)
        self.label_alphabet: Alphabet = ir.labels
        self._skipped, self._seconds = skipped, seconds
        self._bgr_watch = BgrWatch()
        self.searcher = searcher_of(steps_of(ir.pipeline), ir.learned, ir.shape)

    @property
    def labels(self) -> list[Value]:
        return list(self.ir.labels.values)

    @property
    def pipeline(self) -> Pipeline:
        """The pipeline that was fitted."""
        return Pipeline(self.ir.pipeline)

    @property
    def skipped(self) -> Examples | None:
        """The training examples that showed no gesture, or none for a model that was loaded."""
        return self._skipped

    @property
    def seconds(self) -> float | None:
        """How long fitting took, or none for a model that was loaded."""
        return self._seconds

    def fitted(self, data: Any, options: PipelineOptions) -> "Recogniser":
        return self.pipeline.fitted(data, options)

    def examples(self, data: Any) -> tuple[Examples, bool]:
        """Its photos or recordings, and whether the data was a single one."""
        return examples_of(self.ir.pipeline, data, self.ir.channels)

    def own_labels(self, data: Any) -> Any:
        return own_labels(self.examples(data)[0])

    def class_scores(self, data: Any) -> tuple[Floats, bool]:
        photos, single = self.examples(data)
        scores = self._scores(photos)
        if isinstance(photos, Photos):
            self._bgr_watch.check(photos, scores, self._scores)
        return scores, single

    def _scores(self, photos: Sequence[Any]) -> Floats:
        if self.searcher:
            return self.searcher.scores(photos, len(self.label_alphabet))
        return self.continued(photos, features_of([front_of(steps_of(self.ir.pipeline))], photos))

    def continued(self, photos: Sequence[Example], known: dict[Steps, Features]) -> Array:
        """The scores, from the features that are `known` already. It adds the later ones."""
        steps = steps_of(self.ir.pipeline)
        front = front_of(steps)
        values, owners, _ = known[front]
        if len(values) and values.shape[1:] != self.ir.shape:
            raise odd_size(photos[owners[0]])
        for at in range(len(front), len(steps)):
            if steps[: at + 1] not in known:
                known[steps[: at + 1]] = applied(steps[at], self.ir.learned[at], known[steps[:at]])
        scores = np.full((len(photos), len(self.label_alphabet)), -np.inf)
        if len(owners):
            if known[steps].values.shape != (len(owners), len(self.label_alphabet)):
                raise MmmError(f"what {steps[-1].name}() learned does not fit the labels")
            scores[owners] = known[steps].values
        return scores
