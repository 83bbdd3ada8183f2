"""Meters, and places in the bar. A beat is always a quarter note."""

import re
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from mmmlang.errors import MmmError
from mmmlang.values.arguments import wrong

SLACK = 1e-6  # beats; the rounding noise in a sum of durations

_UNITS = (1, 2, 4, 8, 16, 32, 64)
_PLACE = re.compile(r"beat (\d{1,4}(?:\.\d{1,20})?) of (\S+)")
_PLACE_DIGITS = 4


class Meter(NamedTuple):
    top: int
    bottom: int

    @property
    def beats(self) -> float:
        return 4 * self.top / self.bottom

    @property
    def is_possible(self) -> bool:
        return 0 < self.top < 256 and self.bottom in _UNITS

    def __str__(self) -> str:
        return f"{self.top}/{self.bottom}"


COMMON_TIME = Meter(4, 4)


class Place(NamedTuple):
    offset: float  # beats since the bar line
    meter: Meter

    def wait_from(self, offset: float) -> float:
        """The beats until this place next comes round."""
        wait = (self.offset - offset) % self.meter.beats
        is_here = min(wait, self.meter.beats - wait) < 10**-_PLACE_DIGITS
        return 0.0 if is_here else float(Fraction(wait).limit_denominator(1000))

    def __str__(self) -> str:
        beat = f"{self.offset + 1:.{_PLACE_DIGITS}f}".rstrip("0").rstrip(".")
        return f"beat {beat} of {self.meter}"


def meter_named(name: Any) -> Meter:
    match = isinstance(name, str) and re.fullmatch(r"\s*(\d{1,3})\s*/\s*(\d{1,2})\s*", name)
    if not match or not (meter := Meter(int(match[1]), int(match[2]))).is_possible:
        hint = "the lower number is 1, 2, 4, 8, 16, 32 or 64" if match else "it goes in quotes"
        raise wrong("a meter", 'text such as "3/4" or "6/8"', name, hint)
    return meter


def place_named(name: Any) -> Place | None:
    """From "beat 2.5 of 3/4". Any other kind of value gives None."""
    if not isinstance(name, str) or not (match := _PLACE.fullmatch(name)):
        return None
    place = Place(float(match[1]) - 1, meter_named(match[2]))
    if not 0 <= place.offset < place.meter.beats:
        raise MmmError(f"there is no {name}")
    return place


def places_at(times: Iterable[float], meters: Mapping[float, Meter]) -> Iterator[Place]:
    """For times in order. A change of meter starts a new bar."""
    coming = list(meters.items())[::-1]
    since, meter = 0.0, COMMON_TIME
    for time in times:
        while coming and coming[-1][0] <= time + SLACK:
            since, meter = coming.pop()
        yield Place(max((time - since + SLACK) % meter.beats - SLACK, 0.0), meter)
