"""A folder gives what its sequences give in memory, without being held there."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mmmlang as mmm
from mmmlang.data import folders
from mmmlang.runtime.chains.counting import RowTally

RNG = np.random.default_rng(0)
WORDS = [RNG.choice(list("abcd")[: 2 + i % 3], RNG.integers(3, 30)).tolist() for i in range(24)]
PARTS = [{"p": words, "q": words[::-1]} for words in WORDS]
HMM = mmm.hmm(2).fit(WORDS, iterations=2, seed=1)


@pytest.fixture(params=[20, 10**6], ids=["many batches", "one batch"])
def batches(request, monkeypatch):
    monkeypatch.setattr(folders, "BATCH", request.param)


def written(folder, contents, suffix):
    for number, content in enumerate(contents):
        mmm.write(content, folder / f"{number:02}{suffix}")
    return mmm.read(folder)


@pytest.fixture
def texts(tmp_path):
    return written(tmp_path, [WORDS[at : at + 3] for at in range(0, 24, 3)], ".txt")


def assert_alike(found, expected, data):
    assert found.parameters == expected.parameters
    np.testing.assert_allclose(found.score(data, each=True), expected.score(data, each=True))


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (mmm.chain(0), {}),
        (mmm.chain(3), {"skip": 1}),
        (mmm.chain(2, end="$"), {"smooth": "kneser-ney"}),
        (mmm.parse("[a b c d] :{a=1|b=1|c=1|d=1} a:*{a=1|b=1|c=1|d=1}"), {"smooth": "kneser-ney"}),
        (mmm.chain(1).fit(WORDS), {}),
        (mmm.mixed(3, end="$"), {"smooth": 0.1}),
        (mmm.mixed(2).fit(WORDS, iterations=1), {}),
    ],
)
def test_counted_models_are_the_same(model, options, texts, batches, both_ways):
    assert model.fit(texts, **options) == model.fit(WORDS, **options)


def test_hidden_models_are_the_same(texts, batches):
    assert_alike(HMM.fit(texts, iterations=4), HMM.fit(WORDS, iterations=4), WORDS)
    found, expected = (mmm.hmm(2).fit(data, seed=1) for data in (texts, WORDS))
    assert found.score(WORDS) == pytest.approx(expected.score(WORDS), abs=0.5)


def test_tables_are_parts_or_give_a_column(tmp_path, batches):
    tables = written(tmp_path, PARTS, ".csv")
    assert mmm.factorial(2).fit(tables) == mmm.factorial(2).fit(PARTS)
    assert mmm.chain().fit(tables.p) == mmm.chain().fit(WORDS)
    coupled = mmm.factorial(states=2).fit(tables, iterations=1, restarts=1, smooth=0.1, seed=1)
    for method in ("exact", "viterbi"):
        fits = (coupled.fit(data, iterations=2, method=method) for data in (tables, PARTS))
        assert_alike(*fits, PARTS)
    with pytest.raises(mmm.MmmError, match=r"in .*00\.csv\s+hint: choose one of its columns: p, q"):
        mmm.chain().fit(tables)


@pytest.mark.parametrize(
    ("emit", "shape"), [("normal", (40,)), ("normal", (40, 2)), ("poisson", (40,))]
)
def test_arrays_of_numbers(emit, shape, tmp_path, batches):
    arrays = [RNG.poisson(3 + 30 * (number % 2), shape) for number in range(6)]
    for number, array in enumerate(arrays):
        np.save(tmp_path / f"{number}.npy", array)
    found, expected = (mmm.hmm(2, emit).fit(data, seed=1) for data in (tmp_path, arrays))
    assert found.score(tmp_path) == pytest.approx(expected.score(arrays))


@pytest.mark.parametrize("model", [HMM, mmm.chain(2).fit(WORDS), mmm.mixed(2).fit(WORDS)])
def test_scores(model, texts, batches):
    np.testing.assert_allclose(model.score(texts, each=True), model.score(WORDS, each=True))
    assert model.entropy(texts, skip=2) == pytest.approx(model.entropy(WORDS, skip=2))
    assert mmm.compare([model], texts).bic == pytest.approx(mmm.compare([model], WORDS).bic)


def test_subfolders_are_classes(tmp_path, batches):
    written(tmp_path / "early", [[words] for words in WORDS[:12]], ".txt")
    written(tmp_path / "late", [WORDS[12:]], ".txt")
    labels, model = ["early"] * 12 + ["late"] * 12, mmm.classify(mmm.chain())
    found = model.fit(tmp_path)
    assert found == model.fit(WORDS, labels=labels) == model.fit(tmp_path, labels=labels)
    assert found.predict(tmp_path) == found.predict(WORDS)
    assert found.evaluate(tmp_path).accuracy == found.evaluate(WORDS, labels).accuracy
    with pytest.raises(mmm.MmmError, match=r"00\.txt has no label"):
        model.fit(tmp_path / "late")


def test_text_is_a_folder_only_with_a_slash(tmp_path, monkeypatch):
    written(tmp_path / "abba", [WORDS], ".txt")
    monkeypatch.chdir(tmp_path)
    model = mmm.chain().fit("abba/")
    assert model == mmm.chain().fit(WORDS)
    assert model.score(mmm.steps("abba")) == model.score(list("abba"))
    for verb in (mmm.chain().fit, model.score):
        with pytest.raises(mmm.MmmError, match="could be letters or the folder"):
            verb("abba")
    with pytest.raises(mmm.MmmError, match="did you mean 'abba'"):
        mmm.chain().fit("aba/")
    assert mmm.chain().fit("abba/00.txt") == model
    assert mmm.run('m = chain() |> fit("abba/")', files=False)["m"].symbols == ["/", "a", "b"]


def test_stray_files(texts, tmp_path):
    for name in (".DS_Store", "README.md", "Thumbs.db", ".git/config", "empty.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("" if name == "empty.txt" else "stray")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert list(mmm.read(tmp_path)) == WORDS
    (tmp_path / "notes.csv").write_text("a\n1\n")
    with pytest.raises(mmm.MmmError, match=r"notes\.csv are different kinds(.|\n)*\*\.txt"):
        mmm.read(tmp_path)
    assert list(mmm.read(tmp_path / "*.TXT")) == WORDS
    with pytest.raises(mmm.MmmError, match="there are no sequences"):
        HMM.score(mmm.read(tmp_path / "*.txt", match="x"))


@pytest.mark.parametrize(
    "source",
    [
        "[a b] :{a=1}",
        "hmm h { [a b] x:{x=1} x -> {a=1} }",
        "mixed m { [a b] lag 1 = 1 { :{a=1} } }",
    ],
)
@pytest.mark.parametrize(("step", "claim"), [("b", "impossible"), ("z", "no symbol")])
def test_errors_name_the_file(source, step, claim, tmp_path, batches):
    contents = [[["a"] * 4] * 2] * 5 + [[["a"] * 4, ["a", "a", step]]]
    with pytest.raises(mmm.MmmError, match=rf"{claim}.*step 3 of sequence 2, in .*05\.txt"):
        mmm.parse(source).fit(written(tmp_path, contents, ".txt"))


@pytest.mark.parametrize(
    "work",
    [
        lambda path: mmm.chain(2).fit(path),
        lambda path: mmm.mixed(2).fit(path, iterations=2),
        lambda path: mmm.hmm(2).fit(path, iterations=2, restarts=1),
        lambda path: mmm.chain(0).fit(range(5)).score(path),
    ],
)
def test_memory_does_not_follow_the_folder(work, tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "BATCH", 50_000)
    peaks = []
    for files in (8, 8, 48):  # the first run loads the kernels
        for number in range(files):
            np.save(tmp_path / f"{number}.npy", RNG.integers(5, size=50_000))
        tracemalloc.start()
        work(tmp_path)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 4_000_000  # the added files are 16 MB


@given(st.lists(st.lists(st.tuples(st.integers(-1, 2), st.integers(0, 3))), min_size=1))
def test_a_tally_of_batches_is_that_of_the_whole(given_batches):
    tally, rows = RowTally(), [row for batch in given_batches for row in batch]
    for batch in given_batches:
        tally.add(np.array(batch, np.int32).reshape(-1, 2))
    distinct, counts = tally.total()
    assert list(map(tuple, distinct.tolist())) == sorted(set(rows))
    assert counts.tolist() == [rows.count(row) for row in sorted(set(rows))]


def test_a_batch_counts_every_cell_of_a_table(tmp_path, monkeypatch):
    for name in "abcd":
        mmm.write(mmm.table(p=list("xy" * 5), q=list("yx" * 5)), tmp_path / f"{name}.csv")
    monkeypatch.setattr(folders, "BATCH", 40)
    assert list(folders.Parsed(mmm.read(tmp_path)).each(len)) == [2, 2]
