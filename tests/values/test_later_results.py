"""Hidden, mixed and factorial models and classifiers, in terminals, notebooks and the REPL."""

import numpy as np
import pytest
from pygments.token import Error, Keyword, Name
from sample_models import SOURCES

import mmmlang as mmm
from mmmlang.errors import Source
from mmmlang.ide.typed import open_brackets
from mmmlang.repl.completion import completions
from mmmlang.repl.workspace import Workspace
from mmmlang.syntax.lexer import MmmLexer
from mmmlang.values.output.terminal import Terminal

COUPLED, FACTORIAL, HMM, CLASSIFIER = (
    mmm.parse(SOURCES[kind]) for kind in ("coupled", "factorial", "hmm", "classifier")
)
DATA = {"left": "xxy", "right": "ppq"}


@pytest.mark.parametrize("kind", [kind for kind in SOURCES if not kind.startswith("order")])
def test_a_declaration_is_open_until_its_last_brace_and_is_highlighted(kind):
    text = str(mmm.parse(SOURCES[kind]))
    lines = text.split("\n")
    assert all(open_brackets("\n".join(lines[:n])) for n in range(1, len(lines)))
    assert not open_brackets(text)
    tokens = list(MmmLexer().get_tokens(text))
    assert tokens[0][0] is Keyword.Declaration and Error not in dict(tokens)


def test_inner_headings_are_highlighted():
    tokens = list(MmmLexer().get_tokens(SOURCES["classifier"]))
    assert tokens.count((Keyword.Declaration, "chain")) == 2 and (Name.Class, "s") in tokens
    text = "factorial f { part p { states { lo{1} hi{2} } } }"
    assert (Keyword, "states") in list(MmmLexer().get_tokens(text)) and not open_brackets(text)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("classifi", "classifier"),
        ("pipeline p(n=1) {\n  resize(8)\n  ero", "erode("),
        ("pipeline p {\n  dwt(lev", "level="),
        ("coupled.weights.left.em", "emit_left"),
        ("pace.models.fast.ord", "order"),
        ('plot(pace, kind="he', "heatmap"),
    ],
)
def test_completion(typed, offered):
    workspace = Workspace()
    workspace.run(Source("x", f"{SOURCES['coupled']}\n{SOURCES['classifier']}"), echo=False)
    assert [each.text for each in completions(workspace, typed)] == [offered]


def drawn(value):
    return [line.split() for line in Terminal(height=20).drawn(value).split("\n")]


def test_results_by_part_are_drawn_as_tables():
    assert drawn(COUPLED.decode(DATA))[:2] == [["left", "right"], ["lo", "on"]]
    assert drawn(COUPLED.influence(DATA))[:3] == [
        ["left"],
        ["left", "right", "emit_left"],
        ["0.9000", "0.1000", "1.0000"],
    ]
    assert drawn(FACTORIAL.transitions)[4:8] == [
        ["soprano.bass"],
        ["0", "1"],
        ["0", "1", "0"],
        ["1", "0", "1"],
    ]
    assert drawn(CLASSIFIER.models)[:2] == [["fast"], ["chain", "f", "{"]]
    assert drawn(np.zeros((9, 1, 1)))[-1] == ["...", "3", "more", "parts"]


def test_results_by_part_as_html():
    assert COUPLED.posterior(DATA)._repr_html_().count("<table") == 2
    assert "<td>lo</td><td>on</td>" in COUPLED.decode(DATA)._repr_html_()
    assert "background" in COUPLED.next(DATA)._repr_html_()
    model = mmm.classify(mmm.chain()).fit(["abab", "aabb"], labels=["<i>", "b"])
    for text in model.evaluate(["abab"], ["<i>"])._repr_html_(), model.models._repr_html_():
        assert "&lt;i&gt;" in text and "<i>" not in text


def test_results_as_pandas():
    pytest.importorskip("pandas")
    influence, posterior = COUPLED.influence(DATA), COUPLED.posterior(DATA)
    assert influence.to_pandas()["right", "emit_left"].tolist() == list(influence.right.emit_left)
    assert np.array_equal(posterior.to_pandas()["left"], posterior.left)
    assert np.array_equal(FACTORIAL.transitions.to_pandas()["soprano"]["bass"], np.eye(2))
    report = CLASSIFIER.evaluate(["abab", "baba"], ["slow", "slow"]).to_pandas()
    assert (report.loc["slow", "fast"], report.loc["fast", "slow"]) == (2, 0)
    assert HMM.trellis(["walk"]).to_pandas()["alpha", "sunny"][0] == pytest.approx(0.4 * 0.6)
    training = HMM.fit(["walk", "shop"], iterations=2).training
    assert training.to_pandas()[1] == training.history[0]
    assert HMM.reach("sunny").to_pandas()["probability"] == pytest.approx(1)
    with pytest.raises(mmm.MmmError, match="does not apply to a hidden"):
        HMM.to_pandas()


def test_a_huge_whole_number_beside_a_fraction_prints_exactly():
    assert str(mmm.table(x=[10**400, 1.5])).split() == ["x", str(10**400), "1.5"]
