"""The names of pitches.

A spelled note is a place on the line of fifths: ... bb is -2, f -1, c 0, g 1, ... b 5, f# 6 ...
Places twelve apart sound the same, so any twelve in a row spell every pitch once.
"""

import re
from collections.abc import Iterable

REST = "rest"
SHARPS = -1  # the twelve places from f to a#

_LETTERS = "fcgdaeb"
_PITCH = re.compile("([a-g])([#s]{0,2}|[bf]{1,2})(-1|[0-9])")
_NEARBY = (0, 1, -1, 2, -2, 3, -3, 4, -4)


def place_of(letter: str, marks: str) -> int:
    return _LETTERS.index(letter) - 1 + 7 * (len(marks) if marks[:1] in "#s" else -len(marks))


def pitch_class(place: int) -> int:
    return 7 * place % 12


def sharps_on(place: int) -> int:
    """Flats count as negative."""
    return (place + 1) // 7


def letter_name(place: int) -> str:
    return _LETTERS[(place + 1) % 7] + "#" * sharps_on(place) + "b" * -sharps_on(place)


def number_named(name: str) -> int | None:
    """The MIDI number of a name such as "c#4"."""
    if not (match := _PITCH.fullmatch(name)):
        return None
    place = place_of(match[1], match[2])
    natural = pitch_class(place - 7 * sharps_on(place))
    return 12 * (int(match[3]) + 1) + natural + sharps_on(place)


def octave_of(number: int, place: int) -> int:
    """The octave goes with the letter: cb4 is just below c4."""
    return (number - sharps_on(place)) // 12 - 1


def name_of(number: int, place: int) -> str:
    if octave_of(number, place) < -1:  # the lowest c has no b# below it
        place -= 12
    return f"{letter_name(place)}{octave_of(number, place)}"


def place_from(first: int, number: int) -> int:
    """Where a pitch falls among the twelve places from `first`."""
    return first + (7 * number - first) % 12


def places_of(numbers: list[int], first: int) -> list[int]:
    """A chord from outside the key keeps its shape: ab c eb, and not g# c eb."""
    if len(numbers) < 2:
        return [place_from(first, number) for number in numbers]
    spellings = ([place_from(first + shift, number) for number in numbers] for shift in _NEARBY)
    return min(spellings, key=lambda places: max(places) - min(places))


def spell_pitches(pitches: Iterable[int], first: int | None = None) -> str:
    """A note, a chord or a rest: from the twelve places from `first`, or else with sharps."""
    numbers = sorted(pitches)
    places = (
        [place_from(SHARPS, n) for n in numbers] if first is None else places_of(numbers, first)
    )
    return " ".join(map(name_of, numbers, places)) or REST
