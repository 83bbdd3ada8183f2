"""95% intervals hold the truth 92% to 98% of the time. The benchmark runs these for longer."""

import pytest

from benchmarks import reports


@pytest.mark.parametrize(
    ("simulation", "count"),
    [
        (reports.chain_intervals, 100),
        (reports.hmm_intervals, 60),
        (reports.rates_intervals, 80),
        (reports.count_forecasts, 200),
    ],
)
def test_coverage(simulation, count):
    assert 0.92 <= reports.coverage(simulation, count).mean() <= 0.98
