"""A quick relative of `edges`, for the many views that a search looks at."""

import math
from typing import Annotated

import numpy as np

from mmmlang.gestures.stages.blurring import gaussian
from mmmlang.gestures.stages.stage import Between, Picture, Share, stage
from mmmlang.ir.arrays import Array
from mmmlang.runtime.execution.jit import compiled

_CELLS = 16


@stage("image", "band")
def outlines(
    picture: Picture, orientations: Annotated[int, Between(2, 32)] = 8, outside: Share = 0.3
) -> Array:
    """Undecimated Haar details by orientation, in 16 x 16 cells, relative to the local contrast.

    Cells that are less red than the rest have the weight `outside`. Exposure makes no difference.
    """
    rgb = np.ascontiguousarray(picture.rgb, np.float32)
    band = np.zeros((orientations, _CELLS, _CELLS), np.float32)
    compiled(_outline)(rgb, outside, gaussian(_CELLS, _CELLS, 1.5), band)
    return band


def _outline(rgb: Array, outside: float, blur: Array, band: Array) -> None:
    height, width = rgb.shape[0], rgb.shape[1]
    gray, excess = np.empty((height, width), np.float32), np.empty((height, width), np.float32)
    for y in range(height):
        for x in range(width):
            red, green, blue = rgb[y, x, 0], rgb[y, x, 1], rgb[y, x, 2]
            gray[y, x] = np.float32(0.3) * red + np.float32(0.59) * green + np.float32(0.11) * blue
            excess[y, x] = np.float32(2) * (red - green)
    light = gray.mean() + 1
    strength, turn = _details(gray, _smoothed(excess))
    # By cell: the energy of its details, its excess of red over green, and its brightness.
    cells = np.zeros((3, _CELLS, _CELLS), np.float32)
    columns, kinds = (np.arange(width) * _CELLS // width).astype(np.uint32), np.uint32(len(band))
    for y in range(height):
        row = np.uint32(y * _CELLS // height)
        for x in range(width):
            column, own = columns[x], strength[y, x]
            # Each pixel is shared between its two nearest orientations.
            angle = turn[y, x] * np.float32(kinds)
            below = np.uint32(min(int(angle), len(band) - 1))
            above, part = (
                np.uint32(below + 1 if below + 1 < kinds else 0),
                angle - np.float32(below),
            )
            band[below, row, column] += own - own * part
            band[above, row, column] += own * part
            cells[0, row, column] += own * own
            cells[1, row, column] += excess[y, x]
            cells[2, row, column] += gray[y, x]
    area = height * width / _CELLS**2
    weights = _weights(cells[1] / (cells[2] + 0.2 * light * area), outside)
    local = np.sqrt(_blurred(cells[0] * weights * weights / area, blur))
    band *= (weights / (area * (local + 1.5 * local.mean() + light / 250))).astype(np.float32)


def _smoothed(layer: Array) -> Array:
    """A camera's colours are far grainier than its brightness."""
    tall, both = layer.copy(), layer.copy()
    half, quarter = np.float32(0.5), np.float32(0.25)
    for y in range(1, layer.shape[0] - 1):
        for x in range(layer.shape[1]):
            tall[y, x] = half * layer[y, x] + quarter * (layer[y - 1, x] + layer[y + 1, x])
    for y in range(layer.shape[0]):
        for x in range(1, layer.shape[1] - 1):
            both[y, x] = half * tall[y, x] + quarter * (tall[y, x - 1] + tall[y, x + 1])
    return both


def _details(gray: Array, excess: Array) -> tuple[Array, Array]:
    """The size of the stronger layer's detail, and its direction as a share of a half turn."""
    strength, turn = np.zeros_like(gray), np.zeros_like(gray)
    one, half, quarter = np.float32(1), np.float32(0.5), np.float32(0.25)
    for y in range(gray.shape[0] - 1):
        for x in range(gray.shape[1] - 1):
            falling, rising = gray[y, x] - gray[y + 1, x + 1], gray[y + 1, x] - gray[y, x + 1]
            other, cross = excess[y, x] - excess[y + 1, x + 1], excess[y + 1, x] - excess[y, x + 1]
            is_colour = other * other + cross * cross > falling * falling + rising * rising
            falling, rising = (other if is_colour else falling), (cross if is_colour else rising)
            across, down = falling + rising, falling - rising
            strength[y, x] = quarter * math.sqrt(across * across + down * down)
            # Within 4 degrees of the arctangent, and far quicker.
            share = half * abs(down) / (abs(across) + abs(down) + np.float32(1e-6))
            turn[y, x] = share if across * down >= 0 else one - share
    return strength, turn


def _weights(redness: Array, outside: float) -> Array:
    """In a gray picture they are all ones."""
    spread = redness.std()
    mask = np.minimum(
        np.maximum((redness - redness.mean() + 0.4 * spread + 0.02) / (spread + 0.02), 0), 1
    )
    weights: Array = outside + (1 - outside) * mask
    return weights


def _blurred(cells: Array, blur: Array) -> Array:
    for _ in range(2):
        turned = np.zeros((_CELLS, _CELLS))
        for row in range(_CELLS):
            for column in range(_CELLS):
                total = 0.0
                for at in range(_CELLS):
                    total += blur[column, at] * cells[row, at]
                turned[column, row] = total
        cells = turned
    return cells
