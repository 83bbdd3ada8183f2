from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

import mmmlang as mmm
from mmmlang.cli import main
from mmmlang.errors import Source
from mmmlang.gestures.sweeps import Sweep
from mmmlang.pictures.choosing import picture_of
from mmmlang.pictures.figure import lay_out
from mmmlang.pictures.graphviz import dot_of
from mmmlang.session import warnings_of

ROOT = Path(__file__).parents[2]
SOURCE = """pipeline small(size=8) {
  resize(size, size)
  layer("red")
  rows()
  quantize(4)
  classify(chain())
}
photos = synthetic_hands(2, seed=1)
traced = small |> fit(photos, seed=1) |> trace(photos[0])"""


@pytest.fixture(scope="module")
def names():
    return mmm.run(SOURCE)


def axes_of(x):
    lay_out(figure := Figure(), *picture_of(x, None, None, None))
    return figure.axes


def test_a_trace_has_a_panel_for_each_stage(names):
    traced, axes = names["traced"], axes_of(names["traced"])
    assert [each.get_title().split(":")[0] for each in axes] == [r.stage for r in traced]
    assert np.array_equal(axes[2].images[0].get_array(), traced.layer.value)
    assert np.array_equal(axes[4].lines[0].get_ydata(), traced.quantize.value[0])
    assert axes[5].collections[0].get_offsets()[:, 0].tolist() == list(traced[5].value.values())
    assert [each.get_title() for each in axes_of(names["photos"][:3])] == names["photos"].labels[:3]


def test_sweeps():
    columns = {"parameter": ["a", "a", "b"], "value": [1, 2, "x"], "accuracy": [0.5, 0.75, 0.25]}
    panels = axes_of(Sweep(columns, None, ["a", "b"], grid=False))
    assert [[bar.get_height() for bar in axes.patches] for axes in panels] == [[50, 75], [25]]
    columns = {"a": [1, 1, 2, 2], "b": ["x", "y"] * 2, "accuracy": [0.1, 0.2, 0.3, 0.4]}
    (axes,) = axes_of(Sweep(columns, None, ["a", "b"], grid=True))
    assert axes.images[0].get_array().tolist() == [[0.1, 0.2], [0.3, 0.4]]
    assert (axes.get_ylabel(), axes.get_xlabel()) == ("a", "b")


def test_a_pipeline_shows_its_stages(names):
    varied = names["small"](size=16)
    assert axes_of(varied)[0].texts[0].get_text() == "resize(16, 16)"
    assert '1 [label="layer(\\"red\\")"]' in dot_of(varied) and "3 -> 4\n" in dot_of(varied)
    with pytest.raises(mmm.MmmError, match=r"plot\(trace"):
        varied.plot(data=names["photos"])


def test_pipelines_in_the_checker_and_pandas(names):
    assert warnings_of(Source("x", SOURCE)) == []
    pytest.importorskip("pandas")
    assert names["traced"].to_pandas()["stage"].tolist()[:2] == ["photo", "resize"]
    assert names["photos"].to_pandas()["label"].tolist() == names["photos"].labels


def test_the_example_draws_the_pictures_of_the_manual(tmp_path):
    assert main([str(ROOT / "examples/pictures.mmm"), f"folder={tmp_path}"]) == 0
    for name in ("diagram.png", "posterior.png", "trace.png"):
        with Image.open(tmp_path / name) as new, Image.open(ROOT / "docs/pictures" / name) as old:
            assert new.size == pytest.approx(old.size, rel=0.1)
