"""Stages that learn from the training photos. Their arrays have a first axis of photos."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np

from mmmlang import limits
from mmmlang.errors import MmmError
from mmmlang.gestures.stages.stage import Between
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Array, Ints

_MOST_CLUSTERED = 100_000  # a sample of this many vectors is plenty for a codebook
_BATCH = 256  # photos at a time, where each needs much working memory


class Lesson(NamedTuple):
    features: Array
    codes: Ints  # each photo's class
    labels: Alphabet
    rng: "np.random.Generator"
    symbols: int  # how many there are, if the features are symbols
    background: Array | None = None  # the features of copies that show no gesture
    examples: int = 1  # how many the features came from, not counting copies


learners: dict[str, Callable[..., "Learner"]] = {}


class Learner:
    """A subclass is a stage, named as the class is in lower case. Its fields are its settings."""

    gives: ClassVar[str | None]  # None for the kind that it was given

    def __init_subclass__(cls) -> None:
        learners[cls.__name__.lower()] = cls

    def takes(self) -> tuple[str, ...]:
        return ("vectors",)

    def learn(self, lesson: Lesson) -> tuple[Any, ...]:
        raise NotImplementedError

    def apply(self, learned: tuple[Any, ...], features: Array) -> Array:
        """A stage that gives a label returns photos x classes of scores."""
        raise NotImplementedError


def in_batches(work: Callable[[Array], Array], features: Array) -> Array:
    return np.concatenate(
        [work(features[at : at + _BATCH]) for at in range(0, len(features), _BATCH)]
    )


@dataclass
class Quantize(Learner):
    """Replaces a vector by the nearest of `clusters` k-means centres, shared by the classes."""

    gives = "symbols"
    clusters: Annotated[int, Between(1, 10_000)] = 800

    def learn(self, lesson: Lesson) -> tuple[Any, ...]:
        return tuple(self._codebook(scan, lesson.rng) for scan in lesson.features.swapaxes(0, 1))

    def _codebook(self, scan: Array, rng: "np.random.Generator") -> Array:
        from scipy.cluster.vq import kmeans2

        points = scan.reshape(-1, scan.shape[-1])
        points = points[rng.permutation(len(points))[:_MOST_CLUSTERED]]
        # Masked-out vectors are all alike, and equal centres would stay empty.
        distinct = {point.tobytes(): point for point in points}
        first = np.array(list(distinct.values())[: self.clusters])
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # an empty cluster
            return np.asarray(kmeans2(points, first, 10, minit="matrix")[0])

    def apply(self, learned: tuple[Any, ...], features: Array) -> Array:
        def nearest(batch: Array) -> Array:
            scans = zip(batch.swapaxes(0, 1), learned, strict=True)
            return np.stack([_nearest_centres(scan, centres) for scan, centres in scans], axis=1)

        return in_batches(nearest, features)


def _nearest_centres(scan: Array, centres: Array) -> Ints:
    """A photo at a time, so that its distances stay in the processor's cache."""
    halves, across = 0.5 * np.einsum("ij,ij->i", centres, centres), centres.T.copy()
    return np.array([(halves - vectors @ across).argmin(axis=1) for vectors in scan], np.int32)


@dataclass
class Lda(Learner):
    """Projects each vector onto the `dimensions` that best tell the classes and the steps apart.

    A vector is first joined to `context` neighbours on each side, `spacing` steps apart. The result
    has about unit variance within a class and step; `ridge` keeps that estimate stable.
    """

    gives = "vectors"
    dimensions: Annotated[int, Between(1, 1000)] = 64
    context: Annotated[int, Between(0, 8)] = 0
    spacing: Annotated[int, Between(1, 64)] = 1
    ridge: Annotated[float, Between(0.001, 100)] = 0.3

    def _joined(self, features: Array) -> Array:
        steps = features.shape[-2]
        shifts = self.spacing * np.arange(-self.context, self.context + 1)
        near = np.clip(np.arange(steps)[:, None] + shifts, 0, steps - 1)
        return features.take(near, axis=-2).reshape(*features.shape[:-1], -1)

    def learn(self, lesson: Lesson) -> tuple[Any, ...]:
        size = lesson.features.shape[-1] * (2 * self.context + 1)
        limits.DENSE.check(10 * size**2, "pool the vectors, as in rows(steps=16, cells=8)")
        features, codes = lesson.features, lesson.codes
        if lesson.background is not None:  # one more class to tell apart
            features = np.concatenate([features, lesson.background])
            codes = np.concatenate([codes, np.full(len(lesson.background), -1)])
        scans = features.swapaxes(0, 1)
        return (np.stack([self._projection(scan, codes, size) for scan in scans]),)

    def _projection(self, scan: Array, codes: Ints, size: int) -> Array:
        from scipy import linalg

        means, within = [], np.zeros((size, size))
        for code in np.unique(codes):
            joined = self._joined(scan[codes == code])
            means.append(joined.mean(axis=0))
            apart = (joined - means[-1]).reshape(-1, size)
            within += apart.T @ apart / len(apart)
        within /= len(means)
        within += self.ridge * (within.diagonal().mean() or 1.0) * np.eye(size)
        between = np.atleast_2d(np.cov(np.concatenate(means).T, bias=True))
        return np.asarray(linalg.eigh(between, within)[1][:, -self.dimensions :], np.float32)

    def apply(self, learned: tuple[Any, ...], features: Array) -> Array:
        return in_batches(lambda batch: self._joined(batch) @ learned[0], features)


@dataclass
class Nearest(Learner):
    """The commonest class among the `k` nearest training photos; on a tie, that of the nearest.

    The distance is Euclidean, or for symbols the number that differ. A score counts votes.
    """

    gives = "label"
    k: Annotated[int, Between(1, 1000)] = 1

    def takes(self) -> tuple[str, ...]:
        return ("layer", "band", "vectors", "symbols")

    def learn(self, lesson: Lesson) -> tuple[Any, ...]:
        if self.k > len(lesson.codes):
            raise MmmError(f"nearest() needs {self.k} training photos, but has {len(lesson.codes)}")
        votes = np.eye(len(lesson.labels), dtype=np.int8)[lesson.codes]
        return lesson.features.reshape(len(votes), -1), votes

    def apply(self, learned: tuple[Any, ...], features: Array) -> Array:
        from scipy.spatial.distance import cdist

        known, votes = learned

        def scores(batch: Array) -> Array:
            apart = cdist(batch, known, "hamming" if known.dtype.kind == "i" else "euclidean")
            # Photos as near as the kth all vote, so that their order decides nothing.
            near = apart <= np.partition(apart, self.k - 1)[:, self.k - 1, None]
            nearest = apart == apart.min(axis=1, keepdims=True)
            return np.asarray(near.astype(float) @ votes + 0.5 * (nearest @ (votes > 0)))

        return in_batches(scores, features.reshape(len(features), -1))
