"""`print` shows the digits that matter, and `source`, `str` and `save` keep them all."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mmmlang as mmm

LETTERS = mmm.parse("[a b c] a:{a=5|b=1} b:{b=3|c=1} c:{a=1|c=1}").sample(300, seed=1)
NUMBERS = np.random.default_rng(0).normal(size=(200, 2)) + np.repeat([0, 4], 100)[:, None]
FITS = [
    (mmm.hmm(2), LETTERS),
    (mmm.mixed(2), LETTERS),
    (mmm.factorial(), {"x": LETTERS[1:], "y": LETTERS[:-1]}),
    (mmm.hmm(2, "normal"), NUMBERS[:, 0]),
    (mmm.hmm(2, "normal", covariance="full"), NUMBERS),
    (mmm.hmm(2, "poisson"), np.abs(NUMBERS[:, 0]).round()),
]


@pytest.mark.parametrize(("blank", "data"), FITS, ids=[repr(blank) for blank, _ in FITS])
def test_what_is_printed_is_short_and_nearly_the_model(blank, data, capsys):
    model = blank.fit(data, seed=1, restarts=1, iterations=20)
    mmm.print(model)
    printed = capsys.readouterr().out
    assert not re.search(r"[1-9]\d{6}", printed.replace(".", ""))
    assert mmm.parse(printed).score(data) == pytest.approx(model.score(data), abs=0.02)
    assert mmm.parse(mmm.source(model)) == mmm.parse(str(model)) == model


@given(st.lists(st.floats(1e-300, 1e300), min_size=2, max_size=2))
def test_any_weight_keeps_four_digits(weights):
    model = mmm.parse(f"[a b] :{{a={weights[0]!r}|b={weights[1]!r}}}")
    assert mmm.parse(repr(model)).weights == pytest.approx(weights, rel=5e-4, abs=0)


def test_typed_numbers_and_counts_stay_as_they_are():
    text = "a{a}b{b}:{a=0.12345|b=1/3}a:{a=123456789012|b=1}"
    assert repr(mmm.parse(text)) == text


def test_a_nearly_singular_covariance_is_printed_valid():
    near = 0.99999912345
    model = mmm.parse(f"hmm h {{ a -> normal([0, 0], [[1, {near}], [{near}, 1]]) }}")
    assert np.isfinite(mmm.parse(repr(model)).score([[0, 0]]))
