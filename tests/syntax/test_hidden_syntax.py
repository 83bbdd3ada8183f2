"""Formulas as weights, channels, mixtures and stays, as the parser reads them."""

import pytest
from pygments.token import Error

import mmmlang as mmm
from mmmlang.errors import MmmError, Source
from mmmlang.syntax import tree
from mmmlang.syntax.lexer import MmmLexer
from mmmlang.syntax.parser import parse_source

EVERYTHING = """hmm elk {
  rest:{rest=1 | roam=exp(-2.04 - 0.37*water)}
  roam:{rest=1/4*exp(0.1*(kind == "a|b")
                     + 2*sex) | roam=1 |}
  rest -> step: gamma(mean=0.35, sd=0.37), "the kind": {a=1|b=2},
          angle: vonmises(-2.99, 0.59) for {1=3|2=1}
  roam -> mix(0.8: normal(82, 40), 1/5: normal(0.7 + 0.2*rate[-1], sd=9)) for 1 + poisson(0.2)
  wait -> {a=1} for 3
  for -> {a=1}
}"""


def body_of(text):
    (declaration,) = parse_source(Source(text=text, name="test"))
    return declaration.body


def test_a_formula_keeps_its_factor_among_the_weights():
    first, second = body_of(EVERYTHING)[:2]
    assert first.weights == (("rest", 1), ("roam", 1))
    assert [(f.position, f.exponent.span.text) for f in first.formulas] == [
        (1, "-2.04 - 0.37*water")
    ]
    assert second.weights == (("rest", 0.25), ("roam", 1))
    assert second.formulas[0].exponent.operands[1].span.text == "2*sex"


def test_channels_mixtures_and_stays():
    rest, roam, wait, named_for = body_of(EVERYTHING)[2:]
    assert [own.name.text for own in rest.target.channels] == ["step", "the kind", "angle"]
    assert rest.target.channels[1].emission.key == (tree.Position(("rest",), False),)
    assert rest.stay.lengths.weights == (("1", 3), ("2", 1))
    assert [value.operands[0].span.text for _, value in roam.target.arguments] == ["0.8", "1/5"]
    assert (roam.stay.least.value, roam.stay.lengths.name.text) == (1, "poisson")
    assert (wait.stay.least.value, wait.stay.lengths) == (3, None)
    assert (named_for.source.name, named_for.stay) == ("for", None)


def test_the_highlighter_knows_all_of_it():
    assert [text for kind, text in MmmLexer().get_tokens(EVERYTHING) if kind is Error] == []


@pytest.mark.parametrize(
    ("weight", "message", "place"),
    [
        ("-2*exp(x)", "is not a weight", "-2*exp(x)"),
        ("1 + exp(x)", "is not a weight", "1 + exp(x)"),
        ("exp(x, y)", "is not a weight", "exp(x, y)"),
        ("exp(2 x)", "unexpected 'x'", "x"),
        ("exp(x)", "cannot depend on inputs", "exp(x)"),
    ],
)
def test_a_bad_formula_is_refused_at_its_place(weight, message, place):
    with pytest.raises(MmmError, match=message) as caught:
        mmm.parse(f"chain c {{ [a b] a:{{a=1|b={weight}}} }}")
    assert caught.value.span.text == place
