"""Random models of every family and kernel width, against hmmlearn."""

import numpy as np
import pytest
from hmm_oracle import FAMILIES, SYMBOLS, random_emissions, random_hmm
from numpy.testing import assert_allclose

import mmmlang as mmm
from mmmlang.runtime.execution import jit
from mmmlang.runtime.hidden import batches

hmmlearn = pytest.importorskip("hmmlearn.hmm")


@pytest.fixture(autouse=True)
def compiled(monkeypatch):
    monkeypatch.setattr(jit, "PATIENCE", -1.0)
    monkeypatch.setattr(jit, "PATIENCE_ONCE_STARTED", -1.0)
    monkeypatch.setattr(batches, "BATCH_CELLS", 1 << 14)  # so that modest data makes several


def peer_of(model):
    emissions, states = model.emissions, len(model.states)
    options = {"n_components": states, "init_params": "", "n_iter": 1}
    if model.symbols is not None:
        peer = hmmlearn.CategoricalHMM(n_features=SYMBOLS, **options)
        peer.emissionprob_ = emissions.copy()
    elif isinstance(emissions, np.ndarray):
        peer = hmmlearn.PoissonHMM(**options)
        peer.lambdas_ = emissions[:, None].copy()
    else:
        full = emissions.variances.ndim == 3
        kind = "full" if full else "diag"
        peer = hmmlearn.GaussianHMM(covariance_type=kind, covars_prior=0, **options)
        peer.means_ = emissions.means.reshape(states, -1).copy()
        peer.covars_ = emissions.variances if full else emissions.variances.reshape(states, -1)
    peer.startprob_, peer.transmat_ = model.start.copy(), model.transitions.copy()
    return peer


def check(model, data, learn=True):
    peer, filled = peer_of(model), [each for each in data if len(each)]
    lengths = list(map(len, filled))
    glued = np.concatenate(filled).reshape(sum(lengths), -1)
    score, shares = peer.score_samples(glued, lengths)
    scores = model.score(data, each=True)
    assert scores.sum() == pytest.approx(score, rel=1e-10)
    assert [s for s, each in zip(scores, data, strict=True) if not len(each)] == [0] * (
        len(data) - len(filled)
    )
    assert_allclose(np.concatenate(model.posterior(data)), shares, atol=1e-7)
    paths = model.decode(data)
    assert list(map(len, paths)) == list(map(len, data))
    # Paths can tie, so compare what they score.
    assert model.score(data, states=paths) == pytest.approx(peer.decode(glued, lengths)[0], 1e-10)
    if not learn:
        return
    fitted = model.fit(data, iterations=1, smooth=0, restarts=1)
    peer.fit(glued, lengths)
    used = shares.sum(axis=0) > 3  # hmmlearn has no answer for an idle state
    assert used.any()
    assert_allclose(fitted.start, peer.startprob_, atol=1e-7)
    assert_allclose(fitted.transitions[used], peer.transmat_[used], atol=1e-7)
    if model.symbols is not None:
        pairs = [(fitted.emissions, peer.emissionprob_)]
    elif isinstance(model.emissions, np.ndarray):
        pairs = [(fitted.emissions, peer.lambdas_)]
    else:
        pairs = [(fitted.emissions.means, peer.means_), (fitted.emissions.variances, peer._covars_)]
    for ours, theirs in pairs:
        assert_allclose(ours[used], theirs.reshape(ours.shape)[used], rtol=1e-6, atol=1e-7)


def ragged(model, rng, count=40):
    lengths = [0, 1, 150, *rng.integers(0, 25, count), 0]
    rows = model.sample(150, count=len(lengths), seed=1)
    return [row[:length] for row, length in zip(rows, lengths, strict=True)]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("states", [1, 2, 3, 5, 8, 9, 17, 40])
def test_ragged_sequences(family, states):
    rng = np.random.default_rng(states)
    model = random_hmm(rng, family, states)
    check(model, ragged(model, rng))


@pytest.mark.filterwarnings("ignore:invalid value", "ignore:divide by zero")
@pytest.mark.parametrize("family", ["symbols", "scalar"])
@pytest.mark.parametrize(("states", "zeros"), [(3, 0.6), (9, 0.8), (17, 0.97), (40, 0.95)])
def test_sparse_transitions(family, states, zeros):
    rng = np.random.default_rng(states)
    model = random_hmm(rng, family, states, zeros)
    data = ragged(model, rng)
    check(model, data)
    assert not model.fit(data, iterations=2, smooth=1).transitions[model.transitions == 0].any()


@pytest.mark.parametrize("sequences", [2, 3, 4, 5, 6, 7, 17, 18, 50])
def test_any_number_of_sequences_goes_in_step(sequences):
    model = random_hmm(np.random.default_rng(1), "scalar", 20)
    check(model, list(model.sample(130, count=sequences, seed=1)))


@pytest.mark.parametrize("states", [5, 30])
def test_one_state_with_far_more_transitions_than_the_others(states):
    transitions = np.eye(states) + np.eye(states, k=1)
    transitions[3], transitions[:, 1] = 1, 1
    emissions = random_emissions(rng := np.random.default_rng(0), "scalar", states)
    model = mmm.hmm(start=np.eye(states)[0], transitions=transitions, emissions=emissions)
    check(model, ragged(model, rng))


@pytest.mark.parametrize("states", [3, 8, 12])
def test_a_ring_whose_data_favours_states_that_are_not_yet_reached(states):
    """The states that are reached are each 1e-66 as likely as the last, step after step."""
    transitions = np.eye(states) + np.roll(np.eye(states), 1, axis=1)
    means = np.append(np.linspace(0, 0.1, states - 1), 17.5)
    emissions = {"means": means, "variances": np.ones(states)}
    model = mmm.hmm(start=np.eye(states)[0], transitions=transitions, emissions=emissions)
    check(model, [np.full(states - 1, 17.5), np.full(states - 2, 17.5)], learn=False)


def test_more_states_than_a_byte_can_number():
    model = random_hmm(np.random.default_rng(0), "scalar", 300)
    check(model, [model.sample(20, seed=1)], learn=False)


@pytest.mark.parametrize(
    ("family", "states", "zeros"),
    [*((family, 5, 0) for family in FAMILIES), ("symbols", 9, 0), ("poisson", 5, 0.6)],
)
def test_sequences_long_enough_to_be_scored_in_pieces(family, states, zeros):
    rng = np.random.default_rng(2)
    model = random_hmm(rng, family, states, zeros)
    long = model.sample(17_000, seed=1)
    check(model, [long[:9], long, long[:0], long[:30]])


@pytest.mark.parametrize("states", [2, 3, 9])
@pytest.mark.parametrize("length", [400, 9_000, 40_000])
def test_a_state_that_underflows_can_still_win(states, length):
    """The first state falls thousands of nats behind, and then alone explains the rest."""
    model = mmm.hmm(
        start=np.eye(states)[0],
        transitions=np.eye(states) * 9 + np.eye(states, k=1),
        emissions=[[900, 1, 99]] + [[1, 900, 99]] * (states - 1),
    )
    data = np.repeat([0, 1, 0], [5, length, 2 * length])
    peer = peer_of(model)
    assert model.score(data) == pytest.approx(peer.score(data[:, None]), rel=1e-10)
    assert model.posterior(data, future=False)[length, 0] == 0
    assert_allclose(model.posterior(data)[:, 0], 1, atol=0.01)
    assert not model.decode(data).any()
    assert model.next(data)[0] == pytest.approx(0.9 * 0.9 + 0.1 * 0.001, abs=1e-3)


@pytest.mark.parametrize("family", FAMILIES[1:])
@pytest.mark.parametrize("zeros", [0, 0.5])
def test_far_outliers(family, zeros):
    rng = np.random.default_rng(3)
    model = random_hmm(rng, family, 3, zeros)
    data = [model.sample(60, seed=seed) for seed in range(3)]
    data[0][0], data[1][30], data[2][-1] = 900, 2000, 500
    # There a state is left with too few steps for a matrix, and the fit is refused.
    check(model, data, learn=(family, zeros) != ("full", 0.5))


def test_a_tiny_transition_is_taken_when_the_data_demands_it():
    emissions = random_emissions(np.random.default_rng(0), "scalar", 2) | {"means": [0, 60]}
    model = mmm.hmm(start=[1, 0], transitions=[[1, 1e-300], [1e-300, 1]], emissions=emissions)
    data = np.repeat([0.0, 60, 0], 6) + np.random.default_rng(0).normal(size=18)
    check(model, [data])
    assert model.decode(data).tolist() == [0] * 6 + [1] * 6 + [0] * 6
