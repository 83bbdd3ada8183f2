import math

import numpy as np
import pytest

import mmmlang as mmm


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("range(5, 0, -2)", [5, 3, 1]),
        ("[sum([1, none, true]), sum({a: 1, b: 2}), sum([]), mean([1, none, 3])]", [2, 3, 0, 2]),
        ('[min([2, none, 1]), max(1, 3), max({a: 4}), min("ba")]', [1, 3, 4, "a"]),
        ("[abs([-1, none]), round(2.5), round(1234, -2)]", [[1, None], 2, 1200]),
        ("[log(1000, 10), log(2 ** 29, 2), log(0), exp(1000)]", [3, 29, -math.inf, math.inf]),
        ('round(reach(parse("[a b] :{a=4|b=3}"), "b"), 1)', {"probability": 1, "steps": 2.3}),
        ('enumerate(["a"], 1) + zip([1, 2], [3])', [(1, "a"), (1, 3)]),
        ('join([1, 0.5, none, "a"], " ")', "1 0.5 none a"),
        ("sort([2, none, 3, 1], reverse=true)", [3, 2, 1, None]),
        ('sort(["a", "b", "c"], by=[2, 1, 1])', ["b", "c", "a"]),
        ('sort([{k: 2}, {k: 1}], by="k").k', [1, 2]),
        ("sort(table(a=[1, none, 0, 1], b=[4, 2, 3, 1])).b", [3, 1, 4, 2]),
    ],
)
def test_answers(code, expected):
    assert mmm.run(f"x = {code}")["x"] == expected


VERBS = """len sum mean min abs round log zip join sort table sqrt floor sin atan2 median quantile
cumsum diff argmax bins count unique flatten reverse concat any lower"""


@pytest.mark.parametrize("verb", VERBS.split())
def test_awkward_arguments_give_an_answer_or_an_mmm_error(verb):
    model = mmm.parse("[a] :{a=1}")
    values = [
        None, -1, math.nan, 10**400, "a", [1], [1, "a"], [[1], 2], [{}], {"a": [1], "b": 2}, model,
        np.array(1), np.zeros((2, 2)), [np.zeros(2)] * 2, model.stream(), {"a": model.stream()},
    ]  # fmt: skip
    refused = 0
    for arguments in [*([a] for a in values), *([a, b] for a in values for b in values)]:
        try:
            getattr(mmm, verb)(*arguments)
        except mmm.MmmError:
            refused += 1
    assert 0 < refused < len(values) * (len(values) + 1)
