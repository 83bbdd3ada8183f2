"""How pitches, durations, velocities, instruments, tempos and signatures are written."""

import itertools
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, TypeAlias, TypeVar

import numpy as np

from mmmlang.errors import MmmError, did_you_mean
from mmmlang.ir.values import number_in
from mmmlang.music.general_midi import DRUM_NOTES, PROGRAMS
from mmmlang.music.notes import BEATS, DEFAULT_TEMPO, changes_only, tidy
from mmmlang.music.theory.chords import is_chord_symbol
from mmmlang.music.theory.keys import Key, key_named
from mmmlang.music.theory.meters import COMMON_TIME, Meter, meter_named
from mmmlang.music.theory.spelling import REST, number_named
from mmmlang.values.arguments import amount, is_number, wrong
from mmmlang.values.display import literal
from mmmlang.values.record import Record

T = TypeVar("T")

DEFAULT_VELOCITY = "mf"
SHORTEST = 0.0001  # beats; just over one tick of a written file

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
        number = DRUM_NOTES[note] if note in DRUM_NOTES else number_named(note)
    if not is_number(number):
        if number_named(f"{note}4") is not None:
            hint: str | None = f"add the octave: {note}4"
        else:
            hint = did_you_mean(str(note), [REST, *DRUM_NOTES])
        raise wrong("a pitch", 'a MIDI number, a name such as "c#4", or "rest"', note, hint)
    if not 0 <= number <= 127 or number % 1:
        raise wrong("a pitch", "a whole MIDI number up to 127, from c-1 to g9", note)
    return int(number)


def _words(pitches: Iterable[Any]) -> set[str]:
    """The texts among some pitches and inside their chords."""
    chords = [pitch for pitch in pitches if isinstance(pitch, list)]
    texts = {p for p in itertools.chain(pitches, *chords) if isinstance(p, str)}
    return {word for text in texts for word in text.split()}


def names_drums(pitches: Iterable[Any]) -> bool:
    return any(word.lower() in DRUM_NOTES for word in _words(pitches))


def refuse_chord_symbols(pitches: list[Any]) -> None:
    """Chord symbols are no pitches, though "G7" can be read as a very high one."""
    words = sorted(word for word in _words(pitches) if word.lower() != REST)
    if not words or not all(map(is_chord_symbol, words)):
        return
    no_notes = [word for word in words if number_named(word.lower()) is None]
    # A bare letter in lower case is more likely a note without its octave.
    plain = [w for w in no_notes if w[0].isupper() or number_named(f"{w}4") is None]
    sevenths = [word for word in words if word[0].isupper() and word[-1] in "79"]
    if plain or 2 * len(sevenths) >= len(words):
        word = (sevenths or plain)[0]
        hint = f'chord("{word}") gives its pitches, and chord() takes a list too'
        if (number := number_named(word.lower())) is not None and number <= 127:
            hint += f'; the very high note is "{word.lower()}"'
        elif number_named(f"{word.lower()}4") is not None:
            hint += f"; for a note, add the octave: {word.lower()}4"
        raise MmmError(f"{word!r} reads as a chord symbol, not a pitch", hint=hint)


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


def _changes(given: Any, meaning: Callable[[Any], T], noun: str) -> dict[float, T]:
    """By beat, from one value or a record of changes."""
    changes = given if isinstance(given, Mapping) else {} if given is None else {0: given}
    name = f"the beat of a {noun} change"
    return {tidy(amount(beat, name)): meaning(value) for beat, value in changes.items()}


def _tempo(pace: Any) -> float:
    if not is_number(pace) or not 4 <= pace <= 10_000:  # MIDI cannot go slower
        raise wrong("tempo", "from 4 to 10,000 beats a minute", pace)
    return tidy(float(pace))


def tempos_of(tempo: Any) -> dict[float, float]:
    """Beat -> beats per minute."""
    return changes_only({0: DEFAULT_TEMPO, **_changes(tempo, _tempo, "tempo")})


def meters_of(meter: Any) -> dict[float, Meter]:
    changes = _changes(meter, meter_named, "meter")
    return changes_only({0: COMMON_TIME, **changes}) if changes else {}


def keys_of(key: Any) -> dict[float, Key]:
    return changes_only(_changes(key, key_named, "key"))


def as_field(changes: Mapping[float, Any]) -> Any:
    """Tempos, meters or keys as a voice holds them: none, one, or a record by beat."""
    shown = {beat: value if is_number(value) else str(value) for beat, value in changes.items()}
    return Record(shown) if len(shown) > 1 else shown.get(0)
