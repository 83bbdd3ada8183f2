"""The shared clock: from beats to seconds and back."""

import bisect
from typing import NamedTuple


class Pace(NamedTuple):
    beat: float
    time: float
    seconds: float  # in each beat from here on


class Timeline:
    """Every time is worked out from the last change of tempo, so errors never add up."""

    def __init__(self, paces: list[Pace]) -> None:
        self.paces = paces

    def time_of(self, beat: float) -> float:
        pace = self.paces[max(bisect.bisect_right(self.paces, beat, key=lambda p: p.beat) - 1, 0)]
        return pace.time + (beat - pace.beat) * pace.seconds

    def beat_at(self, time: float) -> float:
        pace = self.paces[max(bisect.bisect_right(self.paces, time, key=lambda p: p.time) - 1, 0)]
        return pace.beat + (time - pace.time) / pace.seconds

    def change(self, beat: float, tempo: float) -> None:
        """From `beat` on, in place of any later changes."""
        earlier = [pace for pace in self.paces if pace.beat < beat]
        self.paces = [*earlier, Pace(beat, self.time_of(beat), 60 / tempo)]
