"""Channels, inputs and earlier steps through every verb."""

import itertools

import numpy as np
import pandas as pd
import pytest
from emission_models import numbers_of, planted

import mmmlang as mmm
from mmmlang.data import folders
from mmmlang.models.hmm.parameters import ParameterVector

WALK = planted(
    "step: gamma(mean=0.4, sd=0.4, zero=0.1), angle: vonmises(3, 1), place: {wood=4|field=1}",
    "step: gamma(mean=4, sd=2, zero=0.01), angle: vonmises(0, 3), place: {wood=1|field=4}",
    symbols="[wood field]",
)
PRICES = planted(
    '"net price": normal(1 + 0.5*"net price"[-1] + 2*(day == "sun"), 1), '
    "sold: poisson(exp(1 + ads))",
    '"net price": mix(1: normal(9, 1), 1: normal(14 - 0.3*"net price"[-1], 1)), sold: poisson(9)',
    heading='with levels={day: ["mon", "sun"]}',
)
INPUTS = mmm.table({"day": ["mon", "sun", "mon"] * 200, "ads": np.linspace(-1, 1, 600)})
MODELS = {
    "walk": (WALK, None, mmm.hmm(2, {"step": "gamma", "angle": "vonmises", "place": "symbols"})),
    "prices": (
        PRICES,
        INPUTS,
        mmm.hmm(
            2,
            {"net price": "normal", "sold": "poisson"},
            regress={"net price": ["day"], "sold": ["ads"]},
            lags={"net price": 1},
            components={"net price": 2},
        ),
    ),
}
each_model = pytest.mark.parametrize(("truth", "inputs", "unfitted"), MODELS.values(), ids=MODELS)


@each_model
def test_printing_saving_and_plotting(truth, inputs, unfitted, tmp_path):
    data = truth.sample(200, inputs=inputs, seed=1)
    learned = unfitted.fit(data, seed=1, restarts=2, iterations=20)
    for model in (truth, learned):
        assert mmm.parse(str(model)) == model
        assert mmm.parse(repr(model)).score(data) == pytest.approx(model.score(data), abs=0.05)
        for name in ("model.mmm", "model.npz"):
            model.save(tmp_path / name)
            assert mmm.load(tmp_path / name) == model
        vector = ParameterVector(model)
        assert vector.model_at(vector.values).score(data) == pytest.approx(model.score(data))
    assert learned.columns[1] in learned.title()
    for options in ({}, {"data": data}):
        learned.plot(tmp_path / "picture.svg", **options)
        assert learned.columns[0] in (tmp_path / "picture.svg").read_text("utf-8")


@each_model
def test_any_container_and_any_order_of_columns(truth, inputs, unfitted):
    tables = truth.sample(30, inputs=inputs, count=3, seed=1)
    expected = [truth.score(own) for own in tables]
    frames = [own.to_pandas().assign(id=at, other="x") for at, own in enumerate(tables)]
    long = pd.concat(frames).iloc[:, ::-1]
    for data in (
        tables,
        frames,
        long.groupby("id"),
        mmm.group(long, "id"),
        list(map(list, tables)),
    ):
        assert truth.score(data, each=True) == pytest.approx(expected)
    assert truth.score(tables[0].as_dict()) == pytest.approx(expected[0])
    assert truth.score(tables[0], skip=4) == pytest.approx(expected[0] - truth.score(tables[0][:4]))


@each_model
def test_a_folder_in_many_shards(truth, inputs, unfitted, tmp_path, monkeypatch):
    tables = truth.sample(60, inputs=inputs, count=5, seed=1)
    for number, table in enumerate(tables):
        mmm.write(table, tmp_path / f"{number}.csv")
    monkeypatch.setattr(folders, "BATCH", 300)
    whole, sharded = (truth.fit(data, iterations=4) for data in (tables, mmm.read(tmp_path)))
    assert numbers_of(sharded) == pytest.approx(numbers_of(whole), rel=1e-6, abs=1e-9)
    learned = unfitted.fit(mmm.read(tmp_path), seed=1, restarts=3, iterations=40)
    assert learned.score(tables) > truth.score(tables) - 10


@each_model
def test_the_filter_and_next_follow_the_data(truth, inputs, unfitted):
    data, online = truth.sample(12, inputs=inputs, seed=2), truth.filter()
    shares = [list(online.update(row).values()) for row in data]
    assert np.allclose(shares, truth.posterior(data, future=False))
    assert online.log_likelihood == pytest.approx(truth.score(data))
    coming = inputs and inputs[13]
    forecast = truth.next(data, inputs=coming)
    drawn = truth.sample(1, after=data, inputs=coming, count=1500, seed=1)
    name = truth.columns[0]
    assert online.next(coming)[name] == pytest.approx(forecast[name])
    values = np.array([own[name][0] for own in drawn])
    assert abs(values.mean() - forecast[name].mean) < 4 * (forecast[name].variance / 1500) ** 0.5
    assert values.var() == pytest.approx(forecast[name].variance, rel=0.3)


@each_model
def test_a_stream_is_like_a_sample(truth, inputs, unfitted):
    rows, states = zip(
        *itertools.islice(truth.stream(inputs=inputs, seed=1, states=True), 600), strict=True
    )
    data = mmm.table(list(rows))
    assert np.mean(np.asarray(truth.decode(data)) == states) > 0.9
    learned = unfitted.fit(data, states=list(states), seed=1)
    assert (
        0 < learned.score(data, states=list(states)) - truth.score(data, states=list(states)) < 25
    )


def test_a_stream_ends_with_its_inputs_unless_they_are_one_record():
    assert len(PRICES.stream(inputs=INPUTS[0], seed=1)[:700]) == 700
    with pytest.raises(mmm.MmmError, match="used all 600 rows of its inputs"):
        PRICES.stream(inputs=INPUTS)[:601]


def test_pins_by_channel():
    pin = {"step": {1: 0}, "place": [None, "field", "wood"]}
    tables, states = WALK.sample(3, pin=pin, count=2000, states=True, seed=1)
    assert {(own.step[1], *own.place[1:]) for own in tables[:50]} == {(0, "field", "wood")}
    seen = {"step": [None, 0, None], "angle": [None] * 3, "place": pin["place"]}
    assert np.mean(np.asarray(states) == "a", 0) == pytest.approx(
        np.asarray(WALK.posterior(seen))[:, 0], abs=0.04
    )


def test_classes_share_their_zeros_symbols_and_levels():
    rng = np.random.default_rng(0)

    def visit(mean, kind, day, zeros):
        spent = np.append(rng.gamma(4, mean / 4, 30 - zeros), np.zeros(zeros))
        return {"spent": spent, "kind": ["book", kind] * 15, "day": ["mon", day] * 15}

    data = [visit(1, "pen", "sat", 5), visit(9, "ink", "sun", 0)] * 2
    model = mmm.hmm(1, {"spent": "gamma", "kind": "symbols"}, regress="day")
    learned = mmm.classify(model).fit(data, labels=["low", "high"] * 2, seed=1)
    assert list(learned.predict([visit(9, "ink", "sat", 1), visit(1, "pen", "sun", 0)])) == [
        "high",
        "low",
    ]
    assert mmm.parse(str(learned)) == learned


def test_repeated_sequences_count_as_often_as_they_come():
    one, other = {"x": list("aab"), "y": list("ppp")}, {"x": list("b"), "y": list("q")}
    model = mmm.hmm(1, {"x": "symbols", "y": "symbols"})
    learned = model.fit([one] * 5 + [other] * 3, weights=[1] * 7 + [3], smooth=0)
    assert np.ravel(learned.emissions.y) == pytest.approx([0.75, 0.25])


def test_flags_and_numbers_in_two_channels_stay_apart():
    data = {"ok": [True, False, True], "size": [1, 0, 2]}
    learned = mmm.hmm(1, {"ok": "symbols", "size": "symbols"}).fit(data)
    assert mmm.parse(str(learned)) == learned
    assert list(map(type, learned.sample(1)[0].values())) == [bool, int]


def test_emissions_combine_with_every_kind_of_move():
    data = WALK.sample(300, seed=1) + {"x": np.linspace(0, 1, 300)}
    emit = {"step": "gamma", "place": "symbols"}
    for moves in ({"inputs": "x"}, {"stay": "poisson"}, {"order": 2}, {"start": "stationary"}):
        model = mmm.hmm(2, emit, regress="x", lags=1, **moves)
        learned = model.fit(data, seed=1, restarts=2, iterations=10)
        assert mmm.parse(str(learned)) == learned
        assert np.isfinite(learned.score(learned.sample(9, inputs=data, seed=1)))


def test_a_printed_mean_keeps_the_digits_that_its_spread_needs():
    data = 1e6 + np.random.default_rng(0).normal(size=200) / 100
    for model in (mmm.hmm(2, "normal"), mmm.hmm(1, "student"), mmm.hmm(1, lags=1)):
        learned = model.fit(data, seed=1, iterations=20)
        assert mmm.parse(repr(learned)).score(data) == pytest.approx(learned.score(data), abs=0.05)


def test_reaching_a_channels_symbol():
    alone = planted("{wood=4|field=1}", "{wood=1|field=4}", symbols="[wood field]")
    assert WALK.reach("field").steps == pytest.approx(alone.reach("field").steps)


def test_models_with_different_lags_are_compared_on_the_same_steps():
    data = mmm.parse("hmm h { a -> normal(0.6*value[-1], sd=1000) }").sample(200, seed=1)
    ranking = mmm.compare([mmm.hmm(1, "normal", lags=lags) for lags in (0, 1, 4)], data)
    assert len(set(ranking.model)) == 3
    assert list(ranking.best.emissions.means) == ["intercept", "lag1"]
    assert ranking.log_likelihood[1] == pytest.approx(ranking.best.score(data, skip=4))


def test_likelihoods_of_different_things_are_not_ranked():
    data = WALK.sample(100, seed=1)
    with pytest.raises(mmm.MmmError, match="do not emit the same columns"):
        mmm.compare([mmm.hmm(1, {"step": "gamma"}), WALK], data)
    with pytest.raises(mmm.MmmError, match="exact zeros"):
        mmm.compare([mmm.hmm(1, "gamma"), mmm.hmm(1, "normal")], data.step)


@pytest.mark.parametrize("family", ["gamma(mean=5, sd=0.1)", "gamma(mean=5, sd=0.1, zero=0.01)"])
def test_a_narrow_state_gains_nothing_from_rounding(family):
    model = mmm.parse(f"hmm h {{ a -> {family} b -> {family.replace('5', '6')} }}")
    data = [5, 6] * 50
    assert model.score(data) > 0
    assert -1.1 < mmm.compare([model], data).log_likelihood[0] - 100 * np.log(0.5) < 1e-9


def test_a_fold_may_hold_the_only_zero():
    data = np.append(np.random.default_rng(0).gamma(2, size=99), 0)
    ranking = mmm.compare([mmm.hmm(1, "gamma"), mmm.hmm(1, "exponential")], data, folds=3)
    assert np.isfinite(np.asarray(ranking.held_out)).all()
