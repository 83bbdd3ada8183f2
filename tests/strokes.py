"""Pen strokes of three shapes, of unequal lengths, for the tests of moving gestures."""

import numpy as np

SHAPES = {
    "circle": lambda t: (np.cos(t) - 1, np.sin(t)),
    "eight": lambda t: (np.sin(t), np.sin(2 * t)),
    "wave": lambda t: (np.sin(3 * t), 1 - np.cos(t)),
}


def stroke(shape, rng):
    """It starts and ends near (0, 0)."""
    turn = 2 * np.pi * np.linspace(0, 1, rng.integers(36, 48)) ** rng.uniform(0.85, 1.2)
    path = np.column_stack(SHAPES[shape](turn)) * rng.uniform(0.8, 1.2, 2)
    return path + rng.normal(0, 0.04, path.shape)


def strokes(each, seed):
    rng, labels = np.random.default_rng(seed), [shape for shape in SHAPES for _ in range(each)]
    return [stroke(shape, rng) for shape in labels], labels
