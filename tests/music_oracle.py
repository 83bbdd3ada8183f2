"""Faults of harmony and melody, counted without any of mmmlang's own music code."""

import itertools

TRIADS = [{0, 4, 7}, {0, 3, 7}]
CHORDS = [*TRIADS, {0, 3, 6}, {0, 4, 7, 10}, {0, 3, 7, 10}, {0, 3, 6, 10}, {0, 3, 6, 9}]
MAJOR_SCALE = (0, 2, 4, 5, 7, 9, 11)


def _pairs(chord):
    return itertools.combinations([note for note in chord if note], 2)


def clashes(chord):
    return any((high - low) % 12 in (1, 11) for high, low in _pairs(chord))


def fits_no_chord(chord):
    shapes = ({(note - root) % 12 for note in chord if note} for root in range(12))
    return not any(shape <= known for shape in shapes for known in CHORDS)


def is_crossed(chord):
    return any(high < low for high, low in _pairs(chord))


def has_parallel_fifths(before, after):
    moving = [(a, b) for a, b in zip(before, after, strict=True) if a and b and a != b]
    return any(
        (high[0] - low[0]) % 12 == (high[1] - low[1]) % 12 == 7
        and (high[1] > high[0]) == (low[1] > low[0])
        for high, low in itertools.combinations(moving, 2)
    )


def is_root_position_triad(chord):
    notes = [note for note in chord if note]
    return {(note - min(notes)) % 12 for note in notes} in TRIADS


def harmony_faults(pieces):
    """Percentages. Each piece is a list of chords, from the top voice down."""
    chords = [chord for piece in pieces for chord in piece]
    moves = [move for piece in pieces for move in itertools.pairwise(piece)]
    found = {
        "semitone or major seventh": [clashes(chord) for chord in chords],
        "no triad or seventh chord": [fits_no_chord(chord) for chord in chords],
        "crossed voices": [is_crossed(chord) for chord in chords],
        "parallel fifths": [has_parallel_fifths(*move) for move in moves],
        "ends on a root-position triad": [
            is_root_position_triad([chord for chord in piece if any(chord)][-1]) for piece in pieces
        ],
    }
    return {fault: 100 * sum(flags) / len(flags) for fault, flags in found.items()}


def melody_faults(tunes):
    """Percentages. Each tune is its signature's sharps, and its notes as (start, beats, pitch)."""
    strays = [(n[2] - 7 * sharps) % 12 not in MAJOR_SCALE for sharps, notes in tunes for n in notes]
    late = [start % 1 > 1e-6 for _, notes in tunes for start, beats, _ in notes if beats >= 1]
    return {
        "out of key": 100 * sum(strays) / len(strays),
        "long notes off the beat": 100 * sum(late) / len(late),
    }
