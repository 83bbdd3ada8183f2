"""The search of one photo: from proposed regions to the few views that are worth a close look."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from mmmlang.gestures.stages.finding.poses import TURN
from mmmlang.gestures.stages.finding.screen import Screen
from mmmlang.gestures.stages.finding.views import Pyramid, Window
from mmmlang.gestures.stages.stage import Picture
from mmmlang.ir.arrays import Array, Floats

Look: TypeAlias = Callable[[Sequence[Picture]], Array]

# What a view must gain, where a usual hand scores 1, to beat the one framed as in training. Among
# many views some fit a wrong class by chance, as when a finger is cut off.
_UNFRAMED, _MIRRORED, _EACH_TURN = 0.08, 0.05, 0.02
_ZOOM, _SHIFT = 1.2, 0.07
_FINALISTS = 2


class Seen(NamedTuple):
    window: Window
    features: Array
    costs: Floats  # by class; infinite for one that may not be seen in this pose
    promise: float


class Hunt:
    def __init__(self, photo: Pyramid, look: Look, screen: Screen, allowed: Array) -> None:
        self._photo, self._look, self._screen = photo, look, screen
        self._turns, self._may_mirror = allowed.shape[1] // 2, bool(allowed[1].any())
        turned = _EACH_TURN * abs(np.arange(-self._turns, self._turns + 1))
        costs = np.array([turned, turned + _MIRRORED])
        self._costs = np.where(allowed, costs[..., None], np.inf)
        self._seen: dict[Window, Seen] = {}

    def finalists(self, proposed: list[Window]) -> list[Seen]:
        """The most promising views, and those of the proposal that frames them."""
        self._try([*self._both_ways([proposed[0]._replace(tilt=0)]), *map(self._leaning, proposed)])
        self._try(self._both_ways(self._best(3)))
        self._try(self._turned(self._best(2), -2, -1, 1, 2))
        best = self._best(1)[0]
        frame = next(each for each in [*proposed, best] if _frames(each, best))._replace(tilt=0)
        framed = [*self._both_ways([frame]), frame._replace(tilt=best.tilt, mirrored=best.mirrored)]
        self._try(framed + self._both_ways([best]) + _nudged(best))
        others = [self._seen[each] for each in self._best(_FINALISTS) if each not in framed]
        return [
            *(self._seen[each] for each in dict.fromkeys(framed)),
            *(each._replace(costs=each.costs + _UNFRAMED) for each in others),
        ]

    def _best(self, count: int) -> list[Window]:
        return sorted(self._seen, key=lambda window: -self._seen[window].promise)[:count]

    def _both_ways(self, windows: list[Window]) -> list[Window]:
        ways = (False, True) if self._may_mirror else (False,)
        return [window._replace(mirrored=way) for window in windows for way in ways]

    def _leaning(self, window: Window) -> Window:
        """A patch that lies far beyond the greatest tilt is more likely a wide gesture."""
        turns = round(window.tilt / TURN)
        turns = 0 if abs(turns) > self._turns + 1 else min(max(turns, -self._turns), self._turns)
        return window._replace(tilt=TURN * turns)

    def _turned(self, windows: list[Window], *turns: int) -> list[Window]:
        turned = (each._replace(tilt=each.tilt + TURN * n) for each in windows for n in turns)
        return [window for window in turned if abs(window.tilt) <= TURN * self._turns]

    def _try(self, windows: Iterable[Window]) -> None:
        if not (new := [each for each in dict.fromkeys(windows) if each not in self._seen]):
            return
        features = self._look([self._photo.view(window) for window in new])
        costs = np.array(
            [self._costs[int(w.mirrored), round(w.tilt / TURN) + self._turns] for w in new]
        )
        promises = (self._screen.guesses(features) - costs).max(axis=1).tolist()
        self._seen.update(zip(new, map(Seen, new, features, costs, promises), strict=True))


def _frames(outer: Window, inner: Window) -> bool:
    is_near = abs(outer.centre - inner.centre) < 0.25 * outer.side
    return is_near and 0.8 <= outer.side / inner.side < 2


def _nudged(window: Window) -> list[Window]:
    ways = window.down, -window.down, window.across, -window.across
    shifted = [window._replace(centre=window.centre + _SHIFT * way) for way in ways]
    return shifted + [window._replace(side=window.side * zoom) for zoom in (_ZOOM, 1 / _ZOOM)]
