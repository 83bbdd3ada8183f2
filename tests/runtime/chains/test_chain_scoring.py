"""Scores and forecasts, against summing over every way to fill in what is missing."""

import math
import random

import numpy as np
import pytest
from chain_oracle import KneserNey, counted_oracle, random_oracle

import mmmlang as mmm
from mmmlang import limits

WORDS = ["abcab", "bca", "aabbc", "cab", "abab", "c", "bcc"]


def gappy(oracle, rng, longest=7):
    """A possible sequence with some steps missing, or at times any sequence."""
    inner, steps = oracle.symbols.replace(oracle.end or " ", ""), []
    for _ in range(rng.randint(0, longest)):
        chances = oracle.next(steps)
        steps += rng.choices(inner, [chances[symbol] + 0.01 for symbol in inner])
    hidden = rng.sample(range(len(steps)), min(len(steps), rng.randint(0, 3)))
    return [None if i in hidden else step for i, step in enumerate(steps)]


def check_scores(model, oracle, rng):
    data = [gappy(oracle, rng) for _ in range(8)]
    for order in (None, 1, 1.5):
        expected = [oracle.chance(steps, order) for steps in data]
        found = np.exp(model.score(data, each=True, order=order))
        assert found.tolist() == pytest.approx(expected, rel=1e-9, abs=0), (data, order)


def check_forecasts(model, oracle, rng):
    for history in [gappy(oracle, rng) for _ in range(10)]:
        weights = {path: oracle.path_chance(path) for path in oracle.completions(history)}
        if total := sum(weights.values()):
            expected = {
                symbol: sum(w * oracle.next(path)[symbol] for path, w in weights.items()) / total
                for symbol in oracle.symbols
            }
            assert model.next(history) == pytest.approx(expected), history


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("check", [check_scores, check_forecasts])
def test_declared_chains(check, seed, both_ways):
    oracle = random_oracle(seed)
    check(mmm.parse(oracle.source), oracle, random.Random(seed))


@pytest.mark.parametrize("order", [0, 2, 3])
@pytest.mark.parametrize("end", [None, "z"])
@pytest.mark.parametrize("smooth", [0, 0.3, "kneser-ney"])
@pytest.mark.parametrize("check", [check_scores, check_forecasts])
def test_learned_chains(check, smooth, end, order):
    model = mmm.chain(order, end).fit([list(word) for word in WORDS], smooth=smooth)
    if smooth == "kneser-ney":
        oracle = KneserNey(WORDS, order, end)
    else:
        oracle = counted_oracle(WORDS, order, smooth, end)
    check(model, oracle, random.Random(order))


def test_skip_conditions_on_the_first_steps():
    oracle = counted_oracle(WORDS, 2, 0.5)
    model = mmm.parse(oracle.source)
    for steps in (list("abcca"), ["a", None, "c", None, "b"], [None, None, "a"]):
        expected = math.log(oracle.chance(steps) / oracle.chance(steps[:2]))
        assert model.score(steps, skip=2) == pytest.approx(expected)


def test_entropy_is_per_observed_step():
    coin = mmm.parse("[h t] :{h=1|t=1}")
    assert coin.entropy(["h", None, "t", math.nan]) == pytest.approx(1)
    assert coin.entropy("ht", base=4) == pytest.approx(0.5)
    each = coin.entropy([["h"], []], each=True)
    assert each[0] == pytest.approx(1) and math.isnan(each[1])
    with pytest.raises(mmm.MmmError, match="no observed steps"):
        coin.entropy([None])


def test_long_data_does_not_underflow():
    model = mmm.parse("[a b] :{a=1} a:{a=9|b=1} b:{a=1|b=9}")
    assert model.score("ab" * 5000) == pytest.approx(9999 * math.log(0.1))
    # Two steps on, a has become b with probability 0.18.
    gaps = ["a", None, "b", None] * 2500
    assert model.score(gaps) == pytest.approx(4999 * math.log(0.18))


def test_impossible_data_scores_minus_infinity():
    model = mmm.parse("[a b] :{a=1} a:{b=1} b:{a=1}")
    assert model.score([list("ab"), list("aa"), ["a", None, "b"]], each=True).tolist() == [
        0,
        -math.inf,
        -math.inf,
    ]


def test_a_history_that_no_filling_explains_names_its_step():
    model = mmm.parse("[a b] *:a{b=1} *:b{a=1}")
    with pytest.raises(mmm.MmmError, match="impossible under this model at step 4"):
        model.next(["b", "a", None, "b", None])


def test_a_gap_outgrows_the_first_graph(both_ways):
    values = np.random.default_rng(0).integers(18, size=3000)
    model = mmm.chain(2).fit(values, smooth=0.5)
    table = model.transitions
    expected = np.einsum("i,ij,ijk,jk->", table[0, 1], table[1], table, table[:, :, 5])
    assert model.score([0, 1, None, None, None, 5], skip=2) == pytest.approx(math.log(expected))


def test_a_gap_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "SUCCESSORS", limits.Limit(100, "transitions"))
    model = mmm.chain(2).fit(list(range(12)) * 2, smooth=1)
    with pytest.raises(mmm.MmmError, match="past the limit of 100 transitions"):
        model.score([0, None, None, None, 1])
