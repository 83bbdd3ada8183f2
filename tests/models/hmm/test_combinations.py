"""Each way to extend a hidden model, crossed with each thing that is done to one."""

from functools import cache
from typing import NamedTuple

import joblib
import numpy as np
import pytest

import mmmlang as mmm
from mmmlang.errors import MmmError
from mmmlang.runtime import em
from mmmlang.runtime.execution import shards, workers
from mmmlang.values.table import Table

STICKY = "a:{a=8|b=2} b:{a=3|b=7}"
DRIVEN = "a:{a=1|b=exp(-601.5 + 0.3*year)} b:{a=exp(399 - 0.2*year)|b=1}"
PAIRS = ":{a=1|b=1} a:{a=3|b=1} b:{a=1|b=3} a:a:{a=8|b=1} a:b:{a=1|b=1} b:*:{a=1|b=3}"
STATIONARY = 'with start="stationary"'


class Case(NamedTuple):
    source: str
    blank: dict


CASES = {
    "channels, zeros": Case(
        f"{{ {STICKY} a -> y: gamma(mean=1, sd=0.5, zero=0.2), z: vonmises(0, 3)"
        " b -> y: gamma(mean=6, sd=2, zero=0.1), z: vonmises(2, 3) }",
        {"emit": {"y": "gamma", "z": "vonmises"}},
    ),
    "lags, shared, stationary": Case(
        f'{STATIONARY}, shared=["variance"] {{ {STICKY}'
        " a -> y: normal(0.3*y[-1], 1) b -> y: normal(5 + 0.2*y[-1], 1) }",
        {"emit": "normal", "lags": 1, "shared": ["variance"], "start": "stationary"},
    ),
    "regress, inputs": Case(
        f"{{ {DRIVEN} a -> y: poisson(exp(-199.5 + 0.1*year))"
        " b -> y: poisson(exp(103 - 0.05*year)) }",
        {"emit": "poisson", "regress": ["year"], "inputs": ["year"]},
    ),
    "mixture, stays": Case(
        "{ a:{b=1} b:{a=1}"
        " a -> y: mix(0.5: normal(-5, 1), 0.5: normal(0, 1)) for {1=1|2=2|3=1}"
        " b -> y: mix(0.6: normal(6, 1), 0.4: normal(11, 1)) for 1 + poisson(2) }",
        {"emit": "normal", "components": 2, "stay": "poisson"},
    ),
    "order, unknown": Case(
        f'with unknown="?" {{ p{{"p"}} q{{"q"}} r{{"r"}} other{{"?"}} {PAIRS}'
        " a -> {p=18|q=1|r=1|other=0.1} b -> {p=1|q=9|r=9|other=0.1} }",
        {"order": 2, "unknown": "?"},
    ),
    "text inputs, symbol channel, unknown": Case(
        'with unknown="?", levels={site: ["hill", "vale"]} { p{"p"} q{"q"} other{"?"}'
        ' a:{a=1|b=exp(-2 + 1*(site == "vale"))} b:{a=1|b=3}'
        " a -> y: lognormal(meanlog=0, sdlog=0.4), kind: {p=9|q=1|other=0.1}"
        " b -> y: lognormal(meanlog=2, sdlog=0.4), kind: {p=1|q=9|other=0.1} }",
        {"emit": {"y": "lognormal", "kind": "symbols"}, "inputs": ["site"], "unknown": "?"},
    ),
    "stays, lags, regress, stationary": Case(
        f"{STATIONARY} {{ a:{{b=1}} b:{{a=1}}"
        " a -> y: normal(-400 + 0.2*year + 0.2*y[-1], 1) for {2=1|3=1|4=1}"
        " b -> y: normal(8 + 0.1*y[-1], 1) for {1=1|3=2} }",
        {"emit": "normal", "regress": ["year"], "lags": 1, "stay": 4, "start": "stationary"},
    ),
    "order, stationary, beta": Case(
        f"{STATIONARY} {{ {PAIRS.removeprefix(':{a=1|b=1}')}"
        " a -> y: beta(mean=0.2, concentration=20) b -> y: beta(mean=0.7, concentration=20) }",
        {"emit": "beta", "order": 2, "start": "stationary"},
    ),
    "inputs, stays, three states": Case(
        "{ a:{b=1|c=exp(-600 + 0.3*year)} b:{a=1|c=1} c:{a=1|b=1}"
        " a -> y: normal(0, 1) for {1=1|2=1} b -> y: normal(6, 1) for {1=1|3=1}"
        " c -> y: normal(12, 1) for {2=1|3=1} }",
        {"states": 3, "emit": "normal", "inputs": ["year"], "stay": 3},
    ),
    "inputs, order, trials": Case(
        f"{{ :{{a=1|b=1}} {DRIVEN} a:a:{{a=1|b=exp(-602 + 0.3*year)}} a:b:{{a=1|b=2}}"
        " b:*:{a=1|b=2} a -> y: binomial(trials=played, chance=0.2)"
        " b -> y: binomial(trials=played, chance=0.8) }",
        {"emit": "binomial", "trials": "played", "inputs": ["year"], "order": 2},
    ),
    "student, negbinomial, shared": Case(
        f'with shared=["df"] {{ {STICKY}'
        " a -> y: student(0, scale=1, df=5), z: negbinomial(mean=2, size=3)"
        " b -> y: student(7, scale=1, df=5), z: negbinomial(mean=9, size=3) }",
        {"emit": {"y": "student", "z": "negbinomial"}, "shared": ["df"]},
    ),
    "mixture, zeros, regress": Case(
        f"{{ {STICKY} a -> y: exponential(mean=exp(-200 + 0.1*year), zero=0.2),"
        " z: mix(0.5: normal(0, 1), 0.5: normal(5, 1))"
        " b -> y: exponential(mean=exp(3), zero=0.1),"
        " z: mix(0.5: normal(12, 1), 0.5: normal(17, 1)) }",
        {"emit": {"y": "exponential", "z": "normal"}, "regress": {"y": ["year"]}}
        | {"components": {"z": 2}},
    ),
}
STEPS, SEQUENCES = 40, 4
INPUTS = ("year", "site", "played")
QUICKLY = {"seed": 1, "restarts": 2, "iterations": 8}


class Study:
    """A declared model, its unfitted twin, and sequences drawn from the first."""

    def __init__(self, name):
        source, blank = CASES[name]
        self.model = mmm.parse(f"hmm h {source}")
        self.blank = mmm.hmm(**({"states": 2} | blank))
        self.options, self.given = blank, [name for name in INPUTS if name in source]
        drawn = [self.drawn(STEPS, seed) for seed in range(SEQUENCES)]
        self.data, self.states = ([each[at] for each in drawn] for at in (0, 1))
        self.one = self.data[0]

    def inputs(self, steps, seed=0):
        rng = np.random.default_rng(seed)
        columns = {
            "year": rng.normal(2000, 3, steps).round(1).tolist(),
            "site": rng.choice(["hill", "vale"], steps).tolist(),
            "played": rng.integers(8, 14, steps).tolist(),
        }
        return mmm.table(**{name: columns[name] for name in self.given}) if self.given else None

    def drawn(self, steps, seed):
        inputs = self.inputs(steps, seed)
        values, states = mmm.sample(self.model, steps, seed=seed, inputs=inputs, states=True)
        return values if isinstance(values, Table) else list(values), list(states)

    def emptied(self, sequence, rows):
        def gapped(column):
            return [None if at in rows else value for at, value in enumerate(column)]

        if isinstance(sequence, list):
            return gapped(sequence)
        return mmm.table(
            **{
                name: list(column) if name in INPUTS else gapped(column)
                for name, column in columns_of(sequence).items()
            }
        )


def columns_of(table):
    return {name: list(table[name]) for name in mmm.columns(table)}


def rows_of(sequence):
    if isinstance(sequence, list):
        return sequence
    columns = columns_of(sequence)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def total(model, data, **options):
    score = float(np.sum(mmm.score(model, data, **options)))
    assert np.isfinite(score)
    return score


@cache
def study_of(name):
    return Study(name)


@cache
def fitted(study):
    return mmm.fit(study.blank, study.data, seed=1, restarts=3, tolerance=1e-3)


CELLS = []


def cell(check):
    CELLS.append(check)
    return check


@cell
def a_fit_is_about_as_good_as_the_truth(s, folder):
    assert total(fitted(s), s.data) > total(s.model, s.data) - 3
    assert np.diff(fitted(s).training.history).min(initial=0) > -1e-6


def test_warm_up_starts_are_counted():
    study = study_of("regress, inputs")
    training = mmm.fit(study.blank, study.data, seed=1, iterations=5).training
    assert training.agreed <= training.starts >= 10


@cell
def sequences_are_scored_apart(s, folder):
    assert total(s.model, s.data) == pytest.approx(sum(total(s.model, one) for one in s.data))


@cell
def missing_values(s, folder):
    tail = s.emptied(s.one, range(30, STEPS))
    assert total(s.model, tail) == pytest.approx(total(s.model, s.one[:30]))
    gapped = [s.emptied(one, {0, 7, 8, 39}) for one in s.data]
    total(mmm.fit(s.blank, gapped, **QUICKLY), gapped)
    assert np.allclose(np.sum(mmm.posterior(s.model, gapped[0]), axis=1), 1)


@cell
def known_states(s, folder):
    marks = [[state if at == 5 else None for at in range(STEPS)] for state in s.model.states]
    joint = np.array([mmm.score(s.model, s.one, states=mark) for mark in marks])
    chances = np.asarray(mmm.posterior(s.model, s.one))[5]
    assert np.exp(joint - total(s.model, s.one)) == pytest.approx(chances, abs=1e-8)
    taught = mmm.fit(s.blank, s.data, states=s.states, **QUICKLY)
    assert mmm.evaluate(taught, s.data, states=s.states).accuracy > 0.8


@cell
def weights_are_copies(s, folder):
    weighed = mmm.fit(s.model, s.data, weights=[2, 1, 0, 1], iterations=3, smooth=0, seed=1)
    copied = mmm.fit(s.model, [s.data[at] for at in (0, 0, 1, 3)], iterations=3, smooth=0, seed=1)
    assert total(weighed, s.one) == pytest.approx(total(copied, s.one), abs=1e-3)


@cell
def folders(s, folder):
    for at, one in enumerate(s.data):
        mmm.write(mmm.table(y=one) if isinstance(one, list) else one, folder / f"{at}.csv")
    from_files = mmm.fit(s.blank, mmm.read(folder), **QUICKLY)
    in_memory = mmm.fit(s.blank, s.data, **QUICKLY)
    assert total(from_files, mmm.read(folder)) == pytest.approx(total(in_memory, s.data))


@cell
def streams_and_the_filter(s, folder):
    steps = mmm.stream(s.model, seed=3, inputs=s.inputs(12))
    assert len([step for _, step in zip(range(12), steps, strict=False)]) == 12
    online, gapped = s.model.filter(), s.emptied(s.one, {4})
    followed = [list(online.update(row).values()) for row in rows_of(gapped)]
    assert np.allclose(followed, mmm.posterior(s.model, gapped, future=False))
    assert online.log_likelihood == pytest.approx(total(s.model, gapped))


@cell
def next_is_the_first_forecast(s, folder):
    ahead = mmm.forecast(s.model, s.one, 2, inputs=s.inputs(2), seed=1)
    assert np.isfinite(list(columns_of(ahead).values())).all()
    following = mmm.next(s.model, s.one, inputs=s.inputs(2)[:1] if s.given else None)
    if isinstance(s.one, list):
        assert following["p"] == pytest.approx(ahead["p"][0])
    else:
        mean = ahead["y_mean" if "y_mean" in mmm.columns(ahead) else "mean"][0]
        own = following["y"]  # of a count, it is the chance of each
        expected = own["mean"] if "mean" in own else sum(k * chance for k, chance in own.items())
        assert expected == pytest.approx(mean, rel=1e-3)


@cell
def decoding(s, folder):
    best = total(s.model, s.one, states=list(mmm.decode(s.model, s.one)))
    assert total(s.model, s.one, states=s.states[0]) - 1e-9 <= best <= total(s.model, s.one) + 1e-9
    likeliest = np.asarray(mmm.posterior(s.model, s.one)).argmax(axis=1)
    by_step = mmm.decode(s.model, s.one, method="posterior")
    assert list(by_step) == [s.model.states[at] for at in likeliest]


@cell
def the_trellis(s, folder):
    if s.options.keys() & {"stay", "order"}:
        with pytest.raises(MmmError, match="trellis"):
            mmm.trellis(s.model, s.one)
        return
    found = mmm.trellis(s.model, s.one[:8])
    assert np.log(np.sum(found.alpha[-1])) == pytest.approx(total(s.model, s.one[:8]))
    assert np.allclose(np.sum(found.pairs, axis=2), mmm.posterior(s.model, s.one[:8])[:-1])


@cell
def comparing(s, folder):
    table = mmm.compare([s.model, fitted(s)], s.data, folds=2, seed=1)
    assert np.isfinite([list(table[name]) for name in ("held_out", "bic")]).all()


@cell
def classifying(s, folder):
    classes = mmm.fit(mmm.classify(s.blank), s.data, labels=list("uuvv"), **QUICKLY)
    assert set(mmm.predict(classes, s.data)) <= {"u", "v"}
    assert mmm.predict(mmm.parse(mmm.source(classes)), s.data) == mmm.predict(classes, s.data)


@cell
def clustering(s, folder):
    kinds = mmm.fit(mmm.cluster(s.blank, 2), s.data, seed=1, restarts=1, iterations=1)
    each = [share * np.exp(total(kinds.models[k], s.one)) for k, share in kinds.shares.items()]
    assert total(kinds, [s.one]) == pytest.approx(np.log(sum(each)))
    assert len(mmm.sample(kinds, 5, seed=1, inputs=s.inputs(5))) == 5
    assert len(mmm.forecast(kinds, s.one, 1, inputs=s.inputs(1))) == 1
    assert mmm.next(kinds, s.one, inputs=s.inputs(1))


@cell
def summaries(s, folder):
    table = mmm.summary(fitted(s), s.data)
    for row in rows_of(table):
        assert np.isfinite(row["estimate"])
        assert row["note"] or row["low"] <= row["estimate"] <= row["high"], row


@cell
def bootstrap(s, folder):
    table = mmm.summary(fitted(s), s.data, method="bootstrap", count=20, seed=1)
    for row in rows_of(table):
        assert row["note"] or row["low"] <= row["high"], row


@cell
def residuals_are_standard(s, folder):
    found = mmm.residuals(s.model, s.drawn(400, 9)[0], seed=1)
    for own in found.values() if hasattr(found, "keys") else [found]:
        own = np.array(own, float)[s.options.get("lags", 0) :]
        assert abs(own.mean()) < 0.2
        assert abs(own.std() - 1) < 0.15


@cell
def printing_and_saving(s, folder):
    for model in (s.model, fitted(s)):
        score = total(model, s.data)
        assert total(mmm.parse(mmm.source(model)), s.data) == pytest.approx(score)
        assert total(mmm.parse(repr(model)), s.data) == pytest.approx(score, abs=0.1)
        for name in ("m.npz", "m.mmm"):
            mmm.save(model, folder / name)
            assert total(mmm.load(folder / name), s.data) == pytest.approx(score)


@cell
def pictures(s, folder):
    assert mmm.plot(s.model).axes
    assert mmm.plot(s.model, data=s.one).axes


@cell
def pictures_of_answers(s, folder):
    assert mmm.plot(mmm.summary(s.model)).axes
    assert mmm.plot(mmm.forecast(s.model, s.one, 2, inputs=s.inputs(2), seed=1)).axes
    assert mmm.plot(mmm.residuals(s.model, s.data, seed=1)).axes
    assert mmm.plot(s.model, data=s.data, kind="density").axes
    if "inputs" in s.options:
        assert mmm.plot(s.model, data=s.data, kind="inputs").axes
    else:
        with pytest.raises(MmmError, match="needs moves that depend on inputs"):
            mmm.plot(s.model, data=s.data, kind="inputs")


@cell
def worker_processes(s, folder):
    alone = mmm.fit(s.blank, s.data, **QUICKLY)
    with pytest.MonkeyPatch.context() as patch, joblib.parallel_config("loky", n_jobs=2):
        patch.setattr(workers, "WORTH_SPREADING", 0.0)  # so that even this small fit is sent out
        patch.setattr(shards, "_SECONDS_PER_SHARD", 1e-9)
        patch.setattr(shards, "_MOST_SHARDS", 2)
        patch.setattr(em, "_SHORTEST_STEP", 0.0)
        spread = mmm.fit(s.blank, s.data, **QUICKLY)
    assert total(spread, s.data) == pytest.approx(total(alone, s.data))


# The slowest checks take every other model.
HALVES = {pictures: 0, bootstrap: 0, pictures_of_answers: 1}


@pytest.mark.parametrize(
    ("name", "check"),
    [
        pytest.param(name, check, id=f"{name}: {check.__name__}")
        for at, name in enumerate(CASES)
        for check in CELLS
        if HALVES.get(check, at % 2) == at % 2
    ],
)
def test_combination(name, check, tmp_path):
    check(study_of(name), tmp_path)
