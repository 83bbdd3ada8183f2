"""Declared HMMs: known answers, sampling, the long run, printing and saving."""

import math
import os
import subprocess
import sys

import numpy as np
import pytest
from hmm_oracle import FAMILIES, LR, Paths, W, random_hmm
from numpy.testing import assert_allclose

import mmmlang as mmm


def test_a_missing_step_is_summed_over():
    assert math.exp(W.score(["a", None, "b"])) == pytest.approx(0.1924)
    assert W.entropy(["a", math.nan, "b"]) == pytest.approx(-math.log2(0.1924) / 2)


def test_a_known_state_is_scored_jointly():
    assert math.exp(W.score("aab", states=[None, None, "y"])) == pytest.approx(0.0424)


def test_an_unknown_symbol_is_named_with_its_place():
    with pytest.raises(mmm.MmmError, match="no symbol 'c', at step 2"):
        W.score("ac")


def test_impossible_data_scores_minus_infinity_and_is_otherwise_refused(both_ways):
    assert LR.score("aba") == LR.score("aba", skip=1) == -math.inf
    scores = LR.score([list("aab"), list("aba"), [], ["a"]], each=True)
    assert_allclose(scores, [math.log(0.25), -math.inf, 0, 0])
    for verb in (LR.decode, LR.fit, LR.posterior, LR.next, LR.trellis):
        with pytest.raises(mmm.MmmError, match=r"impossible under this model at step 3$"):
            verb("aba")
    for options in ({"paths": 2}, {}):
        with pytest.raises(mmm.MmmError, match="at step 1 of sequence 3"):
            LR.decode([["a"], [], ["b"]], **options)


def test_an_impossible_step_is_found_far_into_the_data():
    data = [["a"] * 30_000, ["a"] * 70_000 + ["b", "a"]]
    assert LR.score(data, each=True)[1] == -math.inf
    for verb in (LR.decode, LR.posterior):
        with pytest.raises(mmm.MmmError, match="step 70002 of sequence 2"):
            verb(data)


def test_long_data_does_not_underflow(both_ways):
    assert W.score("ab" * 5000) == pytest.approx(-8885.4765, abs=1e-4)


def test_the_past_alone_and_all_of_the_data():
    assert W.posterior("abbb", future=False)[0, 0] == pytest.approx(0.8)
    assert W.posterior("abbb")[0, 0] == pytest.approx(0.38949, abs=1e-5)
    assert "".join(W.decode("abbb")) == "yyyy"
    assert W.next("aab")["b"] == pytest.approx(0.47156, abs=1e-5)


def test_parameters_are_the_free_weights():
    assert (LR.parameters, W.parameters) == (1, 5)
    counts = [random_hmm(np.random.default_rng(0), each, 2).parameters - 3 for each in FAMILIES]
    assert counts == [4, 2, 4, 8, 10]


def test_a_filter_survives_what_it_refuses():
    online = LR.filter()
    online.update("a")
    assert online.update("b") == {"x": 0, "y": 1}
    for bad, cause in [("a", "impossible"), ("c", "no symbol"), (["b", "b"], "one observation")]:
        with pytest.raises(mmm.MmmError, match=cause):
            online.update(bad)
    assert online.update(None) == {"x": 0, "y": 1}
    assert online.log_likelihood == pytest.approx(math.log(0.5))


@pytest.mark.parametrize("history", [[], [0, 2, 2]])
def test_sampled_paths_and_symbols_have_their_joint_probability(history):
    model, count = random_hmm(np.random.default_rng(4), "symbols", 3, zeros=0.3), 60_000
    values, states = model.sample(2, count=count, states=True, after=history, seed=1)
    found = np.zeros((3, 3, 3, 3))
    np.add.at(found, (*values.T, *states.T), 1 / count)
    for first, second in np.ndindex(3, 3):
        joint = Paths(model, [*history, first, second]).joint.reshape(-1, 3, 3).sum(axis=0)
        assert_allclose(found[first, second], joint / Paths(model, history).total, atol=0.006)
        assert not found[first, second][joint == 0].any()


@pytest.mark.parametrize("family", FAMILIES[1:])
def test_sampled_numbers_have_their_states_moments(family):
    model = random_hmm(np.random.default_rng(1), family, 2)
    values, states = model.sample(40_000, states=True, seed=1)
    for state in model.states:
        own, emissions = values[states == state], model.emissions
        mean, variance = (emissions, emissions) if family == "poisson" else emissions.values()
        assert_allclose(own.mean(axis=0), mean[state], atol=0.08)
        spread = np.cov(own.T) if family == "full" else own.var(axis=0)
        assert_allclose(spread, variance[state], rtol=0.05, atol=0.05)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_stream_gives_what_sample_gives(family):
    model = random_hmm(np.random.default_rng(2), family, 3)
    after = model.sample(3, seed=0)
    values, states = model.sample(100, seed=5, after=after, states=True)
    assert_allclose(model.stream(seed=5, after=after)[:100], values)
    pairs = model.stream(seed=5, after=after, states=True)[:100]
    assert [state for _, state in pairs] == states.tolist()


def test_stationary_shares():
    model = random_hmm(np.random.default_rng(0), "poisson", 4)
    expected = np.linalg.matrix_power(model.transitions, 200)[0]
    assert_allclose(list(model.stationary().values()), expected)
    stuck = mmm.hmm(start=[1, 3], transitions=np.eye(2), emissions=[[9, 1], [1, 9]])
    assert stuck.stationary() == pytest.approx({0: 0.25, 1: 0.75})
    assert stuck.stationary(after=[0]) == pytest.approx({0: 0.75, 1: 0.25})


def test_reaching_a_state_or_a_symbol():
    assert (W.reach("y").probability, W.reach("y").steps) == pytest.approx((1, 0.5 + 0.5 * 11))
    assert LR.reach("y", after="a").steps == pytest.approx(2)
    assert LR.reach("x", after="ab").probability == 0
    waits = sum(math.exp(W.score("a" * n)) for n in range(120))
    assert W.reach("b").steps == pytest.approx(waits)


def test_arrays_are_normalised_and_may_be_sparse():
    from scipy import sparse

    dense = mmm.hmm(start=[2, 2], transitions=[[9, 1], [1, 9]], emissions=[[4, 1], [1, 4]])
    assert (dense.states, dense.symbols) == ([0, 1], [0, 1])
    assert dense.score([0, 0, 1]) == pytest.approx(W.score("aab"))
    states = 50_000  # a dense matrix would take 20 GB
    ring = sparse.eye_array(states, k=1) + sparse.eye_array(states, k=1 - states)
    model = mmm.hmm(transitions=ring, emissions=np.arange(states) * 100.0, emit="poisson")
    assert model.decode([4_999_900, 0, 100]).tolist() == [states - 1, 0, 1]
    assert model.posterior([4_999_900, 0])[1, 0] == pytest.approx(1)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"transitions": [[1, 1]]}, "must be square"),
        ({"transitions": [[1, 1], [0, 0]]}, "row 1 of transitions are all 0"),
        ({"transitions": [[1, -1], [1, math.nan]]}, "finite, and 0 or more"),
        ({"start": [1, 1, 1]}, "3 numbers for 2 states"),
        ({"emissions": None}, "needs both"),
        ({"emissions": [1, 2]}, "must be a matrix"),
        ({"emissions": {"means": [0, 1], "variances": [1, 0]}}, "not positive"),
        ({"emissions": {"means": [0], "variances": [1]}}, "too few or too many means"),
    ],
)
def test_bad_arrays(changes, cause):
    with pytest.raises(mmm.MmmError, match=cause):
        mmm.hmm(**{"transitions": np.eye(2), "emissions": np.eye(2)} | changes)


def test_a_saved_model_is_equal_in_another_process(tmp_path):
    source = "hmm h { cs{c#4} d{d4} x:{x=1|y=1e-300} x -> {cs=1|d=1e-300} y -> {cs=1|d=2} }"
    model = mmm.parse(source).fit(["c#4", "d4", "c#4"], fixed="transitions", iterations=1)
    assert model.transitions[0, 1] == 1e-300
    for name in ("h.mmm", "h.npz"):
        model.save(str(tmp_path / name))
    code = 'assert load("h.mmm") == load("h.npz")\nprint(source(load("h.npz")))'
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    printed = subprocess.check_output(
        [sys.executable, "-m", "mmmlang", "-e", code], cwd=tmp_path, env=environment, text=True
    )
    assert mmm.parse(printed) == model != mmm.parse(source)


@pytest.mark.parametrize(
    ("body", "at", "cause"),
    [
        ("[a] :{x=1}", "h {", "has no states"),
        ("[a] x:{z=1} x -> {a=1}", "z=", "no state named 'z'"),
        ("[a] z:{x=1} x -> {a=1}", "z:", "no state named 'z'"),
        ("[a] x -> {b=1}", "b=", "no symbol named 'b'"),
        ("x -> poisson(1) X -> poisson(2)", "X", "defined twice"),
        ("x -> poisson(1) y -> normal(0, 1)", "normal", "the same kind"),
        ("x -> poison(1)", "poison", "cannot emit 'poison'"),
        ("x -> poisson(-1)", "poisson", "a rate outside"),
        ("x -> poisson([1, 2])", "poisson", "not one number"),
        ("x -> poisson(rate)", "rate", "must stay 0 or more"),
        ("x -> normal(0)", "normal", "variance"),
        ("x -> normal(0, 0)", "normal", "not positive"),
        ("x -> normal([0, 0], 1)", "normal", "does not fit its mean"),
        ("x -> normal([0, 0], [[1, 2], [2, 1]])", "normal", "not positive definite"),
        ("x -> normal([0, 0], [[1, 0], [0.5, 1]])", "normal", "not symmetric"),
        ("x -> normal([0, 0], [[1, 0], [1]])", "normal", "equally long"),
        ("x -> normal(0, 1) y -> normal([0], [1])", "normal([", "the same shape"),
    ],
)
def test_a_fault_in_a_declaration_has_its_place(body, at, cause):
    source = f"hmm h {{\n{body}\n}}"
    with pytest.raises(mmm.MmmError) as caught:
        mmm.parse(source)
    assert cause in caught.value.message
    line = source.split("\n")[caught.value.line - 1]
    assert line[caught.value.column - 1 :].startswith(at)
