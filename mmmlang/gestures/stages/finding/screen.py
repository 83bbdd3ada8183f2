"""A linear guess at each class's log odds. It is cheap enough to rank every view of a photo."""

from typing import NamedTuple

import numpy as np

from mmmlang.ir.arrays import Array, Floats, Ints

_DECAY = 0.005  # how hard the weights are pulled toward zero
_PASSES = 40


def _rows(features: Array) -> Array:
    """Each number, and each dimension's mean square: blank views differ from hands in energy."""
    parts = features, (features**2).mean(axis=2)
    return np.hstack([part.reshape(len(features), -1) for part in parts])


class Screen(NamedTuple):
    weights: Array  # numbers x classes
    offsets: Array

    @classmethod
    def of(cls, features: Array, codes: Ints) -> "Screen":
        """Logistic regression. The highest code is the background. A usual hand scores 1."""
        from scipy import optimize, special

        rows = _rows(features)
        rows -= (mean := rows.mean(axis=0))
        rows /= (scale := float(rows[::10].std()) or 1.0)
        truth = np.eye(codes.max() + 1, dtype=np.float32)[codes]

        def loss(given: Floats) -> tuple[float, Floats]:
            table = given.reshape(-1, truth.shape[1]).astype(np.float32)
            offsets, weights = table[0], table[1:]
            logs = special.log_softmax(rows @ weights + offsets, axis=1)
            errors = (np.exp(logs) - truth) / len(rows)
            slope = np.vstack([errors.sum(axis=0), (errors.T @ rows).T + _DECAY * weights])
            total = _DECAY / 2 * (weights**2).sum() - (logs * truth).sum() / len(rows)
            return float(total), slope.ravel().astype(float)

        first = np.zeros((rows.shape[1] + 1) * truth.shape[1])
        found = optimize.minimize(
            loss, first, jac=True, method="L-BFGS-B", options={"maxiter": _PASSES}
        )
        table = found.x.reshape(-1, truth.shape[1]).astype(np.float32)
        table = table[:, :-1] - table[:, -1:]
        best = (rows @ table[1:] + table[0]).max(axis=1)
        table /= max(float(np.median(best[codes < codes.max()])), 1)
        return cls(table[1:] / scale, table[0] - mean @ table[1:] / scale)

    def guesses(self, features: Array) -> Floats:
        return np.asarray(_rows(features) @ self.weights + self.offsets)
