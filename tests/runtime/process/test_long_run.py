import math

import numpy as np
import pytest
from chain_oracle import KneserNey, counted_oracle, random_oracle

import mmmlang as mmm
from mmmlang.runtime.process import long_run, visits


@pytest.fixture(params=["dense", "eliminated", "iterated"])
def each_solver(request, monkeypatch):
    if request.param != "dense":
        monkeypatch.setattr(long_run, "_LARGEST_DENSE", 0)
        monkeypatch.setattr(long_run, "_LARGEST_WITHOUT_SCIPY", 0)
    if request.param == "iterated":
        monkeypatch.setattr(visits, "_LARGEST_ELIMINATED_FIRST", 0)
        monkeypatch.setattr(visits, "_HARMLESS_GROWTH", -1)
        monkeypatch.setattr(visits, "_is_narrow", lambda _: False)


def check(model, oracle):
    for after, order in [("", None), ("ba", None), ("a", 1.5), ("", 0)]:
        shares = model.stationary(after=list(after), order=order)
        assert shares == pytest.approx(oracle.stationary(after, order), abs=1e-8)
        for wanted in ("a", "bc", oracle.symbols[-1]):
            found = model.reach(list(wanted), after=list(after), order=order)
            assert (found.probability, found.steps) == pytest.approx(
                oracle.reach(wanted, after, order), rel=1e-6
            )


@pytest.mark.parametrize("seed", range(16))
def test_declared_chains_agree_with_matrix_powers(seed, each_solver):
    oracle = random_oracle(seed)
    check(mmm.parse(oracle.source), oracle)


@pytest.mark.parametrize("end", [None, "z"])
@pytest.mark.parametrize("smooth", [0, "kneser-ney"])
def test_learned_chains_agree_with_matrix_powers(smooth, end, both_ways):
    words = ["abcab", "bca", "aabbc", "cab", "bcc"]
    oracle = KneserNey(words, 3, end) if smooth else counted_oracle(words, 3, end=end)
    check(mmm.chain(3, end).fit(list(map(list, words)), smooth=smooth), oracle)


def test_periodic_and_reducible_at_once(each_solver):
    model = mmm.parse("[a b c d] :{d=1} a:{b=1} b:{a=1} c:{c=1} d:{a=1|c=1}")
    assert model.stationary() == pytest.approx({"a": 0.25, "b": 0.25, "c": 0.5, "d": 0})
    assert model.stationary(after="c") == {"a": 0, "b": 0, "c": 1, "d": 0}
    assert (model.reach("b").probability, model.reach("b").steps) == pytest.approx((0.5, 3))
    never = model.reach("d", after="d")
    assert (never.probability, never.steps) == (0, math.inf)


def test_tiny_weights_still_decide_the_long_run():
    model = mmm.parse("[a b] :{a=1} a:{a=1|b=1e-20} b:{b=1|a=3e-20}")
    assert model.stationary() == pytest.approx({"a": 0.75, "b": 0.25})
    assert model.reach("b").steps == pytest.approx(1e20)


def test_a_large_well_mixed_chain():
    """Counts that wrap around have the data's own frequencies as their long run."""
    values = np.random.default_rng(1).integers(30, size=20_000)
    model = mmm.analyze(values, 3)
    shares = dict(enumerate(np.bincount(values) / len(values)))
    assert model.stationary() == pytest.approx(shares, rel=1e-7)


def test_a_large_cycle():
    size = 5000
    model = mmm.analyze(range(size), 1)
    assert list(model.stationary().values()) == pytest.approx([1 / size] * size)
    assert model.reach(0, after=[0]).steps == pytest.approx(size)


def test_a_large_gamblers_ruin():
    size, purse = 4000, 1000
    symbols = " ".join(map(str, range(size + 1)))
    rules = " ".join(f"{i}:{{{i - 1}=1|{i + 1}=1}}" for i in range(1, size))
    model = mmm.parse(f"[{symbols}] 0:{{0=1}} {size}:{{{size}=1}} {rules}")
    win = model.reach(size, after=[purse])
    assert (win.probability, win.steps) == pytest.approx((0.25, (size**2 - purse**2) / 3))
    assert model.reach([0, size], after=[purse]).steps == pytest.approx(purse * (size - purse))
    assert model.stationary(after=[purse])[0] == pytest.approx(0.75)


def test_a_large_smoothed_chain_is_refused_with_advice():
    with pytest.raises(mmm.MmmError, match="try it unsmoothed"):
        mmm.chain(1).fit(range(6000), smooth=1).stationary()
