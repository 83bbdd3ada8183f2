"""MIDI files to voices, or to a table of pitches on a grid."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mmmlang.errors import MmmError
from mmmlang.music.general_midi import INSTRUMENTS
from mmmlang.music.midi_reading import read_midi
from mmmlang.music.notation import spell_pitches
from mmmlang.music.notes import DRUMS, Note, Part, Piece
from mmmlang.music.quantizing import as_written, on_grid
from mmmlang.music.voices import DRUM_NAME, STEPS, VOICE_FIELD, VOICES, Step, record_of
from mmmlang.values.record import Record
from mmmlang.values.table import Table

Line = list[list[Note]]  # chords, one after another


def music_in(paths: list[Path], grid: float | None, quantize: float | None) -> list[Any]:
    """The voices of all the files; or with `grid`, a table for each file that has notes."""
    found: list[Any] = []
    if grid is not None and quantize is None:
        quantize = 0  # rounding twice could move a note to the farther row
    for path in paths:
        piece = _timed(path, quantize)
        if piece.parts:
            try:
                found += _voices(piece, path) if grid is None else [_table(piece, grid)]
            except MmmError as error:
                raise MmmError(f"cannot read {path}: {error.message}", hint=error.hint) from None
    return found


def _timed(path: Path, step: float | None) -> Piece:
    piece, exact = read_midi(path)
    parts = sorted(piece.parts, key=lambda part: part.program == DRUMS)
    if step:
        parts = [part._replace(notes=_snapped(part.notes, step)) for part in parts]
    elif step is None and not exact:
        parts = as_written(parts)
    return piece._replace(parts=parts)


def _snapped(notes: list[Note], step: float) -> list[Note]:
    return [n._replace(start=n.start * step, end=n.end * step) for n in on_grid(notes, step)]


def _lines(notes: list[Note], chords: bool) -> list[Line]:
    """Each note or chord goes to the first line that is silent then, the highest first."""
    groups: dict[object, list[Note]] = {}
    doublings: Counter[object] = Counter()
    for index, note in enumerate(sorted(notes, key=lambda n: (n.start, -n.pitch, n.end))):
        doublings[note[:3]] += 1
        key = (note.start, note.end, doublings[note[:3]]) if chords else index
        groups.setdefault(key, []).append(note)
    lines: list[Line] = []
    for chord in groups.values():
        line = next((line for line in lines if line[-1][0].end <= chord[0].start), None)
        if line is None:
            lines.append(line := [])
            VOICES.check(len(lines))
        line.append(chord)
    return lines


def _named_lines(parts: list[Part], chords: bool) -> Iterator[tuple[str, int, Line]]:
    """Names are distinct, and can stand after a dot or as a factorial model's parts."""
    taken: set[str] = set()
    for part in parts:
        stem = re.sub(r"[\W_]+", "_", part.name.lower()).strip("_")
        if part.program == DRUMS:
            stem = "drums"
        elif not stem.isidentifier() or DRUM_NAME.fullmatch(stem) or VOICE_FIELD.fullmatch(stem):
            stem = f"voice_{stem}".rstrip("_")
        for line in _lines(part.notes, chords):
            names = itertools.chain([stem], map(f"{stem}_{{}}".format, itertools.count(2)))
            taken.add(name := next(name for name in names if name not in taken))
            VOICES.check(len(taken))
            yield name, part.program, line


def _voices(piece: Piece, path: Path) -> list[Record]:
    tempo = Record(piece.tempos) if len(piece.tempos) > 1 else piece.tempos[0]
    voices = []
    for name, program, line in _named_lines(piece.parts, chords=True):
        steps, now = [], 0.0
        for chord in line:
            start, end = chord[0][:2]
            velocity = max(note.velocity for note in chord)
            if start > now:
                steps.append(Step((), start - now, velocity))
            steps.append(Step(tuple(note.pitch for note in chord), end - start, velocity))
            now = end
        about = {"name": name, "instrument": INSTRUMENTS[program], "tempo": tempo}
        voices.append(record_of({**about, "file": str(path)}, steps))
    return voices


def _table(piece: Piece, grid: float) -> Table:
    parts = []
    for part in piece.parts:
        notes = on_grid(part.notes, grid)
        if part.program == DRUMS:  # each cell is a stroke
            notes = [note._replace(end=note.start + 1) for note in notes]
        parts.append(part._replace(notes=notes))
    rows = int(max(note.end for part in parts for note in part.notes))
    columns: dict[str, list[Any]] = {}
    for name, _, line in _named_lines(parts, chords=False):
        STEPS.check(rows * (len(columns) + 1), "choose a coarser grid")
        cells = columns[name] = [0] * rows
        for ((start, end, pitch, _),) in line:
            # 0 is a rest, so the lowest note goes by its name.
            cells[int(start) : int(end)] = [pitch or spell_pitches([0])] * int(end - start)
    return Table(columns)
