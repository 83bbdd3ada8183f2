"""Pinned samples against enumeration."""

import itertools
import math
import random

import numpy as np
import pytest
from chain_oracle import assert_frequencies, random_oracle
from small_models import COUPLED, DUET, HMM, MIXED

import mmmlang as mmm
from mmmlang import limits
from mmmlang.runtime.process import lattice

STICKY = "[a b] :{a=1|b=1} a:{a=9|b=1} b:{a=1|b=1}"


def texts(drawn):
    return ["".join(each) for each in drawn]


def normalised(chances):
    total = sum(chances.values())
    return {key: chance / total for key, chance in chances.items() if chance}


def every_sample(next_of, n, end=None, path=""):
    """(text, chance) of all that a sample can be. One that ended holds its end symbol."""
    if len(path) == n or (end and path.endswith(end)):
        return [(path, 1.0)]
    return [
        (whole, chance * rest)
        for symbol, chance in next_of(path).items()
        if chance
        for whole, rest in every_sample(next_of, n, end, path + symbol)
    ]


def check(model, next_of, n, pin, end=None, **options):
    expected = {}
    for whole, chance in every_sample(next_of, n, end):
        given = whole.rstrip(end or " ")
        lines = {key: whole if key >= 0 else given for key in pin}
        if all(-len(s) <= k < len(s) and s[k] in pin[k] for k, s in lines.items()):
            expected[given] = chance
    if expected:
        drawn = model.sample(n, pin=pin, count=3000, seed=1, **options)
        assert_frequencies(texts(drawn), normalised(expected))
    else:
        with pytest.raises(mmm.MmmError, match=r"impossible|never holds"):
            model.sample(n, pin=pin, **options)


def random_pin(rng, symbols, n):
    steps = rng.sample(range(-n, n), rng.randint(1, 3))
    return {step: rng.sample(symbols, rng.randint(1, 2)) for step in steps}


def test_start_on_a_and_end_on_b(both_ways):
    drawn = mmm.parse(STICKY).sample(3, pin={0: "a", -1: "b"}, count=5000, seed=1)
    assert_frequencies(texts(drawn), {"aab": 9 / 14, "abb": 5 / 14})


@pytest.mark.parametrize("seed", range(120))
def test_chains(seed):
    oracle, rng = random_oracle(seed), random.Random(-seed)
    orders = rng.choice([[oracle.order], [1.3], [0], [1], [0, 2.5, 1]])
    after = rng.choice(["", "", "ab", "b"])

    def next_of(path):
        return oracle.next(after + path, orders[len(path) % len(orders)])

    pin = random_pin(rng, oracle.symbols, 5)
    check(mmm.parse(oracle.source), next_of, 5, pin, oracle.end, order=orders, after=list(after))


@pytest.mark.parametrize("smooth", [0, "kneser-ney"])
@pytest.mark.parametrize("order", [3, 2, 1.5])
def test_learned_chains(smooth, order):
    model = mmm.chain(3).fit("abcabbcacbaabcc", smooth=smooth)
    check(
        model, lambda path: model.next(path, order=order), 6, {1: ["b"], 4: ["a", "c"]}, order=order
    )


def test_a_history_with_a_gap_is_weighed_by_the_pins():
    model = mmm.parse(STICKY.replace("b:{a=1|b=1}", "a:a{a=1|b=9} b:{a=1|b=1}"))
    after = ["b", None]
    check(model, lambda path: model.next([*after, *path]), 3, {0: ["a"]}, after=after)


@pytest.mark.parametrize("seed", range(12))
def test_mixed_models(seed):
    end, after = "c" if seed % 2 else None, ["b", "a"][: seed % 3]
    model = mmm.parse(MIXED % ('with end="c"' if end else ""))
    pin = random_pin(random.Random(seed), "abc", 5)
    check(model, lambda path: model.next([*after, *path]), 5, pin, end, after=after)


@pytest.mark.parametrize("after", [[], ["c", "b"]])
def test_hmm(after, both_ways):
    model = mmm.parse(HMM)
    pin = {1: ["b", "c"], -2: ["c"]}
    check(model, lambda path: model.next([*after, *path]), 4, pin, after=after)


def test_hmm_states():
    model = mmm.parse(HMM)
    values, states = model.sample(3, pin={-1: "c", 0: ["a", "b"]}, count=4000, states=True, seed=1)
    expected = {}
    for path in itertools.product(range(3), repeat=3):
        moves = model.start[path[0]] * model.transitions[path[:-1], path[1:]].prod()
        for seen in itertools.product(range(2), range(3), [2]):
            key = "".join("abc"[s] for s in seen), "".join(model.states[s] for s in path)
            expected[key] = moves * model.emissions[path, seen].prod()
    assert_frequencies(list(zip(texts(values), texts(states), strict=True)), normalised(expected))


@pytest.mark.parametrize("emit", ["poisson(%s)", "normal(%s, 4)"])
def test_hmm_of_numbers(emit):
    model = mmm.parse(f"hmm h {{ x:{{x=4|y=1}} y:{{x=1|y=2}} x -> {emit % 2} y -> {emit % 6} }}")
    values, states = model.sample(3, pin={0: 5, 2: [1, 4]}, count=4000, states=True, seed=1)
    assert (values[:, 0] == 5).all()
    expected = {
        (state, last): math.exp(model.score([5, None, last])) * share
        for last in (1, 4)
        for state, share in zip("xy", model.posterior([5, None, last])[1], strict=True)
    }
    assert_frequencies(list(zip(states[:, 1], values[:, 2], strict=True)), normalised(expected))
    assert values[states[:, 1] == "y", 1].mean() == pytest.approx(6, abs=0.3)


def test_hmm_of_vectors():
    model = mmm.parse(
        "hmm h { x:{x=1} y:{y=1} x -> normal([0, 0], [1, 1]) y -> normal([90, 90], [1, 1]) }"
    )
    values = model.sample(3, pin={-1: [91, 92]}, seed=1)
    assert values[-1].tolist() == [91, 92] and values.min() > 80


@pytest.mark.parametrize("source", [DUET, COUPLED], ids=["observed", "hidden"])
@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("pin", [{"top": "bab"}, {"top": [["a", "b"], "b"], "low": {1: "p"}}])
def test_harmonising(source, exact, pin, monkeypatch):
    model, expected = mmm.parse(source), {}
    for top, low in itertools.product(
        *(texts(itertools.product(s, repeat=3)) for s in ("ab", "pq"))
    ):
        if top[1] + low[1] == "bp" if "low" in pin else top == "bab":
            expected[top, low] = math.exp(model.score({"top": top, "low": low}))
    if not exact:
        monkeypatch.setattr(limits, "JOINT_STATES", limits.Limit(0, "joint states"))
    drawn = model.sample(3, pin=pin, count=3000 if exact else 600, seed=1)
    assert {each.exact for each in drawn} == {exact}
    assert_frequencies([tuple(texts(each.values())) for each in drawn], normalised(expected))


@pytest.mark.parametrize("source", [DUET, COUPLED], ids=["observed", "hidden"])
def test_harmonising_goes_on_from_a_history(source):
    model, after = mmm.parse(source), {"top": "ab", "low": "qq"}
    expected = {
        low: math.exp(model.score({"top": "abba", "low": "qq" + low}))
        for low in ("pp", "pq", "qp", "qq")
    }
    drawn = model.sample(2, pin={"top": "ba"}, after=after, count=3000, seed=1)
    assert_frequencies(texts(each.low for each in drawn), normalised(expected))


def test_particles_follow_the_exact_shares_over_a_longer_line(monkeypatch):
    model, pin = mmm.parse(DUET), {"top": "abbbaaababbbbaab", "low": {-1: "q"}}

    def shares(count):
        return np.mean(
            [e.low == "p" for e in model.sample(16, pin=pin, count=count, seed=1)], axis=0
        )

    exact = shares(5000)
    monkeypatch.setattr(limits, "JOINT_STATES", limits.Limit(0, "joint states"))
    assert shares(200) == pytest.approx(exact, abs=0.12)


def test_particles_say_where_they_found_no_way(monkeypatch):
    monkeypatch.setattr(limits, "JOINT_STATES", limits.Limit(0, "joint states"))
    with pytest.raises(mmm.MmmError, match=r"no sequence was found .* \(step 2 of 3\)"):
        mmm.parse(DUET).sample(3, pin={"top": "aab", "low": {1: "p", -2: "q"}})


def test_hidden_paths_come_by_part():
    values, states = mmm.parse(COUPLED).sample(3, pin={"top": "aba"}, states=True, seed=1)
    assert "".join(values.top) == "aba" and set(states.low) <= {"on", "off"} and states.exact


def test_a_path_of_vanishing_probability_is_still_found(both_ways):
    """Until the last step, the only way through is 1e-3000 times as likely as the other."""
    model = mmm.parse("[a b c d] :{a=1|b=1} a:{a=1} b:{b=1|d=999|c=1} c:{d=1} d:{d=1}")
    assert "".join(model.sample(1000, pin={-1: "c"})) == "b" * 999 + "c"
    model = mmm.parse("hmm h { [a b] :{y=1} x:{x=1} y:{y=1} x -> {a=1} y -> {a=1|b=999} }")
    assert set(model.sample(1000, pin="a" * 1000, states=True)[1]) == {"y"}


def test_edges_do_not_grow_with_length(monkeypatch):
    sizes, original = [], lattice.Lattice
    monkeypatch.setattr(lattice, "Lattice", lambda *f: sizes.append(len(f[6])) or original(*f))
    for n in (100, 50_000):
        assert mmm.parse(STICKY).sample(n, pin={0: "b", -1: "b"}, seed=1)[-1] == "b"
    assert sizes[0] == sizes[1] < 10


def test_a_word_level_chain_follows_the_contexts_seen():
    words = np.random.default_rng(0).integers(5000, size=10_000).tolist()
    pin = {0: words[100], 20: words[120], -1: words[139]}
    drawn = mmm.chain(3).fit(words).sample(40, pin=pin, seed=1)
    assert all(drawn[step] == word for step, word in pin.items())


def test_steps_after_the_last_pin_cost_no_contexts():
    model = mmm.chain(1).fit(range(6000), smooth=1)
    assert model.sample(50, pin={0: 7, 2: 9}, seed=1)[[0, 2]].tolist() == [7, 9]
    assert model.sample(50, pin={-1: 7}, seed=1)[-1] == 7
    with pytest.raises(mmm.MmmError, match="past the limit of 20,000,000 transitions"):
        model.sample(50, pin={-1: 7}, order=0.5)


def test_pinned_contexts_have_a_limit():
    with pytest.raises(mmm.MmmError, match="30,000,000 pinned contexts"):
        mmm.chain(1).fit([*range(1000), 0]).sample(100_000, pin={-1: 7})


@pytest.mark.parametrize("source", [STICKY, MIXED % "", HMM, DUET, COUPLED])
def test_no_pins_and_no_draws(source):
    model = mmm.parse(source)
    pin = {"top": "a"} if source.startswith("factorial") else "a"
    assert len(model.sample(4, pin=pin, count=0)) == 0
    assert len(model.sample(0, pin={}, count=2)) == 2
    assert repr(model.sample(9, pin=pin, seed=3)) == repr(model.sample(9, pin=pin, seed=3))


ALTERNATE = "[a b] :{a=1} a:{b=1} b:{a=1}"
ENDING = 'chain m with end="e" { [a b e] e:{a=1} a:{b=1} b:{e=1} }'


@pytest.mark.parametrize(
    ("source", "pin", "message"),
    [
        (ALTERNATE, {-1: "a"}, r"pin -1 \(step 4 of 4\) is impossible"),
        (ALTERNATE, {1: "a", 3: "a"}, r"pin 1 \(step 2 of 4\) is impossible"),
        (STICKY, {3: "a", -1: "b"}, r"step 4 of 4\) is impossible"),
        (ENDING, {3: "a"}, r"pin 3 \(step 4 of 4\) is impossible"),
        (ENDING, {-2: "a", -1: "a"}, r"pin -1 \(step 1 from the end\) is impossible"),
        (ENDING, {-3: "a", -1: "b"}, r"pin -3 \(step 3 from the end\) is impossible"),
        (ENDING, {-1: "e"}, "is the end symbol"),
        (STICKY, {4: "a"}, "pin 4 is outside 4 steps"),
        (STICKY, {0: "z"}, "no symbol 'z', at pin 0"),
        (STICKY, {0: []}, "allows no value"),
        (STICKY, {"i": "a"}, "must be a whole number"),
        (STICKY, {0.5: "a"}, "must be a whole number"),
        (STICKY, 3, "a record or a list"),
        (DUET, {0: "a"}, "record by part"),
        (DUET, {"tip": "a"}, "did you mean 'top'"),
        (DUET, {"top": "az"}, "at pin 1 of part 'top'"),
        ("hmm h { x:{x=1} x -> poisson(2) }", {0: 1.5}, "not a count, at pin 0"),
        ("hmm h { x:{x=1} x -> normal(0, 1) }", {0: 1, -4: 2}, r"step 1 of 4\) is impossible"),
        ("hmm h { [a b] x:{x=1} x -> {a=1} }", {2: "b"}, r"step 3 of 4\) is impossible"),
    ],
)
def test_errors(source, pin, message):
    with pytest.raises(mmm.MmmError, match=message):
        mmm.parse(source).sample(4, pin=pin)
