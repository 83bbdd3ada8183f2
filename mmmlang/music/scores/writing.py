"""A piece as MusicXML, with a staff for each part. music21 adds the ties, beams and accidentals."""

import io
import itertools
import zipfile
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from mmmlang.errors import MmmError
from mmmlang.limits import Limit
from mmmlang.music.general_midi import INSTRUMENTS
from mmmlang.music.notes import DRUMS, Note, Part, Piece, as_fraction, in_force
from mmmlang.music.scores.library import DRUM_LINES, OTHER_DRUM_LINE, music21
from mmmlang.music.theory.keys import Key
from mmmlang.music.theory.meters import COMMON_TIME, Place, places_at
from mmmlang.music.theory.spelling import letter_name, name_of, places_of
from mmmlang.music.tonality import opening_key

SIZE = Limit(50_000, "notes and bars in a score")

_FINEST = 480  # parts of a beat; anything finer was played, and has no notation
_INSIDE = "score.musicxml"
_CONTAINER = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    f'<container><rootfiles><rootfile full-path="{_INSIDE}"/></rootfiles></container>\n'
)


def score_bytes(piece: Piece, packed: bool) -> bytes:
    m21 = music21()
    piece = _completed(piece)
    bars = piece.length / min(meter.beats for meter in piece.meters.values())
    SIZE.check(sum(len(part.notes) + bars for part in piece.parts), "write it as MIDI")
    score = m21.stream.Score()
    score.metadata = m21.metadata.Metadata(title=" ", composer=" ")  # or music21 signs it
    try:
        for part in piece.parts:
            score.insert(0, _staff(part, piece, is_top=part is piece.parts[0]))
        xml: bytes = m21.musicxml.m21ToXml.GeneralObjectExporter(score).parse()
    except m21.Music21Exception as error:
        raise _unwritable(str(error)) from None
    return _packed(xml) if packed else xml


def _unwritable(cause: str) -> MmmError:
    hint = "write it as MIDI, and read(path, quantize=0.25) to round its times"
    return MmmError(f"this rhythm has no notation: {cause}", hint=hint)


def _completed(piece: Piece) -> Piece:
    """With a meter and a key, and with rests to the end of its last bar."""
    meters = piece.meters or {0: COMMON_TIME}
    (end,) = places_at([piece.length], meters)
    length = piece.length + Place(0, end.meter).wait_from(end.offset)
    keys = piece.keys or {0: opening_key(piece) or Key(0, "major")}
    return piece._replace(meters=meters, keys=keys, length=length)


def _exact(beats: float) -> Fraction:
    fraction = as_fraction(beats)
    if fraction.denominator > _FINEST:
        raise _unwritable(f"a note starts or ends on beat {beats:.6g}")
    return fraction


def _pitch_name(name: str) -> str:
    """music21 writes a flat as "-"."""
    return name[0].upper() + name[1:].replace("b", "-")


def _staff(part: Part, piece: Piece, is_top: bool) -> Any:
    m21 = music21()
    staff = m21.stream.Part()
    for beat, item in itertools.chain(_directions(part, piece, is_top), _notes(part, piece)):
        if beat < piece.length:
            staff.coreInsert(_exact(beat), item)
    staff.coreElementsChanged()
    is_drums = part.program == DRUMS
    staff.insert(0, m21.clef.PercussionClef() if is_drums else _clef(part))
    return staff


def _clef(part: Part) -> Any:
    pitches = [note.pitch for note in part.notes]
    is_low = sum(pitches) < 60 * len(pitches)
    return music21().clef.BassClef() if is_low else music21().clef.TrebleClef()


def _directions(part: Part, piece: Piece, is_top: bool) -> Iterator[tuple[float, Any]]:
    m21 = music21()
    if part.program == DRUMS:
        instrument = m21.instrument.UnpitchedPercussion()
    else:
        instrument = m21.instrument.Instrument()
        instrument.midiProgram = part.program
    instrument.instrumentName = INSTRUMENTS[part.program]
    instrument.partName = "".join(filter(str.isprintable, part.name)) or " "
    yield 0, instrument
    for beat, meter in piece.meters.items():
        yield beat, m21.meter.TimeSignature(str(meter))
    if part.program != DRUMS:
        for beat, key in piece.keys.items():
            yield beat, m21.key.Key(_pitch_name(letter_name(key.tonic)), key.mode)
    if is_top:
        for beat, tempo in piece.tempos.items():
            yield beat, m21.tempo.MetronomeMark(number=tempo)


def _notes(part: Part, piece: Piece) -> Iterator[tuple[float, Any]]:
    rest = music21().note.Rest
    chords = [list(notes) for _, notes in itertools.groupby(part.notes, lambda note: note.start)]
    keys = in_force(piece.keys, (chord[0].start for chord in chords))
    now = Fraction(0)
    for chord, key in zip(chords, keys, strict=True):
        start, end = _exact(chord[0].start), _exact(chord[0].end)
        if start > now:
            yield float(now), rest(quarterLength=start - now)
        sound = _stroke(chord) if part.program == DRUMS or key is None else _chord(chord, key)
        sound.quarterLength, sound.volume.velocity = end - start, chord[0].velocity
        yield float(start), sound
        now = end
    if _exact(piece.length) > now:
        yield float(now), rest(quarterLength=_exact(piece.length) - now)


def _chord(notes: list[Note], key: Key) -> Any:
    m21, numbers = music21(), sorted(note.pitch for note in notes)
    pitches = []
    for name in map(name_of, numbers, places_of(numbers, key.spelling)):
        if name.endswith("-1"):
            raise MmmError(f"a score has no note as low as {name}", hint="write it as MIDI")
        pitches.append(_pitch_name(name))
    return m21.chord.Chord(pitches) if len(pitches) > 1 else m21.note.Note(pitches[0])


def _stroke(notes: list[Note]) -> Any:
    m21 = music21()
    drums = [m21.note.Unpitched(DRUM_LINES.get(note.pitch, OTHER_DRUM_LINE)) for note in notes]
    return m21.percussion.PercussionChord(drums) if len(drums) > 1 else drums[0]


def _packed(xml: bytes) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/vnd.recordare.musicxml", zipfile.ZIP_STORED)
        archive.writestr("META-INF/container.xml", _CONTAINER)
        archive.writestr(_INSIDE, xml)
    return file.getvalue()
