"""`summary` of chains, mixed and factorial models, and classifiers."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import mmmlang as mmm
from mmmlang.errors import MmmError

WEATHER = mmm.parse("[a b c] a:{a=6|b=3|c=1} b:{a=2|b=5|c=3} c:{a=3|b=3|c=4}")


def rows(table):
    return {row["parameter"]: row for row in table}


def test_a_chain_has_binomial_errors_and_wilson_intervals():
    data = "aaab" * 25
    table = mmm.chain(order=1).fit(data).summary(data, level=0.9)
    row, wilson = rows(table)["a -> b"], stats.binomtest(25, 75).proportion_ci(0.9, "wilson")
    assert row.error == pytest.approx(math.sqrt(1 / 3 * 2 / 3 / 75))
    assert (row.low, row.high) == pytest.approx(tuple(wilson))
    assert rows(table)["stay in a"].estimate == pytest.approx(3)
    assert rows(table)["stay in a"].error == pytest.approx(row.error * 9)
    assert (table.parameters, table.steps) == (2, 100)
    assert table.log_likelihood == pytest.approx(mmm.chain(order=1).fit(data).score(data))


def test_a_move_never_seen_has_a_bound_and_no_error():
    data = "aaab" * 25
    row = rows(mmm.chain(order=1).fit(data).summary(data))["b -> b"]
    assert (row.estimate, row.error, row.low, row.note) == (0, None, 0, "at boundary")
    assert row.high == pytest.approx(stats.binomtest(0, 24).proportion_ci(method="wilson").high)


def test_a_rule_that_the_data_never_uses_is_not_identified():
    model = mmm.parse("[a b c] a:{a=1|b=1} b:{a=1} c:{a=1|b=1}").fit("aab" * 20)
    table = rows(model.summary("aab" * 20))
    assert (table["c -> a"].note, table["c -> a"].error) == ("not identified", None)
    assert table["b -> a"].note == "fixed"


def test_long_run_errors_of_two_states_are_the_textbook_ones():
    data = mmm.parse("[a b] a:{a=9|b=1} b:{a=3|b=7}").sample(3000, seed=1)
    table = rows(mmm.chain(order=1).fit(data).summary(data))
    p, q = table["a -> b"], table["b -> a"]
    expected = (
        math.hypot(q.estimate * p.error, p.estimate * q.error) / (p.estimate + q.estimate) ** 2
    )
    assert table["long run a"].error == pytest.approx(expected)


@given(st.text("abc", min_size=4, max_size=40), st.integers(0, 2), st.sampled_from([None, 0.5]))
def test_intervals_hold_their_estimates_and_stay_in_range(text, order, smooth):
    model = mmm.chain(order=order).fit(text, smooth=smooth)
    for row in model.summary(text):
        assert (row.error is None) == bool(row.note)
        if row.low is not None:
            least, most = (1, math.inf) if row.parameter.startswith("stay") else (0, 1)
            assert least <= row.low <= row.estimate <= row.high <= most


@pytest.mark.parametrize("maker", [mmm.chain(order=2), mmm.chain(end="."), mmm.mixed(order=2)])
def test_long_run_shares_are_those_of_stationary(maker):
    data = WEATHER.sample(40, count=30, seed=2)
    model = maker.fit(data)
    table = rows(model.summary())
    for symbol, share in model.stationary().items():
        assert table[f"long run {symbol}"].estimate == pytest.approx(share)


def test_without_data_there_are_only_estimates():
    assert list(WEATHER.summary().as_dict()) == ["parameter", "estimate"]
    assert rows(WEATHER.summary())["a -> b"].estimate == pytest.approx(0.3)


def test_a_mixed_model_has_unidentified_weights_and_identified_effects():
    data = WEATHER.sample(1500, seed=3)
    model = mmm.mixed(order=2).fit(data)
    table = rows(model.summary(data))
    assert (table["weight of lag 1"].note, table["weight of lag 1"].error) == (
        "not identified",
        None,
    )
    assert table["effect of lag 1: a -> a"].low > 0.1
    simulated = rows(model.summary(data, method="bootstrap", count=80, seed=1))
    assert simulated["weight of lag 1"].error is None
    for name in ("effect of lag 1: a -> a", "effect of lag 2: b -> c", "long run a"):
        assert simulated[name].error == pytest.approx(table[name].error, rel=0.25)


def test_one_table_is_a_chain():
    data = WEATHER.sample(800, seed=4)
    chain, mixed = (rows(m.fit(data).summary(data)) for m in (mmm.chain(), mmm.mixed(order=1)))
    assert mixed["lag 1: b -> c"].error == pytest.approx(chain["b -> c"].error, rel=1e-4)
    assert mixed["long run c"].error == pytest.approx(chain["long run c"].error, rel=1e-3)


def test_a_factorial_model_finds_which_part_leads():
    lead = WEATHER.sample(1001, seed=5)
    noise = WEATHER.sample(1000, seed=6)
    data = {"x": lead[1:], "y": np.where(np.arange(1000) % 2, lead[:-1], noise)}
    table = rows(mmm.factorial(order=1).fit(data).summary(data))
    assert table["effect of y from x: a -> a"].low > 0.2
    assert table["effect of x from y: a -> a"].low < 0 < table["effect of x from y: a -> a"].high


def test_a_classifier_is_its_classes_and_their_shares():
    data, labels = list(WEATHER.sample(50, count=12, seed=7)), ["p"] * 9 + ["q"] * 3
    model = mmm.classify(mmm.chain()).fit(data, labels=labels)
    table = rows(model.summary(data, labels=labels))
    assert table["share of q"].error == pytest.approx(math.sqrt(0.25 * 0.75 / 12))
    assert table["q: a -> b"].error == rows(model.models["q"].summary(data[9:]))["a -> b"].error


def test_the_bootstrap_agrees_with_counting_and_repeats_with_its_seed():
    data = [None if i % 9 == 0 else x for i, x in enumerate(WEATHER.sample(900, seed=8))]
    model = mmm.chain().fit(data)
    once, again = (model.summary(data, method="bootstrap", count=300, seed=1) for _ in range(2))
    assert once == again
    np.testing.assert_allclose(once.error, model.summary(data).error, rtol=0.15)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mmm.chain().summary("ab"), "needs a model with weights"),
        (lambda: WEATHER.summary("ac" * 200), "far from this data"),
        (lambda: mmm.chain().fit("abab").summary("aab"), "impossible"),
        (lambda: WEATHER.summary(method="bootstrap"), "needs the data"),
        (lambda: WEATHER.summary("ab", count=50), "count= does not apply"),
        (lambda: WEATHER.summary("ab", labels=[1]), "labels= does not apply"),
        (lambda: WEATHER.summary("ab", level=95), "between 0 and 1"),
        (lambda: WEATHER.summary([]), "no steps"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(MmmError, match=message):
        call()


def test_rain(shared_data):
    rain = mmm.read(shared_data / "studies" / "rain.csv")["rain"]
    row = rows(mmm.chain().fit(rain).summary(rain))["0 -> 0"]
    assert (row.estimate, row.error) == pytest.approx((0.6606, 0.0202), abs=5e-5)
