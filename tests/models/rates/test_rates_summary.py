"""The uncertainty of rates."""

from pathlib import Path

import numpy as np
import pytest
from rates_panel import panel

import mmmlang as mmm

MODEL = mmm.parse("rates r { [0 1] 0:{1=exp(0*x)} 1:{0=1} }")


def test_intervals_cover_the_truth():
    truth, covered = np.array([0.4, 0.7, 0.5]), []
    for seed in range(250):
        data = mmm.group(panel(seed, 80), "id")
        found = mmm.summary(MODEL.fit(data), data)[:3]
        covered.append((np.array(found.low) < truth) & (truth < np.array(found.high)))
    assert 0.92 <= np.mean(covered) <= 0.98


def test_the_bootstrap_agrees_with_the_curvature():
    data = mmm.group(panel(1, 150), "id")
    fitted = MODEL.fit(data)
    drawn = mmm.summary(fitted, data, method="bootstrap", count=100, seed=1)
    assert list(drawn.error) == pytest.approx(list(mmm.summary(fitted, data).error), rel=0.25)


def test_heart_transplants_have_the_published_interval_and_one_effect_unknown(shared_data):
    script = (Path(__file__).parents[3] / "examples/studies/heart_transplants.mmm").read_text()
    found = mmm.run(script, path=str(shared_data / "studies/cav.csv"))
    first = mmm.summary(found["plain"], found["patients"])[0]
    assert (first.estimate, first.low, first.high) == pytest.approx(
        (0.1279, 0.1114, 0.1468), abs=1e-4
    )
    table = mmm.summary(found["by_sex"], found["patients"])
    assert {row.parameter: row.note for row in table if row.note} == {
        "2 -> 4: sex": "not identified"
    }
