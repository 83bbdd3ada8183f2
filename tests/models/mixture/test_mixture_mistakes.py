"""Mixed and factorial models, given wrong declarations and awkward data."""

import math

import numpy as np
import pandas as pd
import pytest

import mmmlang as mmm

DUET = {"a": "xxyxyyxy", "b": "ppqqpqpq"}
HIDDEN = "factorial f {\npart p { [a] states [s] from p = 1 { } emit p = 1 { } }\n"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("mixed ^m { [a] }", "no lag table"),
        ("mixed ^m { [a] lag 1 = 0 { } }", "no lag table with a weight above 0"),
        ("mixed ^m { lag 1 = 1 { } }", "no symbols"),
        ("mixed m { [a]\n ^lag 0 = 1 { } }", "a lag is 1 or more"),
        ("mixed m { [a]\n ^lag 10001 = 1 { } }", "10,000 steps of lag"),
        ("mixed m { [a] lag 1 = 1 { }\n ^lag 1 = 2 { } }", "this table twice"),
        ("mixed m { [a]\n lag 1 = ^-1 { } }", "negative"),
        ("mixed m { [a]\n lag 1 = 1 { ^a:a{a=1} } }", "at most one position"),
        ("mixed m { [a]\n lag 1 = 1 { a:{^b=1} } }", "no symbol named 'b'"),
        ("mixed m { [a]\n ^from m = 1 { } }", "cannot have a table with from"),
        ("mixed m { [a] lag 1 = 1 { }\n ^a:{a=1} }", "does not belong"),
        ("factorial ^f { }", "no parts"),
        ("factorial f {\n^part p { [a] } }", "no from table"),
        ("factorial f {\npart p { [a] from ^q = 1 { } } }", "no part named 'q'"),
        ("factorial f {\npart p { [a] ^emit p = 1 { } } }", "cannot have a table with emit"),
        ("factorial f { part p { [a] from p = 1 { } }\n^part P { [a] } }", "twice"),
        (
            "factorial f { part p { [a] from p = 1 { } }\npart q { [b] from p = 1 { ^b:{b=1} } } }",
            "no symbol named 'b' in part 'p'",
        ),
        (HIDDEN + "^part q { [b] from q = 1 { } } }", "has no states"),
        (HIDDEN + "^part q { [b] states [t] from q = 1 { } } }", "no emit table"),
        (HIDDEN + "part q { [b] states [t] ^states [u] } }", "states twice"),
        (HIDDEN + "part q { [b] states [t] from p = 1 { s:{^b=1} } } }", "no state named 'b'"),
        (HIDDEN + "part q { [b] states [t] from q = 1 { } ^emit q lag 1 = 1 { } } }", "same step"),
    ],
)
def test_a_wrong_declaration_is_refused_at_its_place(source, message):
    before = source[: source.index("^")].split("\n")
    with pytest.raises(mmm.MmmError, match=message) as caught:
        mmm.parse(source.replace("^", ""))
    assert (caught.value.line, caught.value.column) == (len(before), len(before[-1]) + 1)


@pytest.fixture(scope="module", params=[None, 2], ids=["observed", "hidden"])
def duet(request):
    return mmm.factorial(states=request.param).fit(DUET, seed=1, smooth=0.1, iterations=5)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"a": "xz", "b": "pp"}, "no symbol 'z', at step 2, in part 'a'"),
        ([DUET, {"a": "x", "b": "z"}], "step 1 of sequence 2, in part 'b'"),
        ({"a": "x", "b": "pp"}, "a has 1, b has 2"),
        ({"a": "x"}, "no part 'b'"),
        ({}, "no parts"),
        ("xy", "multi-part"),
        (np.zeros((4, 2)), "no parts"),
        ({"a": 1, "b": "p"}, "must be a sequence"),
        ({"a": "x", "A": "x", "b": "p"}, "different names"),
    ],
)
def test_wrong_data(duet, data, message):
    with pytest.raises(mmm.MmmError, match=message):
        duet.score(data)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("mixed(2, lags=[1])", "not both"),
        ("mixed(lags=[])", "at least one lag"),
        ("factorial(2, states=2)", "order= does not apply"),
        ('mixed() |> fit("ab", smooth="kneser-ney")', "only chains"),
        ('mixed() |> fit("ab", skip=2)', "after skip=2"),
        ('mixed(1) |> fit([none, "a"])', "nothing that its tables look at is missing"),
        ('mixed(end="b") |> fit("aba")', "occurs at step 2"),
        ('mixed() |> fit("ab") |> fit("ab", symbols={x: "abc"})', "cannot add 'c'"),
        ('mixed(1) |> fit("abab") |> fit("abb")', "impossible under this model at step 3"),
        ('factorial() |> fit({a: [none], b: "x"})', "no data to learn from, in part 'a'"),
        ('factorial() |> fit([{a: "x"}, {a: "x", b: "y"}])', "sequence 2 of data has more parts"),
        ('factorial(states=50000) |> fit({a: "x"})', "cells in a dense array"),
        ("couple({})", "one or more parts"),
        ("couple({a: hmm()})", "fitted or declared hmm"),
        ('influence(chain() |> fit("ab"), "ab")', "does not apply to a chain"),
    ],
)
def test_wrong_calls(code, message):
    with pytest.raises(mmm.MmmError, match=message):
        mmm.run(code)


def test_refitting_cannot_add_symbols(duet):
    assert duet.fit(DUET, symbols={"a": "xy"}, iterations=1).symbols == duet.symbols
    with pytest.raises(mmm.MmmError, match=r"cannot add 'z'.*in part 'a'"):
        duet.fit(DUET, symbols={"a": "xyz"})
    with pytest.raises(mmm.MmmError, match="not a part"):
        duet.fit(DUET, symbols={"c": "xy"})


def test_symbols_makes_room_for_what_training_lacks():
    for maker in (mmm.factorial(), mmm.factorial(states=2)):
        model = maker.fit(DUET, symbols={"a": "zyx"}, smooth=0.1, iterations=3, seed=1)
        assert model.symbols == {"a": list("zyx"), "b": list("pq")}
        assert math.isfinite(model.score({"a": "zz", "b": "pq"}))


def test_parts_are_found_by_name_in_any_kind_of_table(duet):
    frame = pd.DataFrame({"B": list(DUET["b"]), "bar": range(8), "a": list(DUET["a"])})
    assert duet.score(frame) == duet.score(DUET) == duet.score([frame, DUET]) / 2


@pytest.mark.parametrize("states", [None, 2])
def test_one_step_is_a_history(states):
    data = {"pitch": ["c4", "d4", "c4", "c4"], "beats": [1, 2, 1, 2]}
    model = mmm.factorial(states=states).fit(data, seed=1, smooth=0.1, iterations=2)
    for step in (*model.stream(seed=1)[:2], {"pitch": "c4", "beats": None}):
        assert model.next(step) == model.next({part: [value] for part, value in step.items()})


def test_a_stream_gives_what_sample_gives(duet):
    steps, sample = duet.stream(seed=1)[:40], duet.sample(40, seed=1)
    assert all([step[part] for step in steps] == list(sample[part]) for part in duet.parts)


def test_a_stream_starts_afresh_after_the_end():
    model = mmm.mixed(2, ".").fit([list("abc")])
    assert "".join(model.stream(seed=1)[:9]) == "abc.abc.a"


@pytest.mark.parametrize("name", ["lag", "from", "part", "states", "emit", "1", "é", "left hand"])
def test_any_column_title_prints_as_source(name):
    data = {name: ["c#4", 1.5, (1, 2), "c#4"], "b": "ppqq"}
    for maker in (mmm.factorial(2), mmm.factorial(states=2)):
        model = maker.fit(data, iterations=1, restarts=1, seed=1)
        assert mmm.parse(str(model)).score(data) == model.score(data)


def test_tables_keep_distinct_names():
    weights = mmm.factorial(2).fit({"a": "xyxy", "a_lag2": "ppqq"}).weights.a
    assert list(weights) == ["a", "a_lag2_", "a_lag2", "a_lag2_lag2"]


def test_huge_weights_are_fitted_like_small_ones():
    source = "mixed m { [a b] lag 1 = W { :{a=W|b=W} b:{a=W|b=W} } lag 2 = W { } }"
    huge, small = (
        mmm.parse(source.replace("W", w)).fit("aab", iterations=2) for w in ("1e308", "1")
    )
    assert huge.transitions == pytest.approx(small.transitions)
    assert huge.weights == pytest.approx(small.weights)


def test_entropy_and_compare(duet):
    score, free = duet.score(DUET, skip=1), duet.parameters
    assert duet.entropy(DUET, skip=1) == pytest.approx(-score / 7 / math.log(2))
    assert mmm.compare([duet], DUET, skip=1)["bic"][0] == pytest.approx(
        free * math.log(7) - 2 * score
    )
