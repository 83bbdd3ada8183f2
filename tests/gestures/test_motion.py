"""Fitting and using `motion`, on drawn strokes and on real recordings."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from strokes import strokes

import mmmlang as mmm
from mmmlang.cli import main
from mmmlang.gestures.stages.details import haar_matrix
from mmmlang.gestures.stages.signals import resample

MOTION = mmm.run("use motion")["motion"]
QUICK = MOTION(copies=20, dimensions=16)
(TRAIN, LABELS), (TEST, TRUTH) = strokes(6, seed=1), strokes(5, seed=2)


def fitted(data, labels=LABELS):
    return QUICK.fit(data, labels=labels, seed=1)


def scores(model, data):
    table = mmm.predict(model, data, scores=True)
    return np.array([table[label] for label in model.labels])


def frames(traces, **others):
    return [
        pd.DataFrame({name: make(len(own)) for name, make in others.items()}).assign(
            x=own[:, 0], y=own[:, 1]
        )
        for own in traces
    ]


@pytest.fixture(scope="module")
def model():
    return MOTION.fit(TRAIN, labels=LABELS, seed=1)


@pytest.fixture(scope="module")
def quick():
    return fitted(TRAIN)


def test_it_labels_one_recording_or_several(model):
    assert mmm.predict(model, TEST) == TRUTH
    for one in TEST[0], TEST[0].tolist(), list(map(tuple, TEST[0])), frames(TEST)[0]:
        assert mmm.predict(model, one) == "circle"
    assert mmm.predict(model, []) == []


def test_one_example_of_each_class_is_enough():
    assert mmm.predict(MOTION.fit(TRAIN[::6], labels=LABELS[::6], seed=1), TEST) == TRUTH


@pytest.mark.parametrize("size", [0, 0.01, 1, 100, 1e15])
def test_noise_gets_no_label(model, size):
    noise = size * np.random.default_rng(0).normal(size=(40, 42, 2))
    assert mmm.predict(model, noise) == [None] * 40


CLOCKS = {
    "index": np.arange,
    "Unnamed: 0": lambda n: np.arange(n) + 100 * n,
    "when": lambda n: 1.7e18 + 1e7 * np.random.default_rng(n).uniform(0.5, 2, n).cumsum(),
    "time_ms": lambda n: (np.arange(n) * 20 + 7 * n) % 500,
    "left": lambda n: np.arange(n)[::-1] / 10,
    "date": lambda n: pd.date_range("2024-01-01", periods=n, freq="s"),
    "subject": lambda n: np.full(n, n),
    "note": lambda n: ["fine"] * n,
}


@pytest.mark.parametrize("name", CLOCKS)
def test_only_movement_is_a_feature(quick, name):
    timed = fitted(frames(TRAIN, **{name: CLOCKS[name]}))
    for test in frames(TEST, **{name: CLOCKS[name]}), frames(TEST), TEST:
        np.testing.assert_allclose(scores(timed, test), scores(quick, TEST), atol=1e-4)


def test_a_clock_with_no_name_is_no_feature(quick):
    def timed(traces):
        return [np.column_stack([np.arange(len(own)) / 50, own]) for own in traces]

    found = scores(fitted(timed(TRAIN)), timed(TEST))
    np.testing.assert_allclose(found, scores(quick, TEST), atol=1e-4)


def test_columns_are_matched_by_name_and_units_do_not_matter(quick):
    def converted(traces):
        return frames([own * [1000, 0.01] + [5000, 0] for own in traces])

    swapped = [own[["y", "x"]] for own in converted(TEST)]
    found = scores(fitted(converted(TRAIN)), swapped)
    np.testing.assert_allclose(found, scores(quick, TEST), atol=0.01)


def test_gaps_are_bridged():
    rng = np.random.default_rng(0)
    train, test = (
        [np.where(rng.random(own.shape) < 0.2, np.nan, own) for own in part]
        for part in (TRAIN, TEST)
    )
    model = fitted([*train, np.full((9, 2), np.nan)], [*LABELS, "wave"])
    assert len(model.skipped) == 1
    assert mmm.predict(model, [*test, test[0][:1], test[0] * [1, np.nan]]) == [*TRUTH, None, None]


def test_one_channel_and_many():
    train, test = ([resample(own, 40)[:, 0] for own in part] for part in (TRAIN, TEST))
    model = fitted(np.array(train))
    assert mmm.predict(model, np.array(test)) == TRUTH
    assert mmm.predict(model, test[0]) == mmm.predict(model, test[0][:, None]) == "circle"
    landmarks = np.random.default_rng(0).normal(size=(2, 63))
    model = fitted([own @ landmarks for own in TRAIN])
    assert mmm.predict(model, [own @ landmarks for own in TEST]) == TRUTH


def test_groups_carry_their_labels(quick):
    tables = zip(frames(TRAIN), LABELS, strict=True)
    table = pd.concat(own.assign(id=at, label=label) for at, (own, label) in enumerate(tables))
    for groups in mmm.group(table, "id"), mmm.group(table, ["id", "label"]), table.groupby("id"):
        model = QUICK.fit(groups, seed=1)
        np.testing.assert_allclose(scores(model, TEST), scores(quick, TEST), atol=1e-4)
        assert mmm.evaluate(model, groups).accuracy == 1


def test_a_folder_has_a_subfolder_for_each_class(tmp_path):
    for at, (frame, label) in enumerate(zip(frames(TRAIN, t=np.arange), LABELS, strict=True)):
        (tmp_path / label).mkdir(exist_ok=True)
        frame.to_csv(tmp_path / label / f"{at}.csv")
    model = QUICK.fit(str(tmp_path), seed=1)
    assert mmm.predict(model, TEST) == TRUTH
    assert mmm.predict(model, tmp_path / "wave/17.csv") == "wave"
    assert mmm.evaluate(model, tmp_path).accuracy == 1
    assert mmm.split(mmm.recordings(tmp_path), 0.5, seed=1)[0].labels == LABELS[::2]
    (tmp_path / "wave/17.csv").write_text("x,z\n1,2\n3,4\n")
    with pytest.raises(mmm.MmmError, match=r"17\.csv"):
        QUICK.fit(tmp_path)


@pytest.mark.parametrize(
    ("data", "labels", "message"),
    [
        (TRAIN, None, "recording 1 has no label"),
        ([], [], "no recordings to learn from"),
        (np.ones((4, 3, 50)).cumsum(axis=2), list("abab"), "3 steps of 50 channels"),
        ([TRAIN[0], TRAIN[1][:, :1]], list("ab"), "recording 2 has 1 column of numbers"),
        ([{"t": [1, 2, 3]}] * 2, list("ab"), "no column of movement"),
        ([{"x": [1, "oops", 0]}] * 2, list("ab"), "step 2 of column 'x'"),
        ([TRAIN[0], TRAIN[1] * np.inf], list("ab"), "recording 2 is infinite"),
        ([TRAIN[0], np.zeros((9, 2))], list("ab"), "no movement was found in any recording of 'b'"),
    ],
)
def test_mistakes_are_named(data, labels, message):
    with pytest.raises(mmm.MmmError, match=message):
        fitted(data, labels)


def test_sweep_vary_trace_and_plot(quick, tmp_path):
    train, test = (
        mmm.recordings(frames(part, t=np.arange), labels=own)
        for part, own in ((TRAIN, LABELS), (TEST, TRUTH))
    )
    swept = mmm.sweep(mmm.vary(quick, states=4), train, test, levels=[1, 3], seed=1)
    assert list(swept.accuracy) == [1, 1]
    trace = mmm.trace(quick, test[0])
    assert (trace.label, trace.resample.value.shape) == ("circle", (32, 2))
    assert mmm.trace(QUICK, test[0]).resample.value.shape == (32, 2)
    assert "no movement found" in str(mmm.trace(quick, np.ones((9, 2))))
    for at, shown in enumerate([trace, test[:2], quick]):
        mmm.plot(shown, tmp_path / f"{at}.png")
        assert (tmp_path / f"{at}.png").stat().st_size > 2000


def test_the_example_script(capsys):
    assert main([str(Path(__file__).parents[2] / "examples/motion.mmm"), "--seed", "1"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[1] == "accuracy 100.0% (8 of 8)"
    assert [line.split()[2] for line in lines[-2:]] == ["eight", "circle"]


def test_it_is_saved_whole(tmp_path):
    model = fitted(frames(TRAIN, t=np.arange))
    mmm.save(model, tmp_path / "m.npz")
    loaded = mmm.load(tmp_path / "m.npz")
    assert loaded == model
    np.testing.assert_array_equal(scores(loaded, TEST), scores(model, TEST))


def test_the_saved_fixture_still_answers():
    model = mmm.load(Path(__file__).parents[1] / "fixtures/motion-0.2.npz")
    assert mmm.predict(model, frames(TEST, t=np.arange)) == TRUTH


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(2, 9), st.integers(2, 6))
def test_shrinking_takes_the_mean_of_each_part(steps, part):
    values = np.random.default_rng(steps).normal(size=(steps * part, 2))
    np.testing.assert_allclose(resample(values, steps), values.reshape(steps, part, 2).mean(axis=1))


@pytest.mark.parametrize("level", [2, 3, 4])
def test_the_details_are_those_of_pywavelets(level):
    import pywt

    signal, width = np.random.default_rng(0).normal(size=64), 2 ** (level - 1)
    theirs = -2 * pywt.swt(signal, "haar", level)[0][1] / 2 ** (level / 2)
    ours = (haar_matrix(64, width) @ signal)[width - 1 :]
    np.testing.assert_allclose(ours[:40], theirs[:40], atol=1e-6)


def test_real_recordings(shared_data):
    table = pd.read_csv(shared_data / "motion/RacketSports.csv")
    train, test = (mmm.group(table[table.split == part], "id") for part in ("train", "test"))
    assert mmm.evaluate(MOTION.fit(train, seed=1), test).accuracy > 0.85
