"""MusicXML and ABC as pieces, as they would be played: repeats are written out and ties joined."""

import io
import itertools
import re
import sys
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from mmmlang.errors import MmmError
from mmmlang.formats.encodings import decoded
from mmmlang.limits import Limit
from mmmlang.music.general_midi import INSTRUMENTS
from mmmlang.music.notes import DEFAULT_TEMPO, DRUMS, Note, Part, Piece, changes_only, tidy
from mmmlang.music.scores.library import DRUM_LINES, music21
from mmmlang.music.theory.keys import MODES, MOST_ACCIDENTALS, Key
from mmmlang.music.theory.meters import COMMON_TIME, SLACK, Meter

UNPACKED = Limit(200_000_000, "bytes in an unpacked score")

_VELOCITY = 80
_SNARE = 38
_DRUM_ON = {line: pitch for pitch, line in reversed(DRUM_LINES.items())}


def pieces_in(raw: bytes, suffix: str) -> list[Piece]:
    m21 = music21()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if suffix == ".abc":
                return [_piece(_abc_score(tune)) for tune in _tunes(decoded(raw, "it"))]
            importer = m21.musicxml.xmlToM21.MusicXMLImporter()
            root = ElementTree.fromstring(_unpacked(raw) if suffix == ".mxl" else raw)
            if root.tag != "score-partwise":
                raise MmmError(f"it holds <{root.tag}>, where a score has <score-partwise>")
            return [_piece(importer.xmlRootToScore(root, importer.stream) or importer.stream)]
    except MmmError:
        raise
    except Exception as error:  # music21 meets a damaged score with any kind of exception
        raise MmmError(f"it is no sound score: {error}") from None


def _unpacked(raw: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        UNPACKED.check(sum(entry.file_size for entry in archive.infolist()))
        listing = ElementTree.fromstring(archive.read("META-INF/container.xml"))
        return archive.read(listing.findall(".//{*}rootfile")[0].attrib["full-path"])


def _tunes(text: str) -> list[str]:
    """Each starts at its X: line, and inherits what stands before the first."""
    head, *tunes = re.split(r"(?m)^(?=X:)", text)
    shared = "".join(re.findall(r"(?m)^[LM]:.*\n", head))
    return [tune.replace("\n", "\n" + shared, 1) for tune in tunes] or [head]


def _abc_score(tune: str) -> Any:
    # Without a version, music21 lets an accidental lapse before the end of its bar.
    abc = music21().abcFormat
    handler = abc.ABCFile(abcVersion=(2, 1, 0)).readstr(tune)
    return abc.translate.abcToStreamScore(handler)


def _piece(score: Any) -> Piece:
    title = (score.metadata.bestTitle or "").strip() if score.metadata else ""
    staves = list(score.parts)
    for staff in staves:
        if staff.atSoundingPitch is False:
            staff.toSoundingPitch(inPlace=True)
    bars = [list(staff.getElementsByClass("Measure")) or [staff] for staff in staves]
    if order := _playing_order(staves, title):
        bars = [[own[number] for number in order if number < len(own)] for own in bars]
    tempos: dict[float, float] = {0: DEFAULT_TEMPO}
    meters, keys = {0.0: COMMON_TIME}, dict[float, Key]()
    starts = _bar_starts(bars)
    for staff in reversed(bars):  # the top staff has the last word
        for beat, item in _timed(staff, starts):
            if "MetronomeMark" in item.classes and (tempo := item.getQuarterBPM()):
                tempos[tidy(beat)] = tidy(round(tempo, 3))
            elif "TimeSignature" in item.classes and _meter(item).is_possible:
                meters[tidy(beat)] = _meter(item)
            elif "KeySignature" in item.classes and abs(item.sharps or 0) <= MOST_ACCIDENTALS:
                mode = getattr(item, "mode", None)
                mode = mode if mode in MODES else "minor" if mode == "aeolian" else "major"
                keys[tidy(beat)] = Key.signed(item.sharps or 0, mode)
    parts = [
        _part(staff, list(_timed(own, starts)), title if len(staves) == 1 else "")
        for staff, own in zip(staves, bars, strict=True)
    ]
    parts = [part for part in parts if part.notes]
    length = max((part.end for part in parts), default=0)
    return Piece(parts, changes_only(tempos), length, changes_only(meters), changes_only(keys))


def _meter(signature: Any) -> Meter:
    return Meter(signature.numerator, signature.denominator)


def _playing_order(staves: list[Any], title: str) -> list[int] | None:
    """The bars in turn, if any repeat. Some staves lack the signs, so the fullest leads."""
    m21 = music21()

    def signs(staff: Any) -> int:
        return len(staff[m21.repeat.RepeatMark]) + len(staff[m21.spanner.RepeatBracket])

    leader = max(staves, key=signs, default=None)
    if leader is None or not leader.hasMeasures() or not signs(leader):
        return None
    for number, bar in enumerate(leader.getElementsByClass("Measure")):
        bar.editorial.position = number
    try:
        played = leader.expandRepeats().getElementsByClass("Measure")
    except m21.repeat.ExpanderException:
        print(f"note: the repeats of {title!r} do not pair up, so none is taken", file=sys.stderr)
        return None
    return [bar.editorial.position for bar in played]


def _bar_starts(staves: list[list[Any]]) -> list[float]:
    """The beat of each bar's first note. Rests complete short bars, so bar lines stay in place."""
    lengths, full, meter = [], [], COMMON_TIME
    for together in itertools.zip_longest(*staves):
        bars = [bar for bar in together if bar is not None]
        meter = next((_meter(bar.timeSignature) for bar in bars if bar.timeSignature), meter)
        lengths.append(max(float(bar.highestTime) for bar in bars))
        full.append(meter.beats)
    starts, now, into = [], 0.0, 0.0  # `into` is the beats since the last bar line
    for number, (length, beats) in enumerate(zip(lengths, full, strict=True)):
        is_short = SLACK < length < beats - SLACK
        following = lengths[number + 1] if number + 1 < len(lengths) else None
        leads_in = following is not None and following > beats - SLACK
        is_upbeat = is_short and (not number or (leads_in and (into > 0 or 2 * length <= beats)))
        wanted = beats - length if is_upbeat else into if is_short or not length else 0
        now += (wanted - into + SLACK) % beats - SLACK if abs(wanted - into) > SLACK else 0
        starts.append(now := tidy(now))
        now, into = now + length, tidy((wanted + length + SLACK) % beats - SLACK)
    return starts


def _timed(bars: list[Any], starts: list[float]) -> Iterator[tuple[float, Any]]:
    for number, (bar, start) in enumerate(zip(bars, starts, strict=False)):
        flat = bar.flatten()
        for item in flat:
            is_direction = "GeneralNote" not in item.classes and not flat.elementOffset(item)
            yield 0 if is_direction and not number else start + flat.elementOffset(item), item


def _part(staff: Any, items: list[tuple[float, Any]], title: str) -> Part:
    notes: list[Note] = []
    tied: dict[int, int] = {}  # from a pitch to its note that a tie leaves open
    length, is_drums = 0.0, False
    for start, item in items:
        # Grace notes and chord symbols take no time.
        if "GeneralNote" not in item.classes or "Harmony" in item.classes or not item.quarterLength:
            continue
        start, end = tidy(start), tidy(start + item.quarterLength)
        length = max(length, end)
        for head in [] if item.isRest else getattr(item, "notes", [item]):
            is_drums |= "Unpitched" in head.classes
            pitch, held = _pitch(head), tied.pop(_pitch(head), None)
            if held is not None and notes[held].end == start:
                notes[held] = notes[held]._replace(end=end)
            else:
                velocity = head.volume.velocity or item.volume.velocity or _VELOCITY
                held = len(notes)
                notes.append(Note(start, end, pitch, velocity))
            if head.tie is not None and head.tie.type in ("start", "continue"):
                tied[pitch] = held
    program = DRUMS if is_drums else (staff.getInstrument().midiProgram or 0) % DRUMS
    name = (staff.partName or "").strip() or title or INSTRUMENTS[program]
    return Part(name, program, sorted(notes), length)


def _pitch(head: Any) -> int:
    if "Unpitched" in head.classes:
        return _DRUM_ON.get(head.displayName, _SNARE)
    return int(head.pitch.midi)
