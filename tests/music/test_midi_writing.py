import mido
import numpy as np
import pytest
from midi_oracle import messages_in, notes_in

import mmmlang as mmm
from mmmlang import MmmError


@pytest.fixture
def path(tmp_path):
    return tmp_path / "new" / "folder" / "x.mid"


def test_notes_chords_rests_and_accents(path):
    voice = {
        "pitch": [60, "rest", "c4 e4", "g4", "g4", "g4"],
        "duration": [1, 0.5, "4,3,.5", "(2,1,0)", "2,1", 1],
        "velocity": ["ff", 1, 100, 90, "ppp", 127],
    }
    mmm.write(voice, path, tempo=90)
    assert notes_in(path) == [
        [(0, 1, 60, 112), (1.5, 2.25, 60, 50), (1.5, 2.25, 64, 50), (2.75, 3.25, 67, 16),
         (3.25, 4.25, 67, 127)]
    ]  # fmt: skip
    assert mido.MidiFile(path).length == pytest.approx(4.25 * 60 / 90, rel=1e-5)


def test_voices_stay_together_over_a_long_piece(path):
    mmm.write([{"pitch": [60] * 11_000, "duration": "11,1"}, {"pitch": [48] * 1000}], path)
    fast, slow = notes_in(path)
    assert [note[0] for note in fast[::11]] == [note[0] for note in slow] == list(range(1000))


def test_a_very_long_rest_fits_the_format(path):
    mmm.write({"pitch": [60, "rest", 62], "duration": [1, 60_000, 1]}, path)
    assert notes_in(path)[0][1][0] == 60_001
    assert max(m.time for track in mido.MidiFile(path).tracks for m in track) < 1 << 28


def test_tempo_changes_and_a_closing_rest(path):
    mmm.write({"pitch": [60, 62, 64, "rest"]}, path, tempo={0: 60, 2: 240, 1e200: 90})
    assert mido.MidiFile(path).length == pytest.approx(2.5)


@pytest.mark.parametrize(
    ("instrument", "program"),
    [("Acoustic Grand Piano", 0), ("harpsichord", 6), ("church_organ", 19), ("violin", 40),
     ("acoustic guitar nylon", 24), ("trumpet", 56), ("flute", 73), ("pad 2 (warm)", 89),
     ("sitar", 104), ("gunshot", 127), (41, 40)],
)  # fmt: skip
def test_instruments(path, instrument, program):
    mmm.write([60], path, instruments=instrument)
    assert [m.program for m in messages_in(path, "program_change")] == [program]


def test_only_drums_take_channel_ten(path):
    voices = {f"v{i}": {"pitch": 40 + i} for i in range(20)} | {"drums": {"pitch": "kick snare"}}
    mmm.write(voices, path, instruments={"v19": "oboe"})
    channel = {m.note: m.channel for m in messages_in(path, "note_on")}
    assert [note for note in channel if channel[note] == 9] == [36, 38]
    assert len(set(channel.values())) == 16
    programs = {(m.channel, m.program) for m in messages_in(path, "program_change")}
    assert {program for c, program in programs if c == channel[59]} == {68}


def test_a_sample_by_part_is_held_on_a_grid(path):
    parts = {"top": np.array([72, 72, 0, 72]), "low": np.array(["c3", 48, "d3", "rest"], object)}
    mmm.write(parts, path)
    assert notes_in(path) == [
        [(0, 0.5, 72, 80), (0.75, 1, 72, 80)],
        [(0, 0.5, 48, 80), (0.5, 0.75, 50, 80)],
    ]
    mmm.write(mmm.table(parts), path, grid=1)
    assert notes_in(path)[0] == [(0, 2, 72, 80), (3, 4, 72, 80)]
    mmm.write([72.0, 72.0], path, grid=2)
    assert notes_in(path) == [[(0, 4, 72, 80)]]


def test_drums_on_a_grid_are_struck_in_every_cell(path):
    mmm.write({"drums": ["hihat", "hihat"]}, path)
    assert notes_in(path) == [[(0, 0.25, 42, 80), (0.25, 0.5, 42, 80)]]


def test_a_failed_write_leaves_the_old_file(path):
    mmm.write([60], path)
    before = path.read_bytes()
    with pytest.raises(MmmError, match="room for 15 instruments"):
        mmm.write([{"pitch": 60}] * 16, path, instruments=range(1, 17))
    assert [file.read_bytes() for file in path.parent.iterdir()] == [before]


def test_paths_that_cannot_be_written(path, tmp_path):
    with pytest.raises(MmmError, match="knows no format"):
        mmm.write([60], path.with_suffix(".mp3"))
    with pytest.raises(MmmError, match="without access to files"):
        mmm.run("write([60], path)", path=str(path), files=False)
    assert not list(tmp_path.iterdir())
    (tmp_path / "new").touch()
    with pytest.raises(MmmError, match="cannot make the folder"):
        mmm.write([60], path)
