"""Errors from curvature, on likelihoods whose answers are known in closed form."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmmlang.errors import MmmError
from mmmlang.models.reports.coordinates import Layout
from mmmlang.models.reports.intervals import uncertainty_of
from mmmlang.models.reports.likelihood import Block, Likelihood


class Regression(Likelihood):
    """Least squares with a variance of 1, or counts with a log link."""

    def __init__(self, x, y, estimates, counts=False):
        self.x, self.y, self.are_counts = x, y, counts
        self.blocks = [Block(list("abcd")[: x.shape[1]], np.array(estimates, float), "real")]

    def scores(self, values):
        mean = self.x @ values
        return self.y * mean - np.exp(mean) if self.are_counts else -((self.y - mean) ** 2) / 2

    def gradient(self, values, weights):
        mean = self.x @ values
        return (self.y - (np.exp(mean) if self.are_counts else mean)) @ self.x


def found(likelihood):
    return uncertainty_of(likelihood, Layout(likelihood.blocks), np.ones(len(likelihood.y)), 0.95)


@given(st.integers(-8, 8), st.sampled_from([0, 3, 2e3, 1e5]), st.integers(0, 99))
def test_an_input_may_have_any_scale_and_origin(power, origin, seed):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=200)
    y = 1 + 0.5 * z + rng.normal(size=200)
    slope, level = np.polyfit(z, y, 1)
    x = np.column_stack([np.ones(200), (z + origin) * 10.0**power])
    errors = found(Regression(x, y, [level - slope * origin, slope / 10.0**power])).error
    spread = np.sum((z - z.mean()) ** 2)
    expected = [np.sqrt(1 / 200 + (origin + z.mean()) ** 2 / spread), spread**-0.5 / 10.0**power]
    np.testing.assert_allclose(errors, expected, rtol=1e-2)


def test_a_repeated_column_spoils_only_itself():
    rng = np.random.default_rng(0)
    z, y = rng.normal(size=(2, 300))
    x = np.column_stack([np.ones(300), z, 3 * z])
    result = found(Regression(x, y, np.linalg.lstsq(x, y)[0]))
    assert list(result.notes) == ["", "not identified", "not identified"]
    assert result.error[0] == pytest.approx(np.linalg.inv(x[:, :2].T @ x[:, :2])[0, 0] ** 0.5)
    assert np.isnan([result.error[1:], result.low[1:], result.high[1:]]).all()


@pytest.mark.parametrize("stopped_at", [-7, -12, -30])
def test_an_effect_on_its_way_to_infinity_is_not_identified(stopped_at):
    x = np.column_stack([np.ones(40), np.arange(40) < 10])
    result = found(Regression(x, 2.0 * (1 - x[:, 1]), [np.log(2), stopped_at], counts=True))
    assert list(result.notes) == ["", "not identified"]
    assert result.error[0] == pytest.approx(60**-0.5, rel=1e-2)


def test_estimates_that_the_data_rejects_get_no_errors():
    with pytest.raises(MmmError, match="far from this data"):
        found(Regression(np.ones((100, 1)), np.zeros(100), [1.0]))
