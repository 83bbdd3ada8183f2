"""Keys, spelling, chords and places in the bar. music21 is the peer."""

import re

import music21
import pytest
from hypothesis import given
from hypothesis import strategies as st
from midi_oracle import messages_in, notes_in

import mmmlang as mmm
from mmmlang import MmmError

MAJORS = "cb gb db ab eb bb f c g d a e b f# c#".split()  # noqa: SIM905
MINORS = "ab eb bb f c g d a e b f# c# g# d# a#".split()  # noqa: SIM905
KEYS = [f"{t} major" for t in MAJORS] + [f"{t} minor" for t in MINORS]
KEYS += ["d dorian", "f# phrygian", "bb lydian", "a mixolydian", "b locrian"]
TUNE = [60, 64, 67, 65, 64, 62, 59, 60, 69, 67, 65, 64, 62, 67, 60]
SAD_TUNE = [57, 60, 64, 62, 60, 59, 56, 57, 65, 64, 62, 60, 59, 64, 57]


def value_of(expression, **names):
    return mmm.run(f"use music\nx = {expression}", seed=1, **names)["x"]


def theirs(name):
    return name[0].upper() + name[1:].replace("b", "-", 1)


def ours(pitch):
    return pitch.nameWithOctave.lower().replace("-", "b")


@pytest.mark.parametrize("key", KEYS)
def test_a_keys_notes_are_spelled_as_its_scale(key):
    tonic, mode = key.split()
    scale = music21.key.Key(theirs(tonic), mode).pitches
    assert [mmm.note_name(pitch.midi, key) for pitch in scale] == list(map(ours, scale))


@given(st.sampled_from(KEYS), st.lists(st.integers(0, 127), min_size=1, max_size=4))
def test_any_spelling_reads_back(key, numbers):
    assert mmm.note_numbers(mmm.note_name(numbers, key)) == sorted(numbers)


def test_notes_outside_the_key():
    assert mmm.note_name(61, "d minor") == "c#4"
    assert mmm.note_name([56, 60, 63], "c major") == "ab3 c4 eb4"
    assert mmm.note_name([59, 63, 66], "c major") == "b3 d#4 f#4"


@pytest.mark.parametrize(
    ("written", "key"),
    [("G", "g major"), ("Bb", "bb major"), ("bm", "b minor"), ("F♯ Minor", "f# minor"),
     ("E flat major", "eb major"), ("a aeolian", "a minor"), ("Ddor", "d dorian")],
)  # fmt: skip
def test_ways_to_write_a_key(written, key):
    assert mmm.key_of({"pitch": 60, "key": written}) == key


@pytest.mark.parametrize("root", ["C", "F#", "Bb", "Ab"])
@pytest.mark.parametrize(
    "kind", ["", "m", "7", "maj7", "m7", "dim", "dim7", "aug", "m7b5", "6", "9"]
)
def test_chords_agree_with_music21(root, kind):
    expected = music21.harmony.ChordSymbol(theirs(root) + kind).pitches
    assert {name[:-1] for name in mmm.chord(root + kind)} == {ours(p)[:-1] for p in expected}


def test_slashes_alterations_and_lists_of_chords():
    assert mmm.chord("D/F#", 3) == ["f#2", "d3", "f#3", "a3"]
    assert mmm.chord("C7(b9)") == ["c4", "e4", "g4", "bb4", "db5"]
    assert mmm.voice({"pitch": mmm.chord(["Am", "rest"])}).pitch == ["a4 c5 e5", "rest"]


@pytest.mark.parametrize("pitch", [["G7", "C7"], ["C", "G7", "rest"], "G7", ["am", "g7"], "C F G"])
def test_chord_symbols_are_not_taken_for_pitches(pitch):
    with pytest.raises(MmmError, match=r"reads as a chord symbol.*\n.*chord\("):
        mmm.voice({"pitch": pitch})


@pytest.mark.parametrize("pitch", [["g7", "c7"], ["C4", "G7"], ["C6", "E6", "G6", "C7"], ["C5"]])
def test_high_notes_stay_notes(pitch):
    assert mmm.voice(pitch).pitch == [name.lower() for name in pitch]


@pytest.mark.parametrize("up", range(12))
def test_keys_are_found_and_tunes_moved_home(up):
    for tune, tonic, mode in ((TUNE, 0, "major"), (SAD_TUNE, 9, "minor")):
        moved = [pitch + up for pitch in tune]
        name, found = mmm.key_of(moved).split()
        assert (mmm.note_numbers(f"{name}4")[0] % 12, found) == ((tonic + up) % 12, mode)
        home = mmm.to_key(moved, "c major")
        assert home == [pitch + (12 if up > 6 else 0) for pitch in tune]


def test_a_stated_key_stands_unless_the_notes_deny_it():
    assert mmm.key_of({"pitch": TUNE[:3], "key": "f major"}) == "f major"
    assert mmm.key_of({"pitch": SAD_TUNE * 2, "key": "c major"}) == "a minor"
    assert mmm.key_of({"pitch": [n + 4 for n in TUNE * 2], "key": "c major"}) == "e major"


def test_a_piece_moves_together_and_a_corpus_piece_by_piece(tmp_path):
    for name, up in {"a": 2, "b": -3}.items():
        tune = {"pitch": [n + up for n in TUNE]}
        mmm.write([tune, {"pitch": 55 + up}, {"pitch": "kick"}], tmp_path / f"{name}.mid")
    corpus = mmm.read(tmp_path)
    assert mmm.key_of(corpus) == ["d major", "a major"]
    moved = mmm.to_key(corpus, "bb major")
    assert [voice.pitch[0] for voice in moved] == ["bb3", "f3", "c2"] * 2
    assert {voice.key for voice in moved} == {"bb major"}
    grids = mmm.to_key([{"top": [n + 2 for n in TUNE], "low": [0] * 15}], "c major")
    assert grids == [{"top": TUNE, "low": [0] * 15}]


def test_other_kinds_of_corpus():
    lines = [[(pitch + up, 1) for pitch in TUNE] for up in (2, 4)]
    assert mmm.to_key(lines, "c major") == [[(pitch, 1) for pitch in TUNE]] * 2
    keyed = [{"pitch": 62, "key": "d major"}, {"pitch": 64, "key": "e major"}]
    assert [voice.pitch for voice in mmm.to_key(keyed, "c major")] == [["c4"], ["c4"]]


def test_modes_by_name():
    assert value_of('scale("d4", "Harmonic Minor") == scale("d4", harmonic_minor)')
    assert value_of('degrees([2, 5], "d4", "dorian")') == ["f4", "b4"]
    with pytest.raises(MmmError, match="did you mean 'dorian'"):
        value_of('scale("d4", "dorain")')


def test_places_follow_changes_of_meter():
    voice = {"pitch": 60, "duration": [1 / 3] * 3 + [2, 2, 1], "meter": {0: "3/4", 3: "2/4"}}
    assert mmm.places(voice)[2:] == [
        "beat 1.6667 of 3/4", "beat 2 of 3/4", "beat 1 of 2/4", "beat 1 of 2/4",
    ]  # fmt: skip
    again = mmm.voice(value_of("events(v, bars=true)", v=voice))
    assert (again.duration, again.meter) == (voice["duration"], voice["meter"])


@given(st.integers(0, 1000))
def test_events_fall_on_their_places_wherever_a_sample_starts(tmp_path_factory, seed):
    waltz = {"pitch": [60, 62, 64, 65], "duration": [1.5, 0.5, 1, 3], "meter": "3/4"}
    events = list(zip(waltz["pitch"], waltz["duration"], mmm.places(waltz), strict=True))
    path = tmp_path_factory.getbasetemp() / "placed.mid"
    mmm.write(mmm.chain(order=0).fit(events).sample(8, seed=seed), path)
    place = {60: 0, 62: 1.5, 64: 2, 65: 0}
    assert all(start % 3 == place[pitch] for start, _, pitch, _ in notes_in(path)[0])
    assert messages_in(path, "time_signature")[0].numerator == 3


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ('write([60], "x.mid", meter=3/4)', "it goes in quotes"),
        ('write([60], "x.mid", meter="3/5")', "the lower number is"),
        ('write([60], "x.mid", key="h major")', "a key must be a tonic and a mode"),
        ('write([60], "x.mid", key="g majr")', "did you mean 'major'?"),
        ('write([60], "x.mid", key="g# major")', '"ab major" sounds the same'),
        ('write({pitch: 60, key: 7}, "x.mid")', "voice 1: a key must be"),
        ('chord("Cblah")', "is of no known kind"),
        ("chord(60)", "a chord symbol must be"),
        ('chord("G7", 9)', "beyond c-1 to g9"),
        ('key_of(["kick"])', "no pitched notes"),
        ('voice(zip([60], [1], ["beat 4 of 3/4"]))', "there is no beat 4 of 3/4"),
    ],
)
def test_mistakes(code, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(MmmError, match=re.escape(message)):
        mmm.run(code)


def test_the_notes_of_real_tunes_give_their_signatures(shared_data):
    tunes = [v for v in mmm.read(shared_data / "tunes/melody") if isinstance(v.key, str)]

    def sharps(key):
        return music21.key.Key(theirs(key.split()[0]), key.split()[1]).sharps

    agree = [sharps(mmm.key_of(v | {"key": None})) == sharps(v.key) for v in tunes]
    assert len(agree) > 150 and sum(agree) / len(agree) > 0.95
