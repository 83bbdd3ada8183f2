import contextlib
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from midi_oracle import notes_in

import mmmlang as mmm
from mmmlang import MmmError


@pytest.mark.parametrize(
    ("pitch", "numbers"),
    [*((name, [61]) for name in [61, 61.0, "61", "c#4", "cs4", "db4", "df4", " C#4 ", "b##3"]),
     ("b3", [59]), ("bb3", [58]), ("ff4", [64]), ("cb4", [59]), ("c-1", [0]), ("g9", [127]),
     ("c4 e4 67", [60, 64, 67]), ([60, "e4"], [60, 64]), ("rest", []), (0, []), ("kick", [36])],
)  # fmt: skip
def test_pitches(pitch, numbers):
    assert mmm.note_numbers(pitch) == numbers


def test_every_name_reads_back():
    assert all(mmm.note_numbers(mmm.note_name([n])) == [n] for n in range(128))


@pytest.mark.parametrize(
    ("duration", "beats", "velocity"),
    [(1.5, 1.5, 100), ("1.5", 1.5, 100), ("1/3", 1 / 3, 100), ("4,3", 0.75, 100),
     ("( 4, 3, .5 )", 0.75, 50), ("[4,3,1]", 0.75, 100), ((3, 2, 0.25), 2 / 3, 25),
     ("(4,3,+)", 0.75, 100), ("(2,1,mf)", 0.5, 70), ("1,1,.0001", 1, 1),
     ("q", 1, 100), ("de", 0.75, 100), ("tq", 2 / 3, 100), ("t", 0.125, 100)],
)  # fmt: skip
def test_durations(duration, beats, velocity):
    voice = mmm.voice({"pitch": "c4", "duration": [duration], "velocity": 100})
    assert voice == {"pitch": ["c4"], "duration": [beats], "velocity": [velocity]}


def test_joint_events_are_learned_printed_parsed_and_written(tmp_path):
    events = [("c#4", 1 / 3), ("c4 e4", "3,2,1"), ("rest", 1), (62, 2, "ff")]
    model = mmm.parse(str(mmm.chain().fit(events * 2)))
    mmm.write(model.sample(4, after=events), tmp_path / "x.mid")
    assert notes_in(tmp_path / "x.mid") == [
        [(0, 1 / 3, 61, 80), (1 / 3, 1, 60, 80), (1 / 3, 1, 64, 80), (2, 4, 62, 112)]
    ]


def test_several_samples_and_tables_are_voices(tmp_path):
    mmm.write(np.array([[60, 62], [48, 50]]), tmp_path / "x.mid")
    assert [[n[2] for n in t] for t in notes_in(tmp_path / "x.mid")] == [[60, 62], [48, 50]]
    mmm.write(mmm.table(pitch=[60, 60], duration=[1, 2]), tmp_path / "x.mid")
    assert notes_in(tmp_path / "x.mid") == [[(0, 1, 60, 80), (1, 3, 60, 80)]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ('[{pitch: 60}, {pitch: [60, "h4"]}]', "voice 2, note 2: a pitch must be"),
        ("{alto: [60, 60, 128]}", "voice 'alto', note 3: a pitch must be a whole MIDI number"),
        ('["c"]', "add the octave: c4"),
        ("[60.5]", "note 1: a pitch must be a whole"),
        ("[60, none]", "note 2: a pitch must be"),
        ("{pitch: 60, duration: [1, 0]}", "voice 1, note 2: a duration must be"),
        ('{pitch: 60, duration: "0,1,1"}', "is not a duration"),
        ('{pitch: 60, duration: "4,1,2"}', "the accent"),
        ("{pitch: 60, velocity: [0.8]}", "note 1: a velocity must be from 1 to 127"),
        ("{pitch: [60, 62], duration: [1]}", "pitch has 2, duration has 1"),
        ("{a: [60, 62], b: [48]}", "a has 2, b has 1"),
        ("{pitches: [60], durations: [1]}", "did you mean 'pitch'?"),
        ("{duration: [1]}", "voice 1 has no pitch"),
        ("{pitch: zip([60], [1])}", "cannot be the joint value"),
        ("zip([60], [1]) + [62]", "note 2: 62 is not (pitch, duration)"),
        ("[[60, 1], [62, 1]]", "could be a chord or a tune"),
        ('{a: sample(parse("a{60}:{a=1}"), 2, count=2)}', "one sequence, not several"),
        ('{pitch: stream(parse("a{60}:{a=1}"))}', "never ends"),
        ('parse("a{60}:{a=1}")', "sample() it first"),
        ("[table(a=[60]), table(a=[62])]", "several pieces"),
        ("[]", "no notes"),
        ("{pitch: 60}, grid=1", "grid= does not apply"),
        ("[60], tempo=0", "tempo must be"),
        ("[{pitch: 60, tempo: 90}, {pitch: 60, tempo: 91}]", "different tempos"),
        ('[60], instruments="vilin"', "did you mean 'violin'?"),
        ('[60], instruments=["oboe", "flute"]', "2 instruments for 1 voice"),
        ('{alto: [60]}, instruments={altos: "oboe"}', "did you mean 'alto'?"),
        ("{pitch: 60, duration: [900000, 900000]}", "1,000,000 beats"),
        ("[{pitch: 60}] * 2001", "2,000 voices"),
        ("[60] * 2000001", "2,000,000 notes"),
    ],
)
def test_errors_say_where_and_why(arguments, message, tmp_path):
    with pytest.raises(MmmError, match=re.escape(message)):
        mmm.run(f"write({arguments}, path=path)", path=str(tmp_path / "out" / "x.mid"))
    assert not list(tmp_path.iterdir())


WORDS = st.sampled_from(["pitch", "duration", "velocity", "name", "tempo", "instrument", "c4", ","])
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 130) | st.floats() | WORDS,
    lambda x: st.lists(x, max_size=3) | st.tuples(x, x) | st.dictionaries(WORDS, x, max_size=3),
    max_leaves=6,
)


@given(ANYTHING, WORDS, ANYTHING)
def test_any_value_is_written_whole_or_refused(tmp_path_factory, music, field, value):
    path = tmp_path_factory.getbasetemp() / "anything.mid"
    for attempt in (music, {"pitch": 60, field: value}, {"pitch": [music]}):
        path.unlink(missing_ok=True)
        written = False
        with contextlib.suppress(MmmError):
            mmm.write(attempt, path)
            written = True
        assert path.exists() == written
