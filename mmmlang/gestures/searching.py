"""Runs a pipeline that ends in `search`, which chooses the views that the earlier stages see."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.gestures.features import Steps, front_of, results_of
from mmmlang.gestures.photos import Photo
from mmmlang.gestures.stages.learning import learners
from mmmlang.gestures.stages.search import Found, Search
from mmmlang.gestures.stages.stage import Picture
from mmmlang.ir.arrays import Array, Floats, Ints
from mmmlang.values.output.progress import progress

Learned: TypeAlias = tuple[tuple[Any, ...], ...]  # by stage

_REVIEWED = 7  # photos of each class


class Searcher:
    def __init__(self, steps: Steps, learned: Learned, shape: tuple[int, ...]) -> None:
        self._search, self._learned = Search(**dict(steps[-1].settings)), learned
        self._blank = np.zeros(shape, np.float32)
        front = front_of(steps)
        # The views take the place of the copies that `scenes` made in training.
        first = max((at + 1 for at, step in enumerate(front) if step.name == "scenes"), default=0)
        self._view_steps = front[first:]
        self._later = list(zip(steps, learned, strict=True))[len(front) : -1]

    def _front(self, value: Any) -> Array:
        for step in self._view_steps:
            if (value := next(results_of(step, value), None)) is None:
                return self._blank
        return np.asarray(value)

    def _look(self, views: Sequence[Picture]) -> Array:
        values = np.array([self._front(view) for view in views], np.float32)
        for step, learned in self._later:
            if step.learns:
                values = learners[step.name](**dict(step.settings)).apply(learned, values)
            else:
                values = np.array([next(results_of(step, row)) for row in values])
        return values

    def found(self, photo: Photo) -> Found:
        rgb = photo.unreduced()
        try:
            return self._search.search(self._learned[-1], self._look, rgb)
        except (ValueError, TypeError, IndexError, AttributeError) as error:
            raise MmmError(f"what search() learned does not fit its input ({error})") from None

    def scores(self, photos: Sequence[Photo], classes: int) -> Floats:
        rows = []
        with progress("searching photos", len(photos)) as advance:
            for photo in photos:
                rows.append(self.found(photo).scores)
                advance("")
        if rows and len(rows[0]) != classes:
            raise MmmError("what search() learned does not fit the labels")
        return np.array(rows).reshape(len(photos), classes)

    def reviewed(self, photos: Sequence[Photo], codes: Ints) -> Learned:
        """What was learned, completed by trying it on some training photos of each class."""
        members = (np.flatnonzero(codes == code) for code in np.unique(codes))
        spread = (np.array_split(own, min(_REVIEWED, len(own))) for own in members)
        examples = [[photos[part[0]].pixels for part in parts] for parts in spread]
        last = self._search.reviewed(self._learned[-1], self._look, examples)
        return (*self._learned[:-1], last)


def searcher_of(steps: Steps, learned: Learned, shape: tuple[int, ...]) -> Searcher | None:
    """None for a pipeline that takes each photo as it comes."""
    return Searcher(steps, learned, shape) if steps[-1].name == "search" else None
