"""Clusters of hidden models forecast as one model that has all their states, and never crosses."""

import numpy as np
import pytest

import mmmlang as mmm
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.classifier import CLUSTERS, ClassifierIR
from mmmlang.models.kinds import model_of

CASES = {
    "numbers": ("normal(0, 1)", "normal(2, 4)", [1.0, 0.5], None),
    "counts": ("poisson(2)", "poisson(6)", [3, 4], None),
    "angles": ("vonmises(3, 2)", "vonmises(-2, 1)", [-3.0], None),
    "vectors": ("normal([0, 1], [1, 1])", "normal([2, 0], [1, 3])", np.ones((2, 2)), None),
    "covariances": (
        "normal([0, 1], [[1, 0.5], [0.5, 1]])",
        "normal([2, 0], [[1, 0], [0, 3]])",
        np.ones((2, 2)),
        None,
    ),
    "channels and inputs": (
        "y: normal(1*x, 1), k: poisson(1)",
        "y: normal(2 - 1*x, 1), k: poisson(3)",
        mmm.table(y=[1.0], k=[2], x=[1.0]),
        {"x": 4},
    ),
    "lags": ("normal(0.5*value[-1], 1)", "normal(2 + 0.1*value[-1], 1)", [1.0, 1.5], None),
}


def numbers_in(answer):
    if not hasattr(answer, "keys"):
        return np.ravel(answer).tolist()
    return [number for key in list(answer)[:8] for number in numbers_in(answer[key])]


@pytest.mark.parametrize("name", CASES)
def test_next_and_forecast_mix_the_clusters(name):
    one, other, history, inputs = CASES[name]
    models = tuple(mmm.parse(f"hmm h {{ a:{{a=1}} a -> {own} }}").ir for own in (one, other))
    kinds = model_of(ClassifierIR(Alphabet((0, 1)), models, CLUSTERS, (0.75, 0.25)))
    whole = mmm.parse(f"hmm h {{ :{{a=3|b=1}} a:{{a=1}} b:{{b=1}} a -> {one} b -> {other} }}")
    found, expected = (numbers_in(mmm.next(m, history, inputs=inputs)) for m in (kinds, whole))
    assert found == pytest.approx(expected)
    found, expected = (mmm.forecast(m, history, 2, inputs=inputs) for m in (kinds, whole))
    for column in mmm.columns(expected):
        assert found[column][0] == pytest.approx(expected[column][0])
        assert found[column][1] == pytest.approx(expected[column][1], abs=0.1)


def test_a_sample_of_no_steps_with_inputs():
    model = mmm.parse("hmm h { a:{a=1} a -> y: poisson(exp(1*x)) }")
    assert len(mmm.sample(model, 0, inputs={"x": 1})) == 0


@pytest.mark.parametrize("history", [[1], {"state": 1}, mmm.table(time=[0], state=[1])])
def test_clusters_in_continuous_time_look_ahead(history):
    models = tuple(mmm.parse(f"rates r {{ [1 2] 1:{{2={rate}}} }}").ir for rate in (1, 3))
    kinds = model_of(ClassifierIR(Alphabet((0, 1)), models, CLUSTERS, (0.75, 0.25)))
    staying = pytest.approx(0.75 * np.exp(-1) + 0.25 * np.exp(-3))
    assert mmm.next(kinds, history, time=1)[1] == staying
    assert mmm.forecast(kinds, history, 1)["1"][0] == staying
