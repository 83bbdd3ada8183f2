"""The same four jobs on the same HMM, in mmmlang, hmmlearn and dynamax."""

from typing import NamedTuple

import numpy as np

import mmmlang as mmm

JOBS = ("score", "decode", "posterior", "Baum-Welch")
ITERATIONS = 5
SYMBOLS = 20


class Problem(NamedTuple):
    start: np.ndarray
    transitions: np.ndarray
    emissions: np.ndarray | dict  # a matrix, or means and variances
    data: np.ndarray  # sequences x steps

    @property
    def normal(self) -> bool:
        return isinstance(self.emissions, dict)


def problem(
    states: int, normal: bool, sequences: int, length: int, left_right: bool = False
) -> Problem:
    rng = np.random.default_rng(states)
    start = rng.dirichlet(np.ones(states))
    transitions = 0.5 * rng.dirichlet(np.ones(states), states) + 0.5 * np.eye(states)
    if left_right:
        start, transitions = (
            np.eye(states)[0],
            np.eye(states) * length / states + np.eye(states, k=1),
        )
        transitions /= transitions.sum(axis=1, keepdims=True)
    emissions = rng.dirichlet(np.ones(SYMBOLS), states)
    if normal:
        emissions = {"means": rng.normal(0, 3, states), "variances": rng.uniform(0.5, 2, states)}
    model = mmm.hmm(start=start, transitions=transitions, emissions=emissions)
    return Problem(start, transitions, emissions, model.sample(length, count=sequences, seed=1))


def mmmlang_jobs(given: Problem) -> list:
    model = mmm.hmm(start=given.start, transitions=given.transitions, emissions=given.emissions)
    data = given.data[0] if len(given.data) == 1 else given.data
    return [
        lambda: model.score(data),
        lambda: model.decode(data),
        lambda: model.posterior(data),
        lambda: model.fit(data, iterations=ITERATIONS, tolerance=0, smooth=0, restarts=1),
    ]


def hmmlearn_jobs(given: Problem) -> list:
    from hmmlearn import hmm

    def fresh():
        settings = {
            "n_iter": ITERATIONS,
            "tol": -np.inf,
            "init_params": "",
            "implementation": "scaling",
        }
        if given.normal:
            model = hmm.GaussianHMM(len(given.start), "diag", **settings)
            model.means_ = given.emissions["means"][:, None].copy()
            model.covars_ = given.emissions["variances"][:, None].copy()
        else:
            model = hmm.CategoricalHMM(len(given.start), n_features=SYMBOLS, **settings)
            model.emissionprob_ = given.emissions.copy()
        model.startprob_, model.transmat_ = given.start.copy(), given.transitions.copy()
        return model

    model, data = fresh(), (given.data.reshape(-1, 1), [given.data.shape[1]] * len(given.data))
    return [
        lambda: model.score(*data),
        lambda: model.decode(*data),
        lambda: model.predict_proba(*data),
        lambda: fresh().fit(*data),
    ]


def dynamax_jobs(given: Problem) -> list:
    """Jitted and vmapped, with the data already a JAX array."""
    import jax

    jax.config.update("jax_enable_x64", True)
    from dynamax import hidden_markov_model as hmm

    array, states = jax.numpy.asarray, len(given.start)
    shared = {"initial_probs": array(given.start), "transition_matrix": array(given.transitions)}
    if given.normal:
        model = hmm.DiagonalGaussianHMM(states, 1)
        own = {
            "emission_means": array(given.emissions["means"][:, None]),
            "emission_scale_diags": array(np.sqrt(given.emissions["variances"])[:, None]),
        }
    else:
        model = hmm.CategoricalHMM(states, 1, SYMBOLS)
        own = {"emission_probs": array(given.emissions[:, None, :])}
    parameters, properties = model.initialize(jax.random.PRNGKey(0), **shared, **own)
    data = array(given.data[:, :, None])

    def over_sequences(job):
        if len(data) == 1:
            return lambda p, x: job(p, x[0])
        return jax.vmap(job, (None, 0))

    jobs = [
        over_sequences(model.marginal_log_prob),
        over_sequences(model.most_likely_states),
        over_sequences(lambda p, x: model.smoother(p, x).smoothed_probs),
        lambda p, x: model.fit_em(p, properties, x, num_iters=ITERATIONS, verbose=False),
    ]
    return [
        lambda job=job: jax.block_until_ready(job(parameters, data)) for job in map(jax.jit, jobs)
    ]
