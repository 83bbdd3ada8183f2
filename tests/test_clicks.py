"""The click-log example finds the chain that its log was drawn from."""

import csv
import runpy
from pathlib import Path

import numpy as np
import pytest

import mmmlang as mmm

ROOT = Path(__file__).parents[1]
MAKER = runpy.run_path(str(ROOT / "tools/make_clicks.py"))


def analysed(path, out):
    return mmm.run((ROOT / "examples/clicks.mmm").read_text(), seed=1, path=path, out=out)


def test_the_answers_are_those_of_the_source(tmp_path):
    MAKER["write_log"](tmp_path / "log.csv", MAKER["clicks"](4000))
    names = analysed(tmp_path / "log.csv", tmp_path / "odd.csv")
    site, pages = MAKER["SITE"], ["home", "search", "item", "cart"]
    chances = np.array(
        [[site[a].get(b, 0) / 10 for b in [*pages, "checkout"]] for a in [None, *pages]]
    )
    start, visits = chances[0, :4], np.linalg.inv(np.eye(4) - chances[1:, :4])
    arrives = visits @ chances[1:, 4]
    assert names["model"].order == 1
    assert names["arrival"].probability == pytest.approx(start @ arrives, abs=0.02)
    steps = 1 + start @ visits @ arrives / (start @ arrives)
    assert names["arrival"].steps == pytest.approx(steps, rel=0.05)
    with (tmp_path / "odd.csv").open() as file:
        bits = [float(row["bits"]) for row in csv.DictReader(file)]
    assert bits == pytest.approx(sorted(names["bits"], reverse=True)[:10], abs=1e-3)


def test_an_export_from_a_german_spreadsheet_gives_the_same(tmp_path):
    with (ROOT / "examples/clicks.csv").open() as file:
        rows = [f"{u}; {t[8:10]}.{t[5:7]}.{t[:4]}{t[10:]} ;{p}" for u, t, p in csv.reader(file)]
    lines = ["Klicks im März;;", ";;", "User;Timestamp;Page", *rows[1:], ";;"]
    (tmp_path / "log.csv").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    analysed(ROOT / "examples/clicks.csv", tmp_path / "a.csv")
    analysed(tmp_path / "log.csv", tmp_path / "b.csv")
    assert (tmp_path / "a.csv").read_text() == (tmp_path / "b.csv").read_text()
