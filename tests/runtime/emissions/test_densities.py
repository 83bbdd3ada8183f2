"""Each family against scipy, and whole models against a sum over every path."""

import itertools

import numpy as np
import pytest
from emission_models import FAMILIES, MATRIX, START, density, planted
from hypothesis import given
from hypothesis import strategies as st
from scipy import special as reference
from scipy import stats

import mmmlang as mmm
from mmmlang.runtime.emissions.distributions import special


def enumerated(likelihoods):
    """The log-likelihood and the posteriors, from steps x states."""
    total, shares = 0.0, np.zeros(likelihoods.shape)
    for path in itertools.product(range(2), repeat=len(likelihoods)):
        steps = np.arange(len(path)), list(path)
        chance = START[path[0]] * MATRIX[path[:-1], path[1:]].prod() * likelihoods[steps].prod()
        total += chance
        shares[steps] += chance
    return np.log(total), shares / total


@given(st.floats(-9, 11), st.sampled_from([1, 40]))
def test_special_functions(power, size):
    x = np.full(size, 10.0**power)
    assert special.log_gamma(x) == pytest.approx(reference.gammaln(x), rel=1e-13, abs=1e-13)
    assert special.digamma(x) == pytest.approx(reference.digamma(x), rel=1e-13, abs=1e-13)
    assert special.trigamma(x) == pytest.approx(reference.polygamma(1, x), rel=1e-13)
    assert special.scaled_bessel(0, x) == pytest.approx(reference.i0e(x), rel=1e-13)
    assert special.scaled_bessel(1, x) == pytest.approx(reference.i1e(x), rel=1e-13)


@pytest.mark.parametrize("name", FAMILIES)
def test_a_family_agrees_with_scipy(name):
    sources, truths = FAMILIES[name]
    model = planted(*sources)
    x = model.sample(300, seed=1) + 0.0
    expected = np.column_stack([density(own, x) for own in truths])
    assert np.exp(model.family.logs(x[:, None])) == pytest.approx(expected, rel=1e-9)
    lowest = -np.pi if name == "vonmises" else -np.inf
    below = np.column_stack([own.cdf(x) - own.cdf(lowest) for own in truths])
    assert model.family.cumulative(x[:, None]) == pytest.approx(below, abs=1e-9)
    x[2], expected[2] = np.nan, 1.0
    score, shares = enumerated(expected[:6])
    assert model.score(x[:6]) == pytest.approx(score)
    assert np.asarray(model.posterior(x[:6])) == pytest.approx(shares)


@pytest.mark.parametrize("name", FAMILIES)
def test_draws_and_forecasts_follow_the_family(name):
    source, truth = (each[1] for each in FAMILIES[name])
    model = mmm.parse(f"hmm h {{ a -> {source} }}")
    drawn, forecast = model.sample(4000, seed=1), model.next()
    if hasattr(truth, "pmf"):
        assert drawn.dtype.kind == "i" and sum(forecast.values()) == pytest.approx(1)
        assert list(forecast.values()) == pytest.approx(truth.pmf(list(forecast)))
        assert abs(drawn.mean() - truth.mean()) < 4 * truth.std() / 63
        return
    assert stats.kstest(drawn, truth.cdf).pvalue > 1e-3
    variance = (
        stats.circvar(truth.rvs(10**5, random_state=0)) if name == "vonmises" else truth.var()
    )
    assert (forecast.mean, forecast.variance) == pytest.approx((truth.mean(), variance), rel=0.02)


def test_channels_zeros_mixtures_and_terms_together():
    model = planted(
        "rain: gamma(mean=exp(0.5 + 0.2*wind), sd=2, zero=0.6), sky: {dry=3|wet=1}, "
        'heat: mix(1: normal(1 + 0.5*heat[-2], 2), 3: normal(2*(site == "hill"), sd=3))',
        "sky: {wet=1}, heat: normal(4 - heat[-1], 1), rain: gamma(mean=3, sd=1)",
        symbols="[dry wet]",
    )
    table = {
        "site": ["hill", "dale", "hill", "hill", "dale", "hill"],
        "heat": [1.0, 2.0, 0.5, 3.0, None, 2.0],
        "sky": ["wet", None, "wet", "dry", "wet", "wet"],
        "wind": [0.0, 1.0, 2.0, -1.0, None, 3.0],
        "rain": [1.5, 0.0, 2.5, 0.0, None, 4.0],
    }
    likelihoods = np.ones((6, 2))
    for step, (site, heat, sky, wind, rain) in enumerate(zip(*table.values(), strict=True)):
        if sky:
            likelihoods[step] *= [0.25, 1] if sky == "wet" else [0.75, 0]
        if rain is not None:
            mean = np.exp(0.5 + 0.2 * wind)
            first = 0.4 * stats.gamma.pdf(rain, mean**2 / 4, scale=4 / mean)
            likelihoods[step] *= (
                [first, stats.gamma.pdf(rain, 9, scale=1 / 3)] if rain else [0.6, 0]
            )
        if step in (2, 3):  # the others lack this step or one of the two before it
            before = table["heat"][step - 2 : step]
            parts = stats.norm.pdf(heat, [1 + before[0] / 2, 2 * (site == "hill")], [2**0.5, 3])
            likelihoods[step] *= [parts @ [0.25, 0.75], stats.norm.pdf(heat, 4 - before[1])]
    score, shares = enumerated(likelihoods)
    assert model.score(table) == pytest.approx(score)
    assert np.asarray(model.posterior(table)) == pytest.approx(shares)
    assert model.entropy(table, base=np.e) == pytest.approx(-score / 6)


def test_channels_of_symbols_alone():
    model = planted("x: {p=1|q=3}, y: {q=1|r=1}", "x: {p=1}, y: {r=1|q=4}", symbols="[p q r]")
    table = {"x": ["p", None, "q", "p"], "y": ["r", "q", None, "q"]}
    expected = np.array([[0.125, 0.2], [0.5, 0.8], [0.75, 0], [0.125, 0.8]])
    assert model.score(table) == pytest.approx(enumerated(expected)[0])
