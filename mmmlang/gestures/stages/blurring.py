"""Gaussian blurs as matrix products, which on small pictures beat a filter."""

from functools import lru_cache

import numpy as np

from mmmlang.ir.arrays import Array


@lru_cache(256)
def gaussian(pixels: int, cells: int, sigma: float) -> Array:
    """The matrix that blurs a line of pixels and samples it at evenly spaced cells."""
    centres = (np.arange(cells) + 0.5) * pixels / cells - 0.5
    squares = ((np.arange(pixels) - centres[:, None]) / sigma) ** 2
    weights = np.exp(-0.5 * (squares - squares.min(axis=1, keepdims=True)))
    weights[weights < 1e-6] = 0  # denormal floats make the product slow
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


def blurred(layer: Array, sigma: float) -> Array:
    height, width = layer.shape
    return np.asarray(gaussian(height, height, sigma) @ layer @ gaussian(width, width, sigma).T)
