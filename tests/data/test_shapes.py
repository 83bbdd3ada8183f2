"""The same values mean the same thing in any container, and two readings are refused."""

import pickle
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mmmlang as mmm

STICKY = "hmm h {{ a:{{a=19|b=1}} b:{{a=1|b=19}} a -> normal({}) b -> normal({}) }}"
NUMBERS = mmm.parse(STICKY.format("0, 1", "5, 1"))
VECTORS = mmm.parse(STICKY.format("[0, 100], [1, 1]", "[5, 120], [1, 1]"))
X, Y = VECTORS.sample(300, seed=1).T
FRAMES = [dict, mmm.table, pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table, pa.record_batch]
QUICK = {"seed": 1, "restarts": 1, "iterations": 20}


def refusal(call):
    with pytest.raises(mmm.MmmError) as caught:
        call()
    return str(caught.value)


@pytest.mark.parametrize("frame", FRAMES)
def test_columns_are_matched_by_name(frame, tmp_path):
    model = mmm.hmm(2, "normal").fit(frame({"x": X, "y": Y}), **QUICK)
    expected = model.score(np.column_stack([X, Y]))
    model.save(tmp_path / "m.npz")
    for same in (model, mmm.parse(str(model)), mmm.load(tmp_path / "m.npz")):
        assert same.columns == ["x", "y"]
        assert same.score(frame({"when": X * 0, "Y": Y, "x": X})) == pytest.approx(expected)
    assert "no column 'y'" in refusal(lambda: model.score(frame({"x": X, "z": Y})))


def test_names_hold_for_every_verb_and_every_sequence(tmp_path):
    halves = [{"x": X[:150], "y": Y[:150]}, {"y": Y[150:], "x": X[150:]}]
    for number, half in enumerate(halves):
        mmm.write(half, tmp_path / f"{number}.csv")
    for data in (halves, mmm.steps(halves), mmm.read(tmp_path)):
        model = mmm.hmm(2, "normal").fit(data, **QUICK)
        assert model.emissions.means.ravel() == pytest.approx([0, 100, 5, 120], abs=0.4)
    row = {"y": 120.0, "x": 5.0}
    assert model.filter().update(row)[1] == pytest.approx(1)
    assert list(model.decode([row, row])) == list(model.decode(mmm.steps([row, row]))) == [1, 1]
    assert model.next({"y": [120], "x": [5]}).mean == pytest.approx([5, 120], abs=2)
    assert VECTORS.fit(halves, **QUICK).columns == ["x", "y"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ('columns=["x"]', "1 name, but a step has 2 numbers"),
        ("columns=[x, x]", "different names"),
        ('columns="x"', "must be a list"),
    ],
)
def test_declared_columns_must_fit(options, cause):
    assert cause in refusal(
        lambda: mmm.parse(f"hmm h with {options} {{ a -> normal([0, 0], [1, 1]) }}")
    )


@given(st.lists(st.integers(0, 2), min_size=3, max_size=12))
def test_one_column_is_one_sequence(values):
    column = np.array(values)[:, None]
    columns = [column, column.tolist(), list(column), pl.Series(values), pa.array(values)]
    for data in [*columns, *(frame({"v": values}) for frame in FRAMES)]:
        assert mmm.chain().fit(data) == mmm.chain().fit(values)
        assert NUMBERS.score(data, each=True) == pytest.approx([NUMBERS.score(values)])


def test_a_column_is_split_in_order_and_read_from_a_folder(tmp_path):
    assert mmm.split([[1], [2], [3], [4]], 0.5) == [[[1], [2]], [[3], [4]]]
    (tmp_path / "a.txt").write_text("up\nup\ndown\nup\n")
    for path in (tmp_path, tmp_path / "a.txt"):
        assert mmm.chain().fit(path).next(["up"]) == {"up": 0.5, "down": 0.5}


def test_sequences_of_one_step_stay_apart():
    coin = mmm.parse("[h t] :{h=1|t=1} h:{h=1} t:{t=1}")
    visits = mmm.group({"user": [1, 2, 3], "page": list("hth")}, "user").page
    for data in (coin.sample(1, count=3, seed=2), visits, mmm.sequences(["h", "t", "h"])):
        assert coin.score(data, each=True) == pytest.approx(np.log([0.5] * 3))
        assert len(coin.score(data[:2], each=True)) == 2


@pytest.mark.parametrize(("length", "count"), [(100, 20), (10, 200)])
def test_samples_are_learned_back_as_sequences(length, count):
    runs = NUMBERS.sample(length, count=count, seed=1)
    joined = mmm.run("both = runs + runs", runs=runs)["both"]
    alike = [runs[:-1], runs * 1.0, runs.copy(), mmm.split(runs, 0.9)[0], joined]
    for data in (runs, pickle.loads(pickle.dumps(runs)), *alike):  # noqa: S301
        for model in (mmm.hmm(2, "normal"), mmm.hmm(2)):
            assert model.fit(data, **QUICK).emissions.means == pytest.approx([0, 5], abs=0.3)


def test_a_reshaped_sample_is_an_ordinary_array():
    runs = NUMBERS.sample(5, count=4, seed=1)
    assert len(NUMBERS.score(runs.reshape(-1, 1), each=True)) == 1
    assert len(NUMBERS.score(runs[0][:, None], each=True)) == 1
    assert type(runs[0]) is type(runs.mean(axis=0)) is np.ndarray
    assert isinstance(runs.mean(), float)


def test_rows_that_could_be_steps_or_sequences_are_refused():
    rows = np.column_stack([X, Y])
    for data in (rows.tolist(), list(rows), rows.T):
        message = refusal(lambda data=data: mmm.hmm(2, "normal").fit(data))
        assert "steps(data)" in message and "sequences(data)" in message
    for data in (rows, mmm.steps(rows.tolist()), mmm.zip(X, Y)):
        assert mmm.hmm(2, "normal").fit(data, **QUICK).emissions.means.shape == (2, 2)
    for data in (mmm.sequences(rows), mmm.sequences(rows.T), [X, Y]):
        assert mmm.hmm(2, "normal").fit(data, **QUICK).emissions.means.shape == (2,)


@pytest.mark.parametrize("frame", FRAMES)
def test_a_wide_table(frame):
    wide = frame({"y1": ["a", "a", None], "y2": ["b", None, "b"], "y3": ["b", None, None]})
    assert mmm.sequences(wide) == [["a", "b", "b"], ["a"], [None, "b"]]
    assert "sequences(data)" in refusal(lambda: mmm.chain().fit(wide))
    assert mmm.chain(order=0).fit(mmm.steps(wide)).symbols == [("a", "b", "b")]
    assert mmm.run("n = len(t.y1)", t=wide)["n"] == 3


def test_groups_of_other_libraries():
    log = {"user": [2, 1, 2, 1], "page": list("abba")}
    expected = mmm.chain().fit([["a", "b"], ["b", "a"]])
    for groups in (pl.DataFrame(log).group_by("user"), pd.DataFrame(log).groupby("user")):
        assert mmm.chain().fit(groups) == expected
    assert mmm.chain().fit(mmm.group(pa.table(log), "user").page) == expected


def test_measurements_are_not_symbols():
    data = NUMBERS.sample(300, seed=1)
    for same in (data, data.tolist(), data.round(1), {"v": data}, [data[:99], data[99:]]):
        assert mmm.hmm(2).fit(same, **QUICK).emissions.means == pytest.approx([0, 5], abs=0.4)
    assert mmm.hmm(2).fit({"x": X, "y": Y}, **QUICK).columns == ["x", "y"]
    for model, given_as in ((mmm.chain(), data), (mmm.factorial(), {"a": data, "b": data > 2})):
        assert "measurements" in refusal(lambda m=model, d=given_as: m.fit(d))
    assert len(mmm.chain().fit(data, symbols=data).symbols) == 300
    assert "poisson" in refusal(lambda: mmm.hmm(2).fit((data * 1000).round()))
    beats = np.random.default_rng(0).choice([0.25, 0.5, 0.75, 1, 1.5, 2], 200)
    assert len(mmm.hmm(2).fit(beats, **QUICK).symbols) == 6


def test_whole_words_and_paths_are_not_steps():
    words = [a + b + "ing" for a in "bcdf" for b in "aeiou"]
    paths = ["ad > mail > buy", "ad > quit", "ad > quit", "mail"]
    sentences = [f"the {word} fell" for word in words]
    for data, separator, first in ((words, None, "b"), (paths, ">", "ad"), (sentences, " ", "the")):
        call = f'sequences(data, "{separator}")' if separator else "sequences(data)"
        assert call in refusal(lambda data=data: mmm.chain().fit(data))
        assert first in mmm.chain().fit(mmm.sequences(data, separator)).symbols
        assert data[0] in mmm.chain().fit(mmm.steps(data)).symbols
    for line in ("the quick brown fox jumps over a lazy dog", "<s> a <unk> b </s>"):
        assert len(mmm.chain().fit(line.split()).symbols) == len(line.split())


def test_the_name_of_a_file_is_not_letters(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "test.txt").write_text("a b")
    model = mmm.hmm().fit("the quick brown fox jumps over a lazy dog.", **QUICK)
    for verb in (mmm.score, mmm.entropy, mmm.decode, mmm.posterior, mmm.trellis, mmm.fit):
        assert 'read("test.txt")' in refusal(lambda verb=verb: verb(model, "test.txt"))
        assert "there is none" in refusal(lambda verb=verb: verb(model, "tset.txt"))
    assert len(model.decode(mmm.steps("test.txt"))) == 8


def test_a_decomposed_folder_name_is_the_label_as_typed(tmp_path):
    for label, text in (("café", "a b a b"), ("thé", "a a b b")):
        (folder := tmp_path / unicodedata.normalize("NFD", label)).mkdir()
        (folder / "1.txt").write_text(text)
    assert mmm.classify(mmm.chain()).fit(tmp_path).labels == ["café", "thé"]


@pytest.mark.parametrize("suffix", [".mmm", ".npz"])
def test_saved_names_and_shares(suffix):
    fixtures = Path(__file__).parents[1] / "fixtures"
    pen = mmm.load(fixtures / f"columns-0.2{suffix}")
    assert list(pen.decode({"y": [9, 0], "x": [0, 9]})) == ["up", "down"]
    assert mmm.load(fixtures / f"shares-0.2{suffix}").shares == {"fair": 0.9, "bent": 0.1}
