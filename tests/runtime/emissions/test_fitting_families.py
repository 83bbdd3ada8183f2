"""Planted models are recovered, fits are true maxima, and EM never falls."""

import numpy as np
import pytest
from emission_models import FAMILIES, never_falls, numbers_of, planted
from scipy import stats

import mmmlang as mmm
from mmmlang.models.hmm.parameters import ParameterVector

X = np.random.default_rng(0).normal(size=1500)


def fitted(model, data, **options):
    learned = model.fit(data, seed=1, smooth=0, **options)
    assert never_falls(learned) and learned.training.converged
    return learned


def require_a_maximum(model, data, fixed=()):
    """No small change to one number of the emissions gains anything."""
    vector, best, at = ParameterVector(model), model.score(data), 0
    for each in vector.parameters:
        for value in each.values:
            for change in (-1e-3, 1e-3) if each.rows is None and not each.is_among(fixed) else ():
                values = vector.values
                values[at] += change * abs(value)
                assert vector.model_at(values).score(data) < best + 2e-4, each.name
            at += 1


@pytest.mark.parametrize("name", list(FAMILIES)[2:])
def test_a_planted_model_is_recovered(name):
    truth = planted(*FAMILIES[name][0])
    data = truth.sample(3000, seed=2)
    learned = fitted(mmm.hmm(2, name), data)
    assert numbers_of(learned) == pytest.approx(numbers_of(truth), rel=0.25)
    assert np.asarray(learned.transitions) == pytest.approx(np.asarray(truth.transitions), abs=0.03)
    assert 0 < learned.score(data) - truth.score(data) < 15
    require_a_maximum(learned, data)


@pytest.mark.parametrize(
    ("name", "peer"),
    [("gamma", stats.gamma), ("lognormal", stats.lognorm), ("student", stats.t)],
)
def test_one_state_reaches_scipys_maximum(name, peer):
    data = FAMILIES[name][1][1].rvs(400, random_state=0)
    found = peer.fit(data) if name == "student" else peer.fit(data, floc=0)
    score = fitted(mmm.hmm(1, name), data).score(data)
    assert score == pytest.approx(peer.logpdf(data, *found).sum(), abs=1e-4)


REGRESSIONS = {
    "normal": ("normal(1 + 2*x, 1)", "normal(1 - 2*x, 1)"),
    "poisson": ("poisson(exp(0.5 + 0.5*x))", "poisson(exp(2 - 0.4*x))"),
    "gamma": ("gamma(mean=exp(0.3*x), sd=0.5)", "gamma(mean=exp(2 - 0.3*x), sd=2)"),
    "lognormal": ("lognormal(-1 + x, 0.5)", "lognormal(1 - x, 0.5)"),
    "exponential": ("exponential(exp(-1 + 0.5*x))", "exponential(exp(2 - 0.5*x))"),
    "beta": (
        "beta(mean=logistic(-1 + x), concentration=20)",
        "beta(mean=logistic(1 - x), concentration=9)",
    ),
    "vonmises": ("vonmises(-1 + 0.4*x, 9)", "vonmises(1.5 - 0.3*x, 5)"),
    "student": ("student(-2 + x, 1, 4)", "student(3 - x, 1, 4)"),
    "negbinomial": (
        "negbinomial(mean=exp(0.5 + 0.5*x), size=3)",
        "negbinomial(mean=exp(3 - 0.4*x), size=5)",
    ),
    "binomial": ("binomial(9, logistic(-1 + x))", "binomial(9, logistic(1 - x))"),
}


@pytest.mark.parametrize("name", REGRESSIONS)
def test_a_mean_that_depends_on_an_input(name):
    truth = planted(*(f"y: {source}" for source in REGRESSIONS[name]))
    data = truth.sample(len(X), inputs={"x": X}, seed=1)
    learned = fitted(mmm.hmm(2, name, regress=["x"]), data)
    assert 0 < learned.score(data) - truth.score(data) < 15
    assert mmm.parse(str(learned)) == learned
    require_a_maximum(learned, data)


@pytest.mark.parametrize(("scale", "origin"), [(1e-9, 0), (1e9, 0), (60, 1.7e9)])
@pytest.mark.parametrize("name", ["normal", "poisson"])
def test_inputs_on_any_scale(name, scale, origin):
    data = planted(*(f"y: {own}" for own in REGRESSIONS[name])).sample(500, inputs={"x": X}, seed=1)
    moved = data + {"x": data.x * scale + origin}
    usual, other = (fitted(mmm.hmm(2, name, regress="x"), own) for own in (data, moved))
    assert other.score(moved) == pytest.approx(usual.score(data), abs=1e-3)
    slopes = [np.sort(own.ir.emissions.parameters()[1].values) for own in (usual, other)]
    assert slopes[1] * scale == pytest.approx(slopes[0], rel=1e-3)
    assert mmm.parse(repr(other)).score(moved) == pytest.approx(other.score(moved), abs=0.05)


def test_one_state_is_least_squares_with_lags_and_text():
    rng = np.random.default_rng(1)
    y, site = rng.normal(size=200).cumsum(), rng.choice(["dale", "hill", "moor"], 200)
    data = {"y": y, "site": site, "x": X[:200]}
    learned = fitted(mmm.hmm(1, "normal", lags=2, regress=["site", "x"]), data)
    columns = [np.ones(198), y[1:-1], y[:-2], site[2:] == "hill", site[2:] == "moor", X[2:200]]
    expected = np.linalg.lstsq(np.column_stack(columns), y[2:])[0]
    assert np.ravel(list(learned.emissions.means.values())) == pytest.approx(expected, abs=1e-7)
    assert list(learned.emissions.means) == [
        "intercept",
        "lag1",
        "lag2",
        "site=hill",
        "site=moor",
        "x",
    ]
    assert learned.parameters == 7


@pytest.mark.parametrize(
    ("sources", "model"),
    [
        (
            ("mix(1: normal(0, 1), 1: normal(10, 1))", "mix(2: normal(5, 1), 1: normal(15, 1))"),
            mmm.hmm(2, components=2),
        ),
        (
            (
                "mix(1: normal([0, 0], [1, 1]), 1: normal([6, 6], [1, 1]))",
                "mix(1: normal([0, 6], [1, 1]), 1: normal([6, 0], [1, 1]))",
            ),
            mmm.hmm(2, "normal", components=2, covariance="full"),
        ),
        (
            (
                "mix(1: gamma(mean=1, sd=0.3), 1: gamma(mean=9, sd=1), zero=0.5)",
                "mix(1: gamma(mean=4, sd=0.5), 2: gamma(mean=20, sd=2), zero=0.05)",
            ),
            mmm.hmm(2, "gamma", components=2),
        ),
        (
            ("normal(0.9*value[-1], 1)", "normal(-0.5*value[-1], 1)"),
            mmm.hmm(2, lags=1, shared="variance"),
        ),
        (("exponential(1, zero=0.8)", "exponential(6, zero=0.1)"), mmm.hmm(2, "exponential")),
    ],
    ids=["interleaved", "vectors", "gamma with zeros", "slopes alone differ", "rain"],
)
def test_states_that_overlap(sources, model):
    truth = planted(*sources)
    data = truth.sample(1200, seed=3)
    learned = fitted(model, data)
    assert 0 < learned.score(data) - truth.score(data) < 25
    assert mmm.parse(str(learned)) == learned
    assert len(set(map(len, learned.sample(5, count=2, seed=1)))) == 1


@pytest.mark.parametrize(
    ("emit", "settings", "shared", "saved"),
    [
        ("normal", {}, "variance", 1),
        ("normal", {}, "mean", 1),
        ("normal", {"components": 2}, "variance", 3),
        ("normal", {"components": 2}, "weights", 1),
        ("normal", {"regress": "x"}, "x", 1),
        ("normal", {"regress": "x", "lags": 1}, "intercept", 1),
        ("normal", {"regress": "x", "lags": 1}, "slopes", 2),
        ("gamma", {}, "sd", 1),
        ("gamma", {"regress": "x"}, "mean", 2),
        ("student", {}, "df", 1),
        ({"y": "gamma", "x": "normal"}, {}, "x.mean", 1),
        ({"y": "lognormal", "x": "normal"}, {}, "variance", 2),
    ],
)
def test_a_shared_parameter(emit, settings, shared, saved):
    data = planted(*(f"y: {own}" for own in REGRESSIONS["gamma"])).sample(
        400, inputs={"x": X + 3}, seed=1
    )
    data = data if "regress" in settings or isinstance(emit, dict) else data.y
    free = mmm.hmm(2, emit, **settings).fit(data, seed=1, restarts=1, iterations=1)
    learned = fitted(
        mmm.hmm(2, emit, shared=[shared], **settings), data, restarts=2, iterations=5000
    )
    assert learned.parameters == free.parameters - saved
    again = mmm.parse(str(learned))  # which refuses a shared parameter that differs
    assert again == learned and mmm.parse(str(again.fit(data, iterations=2))).ir.shared == (shared,)
    require_a_maximum(learned, data)


@pytest.mark.parametrize("shared", ["mean", "variance"])
def test_sharing_with_a_full_covariance(shared):
    truth = planted("normal([0, 1], [[1, 0.5], [0.5, 1]])", "normal([3, 1], [[9, -2], [-2, 4]])")
    data = truth.sample(500, seed=1)
    learned = fitted(mmm.hmm(2, "normal", covariance="full", shared=shared), data)
    assert mmm.parse(str(learned)) == learned and learned.parameters == 11 - (shared != "mean")
    require_a_maximum(learned, data)


@pytest.mark.parametrize(
    ("sources", "fixed"),
    [
        (FAMILIES["normal"][0], "mean"),
        (FAMILIES["normal"][0], "variance"),
        (FAMILIES["gamma"][0], "mean"),
        (FAMILIES["vonmises"][0], "mean"),
        (FAMILIES["student"][0], "df"),
        (("gamma(mean=1, sd=1, zero=0.3)", "gamma(mean=9, sd=3, zero=0.1)"), "zero"),
        (("y: normal(1 + y[-1]*0.5, 1)", "y: normal(5 - 0.2*y[-1], 2)"), "y.intercept"),
        (("y: normal(1 + y[-1]*0.5, 1)", "y: normal(5 - 0.2*y[-1], 2)"), "lags"),
        (("y: poisson(1), z: poisson(4)", "y: poisson(6), z: poisson(1)"), "z"),
    ],
)
@pytest.mark.parametrize("restarts", [None, 3])
def test_a_fixed_parameter(sources, fixed, restarts):
    truth = planted(*sources)
    data = truth.sample(300, seed=1)
    learned = fitted(truth, data, fixed=[fixed], restarts=restarts)
    for old, new in zip(*(own.ir.emissions.parameters() for own in (truth, learned)), strict=True):
        assert np.array_equal(old.values, new.values) == old.is_among([fixed])
    require_a_maximum(learned, data, [fixed])


def test_trials_from_a_column():
    truth = planted("won: binomial(played, 0.2)", "won: binomial(played, 0.7)")
    data = truth.sample(600, inputs={"played": np.arange(600) % 20}, seed=1)
    learned = fitted(mmm.hmm(2, "binomial", trials="played"), data)
    assert learned.emissions == pytest.approx([0.2, 0.7], abs=0.03)
    assert mmm.parse(str(learned)) == learned


@pytest.mark.parametrize("name", list(FAMILIES)[2:])
def test_noise_gives_one_state(name):
    data = FAMILIES[name][1][1].rvs(300, random_state=0)
    models = [mmm.hmm(states, name).fit(data, seed=1, iterations=100) for states in (1, 2)]
    assert never_falls(models[1]) and mmm.compare(models, data).best == models[0]


@pytest.mark.parametrize("name", ["gamma", "lognormal", "student", "beta", "vonmises"])
def test_no_state_wins_by_shrinking_onto_a_value(name):
    data = np.random.default_rng(0).uniform(0.1, 0.9, 200)
    data[:60] = 0.5
    with pytest.raises(mmm.MmmError, match=r"collapses onto the value 0\.5"):
        mmm.hmm(2, name).fit(data, seed=1, states=[0] * 60 + [1] * 140)
