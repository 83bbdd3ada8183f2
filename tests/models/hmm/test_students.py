"""Back-pointers, pair posteriors and posterior decoding, against every path."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mmmlang as mmm


def random_case(seed):
    rng = np.random.default_rng(seed)
    start, moves, emits = (rng.dirichlet(np.ones(n), rows) for n, rows in ((3, 1), (3, 3), (2, 3)))
    moves[0] = [0.4, 0.6, 0]
    data = rng.integers(0, 2, 4).tolist()
    chances = {
        path: start[0, path[0]] * np.prod(moves[path[:-1], path[1:]]) * np.prod(emits[path, data])
        for path in itertools.product(range(3), repeat=4)
    }
    return mmm.hmm(start=start[0], transitions=moves, emissions=emits), data, chances


@given(st.integers(0, 10_000))
def test_against_every_path(seed):
    model, data, chances = random_case(seed)
    pairs = np.zeros((3, 3, 3))
    for path, chance in chances.items():
        pairs[range(3), path[:-1], path[1:]] += chance / sum(chances.values())
    found = model.trellis(data)
    assert found.pairs == pytest.approx(pairs)
    followed = [int(found.delta[-1].argmax())]
    for row in found.back[:0:-1]:
        followed.insert(0, row[followed[0]])
    assert chances[tuple(followed)] == pytest.approx(max(chances.values()))
    assert found.back[0] == [None] * 3
    by_step = np.vstack([pairs.sum(axis=2), pairs[-1].sum(axis=0)]).argmax(axis=1)
    assert model.decode(data, method="posterior").tolist() == by_step.tolist()


def test_posterior_decoding_of_several_sequences_and_of_parts():
    model = mmm.parse("hmm h { [a b] x -> {a=9|b=1} y -> {a=1|b=9} }")
    paths = model.decode([["a", "b"], ["b"]], method="posterior")
    assert list(map(list, paths)) == [["x", "y"], ["y"]]
    both = mmm.couple({"p": model, "q": model}).decode({"p": "ab", "q": "bb"}, method="posterior")
    assert (list(both.p), list(both.q)) == (["x", "y"], ["y", "y"])


def test_the_picture_shows_each_delta(tmp_path):
    model = mmm.parse("hmm h { [a b] x -> {a=9|b=1} y -> {a=1|b=9} }")
    mmm.plot(model.trellis("ab"), tmp_path / "t.svg")
    drawn = (tmp_path / "t.svg").read_text("utf-8")
    assert all(f">{delta}<" in drawn for delta in (0.45, 0.05, 0.0225))


def test_evaluating_known_states():
    model = mmm.parse("hmm h { [a b] x -> {a=9|b=1} y -> {a=1|b=9} }")
    report = model.evaluate([list("aab"), list("bb")], states=[["x", "y", "y"], [None, "z"]])
    assert (report.accuracy, report.labels) == (0.5, ["x", "y", "z"])
    assert report.confusion.tolist() == [[1, 0, 0], [1, 1, 0], [0, 1, 0]]
    with pytest.raises(mmm.MmmError, match="no state 'p'"):
        model.evaluate("ab", ["p", "q"])
