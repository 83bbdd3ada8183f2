"""Noise and planted truths, put through the default fit of each kind of hidden model."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import mmmlang as mmm

STICKY = [[19, 1], [1, 19]]
TRUTHS = {
    "symbols": mmm.hmm(transitions=STICKY, emissions=[[8, 1, 1], [1, 1, 8]]),
    "poisson": mmm.hmm(transitions=STICKY, emissions=[2, 9], emit="poisson"),
    "normal": mmm.hmm(transitions=STICKY, emissions={"means": [0, 10], "variances": [1, 1]}),
}
COVARIANCES = ["diagonal", "full"]


def two_normals(means, variances):
    return mmm.hmm(transitions=STICKY, emissions={"means": means, "variances": variances})


def chosen_states(emit, data):
    return len(mmm.compare([mmm.hmm(k, emit) for k in (1, 2, 3)], data, seed=1).best.states)


def agreement(path, truth):
    same = np.mean(np.asarray(path) == truth)
    return max(same, 1 - same)


@pytest.mark.parametrize("emit", TRUTHS)
def test_two_planted_states_are_found_and_shuffling_leaves_none(emit):
    data, path = TRUTHS[emit].sample(400, seed=1, states=True)
    assert chosen_states(emit, data) == 2
    assert agreement(mmm.hmm(2, emit).fit(data, seed=1).decode(data), path) > 0.9
    assert chosen_states(emit, np.random.default_rng(1).permutation(data[path == 0])) == 1


@pytest.mark.parametrize("emit", TRUTHS)
def test_the_default_prior_costs_little_and_leaves_the_start_open(emit):
    data = TRUTHS[emit].sample(400, seed=2)
    light, plain = (mmm.hmm(2, emit).fit(data, seed=1, smooth=smooth) for smooth in (None, 0))
    assert 0 < plain.score(data) - light.score(data) < 1
    assert light.start.min() > 0.2
    assert 1 < light.training.agreed <= light.training.starts


def test_a_run_of_zero_counts_does_not_rule_out_a_one():
    assert mmm.hmm(1, "poisson").fit([0] * 50).score([1]) > -10


def test_rounding_does_not_add_states():
    data = np.round(two_normals([0, 2.5], [0.25, 0.25]).sample(500, seed=2))
    assert chosen_states("normal", data) == 2


@pytest.mark.parametrize("variance", [0.01, 0.2, 5])
def test_rounded_values_are_compared_by_probabilities_that_add_up(variance):
    model = mmm.hmm(transitions=[[1]], emissions={"means": [0.3], "variances": [variance]})
    grid = [[float(value)] for value in range(-20, 21)] * 2
    logs = model.comparable_scores(mmm.sequences(grid), 0).log_likelihood
    assert np.exp(logs).sum() == pytest.approx(2)


def test_days_without_trade_do_not_take_a_state():
    returns, path = two_normals([0, 0], [1, 12]).sample(600, seed=1, states=True)
    returns[np.random.default_rng(1).random(600) < 0.15] = 0
    model = mmm.hmm(2, "normal").fit(returns.round(2), seed=1)
    assert model.emissions.variances.min() > 0.5
    assert agreement(model.decode(returns), path) > 0.85


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_a_flag_beside_a_measurement_does_not_take_the_states(covariance):
    level, path = two_normals([0, 3], [1, 1]).sample(400, seed=1, states=True)
    data = {"level": level, "flag": np.random.default_rng(1).integers(2, size=400) * 1.0}
    model = mmm.hmm(2, "normal", covariance=covariance).fit(data, seed=1)
    assert agreement(model.decode(data), path) > 0.95


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_a_collapse_that_cannot_be_avoided_is_refused_with_a_hint_that_works(covariance):
    both, path = two_normals([[0, 0], [5, 50]], [[1, 1], [1, 9]]).sample(300, seed=1, states=True)
    data = {"heat": both[:, 0], "power": both[:, 1] * path}
    with pytest.raises(mmm.MmmError, match=r"value -?0 of column 'power'") as refusal:
        mmm.hmm(2, "normal", covariance=covariance).fit(data, seed=1)
    assert "shrink=0.5" in refusal.value.hint
    model = mmm.hmm(2, "normal", covariance=covariance, shrink=0.5).fit(data, seed=1)
    assert agreement(model.decode(data), path) == 1


def test_flags_alone_are_not_measurements():
    with pytest.raises(mmm.MmmError, match="column 1") as refusal:
        mmm.hmm(2, "normal").fit(np.repeat([0.0, 1, 0, 1], 30), seed=1)
    assert "symbols" in refusal.value.hint


def test_a_fall_under_shrink_is_not_convergence():
    data = np.random.default_rng(0).normal(size=(120, 2)) * np.repeat([1, 4, 1], 40)[:, None]
    training = mmm.hmm(3, "normal", shrink=0.3).fit(data, seed=1, restarts=1).training
    changes = np.diff(training.history)
    assert changes.min() < -1e-5
    assert training.converged and np.abs(changes[-2:]).max() < 1e-6


@pytest.mark.parametrize("emit", ["poisson(5)", "normal(5, 9)"])
def test_states_declared_alike_separate(emit):
    data, path = TRUTHS["poisson"].sample(300, seed=1, states=True)
    model = mmm.parse(f"hmm h {{ x -> {emit} y -> {emit} }}").fit(data, seed=1)
    assert agreement(model.decode(data) == "x", path) > 0.9


def test_many_planted_states_are_found_from_any_seed():
    means = {"means": [0, 3, 6, 20, 23, 60], "variances": [1] * 6}
    truth = mmm.hmm(transitions=np.eye(6) * 20 + [3, 1, 1, 1, 0.5, 0.5], emissions=means)
    data = truth.sample(600, seed=1)
    for seed in range(5):
        assert_allclose(
            mmm.hmm(6, "normal").fit(data, seed=seed).emissions.means, means["means"], atol=0.6
        )


LIVES = [["ok", "ok", "ill", "dead"], ["ok", "ill", "ok", "dead"], ["ok", "ill"]]


def test_a_known_state_that_is_never_left_is_absorbing():
    pulses = [[70, 72, 95, 0], [68, 99, 71, 0], [69, 90]]
    model = mmm.hmm(emit="poisson").fit(pulses, states=LIVES)
    dead = model.states.index("dead")
    assert model.transitions[dead, dead] == 1
    assert (np.delete(model.transitions, dead, axis=0) > 0).all()
    assert mmm.hmm(emit="poisson").fit(pulses, states=LIVES, final=[]).transitions[dead, dead] < 1


@pytest.mark.parametrize("states", [2, 3, 4])
def test_a_last_symbol_that_is_never_left_is_absorbing(states):
    model = mmm.hmm(states).fit(LIVES, seed=1)
    assert model.next(["ok", "dead"])["dead"] == pytest.approx(1)


def echoing_parts(seed):
    """The echo's state is the lead's of the step before, and each is seen through noise."""
    rng = np.random.default_rng(seed)
    lead = np.cumsum(rng.random(501) < 0.35) % 2
    seen = lead ^ (rng.random((2, 501)) < 0.05)
    return {"lead": seen[0, 1:], "echo": seen[1, :-1]}


def test_a_factorial_model_finds_who_follows_whom_and_works_on_the_next_sequence():
    model = mmm.factorial(states=2).fit(echoing_parts(1), seed=1)
    assert model.weights.echo.lead > 0.8
    assert min(model.score({"lead": [a], "echo": [b]}) for a in (0, 1) for b in (0, 1)) > -8


def test_a_factorial_model_predicts_noise_no_better_or_much_worse_than_chance():
    first, second = np.random.default_rng(0).integers(2, size=(2, 2, 500))
    model = mmm.factorial(states=2).fit(dict(zip("uv", first, strict=True)), seed=1)
    by_symbol = model.score(dict(zip("uv", second, strict=True))) / 1000
    assert by_symbol == pytest.approx(np.log(0.5), abs=0.02)


def test_the_best_five_states_of_mvad_from_nearly_any_seed(shared_data):
    table = mmm.read(str(shared_data / "studies" / "mvad.csv"))
    careers = np.reshape(table.state, (len(set(table.id)), -1)).tolist()
    scores = [mmm.hmm(5).fit(careers, seed=seed).score(careers) for seed in range(10)]
    assert sum(score > -14415.67 - 1 for score in scores) >= 9


@pytest.mark.parametrize("total", [1, 100])
def test_transposed_transitions_are_refused(total):
    with pytest.raises(mmm.MmmError, match="transpose"):
        mmm.hmm(transitions=np.array([[0.9, 0.5], [0.1, 0.5]]) * total, emissions=np.eye(2))
