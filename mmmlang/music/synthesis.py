"""Notes to sound: one soft, struck tone for every instrument, and simple drums."""

import functools

import numpy as np
from numpy.typing import NDArray

from mmmlang.ir.arrays import Floats
from mmmlang.limits import Limit
from mmmlang.music.notes import DRUMS, Piece

RATE = 44_100
SECONDS = Limit(3_600, "seconds of sound")

_HARMONICS = (1.0, 0.4, 0.18, 0.08, 0.03)
_ATTACK, _RELEASE = 0.008, 0.04  # seconds
_CEILING = 0.89  # 1 dB below full scale
_BLOCK = 1 << 16  # bounds the memory that a very long note takes
_SKINS = {35, 36, 41, 43, 45, 47, 48, 50, *range(60, 67)}  # kicks, toms, bongos and congas


def render(piece: Piece) -> NDArray[np.float32]:
    """Samples between -1 and 1, exactly as long as the piece."""
    seconds = float(piece.seconds(np.array([piece.length]))[0])
    SECONDS.check(seconds, "write it as MIDI, or cut it shorter")
    sound = np.zeros(round(seconds * RATE), np.float32)
    block_of = functools.lru_cache(256)(_block)
    for part in piece.parts:
        times = piece.seconds(np.array([note[:2] for note in part.notes], float))
        for note, (start, end) in zip(part.notes, np.rint(times * RATE).tolist(), strict=True):
            span, gain = sound[int(start) : int(end)], 0.4 * (note.velocity / 127) ** 1.5
            for first in range(0, len(span), _BLOCK):
                block = block_of(note.pitch, part.program == DRUMS, len(span), first)
                span[first : first + _BLOCK] += gain * block
    peak = max(sound.max(initial=0), -sound.min(initial=0))
    if peak > _CEILING:
        sound *= _CEILING / peak
    return sound


def _block(pitch: int, drum: bool, size: int, first: int) -> NDArray[np.float32]:
    """A note of `size` samples, from sample `first`. It fades in and out within its own time."""
    time, length = np.arange(first, min(first + _BLOCK, size)) / RATE, size / RATE
    attack = _fade(time / min(_ATTACK / 4 if drum else _ATTACK, length / 3))
    release = _fade((length - time) / min(_RELEASE, length / 3))
    return np.asarray((_drum if drum else _tone)(pitch, time) * attack * release, np.float32)


def _fade(progress: Floats) -> Floats:
    progress = np.minimum(progress, 1)
    return np.asarray(progress * progress * (3 - 2 * progress))


def _frequency(pitch: int) -> float:
    return float(440 * 2 ** ((pitch - 69) / 12))


def _tone(pitch: int, time: Floats) -> Floats:
    wave, decay = np.zeros(len(time)), np.exp(-1.5 * time)
    for number, level in enumerate(_HARMONICS, 1):
        frequency = number * _frequency(pitch)
        if frequency < 0.45 * RATE:  # anything higher would fold back as a wrong pitch
            wave += level * (0.3 + 0.7 * decay**number) * np.sin(2 * np.pi * frequency * time)
    return wave


def _drum(pitch: int, time: Floats) -> Floats:
    if pitch in _SKINS:
        sagging = time + 0.02 * (1 - np.exp(-40 * time))
        return np.asarray(
            1.5 * np.exp(-14 * time) * np.sin(2 * np.pi * _frequency(pitch) * sagging)
        )
    noise = np.random.default_rng(pitch).uniform(-0.5, 0.5, len(time) + 1)
    if pitch <= 40:  # snares and claps are darker than cymbals
        return np.asarray(np.exp(-22 * time) * (noise[1:] + noise[:-1]))
    return np.asarray(0.4 * np.exp(-35 * time) * np.diff(noise))
