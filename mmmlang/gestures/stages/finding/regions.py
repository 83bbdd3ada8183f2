"""Proposes where a hand may be: patches that are redder than what surrounds them."""

import math

import numpy as np

from mmmlang.gestures.stages.blurring import blurred
from mmmlang.gestures.stages.finding.views import Pyramid, Window
from mmmlang.gestures.stages.stage import gray_of
from mmmlang.ir.arrays import Array
from mmmlang.runtime.execution.jit import compiled

_MAP = 130  # the most pixels a side of the maps that patches are found in
_LEVELS = 12  # thresholds of redness
_REACH = 4.8  # a window's side, in standard deviations of its edges
_TIGHTER = 0.87  # a patch's edges lie nearer its rim than those that `main` weighs
_REDDEST = 0.2  # what is redder than this is ever less like skin
_LEGIBLE = 36  # pixels; a smaller window shows too little to tell a hand from a finger
_SMALLEST = 0.18  # a window's side, as a share of the photo's shorter one

# What is added up over a patch. The first six are moments of its edges.
_WEIGHT, _X, _Y, _XX, _YY, _XY, _AREA, _CONTRAST, _BORDER = range(9)


class Regions:
    def __init__(self, pyramid: Pyramid) -> None:
        level = next(at for at, each in enumerate(pyramid.levels) if max(each.shape) <= _MAP)
        rgb, self._scale = pyramid.levels[level], 2**level
        gray, excess = gray_of(rgb), rgb[..., 0] - rgb[..., 1]
        # The constant damps dark pixels, whose hue is mostly noise.
        self._redness = blurred(excess / (3 * gray + 0.5 * gray.mean() + 1), 0.8)
        self._edges = np.zeros_like(gray)
        falling, rising = gray[:-1, :-1] - gray[1:, 1:], gray[1:, :-1] - gray[:-1, 1:]
        self._edges[:-1, :-1] = np.sqrt(falling**2 + rising**2)
        self._rgb, self._ordered = rgb, np.sort(self._redness[::2, ::2], axis=None)

    def main(self) -> Window:
        """Around all the strong reddish edges, which suits a photo of a hand alone."""
        low, high = self._quantile(0.5), self._quantile(0.95)
        mask = np.clip((self._redness - low + 0.003) / (0.7 * (high - low) + 0.003), 0, 1)
        weights = self._edges * mask * mask
        weights = np.maximum(weights - weights.mean(), 0) + 1e-7
        y, x = (np.arange(length) + 0.5 for length in weights.shape)
        by_y, by_x = weights.sum(axis=1), weights.sum(axis=0)
        moments = [by_x.sum(), by_x @ x, by_y @ y, by_x @ x**2, by_y @ y**2, y @ weights @ x]
        window = self._window(moments)
        least, most = 0.3 * min(weights.shape), 1.5 * max(weights.shape)
        return window._replace(side=min(max(window.side, least * self._scale), most * self._scale))

    def proposed(self, count: int, smallest: float = _LEGIBLE) -> list[Window]:
        """The main window, then those of the clearest patches. Each leans as its patch does."""
        low, high = max(self._quantile(0.1), -0.03), min(self._quantile(0.995), _REDDEST)
        likeness = np.minimum(self._redness, 2 * _REDDEST - self._redness)
        height = np.clip((likeness - low) / max(high - low, 0.01), 0, 1)
        levels = (height**0.7 * _LEVELS).astype(np.uint8)
        order = np.argsort(levels, axis=None, kind="stable")[::-1].copy()
        least_area = (_SMALLEST * min(levels.shape)) ** 2 / 9
        patches = compiled(_patches)(levels, order, self._edges, least_area)
        clarity = patches[:, _CONTRAST] / (patches[:, _BORDER] + 4) * patches[:, _AREA] ** 0.1
        windows, shorter = [self.main()], self._scale * min(levels.shape)
        for moments in patches[np.argsort(-clarity)[: 8 * count], :_AREA].tolist():
            if len(windows) == count:
                break
            window = self._window(moments)
            window = window._replace(side=_TIGHTER * window.side)
            fits = max(smallest, _SMALLEST * shorter) <= window.side <= 1.3 * shorter
            if fits and not any(_alike(window, each) for each in windows):
                windows.append(window)
        return windows

    def lacks_skin(self) -> bool:
        """Whether the photo is in colour, and next to nothing in it is reddish."""
        red, green, blue = np.moveaxis(self._rgb[::2, ::2], 2, 0)
        coloured = np.maximum(abs(red - green), abs(green - blue)) > 0.1 * (green + 10)
        return bool(coloured.mean() > 0.01 and (coloured & (red > green)).mean() < 0.001)

    def _quantile(self, share: float) -> float:
        return float(self._ordered[int(share * (len(self._ordered) - 1))])

    def _window(self, moments: list[float]) -> Window:
        x, y, xx, yy, xy = (float(each / moments[_WEIGHT]) for each in moments[1:])
        wide, tall, skew = xx - x * x, yy - y * y, xy - x * y
        side = _REACH * math.sqrt(max(wide + tall, 1) / 2)
        is_long = math.hypot(tall - wide, 2 * skew) > 0.2 * (wide + tall)
        tilt = math.degrees(math.atan2(-2 * skew, tall - wide)) / 2 if is_long else 0
        return Window(complex(x, y) * self._scale, side * self._scale, tilt)


def _alike(one: Window, other: Window) -> bool:
    is_near = abs(one.centre - other.centre) < 0.12 * one.side
    return is_near and 0.8 < one.side / other.side < 1.25


def _patches(levels: Array, order: Array, edges: Array, least: float) -> Array:
    """The sums over each connected patch, at each threshold. Pixels join in from the reddest."""
    height, width = levels.shape
    parents = np.full(levels.size, -1, np.int32)
    sums, found = np.zeros((levels.size, 9)), np.empty((1024, 9))
    count = 0
    for at, pixel in enumerate(order):
        row, column = pixel // width, pixel % width
        level = int(levels[row, column])
        if level == 0:
            break
        parents[pixel] = root = pixel
        weight, x, y = edges[row, column] + 1e-3, column + 0.5, row + 0.5
        own = (weight, weight * x, weight * y, weight * x * x, weight * y * y, weight * x * y, 1.0)
        for kind in range(7):
            sums[pixel, kind] = own[kind]
        for r, c in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
            if 0 <= r < height and 0 <= c < width:
                # Steps between two pixels of one patch cancel, and leave those at its border.
                sums[root, _CONTRAST] += level - int(levels[r, c])
                other = r * width + c
                sums[root, _BORDER] += 1 if parents[other] < 0 else -1
                if parents[other] >= 0:
                    while parents[other] != other:
                        parents[other] = parents[parents[other]]
                        other = parents[other]
                    if other != root:
                        if sums[other, _AREA] > sums[root, _AREA]:
                            root, other = other, root
                        parents[other] = root
                        for kind in range(9):
                            sums[root, kind] += sums[other, kind]
        if at + 1 == len(order) or levels.flat[order[at + 1]] != level:
            for each in order[: at + 1]:
                if parents[each] == each and sums[each, _AREA] >= least and count < len(found):
                    found[count] = sums[each]
                    count += 1
    return found[:count]
