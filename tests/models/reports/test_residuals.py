"""Residuals are standard normal under a true model, and visibly not under a wrong one."""

import numpy as np
import pytest
from scipy import stats

import mmmlang as mmm
from mmmlang.errors import MmmError
from mmmlang.verbs.classifying import cluster

MOVES = "low:{low=9|high=1} high:{low=2|high=8}"
CHAIN = mmm.parse("[a b c] a:{a=8|b=1|c=1} b:{a=1|b=7|c=2} c:{a=1|b=1|c=6}")
TRAINING = CHAIN.sample(300, seed=0)
PARTS = {"x": TRAINING[1:], "y": TRAINING[:-1]}


def hidden(low, high, moves=MOVES):
    return mmm.parse(f"hmm h {{ {moves}\n low -> {low}\n high -> {high} }}")


def normality(numbers):
    """The least of the p-values for their distribution and for their independence."""
    numbers = np.asarray(numbers)
    pairs = np.column_stack([numbers[1:], numbers[:-1]])
    together = stats.pearsonr(*pairs[~np.isnan(pairs).any(axis=1)].T)
    return min(stats.kstest(numbers, "norm", nan_policy="omit").pvalue, together.pvalue)


TRUE = {
    "chain": lambda: CHAIN,
    "order 2": lambda: mmm.chain(order=2).fit(TRAINING, smooth=0.2),
    "mixed": lambda: mmm.mixed(order=2).fit(TRAINING, smooth=0.2),
    "factorial": lambda: mmm.factorial(order=1).fit(PARTS, smooth=1),
    "factorial hidden": lambda: mmm.factorial(states=2).fit(PARTS, seed=1, restarts=1),
    "symbols": lambda: mmm.hmm(2).fit(TRAINING, seed=1),
    "far apart": lambda: hidden("normal(0, 1)", "normal(100, 4)"),
    "vectors": lambda: hidden(
        "normal([0, 1], [[1, 1], [1, 4]])", "normal([3, 0], [[1, 0], [0, 1]])"
    ),
    "counts": lambda: hidden("poisson(0.5)", "poisson(6)"),
    "channels": lambda: hidden(
        "size: gamma(mean=1, sd=1, zero=0.3), turn: vonmises(3, 2)",
        "size: gamma(mean=6, sd=2, zero=0.01), turn: vonmises(0, 1)",
    ),
    "stays": lambda: hidden(
        "normal(0, 1) for 1 + poisson(4)", "normal(3, 1) for {2=1|5=1}", "low:{high=1} high:{low=1}"
    ),
}


@pytest.mark.parametrize("name", TRUE)
def test_a_true_model(name):
    model = TRUE[name]()
    found = model.residuals(model.sample(3000, seed=1), seed=2)
    for own in found.values() if isinstance(found, dict) else [found]:
        assert normality(own) > 0.002


@pytest.mark.parametrize("name", ["order 2", "mixed", "symbols", "counts"])
def test_gaps_are_summed_over(name):
    model, gaps = TRUE[name](), np.random.default_rng(3).random(1500) < 0.3
    data = [
        None if gap else x for gap, x in zip(gaps, model.sample(1500, seed=1).tolist(), strict=True)
    ]
    found = model.residuals(data, seed=2)
    assert np.array_equal(np.isnan(found), gaps)
    assert normality(found) > 0.002


@pytest.mark.parametrize(
    ("name", "wrong"),
    [
        ("chain", mmm.chain(order=0)),
        ("far apart", mmm.hmm(1, "normal")),
        ("counts", mmm.hmm(1, "poisson")),
    ],
)
def test_a_wrong_model(name, wrong):
    data = TRUE[name]().sample(1000, seed=1)
    assert normality(wrong.fit(data, seed=1).residuals(data, seed=2)) < 1e-20


def test_one_state_gives_standard_scores_and_history_gives_none():
    model = mmm.parse("hmm h { a:{a=1}\n a -> y: normal(1 + 0.5*y[-1], 4) }")
    np.testing.assert_allclose(model.residuals({"y": [2.0, 4.0, 0.0]}).y, [np.nan, 1, -1.5])


def test_several_sequences_each_start_afresh():
    model = mmm.parse("hmm h { :{a=1} a:{b=1} b:{b=1}\n a -> normal(0, 1)\n b -> normal(5, 1) }")
    found = model.residuals([[1.0, 5.5, 4.0], [-1.0]])
    np.testing.assert_allclose(np.concatenate(found), [1, 0.5, -1, -1])


def test_impossible_data_is_refused_with_its_place():
    with pytest.raises(MmmError, match="impossible under this model at step 3"):
        mmm.chain().fit("abab").residuals("abb")


def test_clusters_explain_what_one_chain_cannot():
    kinds = [mmm.parse(f"[a b] :{{a={n}|b=3}}") for n in (20, 1)]
    data = [*kinds[0].sample(40, count=30, seed=1), *kinds[1].sample(40, count=30, seed=2)]
    one, two = (m.fit(data, seed=1) for m in (mmm.chain(order=0), cluster(mmm.chain(order=0), 2)))
    assert normality(np.concatenate(one.residuals(data, seed=3))) < 1e-10
    assert normality(np.concatenate(two.residuals(data, seed=3))) > 0.002


@pytest.mark.parametrize("name", ["chain", "mixed", "symbols", "counts"])
def test_no_steps_have_no_residuals(name):
    assert len(TRUE[name]().residuals([])) == 0
