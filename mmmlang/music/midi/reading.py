"""MIDI files as pieces, with a part for each track, channel and instrument."""

import bisect
import contextlib
import itertools
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from mmmlang.errors import MmmError
from mmmlang.music.general_midi import DRUM_CHANNEL, INSTRUMENTS
from mmmlang.music.midi import events as midi
from mmmlang.music.midi.events import Event
from mmmlang.music.midi.writing import EXACT_TIMING, MODE_MARK
from mmmlang.music.notes import DEFAULT_TEMPO, DRUMS, Note, Part, Piece, changes_only, tidy
from mmmlang.music.theory.keys import MODES, MOST_ACCIDENTALS, Key
from mmmlang.music.theory.meters import COMMON_TIME, Meter

_PATTERNS = 2  # the format whose tracks follow one another
_IN_FRAMES = 0x8000
_MINUTE = 60_000_000  # microseconds
_SIXTEENTH = 0.25
_MARKED_MODES = {(MODE_MARK + mode).encode(): mode for mode in MODES}

Clock = Callable[[int], float]  # from ticks to beats


class _Change(NamedTuple):
    tick: int
    track: int
    program: int


def piece_in(raw: bytes) -> tuple[Piece, bool]:
    """The piece, timed as in the file; and whether the file says that its timing is exact."""
    kind, division, tracks = midi.contents_of(raw)
    if kind == _PATTERNS:
        tracks = list(_in_turn(tracks))
    every = itertools.chain.from_iterable(tracks)
    metas = sorted((event for event in every if event.kind < midi.NOTE_OFF), key=lambda e: e.tick)
    paces = {0: _MINUTE // DEFAULT_TEMPO} | {
        event.tick: pace
        for event in metas
        if event.kind == midi.TEMPO and (pace := int.from_bytes(event.data[:3]))
    }
    beat_at = _clock(division, paces)
    exact = any(e.kind == midi.TEXT and e.data == EXACT_TIMING.encode() for e in metas)
    programs = _programs(tracks)
    parts = [
        part if exact or _ends_in_rest(part, track) else part._replace(length=0)
        for number, track in enumerate(tracks)
        for part in _parts(track, number, programs, beat_at)
    ]
    length = max((part.end for part in parts), default=0)
    if exact and parts and (whole := beat_at(metas[-1].tick)) > length:  # a silent voice was longer
        parts[0], length = parts[0]._replace(length=whole), whole
    tempos = {tidy(beat_at(tick)): tidy(round(_MINUTE / pace, 3)) for tick, pace in paces.items()}
    meters, keys = _signatures(metas, beat_at)
    return Piece(parts, changes_only(tempos), length, meters, keys), exact


def _in_turn(tracks: list[list[Event]]) -> Iterator[list[Event]]:
    start = 0
    for track in tracks:
        yield [event._replace(tick=start + event.tick) for event in track]
        start += track[-1].tick


def _clock(division: int, paces: dict[int, int]) -> Clock:
    """Ticks divide a beat, or else a frame of film. `paces` are the microseconds in a beat."""
    if not division & (0xFF if division & _IN_FRAMES else 0xFFFF):
        raise MmmError("its ticks have no length")
    if not division & _IN_FRAMES:
        return lambda tick: tick / division
    frames = 256 - (division >> 8)
    each_second = (29.97 if frames == 29 else frames) * (division & 0xFF)
    ticks, rates = list(paces), [1e6 / each_second / pace for pace in paces.values()]
    spans = ((b - a) * rate for (a, b), rate in zip(itertools.pairwise(ticks), rates, strict=False))
    reached = list(itertools.accumulate(spans, initial=0.0))

    def beat_at(tick: int) -> float:
        last = bisect.bisect_right(ticks, tick) - 1
        return reached[last] + (tick - ticks[last]) * rates[last]

    return beat_at


def _signatures(metas: list[Event], beat_at: Clock) -> tuple[dict[float, Meter], dict[float, Key]]:
    """Signatures that make no sense are left out, as they change no note."""
    meters: dict[float, Meter] = {0: COMMON_TIME}
    keys: dict[float, Key] = {}
    for tick, kind, _, data in metas:
        beat = tidy(beat_at(tick))
        if kind == midi.METER and len(data) >= 2:
            if (meter := Meter(data[0], 2 ** data[1])).is_possible:
                meters[beat] = meter
        elif kind == midi.KEY and len(data) >= 2:
            if abs(sharps := int.from_bytes(data[:1], signed=True)) <= MOST_ACCIDENTALS:
                keys[beat] = Key.signed(sharps, "minor" if data[1] else "major")
        elif kind == midi.TEXT and beat in keys and data in _MARKED_MODES:
            keys[beat] = Key.signed(keys[beat].sharps, _MARKED_MODES[data])
    return changes_only(meters), changes_only(keys)


def _text(data: bytes) -> str:
    with contextlib.suppress(UnicodeDecodeError):
        return data.decode()
    return data.decode("latin-1")


def _port(track: list[Event]) -> bytes:
    """Each port has sixteen channels of its own."""
    return next((event.data for event in track if event.kind == midi.PORT), b"\0")


def _programs(tracks: list[list[Event]]) -> dict[tuple[bytes, int], list[_Change]]:
    """The changes of instrument on each port and channel, whichever track makes them."""
    changes = defaultdict(list)
    for number, track in enumerate(tracks):
        port = _port(track)
        for tick, kind, channel, data in track:
            if kind == midi.PROGRAM:
                changes[port, channel].append(_Change(tick, number, data[0]))
    return changes


def _parts(
    track: list[Event], number: int, programs: dict[tuple[bytes, int], list[_Change]], beat: Clock
) -> Iterator[Part]:
    keys: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
    for tick, kind, channel, data in track:
        if kind in (midi.NOTE_ON, midi.NOTE_OFF):
            keys[channel, data[0]].append((tick, data[1] if kind == midi.NOTE_ON else 0))
    port, last = _port(track), track[-1].tick
    # Of two changes at one moment, this track's own is the one that was meant for it.
    changes_on = {
        channel: sorted(programs[port, channel], key=lambda c: (c.tick, c.track == number))
        for channel in {channel for channel, _ in keys}
    }
    notes = defaultdict(list)
    for (channel, pitch), events in keys.items():
        changes = changes_on[channel]
        for start, end, velocity in _paired(events, last):
            before = bisect.bisect_right(changes, start, key=lambda change: change.tick)
            program = changes[before - 1].program if before else 0
            note = Note(beat(start), beat(max(end, start + 1)), pitch, velocity)
            notes[channel, DRUMS if channel == DRUM_CHANNEL else program].append(note)
    title = next((_text(event.data) for event in track if event.kind == midi.TRACK_NAME), "")
    for (_, program), played in sorted(notes.items()):
        name = title if title.strip() and len(notes) == 1 else INSTRUMENTS[program]
        yield Part(name, program, sorted(played), max(beat(last), *(note.end for note in played)))


def _ends_in_rest(part: Part, track: list[Event]) -> bool:
    """Whether the track waits to end on a sixteenth. Any other was just left running."""
    silence = part.length - max(note.end for note in part.notes)
    waits = track[-1].tick > track[-2].tick
    return waits and silence >= _SIXTEENTH and part.length % _SIXTEENTH == 0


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
