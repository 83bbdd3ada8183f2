"""How pitches, durations, velocities, instruments and tempos are written."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, TypeAlias

import numpy as np

from mmmlang.errors import MmmError, did_you_mean
from mmmlang.ir.values import number_in
from mmmlang.music.general_midi import DRUM_NOTES, PROGRAMS
from mmmlang.music.notes import BEATS, DEFAULT_TEMPO
from mmmlang.values.arguments import amount, is_number, wrong
from mmmlang.values.display import literal

REST = "rest"
SHORTEST = 0.0001  # beats; just over one tick of a written file

_NAMES = ("c", "c#", "d", "d#", "e", "f", "f#", "g", "g#", "a", "a#", "b")
_PITCH = re.compile(r"([a-g])([#s]{0,2}|[bf]{1,2})(-1|[0-9])")
_VELOCITIES = {"ppp": 16, "pp": 33, "p": 49, "mp": 64, "mf": 80, "f": 96, "ff": 112, "fff": 127}
# athenaCL prints a pulse's accent as a mark, and has letters for the common pulses.
_ACCENTS = {
    "o": 0, "ppp": 0.075, "pp": 0.225, "p": 0.35, "mp": 0.5, "mf": 0.7, "f": 0.85, "ff": 0.925,
    "fff": 0.975, "+": 1,
}  # fmt: skip
_LETTERS = {
    prefix + letter: 4 / 2**halvings * times / over
    for halvings, letter in enumerate("whqest")
    for prefix, times, over in (("", 1, 1), ("d", 3, 2), ("t", 2, 3))
}


def _read(value: Any) -> Any:
    """Text as the number that it spells, or else trimmed and in lower case."""
    if not isinstance(value, str):
        return value
    number = number_in(value.strip())
    return value.strip().lower() if number is None else number


def pitches_of(pitch: Any) -> tuple[int, ...]:
    """The MIDI numbers that sound: none for a rest, and several for a chord."""
    pitch = _read(pitch)
    if isinstance(pitch, tuple):
        hint = 'give joint (pitch, duration) values as the voice itself; a chord is "c4 e4 g4"'
        raise MmmError(f"a pitch cannot be the joint value {literal(pitch)}", hint=hint)
    if isinstance(pitch, list | np.ndarray) and np.ndim(np.array(pitch, object)):
        return tuple(map(_note_number, pitch))
    if pitch == REST or (is_number(pitch) and pitch == 0):
        return ()
    return tuple(map(_note_number, pitch.split() if pitch and isinstance(pitch, str) else [pitch]))


def _note_number(note: Any) -> int:
    number = note = _read(note)
    if isinstance(note, str):
        number = DRUM_NOTES.get(note)
        if match := _PITCH.fullmatch(note):
            letter, marks, octave = match.groups()
            shift = len(marks) if marks[:1] in "#s" else -len(marks)
            number = 12 * (int(octave) + 1) + _NAMES.index(letter) + shift
    if not is_number(number):
        bare = isinstance(note, str) and _PITCH.fullmatch(f"{note}4")
        hint = f"add the octave: {note}4" if bare else did_you_mean(str(note), [REST, *DRUM_NOTES])
        raise wrong("a pitch", 'a MIDI number, a name such as "c#4", or "rest"', note, hint)
    if not 0 <= number <= 127 or number % 1:
        raise wrong("a pitch", "a whole MIDI number up to 127, from c-1 to g9", note)
    return int(number)


def spell_pitches(pitches: Iterable[int]) -> str:
    return " ".join(f"{_NAMES[n % 12]}{n // 12 - 1}" for n in sorted(pitches)) or REST


def duration_of(duration: Any) -> tuple[float, float]:
    """The length in beats, and the accent."""
    beats, accent = _read(duration), 1.0
    if isinstance(beats, list | tuple | np.ndarray):
        beats, accent = _pulse(list(beats), duration)
    elif isinstance(beats, str) and "," in beats:
        inner = beats[1:-1] if beats[0] + beats[-1] in ("()", "[]") else beats
        beats, accent = _pulse(inner.split(","), duration)
    elif isinstance(beats, str) and beats.count("/") == 1:
        beats, accent = _pulse(beats.split("/")[::-1], duration)
    elif isinstance(beats, str):
        beats = _LETTERS.get(beats)
    if not is_number(beats):
        raise wrong("a duration", 'a number of beats, or a pulse such as "4,3,1"', duration)
    return beats_of(beats, "a duration"), accent


def _pulse(fields: list[Any], written: Any) -> tuple[float, float]:
    fields = list(map(_read, fields))
    if len(fields) not in (2, 3) or not all(is_number(n) and 0 < n < 1e9 for n in fields[:2]):
        hint = "a pulse is divisor,multiplier or divisor,multiplier,accent; both are above 0"
        raise MmmError(f"{literal(written)} is not a duration", hint=hint)
    divisor, multiplier, mark = [*fields, 1][:3]
    accent = _ACCENTS.get(mark) if isinstance(mark, str) else mark
    if accent is None or not is_number(accent) or not 0 <= accent <= 1:
        raise wrong(f"the accent of {literal(written)}", "from 0 to 1", mark)
    return multiplier / divisor, float(accent)


def beats_of(beats: Any, name: str) -> float:
    if not is_number(beats) or not SHORTEST <= beats <= BEATS.most:
        raise wrong(name, f"from {SHORTEST} to {BEATS.most:,} beats", beats)
    return float(beats)


Beats: TypeAlias = Annotated[float, beats_of]


def velocity_of(velocity: Any) -> float:
    number = _read(velocity)
    number = _VELOCITIES.get(number, number) if isinstance(number, str) else number
    if not is_number(number) or not 1 <= number <= 127:
        raise wrong("a velocity", 'from 1 to 127, or "ppp" to "fff"', velocity)
    return float(number)


def _squeezed(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def program_of(instrument: Any) -> int:
    if isinstance(instrument, str):
        for name, program in PROGRAMS.items():
            if _squeezed(name) == _squeezed(instrument):
                return program
        hint = did_you_mean(instrument, PROGRAMS)
        raise MmmError(f"General MIDI has no instrument {instrument!r}", hint=hint)
    if not is_number(instrument) or instrument not in range(1, 129):
        raise wrong("an instrument", "a General MIDI name, or a number from 1 to 128", instrument)
    return int(instrument) - 1


def tempos_of(tempo: Any) -> dict[float, float]:
    """Beat -> beats per minute, from one number or a record of changes."""
    tempos: dict[float, float] = {0: DEFAULT_TEMPO}
    for beat, pace in (tempo if isinstance(tempo, Mapping) else {0: tempo}).items():
        if not is_number(pace) or not 4 <= pace <= 10_000:  # MIDI cannot go slower
            raise wrong("tempo", "from 4 to 10,000 beats a minute", pace)
        tempos[amount(beat, "the beat of a tempo change")] = float(pace)
    return dict(sorted(tempos.items()))
