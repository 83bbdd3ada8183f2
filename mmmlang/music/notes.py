"""Music as timed notes, in beats. Voices, MIDI files and sound all meet here."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple, TypeVar

import numpy as np

from mmmlang.ir.arrays import Floats
from mmmlang.limits import Limit
from mmmlang.music.theory.keys import Key
from mmmlang.music.theory.meters import SLACK, Meter

T = TypeVar("T")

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
    length: float = 0  # with its closing rest, if it has one

    @property
    def end(self) -> float:
        return max(self.length, max((note.end for note in self.notes), default=0))


class Piece(NamedTuple):
    parts: list[Part]
    tempos: dict[float, float]  # beat -> beats per minute, in order, from beat 0
    length: float  # with any closing rest
    meters: Mapping[float, Meter] = {}  # by beat too, and empty if nobody has said
    keys: Mapping[float, Key] = {}

    def seconds(self, beats: Floats) -> Floats:
        changes, paces = np.array(list(self.tempos)), 60 / np.array(list(self.tempos.values()))
        reached = np.append(0, np.cumsum(np.diff(changes) * paces[:-1]))
        last = np.searchsorted(changes, beats, "right") - 1
        return np.asarray(reached[last] + (beats - changes[last]) * paces[last])


def changes_only(by_beat: Mapping[float, T]) -> dict[float, T]:
    """In order, without those that repeat the one before. The first holds from beat 0."""
    ordered = sorted(by_beat.items(), key=lambda item: item[0])
    runs = (next(same) for _, same in itertools.groupby(ordered, lambda item: item[1]))
    return {beat if number else 0: value for number, (beat, value) in enumerate(runs)}


def in_force(changes: Mapping[float, T], times: Iterable[float]) -> Iterator[T | None]:
    """What holds at each of some times, which are in order."""
    coming, value = list(changes.items())[::-1], None
    for time in times:
        while coming and coming[-1][0] <= time + SLACK:
            value = coming.pop()[1]
        yield value


@functools.lru_cache(4096)
def as_fraction(beats: float) -> Fraction:
    """The fraction that a difference of two times stands for, without its rounding noise."""
    return Fraction(beats).limit_denominator(1 << 15)


def tidy(beats: float) -> float:
    """One number for one length, wherever in a piece it was measured."""
    fraction = as_fraction(beats)
    return fraction.numerator if fraction.denominator == 1 else float(fraction)
