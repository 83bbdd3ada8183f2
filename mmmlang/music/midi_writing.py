"""A piece as a format 1 MIDI file: a track of tempos, then one for each part."""

import io
from typing import Any

import mido

from mmmlang.errors import MmmError
from mmmlang.music.general_midi import DRUM_CHANNEL
from mmmlang.music.notes import DRUMS, Part, Piece

EXACT_TIMING = "mmm: exact timing"  # tells the reader that there is nothing to quantise

_TICKS = 10_080  # divides by 1 to 10, 12, 16 and 32
_LONGEST_WAIT = 0x0FFFFFFF  # the most that a file can put between two events
_CHANNELS = [channel for channel in range(16) if channel != DRUM_CHANNEL]


def midi_bytes(piece: Piece) -> bytes:
    conductor = [(0.0, mido.MetaMessage("text", text=EXACT_TIMING))]
    for beat, tempo in piece.tempos.items():
        if beat == 0 or beat < piece.length:
            conductor.append((beat, mido.MetaMessage("set_tempo", tempo=mido.bpm2tempo(tempo))))
    tracks = [conductor, *map(_events, piece.parts, _channels(piece.parts))]
    tracks = [_track(events, piece.length) for events in tracks]
    file = io.BytesIO()
    mido.MidiFile(type=1, ticks_per_beat=_TICKS, tracks=tracks).save(file=file)
    return file.getvalue()


def _channels(parts: list[Part]) -> list[int]:
    """A channel each while they last; then parts with the same instrument share."""
    programs = {part.program for part in parts} - {DRUMS}
    if len(programs) > len(_CHANNELS):
        most = f"{len(_CHANNELS)} instruments besides drums"
        raise MmmError(f"a MIDI file has room for {most}, and these voices have {len(programs)}")
    free, spare = iter(_CHANNELS), len(_CHANNELS) - len(programs)
    latest, channels = {DRUMS: DRUM_CHANNEL}, []
    for part in parts:
        if part.program not in latest:
            latest[part.program] = next(free)
        elif spare and part.program != DRUMS:
            latest[part.program], spare = next(free), spare - 1
        channels.append(latest[part.program])
    return channels


def _events(part: Part, channel: int) -> list[tuple[float, Any]]:
    name = part.name.encode("latin-1", "replace").decode("latin-1")
    program = 0 if part.program == DRUMS else part.program
    events = [
        (0.0, mido.MetaMessage("track_name", name=name)),
        (0.0, mido.Message("program_change", channel=channel, program=program)),
    ]
    for start, end, pitch, velocity in part.notes:
        events += [
            (start, mido.Message("note_on", channel=channel, note=pitch, velocity=velocity)),
            (end, mido.Message("note_off", channel=channel, note=pitch)),
        ]
    return events


def _track(events: list[tuple[float, Any]], length: float) -> Any:
    track, now = mido.MidiTrack(), 0
    # The sort is stable, so a note ends before the next one of its pitch starts.
    events = sorted([*events, (length, mido.MetaMessage("end_of_track"))], key=lambda e: e[0])
    for beat, message in events:
        tick = round(beat * _TICKS)  # rounding times, and not lengths, keeps errors from adding up
        fillers, message.time = divmod(tick - now, _LONGEST_WAIT)
        track += [mido.MetaMessage("text", time=_LONGEST_WAIT)] * fillers + [message]
        now = tick
    return track
