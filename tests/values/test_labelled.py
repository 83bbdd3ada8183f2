"""Results for each step show the states' names, and keep the data's dates or index."""

import numpy as np
import pandas as pd
import pytest

import mmmlang as mmm
from mmmlang.values.tabular.labelled import between_states

MODEL = mmm.parse("hmm h { calm -> normal(0, 1)  wild -> normal(9, 1) }")
DAYS = ["2024-03-01", "2024-03-04", "2024-03-05"]
SERIES = pd.Series([0.1, 9.0, 0.2], pd.to_datetime(DAYS))


@pytest.mark.parametrize("data", [SERIES, SERIES.to_frame("x"), mmm.table(day=DAYS, x=SERIES).x])
def test_results_keep_the_index(data):
    path, shares = MODEL.decode(data), MODEL.posterior(data)
    assert path.to_pandas().to_dict() == dict(
        zip(SERIES.index, ["calm", "wild", "calm"], strict=True)
    )
    assert shares.index.equals(SERIES.index) and shares.columns == ("calm", "wild")
    assert shares.to_pandas().wild["2024-03-04"] == pytest.approx(1)
    assert shares[1:].index.equals(SERIES.index[1:])


def test_a_posterior_is_still_an_array():
    shares = MODEL.posterior(SERIES)
    assert shares.argmax(axis=1).tolist() == [0, 1, 0]
    assert shares[:, 1] == pytest.approx([0, 1, 0]) and shares.sum() == pytest.approx(3)
    assert (100 * shares).round().index.equals(SERIES.index)
    for moved in (shares.T, shares[:, ::-1], np.sort(shares, axis=0), shares.cumsum(axis=0)):
        assert "2024" not in repr(moved)


def test_each_group_keeps_its_own_dates():
    for users in ([1, 2, 1], [1, 2, 3]):
        groups = mmm.group({"user": users, "day": DAYS, "x": SERIES.tolist()}, "user")
        for result in (MODEL.decode(groups.x), MODEL.posterior(groups.x)):
            assert list(result[1].index) == [SERIES.index[1]]


def test_a_script_prints_and_picks_by_name(capsys):
    script = "p = posterior(m, 1 * t.x)\nprint(p[:1] // 0.6)\nwild = p.wild"
    names = mmm.run(script, m=MODEL, t=mmm.table(day=DAYS, x=SERIES))
    assert capsys.readouterr().out.split() == ["date", "calm", "wild", DAYS[0], "1", "0"]
    assert names["wild"] == pytest.approx([0, 1, 0])


def test_a_matrix_between_states():
    matrix = between_states(np.array([[0.5, 0.5], [1, 0]]), ["sun", "rain"])
    assert matrix.to_pandas().loc["rain", "sun"] == 1
    assert str(matrix).split()[:4] == ["from", "sun", "rain", "sun"]


def test_plots_name_the_states_and_the_dates(tmp_path):
    mmm.plot(MODEL.posterior(SERIES), tmp_path / "a.svg")
    mmm.plot(MODEL, tmp_path / "b.svg", data=SERIES)
    for name in ("a.svg", "b.svg"):
        assert all(f">{text}<" in (tmp_path / name).read_text() for text in ("wild", DAYS[1]))
