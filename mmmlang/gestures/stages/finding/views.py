"""Small square views of a photo, at any place, size and tilt."""

import math
from typing import NamedTuple

import numpy as np

from mmmlang.gestures.stages.stage import Picture, unmasked
from mmmlang.ir.arrays import Array
from mmmlang.runtime.execution.jit import compiled, lean

SIZE = 48  # pixels a side
_FINEST = 384  # the most pixels a side that are kept of a photo


class Window(NamedTuple):
    """A square in a photo. Its centre is x + yj, in pixels of the pyramid's finest level."""

    centre: complex
    side: float
    tilt: float = 0  # degrees clockwise
    mirrored: bool = False

    @property
    def down(self) -> complex:
        """From the middle of the top edge to the middle of the bottom one."""
        angle = math.radians(self.tilt)
        return self.side * complex(-math.sin(angle), math.cos(angle))

    @property
    def across(self) -> complex:
        return self.down * (1j if self.mirrored else -1j)


class Pyramid:
    """A photo at sizes that halve, so that a view of a large square is not grainy."""

    def __init__(self, layers: Array) -> None:
        self.levels = [_reduced(layers, math.ceil(max(layers.shape[:2]) / _FINEST))]
        while max(self.levels[-1].shape[:2]) > SIZE:
            self.levels.append(_reduced(self.levels[-1], 2))

    def layers_in(self, window: Window, stretch: float = 1) -> Array:
        """Beyond the photo's border, its outermost pixels are repeated."""
        level = min(int(math.log2(max(1, 1.2 * window.side / SIZE))), len(self.levels) - 1)
        source, shrink = self.levels[level], 2**level
        down, across = window.down * stretch / SIZE, window.across / stretch / SIZE
        first = (window.centre - (down + across) * (SIZE - 1) / 2) / shrink - (0.5 + 0.5j)
        view = np.empty((SIZE, SIZE, 3), np.float32)
        compiled(_sample)(source, first, down / shrink, across / shrink, view)
        return view

    def view(self, window: Window) -> Picture:
        return unmasked(self.layers_in(window))


def _reduced(layers: Array, factor: int) -> Array:
    height, width = (max(1, length // factor) for length in layers.shape[:2])
    smaller = np.empty((height, width, 3), np.float32)
    compiled(_average)(layers, factor, smaller)
    return smaller


@lean
def _average(source: Array, factor: int, target: Array) -> None:
    """Each pixel is the mean of four from its block, which for a factor of 2 is all of them."""
    for row in range(target.shape[0]):
        top = row * factor
        low = min(top + factor // 2, source.shape[0] - 1)
        for column in range(target.shape[1]):
            left = column * factor
            right = min(left + factor // 2, source.shape[1] - 1)
            for layer in range(3):
                upper = np.float32(source[top, left, layer]) + np.float32(source[top, right, layer])
                lower = np.float32(source[low, left, layer]) + np.float32(source[low, right, layer])
                target[row, column, layer] = (upper + lower) * np.float32(0.25)


@lean
def _sample(source: Array, first: complex, down: complex, across: complex, view: Array) -> None:
    """Bilinear interpolation. Unsigned positions spare numba a check for negative ones."""
    height, width = source.shape[0], source.shape[1]
    for row in range(view.shape[0]):
        for column in range(view.shape[1]):
            x = min(max(first.real + row * down.real + column * across.real, 0.0), width - 1.0)
            y = min(max(first.imag + row * down.imag + column * across.imag, 0.0), height - 1.0)
            left, top = np.uint32(int(x)), np.uint32(int(y))
            right, low = (
                np.uint32(min(int(x) + 1, width - 1)),
                np.uint32(min(int(y) + 1, height - 1)),
            )
            rightward, downward = np.float32(x - left), np.float32(y - top)
            for layer in range(3):
                upper, lower = source[top, left, layer], source[low, left, layer]
                upper += rightward * (source[top, right, layer] - upper)
                lower += rightward * (source[low, right, layer] - lower)
                view[row, column, layer] = upper + downward * (lower - upper)
