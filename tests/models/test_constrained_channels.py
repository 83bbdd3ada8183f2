"""Constraints on an HMM's channels of symbols, against enumeration."""

import itertools
import math

import pytest
from chain_oracle import assert_frequencies

import mmmlang as mmm

MOVES = "x:{x=3|y=1} y:{x=1|y=2}"
SYMBOLS = f"""hmm h {{ [a b p q] {MOVES}
  x -> top: {{a=3|b=1}}, low: {{p=1|q=1}}
  y -> top: {{a=1|b=4}}, low: {{p=5|q=1}}
}}"""
WITH_NUMBERS = f"""hmm h {{ [a b] {MOVES}
  x -> size: normal(0, 1), top: {{a=1}}
  y -> size: normal(100, 1), top: {{b=1}}
}}"""


def test_channels_of_symbols():
    model, expected = mmm.parse(SYMBOLS), {}
    for top, low in itertools.product(*(itertools.product(s, repeat=3) for s in ("ab", "pq"))):
        if "ab" in "".join(top) and low[-1] == "q":
            expected[top, low] = math.exp(model.score({"top": list(top), "low": list(low)}))
    options = {"where": {"top": mmm.contains("a:b")}, "pin": {"low": {-1: "q"}}}
    total = sum(expected.values())
    assert model.chance(3, **options) == pytest.approx(total)
    tables = [each.as_dict() for each in model.sample(3, count=1000, seed=1, **options)]
    drawn = [(tuple(each["top"]), tuple(each["low"])) for each in tables]
    assert_frequencies(drawn, {key: chance / total for key, chance in expected.items()})
    assert "ab" in "".join(model.likeliest(3, **options)["values"]["top"])


def test_numbers_follow_the_states_that_the_symbols_need():
    model, where = mmm.parse(WITH_NUMBERS), {"top": mmm.matches("(a:b)+")}
    values, states = model.sample(4, where=where, states=True, seed=1)
    assert list(states) == list("xyxy")
    assert values.as_dict()["size"] == pytest.approx([0, 100, 0, 100], abs=6)
    with pytest.raises(mmm.MmmError, match="'size' has numbers"):
        model.sample(4, where=where, pin={"size": [0]})
    with pytest.raises(mmm.MmmError, match="emits numbers"):
        model.likeliest(4, where=where)
