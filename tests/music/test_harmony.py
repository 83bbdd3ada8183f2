"""harmony, harmonise and follow, and the examples that compose with them."""

from pathlib import Path

import music21
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from midi_oracle import messages_in, notes_in
from music_oracle import harmony_faults, is_root_position_triad, melody_faults

import mmmlang as mmm
from mmmlang import MmmError

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
PARTS = ("soprano", "alto", "tenor", "bass")
# I IV V I6 ii6 V I, in c major.
HYMN = [(76, 67, 60, 48), (77, 69, 60, 53), (74, 67, 59, 55), (72, 67, 60, 52), (74, 69, 62, 53),
        (71, 67, 62, 55), (72, 67, 64, 48)]  # fmt: skip


def piece(chords, up=0):
    return {part: [chord[i] + up for chord in chords] for i, part in enumerate(PARTS)}


def chords_of(parts):
    return list(zip(*parts.values(), strict=True))


def harmonised(tune, pieces=None, options=""):
    pieces = pieces or [piece(HYMN, up) for up in (-3, 0, 4)]
    code = f"use music; x = harmonise(harmony(pieces), tune{options})"
    return mmm.run(code, seed=1, pieces=pieces, tune=tune)["x"]


@pytest.mark.parametrize("up", [-2, 2, 3])
def test_what_was_heard_in_one_key_serves_in_another(up):
    assert harmonised(piece(HYMN, up)["soprano"]) == piece(HYMN, up)


@settings(max_examples=25)
@given(st.lists(st.just(0) | st.integers(45, 127), max_size=8), st.integers(45, 127))
def test_no_tune_is_impossible(opening, last):
    tune = [*opening, last]
    setting = harmonised(tune)
    assert setting["soprano"] == tune
    assert all(any(chord) == bool(chord[0]) for chord in chords_of(setting))
    faults = harmony_faults([[(0,) * 4, *chords_of(setting)]])
    assert faults["no triad or seventh chord"] == faults["crossed voices"] == 0


def test_the_tune_may_be_names_in_a_stated_key_or_in_another_part():
    assert harmonised(["d5"], options=', key="d major"') == piece(HYMN[-1:], 2)
    code = 'use music; x = harmony([p], lead="bass") |> harmonise(p.bass, key="c major")'
    setting = mmm.run(code, seed=1, p=piece(HYMN))["x"]
    assert setting["bass"] == piece(HYMN)["bass"] and is_root_position_triad(chords_of(setting)[-1])


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("harmony([])", "at least one piece"),
        ("harmony(p)", "a list of pieces"),
        ('harmony([p], lead="descant")', "the lead must be one of"),
        ('harmony([{top: ["c4"], low: ["c3"]}])', "takes MIDI numbers"),
        ("harmony([{top: [], low: []}])", "with notes"),
        ("harmonise(harmony([p]), [0])", "no notes"),
        ('harmonise(harmony([p]), ["c4 e4"])', "one note at a time"),
        ("harmonise(harmony([p]), {pitch: [60]})", "a list of pitches"),
        ('follow(chain() |> fit([60, 62, 60]), ["F#"], [1])', "no note of F#"),
    ],
)
def test_mistakes(code, message):
    with pytest.raises(MmmError, match=message):
        mmm.run(f"use music; {code}", p=piece(HYMN))


def test_test_chorales_are_set_about_as_cleanly_as_bach_set_them(shared_data):
    code = """use music
    def on_beats(path) = [c[::4] for c in read(path) |> group("piece")]
    style, bach = [harmony(on_beats(train)), on_beats(test)[:12]]
    ours = [harmonise(style, c.soprano) for c in bach]"""
    paths = {name: str(shared_data / f"bach/chorales_{name}.csv") for name in ("train", "test")}
    faults = harmony_faults(list(map(chords_of, mmm.run(code, seed=1, **paths)["ours"])))
    assert faults.pop("ends on a root-position triad") >= 90
    # Bach's rates over all 77. A few of them are allowed twice the margin.
    assert all(
        ours < his + 2 for ours, his in zip(faults.values(), (3.1, 10.3, 1.8, 1.3), strict=True)
    )


def test_a_melody_follows_its_chords_around_rests():
    code = """use music
    style = chain(order=0) |> fit(scale("c4", chromatic))
    x = follow(style, ["F", "E7"] * 10, ["1,1,0", 1, 2])"""
    pitches = mmm.run(code, seed=1)["x"].pitch
    assert set(pitches[::3]) == {"rest"}
    assert {*pitches[1::6], *pitches[2::6]} == {"f4", "a4", "c4"}
    assert {*pitches[4::6], *pitches[5::6]} == {"e4", "g#4", "b4", "d4"}


@pytest.fixture
def example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda name, seed=1, **names: mmm.run(
        (EXAMPLES / name).read_text("utf-8"), seed=seed, **names
    )


def test_the_harmonise_example(example):
    rows = [f"0,{','.join(map(str, chord))}" for chord in HYMN for _ in range(4)]
    Path("choir.csv").write_text("\n".join(["piece," + ",".join(PARTS), *rows]))
    assert example("harmonise.mmm", path="choir.csv")["setting"] == piece(HYMN)
    assert len(notes_in("out/harmonised.mid")) == 4


@pytest.mark.parametrize("seed", range(2))
def test_the_minuet_has_meter_chords_and_form(example, seed):
    example("minuet.mmm", seed)
    melody, chords, bass = notes_in("out/minuet.mid")
    assert messages_in("out/minuet.mid", "time_signature")[0].numerator == 3
    strains = [[(a % 24, n) for a, _, n, _ in melody if a // 24 == i] for i in range(4)]
    assert strains[0] == strains[1] == strains[3] != strains[2]
    for start, _, pitch, _ in melody:
        if start % 3 == 0:
            assert pitch % 12 in {n % 12 for a, _, n, _ in chords if start <= a < start + 3}
    assert melody[-1][:3] == (93, 96, 65) and bass[-1][2] % 12 == 5


def test_ten_lines_make_a_waltz_in_a_chosen_key(example, shared_data):
    assert len((EXAMPLES / "waltz.mmm").read_text("utf-8").splitlines()) <= 10
    example("waltz.mmm", tunes=str(shared_data / "tunes/melody"), key="Eb")
    score = music21.converter.parse("out/waltz.mid", forceSource=True)
    assert (score["TimeSignature"][0].ratioString, score["Key"][0].name) == ("3/4", "E- major")
    assert [bar.highestTime for bar in score["Measure"]] == [3] * 32
    notes = [(start, end - start, pitch) for start, end, pitch, _ in notes_in("out/waltz.mid")[0]]
    assert max(melody_faults([(-3, notes)]).values()) < 5
