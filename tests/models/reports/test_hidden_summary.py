"""`summary` of hidden models and clusters: gradients, closed forms, and published figures."""

import joblib
import numpy as np
import pytest

import mmmlang as mmm
from mmmlang.ir.alphabet import Alphabet
from mmmlang.models.reports.bootstrap import matching, renamed
from mmmlang.models.reports.coordinates import Coordinates, Layout
from mmmlang.models.reports.likelihood import Study, likelihood_of
from mmmlang.verbs.classifying import cluster

MOVES = ":{low=1|high=2} low:{low=9|high=1} high:{low=2|high=8}"


def hidden(low, high, moves=MOVES, options=""):
    return mmm.parse(f"hmm h {options} {{ {moves}\n low -> {low}\n high -> {high} }}")


def rows(table):
    return {row["parameter"]: row for row in table}


MODELS = {
    "symbols": lambda: hidden("{a=3|b=1}", "{a=1|b=5}", f"[a b] {MOVES}"),
    "counts": lambda: hidden("poisson(1)", "poisson(6)"),
    "diagonal": lambda: hidden("normal([0, 1], [1, 4])", "normal([3, 0], [2, 1])"),
    "full": lambda: hidden(
        "normal([0, 1], [[1, 1], [1, 4]])", "normal([3, 0], [[1, 0.2], [0.2, 1]])"
    ),
    "shared": lambda: hidden("normal(0, 2)", "normal(3, 2)", options='with shared=["variance"]'),
    "channels": lambda: hidden(
        "size: gamma(mean=1, sd=1, zero=0.3), turn: vonmises(3, 2)",
        "size: gamma(mean=6, sd=2, zero=0.1), turn: vonmises(0, 1)",
    ),
    "mixture": lambda: hidden(
        "mix(0.7: normal(0, 1), 0.3: normal(2, 3))", "mix(0.5: normal(5, 1), 0.5: normal(8, 1))"
    ),
    "stationary": lambda: hidden(
        "normal(0, 1)", "normal(3, 1)", MOVES.partition(" ")[2], 'with start="stationary"'
    ),
    "stays": lambda: hidden(
        "normal(0, 1) for 1 + poisson(3)", "normal(3, 1) for {1=1|3=2}", "low:{high=1} high:{low=1}"
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_the_gradient_is_the_slope_of_the_score(name):
    model, weights = MODELS[name](), np.array([1.0, 0.0, 2.5])
    data = model.sample(40, count=3, seed=1)
    if name in ("diagonal", "full"):
        data[0, :5, 0] = data[2, 3:9, 1] = data[0, 4, 1] = np.nan
    likelihood = likelihood_of(model, Study(data))
    coordinates = Coordinates(Layout(likelihood.blocks))
    expected = [
        (likelihood.scores(coordinates.after(move)) - likelihood.scores(coordinates.after(-move)))
        @ weights
        / 2e-6
        for move in 1e-6 * np.eye(len(coordinates))
    ]
    found = coordinates.slopes(likelihood.gradient(likelihood.values, weights))
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)
    assert len(coordinates) == model.parameters


@pytest.mark.parametrize(("scale", "origin"), [(1, 0), (1e-6, 0), (1e5, 1e9)])
def test_states_that_are_far_apart_have_textbook_errors(scale, origin):
    data, path = hidden("normal(0, 1)", "normal(50, 4)").sample(900, states=True, seed=2)
    data = data * scale + origin
    table, low = rows(mmm.hmm(2, "normal").fit(data, seed=1).summary(data)), data[path == "low"]
    assert table["0: mean"].error == pytest.approx(low.std() / len(low) ** 0.5, rel=0.01)
    assert table["0: sd"].error == pytest.approx(low.std() / (2 * len(low)) ** 0.5, rel=0.01)
    counted = rows(mmm.chain().fit(path).summary(path))
    assert table["0 -> 1"].error == pytest.approx(counted["low -> high"].error, rel=0.01)
    assert table["long run 0"].error == pytest.approx(counted["long run low"].error, rel=0.01)
    assert (table["start -> 0"].note, table["start -> 1"].error) == ("at boundary", None)


@pytest.mark.parametrize("seed", range(6))
def test_two_states_cannot_be_told_from_coin_tosses(seed):
    data = np.random.default_rng(seed).choice(["a", "b"], (300, 1)).tolist()
    data = mmm.sequences(data)
    table = rows(mmm.hmm(2).fit(data, seed=1).summary(data))
    assert {row.error for row in table.values()} == {None}
    assert table["0 -> 1"].note == "not identified"


def test_what_was_held_has_no_error():
    model = MODELS["counts"]()
    data = model.sample(300, seed=4)
    table = rows(model.fit(data, fixed="transitions").summary(data, fixed="transitions"))
    assert [table[name].note for name in ("low -> high", "stay in low")] == ["fixed", "fixed"]
    assert table["high: rate"].error > 0


def test_weights_count_as_copies():
    data = list(MODELS["counts"]().sample(60, count=3, seed=5))
    copies = [data[0], data[0], data[0], data[2]]
    model = mmm.hmm(2, "poisson").fit(mmm.sequences(copies), seed=1)
    weighted = rows(model.summary(mmm.sequences(data), weights=[3, 0, 1]))
    assert weighted["1: rate"].error == pytest.approx(
        rows(model.summary(mmm.sequences(copies)))["1: rate"].error
    )


@pytest.mark.parametrize("name", ["counts", "channels", "stays"])
def test_the_bootstrap_agrees_with_the_curvature(name):
    data = (truth := MODELS[name]()).sample(500, seed=6)
    model = truth.fit(data)
    pairs = zip(
        model.summary(data), model.summary(data, method="bootstrap", count=60, seed=1), strict=True
    )
    ratios = [simulated.error / row.error for row, simulated in pairs if row.error]
    assert len(ratios) > 3 and 0.7 < min(ratios) <= max(ratios) < 1.4


def test_clusters_that_are_far_apart_are_their_own_chains():
    kinds = [mmm.parse(f"[a b] a:{{a={n}|b=3}} b:{{a=3|b={n}}}") for n in (30, 1)]
    data = [*kinds[0].sample(80, count=30, seed=7), *kinds[1].sample(80, count=10, seed=8)]
    model = cluster(mmm.chain(), 2).fit(data, seed=1)
    table, first = rows(model.summary(data)), model.labels[0]
    alone = rows(mmm.chain().fit(data[:30]).summary(data[:30]))["a -> b"]
    assert table[f"{first}: a -> b"].error == pytest.approx(alone.error, rel=0.02)
    assert table[f"share of {first}"].error == pytest.approx((0.75 * 0.25 / 40) ** 0.5, rel=0.02)
    simulated = rows(model.summary(data, method="bootstrap", count=40, seed=1))
    assert simulated[f"{first}: a -> b"].error == pytest.approx(alone.error, rel=0.35)


def study(folder, name, by=None):
    table = mmm.read(folder / "studies" / f"{name}.csv")
    return mmm.group(table, by) if by else table


def assert_errors(table, published):
    """Each published pair of an estimate and its error is some row's."""
    for estimate, error in published:
        near = [row for row in table if row.error and abs(abs(row.estimate) - estimate) < error / 5]
        assert any(row.error == pytest.approx(error, rel=0.05) for row in near), (estimate, near)


def test_speed(shared_data):
    data = study(shared_data, "speed", "series")
    model = mmm.hmm(2, {"rt": "normal", "corr": "symbols"}).fit(data, seed=1)
    published = [(5.5205, 0.0170), (6.3918, 0.0160), (0.1012, 0.0238), (0.0836, 0.0179)]
    assert_errors(model.summary(data), published)


def test_speed_with_inputs(shared_data):
    data = [own + {"before": [0, *own.Pacc[:-1]]} for own in study(shared_data, "speed", "series")]
    model = mmm.hmm(2, {"rt": "normal", "corr": "symbols"}, inputs=["before"]).fit(data, seed=1)
    assert_errors(model.summary(data), [(9.12, 2.62), (15.81, 3.16)])


def test_elk(shared_data):
    data = study(shared_data, "elk", "ID")
    table = rows(mmm.hmm(2, {"step": "gamma", "angle": "vonmises"}).fit(data, seed=1).summary(data))
    found = [table[f"{state}: step.mean"][end] for state in (0, 1) for end in ("low", "high")]
    assert found == pytest.approx([0.322, 0.433, 2.537, 4.157], rel=0.01)


@pytest.mark.parametrize(
    ("lags", "published"),
    [({}, [(3.709, 0.177), (9.557, 0.300)]), ({"lags": 1}, [(0.763, 0.034), (1.061, 0.019)])],
)
def test_fedfunds(shared_data, lags, published):
    data = study(shared_data, "fedfunds").fedfunds
    model = mmm.hmm(2, "normal", shared=["variance"], start="stationary", **lags).fit(data, seed=1)
    assert_errors(model.summary(data), published)


def test_the_bootstrap_is_the_same_on_any_workers():
    model = MODELS["counts"]().fit(data := MODELS["counts"]().sample(11_000, seed=9))
    tables = []
    for workers in (1, 2):
        with joblib.parallel_config("threading", n_jobs=workers):
            tables.append(model.summary(data, method="bootstrap", count=20, seed=1))
    assert tables[0]["estimate"].tolist() == tables[1]["estimate"].tolist()
    assert tables[0].high.tolist() == pytest.approx(tables[1].high.tolist())


def test_states_are_matched_by_the_steps_that_they_share():
    overlap = np.array([[1, 0, 9], [8, 2, 0], [3, 7, 0]])
    assert renamed(Alphabet(("a", "b", "c")), matching(overlap)).names == ("c", "a", "b")


def test_tails_that_may_be_normal_have_no_number_of_degrees_of_freedom():
    data = np.random.default_rng(2).standard_t(40, 400)
    assert rows(mmm.hmm(1, "student").fit(data).summary(data))["0: df"].error is None


def test_a_vector_is_named_by_its_columns():
    data = mmm.table(height=[1.0, 2, 4, 3], weight=[2.0, 1, 5, 9])
    table = rows(mmm.hmm(1, "normal", covariance="full").fit(data).summary())
    assert table["0: mean of weight"].estimate == pytest.approx(4.25)
    assert "0: covariance of height and weight" in table
