"""How often 95% intervals hold the truth, and what `summary` costs beside the fit.

`python -m benchmarks.reports 200` makes that many simulations of each kind, in place of 400.
"""

import sys
from collections.abc import Callable

import numpy as np

import mmmlang as mmm
from benchmarks.harness import figure, heading, row, side_by_side
from mmmlang.verbs.classifying import cluster

CHAIN = "[a b c] a:{a=6|b=3|c=1} b:{a=2|b=5|c=3} c:{a=3|b=3|c=4}"
DRIVEN = """hmm driven {
  0:{0=1 | 1=exp(-1.5 + 0.02*x)}  1:{0=exp(-1 - 0.01*x) | 1=1}
  0 -> y: normal(0, 1)
  1 -> y: normal(3, 2)
}"""
COUNTS = "hmm counts { 0:{0=9|1=1} 1:{0=2|1=8}\n 0 -> poisson(150)\n 1 -> poisson(200) }"
LAGGED = """hmm lagged {
  0:{0=9|1=1}  1:{0=2|1=8}
  0 -> y: normal(0.5*y[-1], 1)
  1 -> y: normal(4 + 0.2*y[-1], 2)
}"""
SWITCH = "rates switch { [0 1] 0:{1=0.4*exp(0.5*x)} 1:{0=0.7} }"


def held(table, truth) -> list[bool]:
    """Whether each true parameter is within its interval. Having none is a miss."""
    found = {own["parameter"]: own for own in table}
    pairs = (
        (own.estimate, found[own["parameter"]]) for own in truth if "start" not in own["parameter"]
    )
    return [own.low is not None and own.low <= value <= own.high for value, own in pairs]


def chain_intervals(seed: int) -> list[bool]:
    data = (truth := mmm.parse(CHAIN)).sample(400, seed=seed)
    return held(mmm.chain().fit(data).summary(data), truth.summary())


def driven_data(seed: int, steps: int):
    inputs = {"x": np.random.default_rng([seed, 1]).normal(10, 40, steps)}
    return mmm.parse(DRIVEN).sample(steps, inputs=inputs, seed=seed)


def driven_fit(data, **options):
    return mmm.hmm(2, {"y": "normal"}, inputs=["x"]).fit(data, seed=1, **options)


def hmm_intervals(seed: int) -> list[bool]:
    data = driven_data(seed, 600)
    return held(driven_fit(data, restarts=1).summary(data), mmm.parse(DRIVEN).summary())


def panel(seed: int, subjects: int = 150, visits: int = 6):
    """Drawn from the closed form for two states, at irregular times."""
    rng = np.random.default_rng(seed)
    x, gaps = rng.normal(size=(visits, subjects)), rng.uniform(0.2, 2, (visits, subjects))
    states = [rng.integers(2, size=subjects)]
    for up, gap in zip(0.4 * np.exp(0.5 * x[:-1]), gaps, strict=False):
        settled = up / (up + 0.7)
        chance = settled + (states[-1] - settled) * np.exp(-(up + 0.7) * gap)
        states.append((rng.random(subjects) < chance).astype(int))
    columns = {"state": np.array(states), "time": gaps.cumsum(axis=0) - gaps, "x": x}
    flat = {name: own.T.ravel() for name, own in columns.items()}
    return mmm.group(mmm.table(id=np.arange(subjects).repeat(visits), **flat), "id")


def rates_intervals(seed: int) -> list[bool]:
    data, truth = panel(seed), mmm.parse(SWITCH)
    return held(truth.fit(data).summary(data), truth.summary())


def forecasts(model, data, length: int, inputs=None) -> list[bool]:
    """Five steps ahead of the first `length`."""
    table = model.forecast(data[:length], 5, inputs=inputs)
    seen = data.y if hasattr(data, "y") else data
    return [own.low <= value <= own.high for own, value in zip(table, seen[length:], strict=True)]


def driven_forecasts(seed: int) -> list[bool]:
    data = driven_data(seed, 305)
    return forecasts(driven_fit(data[:300], restarts=1), data, 300, data[300:][["x"]])


def count_forecasts(seed: int) -> list[bool]:
    model = mmm.parse(COUNTS)
    return forecasts(model, model.sample(25, seed=seed), 20)


def lagged_forecasts(seed: int) -> list[bool]:
    model = mmm.parse(LAGGED)
    return forecasts(model, model.sample(25, after={"y": [0.0]}, seed=seed), 20)


SIMULATIONS: dict[str, Callable[[int], list[bool]]] = {
    "parameters of a chain, 400 steps": chain_intervals,
    "parameters of an HMM with inputs, 600 steps": hmm_intervals,
    "parameters of `rates`, 150 subjects": rates_intervals,
    "forecasts of a fitted HMM with inputs": driven_forecasts,
    "forecasts of counts": count_forecasts,
    "forecasts with a lag": lagged_forecasts,
}


def coverage(simulation: Callable[[int], list[bool]], count: int):
    """By parameter, or by step ahead."""
    return np.mean([simulation(seed) for seed in range(count)], axis=0)


def fits():
    rng = np.random.default_rng(0)
    symbols = mmm.parse(CHAIN).sample(100_000, seed=1)
    path = np.arange(20_000) // 25 % 4
    numbers = rng.normal(3 * path)
    vectors = mmm.steps(rng.normal(size=(len(path), 4)) + 2 * rng.normal(size=(4, 4))[path])
    journeys = mmm.parse(CHAIN).sample(40, count=500, seed=2)
    yield "chain(order=2)", mmm.chain(order=2), symbols
    yield "mixed(order=3)", mmm.mixed(order=3), symbols
    yield "2 normal states, 500 steps", mmm.hmm(2, "normal"), numbers[path < 2][:500]
    yield "4 normal states", mmm.hmm(4, "normal"), numbers
    yield "4 states, full covariance", mmm.hmm(4, "normal", covariance="full"), vectors
    yield "2 gamma states", mmm.hmm(2, "gamma"), rng.gamma(3, 1 + 4 * (path % 2))[:2000]
    yield "2 states with inputs", mmm.hmm(2, {"y": "normal"}, inputs=["x"]), driven_data(1, 2000)
    yield "rates", mmm.rates(state="state", time="time", inputs=["x"]), panel(1, 600)
    yield "2 clusters", cluster(mmm.chain(), 2), journeys


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 400
    heading("95% intervals", "hold the truth", "worst", "best")
    for name, simulation in SIMULATIONS.items():
        shares = coverage(simulation, count)
        row(name, *(f"{share:.1%}" for share in (shares.mean(), shares.min(), shares.max())))
    print()
    heading("model", "fit", "summary")
    for name, maker, data in fits():
        model = maker.fit(data, seed=1)
        jobs = (lambda: maker.fit(data, seed=1)), (lambda: model.summary(data))  # noqa: B023
        row(name, *map(figure, side_by_side(*jobs)))


if __name__ == "__main__":
    main()
