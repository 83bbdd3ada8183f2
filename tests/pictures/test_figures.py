"""Figures in Python, and pictures of many sequences."""

import subprocess
import sys

import numpy as np
import pytest
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

import mmmlang as mmm
from mmmlang.pictures.figure import COLOURS

COIN = mmm.parse("[a b] :{a=1} a:{a=3|b=1} b:{b=1}")


def test_python_gets_the_figure_and_a_script_gets_none(tmp_path):
    assert isinstance(mmm.plot(COIN, tmp_path / "x.png"), Figure)
    assert mmm.run("x = plot([1, 2], path)", path=str(tmp_path / "y.png"))["x"] is None


def test_it_draws_on_the_callers_axes():
    left, right = (figure := Figure()).subplots(1, 2)
    assert mmm.plot([3, 1, 2], ax=right, title="$1 or $2") is figure
    assert list(right.lines[0].get_ydata()) == [3, 1, 2] and not left.lines
    assert right.get_title("left") == "$1 or $2" and figure.axes == [left, right]


def test_one_axes_makes_room_for_several_panels_in_its_own_place():
    left, right = (figure := Figure()).subplots(1, 2)
    place = left.get_position()
    mmm.plot(COIN, data="aab", ax=left)
    lower = figure.axes[2].get_position()
    assert (lower.x0, lower.x1, lower.y0) == pytest.approx((place.x0, place.x1, place.y0))
    assert lower.y1 < left.get_position().y0 and not right.lines


def test_wrong_axes_are_refused():
    with pytest.raises(mmm.MmmError, match="2 panels, and ax= has 3"):
        mmm.plot(COIN, data="aab", ax=Figure().subplots(3))
    with pytest.raises(mmm.MmmError, match="must be matplotlib axes"):
        mmm.plot(COIN, ax="left")


def test_many_sequences_are_an_index_plot_and_shares(tmp_path):
    rows = [list("bbb")] * 25 + [list("aab")] * 50 + [list("a")] * 25
    index, shares = mmm.plot(rows, tmp_path / "x.png").axes
    a, b, blank = to_rgba_array([*COLOURS[:2], "white"])
    expected = [[a, blank, blank]] * 25 + [[a, a, b]] * 50 + [[b, b, b]] * 25
    assert np.array_equal(index.images[0].get_array(), expected)
    is_a = shares.collections[0].get_paths()[0].contains_point
    for step, share in [(0, 0.75), (1, 2 / 3)]:
        assert is_a((step, share - 0.01)) and not is_a((step, share + 0.01))


def test_samples_and_groups_are_many_sequences(tmp_path):
    table = mmm.table(id=np.arange(40) // 2, page=list("ab") * 20)
    numbers = mmm.parse("[0 1] :{0=1|1=1}")
    for many in (COIN.sample(9, count=100), numbers.sample(9, count=99), mmm.group(table, "id")):
        assert mmm.plot(many, tmp_path / "x.png").axes[1].get_ylabel() == "share"


def test_many_series_of_numbers_show_their_median(tmp_path):
    rows = mmm.sequences(np.arange(11.0)[:, None] + [0, 0.5, 7])
    (axes,) = mmm.plot(rows, tmp_path / "x.png").axes
    assert list(axes.lines[-1].get_ydata()) == [5, 5.5, 12]


def test_a_notebook_shows_a_returned_figure_once():
    program = """
from IPython.core.interactiveshell import InteractiveShell
class Notebook(InteractiveShell):
    def enable_gui(self, gui=None): pass
shell = Notebook.instance()
shell.run_cell("%matplotlib inline\\nimport mmmlang as mmm")
for cell in ("mmm.plot([1, 2])", "figure = mmm.plot([1, 2])"):
    shell.run_cell(cell)
    print("end")
"""
    shown = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout
    assert [cell.count("Figure size") for cell in shown.split("end\n")] == [1, 1, 0]
