"""Pieces from files to voices, or to a table of pitches on a grid."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from mmmlang.music.general_midi import INSTRUMENTS
from mmmlang.music.notation import SHORTEST, as_field
from mmmlang.music.notes import DRUMS, Note, Part, Piece
from mmmlang.music.quantizing import as_written, on_grid
from mmmlang.music.theory.spelling import spell_pitches
from mmmlang.music.voices import DRUM_NAME, STEPS, VOICE_FIELD, VOICES, Step, record_of
from mmmlang.values.record import Record
from mmmlang.values.table import Table

Line = list[list[Note]]  # chords, one after another


def timed(piece: Piece, step: float | None, exact: bool) -> Piece:
    """With drums last, and quantised to `step`. Without one, only if it was played."""
    parts = sorted(piece.parts, key=lambda part: part.program == DRUMS)
    if step:
        parts = [
            part._replace(notes=_snapped(part.notes, step), length=round(part.length / step) * step)
            for part in parts
        ]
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


def _named_lines(parts: list[Part], chords: bool) -> Iterator[tuple[str, Part, Line]]:
    """Names are distinct, and can stand after a dot or as a factorial model's parts."""
    taken: set[str] = set()
    for part in parts:
        stem = re.sub(r"[\W_]+", "_", part.name.lower()).strip("_")
        if part.program == DRUMS:
            stem = "drums"
        elif not stem.isidentifier() or DRUM_NAME.fullmatch(stem) or VOICE_FIELD.fullmatch(stem):
            stem = f"voice_{stem}".rstrip("_")
        for number, line in enumerate(_lines(part.notes, chords)):
            names = itertools.chain([stem], map(f"{stem}_{{}}".format, itertools.count(2)))
            taken.add(name := next(name for name in names if name not in taken))
            VOICES.check(len(taken))
            yield name, part._replace(length=0) if number else part, line


def voices_of(piece: Piece, origin: dict[str, Any]) -> list[Record]:
    shared = {"tempo": piece.tempos, "meter": piece.meters, "key": piece.keys}
    shared = {name: as_field(changes) for name, changes in shared.items()}
    voices = []
    for name, part, line in _named_lines(piece.parts, chords=True):
        steps, now = [], 0.0
        for chord in line:
            start, end = chord[0][:2]
            velocity = max(note.velocity for note in chord)
            if start > now:
                steps.append(Step((), start - now, velocity))
            steps.append(Step(tuple(note.pitch for note in chord), end - start, velocity))
            now = end
        if part.length and part.length - max(note.end for note in part.notes) > SHORTEST / 2:
            steps.append(Step((), part.length - now, steps[-1].velocity))
        about = {"name": name, "instrument": INSTRUMENTS[part.program]}
        voices.append(record_of(about | shared | origin, steps))
    return voices


def table_of(piece: Piece, grid: float) -> Table:
    parts = []
    for part in piece.parts:
        notes = on_grid(part.notes, grid)
        if part.program == DRUMS:  # each cell is a stroke
            notes = [note._replace(end=note.start + 1) for note in notes]
        parts.append(part._replace(notes=notes, length=round(part.length / grid)))
    rows = int(max(part.end for part in parts))
    columns: dict[str, list[Any]] = {}
    for name, _, line in _named_lines(parts, chords=False):
        STEPS.check(rows * (len(columns) + 1), "choose a coarser grid")
        cells = columns[name] = [0] * rows
        for ((start, end, pitch, _),) in line:
            # 0 is a rest, so the lowest note goes by its name.
            cells[int(start) : int(end)] = [pitch or spell_pitches([0])] * int(end - start)
    return Table(columns)
