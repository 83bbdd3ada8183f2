"""Which mirrorings and tilts each class may be seen in, without being taken for another class."""

from collections.abc import Callable

import numpy as np

from mmmlang.gestures.stages.finding.regions import Regions
from mmmlang.gestures.stages.finding.views import Pyramid, Window
from mmmlang.ir.arrays import Array, Floats

TURN = 15  # degrees between the tilts that are tried

# A posed class is another's twin if it scores this share of what that one's own photos do, and
# this much more than it did unposed.
_TWIN, _GAIN = 0.6, 0.25


def allowed_poses(
    examples: list[list[Array]], turns: int, score: Callable[[Pyramid, list[Window]], Floats]
) -> Array:
    """Mirrored or not x tilts from -`turns` to `turns` x classes, as ones and zeros.

    If pointing left, once mirrored, scores as pointing right, then no mirrored view may count as
    pointing right. Classes that are a tilt apart share the angles between them.
    """
    # A twin up to twice the greatest tilt away can still be reached from halfway.
    probed = np.arange(-2 * turns, 2 * turns + 1)
    scores = np.array([_posed(photos, probed, score) for photos in examples])
    unposed = scores[:, 0, 2 * turns]
    own, tried = unposed.diagonal(), np.arange(-turns, turns + 1)
    allowed = np.ones((2, len(tried), len(examples)), np.int64)
    for shown, mirrored, seen in np.ndindex(len(examples), 2, len(examples)):
        by_tilt = scores[shown, mirrored, :, seen]
        least = max(_TWIN * own[seen], unposed[shown, seen] + _GAIN * own[seen])
        if shown != seen and by_tilt.max() > least:
            as_shown = abs(tried - probed[by_tilt.argmax()])  # the tilt that `shown` would need
            allowed[mirrored, as_shown <= (turns + 1 if mirrored else abs(tried)), seen] = 0
    allowed[0, turns] = 1
    return allowed


def _posed(
    photos: list[Array], turns: Array, score: Callable[[Pyramid, list[Window]], Floats]
) -> Floats:
    """One class's median scores: mirrored or not x tilts x the classes that it is scored as."""
    scores = []
    for photo in map(Pyramid, photos):
        centre, side, *_ = Regions(photo).main()
        poses = [Window(centre, side, TURN * n, flip) for flip in (False, True) for n in turns]
        scores.append(score(photo, poses).reshape(2, len(turns), -1))
    return np.asarray(np.median(scores, axis=0))
