"""Chord symbols, such as "G7" and "F#m7b5/A"."""

import re
from typing import Any

from mmmlang.errors import MmmError, one_of
from mmmlang.music.theory.spelling import letter_name, name_of, number_named, pitch_class, place_of
from mmmlang.values.arguments import wrong

# Each degree of a major scale, as its place on the line of fifths and its semitones.
_DEGREES = {
    "1": (0, 0), "2": (2, 2), "3": (4, 4), "4": (-1, 5), "5": (1, 7), "6": (3, 9), "7": (5, 11),
    "9": (2, 14), "11": (-1, 17), "13": (3, 21),
}  # fmt: skip
_QUALITIES = {
    "": "1 3 5", "m": "1 b3 5", "dim": "1 b3 b5", "aug": "1 3 #5", "5": "1 5",
    "sus2": "1 2 5", "sus4": "1 4 5", "6": "1 3 5 6", "m6": "1 b3 5 6", "69": "1 3 5 6 9",
    "7": "1 3 5 b7", "maj7": "1 3 5 7", "m7": "1 b3 5 b7", "mmaj7": "1 b3 5 7",
    "dim7": "1 b3 b5 bb7", "aug7": "1 3 #5 b7", "7sus4": "1 4 5 b7", "9sus4": "1 4 5 b7 9",
    "9": "1 3 5 b7 9", "maj9": "1 3 5 7 9", "m9": "1 b3 5 b7 9",
    "11": "1 5 b7 9 11", "m11": "1 b3 5 b7 9 11",
    "13": "1 3 5 b7 9 13", "maj13": "1 3 5 7 9 13", "m13": "1 b3 5 b7 9 13",
}  # fmt: skip
_SYNONYMS = {
    "M": "", "maj": "", "M7": "maj7", "M9": "maj9", "mM7": "mmaj7", "Δ": "maj7", "Δ7": "maj7",
    "o": "dim", "°": "dim", "o7": "dim7", "°7": "dim7", "+": "aug", "+7": "aug7",
    "sus": "sus4", "7sus": "7sus4", "ø": "m7b5", "ø7": "m7b5",
}  # fmt: skip
_SYMBOL = re.compile(r"([A-Ga-g])([#b]?)([^/]{0,30})(?:/([A-Ga-g])([#b]?))?")
_ALTERATION = re.compile(r"(?:add|([#b]))(2|4|5|6|9|11|13)")


def _parts_of(symbol: Any) -> re.Match[str] | None:
    if not isinstance(symbol, str):
        return None
    text = symbol.strip().replace("♯", "#").replace("♭", "b").replace("6/9", "69")
    return _SYMBOL.fullmatch(text)


def _degrees(quality: str) -> list[str] | None:
    quality = re.sub(r"^(min|-)", "m", re.sub(r"[(),]", "", quality)).replace("Maj", "maj")
    quality = _SYNONYMS.get(quality, quality)
    plain = _ALTERATION.sub("", quality)
    if (written := _QUALITIES.get(_SYNONYMS.get(plain, plain))) is None:
        return None
    degrees = written.split()
    for mark, degree in _ALTERATION.findall(quality):
        degrees = [*(other for other in degrees if other != degree), mark + degree]
    return degrees


def is_chord_symbol(symbol: Any) -> bool:
    return (match := _parts_of(symbol)) is not None and _degrees(match[3]) is not None


def chord_tones(symbol: Any, octave: int) -> list[str]:
    """Upward from the root in `octave`. A bass note after a slash goes below the root."""
    if not (match := _parts_of(symbol)):
        raise wrong("a chord symbol", 'text such as "C", "F#m" or "G7/B"', symbol)
    if (degrees := _degrees(match[3])) is None:
        hint = one_of(match[3], filter(None, _QUALITIES))
        raise MmmError(f"the chord {symbol!r} is of no known kind", hint=hint)
    root = place_of(match[1].lower(), match[2])
    lowest = (number_named(f"{letter_name(root)}4") or 0) + 12 * (octave - 4)
    tones = []
    for degree in degrees:
        fifths, semitones = _DEGREES[degree.lstrip("#b")]
        sharps = degree.count("#") - degree.count("b")
        tones.append((lowest + semitones + sharps, root + fifths + 7 * sharps))
    if match[4]:
        bass = place_of(match[4].lower(), match[5])
        tones.append((lowest - 12 + (pitch_class(bass) - lowest) % 12, bass))
    if not all(0 <= number <= 127 for number, _ in tones):
        raise MmmError(f"in octave {octave}, {symbol!r} has notes beyond c-1 to g9")
    return [name_of(number, _writable(place)) for number, place in sorted(tones)]


def _writable(place: int) -> int:
    """A name has at most two sharps or flats."""
    return place + 12 if place < -15 else place - 12 if place > 19 else place
