"""The events in a MIDI file, read as leniently as players read them.

mido refuses many files that play well, and can be taught otherwise only by changing its globals.
"""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from mmmlang.errors import MmmError

NOTE_OFF, NOTE_ON, PROGRAM = 0x80, 0x90, 0xC0
# A meta event's kind is its type, which is below every status byte.
TEXT, TRACK_NAME, PORT, END, TEMPO, METER, KEY = 0x01, 0x03, 0x21, 0x2F, 0x51, 0x58, 0x59

_META, _SYSTEM_EXCLUSIVE = 0xFF, (0xF0, 0xF7)
_SYSTEM_SIZES = {0xF1: 1, 0xF2: 2, 0xF3: 1}
_ONE_BYTE = (PROGRAM, 0xD0)
_WRAPPER = 4096  # the bytes that RIFF or MacBinary may put in front
_CHUNK_NAME = re.compile(rb"[A-Za-z][A-Za-z0-9 ]{3}")


class Event(NamedTuple):
    tick: int
    kind: int
    channel: int
    data: bytes


class Contents(NamedTuple):
    format: int
    division: int
    tracks: list[list[Event]]  # each closes with END


def contents_of(raw: bytes) -> Contents:
    start = raw.find(b"MThd", 0, _WRAPPER)
    if start < 0 and not b"MThd".startswith(raw):
        raise MmmError("it does not begin as a MIDI file does")
    if start < 0 or len(raw) < start + 14:
        raise _cut_short()
    kind, count, division = struct.unpack_from(">HHH", raw, start + 8)
    tracks, at = [], start + 14
    while at < len(raw):
        if raw.startswith(b"MTrk", at):
            events, at = _track(raw, at)
            tracks.append(events)
        elif _is_chunk(raw, at):
            at = _stated_end(raw, at)
        elif (found := raw.find(b"MTrk", at)) >= 0:
            at = found
        else:
            break
    # A header may promise too many tracks. That is harmless if the file ends cleanly on music.
    has_notes = any(event.kind == NOTE_ON for track in tracks for event in track)
    if len(tracks) < count and (at < len(raw) or not has_notes):
        raise _cut_short()
    return Contents(kind, division, tracks)


def _cut_short() -> MmmError:
    return MmmError("it is cut short")


def _stated_end(raw: bytes, chunk: int) -> int:
    return chunk + 8 + int.from_bytes(raw[chunk + 4 : chunk + 8])


def _is_chunk(raw: bytes, at: int) -> bool:
    return bool(_CHUNK_NAME.match(raw, at)) and _stated_end(raw, at) <= len(raw)


def _track(raw: bytes, chunk: int) -> tuple[list[Event], int]:
    """Its events, and where the next chunk starts. The stated length is believed if it fits."""
    end = _stated_end(raw, chunk)
    runs_off = False
    if end != len(raw) and not raw.startswith(b"MTrk", end) and not _is_chunk(raw, end):
        following = raw.find(b"MTrk", chunk + 8)
        end, runs_off = (following, False) if following >= 0 else (len(raw), end > len(raw))
    events: list[Event] = []
    try:
        events.extend(_events(raw[chunk + 8 : end]))
    except IndexError:
        if runs_off:
            raise _cut_short() from None
        events.append(Event(events[-1].tick if events else 0, END, 0, b""))
    return events, end


def _number(track: bytes, at: int) -> tuple[int, int]:
    """A number of up to four bytes, seven bits to each, and the place after it."""
    number = 0
    for place in range(at, at + 4):
        number = number << 7 | track[place] & 0x7F
        if track[place] < 0x80:
            break
    return number, place + 1


def _events(track: bytes) -> Iterator[Event]:
    """Raises IndexError if the bytes run out before the track says that it ends."""
    tick = at = running = 0
    while True:
        wait, at = _number(track, at)
        tick += wait
        status, at = (track[at], at + 1) if track[at] >= 0x80 else (running, at)
        if status == _META:
            kind = track[at]
            size, at = _number(track, at + 1)
            if kind < 0x80:
                yield Event(tick, kind, 0, track[at : at + size])
            if kind == END:
                return
        elif status in _SYSTEM_EXCLUSIVE:
            size, at = _number(track, at)
        elif status >= 0xF0:
            size = _SYSTEM_SIZES.get(status, 0)
        elif status:
            running, kind = status, status & 0xF0
            size = 1 if kind in _ONE_BYTE else 2
            if kind in (NOTE_OFF, NOTE_ON, PROGRAM):
                data = min(track[at], 127), min(track[at + size - 1], 127)
                yield Event(tick, kind, status & 0x0F, bytes(data))
        else:
            raise MmmError("a track has data that belongs to no message")
        at += size
