"""Voices and pitches. stdlib/music.mmm builds on these."""

from typing import Any

from mmmlang.music.notation import Beats, meters_of, pitches_of
from mmmlang.music.notes import tidy
from mmmlang.music.theory.chords import chord_tones
from mmmlang.music.theory.keys import key_named
from mmmlang.music.theory.meters import places_at
from mmmlang.music.theory.spelling import REST, spell_pitches
from mmmlang.music.voices import fields_of, is_many, piece_of, record_of, steps_of, times_of
from mmmlang.registry import verb
from mmmlang.values.arguments import Whole, items
from mmmlang.values.record import Record


@verb
def play(
    music: Any, *, tempo: Any = None, instruments: Any = None, grid: Beats | None = None
) -> None:
    """Sounds what `write` would put in a .wav file, and waits until it ends."""
    from mmmlang.music.sound import play_piece

    play_piece(piece_of(music, tempo, instruments, grid))


@verb
def voice(notes: Any, **fields: Any) -> Record:
    """A voice in full: a pitch name, a number of beats and a velocity for every note.

    `notes` is a voice, a list of pitches, or a list of joint (pitch, duration) values. Further
    arguments replace its fields. Pitches are spelled for its `key`, or else with sharps.

    >>> voice({pitch: [60, "db4"], duration: "2,1"})
    {pitch: ["c4", "c#4"], duration: [0.5, 0.5], velocity: [80, 80]}
    >>> voice([70], key="f major").pitch
    ["bb4"]
    """
    whole = fields_of({**fields_of(notes, "the voice"), **fields}, "the voice")
    return record_of(whole, steps_of(whole, "the voice"))


@verb
def onsets(notes: Any) -> list[float]:
    """The beat on which each note or rest of a voice starts, from 0.

    >>> onsets({pitch: "c4", duration: [1, 0.5, 2]})
    [0, 1, 1.5]
    """
    return list(map(tidy, times_of(steps_of(fields_of(notes, "the voice"), "the voice"))[:-1]))


@verb
def places(notes: Any) -> list[str]:
    """Where in its bar each note or rest of a voice starts, by the voice's `meter` or in 4/4.

    As the last item of a joint value, such a place makes the note fall there.

    >>> places({pitch: "c4", duration: [1.5, 1.5, 3], meter: "3/4"})
    ["beat 1 of 3/4", "beat 2.5 of 3/4", "beat 1 of 3/4"]
    """
    fields = fields_of(notes, "the voice")
    starts = times_of(steps_of(fields, "the voice"))[:-1]
    return list(map(str, places_at(starts, meters_of(fields.get("meter")))))


@verb
def note_numbers(pitch: Any) -> list[int]:
    """The MIDI numbers in a pitch: one for a note, several for a chord, and none for a rest.

    >>> note_numbers("c4 eb4")
    [60, 63]
    """
    return list(pitches_of(pitch))


@verb
def note_name(pitch: Any, key: str | None = None) -> str:
    """The name of a pitch, or of a chord given as a list, spelled for `key` or else with sharps.

    >>> note_name([60, 63])
    "c4 d#4"
    >>> note_name([60, 63], "c minor")
    "c4 eb4"
    """
    return spell_pitches(pitches_of(pitch), None if key is None else key_named(key).spelling)


@verb
def chord(symbol: Any, octave: Whole = 4) -> list[Any]:
    """The pitches of a chord symbol, upward from its root in `octave`; for a list, those of each.

    >>> chord("G7", 3)
    ["g3", "b3", "d4", "f4"]
    >>> chord(["Bb", "F#m7b5", "C/E"])
    [["bb4", "d5", "f5"], ["f#4", "a4", "c5", "e5"], ["e3", "c4", "e4", "g4"]]
    """
    if not is_many(symbol):
        return chord_tones(symbol, octave)
    listed = items(symbol, "the chords")
    return [[] if each in (REST, "N.C.") else chord_tones(each, octave) for each in listed]


@verb
def key_of(music: Any) -> Any:
    """The key that a voice or piece opens in; for a corpus, that of each piece.

    A stated `.key` stands unless the notes clearly deny it. Otherwise it is the major or minor key
    that best explains how long each pitch sounds, and the last note.

    >>> key_of(["g4", "b4", "d5", "c5", "a4", "f#4", "g4"])
    "g major"
    """
    from mmmlang.music.tonality import key_of_music, pieces_among

    pieces = pieces_among(music)
    return str(key_of_music(music)) if pieces is None else [str(key_of_music(p)) for p in pieces]


@verb
def to_key(music: Any, key: str) -> Any:
    """A voice, a piece, or each piece of a corpus, transposed the shortest way into `key`.

    It keeps its mode and takes the signature of `key`: for "c major", a minor tune goes to a minor.

    >>> to_key(["g4", "b4", "d5", "c5", "a4", "f#4", "g4"], "f major")
    ["f4", "a4", "c5", "bb4", "g4", "e4", "f4"]
    """
    from mmmlang.music.tonality import in_key

    return in_key(music, key_named(key))


@verb
def transpose(music: Any, semitones: Whole) -> Any:
    """A voice or a piece, moved by some semitones with its key. Drums stay.

    >>> transpose({pitch: ["c4", "e4"], key: "c major"}, 3)
    {pitch: ["eb4", "g4"], key: "eb major", duration: [1, 1], velocity: [80, 80]}
    """
    from mmmlang.music.tonality import transposed

    return transposed(music, semitones)
