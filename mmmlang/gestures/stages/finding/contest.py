"""The class models and the background model, packed into arrays to score a few views at once.

Scoring them one by one, as `classify` does, would take most of the time that a frame has.
"""

from typing import Any, NamedTuple

import numpy as np

from mmmlang.ir.arrays import Array, Floats
from mmmlang.runtime.execution.jit import compiled, lean

_LEAST_LOG = -600  # a state this far behind the best keeps a chance above zero


class Contest(NamedTuple):
    """Each array is scans x models first. The last models are the background's."""

    start: Array  # x states
    transitions: Array  # x states x states
    whitening: Array  # x states x numbers x numbers: makes a state's covariance the identity
    centres: Array  # x states x numbers: the means, whitened
    heights: Array  # x states: the log density at the mean, but for a constant

    @classmethod
    def of(cls, models: list[list[Any]], soften: float) -> "Contest":
        """From normal HMMs. `soften` moves their covariances that far toward the identity."""

        def stacked(part: Any) -> Array:
            return np.array([[part(model) for model in scan] for scan in models])

        means = stacked(lambda model: model.emissions["means"])
        variances, unit = (
            stacked(lambda model: model.emissions["variances"]),
            np.eye(means.shape[-1]),
        )
        variances = variances if variances.ndim > means.ndim else variances[..., None] * unit
        whitening = np.linalg.inv(np.linalg.cholesky((1 - soften) * variances + soften * unit))
        return cls(
            stacked(lambda model: model.start),
            stacked(lambda model: np.asarray(model.transitions)),
            whitening.astype(np.float32),
            (whitening @ means[..., None])[..., 0].astype(np.float32),
            np.log(np.diagonal(whitening, axis1=-2, axis2=-1)).sum(axis=-1),
        )

    def log_odds(self, features: Array, classes: int) -> Floats:
        """Views x classes: how much likelier each class makes a view than any background does."""
        views, scans, steps, numbers = features.shape
        vectors = features.transpose(1, 2, 0, 3).reshape(scans, steps * views, numbers)
        squares = np.empty((scans, steps * views, self.heights[0].size))
        for scan, own in enumerate(vectors):
            whitened = own @ self.whitening[scan].reshape(-1, numbers).T
            centres = self.centres[scan].reshape(squares.shape[2], numbers)
            compiled(_square_distances)(
                whitened.reshape(-1, *centres.shape), centres, squares[scan]
            )
        # From here on: steps x scans x models x views x states.
        logs = squares.reshape(scans, steps, views, *self.heights.shape[1:])
        logs = -0.5 * logs.transpose(1, 0, 3, 2, 4) + self.heights[:, :, None]
        peaks = logs.max(axis=-1, keepdims=True)
        belief, totals = self.start[:, :, None], peaks.sum(axis=0)
        for chances in np.exp(np.maximum(logs - peaks, _LEAST_LOG)):
            belief = belief * chances
            total = belief.sum(axis=-1, keepdims=True)
            belief, totals = belief / total @ self.transitions, totals + np.log(total)
        scores = totals.sum(axis=(0, 3)).T
        return np.asarray(scores[:, :classes] - scores[:, classes:].max(axis=1, keepdims=True))


@lean
def _square_distances(points: Array, centres: Array, squares: Array) -> None:
    for at in range(points.shape[0]):
        for state in range(points.shape[1]):
            total = np.float32(0)
            for number in range(points.shape[2]):
                apart = points[at, state, number] - centres[state, number]
                total += apart * apart
            squares[at, state] = total
