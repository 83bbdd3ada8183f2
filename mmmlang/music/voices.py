"""Users' music, in whatever shape it comes, to timed notes."""

import contextlib
import functools
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

from mmmlang.errors import MmmError, counted, one_of
from mmmlang.limits import Limit
from mmmlang.music import notation
from mmmlang.music.events import in_place, is_event
from mmmlang.music.general_midi import DRUM_NOTES
from mmmlang.music.notes import BEATS, DEFAULT_TEMPO, DRUMS, Note, Part, Piece, in_force, tidy
from mmmlang.music.theory.meters import Meter
from mmmlang.music.theory.spelling import REST, spell_pitches
from mmmlang.values.arguments import items, wrong
from mmmlang.values.containers import is_sequence
from mmmlang.values.display import show
from mmmlang.values.record import Record
from mmmlang.values.table import Table
from mmmlang.values.voices import VOICE_FIELDS

T = TypeVar("T")

VOICES = Limit(2_000, "voices in a piece")
STEPS = Limit(2_000_000, "notes, rests or grid cells in a piece")

DEFAULT_GRID = 0.25
DRUM_NAME = re.compile(r"drums(_\d+)?", re.IGNORECASE)
# Near misses count, or {pitches:, durations:} would be played as two parts.
VOICE_FIELD = re.compile(r"pitch(es)?|durations?|velocit(y|ies)", re.IGNORECASE)

NOTE_FIELDS = {"pitch": None, "duration": 1, "velocity": notation.DEFAULT_VELOCITY}


class Step(NamedTuple):
    pitches: tuple[int, ...]
    beats: float
    velocity: int

    @staticmethod
    def accented(pitches: tuple[int, ...], beats: float, accent: float, velocity: float) -> "Step":
        """An accent of 0 makes a rest."""
        return Step(pitches if accent else (), beats, max(1, round(velocity * (accent or 1))))


class Voice(NamedTuple):
    fields: Mapping[str, Any]
    label: str  # for errors
    held: bool  # whether its pitches are the cells of a grid


def piece_of(
    music: Any,
    tempo: Any = None,
    instruments: Any = None,
    grid: float | None = None,
    meter: Any = None,
    key: Any = None,
) -> Piece:
    voices = voices_in(music, grid)
    if grid is not None and not any(voice.held for voice in voices):
        hint = "it is the length of a step where parts are only lists of pitches"
        raise MmmError("grid= does not apply to voices, which have their own durations", hint=hint)
    VOICES.check(len(voices))
    parts, length, size = [], 0.0, 0
    for voice, instrument in zip(voices, _instruments(voices, instruments), strict=True):
        name = show(voice.fields.get("name", ""))
        steps = steps_of(voice.fields, voice.label)
        with placed(voice.label):
            program = notation.program_of(
                instrument_of(voice.fields) if instrument is None else instrument
            )
        STEPS.check(size := size + len(steps))
        if voice.held and program != DRUMS:  # a drum cannot be held, so each cell strikes it
            steps = tied(steps)
        times = times_of(steps)
        notes = [
            Note(start, end, pitch, step.velocity)
            for step, (start, end) in zip(steps, itertools.pairwise(times), strict=True)
            for pitch in step.pitches
        ]
        parts.append(Part(name, program, notes, times[-1]))
        length = max(length, times[-1])
    if not length:
        raise MmmError("there are no notes in these voices")
    BEATS.check(length)
    meters = first_stated(voices, "meter", notation.meters_of, meter)
    keys = first_stated(voices, "key", notation.keys_of, key)
    return Piece(parts, _tempos(voices, tempo), length, meters, keys)


def first_stated(
    voices: list[Voice], field: str, meaning: Callable[[Any], T], given: Any = None
) -> T:
    """A signature changes no note, so voices that differ in theirs can still play together."""
    for voice in voices:
        if given is None and voice.fields.get(field) is not None:
            with placed(voice.label):
                return meaning(voice.fields[field])
    return meaning(given)


def instrument_of(fields: Mapping[str, Any]) -> Any:
    if "instrument" in fields:
        return fields["instrument"]
    is_named_so = DRUM_NAME.fullmatch(show(fields.get("name", "")))
    return "drums" if is_named_so or notation.names_drums(_pitches(fields)) else "piano"


def is_drums(fields: Mapping[str, Any]) -> bool:
    return notation.program_of(instrument_of(fields)) == DRUMS


def _pitches(fields: Mapping[str, Any]) -> list[Any]:
    pitch = fields["pitch"]
    return _notes(pitch, "pitch") if is_many(pitch) else [pitch]


def times_of(steps: list[Step]) -> list[float]:
    """The beat on which each step starts, and then the end."""
    return list(itertools.accumulate((step.beats for step in steps), initial=0.0))


def record_of(fields: Mapping[str, Any], steps: list[Step]) -> Record:
    """A voice with a name, a number of beats and a velocity for every step."""
    keys = in_force(notation.keys_of(fields.get("key")), times_of(steps))
    spell = functools.cache(spell_pitches)
    names = [
        spell(step.pitches, key.spelling if key else None)
        for step, key in zip(steps, keys, strict=False)
    ]
    if "pitch" in fields and "instrument" not in fields and is_drums(fields):
        fields = {**fields, "instrument": "drums"}
        # Its events carry no instrument, so only the names can say that they are drums.
        names = [" ".join(map(_drum_name, step.pitches)) or REST for step in steps]
    return Record(
        fields,
        pitch=names,
        duration=[tidy(step.beats) for step in steps],
        velocity=[step.velocity for step in steps],
    )


def _drum_name(pitch: int) -> str:
    return next((name for name, n in DRUM_NOTES.items() if n == pitch), spell_pitches([pitch]))


def steps_played(voice: Voice) -> list[Step]:
    steps = steps_of(voice.fields, voice.label)
    return tied(steps) if voice.held and not is_drums(voice.fields) else steps


def tied(steps: list[Step]) -> list[Step]:
    return [
        step._replace(beats=step.beats * len(list(run))) for step, run in itertools.groupby(steps)
    ]


@contextlib.contextmanager
def placed(place: str) -> Iterator[None]:
    try:
        yield
    except MmmError as error:
        raise MmmError(f"{place}: {error.message}", hint=error.hint) from None


def is_many(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | Mapping | set)


def _notes(values: Any, name: str) -> list[Any]:
    if getattr(values, "ndim", 1) > 1:  # its rows would be taken for chords
        raise MmmError(f"{name} must be one sequence, not several", hint="choose one, such as [0]")
    return items(values, name)


def has_events(values: Any) -> bool:
    return any(isinstance(value, tuple) for value in items(values, "a voice"))


def voices_in(music: Any, grid: float | None) -> list[Voice]:
    music = music.as_dict() if isinstance(music, Table) else music
    if isinstance(music, Mapping):
        if any(VOICE_FIELD.fullmatch(show(key)) for key in music):
            return [Voice(fields_of(music, "voice 1"), "voice 1", False)]
        return _parts(music, grid or DEFAULT_GRID)
    if not is_many(music):
        raise wrong("the music", "a voice or a list of voices", music, _hint_for(music))
    listed = list(music) if getattr(music, "ndim", 1) == 2 else items(music, "the music")
    if not any(map(is_sequence, listed)):
        if grid is not None and not has_events(listed):
            return [Voice({"pitch": listed, "duration": grid}, "voice 1", True)]
        listed = [{"pitch": listed} if not has_events(listed) else listed]
    voices = []
    for number, voice in enumerate(listed, 1):
        label = f"voice {number}"
        if isinstance(voice, list) and not has_events(voice):
            hint = "write {pitch: [...]} for a voice, and zip(pitches, durations) for joint values"
            raise MmmError(f"{label} is a plain list, which could be a chord or a tune", hint=hint)
        if isinstance(voice, Table) and "pitch" not in voice.as_dict():
            raise MmmError("a list of grids is several pieces", hint="choose one, such as [0]")
        fields = fields_of(voice, label)
        label = f"voice {show(fields['name'])!r}" if "name" in fields else label
        voices.append(Voice(fields, label, False))
    return voices


def _hint_for(music: Any) -> str:
    return "sample() it first" if hasattr(music, "drawn") else 'a voice is {pitch: ["c4", "e4"]}'


def _parts(parts: Mapping[Any, Any], grid: float) -> list[Voice]:
    voices = []
    for name, part in parts.items():
        label = f"voice {show(name)!r}"
        held = is_many(part) and not isinstance(part, Table) and not has_events(part)
        fields = (
            {"pitch": _notes(part, label), "duration": grid} if held else fields_of(part, label)
        )
        voices.append(Voice({**fields, "name": name}, label, held))
    _require_equal_lengths(
        {show(voice.fields["name"]): voice.fields["pitch"] for voice in voices if voice.held},
        "the parts on a grid",
    )
    return voices


def _require_equal_lengths(lists: Mapping[str, list[Any]], what: str) -> None:
    if len(set(map(len, lists.values()))) > 1:
        lengths = ", ".join(f"{name} has {len(values)}" for name, values in lists.items())
        hint = "after `use music`, cycle(values, n) repeats a pattern to any length"
        raise MmmError(f"{what} must be equally long, but {lengths}", hint=hint)


def fields_of(voice: Any, label: str) -> Mapping[str, Any]:
    """One voice as a record, from a record, a table, joint values or pitches."""
    voice = voice.as_dict() if isinstance(voice, Table) else voice
    if isinstance(voice, Mapping):
        for key in voice:
            if key not in VOICE_FIELDS:
                hint = one_of(show(key), VOICE_FIELDS)
                raise MmmError(f"{label} cannot have a field {key!r}", hint=hint)
        if "pitch" not in voice:
            raise MmmError(f"{label} has no pitch")
        return voice
    if not is_many(voice):
        raise wrong(label, "a record or a list of notes", voice, _hint_for(voice))
    events = _notes(voice, label)
    if not has_events(events):
        return {"pitch": events}
    for number, event in enumerate(events, 1):
        if not is_event(event):
            expected = "(pitch, duration) or (pitch, duration, velocity)"
            raise MmmError(f"{label}, note {number}: {show(event)} is not {expected}")
    with placed(label):
        meters: dict[float, Meter] = {}
        columns = zip(*in_place(events, meters), strict=True)
        fields: dict[str, Any] = dict(zip(NOTE_FIELDS, columns, strict=True))
    return fields | {"meter": notation.as_field(meters)} if meters else fields


def steps_of(fields: Mapping[str, Any], label: str) -> list[Step]:
    given = {name: fields.get(name, default) for name, default in NOTE_FIELDS.items()}
    with placed(label):
        lists = {name: _notes(value, name) for name, value in given.items() if is_many(value)}
        _require_equal_lengths(lists, "its lists")
        if "pitch" in lists or isinstance(given["pitch"], str):
            notation.refuse_chord_symbols(lists.get("pitch", [given["pitch"]]))
    size = max(map(len, lists.values()), default=1)
    STEPS.check(size)

    def column(name: str, meaning: Callable[[Any], T]) -> list[T]:
        if name not in lists:
            with placed(label):
                return [meaning(given[name])] * size
        meanings: list[T] = []
        try:
            for value in lists[name]:
                meanings.append(meaning(value))
        except MmmError as error:
            place = f"{label}, note {len(meanings) + 1}"
            raise MmmError(f"{place}: {error.message}", hint=error.hint) from None
        return meanings

    return [
        Step.accented(pitches, beats, accent, velocity)
        for pitches, (beats, accent), velocity in zip(
            column("pitch", notation.pitches_of),
            column("duration", notation.duration_of),
            column("velocity", notation.velocity_of),
            strict=True,
        )
    ]


def _instruments(voices: list[Voice], instruments: Any) -> list[Any]:
    if isinstance(instruments, Mapping):
        names = [voice.fields.get("name") for voice in voices]
        for name in instruments:
            if name not in names:
                known = [show(each) for each in names if each is not None]
                hint = one_of(show(name), known) if known else "give a list, one for each voice"
                raise MmmError(f"instruments= names {name!r}, but no voice is called so", hint=hint)
        return [instruments.get(name) if isinstance(name, str | int) else None for name in names]
    if not is_many(instruments):
        return [instruments] * len(voices)
    listed = items(instruments, "instruments")
    if len(listed) != len(voices):
        sizes = f"{counted(len(listed), 'instrument')} for {counted(len(voices), 'voice')}"
        raise MmmError(f"instruments= has {sizes}")
    return listed


def _tempos(voices: list[Voice], tempo: Any) -> dict[float, float]:
    if tempo is not None:
        return notation.tempos_of(tempo)
    found = {}
    for voice in voices:
        if "tempo" in voice.fields:
            with placed(voice.label):
                found[voice.label] = notation.tempos_of(voice.fields["tempo"])
    for (one, first), (other, second) in itertools.pairwise(found.items()):
        if first != second:
            raise MmmError(f"{one} and {other} have different tempos", hint="choose with tempo=")
    return next(iter(found.values()), {0: DEFAULT_TEMPO})
