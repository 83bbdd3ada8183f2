"""stdlib/music.mmm and the music examples."""

from pathlib import Path

import pytest
from midi_oracle import midi_file, notes_in, played

import mmmlang as mmm

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


def value_of(expression):
    return mmm.run(f"use music\nx = {expression}")["x"]


@pytest.mark.parametrize(
    ("mode", "root", "notes"),
    [
        ("major", "d4", "d4 e4 f#4 g4 a4 b4 c#5"),
        ("minor", "a3", "a3 b3 c4 d4 e4 f4 g4"),
        ("harmonic_minor", "a3", "a3 b3 c4 d4 e4 f4 g#4"),
        ("dorian", "d4", "d4 e4 f4 g4 a4 b4 c5"),
        ("phrygian", "e4", "e4 f4 g4 a4 b4 c5 d5"),
        ("lydian", "f4", "f4 g4 a4 b4 c5 d5 e5"),
        ("mixolydian", "g3", "g3 a3 b3 c4 d4 e4 f4"),
        ("pentatonic", "gb4", "f#4 g#4 a#4 c#5 d#5"),
        ("minor_pentatonic", "a3", "a3 c4 d4 e4 g4"),
        ("blues", "a3", "a3 c4 d4 d#4 e4 g4"),
        ("whole_tone", "c4", "c4 d4 e4 f#4 g#4 a#4"),
    ],
)
def test_scales(mode, root, notes):
    assert value_of(f'scale("{root}", {mode})') == notes.split()


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("scale(60, chromatic, 2)[-1]", "b5"),
        ('degrees([-1, 0, "rest", 9])', ["b3", "c4", "rest", "e5"]),
        ("[sum(r) for r in [straight, swing, dotted, triplets]]", [1, 1, 1, 1]),
        ("[sum(r) for r in [tresillo, habanera, clave]]", [4, 2, 4]),
        ("[ramp(0, 3, 3), ramp(5, 9, 1), ramp(0, 1, 0)]", [[0, 1.5, 3], [5], []]),
        ("cycle([1, 2], 5)", [1, 2, 1, 2, 1]),
        ("[loudness(d) for d in dynamics]", [16, 33, 49, 64, 80, 96, 112, 127]),
        ('crescendo("ff", "mf", 3)', [112, 96, 80]),
        ('shift([60, "rest", 0, "c4 e4"], -1)', ["b3", "rest", "rest", "b3 d#4"]),
        (
            'transpose({pitch: "c4", duration: [1, 2], name: "a"}, 12)',
            {"pitch": ["c5", "c5"], "duration": [1, 2], "velocity": [80, 80], "name": "a"},
        ),
        ('transpose({pitch: 36, instrument: "drums"}, 2).pitch', ["c2"]),
        ('beats({pitch: [60] * 30, duration: "10,1"})', 3),
        (
            'cut({pitch: [60, 62, 64], duration: "1,2,.5"}, 3)',
            {"pitch": ["c4", "d4"], "duration": [2, 1], "velocity": [40, 40]},
        ),
        ("len(cut({pitch: [60] * 30, duration: 0.1}, 1).pitch)", 10),
        ("beats(cut([60, 62], 8))", 2),
        ('events({pitch: [60, 62], duration: "2,1"})', [("c4", 0.5), ("d4", 0.5)]),
        ('pitched([{pitch: 1}, {pitch: 2, instrument: "drums"}]).pitch', [1]),
    ],
)
def test_functions(expression, expected):
    assert value_of(expression) == expected


def test_transposing_out_of_range_is_an_error():
    with pytest.raises(mmm.MmmError, match="from c-1 to g9"):
        value_of("transpose([120], 12)")


@pytest.fixture
def example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda name, **names: mmm.run((EXAMPLES / name).read_text("utf-8"), seed=1, **names)


def test_learn_midi_writes_its_own_tune(example, capsys):
    names = example("learn_midi.mmm")
    assert mmm.parse(capsys.readouterr().out.partition("Wrote")[0]) == names["style"]
    (tune,), (more,) = notes_in("out/tune.mid"), notes_in("out/played_on.mid")
    assert more[: len(tune)] == tune
    assert len(more) == len(tune) + 64
    assert {note[2] for note in more} == {note[2] for note in tune}


def test_learn_midi_takes_a_file(example):
    midi_file("mine.mid", played((0, 1, 50), (1, 2, 57), (2, 3, 50)))
    example("learn_midi.mmm", file="mine.mid", order=1, notes=3)
    assert [note[2] for note in notes_in("out/played_on.mid")[0]] == [50, 57] * 3
    assert not Path("out/tune.mid").exists()


def test_two_voices_end_together_on_phrases_of_the_theme(example):
    names = example("two_voices.mmm")
    melody, bass = notes_in("out/two_voices.mid")
    assert melody[-1][1] == bass[-1][1] == 64
    assert (melody[-1][2], bass[-1][2]) == (72, 48)
    major = [72, 74, 76, 77, 79, 81, 83, 84, 86]
    theme = bytes(major[step] for step in names["theme"] * 2)
    tune = bytes(note[2] for note in melody)
    known = [tune[i : i + 3] in theme for i in range(len(tune) - 2)]
    assert sum(known[:16]) <= 12
    assert all(known[-16:])
