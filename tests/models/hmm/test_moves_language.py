"""Inputs, stays, longer memories and stationary starts: source, files, pictures and refusals."""

import math
from pathlib import Path

import numpy as np
import pytest
from moves_oracle import RandomMoves, each_kind, table

import mmmlang as mmm
from mmmlang.cli import main

FIXTURES = Path(__file__).parents[2] / "fixtures"
TWO = "a -> normal(0, 1) b -> normal(3, 1)"


@each_kind
def test_source_and_files_give_the_model_back(kind, tmp_path):
    declared = mmm.parse(RandomMoves(9, **kind).source)
    for model in (declared, declared.fit(table(), iterations=2)):
        mmm.save(model, tmp_path / "m.npz")
        assert mmm.parse(str(model)) == model == mmm.load(tmp_path / "m.npz")
        assert mmm.parse(repr(model)).score(table()) == pytest.approx(
            model.score(table()), abs=0.01
        )


@each_kind
def test_every_kind_can_be_drawn_and_streamed(kind, tmp_path):
    model = mmm.parse(RandomMoves(9, **kind).source)
    mmm.write(model, tmp_path / "m.dot")
    arrows = (tmp_path / "m.dot").read_text().count("->")
    assert arrows >= 3 ** kind["order"] * 2 * (not kind["stays"]) + 3
    stream = model.stream(inputs={"x": 1} if model.inputs else None, seed=1)
    assert {step["y"] for step in stream[:60]} == {"a", "b"}


def test_awkward_names_of_inputs_print_as_source():
    rng = np.random.default_rng(0)
    kinds = rng.choice(["a", 'b|"{=}', "#c"], 80).tolist()
    data = mmm.table({"y": rng.normal(size=80), "sea level": rng.normal(size=80), "if": kinds})
    fitted = mmm.hmm(2, inputs=["sea level", "if"]).fit(data, iterations=2, seed=1)
    assert mmm.parse(str(fitted)) == fitted


@pytest.mark.parametrize("suffix", [".mmm", ".npz"])
def test_saved_models_keep_their_meaning(suffix):
    stays = mmm.load(FIXTURES / f"stays-0.2{suffix}")
    # x is joined with chance 2/4, and then has one step left with chance 1/2; y lasts 2 or more.
    assert stays.score("abb") == pytest.approx(math.log(0.5 * 0.5 * (1 - math.exp(-1))))
    driven = mmm.load(FIXTURES / f"inputs-0.2{suffix}")
    data = mmm.table({"seen": ["a", "a", "b"], "water": [0, 0, 2.0]})
    assert driven.score(data) == pytest.approx(math.log(1 / 2 * 2 / 3))


def test_patterns_and_backoff_choose_rules_as_in_a_chain():
    rules = ":{a=1|b=2|c=1} a:{b=1|c=3} *:b:{a=2|c=1} a|b:c:{a=1|b=1|c=4} -a:*:a:{a=5|b=1}"
    arrows = "a -> {a=1} b -> {b=1} c -> {c=1}"
    for options in ("", "with backoff=true"):
        chain = mmm.parse(f"chain c {options} {{ [a b c] {rules} }}")
        hidden = mmm.parse(f"hmm h {options} {{ [a b c] {rules} {arrows} }}")
        for data in chain.sample(9, count=10, seed=1):
            assert hidden.score(data) == pytest.approx(chain.score(data))


def test_a_start_may_depend_on_inputs():
    model = mmm.parse("hmm h { [p q] :{a=1|b=exp(2*x)} a -> y: {p=1} b -> y: {q=1} }")
    assert model.score(table(["p"], [0.5])) == pytest.approx(-math.log(1 + math.e))
    with pytest.raises(mmm.MmmError, match="the start depends on an input that is missing"):
        model.score(table(["p", "q"], [None, 1]))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (f"{{ *:{{a=1|b=1}} {TWO} for 2 }}", "cannot follow itself"),
        ("{ a -> normal(0, 1) for 2 }", "needs two states"),
        (f"{{ {TWO} for poisson(2) }}", "at least one step"),
        (f"{{ {TWO} for {{0=1|1=1}} }}", "1 or more, not 0"),
        (f"{{ {TWO} for 1.5 }}", "whole number of steps"),
        (f"{{ {TWO} for 1 + gamma(2, 1) }}", "cannot last 'gamma'"),
        (f"{{ {TWO} for 1 + poisson(-1) }}", "negative"),
        (f"{{ {TWO} for 1 + poisson(2*x) }}", "plain numbers"),
        (f"{{ {TWO} for 1 + poisson(1e9) }}", "steps in a stay"),
        (f"{{ {TWO} for {{1=exp(x)}} }}", "cannot depend on inputs"),
        (f"{{ a:{{b=exp(x*x)|a=1}} {TWO} }}", "not a sum of literal terms"),
        (f'with start="free" {{ {TWO} }}', 'can only be "stationary"'),
        (f'with start="stationary" {{ :{{a=1}} {TWO} }}', "follows from the other rules"),
        (f'with start="stationary" {{ a:{{a=1}} b:{{b=1}} {TWO} }}', "needs one long run"),
        (f'with start="stationary" {{ a:{{a=1|b=exp(x)}} {TWO} }}', "no meaning with inputs"),
    ],
)
def test_a_declaration_without_meaning_is_refused(source, message):
    with pytest.raises(mmm.MmmError, match=message) as caught:
        mmm.parse(f"hmm h {source}")
    assert caught.value.span is not None


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"inputs": ["x"], "start": "stationary"}, "no meaning with inputs="),
        ({"topology": "left-right", "start": "stationary"}, "left to right"),
        ({"inputs": ["x"], "stay": 3}, "inputs= has no meaning"),
        ({"order": 2, "stay": 3}, "order= has no meaning"),
        ({"states": 1, "stay": 3}, "two states or more"),
        ({"stay": "gamma"}, "stay must be"),
        ({"order": 40}, "moves between histories"),
    ],
)
def test_settings_without_meaning_are_refused(settings, message):
    with pytest.raises(mmm.MmmError, match=message):
        mmm.hmm(emit={"y": "symbols"}, **settings).fit(table())


def test_what_needs_one_matrix_says_why_there_is_none():
    driven, longer = (
        mmm.parse(RandomMoves(1, **own).source) for own in ({"inputs": 1}, {"order": 2})
    )
    for ask in (lambda: driven.transitions, driven.stationary, lambda: driven.reach("s1")):
        with pytest.raises(mmm.MmmError, match="depend on"):
            ask()
    for ask in (lambda: longer.transitions, lambda: longer.trellis(table())):
        with pytest.raises(mmm.MmmError, match="look further back"):
            ask()


def test_check_finds_histories_without_rules(tmp_path, capsys):
    path = tmp_path / "m.mmm"
    path.write_text(f"hmm h {{ :{{a=1}} a:{{b=1}} a:b:{{a=1}} b:b:{{a=1}} {TWO} }}")
    main(["check", str(path)])
    assert "no rule matches the histories 'a:a' and 'b:a'" in "".join(capsys.readouterr())
    path.write_text(f"hmm h {{ {TWO.replace(') b', ') for 2 b')} for 3 }}")
    assert main(["check", str(path)]) == 0
    assert "warning" not in "".join(capsys.readouterr())


def test_a_formula_may_be_only_a_constant(both_ways):
    model = mmm.parse("hmm h { [p q] :{a=1} a:{a=1|b=exp(1)} a -> {p=1} b -> {q=1} }")
    assert model.score("pp") == pytest.approx(-math.log(1 + math.e))
    assert model.fit("pppq", smooth=0).transitions[0, 0] == pytest.approx(2 / 3, abs=1e-4)


def test_a_model_with_stays_cannot_be_coupled():
    model = mmm.parse("hmm h { [p q] a -> {p=1} for 2 b -> {q=1} for 3 }")
    with pytest.raises(mmm.MmmError, match="explicit stays"):
        mmm.couple({"u": model, "v": model})
