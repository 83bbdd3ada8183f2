"""Blends against a mixture of two independent oracles."""

import itertools
import math
from dataclasses import replace

import pytest
from chain_oracle import assert_frequencies, random_oracle

import mmmlang as mmm

A = mmm.parse("[a b] :{a=1} a:{b=1} b:{a=3|b=1}")
B = mmm.chain(2).fit("bcbbccb")


@pytest.mark.parametrize("seed", range(60))
def test_a_blend_is_the_mixture_at_every_history_and_order(seed):
    a, b = (replace(random_oracle(2 * seed + i), end=None) for i in (0, 1))
    model = mmm.blend(mmm.parse(a.source), mmm.parse(b.source), 0.3)
    assert mmm.parse(str(model)) == model
    for length, order in itertools.product(range(4), (None, 1.5)):
        for history in itertools.product(model.symbols, repeat=length):
            first, second = a.next(history, order), b.next(history, order)
            expected = {s: 0.7 * first.get(s, 0) + 0.3 * second.get(s, 0) for s in model.symbols}
            assert model.next(list(history), order=order) == pytest.approx(expected)


@pytest.mark.parametrize("smooth", [0, 0.5, "kneser-ney"])
@pytest.mark.parametrize("end", [None, "."])
def test_learned_chains(smooth, end):
    a, b = mmm.chain(2, end).fit("abcabbca", smooth=smooth), mmm.chain(1, end).fit("ccbacb")
    model = mmm.blend(a, b, 0.5)
    assert mmm.parse(str(model)) == model
    for history in itertools.chain(*(itertools.product("abc", repeat=k) for k in range(4))):
        first, second = a.next(list(history)), b.next(list(history))
        assert model.next(list(history)) == pytest.approx(
            {s: (first[s] + second[s]) / 2 for s in first}
        )


def test_symbols_match_by_value_and_not_by_name():
    model = mmm.blend(mmm.parse("x{60} y{1.50} :{x=1}"), mmm.parse("x{62} y{60} :{x=1|y=1}"), 0.5)
    assert model.next([]) == {60: 0.75, 1.5: 0, 62: 0.25}


@pytest.mark.parametrize("pin", [None, {1: "b"}, {-1: "c"}])
def test_an_amount_for_each_step(pin):
    amounts = [0.1, 0.5, 0.8]
    model, steady = mmm.blend(A, B, amounts), [mmm.blend(A, B, t) for t in [*amounts, 0.8]]
    expected = {}
    for path in map("".join, itertools.product("abc", repeat=4)):
        chance = math.prod(steady[i].next(list(path[:i]))[path[i]] for i in range(4))
        assert math.exp(model.score(path)) == pytest.approx(chance)
        if all(path[step] == value for step, value in (pin or {}).items()):
            expected[path] = chance
    total = sum(expected.values())
    drawn = ["".join(each) for each in model.sample(4, count=2000, pin=pin, seed=1)]
    assert_frequencies(drawn, {path: chance / total for path, chance in expected.items()})
    assert model.next("ab") == pytest.approx(steady[2].next("ab"))


def test_a_stream_morphs_and_takes_a_new_order():
    stream = mmm.blend(A, mmm.parse("[c d] :{d=1} *:{c=1}"), [0, 0, 1]).stream(seed=1)
    assert stream[:4] == ["a", "b", "c", "c"]
    stream.order = 0
    assert next(stream) == "d"


def test_a_changing_blend_stops_at_the_end_symbol():
    a, b = (mmm.chain(1, ".").fit(text) for text in ("abcd", "ab"))
    assert mmm.blend(a, b, [0, 0, 1]).sample(9).tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("other", "amount", "message"),
    [
        (B, 1.5, "from 0 to 1"),
        (B, [0, "x"], "each amount"),
        (B, [], "at least one"),
        (mmm.chain(1), 0.5, "needs a model with weights"),
        (mmm.mixed().fit("abab"), 0.5, "does not apply to a mixed model"),
        (mmm.chain(1, ".").fit("ab"), 0.5, "same end symbol"),
        (mmm.parse("x{a} y{a} :{x=1}"), 0.5, "could be symbol 'x' or symbol 'y'"),
    ],
)
def test_errors(other, amount, message):
    with pytest.raises(mmm.MmmError, match=message):
        mmm.blend(A, other, amount)
