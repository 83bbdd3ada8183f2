"""Published fits, from unfitted models. Each figure is what the usual package gets."""

import re
from pathlib import Path

import pytest

import mmmlang as mmm
from mmmlang.cli import main

EXAMPLES = Path(__file__).parents[1] / "examples/studies"
FAMILY_LIFE = dict.fromkeys(["married", "children", "left"], "symbols")


@pytest.mark.parametrize(
    ("file", "by", "emit", "best"),
    [
        ("speed", "series", {"rt": "normal"}, -84.3417),
        ("speed", "series", {"rt": "normal", "corr": "symbols"}, -296.1078),
        ("sp500", None, {"logret": "normal"}, 1334.635),
        ("elk", "ID", {"step": "gamma", "angle": "vonmises"}, -1892.9745),
    ],
)
def test_two_states_from_nine_seeds_of_ten(shared_data, file, by, emit, best):
    table = mmm.read(shared_data / f"studies/{file}.csv")
    data = mmm.group(table, by) if by else table
    fits = [mmm.hmm(2, emit).fit(data, seed=seed, smooth=0) for seed in range(10)]
    found = [model for model in fits if abs(model.score(data) - best) < 1e-3]
    assert len(found) >= 9
    if file == "elk":
        assert found[0].emissions.step.mean == pytest.approx([0.374, 3.247], abs=2e-3)
        assert found[0].emissions.angle.mean == pytest.approx([-3.008, 0.038], abs=2e-3)


def test_three_channels_of_family_life(shared_data):
    lives = mmm.group(mmm.read(shared_data / "studies/biofam3c.csv"), "id")
    fits = (mmm.hmm(5, FAMILY_LIFE).fit(lives, seed=seed, smooth=0) for seed in range(10))
    assert sum(model.score(lives) > -14245.0 for model in fits) >= 9


@pytest.mark.parametrize(
    ("script", "file", "least"),
    [("returns", "sp500", 1334.634), ("family_lives", "biofam3c", -14245)],
)
def test_the_examples(shared_data, capsys, script, file, least):
    path = shared_data / f"studies/{file}.csv"
    assert main([str(EXAMPLES / f"{script}.mmm"), f"path={path}", "--seed", "1"]) == 0
    assert float(re.search(r"log-likelihood (\S+)\n", capsys.readouterr().out)[1]) >= least
