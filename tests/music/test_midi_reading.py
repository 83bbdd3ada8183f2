import itertools
from collections import Counter

import mido
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from midi_oracle import messages_in, midi_file, off, on, played

import mmmlang as mmm
from mmmlang import MmmError


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("midi") / "x.mid"


def tunes(voices):
    return [list(zip(voice.pitch, voice.duration, strict=True)) for voice in voices]


def pitch_counts(voices):
    return Counter(n for voice in voices for p in voice.pitch for n in mmm.note_numbers(p))


def timed(voices):
    return sorted(
        (round(start, 6), round(duration, 6), number, velocity)
        for v in voices
        for start, pitch, duration, velocity in zip(
            mmm.onsets(v), v["pitch"], v["duration"], v["velocity"], strict=True
        )
        for number in mmm.note_numbers(pitch)
    )


STEP = st.tuples(
    st.lists(st.integers(0, 127), max_size=3),
    st.builds(lambda n, d: n / d, st.integers(1, 9), st.sampled_from([1, 2, 3, 5, 7, 8, 10, 32])),
    st.integers(1, 127),
)


@given(st.lists(st.lists(STEP, max_size=8), min_size=1, max_size=3))
def test_writing_then_reading_gives_the_same_notes(path, lines):
    voices = [
        dict(
            zip(
                ["pitch", "duration", "velocity"],
                zip(*line, ([60], 1, 80), strict=True),
                strict=True,
            )
        )
        for line in lines
    ]
    mmm.write(voices, path)
    assert timed(mmm.read(path)) == timed(voices)


@given(st.lists(st.tuples(*[st.sampled_from([0, 1, 60, 61, 127])] * 2), max_size=12))
def test_a_grid_comes_back(path, rows):
    top, low = zip(*rows, (60, 48), strict=True)
    table = mmm.table(top=top, low=low)
    mmm.write(table, path, grid=1 / 3)
    assert mmm.read(path, grid=1 / 3) == table


@given(st.lists(st.tuples(st.floats(0, 4), st.floats(0, 2), st.integers(59, 62)), min_size=1),
       st.sampled_from([None, 0, 0.5]))  # fmt: skip
def test_no_note_is_lost_however_they_overlap(path, notes, quantize):
    midi_file(path, played(*[(start, start + length, pitch) for start, length, pitch in notes]))
    voices = mmm.read(path, quantize=quantize)
    assert pitch_counts(voices) == Counter(pitch for *_, pitch in notes)
    assert min(duration for voice in voices for duration in voice.duration) > 0


def test_format_0_splits_by_channel_with_drums_last(path):
    events = [(0, mido.Message("program_change", channel=11, program=73))]
    events += played((0, 1, 36), channel=9) + played((1, 2, 72), channel=11)
    voices = mmm.read(midi_file(path, [*events, on(0, 60), on(2, 60, velocity=0)], kind=0))
    assert [voice.instrument for voice in voices] == ["acoustic grand piano", "flute", "drums"]
    assert tunes(voices) == [[("c4", 2)], [("rest", 1), ("c5", 1)], [("c2", 1)]]


def test_an_instrument_may_be_set_in_another_track_and_change(path):
    changes = [(t, mido.Message("program_change", program=p)) for t, p in [(0, 40), (1, 45)]]
    voices = mmm.read(midi_file(path, changes, played((0, 1, 60), (1, 2, 62))))
    assert [voice.instrument for voice in voices] == ["violin", "pizzicato strings"]


def test_chords_stay_whole_and_a_held_note_gets_its_own_voice(path):
    midi_file(path, played((0, 2, 48), (0, 1, 64), (0, 1, 67), (1, 2, 65)))
    assert tunes(mmm.read(path)) == [[("e4 g4", 1), ("f4", 1)], [("c3", 2)]]
    columns = mmm.read(path, grid=1).as_dict()
    assert list(columns.values()) == [[67, 65], [64, 0], [48, 48]]


def test_a_key_struck_again_before_its_release(path):
    midi_file(path, [on(0, 60), on(1, 60), off(1, 60), off(3, 60), off(4, 61)])
    assert tunes(mmm.read(path)) == [[("c4", 1), ("c4", 2)]]


def test_missing_releases_end_at_the_next_stroke_or_the_end(path):
    midi_file(path, [on(0, 60), on(1, 60), off(2, 60), on(3, 60), (5, mido.MetaMessage("text"))])
    assert tunes(mmm.read(path)) == [[("c4", 1), ("c4", 1), ("rest", 1), ("c4", 2)]]


def test_tempo_changes_survive_reading_and_writing(path, tmp_path):
    tempos = [(t, mido.MetaMessage("set_tempo", tempo=us)) for t, us in [(0, 10**6), (2, 400_000)]]
    (voice,) = mmm.read(midi_file(path, tempos, played((0, 1, 60), (1, 4, 62))))
    assert (voice.tempo, voice.duration) == ({0: 60, 2: 150}, [1, 3])
    mmm.write(voice, tmp_path / "again.mid")
    assert mido.MidiFile(tmp_path / "again.mid").length == pytest.approx(2.8)


@pytest.mark.parametrize("lag", [0, 0.1])
@pytest.mark.parametrize("seed", range(5))
def test_played_timing_is_quantised(path, seed, lag):
    rng = np.random.default_rng(seed)
    written = [1, 0.5, 0.5, 0.25, 0.25, 0.5, 0.75, 0.25, 2] * 4 + [1 / 3] * 3 + [1]
    times = itertools.pairwise(np.cumsum([1, *written]) + lag)
    notes = [
        (a + rng.uniform(-0.03, 0.03), b + (b - a) * rng.uniform(-0.04, 0.1) * (b < 29), 40 + i)
        for i, (a, b) in enumerate(times)
    ]
    (voice,) = mmm.read(midi_file(path, played(*notes)))
    assert voice.duration == [1, *written]


def test_exact_quintuplets_are_left_alone(path):
    midi_file(path, played(*[(i / 5, (i + 1) / 5, 60) for i in range(5)]))
    assert mmm.read(path)[0].duration == [0.2] * 5


def test_quantize_sets_the_step_or_turns_it_off(path):
    midi_file(path, played((0, 0.9, 60), (1.1, 1.35, 62)))
    assert mmm.read(path, quantize=1)[0].duration == [1, 1]
    assert mmm.read(path, quantize=0)[0].duration == [0.9, 0.2, 0.25]


def test_unknown_meta_events_keep_their_time(path):
    odd = [(1, mido.UnknownMetaMessage(0x4B, [1])), (2, mido.UnknownMetaMessage(0x59, [20, 9]))]
    midi_file(path, odd + played((0, 3, 60)))
    assert tunes(mmm.read(path)) == [[("c4", 3)]]


def test_track_names_cannot_change_what_a_table_means(path, tmp_path):
    names = ["Pitch", "Drums", "1st", "Lead Gtr.", "lead gtr"]
    tracks = [[(0, mido.MetaMessage("track_name", name=n)), *played((0, 1, 0))] for n in names]
    table = mmm.read(midi_file(path, *tracks), grid=1)
    assert " ".join(table.as_dict()) == "voice_pitch voice_drums voice_1st lead_gtr lead_gtr_2"
    mmm.write(table, tmp_path / "again.mid", grid=1)
    assert mmm.read(tmp_path / "again.mid", grid=1) == table


def test_a_folder(tmp_path):
    with pytest.raises(MmmError, match="no data files"):
        mmm.read(tmp_path)
    mmm.write([62], tmp_path / "b" / "two.MIDI")
    mmm.write([60], tmp_path / "a.mid")
    midi_file(tmp_path / "empty.mid", [])
    for other in ["notes.txt", "._a.mid"]:
        (tmp_path / other).write_text("not music")
    assert [voice.pitch for voice in mmm.read(tmp_path)] == [["c4"], ["d4"]]
    assert [len(table) for table in mmm.read(tmp_path, grid=0.5)] == [2, 2]
    (tmp_path / "bad.mid").write_text("not music either")
    with pytest.raises(MmmError, match=r"bad\.mid as MIDI"):
        mmm.read(tmp_path)


@pytest.mark.parametrize(
    ("made", "options", "message"),
    [({"ticks": 0}, {}, "ticks have no length"),
     ({}, {}, "no notes"), ({}, {"by": "word"}, "by= does not apply"),
     ({}, {"grid": 0}, "grid must be"), ({}, {"quantize": 1e-300}, "quantize must be")],
)  # fmt: skip
def test_refusals(path, made, options, message):
    with pytest.raises(MmmError, match=message):
        mmm.read(midi_file(path, [], **made), **options)


def test_damaged_files_read_or_raise_mmm_errors(path):
    mmm.write({"pitch": [60, "e4 g4"]}, path)
    whole = path.read_bytes()
    for size in range(len(whole)):
        path.write_bytes(whole[:size])
        with pytest.raises(MmmError, match="cut short"):
            mmm.read(path)
    for at, byte in itertools.product(range(len(whole)), [0, 0x51, 0xF0, 0xFF]):
        path.write_bytes(whole[:at] + bytes([byte]) + whole[at + 1 :])
        try:
            assert mmm.read(path)
        except MmmError as error:
            assert path.name in str(error)


def test_real_files_keep_every_note_and_can_be_learned_from(shared_data, path):
    voices = mmm.read(shared_data / "midi")
    files = sorted((shared_data / "midi").glob("*.mid"))
    assert len(files) >= 8
    for file in files:
        own = [voice for voice in voices if voice.file == str(file)]
        struck = [m for m in messages_in(file, "note_on") if m.velocity]
        assert pitch_counts(own) == Counter(m.note for m in struck)
        drums = [voice for voice in own if voice.instrument == "drums"]
        assert pitch_counts(drums) == Counter(m.note for m in struck if m.channel == 9)
        model = mmm.chain(order=2).fit(tunes(own))
        assert mmm.parse(str(model)) == model
        mmm.write(model.sample(50, seed=1), path)
        if "music21" in file.name:
            mmm.write(own, path)
            assert timed(mmm.read(path)) == timed(own)
            cells = itertools.chain(*mmm.read(file, grid=0.25).as_dict().values())
            assert set(cells) - {0} == {m.note for m in struck}
