"""A planted model for each family, and the same densities from scipy."""

import numpy as np
from scipy import stats

import mmmlang as mmm

MOVES = ":{a=1|b=1} a:{a=19|b=1} b:{a=1|b=9}"
START, MATRIX = np.array([0.5, 0.5]), np.array([[0.95, 0.05], [0.1, 0.9]])

# By family: each state's source, and each state's distribution.
FAMILIES = {
    "normal": (["normal(0, sd=2)", "normal(7, 1)"], [stats.norm(0, 2), stats.norm(7)]),
    "poisson": (["poisson(2)", "poisson(11)"], [stats.poisson(2), stats.poisson(11)]),
    "gamma": (
        ["gamma(mean=1, sd=2)", "gamma(shape=9, rate=0.5)"],
        [stats.gamma(0.25, scale=4), stats.gamma(9, scale=2)],
    ),
    "lognormal": (
        ["lognormal(-1, 0.5)", "lognormal(meanlog=2, sdlog=1)"],
        [stats.lognorm(0.5, scale=np.exp(-1)), stats.lognorm(1, scale=np.exp(2))],
    ),
    "exponential": (
        ["exponential(rate=4)", "exponential(mean=9)"],
        [stats.expon(scale=0.25), stats.expon(scale=9)],
    ),
    "beta": (
        ["beta(a=0.7, b=5)", "beta(mean=0.75, concentration=20)"],
        [stats.beta(0.7, 5), stats.beta(15, 5)],
    ),
    "vonmises": (
        ["vonmises(-2.9, 2)", "vonmises(0.5, 40)"],
        [stats.vonmises(2, -2.9), stats.vonmises(40, 0.5)],
    ),
    "student": (
        ["student(-4, 1, 3)", "student(6, scale=2, df=5)"],
        [stats.t(3, -4), stats.t(5, 6, 2)],
    ),
    "negbinomial": (
        ["negbinomial(mean=2, size=1.5)", "negbinomial(mean=40, size=10)"],
        [stats.nbinom(1.5, 1.5 / 3.5), stats.nbinom(10, 0.2)],
    ),
    "binomial": (
        ["binomial(12, 0.2)", "binomial(trials=12, chance=0.8)"],
        [stats.binom(12, 0.2), stats.binom(12, 0.8)],
    ),
}


def planted(first, second, heading="", symbols=""):
    return mmm.parse(f"hmm h {heading} {{ {symbols}\n{MOVES}\na -> {first}\nb -> {second} }}")


def density(distribution, x):
    return distribution.pmf(x) if hasattr(distribution, "pmf") else distribution.pdf(x)


def numbers_of(model):
    return np.concatenate([each.values for each in model.ir.emissions.parameters()])


def never_falls(model):
    history = model.training.history
    return np.diff(history).min(initial=0) >= -1e-10 * abs(history[-1])
