"""Labels that are steady over time: an HMM whose hidden state is the gesture being shown.

What it observes is each frame's own label, which is sometimes wrong. `none` is a state too.
"""

from typing import Any

import numpy as np

from mmmlang.gestures.photos import photos_of
from mmmlang.gestures.pipeline import Recogniser
from mmmlang.ir.arrays import Floats, Ints
from mmmlang.ir.values import Value
from mmmlang.models.labels.labelling import winners
from mmmlang.values.fields import HasFields

_TRUST = 10.0  # a frame is this many times likelier to get the right label than a given wrong one


def _favouring_itself(states: int, odds: float) -> Floats:
    weights = 1 + (odds - 1) * np.eye(states)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def flicker(states: int, hold: int) -> tuple[Floats, Floats, Floats]:
    """The start, transitions and emissions. A break costs two changes, as `hold` frames gain."""
    stay = _TRUST ** ((hold - 0.5) / 2)
    start = np.full(states, 1 / states)
    return start, _favouring_itself(states, stay), _favouring_itself(states, _TRUST)


def seen_in(model: Recogniser, frames: Any) -> Ints:
    """Each frame's own label as a state: 0 for none, and then the model's labels."""
    return winners(model.class_scores(frames)[0]) + 1


class Follower(HasFields):
    """Call it with each frame as it arrives. It gives the likeliest label, given those so far."""

    noun = "a follower of gestures"

    def __init__(self, model: Recogniser, hold: int) -> None:
        self._model, self._labels = model, [None, *model.labels]
        self._belief, self._transitions, self._emissions = flicker(len(self._labels), hold)

    @property
    def label(self) -> Value | None:
        """The latest answer."""
        return self._labels[int(self._belief.argmax())]

    def __call__(self, frame: Any) -> Any:
        frames, single = photos_of(frame)
        labels = []
        for seen in seen_in(self._model, frames):
            belief = self._belief @ self._transitions * self._emissions[:, seen]
            self._belief = belief / belief.sum()
            labels.append(self.label)
        return labels[0] if single else labels

    def __repr__(self) -> str:
        return self.noun
