"""MIDI files as pieces, with a part for each track, channel and instrument."""

import bisect
import io
import itertools
from collections import defaultdict, deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mido

from mmmlang.errors import MmmError
from mmmlang.formats.files import reading
from mmmlang.limits import Limit
from mmmlang.music.general_midi import DRUM_CHANNEL, INSTRUMENTS
from mmmlang.music.midi_writing import EXACT_TIMING
from mmmlang.music.notes import BEATS, DEFAULT_TEMPO, DRUMS, Note, Part, Piece, tidy

FILE_SIZE = Limit(20_000_000, "bytes in a MIDI file")

_USED_META = (0x01, 0x03, 0x51)  # text, track name and tempo
_build_meta = mido.midifiles.meta.build_meta_message

Timed = list[tuple[int, Any]]  # messages, each with its tick


def read_midi(path: Path) -> tuple[Piece, bool]:
    """The piece, timed as in the file; and whether the file says that its timing is exact."""
    midi = _parsed(path)
    ticks = midi.ticks_per_beat
    tracks = [
        list(zip(itertools.accumulate(message.time for message in track), track, strict=True))
        for track in midi.tracks
    ]
    merged = sorted(itertools.chain.from_iterable(tracks), key=lambda timed: timed[0])
    programs = _programs(merged)
    parts = [part for track in tracks for part in _parts(track, programs, ticks)]
    length = max((note.end for part in parts for note in part.notes), default=0)
    BEATS.check(length, f"{path} is longer")
    exact = any(message.type == "text" and message.text == EXACT_TIMING for _, message in merged)
    return Piece(parts, _tempos(merged, ticks, path), length), exact


def _meta_message(kind: int, data: list[int], delta: int) -> Any:
    """mido drops the time of a meta event that it does not know, and refuses odd key signatures."""
    return _build_meta(kind, data, delta) if kind in _USED_META else _build_meta(0x06, [], delta)


def _parsed(path: Path) -> Any:
    with reading(path) as file:
        raw = file.read(FILE_SIZE.most + 1)
    FILE_SIZE.check(len(raw), f"{path} is larger")
    mido.midifiles.midifiles.build_meta_message = _meta_message
    try:
        midi = mido.MidiFile(file=io.BytesIO(raw))
    except (EOFError, IndexError):
        raise MmmError(f"cannot read {path} as MIDI: it is cut short") from None
    except (OSError, ValueError) as error:
        raise MmmError(f"cannot read {path} as MIDI: {error}") from None
    finally:
        mido.midifiles.midifiles.build_meta_message = _build_meta
    hint = "export it as format 0 or 1, timed in beats"
    if midi.type not in (0, 1):
        raise MmmError(f"cannot read {path}: it is in MIDI format {midi.type}", hint=hint)
    if midi.ticks_per_beat <= 0:
        raise MmmError(f"cannot read {path}: it is not timed in beats", hint=hint)
    return midi


def _tempos(messages: Timed, ticks: int, path: Path) -> dict[float, float]:
    tempos: dict[float, float] = {0: DEFAULT_TEMPO}
    for tick, message in messages:
        if message.type == "set_tempo":
            if not message.tempo:
                raise MmmError(f"cannot read {path}: a beat takes no time at tick {tick}")
            tempos[tidy(tick / ticks)] = tidy(round(mido.tempo2bpm(message.tempo), 3))
    return dict(next(same) for _, same in itertools.groupby(tempos.items(), lambda item: item[1]))


def _programs(messages: Timed) -> dict[int, list[tuple[int, int]]]:
    """Each channel's changes of instrument, as (tick, program)."""
    changes = defaultdict(list)
    for tick, message in messages:
        if message.type == "program_change":
            changes[message.channel].append((tick, message.program))
    return dict(changes)


def _parts(track: Timed, shared: dict[int, list[tuple[int, int]]], ticks: int) -> Iterator[Part]:
    programs = shared | _programs(track)
    keys: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
    for tick, message in track:
        if message.type in ("note_on", "note_off"):
            velocity = message.velocity if message.type == "note_on" else 0
            keys[message.channel, message.note].append((tick, velocity))
    notes = defaultdict(list)
    for (channel, pitch), events in keys.items():
        changes = programs.get(channel, [])
        for start, end, velocity in _paired(events, track[-1][0]):
            before = bisect.bisect_right(changes, start, key=lambda change: change[0])
            program = DRUMS if channel == DRUM_CHANNEL else changes[before - 1][1] if before else 0
            note = Note(start / ticks, max(end, start + 1) / ticks, pitch, velocity)
            notes[channel, program].append(note)
    title = next((message.name for _, message in track if message.type == "track_name"), "")
    for (_, program), played in sorted(notes.items()):
        named = title.strip() and len(notes) == 1
        yield Part(title if named else INSTRUMENTS[program], program, sorted(played))


def _paired(events: list[tuple[int, int]], last: int) -> Iterator[tuple[int, int, int]]:
    """One key's (tick, velocity) events as (start, end, velocity). The oldest note ends first."""
    # Where releases are missing, waiting for one would stretch every later note of this key.
    unreleased = 2 * sum(velocity > 0 for _, velocity in events) > len(events)
    sounding: deque[tuple[int, int]] = deque()
    for tick, velocity in events:
        if sounding and (unreleased or not velocity):
            start, struck = sounding.popleft()
            yield start, tick, struck
        if velocity:
            sounding.append((tick, velocity))
    for start, struck in sounding:
        yield start, last, struck
