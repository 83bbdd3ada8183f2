"""Stages that prepare a recording of movement. A signal is steps x channels."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from mmmlang.gestures.stages.decoys import decoy_of
from mmmlang.gestures.stages.learning import Learner, Lesson
from mmmlang.gestures.stages.stage import Background, Between, Share, Side, Training, stage
from mmmlang.ir.arrays import Array, Floats

_TEMPO_KNOTS, _WOBBLE_KNOTS = 4, 8


def _read_at(values: Array, places: Floats) -> Array:
    """Rows at fractional places, on a straight line between their neighbours."""
    places = np.clip(places, 0, len(values) - 1)
    before = np.minimum(places.astype(np.int64), len(values) - 2)
    beyond = (places - before).reshape(places.shape + (1,) * (values.ndim - 1))
    return np.asarray(values[before] * (1 - beyond) + values[before + 1] * beyond)


def _without_gaps(recording: Floats) -> Floats | None:
    known = ~np.isnan(recording)
    if len(recording) < 2 or known.sum(axis=0).min() < 2:
        return None
    if known.all():
        return recording
    rows = np.arange(len(recording))
    channels = zip(recording.T, known.T, strict=True)
    return np.column_stack([np.interp(rows, rows[has], own[has]) for own, has in channels])


@stage("recording", "signal")
def resample(recording: Floats, steps: Side = 32) -> Array | None:
    """Stretches or shrinks to `steps`, each the mean of its part, and draws lines across gaps."""
    values = _without_gaps(recording)
    if values is None or (values == values[0]).all():
        return None
    if len(values) <= steps:
        return _read_at(values, np.linspace(0, len(values) - 1, steps))
    sums = np.concatenate([np.zeros_like(values[:1]), values.cumsum(axis=0)])
    parts = np.diff(_read_at(sums, np.linspace(0, len(values), steps + 1)), axis=0)
    return np.asarray(parts * steps / len(values))


def _curves(rng: "np.random.Generator", knots: int, steps: int, *shape: int) -> Floats:
    """Steps x `shape` of slow random curves."""
    return _read_at(rng.normal(size=(knots, *shape)), np.linspace(0, knots - 1, steps))


@stage("signal", copies=True)
def warp(
    signal: Array,
    training: Training,
    copies: Annotated[int, Between(0, 100_000)] = 80,
    decoys: Annotated[int, Between(0, 100_000)] = 0,
    tempo: Share = 0.2,
    trim: Share = 0.03,
    gain: Share = 0.1,
    turn: Share = 0.4,
    wobble: Share = 0.5,
) -> Iterator[Array | Background]:
    """The signal, and enough distorted copies that its class has `copies`.

    A class also gives `decoys` signals that are no gesture, for a background model.

    Each other setting is a standard deviation. `turn` mixes the channels, as holding a sensor
    askew does, and `wobble` adds slow noise. Those two stand in for the variety that a small class
    lacks, so they are divided by the square root of its size.
    """
    yield signal
    rng, (steps, channels) = training.rng, signal.shape
    count = max(-(-copies // training.class_size) - 1, 0)
    scarcity = training.class_size**-0.5
    elapsed = np.exp(tempo * _curves(rng, _TEMPO_KNOTS, steps, count)).cumsum(axis=0)
    elapsed = (elapsed - elapsed[0]) / (elapsed[-1] - elapsed[0])
    early, late = rng.normal(0, trim, (2, count))
    moved = _read_at(signal, (early + elapsed * (1 + late - early)).T * (steps - 1))
    centre, size = moved.mean(axis=1, keepdims=True), signal.std(axis=0)
    shape = (moved - centre) / np.where(size > 0, size, 1)
    shape *= np.exp(rng.normal(0, gain, (count, 1, channels)))
    mixing = rng.normal(0, scarcity * turn / np.sqrt(channels), (count, channels, channels))
    shape += shape @ (mixing - mixing.swapaxes(1, 2))
    shape += scarcity * wobble * _curves(rng, _WOBBLE_KNOTS, steps, count, channels).swapaxes(0, 1)
    yield from centre + shape * size
    for _ in range(-(-decoys // training.class_size)):
        yield Background(decoy_of(signal, rng))


@dataclass
class Normalise(Learner):
    """Gives each number a mean of 0 and a variance of 1 over the training data, whatever its unit.

    If a step has more than `most` numbers, only that many principal components are kept.
    """

    gives = None
    most: Annotated[int, Between(1, 1000)] | None = None

    def takes(self) -> tuple[str, ...]:
        return ("signal", "vectors")

    def learn(self, lesson: Lesson) -> tuple[Any, ...]:
        rows = lesson.features.reshape(-1, lesson.features.shape[-1])
        centre, size = rows.mean(axis=0, dtype=np.float64), rows.std(axis=0, dtype=np.float64)
        scaling = np.array([centre, 1 / np.where(size > 0, size, 1)], np.float32)
        if self.most is None or self.most >= rows.shape[1]:
            return (scaling,)
        variances, axes = np.linalg.eigh(np.cov(self.apply((scaling,), rows).T))
        size = np.sqrt(variances[-self.most :].mean()) or 1.0
        return scaling, (axes[:, -self.most :] / size).astype(np.float32)

    def apply(self, learned: tuple[Any, ...], features: Array) -> Array:
        (centre, scale), *axes = learned
        scaled = (features - centre) * scale
        return np.asarray(scaled @ axes[0] if axes else scaled)
