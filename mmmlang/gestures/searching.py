"""Pipelines whose last stage chooses which views of a photo the earlier stages see."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np

from mmmlang.gestures.features import Steps, results_of
from mmmlang.gestures.photos import Photo
from mmmlang.gestures.stages.learning import learners
from mmmlang.gestures.stages.stage import Picture
from mmmlang.ir.arrays import Array, Floats, Ints

Learned: TypeAlias = tuple[Any, ...]
Look: TypeAlias = Callable[[Sequence[Picture]], Array]


@runtime_checkable
class Searcher(Protocol):
    def search(self, learned: Learned, look: Look, rgb: Array) -> Floats:
        """Each class's score for one photo. `look` gives the features of some views."""

    def reviewed(self, learned: Learned, look: Look, examples: list[list[Array]]) -> Learned:
        """What was learned, corrected by trying it on some training photos of each class."""


class Search:
    def __init__(self, searcher: Searcher, steps: Steps, learned: tuple[Learned, ...]) -> None:
        self._searcher, self._steps, self._learned = searcher, steps, learned

    def _look(self, views: Sequence[Picture]) -> Array:
        values: Any = views
        for step, learned in zip(self._steps[:-1], self._learned, strict=False):
            if step.learns:
                learner = learners[step.name](**dict(step.settings))
                values = learner.apply(learned, np.asarray(values, np.float32))
            else:
                values = [next(results_of(step, value)) for value in values]
        return np.asarray(values, np.float32)

    def scores(self, photos: Sequence[Photo]) -> Floats:
        learned = self._learned[-1]
        return np.array([self._searcher.search(learned, self._look, p.pixels) for p in photos])

    def reviewed(self, photos: Sequence[Photo], codes: Ints) -> tuple[Learned, ...]:
        members = (np.flatnonzero(codes == code) for code in np.unique(codes))
        examples = [[photos[at].pixels for at in own] for own in members]
        last = self._searcher.reviewed(self._learned[-1], self._look, examples)
        return (*self._learned[:-1], last)


def search_in(steps: Steps, learned: tuple[Learned, ...]) -> Search | None:
    """None for a pipeline that takes each photo as it comes."""
    last = learners[steps[-1].name](**dict(steps[-1].settings))
    return Search(last, steps, learned) if isinstance(last, Searcher) else None
