"""The stage that finds the hand, by letting the class models choose among views of the photo."""

import warnings
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.gestures.stages.finding import clutter
from mmmlang.gestures.stages.finding.contest import Contest
from mmmlang.gestures.stages.finding.hunt import Hunt, Look
from mmmlang.gestures.stages.finding.poses import TURN, allowed_poses
from mmmlang.gestures.stages.finding.regions import Regions
from mmmlang.gestures.stages.finding.screen import Screen
from mmmlang.gestures.stages.finding.views import Pyramid, Window
from mmmlang.gestures.stages.learning import Learner, Lesson
from mmmlang.gestures.stages.stage import Between, Picture, Share
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Array, Floats, Ints
from mmmlang.models.classifier import ClassifierOptions, classes_of, fit_classes
from mmmlang.models.model import Untrained

_BACKGROUNDS = 3  # models, each of a cluster of the background views
_TRIALS = 30  # drawn faces, and as many rooms, that set the bars
_MARGIN = 0.45  # real faces score about this much more than drawn ones


class Found(NamedTuple):
    scores: Floats
    view: Picture  # the likeliest


class Knowledge(NamedTuple):
    usual: Array  # one number: the median log odds of a training view, which is a score of 1
    bars: Array  # by class: the score that faces and rooms seldom reach
    allowed: Array  # as `allowed_poses` gives it
    screen: Screen
    contest: Contest

    @classmethod
    def of(cls, learned: tuple[Any, ...]) -> "Knowledge":
        usual, bars, allowed, weights, offsets, *models = learned
        return cls(usual, bars, allowed, Screen(weights, offsets), Contest(*models))

    def arrays(self) -> tuple[Any, ...]:
        parts = self.usual, self.bars, self.allowed, *self.screen, *self.contest
        return tuple(map(np.ascontiguousarray, parts))

    def scores(self, features: Array) -> Floats:
        return np.asarray(self.contest.log_odds(features, len(self.bars)) / self.usual[0])


@dataclass
class Search(Learner):
    """Fits `model` to each class and to the background, and looks for the view that fits a class.

    It proposes up to `regions` places, and tries them mirrored and at up to `tilt` degrees, unless
    that makes one class look like another. A score is log odds against the background, scaled so
    that a usual training view has 1. With `reject` at 1, it must beat what drawn faces and rooms
    score; at 0, it must reach 1. `iterations` and `soften` are as in `classify`.
    """

    gives = "label"
    model: Untrained
    regions: Annotated[int, Between(1, 100)] = 8
    mirror: bool = True
    tilt: Annotated[float, Between(0, 90)] = 45
    iterations: Annotated[int, Between(0, 10_000)] = 2
    soften: Share = 0.15
    reject: Annotated[float, Between(0, 1000)] | None = 1

    def takes(self) -> tuple[str, ...]:
        if getattr(self.model, "emit", None) != "normal":
            raise MmmError("search() needs a normal HMM", hint='such as hmm(8, "normal")')
        return ("vectors",)

    def learn(self, lesson: Lesson) -> tuple[Any, ...]:
        if lesson.background is None:
            raise MmmError("search() has no background", hint="begin the pipeline with scenes()")
        classes, rng = len(lesson.labels), lesson.rng
        features = np.concatenate([lesson.features, lesson.background])
        codes = np.concatenate([lesson.codes, classes + _clusters(lesson.background, rng)])
        scans = features.swapaxes(0, 1)
        contest = Contest.of([self._models(scan, codes, rng) for scan in scans], self.soften)
        sample = lesson.features[rng.permutation(len(lesson.features))[:100]]
        usual = max(np.median(contest.log_odds(sample, classes).max(axis=1)), 1.0)
        screen = Screen.of(features, np.minimum(codes, classes))
        upright = np.array([[[1] * classes], [[0] * classes]])
        return Knowledge(np.array([usual]), np.zeros(classes), upright, screen, contest).arrays()

    def _models(self, scan: Array, codes: Ints, rng: "np.random.Generator") -> list[Any]:
        given = {"iterations": self.iterations, "restarts": 1, "smooth": 1, "any_variance": True}
        options = ClassifierOptions(seed=int(rng.integers(1 << 62)), for_models=given)
        names = Alphabet(tuple(range(codes.max() + 1)))
        data = classes_of(names, codes, list(scan))
        return list(fit_classes([self.model] * len(names), data, options).models.values())

    def apply(self, learned: tuple[Any, ...], features: Array) -> Array:
        """The scores of views as they are, with no search."""
        return Knowledge.of(learned).scores(features)

    def reviewed(
        self, learned: tuple[Any, ...], look: Look, examples: list[list[Array]]
    ) -> tuple[Any, ...]:
        known = Knowledge.of(learned)

        def score(photo: Pyramid, windows: list[Window]) -> Floats:
            return known.scores(look([photo.view(window) for window in windows]))

        allowed = allowed_poses(examples, int(self.tilt // TURN), score)
        allowed[1] *= self.mirror
        known = known._replace(allowed=allowed)
        unseen = range(clutter.DRAWINGS, clutter.DRAWINGS + _TRIALS)
        drawn = [draw(number) for draw in (clutter.face, clutter.room) for number in unseen]
        scores = [self._hunted(known, look, each, Regions(each)).scores for each in drawn]
        bars = np.clip(np.quantile(scores, 0.95, axis=0) + _MARGIN, 0, 0.7)
        return known._replace(bars=bars).arrays()

    def search(self, learned: tuple[Any, ...], look: Look, rgb: Array) -> Found:
        known, photo = Knowledge.of(learned), Pyramid(rgb)
        regions = Regions(photo)
        found = self._hunted(known, look, photo, regions)
        best = found.scores.argmax()
        least = -np.inf if self.reject is None else 1 - self.reject * (1 - known.bars[best])
        if found.scores[best] < least or regions.lacks_skin():
            found.scores[:] = -np.inf
        return found

    def _hunted(self, known: Knowledge, look: Look, photo: Pyramid, regions: Regions) -> Found:
        hunt = Hunt(photo, look, known.screen, known.allowed)
        finalists = hunt.finalists(regions.proposed(self.regions))
        scores = known.scores(np.array([each.features for each in finalists]))
        scores -= [each.costs for each in finalists]
        return Found(scores.max(axis=0), photo.view(finalists[scores.max(axis=1).argmax()].window))


def _clusters(features: Array, rng: "np.random.Generator") -> Ints:
    from scipy.cluster.vq import kmeans2

    rows = features.reshape(len(features), -1)
    first = rows[rng.permutation(len(rows))[:_BACKGROUNDS]]
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # an empty cluster
        return np.unique(kmeans2(rows, first, 5, minit="matrix")[1], return_inverse=True)[1]
