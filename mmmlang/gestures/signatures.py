"""The `classify` stage, and the signatures that the compiler checks every stage against."""

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, get_args, get_origin

import numpy as np

from mmmlang.errors import one_of
from mmmlang.gestures import stages as stage_files
from mmmlang.gestures.stages.learning import Learner, Lesson, learners
from mmmlang.gestures.stages.stage import Among, Between, Share, stages
from mmmlang.ir.arrays import Array, Floats
from mmmlang.ir.classifier import ClassifierIR
from mmmlang.ir.hidden.plain import HmmIR
from mmmlang.ir.pipeline import STAGES, StageType
from mmmlang.ir.signature import Check, Parameter, Signature
from mmmlang.models.classifier import Classifier, ClassifierOptions, classes_of, fit_classes
from mmmlang.models.kinds import model_of
from mmmlang.models.model import Untrained
from mmmlang.runtime.emissions.normal import NormalEmissions
from mmmlang.values.arguments import check_for, is_number, wrong
from mmmlang.values.shapes import Several

# A model of one example is too narrow: new examples' log odds may be this much lower.
_LENIENCE = 0.45


@dataclass
class Classify(Learner):
    """One copy of `model` for each class and scan. A score is a log-likelihood.

    `iterations` and `smooth` are as in `fit`. `soften` moves normal covariances that far toward
    the identity, which suits the result of `lda`. A photo gets no label if its best score is
    below the median in training by more than `reject` for each number in its features.

    If an earlier stage made decoys, one more copy learns those. A score is then the log odds
    against that background for each number, and `reject` is how far the best may fall below 0.
    """

    gives = "label"
    model: Untrained
    iterations: Annotated[int, Between(0, 10_000)] = 10
    smooth: Annotated[float, Between(0, 1000)] = 0.1
    soften: Share = 0
    reject: Annotated[float, Between(0, 1000)] | None = None

    def takes(self) -> tuple[str, ...]:
        return ("vectors",) if getattr(self.model, "emit", None) == "normal" else ("symbols",)

    def learn(self, lesson: Lesson) -> tuple[Any, ...]:
        given: dict[str, Any] = {"iterations": self.iterations, "restarts": 1}
        given |= {"smooth": self.smooth, "symbols": list(range(lesson.symbols)) or None}
        given |= {"any_variance": self.model.is_hidden}
        # How many photos were taken of a gesture says nothing of how often it will be shown.
        seed = int(lesson.rng.integers(1 << 62))
        options = ClassifierOptions(seed=seed, prior="equal", for_models=given)
        templates, classifiers = [self.model] * len(lesson.labels), []
        for scan in lesson.features.swapaxes(0, 1):
            ir = fit_classes(
                templates, classes_of(lesson.labels, lesson.codes, list(scan)), options
            ).ir
            classifiers.append(replace(ir, models=tuple(map(self._softened, ir.models))))
        if lesson.background is not None:
            scans = lesson.background.swapaxes(0, 1)
            own = self.model.options_from(given | {"seed": seed})
            fitted: list[Any] = [self.model.fitted(Several(scan), own) for scan in scans]
            lowest = -_LENIENCE * len(lesson.labels) / lesson.examples
            return (np.array([lowest]), *classifiers, *(self._softened(each.ir) for each in fitted))
        usual = 0.0
        if self.reject is not None:
            sample = lesson.features[lesson.rng.permutation(len(lesson.features))[:500]]
            usual = float(np.median(_scores(classifiers, sample).max(axis=1)))
        return (np.array([usual]), *classifiers)

    def _softened(self, model: Any) -> Any:
        if not isinstance(model, HmmIR) or not isinstance(model.emissions, NormalEmissions):
            return model
        variances = model.emissions.variances
        unit = np.eye(variances.shape[-1]) if variances.ndim == 3 else 1.0
        variances = (1 - self.soften) * variances + self.soften * unit
        return replace(model, emissions=replace(model.emissions, variances=variances))

    def apply(self, learned: tuple[Any, ...], features: Array) -> Array:
        usual, scans = learned[0], features.swapaxes(0, 1)
        classifiers, backgrounds = learned[1 : 1 + len(scans)], learned[1 + len(scans) :]
        scores = _scores(classifiers, features)
        for ir, scan in zip(backgrounds, scans, strict=False):
            scores -= model_of(ir).scores(Several(scan), 0).log_likelihood[:, None]
        numbers = features[0].size
        if backgrounds:
            scores, numbers = scores / numbers, 1
        if self.reject is not None:
            scores[scores.max(axis=1) < usual[0] - self.reject * numbers] = -np.inf
        return scores


def _scores(classifiers: Sequence[ClassifierIR], features: Array) -> Floats:
    scans = zip(classifiers, features.swapaxes(0, 1), strict=True)
    return np.asarray(sum(Classifier(ir).class_scores(scan)[0] for ir, scan in scans))


def _check(annotation: Any) -> Check:
    """A setting's check. Those that verbs also use come from `check_for`."""
    kind, *rest = get_args(annotation) or (None,)
    if rest == [type(None)]:
        inner = _check(kind)
        return lambda value, name: None if value is None else inner(value, name)

    def check(value: Any, name: str) -> Any:
        match rest[0]:
            case Between(least, most):
                if (
                    not is_number(value)
                    or not least <= value <= most
                    or (kind is int and value % 1)
                ):
                    noun = "a whole number" if kind is int else "a number"
                    raise wrong(name, f"{noun} from {least:,} to {most:,}", value)
            case Among(choices):
                if value not in choices():
                    raise wrong(name, "a known name", value, one_of(str(value), choices()))
        return kind(value)

    found = check if get_origin(annotation) is Annotated else check_for(annotation)
    assert found is not None, f"a stage's setting cannot be {annotation}"
    return found


def _enter(name: str, function: Callable[..., Any], inputs: int, *rest: Any) -> None:
    """The first `inputs` parameters of `function` are not settings."""
    settings = list(inspect.signature(function).parameters.values())[inputs:]
    parameters = (
        Parameter(p.name, p.default is p.empty, False, _check(p.annotation)) for p in settings
    )
    defaults = {p.name: p.default for p in settings if p.default is not p.empty}
    STAGES[name] = StageType(Signature(name, tuple(parameters)), defaults, *rest)


def enter_stages() -> None:
    for module in pkgutil.iter_modules(stage_files.__path__):
        importlib.import_module(f"{stage_files.__name__}.{module.name}")
    for name, (function, takes, gives, copies, _) in stages.items():
        _enter(name, function, 1 + copies, lambda _, takes=takes: takes, gives, False)
    for name, make in learners.items():
        gives = vars(make)["gives"]
        _enter(name, make, 0, lambda settings, make=make: make(**settings).takes(), gives, True)
