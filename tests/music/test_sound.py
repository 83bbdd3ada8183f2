import builtins
import sys
import wave
from unittest import mock

import numpy as np
import pytest

import mmmlang as mmm
from mmmlang import MmmError

RATE = 44_100


@pytest.fixture
def sound(tmp_path):
    def written(music, **options):
        mmm.write(music, tmp_path / "x.wav", **options)
        with wave.open(str(tmp_path / "x.wav")) as wav:
            assert wav.getparams()[:3] == (1, 2, RATE)
            return np.frombuffer(wav.readframes(wav.getnframes()), "<i2") / 32768

    return written


def spectrum(samples):
    size = 1 << 19
    return np.fft.rfftfreq(size, 1 / RATE), abs(
        np.fft.rfft(samples * np.hanning(len(samples)), size)
    )


def clicks(samples):
    """The loudest moment above 6 kHz, where low notes have nothing and a step has plenty."""
    padded = np.pad(samples, 1000)
    high = np.fft.rfft(padded) * (np.fft.rfftfreq(len(padded), 1 / RATE) > 6000)
    return abs(np.fft.irfft(high)).max()


def test_pitches_and_length(sound):
    hertz = {"a0": 27.5, "c2": 65.406, "c4": 261.626, "a4": 440, "c8": 4186.01, "g9": 12543.85}
    samples = sound([*hertz, "rest"], tempo=60)
    assert len(samples) == 7 * RATE
    for second, expected in enumerate(hertz.values()):
        frequencies, levels = spectrum(samples[second * RATE : (second + 1) * RATE])
        assert abs(1200 * np.log2(frequencies[levels.argmax()] / expected)) < 3  # cents
    assert not samples[6 * RATE :].any()


def test_a_high_note_has_no_aliases(sound):
    frequencies, levels = spectrum(sound(["g9"]))
    assert levels[abs(frequencies - 12544) > 200].max() < levels.max() / 1000


def test_every_note_of_a_chord_sounds(sound):
    frequencies, levels = spectrum(sound(["a3 c#4 e4"]))
    for expected in (220, 277.18, 329.63):
        assert levels[abs(frequencies - expected) < 1].max() > 0.9 * levels.max()


def test_tempo_changes_move_the_notes(sound):
    samples = sound(["rest", "rest", "rest", "a4"], tempo={0: 60, 2: 120})
    assert len(samples) == 3 * RATE
    assert np.flatnonzero(samples)[0] / RATE == pytest.approx(2.5, abs=0.001)


def test_no_clicks(sound):
    voice = {"pitch": [48, 48, 67, "rest", 72, 60], "duration": [0.37, 1, 0.05, 0.2, 7, 0.3]}
    samples = sound(voice | {"velocity": 127})
    assert clicks(samples) < 3e-4
    assert clicks(samples[: abs(samples).argmax()]) > 0.05  # the measure does hear a cut


def test_many_loud_voices_do_not_clip(sound):
    one, many = (sound([{"pitch": 60, "velocity": 127}] * n) for n in (1, 30))
    assert 0.8 < abs(many).max() < 0.9
    assert np.corrcoef(one, many)[0, 1] > 0.99999


def test_velocity_is_loudness(sound):
    levels = sound({"pitch": 60, "velocity": ["pp", "mf", "fff"]}).reshape(3, -1).std(axis=1)
    assert 0.005 < levels[0] < levels[1] / 2 < levels[2] / 3


def test_drums_are_not_tones(sound):
    centres = []
    for stroke in sound(["kick", "snare", "hihat"], instruments="drums").reshape(3, -1):
        power = abs(np.fft.rfft(stroke)) ** 2
        centres.append(np.average(np.fft.rfftfreq(len(stroke), 1 / RATE), weights=power))
        assert stroke[-5000:].std() < stroke[:5000].std() / 20
    assert centres[0] < 150 < 3000 < centres[1] < centres[2]


def test_too_long(sound):
    with pytest.raises(MmmError, match="3,600 seconds"):
        sound({"pitch": 60, "duration": 7300})


@pytest.fixture
def device(monkeypatch):
    fake = mock.Mock(PortAudioError=type("PortAudioError", (Exception,), {}))
    monkeypatch.setitem(sys.modules, "sounddevice", fake)
    return fake


def test_play_sounds_what_write_writes(device, sound):
    mmm.play([60, 64], tempo=200)
    (samples, rate), options = device.play.call_args
    assert (rate, options) == (RATE, {"blocking": True})
    assert samples == pytest.approx(sound([60, 64], tempo=200), abs=1e-4)


def test_play_without_a_device(device):
    device.check_output_settings.side_effect = device.PortAudioError("Error querying device -1")
    with pytest.raises(MmmError, match=r"(?s)no sound device.*piece\.wav"):
        mmm.play([60])


def test_play_without_portaudio(monkeypatch):
    def importing(name, *rest, usual=builtins.__import__):
        if name == "sounddevice":
            raise OSError("PortAudio library not found")
        return usual(name, *rest)

    monkeypatch.setattr(builtins, "__import__", importing)
    with pytest.raises(MmmError, match="PortAudio library is not installed"):
        mmm.play([60])
