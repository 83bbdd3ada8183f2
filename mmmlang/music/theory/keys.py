"""Keys and modes."""

import re
from typing import Any, NamedTuple

from mmmlang.errors import MmmError, one_of
from mmmlang.music.theory.spelling import letter_name, pitch_class, place_from, place_of
from mmmlang.values.arguments import wrong

MOST_ACCIDENTALS = 7
# The sharps that each mode has beside the major key on the same tonic.
MODES = {
    "major": 0, "minor": -3, "dorian": -2, "phrygian": -4, "lydian": 1, "mixolydian": -1,
    "locrian": -5,
}  # fmt: skip

_SYNONYMS = {"": "major", "m": "minor", "ionian": "major", "aeolian": "minor"}
_SYNONYMS |= {mode[:3]: mode for mode in MODES}
_SIGNS = {"♯": "#", "♭": "b", "sharp": "#", "flat": "b"}


class Key(NamedTuple):
    tonic: int  # a place on the line of fifths
    mode: str

    @staticmethod
    def signed(sharps: int, mode: str) -> "Key":
        return Key(sharps - MODES[mode], mode)

    @staticmethod
    def on(pitch: int, mode: str) -> "Key":
        """Of the keys that sound the same, the one with the simplest signature."""
        return Key.signed(place_from(-5, pitch + pitch_class(MODES[mode])), mode)

    @property
    def sharps(self) -> int:
        """Flats count as negative."""
        return self.tonic + MODES[self.mode]

    @property
    def is_minor(self) -> bool:
        return MODES[self.mode] <= MODES["dorian"]

    @property
    def scale(self) -> list[int]:
        return [pitch_class(self.sharps + place) for place in range(-1, 6)]

    @property
    def spelling(self) -> int:
        """The first of its twelve places: c major has eb, where a minor has d#."""
        return self.sharps - (2 if self.mode in ("minor", "phrygian", "locrian") else 3)

    def moved(self, semitones: int) -> "Key":
        return Key.on(pitch_class(self.tonic) + semitones, self.mode) if semitones % 12 else self

    def __str__(self) -> str:
        return f"{letter_name(self.tonic)} {self.mode}"


def key_named(name: Any) -> Key:
    """From "g major", "F# minor", "d dorian", "Bb" or "Am"."""
    text = name.strip().lower() if isinstance(name, str) else ""
    text = re.sub(r"[ -]?(♯|♭|sharp|flat)", lambda sign: _SIGNS[sign[1]], text)
    if not (match := re.fullmatch(r"([a-g])([#bsf]?)\s*([a-z]*)", text)):
        raise wrong("a key", 'a tonic and a mode, such as "g major" or "f# minor"', name)
    mode = _SYNONYMS.get(match[3], match[3])
    if mode not in MODES:
        raise MmmError(f"a key cannot have the mode {mode!r}", hint=one_of(mode, MODES))
    key = Key(place_of(match[1], match[2]), mode)
    if abs(key.sharps) > MOST_ACCIDENTALS:
        hint = f'"{Key.on(pitch_class(key.tonic), mode)}" sounds the same'
        raise MmmError(f"{key} has no key signature", hint=hint)
    return key
