"""The small verbs, against Python's own library and pandas, on lists and on columns."""

import math
import statistics
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mmmlang as mmm
from mmmlang.values.column import Column
from mmmlang.verbs.texts import split_text

quick = settings(max_examples=60, derandomize=True, deadline=None)
WHOLE = st.integers(-(2**63), 2**63 - 1) | st.integers(-3, 3)
FRACTION = st.floats(-1e6, 1e6) | st.sampled_from([2.675, 0.125, 0.5, 1.5])
NUMBERS = st.lists(st.none() | WHOLE, max_size=8) | st.lists(st.none() | FRACTION, max_size=8)
TEXTS = st.lists(st.none() | st.text(" aAb", max_size=2), max_size=8)


def answer(verb, *arguments):
    try:
        result = getattr(mmm, verb)(*arguments)
    except mmm.MmmError:
        return "refused"
    return result.tolist() if isinstance(result, Column) else result


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("[sqrt([4, none]), floor(-0.5), ceil({a: 0.5})]", [[2, None], -1, {"a": 1}]),
        ("[atan2(1, 0), atan2([0, none], -1)]", [math.pi / 2, [math.pi, None]]),
        ("[argmax([1, none, 3, 3]), argmax({a: 1, b: 2})]", [2, "b"]),
        ("[diff([1, 4, none, 9, 7]), diff([])]", [[3, None, None, -2], []]),
        ("quantile([log(0), 1, 2, exp(999)], [0.1, 0.5, 1])", [-math.inf, 1.5, math.inf]),
        ("bins([0, 4.9, 5, 10, none], 2)", [0, 0, 1, 1, None]),
        ('bins([-1, 0, none], [0], ["down", "up"])', ["down", "up", None]),
        ('[count("banana", "an"), count([1, none, 2, 1], none, 1)]', [2, 3]),
        ("count(table(a=[1, 1]))", {1: 2}),
        ("count(zip([1, 1, 2], [3, 3, 3]))", {(1, 3): 2, (2, 3): 1}),
        ("unique([[1], {a: [1]}, [1.0], {a: [1]}, none, none])", [[1], {"a": [1]}, None]),
        ("len(unique(table(a=[1, 1, 1], b=[2, 3, 2])))", 2),
        ('flatten([[1, [2]], "ab", 3])', [1, [2], "ab", 3]),
        ('[reverse("abc"), concat("a", "b"), concat([1], range(2))]', ["cba", "ab", [1, 0, 1]]),
        ('concat(table(a=[1], b=["x"]), table(b=["y"], a=[2]))[1]', {"a": 2, "b": "y"}),
        ("[any([]), all([]), any([0, none]), all([1, none])]", [False, True, False, True]),
        ('[" A ", none] |> trim() |> lower() |> replace("a", "b")', ["b", None]),
    ],
)
def test_answers(code, expected):
    assert mmm.run(f"x = {code}")["x"] == expected


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("sqrt([1, -1])", "0 or more"),
        ("std([1, none])", "two numbers"),
        ("quantile([1], 95)", "from 0 to 1"),
        ("bins([1], [2, 1])", "above the one before"),
        ('bins([1], [2], ["a"])', "1 label for 2 bins"),
        ("atan2([1], [1, 2])", "x has 2"),
        ('concat([1], "end")', '["end"]'),
        ("concat(table(a=[1]), table(b=[1]))", "column 'a'"),
        ('replace("a" * 10000, "a", "b" * 10000)', "past the limit"),
    ],
)
def test_refusals(code, said):
    with pytest.raises(mmm.MmmError) as caught:
        mmm.run(code)
    assert said in str(caught.value)


@quick
@given(NUMBERS)
def test_a_column_of_numbers_gives_what_a_list_does(numbers):
    column = Column.of(numbers)
    for verb in "abs round floor ceil min max argmax unique count reverse any all".split():  # noqa: SIM905
        assert answer(verb, column) == answer(verb, numbers), verb
    for verb in "sqrt log sin cos sum mean std median cumsum".split():  # noqa: SIM905
        assert answer(verb, column) == pytest.approx(answer(verb, numbers), abs=1e-8), verb
    for digits in (-1, 2):
        assert answer("round", column, digits) == answer("round", numbers, digits)
    assert answer("diff", column) == [None, *mmm.diff(numbers)][: len(numbers)]
    assert answer("concat", column, column) == numbers * 2


@quick
@given(TEXTS, TEXTS)
def test_a_column_of_text_gives_what_a_list_does(texts, more):
    column, other = (Column(Column.of(own).cells.coded()) for own in (texts, more))
    for verb in ("lower", "upper", "trim", "unique", "min", "max", "reverse"):
        assert answer(verb, column) == answer(verb, texts), verb
    expected = Counter(text for text in texts if text is not None).most_common()
    assert list(mmm.count(column).items()) == list(mmm.count(texts).items()) == expected
    assert answer("concat", column, other) == texts + more


@quick
@given(st.lists(FRACTION, min_size=2, max_size=9), st.floats(0, 1))
def test_statistics_agree_with_other_libraries(numbers, share):
    with_gap = [None, *numbers]
    assert mmm.std(with_gap) == pytest.approx(statistics.stdev(numbers), abs=1e-8)
    assert mmm.median(with_gap) == pytest.approx(statistics.median(numbers))
    assert mmm.quantile(with_gap, share) == pytest.approx(np.quantile(numbers, share), abs=1e-8)


@pytest.mark.parametrize("verb", ["sqrt", "round", "cumsum", "diff", "unique", "reverse"])
def test_a_column_comes_back_as_a_column(verb):
    assert isinstance(getattr(mmm, verb)(Column.of([1.0, None, 4.0])), Column)


def test_a_script_keeps_its_own_names():
    names = mmm.run("count = 2\ndef median(x) = -x\nlower = median(count) + count([1], 1)")
    assert names["lower"] == -1


def test_split_texts_are_several_sequences():
    assert split_text("a > b", " > ") == ["a", "b"]
    paths = split_text(Column.of(["a > b", None, "", "b > b"]), " > ")
    assert paths == [["a", "b"], [], [], ["b", "b"]]
    assert mmm.chain(order=1).fit(paths).next(["a"]) == {"a": 0, "b": 1}
