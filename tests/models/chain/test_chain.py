"""Chains as users hold them: data in any shape, printing, and comparing."""

import math
from copy import deepcopy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mmmlang as mmm

AWKWARD = [
    "1",
    "1.0",
    "01",
    "",
    " ",
    "a",
    "A",
    "a_2",
    "ß",
    "SS",
    "İ",
    "=",
    "=[1]",
    "{",
    "}",
    '"',
    "#",
]
SCALARS = st.one_of(
    st.sampled_from(AWKWARD),
    st.text(st.characters(exclude_categories=()), max_size=6),
    st.integers(),
    st.floats(),
    st.booleans(),
    st.none(),
)
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3).map(tuple), max_leaves=4)


@given(
    st.lists(st.lists(VALUES, max_size=8), max_size=4),
    st.integers(0, 3),
    st.sampled_from([None, 1e-300, 1 / 3, "kneser-ney"]),
    st.sampled_from([None, "the end}\n", '\\"\u2028', -1e-7]),
)
def test_any_fitted_chain_parses_back_equal(tmp_path_factory, data, order, smooth, end):
    data = [*data, ["x"]]
    model = mmm.chain(order, end).fit(data, smooth=smooth)
    copies = [mmm.parse(str(model)), deepcopy(model)]
    for name in ("any.mmm", "any.npz"):
        model.save(path := tmp_path_factory.getbasetemp() / name)
        copies.append(mmm.load(path))
    for copy in copies:
        assert copy == model and str(copy) == str(model)
        assert repr(copy.symbols) == repr(model.symbols)
        assert copy.score(data) == model.score(data)


@given(st.lists(VALUES.filter(lambda v: v is not None and v == v), min_size=1), st.integers(0, 3))
def test_any_analysis_parses_back_equal(values, order):
    model = mmm.analyze(values, order)
    assert mmm.parse(str(model)) == model


@given(st.lists(st.floats(5e-324, 1e308), min_size=3, max_size=3))
def test_weights_print_exactly(weights):
    model = mmm.parse("[a b c] :{{a={!r}|b={!r}|c={!r}}}".format(*weights))
    assert mmm.parse(str(model)).weights.tolist() == weights


def test_models_that_differ_are_not_equal():
    sources = [
        "{ [a b] :{a=1} }", "{ [a b] :{a=2} }", "{ [a b] :{b=1} }", "{ a{a} b{c} :{a=1} }",
        "{ [a b] a:{a=1} }", "{ [a b] -a:{a=1} }", "{ [a b] -b:{a=1} }",
        *(f"with {o} {{ [a b] :{{a=1}} }}" for o in ("backoff=true", "smooth=1", 'end="b"')),
    ]  # fmt: skip
    models = [mmm.parse(f"chain m {source}") for source in sources]
    assert [models.index(model) for model in models] == list(range(len(models)))


@pytest.mark.parametrize(
    "data",
    [
        (1, 2, 2, 1), np.array([1, 2, 2, 1]), np.array([1, 2, 2, 1], np.uint8), [[1, 2, 2, 1]],
        np.array([[1, 2, 2, 1]]), [np.array([1, 2, 2, 1]), []], {"x": [1, 2, 2, 1]},
        [1, "2", 2, 1], [1, 2, 2, 1, None, math.nan], [np.int64(1), 2, 2, 1],
    ],
    ids=repr,
)  # fmt: skip
def test_shapes_of_one_sequence(data):
    model = mmm.chain(1).fit([1, 2, 2, 1])
    assert mmm.chain(1).fit(data) == model
    assert model.score(data) == pytest.approx(math.log(1 / 8))


def test_text_is_its_letters_and_a_list_of_texts_is_words():
    assert mmm.chain().fit("to be").symbols == [" ", "b", "e", "o", "t"]
    assert mmm.chain().fit(["to", "be"]).symbols == ["be", "to"]
    assert mmm.parse("[1 2] :{1=1|2=1}").score("12") == pytest.approx(math.log(1 / 4))


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda m: m.score(["c4", "g4"]), "no symbol 'g4', at step 2"),
        (lambda m: m.score([["c4"], ["e4", "e4", "g4"]]), "at step 3 of sequence 2"),
        (lambda m: m.next(["a"]), 'not names: write "c4"'),
        (lambda m: m.score("c4e4"), "letter by letter"),
        (lambda m: m.sample(3, states=True), "does not apply"),
        (lambda m: m.sample(10**12), "past the limit"),
        (lambda m: m.stream()[-3:], "never ends"),
        (lambda m: m.stream()[0], "never ends"),
        (lambda m: m.fit(m.stream()), "never ends"),
        (lambda m: m.simbols, "did you mean 'symbols'?"),
        (lambda m: m.stationary(order=[0, 1]), "one number"),
        (lambda m: mmm.chain().fit([]), "no data"),
        (lambda m: mmm.chain().fit([None]), "no data"),
        (lambda m: mmm.chain().fit("ab", skip=2), "after skip=2"),
        (lambda m: mmm.chain().fit({"a", "b"}), "must be a sequence"),
        (lambda m: mmm.chain().fit([[["a"]]]), "must be values"),
        (lambda m: mmm.chain().fit({"a": [1], "b": [2]}), "choose one of its columns"),
        (lambda m: mmm.chain(end=".").fit("a.b"), "end symbol '.' occurs at step 2"),
        (lambda m: mmm.compare([mmm.chain(), mmm.chain(end=".")], "ab"), "the same steps"),
        (lambda m: mmm.analyze([1, None]), "missing"),
    ],
)
def test_faults_in_data(call, said):
    with pytest.raises(mmm.MmmError) as caught:
        call(mmm.parse("a{c4} b{e4} :{a=1|b=1}"))
    assert said in str(caught.value)


def test_extreme_weights_give_an_answer():
    huge = mmm.parse('chain m with smooth="kneser-ney" { [a b] :{a=1e308|b=1e308} }')
    assert huge.next() == pytest.approx({"a": 0.5, "b": 0.5})
    slow = mmm.parse("[a b] :{a=1} a:{a=1|b=1e-320}").reach("b")
    assert (slow.probability, slow.steps) == (1, math.inf)


def test_compare_by_hand():
    ranking = mmm.compare(
        [mmm.chain(0), mmm.chain(1)], "aabababab", skip=1, by="bic", parameters="nonzero"
    )
    likelihoods = [8 * math.log(1 / 2), math.log(1 / 5) + 4 * math.log(4 / 5)]
    assert ranking.log_likelihood == pytest.approx(likelihoods)
    assert ranking.parameters == [1, 1]
    assert ranking.aic == pytest.approx([2 - 2 * each for each in likelihoods])
    assert ranking.bic == pytest.approx([math.log(8) - 2 * each for each in likelihoods])
    assert ranking.best == mmm.chain(1).fit("aabababab", skip=1)


def test_koeberg_wind(shared_data):
    """Berchtold and Raftery (2002)."""
    wind = mmm.read(shared_data / "classic/koeberg_wind.csv")
    ranking = mmm.compare([mmm.chain(k) for k in range(4)], wind, skip=14, parameters="nonzero")
    assert ranking.log_likelihood == pytest.approx([-954.8, -413.3, -374.9, -346.2], abs=0.05)
    assert ranking.parameters == [3, 11, 27, 39]
    assert ranking.bic == pytest.approx([1929.4, 899.1, 927.9, 949.5], abs=0.05)
    assert ranking.best.order == 1


def test_pewee(shared_data):
    song = mmm.read(shared_data / "classic/pewee.csv")
    ranking = mmm.compare([mmm.chain(k) for k in range(1, 5)], song, skip=4, parameters="nonzero")
    assert ranking.bic == pytest.approx([1424.2, 801.9, 808.6, 768.3], abs=0.05)
