"""`forecast`, against enumeration and scipy's distributions."""

import itertools
import math

import numpy as np
import pytest
from scipy import optimize, stats

import mmmlang as mmm
from mmmlang.errors import MmmError
from mmmlang.verbs.classifying import cluster

MOVES = "low:{low=9|high=1} high:{low=2|high=8}"
MATRIX = np.array([[0.9, 0.1], [0.2, 0.8]])
TEXT = list("abcabbacbbcaacabcbbabcca")


def hidden(low, high, moves=MOVES):
    return mmm.parse(f"hmm h {{ :{{low=1}} {moves}\n low -> {low}\n high -> {high} }}")


def shares_after(model, history, steps):
    now = np.asarray(model.posterior(history))[-1]
    return [now @ np.linalg.matrix_power(MATRIX, k) for k in range(1, steps + 1)]


@pytest.mark.parametrize("history", [["a", "b"], ["a", None], ["c"]])
@pytest.mark.parametrize("maker", [mmm.chain(order=2), mmm.mixed(order=2), mmm.hmm(2)])
def test_chances_add_up_every_continuation(maker, history):
    model = maker.fit(TEXT, smooth=0.5, seed=1)
    expected = dict.fromkeys("abc", 0.0)
    for path in itertools.product("abc", repeat=3):
        expected[path[-1]] += math.exp(model.score([*history, *path]) - model.score(history))
    assert dict(model.forecast(history, 3)[2]) == pytest.approx({"step": 3, **expected})


@pytest.mark.parametrize("maker", [mmm.factorial(order=2), mmm.factorial(states=2)])
def test_each_part_is_forecast(maker):
    data = {"x": TEXT, "y": [each == "a" for each in TEXT[::-1]]}
    model = maker.fit(data, smooth=0.5, seed=1)
    gap = {name: [*own, None, None] for name, own in data.items()}
    assert model.forecast(data, 3).x_b[2] == pytest.approx(model.next(gap).x["b"])


def test_a_sequence_that_has_ended_stays_ended():
    model = mmm.chain(end=".").fit([["a"], ["a", "a"], ["a", "a", "a"]])
    assert model.forecast(["a"], 3)["."].tolist() == pytest.approx([0.5, 0.75, 0.875])


def test_a_far_horizon_is_the_long_run():
    model = mmm.chain(order=2).fit(TEXT)
    assert model.forecast(TEXT, 2000)[-1]["b"] == pytest.approx(model.stationary()["b"])


def test_a_symbol_may_be_called_step():
    table = mmm.chain().fit(["step", "go"] * 3).forecast(["go"], 2)
    assert (table["step"].tolist(), table["step_"].tolist()) == ([1, 0], [1, 2])


def test_the_interval_is_that_of_the_mixture():
    model, history = hidden("normal(0, 1)", "normal(20, 9)"), [0.3, -1.0]
    table = model.forecast(history, 4, level=0.9)
    for row, shares in zip(table, shares_after(model, history, 4), strict=True):
        assert row["mean"] == pytest.approx(shares @ [0, 20])
        tails = [shares @ stats.norm.cdf(end, [0, 20], [1, 3]) for end in (row.low, row.high)]
        assert tails == pytest.approx([0.05, 0.95])


def test_counts_get_whole_quantiles():
    model, history = hidden("poisson(0.5)", "poisson(30)"), [1, 28]
    for row, shares in zip(
        model.forecast(history, 3), shares_after(model, history, 3), strict=True
    ):
        up_to = stats.poisson.cdf(np.arange(99)[:, None], [0.5, 30]) @ shares
        assert [row.low, row.high] == up_to.searchsorted([0.025, 0.975]).tolist()


def test_each_number_of_a_vector_has_its_own_interval():
    model = hidden("normal([0, 5], [[1, 1], [1, 4]])", "normal([9, 9], [[1, 0], [0, 1]])")
    assert model.forecast(None, 1)["2_high"][0] == pytest.approx(stats.norm.ppf(0.975, 5, 2))


def test_channels_zeros_and_angles():
    both = "size: gamma(mean=2, sd=1, zero=0.1), turn: vonmises(3, 4)"
    row = hidden(both, both).forecast(None, 2)[1]
    assert (row.size_low, row.size_mean) == pytest.approx((0, 1.8))
    assert row.size_high == pytest.approx(stats.gamma.ppf(0.875 / 0.9, 4, scale=0.5))
    assert (row.turn_low, row.turn_high) == pytest.approx(stats.vonmises.interval(0.95, 4, 3))


def test_inputs_drive_the_steps_ahead():
    model = hidden("normal(0, 1)", "normal(10, 1)", "low:{low=1|high=exp(-1 + 2*x)} high:{high=1}")
    table = model.forecast({"y": [0.0], "x": [0.0]}, 2, inputs={"x": [0.5, -9]})
    assert table["mean"].tolist() == pytest.approx([5, 5])
    with pytest.raises(MmmError, match="depends on 'x'"):
        model.forecast({"y": [0.0], "x": [0.0]}, 2)
    with pytest.raises(MmmError, match="2 rows for 3 steps"):
        model.forecast({"y": [0.0], "x": [0.0]}, 3, inputs={"x": [0.5, -9]})


def test_a_mean_that_looks_back_is_a_mixture_over_paths():
    model = hidden("y: normal(1 + 0.5*y[-1], 1)", "y: normal(6 + 0.9*y[-1], 4)")
    history = {"y": [2.0, 2.5, 1.0]}
    paths = []
    for path in itertools.product((0, 1), repeat=3):
        chance, mean, variance = shares_after(model, history, 1)[0][path[0]], 1.0, 0.0
        for state in path:
            level, slope, noise = ((1, 0.5, 1), (6, 0.9, 4))[state]
            mean, variance = level + slope * mean, slope**2 * variance + noise
        paths.append((chance * MATRIX[path[:-1], path[1:]].prod(), mean, variance**0.5))
    chances, means, spreads = np.array(paths).T
    high = optimize.brentq(lambda x: chances @ stats.norm.cdf(x, means, spreads) - 0.975, 0, 99)
    row = model.forecast(history, 3)[2]
    assert (row["mean"], row.high) == pytest.approx((chances @ means, high), rel=0.02)


def test_refusals():
    with pytest.raises(MmmError, match="1 or more"):
        mmm.chain().fit(TEXT).forecast(TEXT, 0)
    with pytest.raises(MmmError, match="past the limit"):
        mmm.chain().fit(TEXT).forecast(TEXT, 10**9)
    with pytest.raises(MmmError, match="inputs= does not apply"):
        mmm.chain().fit(TEXT).forecast(TEXT, 2, inputs={"x": 1})
    with pytest.raises(MmmError, match="needs a model with weights"):
        mmm.chain().forecast(TEXT, 2)


def test_clusters_are_mixed_by_what_the_history_says_of_them():
    kinds = [mmm.parse(f"[a b] a:{{a={n}|b=3}} b:{{a=3|b={n}}}") for n in (9, 1)]
    data = [*kinds[0].sample(30, count=12, seed=1), *kinds[1].sample(30, count=8, seed=2)]
    model = cluster(mmm.chain(), 2).fit(data, seed=1)
    expected = math.exp(model.score(["a", "a", None, "b"]) - model.score(["a", "a"]))
    assert model.forecast(["a", "a"], 2).b[1] == pytest.approx(expected)


def test_a_step_in_continuous_time_is_a_unit_of_it():
    model = mmm.parse("rates r { [on off] on:{off=0.3} }")
    assert model.forecast(["on"], 3).on.tolist() == pytest.approx(np.exp([-0.3, -0.6, -0.9]))
