"""Published fits with inputs, stays and a stationary start, through their examples."""

import re
from pathlib import Path

import pytest

from mmmlang.cli import main

EXAMPLES = Path(__file__).parents[3] / "examples" / "studies"


@pytest.mark.parametrize(
    ("example", "data", "figures"),
    [
        ("reaction_times", "studies/speed.csv", [-296.1078, -248.9722]),
        ("elk", "studies/elk.csv", [-1892.9745, -1884.7466]),
        ("interest_rates", "studies/fedfunds.csv", [-508.6359, -264.7107]),
        # mhsmm stops at -1093.320 and -1086.301, a little short of these.
        ("geyser", "classic/old_faithful.csv", [-1093.2857, -1086.2424]),
    ],
)
def test_an_example_reaches_the_published_figures(example, data, figures, shared_data, capsys):
    script = str(EXAMPLES / f"{example}.mmm")
    assert main([script, f"path={shared_data / data}", "--seed", "1"]) == 0
    printed = [float(own) for own in re.findall(r"-\d+\.\d{4}\b", capsys.readouterr().out)]
    for figure in figures:
        assert pytest.approx(figure, abs=1e-3) in printed
