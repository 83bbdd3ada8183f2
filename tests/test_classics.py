"""The standard library's `classics`, and the example that uses it."""

import math
import re
from pathlib import Path

import pytest
from hmm_oracle import Paths

import mmmlang as mmm
from mmmlang.cli import main


def classic(name):
    return mmm.run(f"use classics\nmodel = {name}")["model"]


def test_the_weather():
    days = ["walk", "shop", "clean"]
    best = classic("weather").decode(days, paths=1)
    assert list(best.path[0]) == ["sunny", "rainy", "rainy"]
    assert math.exp(best.log_joint[0]) == pytest.approx(0.4 * 0.6 * 0.4 * 0.4 * 0.7 * 0.5)
    assert math.exp(classic("weather").score(days)) == pytest.approx(0.033612)


def test_the_casino_starts_in_its_long_run():
    casino = classic("casino")
    assert casino.stationary() == pytest.approx({"fair": 2 / 3, "loaded": 1 / 3})
    assert casino.next()[6] == pytest.approx(2 / 3 / 6 + 1 / 3 / 2)


def test_the_urns():
    urns, balls = classic("urns"), ["red", "red", "green", "green", "blue", "blue"]
    assert list(urns.decode(balls)) == ["first"] * 2 + ["second"] * 2 + ["third"] * 2
    assert math.exp(urns.score(balls)) == pytest.approx(Paths(urns, balls).total)


def test_the_three_problems(capsys):
    assert (
        main([str(Path(__file__).parents[1] / "examples/three_problems.mmm"), "--seed", "1"]) == 0
    )
    output = capsys.readouterr().out
    assert f"P(1, 6, 6) = {Paths(classic('casino'), [1, 6, 6]).total:.6f}" in output
    assert int(re.search(r"right at (\d+)", output)[1]) > 70
    one, learned, true = (float(line.split()[1]) for line in output.splitlines()[-4:-1])
    assert one + 20 < true < learned
