"""Fitting HMMs: awkward cases, the options, and published figures."""

import math

import numpy as np
import pytest
from hmm_oracle import FAMILIES, LR, W, random_hmm
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import mmmlang as mmm

NORMAL = mmm.hmm(states=2, emit="normal")


def test_a_state_that_is_never_left_keeps_its_row():
    fitted = LR.fit("aab", iterations=1, smooth=0)
    assert fitted.transitions[1].tolist() == [0, 1]
    assert math.exp(fitted.score("aab")) == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("near", "far", "step"),
    [
        ("0, 1", "1000, 1", lambda x: x),
        ("[0, 0], [[1, 0], [0, 1]]", "[1000, 0], [[1, 0], [0, 1]]", lambda x: (x, x * x)),
    ],
)
def test_an_idle_state_is_left_as_it_was(near, far, step):
    model = mmm.parse(f"hmm h {{ x -> normal({near}) y -> normal({far}) }}")
    data = list(map(step, [0, 1, -1, 0, 1, -1]))
    fitted = model.fit(data)
    assert model.score(data) < fitted.score(data) < 0
    for name in ("means", "variances"):
        assert_allclose(fitted.emissions[name][1], model.emissions[name][1])


def test_stopping():
    data = W.sample(200, seed=1)
    assert not W.fit(data, iterations=1).training.converged
    done = W.fit(data).training
    assert done.converged and len(done.history) < 1000
    every = W.fit(data, iterations=len(done.history) + 20, tolerance=0).training
    assert not every.converged and len(every.history) == len(done.history) + 20
    assert len(W.fit(data, tolerance=0.5).training.history) < len(done.history)
    assert_allclose(W.fit(data, iterations=0).transitions, W.transitions)


def test_alternation_is_found_from_any_seed():
    for seed in range(20):
        assert mmm.hmm(states=2).fit("ab" * 10, seed=seed, smooth=0).score("ab" * 10) > -1e-3


def test_zeros_outlast_smoothing_and_restarts():
    fitted = LR.fit("aabbb", smooth=1, restarts=5, seed=1)
    assert fitted.transitions[1, 0] == fitted.start[1] == fitted.emissions[0, 1] == 0
    model = mmm.hmm(states=4, topology="left-right").fit("aabbccdd", smooth=1, seed=1)
    assert np.array_equal(model.transitions > 0, np.eye(4) + np.eye(4, k=1))
    assert model.start.tolist() == [1, 0, 0, 0]


@pytest.mark.parametrize("model", [W, mmm.hmm()])
def test_known_states_are_counted(model):
    fitted = model.fit("abbb", states="xxyy", smooth=0)
    assert fitted.states == ["x", "y"]
    assert_allclose(fitted.transitions, [[0.5, 0.5], [0, 1]])
    assert_allclose(fitted.emissions, [[0.5, 0.5], [0, 1]])


def test_a_few_known_states_name_the_rest():
    data, path = W.sample(600, seed=2, states=True)
    known = [state if t % 40 == 0 else None for t, state in enumerate(path)]
    assert np.mean(mmm.hmm().fit(data, states=known, seed=1).decode(data) == path) > 0.75


def test_a_declared_model_gets_one_start_unless_its_states_are_alike():
    assert W.fit("aaabaaaabbabbbb").training.starts == 1
    flat, data = mmm.parse("hmm h { [a b] x -> {a=1|b=1} y -> {a=1|b=1} }"), "ab" * 10
    assert flat.fit(data, restarts=1).score(data) == pytest.approx(20 * math.log(0.5))
    assert flat.fit(data, seed=1, smooth=0).score(data) > -1e-3


@pytest.mark.parametrize("restarts", [1, 3])
@pytest.mark.parametrize(
    "fixed", [["start"], ["transitions"], ["emissions"], ["start", "emissions"]]
)
def test_fixed_holds_only_what_it_names(fixed, restarts):
    fitted = W.fit("aaabaaaabbabbbb", fixed=fixed, restarts=restarts, smooth=0.1, seed=1)
    for name in ("start", "transitions", "emissions"):
        assert np.array_equal(getattr(fitted, name), getattr(W, name)) == (name in fixed)


@pytest.mark.parametrize("family", FAMILIES)
@given(
    seed=st.integers(0, 10_000),
    method=st.sampled_from(["exact", "viterbi"]),
    smooth=st.sampled_from([0, 0.3]),
    lengths=st.lists(st.integers(0, 12), max_size=3),
)
def test_the_objective_never_falls(family, seed, method, smooth, lengths):
    rng = np.random.default_rng(seed)
    model = random_hmm(rng, family, 3, zeros=0.3)
    data = [model.sample(n, seed=seed + n).astype(float) for n in [6, *lengths]]
    for steps in data:
        steps[1:][rng.random(steps[1:].shape) < 0.15] = np.nan
    try:
        fitted = model.fit(data, method=method, smooth=smooth, iterations=8, tolerance=0)
    except mmm.MmmError as error:  # so few steps often leave a state with only one
        assert "collapses" in error.message
        return
    assert np.diff(fitted.training.history).min() > -1e-4
    assert fitted.training.exact == (method == "exact")
    if not smooth:
        path = fitted.decode(data) if method == "viterbi" else None
        last = fitted.training.history[-1]
        assert last == pytest.approx(fitted.score(data, states=path), abs=1e-6)


def test_missing_numbers_of_correlated_vectors_are_filled_by_their_regression():
    rng, covariance = np.random.default_rng(0), [[1, 0.9], [0.9, 1]]
    data = rng.multivariate_normal([0, 0], covariance, 4000)
    data[data[:, 0] > 0.3, 1] = np.nan  # the second's own mean is now far too low
    fitted = mmm.hmm(1, "normal", covariance="full").fit(data, seed=1, restarts=1).emissions
    assert_allclose(fitted.means[0], 0, atol=0.06)
    assert_allclose(fitted.variances[0], covariance, atol=0.08)


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e9, 0), (1, 1e9)])
def test_the_units_do_not_matter(scale, shift):
    data = np.repeat([0, 4, 0, 4], 25) + np.random.default_rng(0).normal(size=100)
    plain, scaled = (NORMAL.fit(x, seed=1).emissions for x in (data, data * scale + shift))
    assert_allclose((scaled.means - shift) / scale, plain.means, atol=1e-4)
    assert_allclose(scaled.variances / scale**2, plain.variances, atol=1e-4)


def test_the_floor_does_not_hide_narrow_states_that_are_far_apart():
    noise = np.random.default_rng(0).normal(size=(2, 100))
    fitted = NORMAL.fit((noise + np.array([[0], [1e7]])).ravel(), seed=1)
    assert_allclose(fitted.emissions.variances, noise.var(axis=1), rtol=1e-4)


@pytest.mark.parametrize("covariance", ["diagonal", "full"])
@pytest.mark.parametrize(
    "rows",
    [
        [[3, 3]] * 5,
        [[0, 0]],
        [[x, 2 * x] for x in (1, 2, 3, 8, 9)],
        [[x, math.nan] for x in (1, 2, 8, 9)],
    ],
)
def test_data_with_no_spread_gives_a_valid_model(rows, covariance):
    data = mmm.steps(np.array(rows, float))
    fitted = mmm.hmm(2, "normal", covariance=covariance).fit(data, seed=1, iterations=20)
    assert math.isfinite(fitted.score(data))
    assert mmm.parse(str(fitted)) == fitted


@pytest.mark.parametrize("covariance", ["diagonal", "full"])
def test_shrinking_all_the_way_ties_the_variances(covariance):
    rng = np.random.default_rng(0)
    data = np.vstack([rng.normal(0, 1, (60, 2)), rng.normal(30, 3, (40, 2))])
    fitted = mmm.hmm(2, "normal", covariance=covariance, shrink=1).fit(data, seed=1)
    pooled = 0.6 * np.cov(data[:60].T, ddof=0) + 0.4 * np.cov(data[60:].T, ddof=0)
    expected = pooled if covariance == "full" else np.diag(pooled)
    assert_allclose(fitted.emissions.variances, [expected] * 2, rtol=1e-6)


def test_skipped_steps_stay_possible():
    data = "c" + "ab" * 6
    assert mmm.hmm(3).fit(data, skip=1, seed=1, smooth=0).score(data, skip=1) > -1e-3
    assert LR.fit("aabb", skip=2, smooth=0).score("aabb", skip=2) == pytest.approx(math.log(0.5))


def test_compare_finds_the_number_of_states():
    source = mmm.hmm(transitions=[[9, 1], [1, 9]], emissions=[2, 12], emit="poisson")
    data = source.sample(300, seed=1)
    ranking = mmm.compare([mmm.hmm(k, "poisson") for k in (1, 2, 3)], data, seed=1)
    assert ranking.model[1] == 'hmm(states=2, emit="poisson")'
    assert_allclose(ranking.best.emissions, [2, 12], atol=0.5)
    best = ranking.best
    assert ranking.bic[1] == pytest.approx(best.parameters * math.log(300) - 2 * best.score(data))


@pytest.mark.parametrize(
    ("model", "data", "options", "cause"),
    [
        (W, "abb", {"states": "xy"}, "2 states for 3 steps"),
        (W, "ab", {"states": "xz"}, "no state 'z', at step 2"),
        (W, [["a"], ["b", "a"]], {"states": "xy"}, "states has 1 sequence, but data has 2"),
        (LR, "ab", {"states": "xx"}, "impossible under this model at step 2"),
        (W, "ab", {"fixed": ["transition"]}, "did you mean 'transitions'"),
        (mmm.hmm(), "ab", {"fixed": "start"}, "an unfitted model has none"),
        (W, "ab", {"smooth": "kneser-ney"}, "only chains"),
        (W, "ab", {"skip": 2}, "no data to learn from after skip=2"),
        (W, [None], {}, "no data"),
        (NORMAL, [], {}, "no data"),
        (mmm.parse("hmm h { x -> poisson(1) }"), [1], {"symbols": [1]}, "does not apply"),
    ],
)
def test_bad_options(model, data, options, cause):
    with pytest.raises(mmm.MmmError, match=cause):
        model.fit(data, **options)


def classic(folder, name):
    return mmm.read(str(folder / "classic" / f"{name}.csv"))


def test_the_earthquake_optimum_from_any_seed(shared_data):
    counts = classic(shared_data, "earthquakes")["count"]
    for seed in range(25):
        two, three = (mmm.hmm(k, "poisson").fit(counts, seed=seed, smooth=0) for k in (2, 3))
        assert (two.score(counts), three.score(counts)) == pytest.approx(
            (-341.8787, -328.5275), abs=1e-4
        )
        assert_allclose(three.emissions, [13.134, 19.713, 29.710], atol=1e-3)


def test_the_dishonest_casino(shared_data):
    table = classic(shared_data, "durbin_casino")
    path = mmm.run("use classics\npath = decode(casino, rolls)", rolls=table.roll)["path"]
    assert len(path) == 300
    assert [state[0].upper() for state in path] == list(table.viterbi)


def test_the_ice_cream_diary(shared_data):
    model = mmm.parse("""hmm diary {
      [1 2 3 end]
      :{cold=1|hot=1}  cold:{cold=8|hot=1|stop=1}  hot:{cold=1|hot=8|stop=1}  stop:{stop=1}
      cold -> {1=7|2=2|3=1}  hot -> {1=1|2=2|3=7}  stop -> {end=1}
    }""")
    days = model.posterior([*classic(shared_data, "eisner_icecream").cones, "end"]).sum(axis=0)
    assert_allclose(days, [14.679, 18.321, 1], atol=5e-4)
