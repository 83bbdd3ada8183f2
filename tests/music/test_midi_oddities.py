"""MIDI files that players accept though the standard does not, and what a round trip must keep."""

import struct
from concurrent.futures import ThreadPoolExecutor

import mido
import pytest
from hypothesis import given
from hypothesis import strategies as st
from midi_oracle import messages_in

import mmmlang as mmm

C, D = b"\0\x90\x3c\x50\x60\x80\x3c\0", b"\0\x90\x3e\x50\x60\x80\x3e\0"
END = b"\0\xff\x2f\0"


def track(events, off_by=0, end=END):
    return b"MTrk" + struct.pack(">I", len(events + end) + off_by) + events + end


def song(*tracks, kind=1, division=96, count=None):
    return (
        b"MThd" + struct.pack(">IHHH", 6, kind, count or len(tracks), division) + b"".join(tracks)
    )


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd")

    def read(content, name="x.mid"):
        (folder / name).write_bytes(content)
        return mmm.read(folder / name)

    return read


def sounding(voices):
    return [pitch for voice in voices for pitch in voice.pitch if pitch != "rest"]


PLAIN = song(track(C + D))
ODD_FILES = {
    "karaoke.kar": PLAIN,
    "riff.rmi": b"RIFF\0\0\0\0RMIDdata\0\0\0\0" + PLAIN + b"LIST\2\0\0\0ab",
    "mac_binary.mid": bytes(128) + PLAIN + bytes(50),
    "foreign_chunk.mid": song(b"XFIH\0\0\0\4MTrk" + track(C + D)),
    "escape.mid": song(track(b"\0\xf7\x01\xf8" + C + D)),
    "bare_clock.mid": song(track(C + b"\0\xf8\0\xf2\1\2" + D)),
    "loud_controller.mid": song(track(b"\0\xb0\x07\x80" + C + D)),
    "status_runs_past_text.mid": song(track(b"\0\x90\x3c\x50\x60\xff\1\0\0\x3c\0" + D)),
    "no_end.mid": song(track(C, end=b""), track(D, end=b"")),
    "padding.mid": song(track(C) + b"\0\0\0", track(D) + b"\x1a\x1a"),
    "too_many_promised.mid": song(track(C + D), count=3),
    "too_few_promised.mid": song(track(C), track(D), count=1),
    "tempo_of_zero.mid": song(track(b"\0\xff\x51\3\0\0\0" + C + D)),
    "odd_signatures.mid": song(track(b"\0\xff\x58\2\0\x40\0\xff\x59\2\x14\x09" + C + D)),
}


@pytest.mark.parametrize("name", ODD_FILES)
def test_odd_files_keep_their_notes(read, name):
    assert sounding(read(ODD_FILES[name], name)) == ["c4", "d4"]


@given(st.integers(-12, 40), st.integers(-12, 40))
def test_stated_lengths_may_be_off(read, first, second):
    assert sounding(read(song(track(C, first), track(D, second)))) == ["c4", "d4"]


def test_frames_become_beats_at_the_files_tempo(read):
    # 25 frames of 4 ticks make 100 ticks a second: a beat at 60, and then two at 120.
    slow, fast = b"\0\xff\x51\3\x0f\x42\x40", b"\0\xff\x51\3\x07\xa1\x20"
    second = b"\0\x90\x3c\x50\x64\x80\x3c\0"
    assert read(song(track(slow + second + fast + second), division=0xE704))[0].duration == [1, 2]


def test_the_patterns_of_format_2_follow_one_another(read):
    assert [v.pitch for v in read(song(track(C), track(D), kind=2))] == [["c4"], ["rest", "d4"]]


@pytest.mark.parametrize(("name", "encoding"), [("钢琴", "utf-8"), ("flûte", "latin-1")])
def test_track_names(read, tmp_path, name, encoding):
    raw = name.encode(encoding)
    mmm.write(read(song(track(b"\0\xff\3" + bytes([len(raw)]) + raw + C))), tmp_path / "y.mid")
    assert mmm.read(tmp_path / "y.mid")[0].name == name


def test_an_instrument_belongs_to_its_port_and_channel(read):
    voices = read(song(track(b"\0\xc0\x49"), track(C + b"\0\xc0\x28" + D)))
    assert sorted(voice.instrument for voice in voices) == ["flute", "violin"]
    voices = read(song(track(b"\0\xc0\x49" + C), track(b"\0\xff\x21\1\1" + D)))
    assert [voice.instrument for voice in voices] == ["flute", "acoustic grand piano"]


def test_threads_read_the_same_music(tmp_path):
    path = tmp_path / "x.mid"
    path.write_bytes(song(track(b"\0\x90\x3c\x50\x30\xff\x60\1\1\x30\x80\x3c\0" * 500)))
    with ThreadPoolExecutor(4) as pool:
        assert all(v.duration == [1] * 500 for (v,) in pool.map(mmm.read, [path] * 8))


def test_closing_rests_survive(read, tmp_path):
    assert read(song(track(C, end=b"\x60\xff\x2f\0")))[0].pitch == ["c4", "rest"]
    assert read(song(track(C, end=b"\x05\xff\x2f\0")))[0].pitch == ["c4"]
    voices = [{"pitch": ["c4", "rest"], "duration": [1, 1 / 3]}, {"pitch": "e4", "duration": 4}]
    mmm.write(voices, tmp_path / "y.mid")
    assert [v.duration for v in mmm.read(tmp_path / "y.mid")] == [[1, 1 / 3], [4]]
    mmm.write({"top": [60, 0, 0]}, tmp_path / "y.mid")
    assert list(mmm.read(tmp_path / "y.mid", grid=0.25).top) == [60, 0, 0]


def test_signatures_and_their_changes_survive(tmp_path):
    path, meter, key = tmp_path / "y.mid", {0: "3/4", 3: "6/8"}, {0: "f major", 3: "e dorian"}
    mmm.write({"pitch": [70, 73], "duration": 3}, path, meter=meter, key=key)
    assert [m.key for m in messages_in(path, "key_signature")] == ["F", "Bm"]
    assert [m.denominator for m in messages_in(path, "time_signature")] == [4, 8]
    (voice,) = mmm.read(path)
    assert (voice.meter, voice.key, voice.pitch) == (meter, key, ["bb4", "c#5"])
    mmm.write(voice, tmp_path / "z.mid")
    assert mmm.read(tmp_path / "z.mid") == [voice | {"file": str(tmp_path / "z.mid")}]


@pytest.mark.parametrize(
    "music",
    [
        '{beat: {pitch: ["kick", "snare"]}}',
        '["kick hihat", 40]',
        'transpose(["kick", "snare"], 3)',
        'events({pitch: ["kick", "rest", "snare"]})',
        'concat({pitch: "kick"}, {pitch: "snare"})',
    ],
)
def test_drum_names_sound_on_drums(tmp_path, music):
    mmm.run(f"use music\nwrite({music}, path)", path=str(tmp_path / "y.mid"))
    struck = [m for m in mido.MidiFile(tmp_path / "y.mid") if m.type == "note_on"]
    assert {m.channel for m in struck} == {9} and struck[0].note == 36


def test_a_folder_names_what_it_passes_over(tmp_path, capsys):
    for name, content in {"a.kar": PLAIN, "b.mid": song(track(b"")), "c.mp3": b"ID3"}.items():
        (tmp_path / name).write_bytes(content)
    assert sounding(mmm.read(tmp_path)) == ["c4", "d4"]
    assert capsys.readouterr().err.endswith(": b.mid, c.mp3\n")
