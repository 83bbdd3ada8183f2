"""MusicXML and ABC."""

import sys
from xml.etree import ElementTree

import music21
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mmmlang as mmm
from mmmlang import MmmError

ABC = """\
X:1
T:Short Waltz
M:3/4
L:1/4
K:F
C|"F"F2 ^F|F3-|F2:|
c|"C7"=B B (3c/d/e/|f3|]

X:2
T:Sad Jig
M:6/8
L:1/8
K:Ador
|:A2B c2d|[1 e3 f3:|[2 e3 A3|]
"""


def sounding(voices):
    return [
        (round(start, 6), round(beats, 6), mmm.note_numbers(pitch))
        for voice in map(mmm.voice, voices)
        for start, pitch, beats in zip(mmm.onsets(voice), voice.pitch, voice.duration, strict=True)
        if pitch != "rest"
    ]


STEP = st.tuples(
    st.sampled_from(["rest", "c4", "f#4", "bb2", "c4 e4 g4"]),
    st.sampled_from([0.25, 1 / 3, 0.5, 0.75, 1, 1.25, 2, 5]),
)


@settings(max_examples=15)
@given(st.lists(STEP, max_size=6), st.sampled_from(["3/4", "6/8"]), st.sampled_from(["mxl", "xml"]))
def test_a_score_comes_back_with_every_bar_full(tmp_path_factory, steps, meter, suffix):
    voices = [[*steps, ("a4", 1)], [("c3", 2)]]
    path = tmp_path_factory.getbasetemp() / f"score.{suffix}"
    mmm.write(voices, path, meter=meter, key="d minor", tempo=90, instruments=["flute", "cello"])
    back = mmm.read(path)
    assert sounding(back) == sounding(voices)
    assert [(v.instrument, v.meter, v.key, v.tempo) for v in back] == [
        (instrument, meter, "d minor", 90) for instrument in ("flute", "cello")
    ]
    bars = music21.converter.parse(path, forceSource=True)["Measure"]
    assert {bar.highestTime for bar in bars} == {3}


def test_a_score_without_a_key_finds_one_and_spells_for_it(tmp_path):
    mmm.write(["f4", "a4", "c5", "a#4", "g4", "e4", "f4"], tmp_path / "x.musicxml")
    root = ElementTree.parse(tmp_path / "x.musicxml")
    assert root.findtext(".//fifths") == "-1"
    assert [step.text for step in root.iter("step")] == list("FACBGEF")
    assert not list(root.iter("accidental"))


def test_drums_and_changes_of_signature(tmp_path):
    music = {
        "tune": {"pitch": [70, 70], "duration": [3, 2]},
        "beat": {"pitch": ["kick hihat", "snare"]},
    }
    meter, key = {0: "3/4", 3: "2/4"}, {0: "f major", 3: "b major"}
    mmm.write(music, tmp_path / "x.musicxml", meter=meter, key=key)
    tune, drums = mmm.read(tmp_path / "x.musicxml")
    assert (tune.name, tune.pitch, tune.meter, tune.key) == ("tune", ["bb4", "a#4"], meter, key)
    assert drums.instrument == "drums" and sounding([drums]) == sounding([music["beat"]])


def test_abc_is_read_as_it_is_played(tmp_path):
    (tmp_path / "tunes.abc").write_text(ABC)
    waltz, jig = mmm.read(tmp_path / "tunes.abc")
    assert (waltz.name, waltz.key, waltz.meter, waltz.piece) == ("short_waltz", "f major", "3/4", 1)
    strain = [("c4", 1), ("f4", 2), ("f#4", 1), ("f4", 5)]
    close = [
        ("c5", 1),
        ("b4", 1),
        ("b4", 1),
        ("c5", 1 / 3),
        ("d5", 1 / 3),
        ("e5", 1 / 3),
        ("f5", 3),
    ]
    assert list(zip(waltz.pitch, waltz.duration, strict=True)) == [("rest", 2), *strain * 2, *close]
    assert (jig.key, jig.meter) == ("a dorian", "6/8")
    assert " ".join(jig.pitch) == "a4 b4 c5 d5 e5 f#5 a4 b4 c5 d5 e5 a4"


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.musicxml", "<score-partwise><part"), ("a.musicxml", "<html/>"), ("a.mxl", "no zip"),
     ("a.abc", ""), ("a.abc", "X:1\nM:x/y\nK:Q\n[[[")],
)  # fmt: skip
def test_damaged_scores_are_refused_by_name(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(MmmError, match=name):
        mmm.read(tmp_path / name)


def test_a_repeat_sign_on_one_staff_holds_for_all(tmp_path):
    path = tmp_path / "x.musicxml"
    mmm.write([{"pitch": [72, 74], "duration": 4}, {"pitch": [48, 50], "duration": 4}], path)
    sign = '<barline location="right"><repeat direction="backward"/></barline></measure>'
    path.write_text(path.read_text().replace("</measure>", sign, 1))
    assert [v.pitch for v in mmm.read(path)] == [["c5", "c5", "d5"], ["c3", "c3", "d3"]]


def test_other_xml_is_still_text(tmp_path):
    (tmp_path / "a.xml").write_text("<a> b </a>")
    assert mmm.read(tmp_path / "a.xml") == [["<a>", "b", "</a>"]]


def test_a_rhythm_that_has_no_notation_is_refused(tmp_path):
    with pytest.raises(MmmError, match="has no notation"):
        mmm.write({"pitch": [60, 62], "duration": 0.3337}, tmp_path / "x.musicxml")
    assert not list(tmp_path.iterdir())


def test_without_the_extra_the_error_names_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "music21", None)
    with pytest.raises(MmmError, match=r"mmmlang\[scores\]"):
        mmm.write([60], tmp_path / "x.musicxml")
