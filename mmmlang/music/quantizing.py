"""Played timing to written timing. No note is ever dropped."""

import bisect
import itertools
import math
from collections import defaultdict

import numpy as np

from mmmlang.music.notes import Note, Part, as_fraction

# The ways to divide a beat, each with how much closer, in beats, it must fit to be believed.
_PENALTIES = {1: 0.0, 2: 0.01, 4: 0.025, 3: 0.035, 6: 0.06, 8: 0.06, 12: 0.09}
_WRITTEN_DIVISIONS = {1, 2, 3, 4, 5, 6, 7, 8, 12, 16}
_SIXTEENTHS = 4


def on_grid(notes: list[Note], step: float) -> list[Note]:
    """Times as whole numbers of steps. A note keeps at least one."""
    snapped = []
    for start, end, pitch, velocity in notes:
        first = _nearest(start / step)
        snapped.append(Note(first, max(_nearest(end / step), first + 1), pitch, velocity))
    return snapped


def as_written(parts: list[Part]) -> list[Part]:
    """Quantises the parts that were played, and leaves exact ones alone."""
    played = [not _is_exact(part.notes) for part in parts]
    lag = _lag([note.start for part in itertools.compress(parts, played) for note in part.notes])
    return [
        part._replace(notes=_quantized(part.notes, lag)) if loose else part
        for part, loose in zip(parts, played, strict=True)
    ]


def _nearest(steps: float) -> int:
    return math.floor(steps + 0.5 + 1e-9)  # round() would send halves both ways


def _is_exact(notes: list[Note]) -> bool:
    times = sorted({0.0, *(note.start for note in notes), *(note.end for note in notes)})
    gaps = (later - earlier for earlier, later in itertools.pairwise(times))
    return all(as_fraction(gap).denominator in _WRITTEN_DIVISIONS for gap in gaps)


def _lag(starts: list[float]) -> float:
    """How far the whole performance sits behind the sixteenths, if it clearly does."""
    turn = 2 * np.pi * _SIXTEENTHS
    centre = np.exp(1j * turn * np.array(starts)).sum() / max(len(starts), 1)
    return float(np.angle(centre) / turn) if abs(centre) > 0.8 else 0.0


def _division(starts: list[float]) -> int:
    def cost(division: int) -> float:
        miss = max(abs(start - _nearest(start * division) / division) for start in starts)
        return miss + _PENALTIES[division]

    return min(_PENALTIES, key=cost)


def _quantized(notes: list[Note], lag: float) -> list[Note]:
    starts = [max(note.start - lag, 0.0) for note in notes]
    by_beat = defaultdict(list)
    for start in starts:
        by_beat[int(start)].append(start)
    divisions = {beat: _division(inside) for beat, inside in by_beat.items()}

    def fine(time: float) -> int:
        """Releases fall on sixteenths where the beat's attacks ask for nothing finer."""
        division = divisions.get(int(time), 1)
        return division if division > 2 else _SIXTEENTHS

    starts = [_nearest(start * divisions[int(start)]) / divisions[int(start)] for start in starts]
    attacks = sorted(set(starts))
    quantized = []
    for note, start in zip(notes, starts, strict=True):
        release = note.end - lag
        passed = attacks[max(bisect.bisect_right(attacks, release) - 1, 0)]
        if passed > start and release - passed <= min(0.25, (release - start) / 4):
            end = passed  # legato: the finger left just after the next one landed
        else:
            end = _nearest(release * fine(release)) / fine(release)
        shortest = (_nearest(start * fine(start)) + 1) / fine(start)
        quantized.append(note._replace(start=start, end=max(end, shortest)))
    return quantized
