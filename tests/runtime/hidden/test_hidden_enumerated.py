"""Every answer of a small HMM, against the sum over all of its paths."""

import numpy as np
import pytest
from hmm_oracle import FAMILIES, SYMBOLS, Paths, likelihoods, random_hmm
from numpy.testing import assert_allclose

import mmmlang as mmm

pytestmark = pytest.mark.usefixtures("both_ways")


def with_gaps(rng, data):
    """Some steps missing, and some numbers of the vectors."""
    steps = [None if rng.random() < 0.2 else step for step in data.tolist()]
    if data.ndim == 2 and steps[-1] is not None:
        steps[-1][0] = None
    return steps


@pytest.fixture(params=FAMILIES)
def cases(request):
    """Model, data and known states: dense and with zeros, whole and with gaps."""
    rng, found = np.random.default_rng(FAMILIES.index(request.param)), []
    for states, length, zeros in [(1, 3, 0), (2, 1, 0), (2, 6, 0), (3, 5, 0.5), (5, 4, 0.3)]:
        model = random_hmm(rng, request.param, states, zeros)
        data, path = model.sample(length, seed=length, states=True)
        known = [state if rng.random() < 0.4 else None for state in path.tolist()]
        found += [(model, data.tolist(), None), (model, with_gaps(rng, data), known)]
    return found


def test_score(cases):
    for model, data, known in cases:
        total = Paths(model, data, known).total
        assert model.score(data, states=known) == pytest.approx(np.log(total))
        given = Paths(model, data[:2], known).total
        assert model.score(data, states=known, skip=2) == pytest.approx(np.log(total / given))


def test_best_paths(cases):
    for model, data, known in cases:
        every = Paths(model, data, known)
        joint = dict(zip(map(tuple, every.paths.tolist()), every.joint, strict=True))
        best = np.sort(every.joint[every.joint > 0])[::-1][:7]
        assert joint[tuple(model.decode(data, states=known))] == pytest.approx(best[0], 1e-9, 0)
        table = model.decode(data, states=known, paths=7)
        assert len(set(map(tuple, table.path))) == len(best)
        assert_allclose([joint[tuple(path)] for path in table.path], best)
        assert_allclose(table.log_joint, np.log(best), atol=1e-12)
        assert_allclose(table.probability, best / every.total)


def test_posterior(cases):
    for model, data, known in cases:
        expected = Paths(model, data, known).posterior()
        assert_allclose(model.posterior(data, states=known), expected, atol=1e-12)
        past = [Paths(model, data[: t + 1], known).posterior()[-1] for t in range(len(data))]
        assert_allclose(model.posterior(data, states=known, future=False), past, atol=1e-12)


def test_trellis(cases):
    for model, data, _ in cases:
        found = model.trellis(data)
        for t in range(len(data)):
            past = Paths(model, data[: t + 1])
            assert_allclose(found.alpha[t], past.at(t))
            best = [past.joint[past.paths[:, t] == state].max() for state in model.states]
            assert_allclose(found.delta[t], best)
            later = [Paths(model, data[t + 1 :], start=row).total for row in model.transitions]
            assert_allclose(found.beta[t], later)


def check_forecast(model, ahead, found):
    emissions = model.emissions
    if isinstance(emissions, np.ndarray):
        assert sum(found.values()) == pytest.approx(1)
        for value in range(SYMBOLS):
            assert found[value] == pytest.approx(ahead @ likelihoods(model, value))
        return
    means, full = emissions.means, emissions.variances.ndim == 3
    square = (lambda v: np.outer(v, v)) if full else np.square
    second = np.tensordot(ahead, emissions.variances + [square(mean) for mean in means], 1)
    assert_allclose(found.mean, ahead @ means)
    assert_allclose(found.variance, second - square(ahead @ means))


def test_next(cases):
    for model, data, _ in cases:
        check_forecast(model, model.start, model.next())
        check_forecast(model, Paths(model, [*data, None]).posterior()[-1], model.next(data))


def test_online_filter(cases):
    for model, data, _ in cases:
        online = model.filter()
        for t, step in enumerate(data):
            past, now = Paths(model, data[: t + 1]), online.update(step)
            assert list(now) == model.states
            assert_allclose(list(now.values()), past.posterior()[-1], atol=1e-12)
            assert online.log_likelihood == pytest.approx(np.log(past.total))
            check_forecast(model, past.posterior()[-1] @ model.transitions, online.next())


def rows_or(counts, old, smooth):
    smoothed = counts + smooth * (old > 0)
    seen = counts.sum(axis=-1, keepdims=True) > 0
    return np.divide(smoothed, smoothed.sum(axis=-1, keepdims=True), out=old.copy(), where=seen)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("method", "smooth"), [("exact", 0), ("exact", 0.5), ("viterbi", 0.5)])
def test_one_em_step(family, method, smooth):
    rng = np.random.default_rng(5)
    model = random_hmm(rng, family, 3, zeros=0.15)
    drawn = [model.sample(n, seed=i, states=True) for i, n in enumerate([5, 1, 4] + [6] * 5)]
    data = [values.tolist() for values, _ in drawn]
    data[0][2] = None
    known = [[s if rng.random() < 0.3 else None for s in path.tolist()] for _, path in drawn]
    every = [Paths(model, *each) for each in zip(data, known, strict=True)]
    every = [each.only_best() for each in every] if method == "viterbi" else every
    fitted = model.fit(
        data, states=known, iterations=1, method=method, smooth=smooth, restarts=1, final=[]
    )

    firsts, flows = sum(e.posterior()[0] for e in every), sum(e.flows() for e in every)
    assert_allclose(fitted.start, rows_or(firsts, model.start, smooth), atol=1e-12)
    assert_allclose(fitted.transitions, rows_or(flows, model.transitions, smooth), atol=1e-12)
    steps = np.array([step for sequence in data for step in sequence if step is not None])
    shares = np.delete(np.vstack([each.posterior() for each in every]), 2, axis=0).T
    if family == "symbols":
        counts = shares @ np.eye(SYMBOLS)[steps]
        assert_allclose(fitted.emissions, rows_or(counts, model.emissions, smooth))
        return
    means = [np.average(steps, 0, weights) for weights in shares]
    assert_allclose(fitted.emissions if family == "poisson" else fitted.emissions.means, means)
    if family != "poisson":
        spreads = [np.cov(steps.T, aweights=weights, ddof=0) for weights in shares]
        spreads = [np.diag(each) for each in spreads] if family == "diagonal" else spreads
        assert_allclose(fitted.emissions.variances, spreads, atol=1e-7)


@pytest.mark.parametrize(
    "rules", ["*:{x=1|y=3} :{x=2|y=1}", ":{x=1|y=3}", "x:{x=1|y=3}", "", "-x:{x=1|y=2}"]
)
def test_patterns_and_unwritten_rules_are_learned_to_an_optimum(rules):
    model = mmm.parse(f"hmm h {{ [a b] {rules}\n x -> {{a=9|b=1}} y -> {{a=1|b=9}} }}")
    data = [list("aaab"), list("aaaabb"), list("baa"), list("abbb")]
    fitted = model.fit(data, fixed="emissions", tolerance=1e-12, smooth=0)
    best = sum(np.log(Paths(fitted, each).total) for each in data)
    assert fitted.score(data) == pytest.approx(best)
    if rules.startswith("*"):
        assert_allclose(*fitted.transitions)
    for at in range(len(fitted.ir.rules.weights)):
        for factor in (0.98, 1.02):
            weights = fitted.ir.rules.weights.copy()
            weights[at] *= factor
            ir = type(fitted.ir)(
                fitted.ir.states, fitted.ir.rules.reweighted(weights), fitted.ir.emissions
            )
            assert type(fitted)(ir).score(data) <= best + 1e-8
