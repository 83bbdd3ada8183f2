"""Signals that are no gesture, from which `classify` learns a background model."""

import numpy as np

from mmmlang.gestures.stages.blurring import gaussian
from mmmlang.ir.arrays import Array

_SMOOTHNESS = (0.001, 0.001, 0.03, 0.06, 0.09, 0.15)  # as shares of the length; the first are noise


def _aimless(signal: Array, rng: "np.random.Generator") -> Array:
    steps = len(signal)
    blur = gaussian(steps, steps, steps * _SMOOTHNESS[rng.integers(len(_SMOOTHNESS))])
    shape = blur @ rng.normal(size=signal.shape)
    return np.asarray(signal.mean(axis=0) + signal.std(axis=0) * shape / shape.std())


def decoy_of(signal: Array, rng: "np.random.Generator") -> Array:
    """Noise, aimless movement, rest, or just one end of the gesture, on the scale of `signal`."""
    steps, kind = len(signal), rng.random()
    aimless = _aimless(signal, rng)
    if kind < 0.5:
        return aimless
    rest = signal[rng.integers(steps)] + rng.uniform(0, 0.3) * (aimless - aimless.mean(axis=0))
    if kind < 0.7:
        return np.asarray(rest)
    other, shift = rest if kind < 0.85 else aimless, round(steps * rng.uniform(0.35, 0.7))
    pieces = (signal[shift:], other[:shift]) if rng.random() < 0.5 else (other, signal)
    joined = np.concatenate(pieces)
    return joined if len(joined) == steps else joined[steps - shift :][:steps]
