"""Stages that turn a band into sequences of vectors."""

import numpy as np

from mmmlang.gestures.stages.blurring import gaussian
from mmmlang.gestures.stages.stage import Side, stage
from mmmlang.ir.arrays import Array


def _scan(band: Array, steps: int | None, cells: int | None) -> Array:
    band = band.reshape(-1, *band.shape[-2:])
    _, height, width = band.shape
    if steps:
        band = gaussian(height, steps, 0.55 * height / steps) @ band
    if cells:
        band = band @ gaussian(width, cells, 0.45 * width / cells).T
    return band.swapaxes(0, 1).reshape(1, band.shape[1], -1)


@stage("layer band", "vectors")
def rows(band: Array, steps: Side | None = None, cells: Side | None = None) -> Array:
    """One vector for each row, from the top. They can be pooled to `steps` vectors of `cells`."""
    return _scan(band, steps, cells)


@stage("layer band", "vectors")
def columns(band: Array, steps: Side | None = None, cells: Side | None = None) -> Array:
    """One vector for each column, from the left, pooled as in `rows`."""
    return _scan(band.swapaxes(-1, -2), steps, cells)


@stage("layer band", "vectors")
def rows_and_columns(band: Array, steps: Side = 16, cells: Side = 8) -> Array:
    """Both scans. Later stages learn each apart, and their scores are added."""
    return np.concatenate([rows(band, steps, cells), columns(band, steps, cells)])


@stage("layer band vectors")
def root(values: Array) -> Array:
    """The square root of each number, keeping its sign, so that strong edges count for less."""
    return np.asarray(np.copysign(np.sqrt(abs(values)), values))
