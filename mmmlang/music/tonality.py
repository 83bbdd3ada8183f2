"""The key of a voice, a piece or a corpus, and moving it to another."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

from mmmlang.errors import MmmError
from mmmlang.music.notation import as_field, keys_of, pitches_of
from mmmlang.music.notes import DRUMS, Piece
from mmmlang.music.theory.key_finding import key_in
from mmmlang.music.theory.keys import Key
from mmmlang.music.theory.spelling import pitch_class, spell_pitches
from mmmlang.music.voices import (
    fields_of,
    has_events,
    is_drums,
    piece_of,
    record_of,
    steps_of,
    voices_in,
)
from mmmlang.values.arguments import is_number, items
from mmmlang.values.containers import is_sequence
from mmmlang.values.record import Record
from mmmlang.values.shapes import is_several, named_like
from mmmlang.values.table import Groups, Table
from mmmlang.values.voices import is_voice


def opening_key(piece: Piece) -> Key | None:
    """The key until its first stated change. None if there is no pitched note to judge by."""
    stated = piece.keys.get(0)
    notes = [note for part in piece.parts if part.program != DRUMS for note in part.notes]
    until = next(itertools.islice(piece.keys, 1, None), piece.length)
    if not (notes := [note for note in notes if note.start < until]):
        return stated
    closing = min(notes, key=lambda note: (-round(note.end, 6), note.pitch)).pitch
    return key_in([(note.pitch, note.end - note.start) for note in notes], closing, stated)


def key_of_music(music: Any) -> Key:
    if (key := opening_key(_timed(music))) is None:
        raise MmmError("there are no pitched notes to find a key in")
    return key


def _timed(music: Any) -> Piece:
    return piece_of(music, tempo=120)  # the voices' own tempos need not agree for this


def pieces_among(music: Any) -> list[Any] | None:
    """A corpus as its pieces, or None for a single piece.

    Voices belong together unless they come from different files or state different keys.
    """
    if not (isinstance(music, list | Groups) or is_several(music)) or not len(music):
        return None
    listed = items(music, "the music")
    if all(map(is_voice, listed)):
        if not all("file" in voice for voice in listed):
            are_keyed = all(voice.get("key") for voice in listed)
            runs = itertools.groupby(listed, lambda voice: are_keyed and voice["key"])
        else:
            runs = itertools.groupby(listed, lambda voice: (voice["file"], voice.get("piece")))
        pieces = [list(voices) for _, voices in runs]
        return pieces if len(pieces) > 1 else None
    are_pieces = all(
        _is_line(each) or (is_sequence(each) and not _is_one_voice(each)) for each in listed
    )
    return listed if are_pieces or is_several(music) else None


def _is_one_voice(value: Any) -> bool:
    if isinstance(value, Table | Mapping):
        return "pitch" in (value.as_columns() if isinstance(value, Table) else value)
    return not any(isinstance(item, Mapping | Table) or _is_line(item) for item in value)


def _is_line(item: Any) -> bool:
    """A list of events, where any other list inside a list is a chord."""
    return isinstance(item, list) and has_events(item)


def in_key(music: Any, target: Key) -> Any:
    """Each piece moves the shortest way to the signature of `target`, and keeps its mode."""
    if (pieces := pieces_among(music)) is not None:
        moved = [in_key(piece, target) for piece in pieces]
        is_flat = isinstance(music, list) and is_voice(music[0])
        return list(itertools.chain.from_iterable(moved)) if is_flat else moved
    piece = _timed(music)
    if (own := opening_key(piece)) is None:
        return music
    semitones = (pitch_class(target.sharps - own.sharps) + 6) % 12 - 6
    keys = {beat: key.moved(semitones) for beat, key in piece.keys.items()}
    keys[0] = Key.signed(target.sharps, own.mode)
    return _moved(music, semitones, keys)


def transposed(music: Any, semitones: int) -> Any:
    """One voice comes back in full, whatever its shape."""
    is_one = not is_sequence(music) or _is_one_voice(music)
    return _moved(fields_of(music, "the voice") if is_one else music, semitones)


def _moved(music: Any, semitones: int, keys: Mapping[float, Key] | None = None) -> Any:
    """Transposed, in the shape that it came in. `keys` are the new ones, if they are known."""
    if isinstance(music, Table):
        moved = _moved(music.as_dict(), semitones, keys)
        return Table({name: moved[name] for name in music.as_columns()})
    if isinstance(music, Mapping) and "pitch" in music:
        return _moved_voice(fields_of(music, "the voice"), semitones, keys)
    if isinstance(music, Mapping):
        drums = [is_drums(voice.fields) for voice in voices_in(music, None)]
        return Record(
            (name, part if stays else _moved(part, semitones, keys))
            for (name, part), stays in zip(music.items(), drums, strict=True)
        )
    listed = items(music, "the music")
    if getattr(music, "ndim", 1) == 2 or not _is_one_voice(listed):
        return [_moved(voice, semitones, keys) for voice in listed]
    if is_drums(fields_of(listed, "the voice")):
        return listed
    if not has_events(listed):
        return list(_moved_pitches(listed, semitones, keys))
    pitches = _moved_pitches([event[0] for event in listed], semitones, keys)
    events = [(pitch, *event[1:]) for pitch, event in zip(pitches, listed, strict=True)]
    return named_like([music], events)


def _moved_voice(
    fields: Mapping[str, Any], semitones: int, keys: Mapping[float, Key] | None
) -> Record:
    steps = steps_of(fields, "the voice")
    if keys is None:
        keys = {beat: key.moved(semitones) for beat, key in keys_of(fields.get("key")).items()}
    if not is_drums(fields):
        steps = [step._replace(pitches=_shifted(step.pitches, semitones)) for step in steps]
    return record_of({**fields, "key": as_field(keys)} if keys else fields, steps)


def _moved_pitches(
    pitches: list[Any], semitones: int, keys: Mapping[float, Key] | None
) -> Iterator[Any]:
    """Numbers stay numbers."""
    for pitch in pitches:
        numbers = _shifted(pitches_of(pitch), semitones)
        if is_number(pitch) and numbers != (0,):
            yield sum(numbers)
        else:
            yield spell_pitches(numbers, keys[0].spelling if keys else None)


def _shifted(pitches: tuple[int, ...], semitones: int) -> tuple[int, ...]:
    return pitches_of([pitch + semitones for pitch in pitches])
