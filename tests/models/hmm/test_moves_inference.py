"""Inputs, stays, longer memories and stationary starts, against a sum over every path."""

import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from moves_oracle import KINDS, XS, YS, RandomMoves, each_kind, table
from numpy.testing import assert_allclose
from scipy import stats

import mmmlang as mmm
from mmmlang.runtime.execution import jit


def numbers_of(path):
    return [int(name[1:]) for name in path]


def assert_agrees(oracle, ys, xs):
    model, data = mmm.parse(oracle.source), table(ys, xs)
    paths, chances = oracle.joints(ys, xs)
    assert model.score(data) == pytest.approx(math.log(chances.sum()), abs=1e-9)
    assert_allclose(model.posterior(data), oracle.posteriors(ys, xs), atol=1e-9)
    best = model.decode(data, paths=4)
    wanted = np.sort(chances[chances > 0])[::-1][:4]
    assert_allclose(np.exp(list(best.log_joint)), wanted, rtol=1e-8)
    by_path = dict(zip(map(tuple, paths.tolist()), chances, strict=True))
    found = [model.decode(data), *best.path]
    assert_allclose([by_path[tuple(numbers_of(own))] for own in found], [wanted[0], *wanted])


@each_kind
@pytest.mark.parametrize("patience", [math.inf, -1.0], ids=["python", "compiled"])
def test_scores_posteriors_and_paths(kind, patience, monkeypatch):
    monkeypatch.setattr(jit, "PATIENCE", patience)
    monkeypatch.setattr(jit, "PATIENCE_ONCE_STARTED", patience)
    assert_agrees(RandomMoves(1, **kind), YS, XS)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.integers(0, 10**6),
    st.sampled_from(KINDS),
    st.lists(st.tuples(st.sampled_from("ab"), st.floats(-3, 3)), min_size=1, max_size=4),
)
def test_random_models(seed, kind, steps):
    assert_agrees(RandomMoves(seed, **kind), *map(list, zip(*steps, strict=True)))


@each_kind
def test_filters_and_forecasts(kind):
    oracle = RandomMoves(2, **kind)
    model = mmm.parse(oracle.source)
    filtered = [oracle.posteriors(YS[:n], XS[:n])[-1] for n in range(1, 6)]
    assert_allclose(model.posterior(table(), future=False), filtered, atol=1e-9)
    online = model.filter()
    for y, x, wanted in zip(YS, XS, filtered, strict=True):
        assert_allclose(list(online.update({"y": y, "x": x}).values()), wanted, atol=1e-9)
    assert online.log_likelihood == pytest.approx(model.score(table()))
    inputs = {"x": 0.4} if model.inputs else None
    wanted = oracle.posteriors([*YS, None], [*XS, 0.4])[-1] @ oracle.emissions
    for forecast in (online.next(inputs), model.next(table(), inputs=inputs)):
        assert_allclose([forecast.y.a, forecast.y.b], wanted, atol=1e-9)
    ahead = [oracle.posteriors([*YS[:n], None], XS[: n + 1])[-1] for n in range(5)]
    assert_allclose(model.inference(model.encoder.encode(table())[0]).forecasts(), ahead, atol=1e-9)


@each_kind
def test_many_sequences_and_known_states(kind):
    oracle = RandomMoves(3, **kind)
    model, lengths = mmm.parse(oracle.source), (5, 1, 3)
    wanted = sum(math.log(oracle.joints(YS[:n], XS[:n])[1].sum()) for n in lengths)
    assert model.score([table(YS[:n], XS[:n]) for n in lengths]) == pytest.approx(wanted)
    paths, chances = oracle.joints(YS, XS)
    known = [None, None, "s1", None, None]
    wanted = math.log(chances[paths[:, 2] == 1].sum())
    assert model.score(table(), states=known) == pytest.approx(wanted)


@each_kind
@pytest.mark.parametrize("seen", [0, 2])
def test_samples_have_the_chance_of_their_paths(kind, seen):
    oracle = RandomMoves(4, **kind)
    model, xs = mmm.parse(oracle.source), XS[: seen + 3]
    inputs = mmm.table({"x": xs[seen:]}) if model.inputs else None
    after = table(YS[:seen], xs[:seen]) if seen else None
    _, drawn = model.sample(3, count=1500, states=True, inputs=inputs, after=after, seed=1)
    counts = Counter(tuple(numbers_of(own)) for own in drawn)
    paths, chances = oracle.joints(YS[:seen] + [None] * 3, xs)
    wanted = np.bincount(paths[:, seen:] @ [9, 3, 1], chances) * 1500 / chances.sum()
    found = np.array([counts[tuple(own)] for own in paths[:27, seen:].tolist()])
    assert not found[wanted == 0].any()
    assert stats.chisquare(found[wanted > 0], wanted[wanted > 0]).pvalue > 1e-4


def test_the_trellis_of_moves_with_inputs():
    oracle = RandomMoves(5, inputs=True)
    trellis = mmm.parse(oracle.source).trellis(table())
    chances = oracle.joints(YS, XS)[1]
    assert_allclose(trellis.alpha * trellis.beta, oracle.posteriors(YS, XS) * chances.sum())
    assert_allclose(trellis.pairs.sum(axis=1), oracle.posteriors(YS, XS)[1:])
    assert trellis.best_path() == oracle.joints(YS, XS)[0][chances.argmax()].tolist()
    assert trellis.delta[-1].max() == pytest.approx(chances.max())


def test_a_stay_far_longer_than_expected_is_scored_exactly():
    model = mmm.parse("hmm h { [a b] :{x=1} x -> {a=1} for 1 + poisson(0.5) y -> {b=1} for 1 }")
    assert model.score("a" * 300 + "b") == pytest.approx(stats.poisson.logpmf(299, 0.5))
    assert list(model.decode("a" * 300 + "b")) == ["x"] * 300 + ["y"]
    assert model.score("abb") == -math.inf
    with pytest.raises(mmm.MmmError, match="impossible under this model at step 3"):
        model.decode("abb")


def test_a_path_that_falls_far_behind_can_still_win():
    model = mmm.parse("hmm h { x -> normal(0, 1) for 2  y -> normal(50, 1) for 2 }")
    data = [50.0, 50, 0, 0] + [0, 0, 50, 50] * 3 + [50, 50, 0, 0]
    wanted = math.log(0.5) + stats.norm.logpdf(data, [0, 0, 50, 50] * 5).sum()
    assert model.score(data) == pytest.approx(wanted)
    assert_allclose(np.asarray(model.posterior(data))[:, 0], [1, 1, 0, 0] * 5)


@pytest.mark.parametrize("kind", [own for own in KINDS if "inputs" not in own], ids=str)
def test_the_long_run_and_pins(kind):
    oracle = RandomMoves(6, **kind)
    model = mmm.parse(oracle.source.replace("y: ", ""))
    late = np.asarray(model.posterior([None] * 400, future=False))[-120:].mean(axis=0)
    assert_allclose(list(model.stationary().values()), late, atol=1e-4)
    _, drawn = model.sample(4, count=3000, pin={3: "a"}, after=["b"], states=True, seed=1)
    wanted = oracle.posteriors(["b", None, None, None, "a"], XS)[1:]
    found = [np.bincount(numbers_of(own), minlength=3) / 3000 for own in np.array(drawn).T]
    assert_allclose(found, wanted, atol=0.035)
