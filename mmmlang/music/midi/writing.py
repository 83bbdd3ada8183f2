"""A piece as a format 1 MIDI file: a track of tempos and signatures, then one for each part."""

import io
from collections.abc import Iterator
from typing import Any

import mido

from mmmlang.errors import MmmError
from mmmlang.music.general_midi import DRUM_CHANNEL, PITCHED_CHANNELS
from mmmlang.music.notes import DRUMS, Part, Piece
from mmmlang.music.theory.keys import Key
from mmmlang.music.theory.spelling import letter_name

EXACT_TIMING = "mmm: exact timing"  # tells the reader that there is nothing to quantise
MODE_MARK = "mmm: mode "  # a key signature itself can only be major or minor

_TICKS = 10_080  # divides by 1 to 10, 12, 16 and 32
_LONGEST_WAIT = 0x0FFFFFFF  # the most that a file can put between two events


def midi_bytes(piece: Piece) -> bytes:
    conductor = [(beat, event) for beat, event in _directions(piece) if beat < piece.length]
    tracks = [_track(conductor, piece.length)]
    for part, channel in zip(piece.parts, _channels(piece.parts), strict=True):
        tracks.append(_track(_events(part, channel), part.end))
    file = io.BytesIO()
    mido.MidiFile(type=1, ticks_per_beat=_TICKS, tracks=tracks).save(file=file)
    return file.getvalue()


def _directions(piece: Piece) -> Iterator[tuple[float, Any]]:
    yield 0, mido.MetaMessage("text", text=EXACT_TIMING)
    for beat, tempo in piece.tempos.items():
        yield beat, mido.MetaMessage("set_tempo", tempo=mido.bpm2tempo(tempo))
    for beat, (top, bottom) in piece.meters.items():
        yield beat, mido.MetaMessage("time_signature", numerator=top, denominator=bottom)
    for beat, key in piece.keys.items():
        plain = Key.signed(key.sharps, "minor" if key.is_minor else "major")
        name = letter_name(plain.tonic).capitalize() + "m" * key.is_minor
        yield beat, mido.MetaMessage("key_signature", key=name)
        if key != plain:
            yield beat, mido.MetaMessage("text", text=MODE_MARK + key.mode)


def _channels(parts: list[Part]) -> list[int]:
    """A channel each while they last; then parts with the same instrument share."""
    programs = {part.program for part in parts} - {DRUMS}
    if len(programs) > len(PITCHED_CHANNELS):
        most = f"{len(PITCHED_CHANNELS)} instruments besides drums"
        raise MmmError(f"a MIDI file has room for {most}, and these voices have {len(programs)}")
    free, spare = iter(PITCHED_CHANNELS), len(PITCHED_CHANNELS) - len(programs)
    latest, channels = {DRUMS: DRUM_CHANNEL}, []
    for part in parts:
        if part.program not in latest:
            latest[part.program] = next(free)
        elif spare and part.program != DRUMS:
            latest[part.program], spare = next(free), spare - 1
        channels.append(latest[part.program])
    return channels


def _events(part: Part, channel: int) -> list[tuple[float, Any]]:
    name = part.name.encode(errors="replace").decode("latin-1")  # mido encodes it back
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
