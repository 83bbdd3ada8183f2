"""Takes examples through the stages that come before any learning. No photo is kept."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.formats.files import require_files
from mmmlang.gestures.examples import Example
from mmmlang.gestures.photos import Photo
from mmmlang.gestures.signatures import enter_stages
from mmmlang.gestures.stages.stage import Background, Training, stages, unmasked
from mmmlang.ir.arrays import Array, Ints
from mmmlang.ir.pipeline import Step
from mmmlang.limits import Limit
from mmmlang.runtime.execution.side_by_side import (
    Work,
    side_by_side,
)
from mmmlang.values.output.progress import progress

enter_stages()  # here, since a worker imports nothing else of the language

FEATURES = Limit(1_000_000_000, "numbers in the features of a pipeline")

NOBODY = -1  # the owner of a copy that shows only background

_PHOTOS_IN_A_JOB, _RECORDINGS_IN_A_JOB = 4, 256

Steps: TypeAlias = tuple[Step, ...]


class Features(NamedTuple):
    values: Array  # a row for each photo that showed a hand, or for each of its copies
    owners: Ints  # the photo that each row came from, or NOBODY
    seconds: float  # what they took, counting any stages shared with other pipelines


def front_of(steps: Steps) -> Steps:
    return tuple(takewhile(lambda step: not step.learns, steps))


def first_value(example: Example) -> Any:
    """What the first stage is given."""
    return unmasked(example.pixels) if isinstance(example, Photo) else example.values


def results_of(step: Step, value: Any, training: Training | None = None) -> Iterator[Any]:
    """One result; or none if there is no hand; or in training, perhaps many."""
    function = stages[step.name].function
    if stages[step.name].copies:
        yield from function(value, training, **dict(step.settings)) if training else [value]
    elif (result := function(value, **dict(step.settings))) is not None:
        yield result


class _Branch:
    """The pipelines that begin with the same steps, which are therefore run once for them all."""

    def __init__(self) -> None:
        self.next: dict[Step, _Branch] = {}
        self.rows: list[Array] | None = None  # kept only where a pipeline's front ends
        self.owners: list[int] = []
        self.seconds = 0.0

    def along(self, steps: Steps) -> list["_Branch"]:
        branches = [self]
        for step in steps:
            branches.append(branches[-1].next.setdefault(step, _Branch()))
        return branches

    def keep(self, row: Array, owner: int) -> None:
        self.rows = self.rows or []
        FEATURES.check(len(self.rows) * row.size, "use fewer copies or a smaller size")
        self.rows.append(row.astype(np.float32, copy=False))
        self.owners.append(owner)

    def take(self, results: Iterable[Any], source: int, seed: int, class_size: int) -> None:
        began = time.perf_counter()
        for result in results:
            self.seconds += time.perf_counter() - began
            owner = source
            if isinstance(result, Background):
                result, owner = result.value, NOBODY
            if self.rows is not None:
                self.keep(result, owner)
            for step, branch in self.next.items():
                training = None
                if class_size and stages[step.name].copies:
                    rng = np.random.default_rng([seed, max(owner, 0)])
                    training = Training(rng, class_size)
                branch.take(results_of(step, result, training), owner, seed, class_size)
            began = time.perf_counter()


def _features_in(
    fronts: Sequence[Steps], seed: int, batch: list[tuple[int, Example, int]]
) -> list[tuple[list[Array], list[int], float]]:
    """Takes photos, each with its number and its class's size. Gives a part of each front."""
    root = _Branch()
    routes = [root.along(front) for front in fronts]
    for route in routes:
        route[-1].rows = []
    for owner, photo, class_size in batch:
        root.take(map(first_value, [photo]), owner, seed, class_size)
    return [(r[-1].rows or [], r[-1].owners, sum(branch.seconds for branch in r)) for r in routes]


def features_of(
    fronts: Iterable[Steps], photos: Sequence[Example], codes: Ints | None = None, seed: int = 0
) -> dict[Steps, Features]:
    """`codes`, the photos' classes, are given in training only."""
    for path in filter(None, (photo.path for photo in photos if isinstance(photo, Photo))):
        require_files(Path(path))  # a worker does not know whether this script may use files
    gathered = {front: _Branch() for front in fronts}
    sizes = [0] * len(photos) if codes is None else np.bincount(codes)[codes].tolist()
    numbered = list(zip(range(len(photos)), photos, sizes, strict=True))
    are_photos = not photos or isinstance(photos[0], Photo)
    size = _PHOTOS_IN_A_JOB if are_photos else _RECORDINGS_IN_A_JOB
    batches = [numbered[at : at + size] for at in range(0, len(photos), size)]
    work = partial(_features_in, list(gathered), seed)
    with progress("reading photos" if are_photos else "resampling", len(photos)) as advance:
        results = side_by_side(Work.PYTHON, work, batches)
        for parts, batch in zip(results, batches, strict=True):
            for branch, (rows, owners, seconds) in zip(gathered.values(), parts, strict=True):
                for row, owner in zip(rows, owners, strict=True):
                    branch.keep(row, owner)
                branch.seconds += seconds
            for _ in batch:
                advance("")
    return {front: _stacked(gathered.pop(front), photos) for front in list(gathered)}


def _stacked(branch: _Branch, photos: Sequence[Example]) -> Features:
    rows, owners = branch.rows or [], branch.owners
    if len(shapes := Counter(row.shape for row in rows)) > 1:
        usual = shapes.most_common(1)[0][0]
        raise odd_size(
            photos[next(o for o, r in zip(owners, rows, strict=True) if r.shape != usual)]
        )
    return Features(np.array(rows, np.float32), np.array(owners, np.int64), branch.seconds)


def odd_size(photo: Example) -> MmmError:
    hint = "begin the pipeline with resize(width, height)"
    return MmmError(f"{photo} differs in size from the other photos", hint=hint)
