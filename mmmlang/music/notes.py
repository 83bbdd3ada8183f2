"""Music as timed notes, in beats. Voices, MIDI files and sound all meet here."""

import functools
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from mmmlang.ir.arrays import Floats
from mmmlang.limits import Limit

BEATS = Limit(1_000_000, "beats in a piece")
DRUMS = 128  # stands where a General MIDI program, 0 to 127, would
DEFAULT_TEMPO = 120


class Note(NamedTuple):
    start: float
    end: float
    pitch: int
    velocity: int


class Part(NamedTuple):
    name: str
    program: int
    notes: list[Note]


class Piece(NamedTuple):
    parts: list[Part]
    tempos: dict[float, float]  # beat -> beats per minute, in order, from beat 0
    length: float  # with any closing rest

    def seconds(self, beats: Floats) -> Floats:
        changes, paces = np.array(list(self.tempos)), 60 / np.array(list(self.tempos.values()))
        reached = np.append(0, np.cumsum(np.diff(changes) * paces[:-1]))
        last = np.searchsorted(changes, beats, "right") - 1
        return np.asarray(reached[last] + (beats - changes[last]) * paces[last])


@functools.lru_cache(4096)
def as_fraction(beats: float) -> Fraction:
    """The fraction that a difference of two times stands for, without its rounding noise."""
    return Fraction(beats).limit_denominator(1 << 15)


def tidy(beats: float) -> float:
    """One number for one length, wherever in a piece it was measured."""
    fraction = as_fraction(beats)
    return fraction.numerator if fraction.denominator == 1 else float(fraction)
