"""The quick curvature of a chain in continuous time agrees with plain differences."""

import pytest

import mmmlang as mmm
from mmmlang.models.rates.likelihood import RatesLikelihood


def test_errors_agree_with_a_difference_for_each_parameter(monkeypatch):
    truth = mmm.parse(
        "rates r with exact=[1, 2, 3] { [1 2 3]"
        " 1:{2=0.4*exp(0.5*x) | 3=0.1} 2:{1=0.3 | 3=0.3*exp(-0.4*x + 0.2*z)} }"
    )
    lives = [mmm.sample(truth, 6, inputs={"x": at % 3, "z": at % 2}, seed=at) for at in range(90)]
    model = mmm.fit(truth, lives)
    quick = list(mmm.summary(model, lives).error)
    assert len(quick) == 9  # four rates, three effects and two stays
    monkeypatch.setattr(RatesLikelihood, "information", lambda self, weights: None)
    assert quick == pytest.approx(list(mmm.summary(model, lives).error), rel=0.01)
    assert sum(error is not None for error in quick) >= 5
