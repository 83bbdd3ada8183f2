"""What is drawn is read back from matplotlib's own objects, or from the text in an SVG file."""

import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure
from sample_models import AWKWARD, SOURCES

import mmmlang as mmm
from mmmlang.pictures.choosing import picture_of
from mmmlang.pictures.figure import COLOURS, lay_out

MODELS = {kind: mmm.parse(source) for kind, source in SOURCES.items()}


def axes_of(x, data=None, kind=None):
    lay_out(figure := Figure(), *picture_of(x, data, kind, None))
    return figure.axes


def words(texts):
    return [text.get_text() for text in texts]


def heights(area, steps):
    """How thick one of the stacked areas is at each step."""
    levels = np.linspace(0.0025, 0.9975, 200)
    inside = area.get_paths()[0].contains_points
    return np.array([inside([(step, y) for y in levels]).mean() for step in range(steps)])


@pytest.fixture
def svg_texts(tmp_path):
    def draw(x, **options):
        mmm.plot(x, tmp_path / "x.svg", **options)
        return {node.text for node in ElementTree.parse(tmp_path / "x.svg").findall(".//{*}text")}

    return draw


@pytest.mark.parametrize(
    ("kind", "shown"),
    [
        ("order0", {"a", "0.167"}),
        ("chain", {"melody", "c4", "start 0.75", "0.67"}),
        ("order2", {"a b", "b b", "0.75"}),
        ("hmm", {"rainy", "0.7", "clean", "0.50"}),
        ("poisson", {"rate 15", "count"}),
        ("normal", {"mean 3", "density"}),
        ("vectors", {"mean 0, 4", "feature"}),
        ("mixed", {"lag 2, weight 0.30", "0.75"}),
        ("factorial", {"who leads whom", "0.2", "soprano from bass, weight 0.20"}),
        ("coupled", {"right emits by left, weight 0.25"}),
        ("classifier", {"fast: f", "slow: s"}),
    ],
)
def test_every_kind_of_model(kind, shown, svg_texts):
    assert shown <= svg_texts(MODELS[kind])


def test_each_arrow_ends_at_its_own_state():
    (axes,) = axes_of(mmm.parse("[a b c] :{a=1} a:{c=1} b:{a=1} c:{b=1}"))
    circles, heads = axes.patches[:3], axes.patches[3:]

    def nearest(point):
        return int(np.argmin([np.hypot(*(circle.center - point)) for circle in circles]))

    ends = [
        (nearest(s.get_xydata()[0]), nearest(h.xy[0]))
        for s, h in zip(axes.lines, heads, strict=True)
    ]
    assert ends == [(0, 2), (1, 0), (2, 1)]


def test_a_large_model_is_a_heat_map_of_its_transitions():
    model = mmm.chain().fit(np.random.default_rng(0).integers(20, size=500), smooth=0.5)
    assert np.allclose(axes_of(model)[0].images[0].get_array(), model.transitions)


def test_a_diagram_of_a_large_model_shows_its_most_used_states():
    data = [each for rare in range(40) for each in (rare, "often")]
    (axes,) = axes_of(mmm.chain().fit(data), kind="diagram")
    assert axes.get_title().endswith("the 20 most used of 41") and len(axes.lines) == 2 * 19
    assert any(text.startswith("often") for text in words(axes.texts))


def test_a_huge_model_shows_its_most_used_rows():
    data = [each for rare in range(1, 700) for each in (rare, "often")]
    axes = axes_of(mmm.chain().fit(data, smooth=1))[0]
    assert axes.get_ylabel() == "history: the 60 most used of 700"
    assert "often" in words(axes.get_yticklabels()) and "unsmoothed" in axes.get_title()


@pytest.mark.parametrize("kind", ["hmm", "poisson", "normal", "vectors"])
def test_the_path_and_posterior_over_data(kind):
    from matplotlib.colors import to_hex

    model = MODELS[kind]
    data = model.sample(12, seed=1).tolist()
    data[3] = None if kind != "vectors" else [None, None]
    above, path, posterior = axes_of(model, data)
    assert np.isnan(above.lines[0].get_ydata()[3])
    colours = [COLOURS[model.states.index(state)] for state in model.decode(data)]
    assert list(map(to_hex, path.images[0].get_array()[0].data)) == colours
    assert heights(posterior.collections[1], 12) == pytest.approx(
        model.posterior(data)[:, 1], abs=0.01
    )


def test_a_chain_over_data_shows_each_probability():
    line = axes_of(MODELS["chain"], ["c4", "e4", "g4"])[1].lines[0]
    assert line.get_ydata() == pytest.approx([3 / 4, 1 / 3, 1 / 2])


def test_influence_over_data_and_alone():
    model = MODELS["factorial"]
    data = model.sample(15, seed=1)
    found = model.influence(data)
    for soprano, bass in axes_of(model, data)[1::2], axes_of(found):
        assert heights(soprano.collections[1], 15) == pytest.approx(found.soprano.bass, abs=0.01)
        assert (soprano.collections[1].get_fc() == bass.collections[0].get_fc()).all()


def test_the_other_models_over_data():
    assert words(axes_of(MODELS["mixed"], ["home", "item"])[1].get_legend().texts) == [
        "lag2",
        "lag1",
    ]
    data = MODELS["coupled"].sample(9, seed=1)
    for kind, last in (None, ["off", "on"]), ("influence", ["emit_left", "emit_right"]):
        assert words(axes_of(MODELS["coupled"], data, kind)[-1].get_legend().texts) == last


def test_results():
    training = mmm.hmm().fit("aabbaabb", seed=1, iterations=4).training
    assert list(axes_of(training)[0].lines[0].get_ydata()) == list(training.history)
    (axes,) = axes_of(MODELS["classifier"].evaluate(["abab", "baba", "aaaa"], ["slow"] * 3))
    assert axes.images[0].get_array().tolist() == [[0, 0], [2, 1]] and "33.3%" in axes.get_title()
    assert [bar.get_width() for bar in axes_of({"a": 0.25, "b": 0.75})[0].patches] == [0.25, 0.75]
    ranking = mmm.compare([mmm.chain(order=k).fit("abab") for k in (0, 1)], "abab")
    assert axes_of(ranking)[-1].collections[0].get_offsets()[:, 0].tolist() == ranking.evidence
    assert axes_of(ranking)[-1].get_title() == "evidence (decides)"


def test_plain_values():
    assert list(axes_of([3, 1, 2])[0].lines[0].get_ydata()) == [3, 1, 2]
    assert words(axes_of(["x", None, "y"])[0].get_yticklabels()) == ["x", "y"]
    assert axes_of([[1, 2], [3, 4]])[0].images[0].get_array().tolist() == [[1, 2], [3, 4]]
    assert heights(axes_of([[0.25, 0.75]] * 3)[0].collections[1], 3) == pytest.approx(0.75)
    assert axes_of([[0.25, 0.75]] * 3, kind="heatmap")[0].images
    ragged = axes_of([[1, 2, 3, 4], [1]])
    assert len(ragged) == 2 and ragged[1].get_xlim()[1] > 3
    assert [axes.get_title("left") for axes in axes_of(mmm.table(a=[5, 2], b=["x", "y"]))] == [
        "a",
        "b",
    ]
    panels, title = picture_of({n: [n, 7] for n in range(99)}, None, None, None)
    assert len(panels) == 40 and title == "(the first 40 panels)"


def test_a_piano_roll():
    voice = {"pitch": ["c4", "rest", "e4 g4"], "duration": [1, 1, 2]}
    boxes = [path.get_extents() for path in axes_of(voice)[0].collections[0].get_paths()]
    assert [(b.x0, b.x1, b.y0 + 0.5) for b in boxes] == [(0, 1, 60), (2, 4, 64), (2, 4, 67)]
    assert len(axes_of({"high": [72, 74], "low": [48, 50]}, kind="roll")[0].collections) == 2


def test_text_stays_text(svg_texts):
    chain = mmm.chain().fit(AWKWARD)
    for x, options in (chain, {}), (chain, {"kind": "heatmap"}), (AWKWARD, {}):
        assert {*AWKWARD, "$a$ 語"} <= svg_texts(x, title="$a$ 語", **options)
    assert set(AWKWARD) <= svg_texts([{"pitch": ["c4"], "name": name} for name in AWKWARD])


@pytest.mark.parametrize(
    ("name", "start"), [("x.PNG", b"\x89PNG"), ("x.pdf", b"%PDF"), ("x.svg", b"<?xml")]
)
def test_formats_are_repeatable(name, start, tmp_path):
    written = []
    for _ in range(2):
        MODELS["order0"].plot(tmp_path / name)
        written.append((tmp_path / name).read_bytes())
    assert written[0].startswith(start) and written[0] == written[1]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ('plot([1], "x.jpg")', "end it in .png"),
        ('plot([1], "no/x.png")', "there is no folder"),
        ('plot(chain(), "x.png")', "fit it first"),
        ('plot(hmm(), "x.png", data="ab")', "fit it first"),
        ('plot(3, "x.png")', "cannot draw 3"),
        ('plot([m, m], "x.png")', "one model at a time"),
        ('plot([1e308, -1e308], "x.png")', "too large"),
        ('plot([], "x.png")', "nothing to draw"),
        ('plot([[], []], "x.png")', "nothing to draw"),
        ('plot([10 ** 400], "x.png")', "too large"),
        ('plot([1], "x.png", data=[1])', "data= goes with a model"),
        ('plot([1], "x.png", kind="diagram")', "needs a model"),
        ('plot(m, "x.png", kind="influence")', "needs a model and data="),
        ('plot(m, "x.png", data=[["a", "b"], ["b"]])', "one sequence"),
        ('plot(m, "x.png", data="az")', "no symbol 'z'"),
        ('plot(m.training, "x.png")', "no history"),
    ],
)
def test_mistakes(code, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(mmm.MmmError, match=message):
        mmm.run(f'm = chain() |> fit("abab")\n{code}')
    assert not list(tmp_path.iterdir())


def test_a_script_without_files_cannot_draw_to_one(tmp_path):
    with pytest.raises(mmm.MmmError, match="without access to files"):
        mmm.run("plot([1], path)", path=str(tmp_path / "x.png"), files=False)


def test_without_a_path_it_needs_a_screen(tmp_path):
    (tmp_path / "screen.py").write_text(
        "from matplotlib.backends.backend_agg import FigureCanvasAgg as FigureCanvas\n"
        "from matplotlib import pyplot\n"
        "def show(): print('shown:', pyplot.gcf().get_suptitle())\n"
    )

    def run(backend):
        folders = os.pathsep.join([str(tmp_path), str(Path(mmm.__file__).parents[1])])
        command = [sys.executable, "-m", "mmmlang", "-e", 'plot([1, 2], title="two")']
        env = os.environ | {"MPLBACKEND": backend, "PYTHONPATH": folders}
        return subprocess.run(command, env=env, capture_output=True, text=True)

    assert run("module://screen").stdout == "shown: two\n"
    assert "give it a path" in run("agg").stderr
