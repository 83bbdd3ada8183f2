"""The shapes that data comes in all mean the same."""

import math

import numpy as np
import pytest
from hmm_oracle import W
from numpy.testing import assert_allclose

import mmmlang as mmm

NUMBERS = mmm.parse("hmm h { x:{x=9|y=1} x -> normal(0, 1) y -> normal(5, 2) }")
COUNTS = mmm.parse("hmm h { x:{x=9|y=1} x -> poisson(1) y -> poisson(5) }")
VECTORS = mmm.parse("hmm h { x:{x=9|y=1} x -> normal([0, 0], [1, 1]) y -> normal([5, 1], [1, 2]) }")


@pytest.mark.parametrize("model", [NUMBERS, COUNTS])
def test_one_sequence_of_numbers(model, both_ways):
    expected, frozen = model.posterior([0, 1, 255]), np.array([0.0, 1, 255])
    frozen.flags.writeable = False
    arrays = [frozen.astype(kind) for kind in (np.uint8, np.int64, np.float32, object)]
    others = [(0, 1, 255), iter([0, 1, 255]), {"v": [0, 1, 255]}, np.repeat(frozen, 2)[::2]]
    for data in [*arrays, *others, frozen, frozen[:, None]]:
        assert_allclose(model.posterior(data), expected)
    small = np.array([0, 1, 3, 240, 251, 255], np.uint8)
    fitted = model.fit(small.tolist(), iterations=2, restarts=3, seed=1)
    assert model.fit(small, iterations=2, restarts=3, seed=1) == fitted
    assert model.next(3) == model.next([3])


@pytest.mark.parametrize("model", [NUMBERS, COUNTS])
def test_several_sequences_of_numbers(model):
    expected = [model.score([0, 1, 5]), model.score([4, None, 0])]
    grid = np.array([[0, 1, 5], [4, np.nan, 0]])
    for data in (grid, list(grid), grid.tolist(), np.ma.masked_invalid(grid), grid[:, :, None]):
        assert_allclose(model.score(data, each=True), expected)
    assert model.decode(grid).shape == (2, 3)
    assert list(map(len, model.decode([[], [None], [1, 2]]))) == [0, 1, 2]
    assert model.score(np.zeros((0, 3)), each=True).shape == (0,)


def test_vectors(both_ways):
    rows = [[0, 1], [None, None], [5, None]]
    expected = VECTORS.score(rows)
    columns = {"p": [0, None, 5], "q": [1, None, None]}
    for data in (np.array(rows, float), [(0, 1), None, (5, math.nan)], columns, mmm.table(columns)):
        assert VECTORS.score(data, each=True) == pytest.approx([expected])
    assert VECTORS.score([[None], [], rows], each=True) == pytest.approx([0, 0, expected])
    assert VECTORS.score([[], []], each=True).tolist() == [0, 0]
    assert VECTORS.filter().update({"p": 3, "q": 1}) == VECTORS.filter().update([3, 1])


def test_pandas(both_ways):
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(
        {
            "who": list("uvuvu"),
            "p": pd.array([0, 5, None, 4, 1], "Int64"),
            "q": [0.5, 1, 2, np.nan, 0],
            "said": ["a", "b", None, "b", "a"],
        },
        index=[9, 7, 5, 3, 1],
    )
    groups, said = frame.groupby("who"), ["a", "b", None, "b", "a"]
    vectors = [[[0, 0.5], [None, 2], [1, 0]], [[5, 1], [4, None]]]
    for model, data, plain in [
        (W, frame.said, said),
        (W, frame.said.astype("category"), said),
        (W, frame.said.astype("string").tolist(), said),
        (W, frame[["said"]], said),
        (W, groups.said, [["a", None, "a"], ["b", "b"]]),
        (COUNTS, frame.p, [0, 5, None, 4, 1]),
        (COUNTS, frame.p.tolist(), [0, 5, None, 4, 1]),
        (NUMBERS, groups.q, [[0.5, 2, 0], [1, None]]),
        (NUMBERS, groups.q.agg(list), [[0.5, 2, 0], [1, None]]),
        (VECTORS, frame[frame.who == "u"][["p", "q"]], vectors[0]),
        (VECTORS, groups[["p", "q"]], vectors),
        (VECTORS, frame.drop(columns="said").groupby("who"), vectors),
    ]:
        assert_allclose(model.score(data, each=True), model.score(plain, each=True))
        assert model.fit(data, iterations=1) == model.fit(plain, iterations=1)
    untrained = mmm.hmm(emit="normal")
    assert untrained.fit(groups[["p", "q"]], seed=1) == untrained.fit(vectors, seed=1)


@pytest.mark.parametrize(
    ("model", "data", "cause"),
    [
        (NUMBERS, [1, "x"], 'step 2 of data is the text "x", not a number'),
        (NUMBERS, [[1], [2, math.inf]], "too large at step 2 of sequence 2"),
        (NUMBERS, "12", "must be numbers"),
        (NUMBERS, np.array([1j]), "must be real numbers"),
        (NUMBERS, np.array(["2020-01-01"], "datetime64[D]"), "must be real numbers"),
        (COUNTS, [1, 2.5], "2.5 at step 2, which is not a count"),
        (COUNTS, np.append(np.ones(70_000, int), -1), "-1 at step 70001"),
        (COUNTS, [1e16], "not a count"),
        (VECTORS, [[1, 2, 3]], "has 3 numbers, but the model emits 2"),
        (VECTORS, [[1, 2], [3]], "step 2 of data is not as long"),
        (VECTORS, [[[1, 2]], [[3]]], "sequence 2 of data are not as long"),
        (VECTORS, {"p": [1, 2], "q": [1]}, "equally long"),
        (VECTORS, {}, "one or more columns"),
    ],
)
def test_bad_data(model, data, cause):
    with pytest.raises(mmm.MmmError, match=cause):
        model.score(data)
