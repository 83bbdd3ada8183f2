"""`reach`, with `avoid` and by part, against sums over the chances of each next step."""

import itertools

import pytest

import mmmlang as mmm

# Each is sure to have settled within three steps.
CHAIN = "[a b c d] :{a=2|b=1|c=1} a:{b=1|c=2|d=1} b:{c=1|d=3} c:{c=1} d:{d=1}"
HMM = """hmm h { [a b c d] :{x=3|y=1} x:{y=1|z=1} y:{z=1} z:{z=1}
  x -> {a=5|b=1|c=1}  y -> {a=1|b=2|c=3}  z -> {d=1}
}"""
DUET = """factorial duet {
  part top { [a b c] from top = 1 { :{a=1|b=2} a:{b=1|c=1} b:{c=1} c:{c=1} } }
  part low { [p q r] from top = 1 { :{p=1|q=1} a:{p=1|q=3} b:{q=1|r=1} c:{r=1} } }
}"""
COUPLED = """factorial coupled {
  part top { [a b c] states [x y z]
    from top = 1 { :{x=1|y=1} x:{y=1} y:{z=1} z:{z=1} }
    emit top = 1 { x:{a=3|b=1} y:{a=1|b=4} z:{c=1} }
  }
  part low { [p q r] states [on off]
    from low = 1 { on:{on=5|off=1} off:{on=1|off=3} }
    emit top = 1 { x:{p=1|q=2} y:{p=3|q=1} z:{r=1} }
  }
}"""


def summed(chance_of, steps, arrives, fails):
    paths = [
        path
        for length in range(1, 5)
        for path in itertools.product(steps, repeat=length)
        if arrives(path[-1]) and not any(map(arrives, path[:-1])) and not any(map(fails, path))
    ]
    chances = [chance_of(path) for path in paths]
    return sum(chances), sum(c * len(p) for c, p in zip(chances, paths, strict=True)) / sum(chances)


@pytest.mark.parametrize("source", [CHAIN, HMM])
@pytest.mark.parametrize("avoid", [[], ["a"], ["a", "b"]])
def test_avoiding(source, avoid):
    model = mmm.parse(source)
    found = model.reach("c", avoid=avoid)
    expected = summed(
        lambda path: mmm.exp(model.score(list(path))), "abcd", "c".__eq__, avoid.__contains__
    )
    assert (found.probability, found.steps) == pytest.approx(expected)


def test_an_avoided_target_is_never_reached():
    assert mmm.parse(CHAIN).reach("c", avoid="c").probability == 0


def test_a_symbol_while_avoiding_a_state():
    assert mmm.parse(HMM).reach("c", avoid="y").probability == pytest.approx(3 / 4 / 7)


@pytest.mark.parametrize("source", [DUET, COUPLED], ids=["observed", "hidden"])
def test_by_part(source):
    model = mmm.parse(source)

    def chance_of(path):
        top, low = zip(*path, strict=True)
        return mmm.exp(model.score({"top": list(top), "low": list(low)}))

    found = model.reach({"top": "b", "low": "q"}, avoid={"low": "p"})
    steps = list(itertools.product("ab", "pq"))
    expected = summed(chance_of, steps, ("b", "q").__eq__, lambda step: step[1] == "p")
    assert (found.probability, found.steps) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("source", "target", "avoid", "message"),
    [
        (CHAIN, "c", ["z"], "no symbol 'z'"),
        (HMM, "c", ["w"], "no state or symbol 'w'"),
        (DUET, "a", None, "must be a record by part"),
        (DUET, {"tip": "a"}, None, "did you mean 'top'"),
    ],
)
def test_errors(source, target, avoid, message):
    with pytest.raises(mmm.MmmError, match=message):
        mmm.parse(source).reach(target, avoid=avoid)
