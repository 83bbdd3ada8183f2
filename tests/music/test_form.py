"""concat on voices and pieces, and + on voices."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from midi_oracle import notes_in

import mmmlang as mmm
from mmmlang import MmmError

LINE = st.lists(
    st.tuples(st.integers(40, 80), st.sampled_from([0.5, 1, 3])), min_size=1, max_size=3
)
SECTION = st.dictionaries(st.sampled_from(["top", "mid", "low"]), LINE, min_size=1)


@given(st.lists(SECTION, min_size=1, max_size=4))
def test_each_section_starts_when_the_last_has_ended(tmp_path_factory, sections):
    expected, start = {}, 0
    for section in sections:
        for name, line in section.items():
            now = start
            for pitch, beats in line:
                expected.setdefault(name, []).append((now, now := now + beats, pitch, 80))
        start += max(sum(beats for _, beats in line) for line in section.values())
    path = tmp_path_factory.getbasetemp() / "form.mid"
    mmm.write(mmm.concat(*sections), path)
    assert notes_in(path) == list(expected.values())


def test_sections_keep_their_tempo_meter_and_key():
    a = {"pitch": 70, "duration": 3, "meter": "3/4", "key": "f major", "instrument": "oboe"}
    b = {"pitch": 70, "duration": 2, "meter": "2/4", "key": "b major", "tempo": 60}
    whole = mmm.concat(a, a, b, a)
    assert whole.pitch == ["bb4", "bb4", "a#4", "bb4"]
    assert whole.meter == {0: "3/4", 6: "2/4", 8: "3/4"}
    assert (whole.tempo, whole.instrument) == ({0: 120, 6: 60}, "oboe")


def test_pieces_from_files_follow_one_another(tmp_path):
    mmm.write({"top": {"pitch": [72, 74]}, "low": {"pitch": 48}}, tmp_path / "a.mid")
    mmm.write({"low": {"pitch": 50}}, tmp_path / "b.mid")
    a, b = mmm.read(tmp_path / "a.mid"), mmm.read(tmp_path / "b.mid")
    assert [v.pitch for v in mmm.concat(a, b)] == [["c5", "d5", "rest"], ["c3", "rest", "d3"]]
    assert mmm.concat(a + b, a) == a + b + a  # a corpus is only a list


def test_grids_stay_grids():
    assert mmm.concat({"a": [60, 62]}, {"a": [64], "b": [48]}) == {
        "a": [60, 62, 64],
        "b": [0, 0, 48],
    }


@pytest.mark.parametrize(
    "code",
    [
        '{pitch: "c4", duration: 1} + {pitch: "d4", duration: 2}',
        "{pitch: [60]} + {pitch: [62]}",
        "voice([60, 62]) + voice([64, 65])",
        "{pitch: [60, 62], duration: 1} + {pitch: [64]}",
        '{pitch: "c4", duration: 2} + {pitch: "d4"}',
    ],
)
def test_adding_voices_is_refused(code):
    with pytest.raises(MmmError, match=r"concat\(a, b\)"):
        mmm.run(code)


def test_adding_still_sets_fields():
    names = mmm.run(
        'v = voice([60, 62]) + {pitch: [64, 65]} + {name: "a"}\n'
        "plane = {pitch: 1, yaw: 2} + {pitch: 3, yaw: 4}"
    )
    assert (names["v"]["pitch"], names["plane"]) == ([64, 65], {"pitch": 3, "yaw": 4})


def test_a_mistake_names_its_section():
    with pytest.raises(MmmError, match="section 2: voice 1, note 1"):
        mmm.concat({"pitch": [60]}, {"pitch": ["h4"]})
    with pytest.raises(MmmError, match="from pitched notes to drums"):
        mmm.concat({"pitch": 60}, {"pitch": "kick"})
