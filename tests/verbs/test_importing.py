import numpy as np
import pytest

import mmmlang as mmm
from mmmlang import MmmError

EXPECTED = [[0.25, 0.75], [1, 0]]


@pytest.mark.parametrize(
    "triples",
    [
        "60 60 1, 60 62 3;\n62 60 .5;\n",
        [[60, 62, 9], [60, 60, 1], [62, 60, 1], [62, 62, 0], [60, 62, 3]],
        np.array([[60, 60, 1], [60, 62, 3], [62, 60, 1]]),
        mmm.table(a=[60, 60, 62], b=[60, 62, 60], weight=[1, 3, 1]),
    ],
)
def test_prob(triples):
    model = mmm.from_prob(triples)
    assert (model.symbols, model.transitions.tolist()) == ([60, 62], EXPECTED)
    assert mmm.parse(str(model)) == model


def test_a_dead_end_is_final():
    assert mmm.from_prob("1 2 1").next([2]) == {1: 0, 2: 1}


@pytest.mark.parametrize(
    "arguments",
    [
        ([[0, 2], [3, 1]], ["d4", "c#4"]),
        (np.array(EXPECTED), ["c#4", "d4"]),
        ({"c#4": {"d4": 3, "c#4": 1}, "d4": {"c#4": 1}},),
    ],
)
def test_matrix(arguments):
    model = mmm.from_matrix(*arguments)
    assert (model.symbols, model.transitions.tolist()) == (["c#4", "d4"], EXPECTED)
    assert mmm.parse(str(model)) == model


def test_a_csv_matrix_is_matched_by_label(tmp_path):
    (tmp_path / "m.csv").write_text("from,62,60\n60,.75,.25\n62,,1\n")
    model = mmm.from_matrix(mmm.read(tmp_path / "m.csv"))
    assert (model.symbols, model.transitions.tolist()) == ([60, 62], EXPECTED)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ('from_prob("1 2 3, 1 2")', "triple 2 must be from, to and weight"),
        ('from_prob("1 2 -3")', "the weight of triple 1"),
        ("from_prob([[1, none, 1]])", "missing in triple 1"),
        ('from_prob("")', "no transition"),
        ("from_matrix([[1]])", "needs labels"),
        ('from_matrix([[1, 2]], ["a", "b"])', "must be 2 by 2"),
        ('from_matrix([[1, 2], [1, 2]], ["a", "a"])', "twice"),
        ('from_matrix([[0, 0], [0, 0]], ["a", "b"])', "no transition"),
        ('from_matrix([[1, "x"], [1, 1]], ["a", "b"])', 'row "a", column "b"'),
        ('from_matrix([[.9, .5], [.1, .5]], ["a", "b"])', "transpose"),
        ("from_matrix({a: [1]})", "a record of weights"),
        ('from_matrix({a: {a: 1}}, ["a"])', "labels= does not apply"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(MmmError, match=message):
        mmm.run(call)
