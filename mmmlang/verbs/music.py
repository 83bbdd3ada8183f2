"""Voices and pitches. stdlib/music.mmm builds on these."""

from typing import Any

from mmmlang.music.notation import Beats, pitches_of, spell_pitches
from mmmlang.music.notes import tidy
from mmmlang.music.voices import fields_of, piece_of, record_of, steps_of, times_of
from mmmlang.registry import verb
from mmmlang.values.record import Record


@verb
def play(
    music: Any, *, tempo: Any = None, instruments: Any = None, grid: Beats | None = None
) -> None:
    """Sounds what `write` would put in a .wav file, and waits until it ends."""
    from mmmlang.music.sound import play_piece

    play_piece(piece_of(music, tempo, instruments, grid))


@verb
def voice(notes: Any) -> Record:
    """A voice in full: a pitch name, a number of beats and a velocity for every note.

    `notes` is a voice, a list of pitches, or a list of joint (pitch, duration) values.

    >>> voice({pitch: [60, "db4"], duration: "2,1"})
    {pitch: ["c4", "c#4"], duration: [0.5, 0.5], velocity: [80, 80]}
    """
    fields = fields_of(notes, "the voice")
    return record_of(fields, steps_of(fields, "the voice"))


@verb
def onsets(notes: Any) -> list[float]:
    """The beat on which each note or rest of a voice starts, from 0.

    >>> onsets({pitch: "c4", duration: [1, 0.5, 2]})
    [0, 1, 1.5]
    """
    return list(map(tidy, times_of(steps_of(fields_of(notes, "the voice"), "the voice"))[:-1]))


@verb
def note_numbers(pitch: Any) -> list[int]:
    """The MIDI numbers in a pitch: one for a note, several for a chord, and none for a rest.

    >>> note_numbers("c4 eb4")
    [60, 63]
    """
    return list(pitches_of(pitch))


@verb
def note_name(pitch: Any) -> str:
    """The name of a pitch, or of a chord given as a list, spelled with sharps.

    >>> note_name([60, 63])
    "c4 d#4"
    """
    return spell_pitches(pitches_of(pitch))
