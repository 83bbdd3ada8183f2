"""Wavelet details of a signal, and what they say about its speed, direction and turning."""

from typing import Annotated

import numpy as np

from mmmlang.gestures.stages.blurring import gaussian
from mmmlang.gestures.stages.scans import root
from mmmlang.gestures.stages.stage import Between, Side, stage
from mmmlang.ir.arrays import Array

_MOST_PAIRED = 6  # with more channels, only neighbours are paired
_STILL = 0.1  # below this share of its mean speed, a signal has little direction


def haar_matrix(steps: int, width: int) -> Array:
    """Gives the mean of the `width` steps after each one, less that of the `width` before it.

    This is the undecimated Haar transform. The signal is taken to stand still beyond its ends.
    At width 1 it compares a step's two neighbours, since the step itself is too noisy.
    """
    matrix, rows = np.zeros((steps, steps), np.float32), np.arange(steps)
    for distance in range(1, width + 1):
        matrix[rows, np.minimum(rows + distance, steps - 1)] += 1 / width
        matrix[rows, np.maximum(rows - distance + (width > 1), 0)] -= 1 / width
    return matrix


def _length(vectors: Array) -> Array:
    return np.asarray(np.sqrt(np.einsum("...c,...c->...", vectors, vectors))[..., None])


def _direction(vectors: Array) -> Array:
    length = _length(vectors)
    return np.asarray(vectors / (length + _STILL * length.mean(axis=-2, keepdims=True) + 1e-9))


def _at_one_level(signal: Array, width: int) -> list[Array]:
    steps, channels = signal.shape[-2:]
    haar = haar_matrix(steps, width)
    velocity = haar @ signal
    acceleration = haar @ velocity
    heading, pull = _direction(velocity), _direction(acceleration)
    one, other = np.triu_indices(channels, 1)
    if channels > _MOST_PAIRED:
        one, other = np.arange(channels - 1), np.arange(1, channels)
    found = [heading, pull, (heading * pull).sum(axis=-1, keepdims=True)]
    found.append(heading[..., one] * heading[..., other])  # the slant, whichever way it is drawn
    found.append(heading[..., one] * pull[..., other] - heading[..., other] * pull[..., one])
    for detail in velocity, acceleration:
        found += [rooted := root(detail), abs(rooted), np.sqrt(_length(detail))]
    return found


@stage("signal", "vectors", stacks=True)
def details(signal: Array, levels: Annotated[int, Between(1, 8)] = 3, steps: Side = 16) -> Array:
    """First and second Haar details at `levels` scales, pooled to `steps` vectors.

    A vector has the signal and its shape, how far along it is, and at each scale the details, their
    sizes, their direction and how that turns.
    """
    signal, length = signal.astype(np.float32, copy=False), signal.shape[-2]
    centred = signal - signal.mean(axis=-2, keepdims=True)
    along = np.linspace(0, 1, length, dtype=np.float32)[:, None]
    found = [signal, centred / (centred.std(axis=-2, keepdims=True) + 1e-3)]
    found.append(np.broadcast_to(along, (*signal.shape[:-1], 1)))
    for level in range(levels):
        found += _at_one_level(signal, 2**level)
    pooling = gaussian(length, steps, 0.6 * length / steps)
    return np.asarray(pooling @ np.concatenate(found, axis=-1))[..., None, :, :]
