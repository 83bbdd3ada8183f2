"""The key that some notes are in."""

import math
from collections.abc import Sequence

from mmmlang.music.theory.keys import Key
from mmmlang.music.theory.spelling import pitch_class

Sounding = Sequence[tuple[int, float]]  # each note's pitch and beats

# The share of the time that a piece spends on each semitone above its tonic.
_PROFILES = {
    "major": (21, 0.3, 14, 0.3, 16, 9, 1.2, 20, 0.4, 10, 0.8, 7),
    "minor": (20, 0.4, 13, 14, 0.8, 12, 0.4, 19, 5, 2.5, 8, 4.9),
}
# Notes repeat one another, so a long piece counts as no more than this many separate clues.
_MOST_CLUES = 40
_ENDS_ON_TONIC = 3.0  # in natural logs of the odds
_FEWEST_TO_OVERRULE = 24
_STRAY_SHARE = 0.08


def key_in(notes: Sounding, closing: int, stated: Key | None) -> Key:
    """`closing` is the lowest of the last notes.

    A stated key stands unless the notes clearly deny it. Files often say c major for want of
    anything else, or give a minor key's signature without saying that it is minor.
    """
    shares = [0.0] * 12
    for pitch, beats in notes:
        shares[pitch % 12] += beats
    total = sum(shares)
    shares = [beats / total for beats in shares]

    def fit(key: Key) -> float:
        tonic, profile = pitch_class(key.tonic), _PROFILES[key.mode]
        each = sum(share * math.log(profile[(n - tonic) % 12]) for n, share in enumerate(shares))
        return min(len(notes), _MOST_CLUES) * each + _ENDS_ON_TONIC * (closing % 12 == tonic)

    def inside(key: Key) -> float:
        return sum(shares[n] for n in key.scale)

    found = max((Key.on(tonic, mode) for mode in _PROFILES for tonic in range(12)), key=fit)
    if stated is None:
        return found
    if len(notes) < _FEWEST_TO_OVERRULE:
        return stated
    if inside(found) - inside(stated) > _STRAY_SHARE:
        return found
    relative = Key.signed(stated.sharps, "minor")
    is_relative = stated.mode == "major" and found == Key.on(closing, "minor")
    return relative if is_relative and pitch_class(relative.tonic) == closing % 12 else stated
