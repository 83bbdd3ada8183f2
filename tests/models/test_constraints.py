"""`where=`, `chance` and `likeliest` against enumeration, with `re` as the judge of patterns."""

import itertools
import math
import random
import re

import numpy as np
import pytest
from chain_oracle import assert_frequencies, random_oracle
from hypothesis import given, settings
from hypothesis import strategies as st
from small_models import COUPLED, DUET, HMM, MIXED

import mmmlang as mmm
from mmmlang.models.chain import process as chain_process
from mmmlang.runtime.process import solving
from mmmlang.runtime.process.constraints import original

COIN = "[a b] :{a=1|b=1}"
STAYS = """hmm h { [a b c] x:{y=1} y:{x=1}
  x -> {a=5|b=1} for {1=1|3=2}
  y -> {a=1|b=2|c=3} for {1=1|2=1}
}"""


def every_sample(next_of, n, end=None, final="", path=""):
    """Text -> chance, of all that a free sample can be."""
    if len(path) == n or (path and path[-1] in final):
        return {path: 1.0}
    found = {}
    for symbol, chance in next_of(path).items():
        if chance and symbol == end:
            found[path] = chance
        elif chance:
            later = every_sample(next_of, n, end, final, path + symbol)
            found |= {text: chance * rest for text, rest in later.items()}
    return found


def random_pattern(rng, symbols, depth=0):
    """As a pattern, and as a regular expression."""
    steps = []
    for _ in range(rng.randint(1, 3)):
        a, b = rng.choices(symbols, k=2)
        forms = [(a, a), (a, a), ("*", "."), (f"-{a}", f"[^{a}]"), (f"{a}|{b}", f"[{a}{b}]")]
        if depth < 2:
            (x, y), (z, w) = (random_pattern(rng, symbols, depth + 1) for _ in range(2))
            forms += [(f"({x})", f"(?:{y})"), (f"({x})|({z})", f"(?:{y}|{w})")]
        (ours, theirs), mark = rng.choice(forms), rng.choice(["", "", "", "?", "+", "{2}", "{0,2}"])
        steps.append(("...", ".*") if rng.random() < 0.2 else (ours + mark, theirs + mark))
    return ":".join(step[0] for step in steps), "".join(step[1] for step in steps)


def random_constraint(rng, symbols):
    """A constraint, and a test of whether a text meets it."""
    pattern, expression = random_pattern(rng, symbols)
    some, least, longest = (
        rng.sample(symbols, rng.randint(1, 2)),
        rng.randint(0, 2),
        rng.randint(1, 3),
    )
    most = rng.choice([None, least, least + 2])
    corpus = ["".join(rng.choices(symbols, k=rng.randint(2, 7))) for _ in range(2)]

    def is_original(text):
        runs = (text[i : i + longest + 1] for i in range(len(text) - longest))
        return not any(run in each for run in runs for each in corpus)

    def is_counted(text):
        return least <= sum(map(text.count, some)) <= (math.inf if most is None else most)

    return rng.choice(
        [
            (mmm.matches(pattern), lambda text: re.fullmatch(expression, text)),
            (mmm.contains(pattern), lambda text: re.search(expression, text)),
            (mmm.avoids(pattern), lambda text: not re.search(expression, text)),
            (mmm.occurs(some, least, most), is_counted),
            (mmm.original(mmm.sequences(corpus), longest), is_original),
        ]
    )


def random_demands(rng, symbols, n):
    pairs = [random_constraint(rng, symbols) for _ in range(rng.randint(1, 2))]
    pin = {key: rng.sample(symbols, 2) for key in rng.sample(range(-n, n), rng.randint(0, 2))}

    def holds(text):
        is_pinned = all(-len(text) <= k < len(text) and text[k] in pin[k] for k in pin)
        return is_pinned and all(test(text) for _, test in pairs)

    return {"where": [constraint for constraint, _ in pairs], "pin": pin}, holds


def check(model, n, expected, text="".join, whole=None, **options):
    assert model.chance(n, **options) == pytest.approx(sum(expected.values()), rel=1e-9)
    check_draws(model, n, expected if whole is None else whole, text, **options)


def check_draws(model, n, expected, text="".join, **options):
    total = sum(expected.values())
    if not expected:
        for verb in (model.sample, model.likeliest):
            with pytest.raises(mmm.MmmError, match=r"impossible|ends within"):
                verb(n, **options)
        return
    drawn = model.sample(n, count=1500, seed=1, **options)
    assert_frequencies(list(map(text, drawn)), {k: v / total for k, v in expected.items()})
    if not model.is_hidden:
        best = model.likeliest(n, paths=6, **options).as_dict()
        assert best["probability"] == pytest.approx(sorted(expected.values(), reverse=True)[:6])
        assert best["probability"] == pytest.approx([expected[text(x)] for x in best["values"]])
        assert len(set(map(text, best["values"]))) == len(best["values"])


def check_random(model, next_of, seed, symbols, end=None, final="", n=5, **options):
    demands, holds = random_demands(random.Random(seed), [s for s in symbols if s != end], n)
    expected = {k: v for k, v in every_sample(next_of, n, end, final).items() if holds(k)}
    whole = None
    if end:
        ended = {k: v * (next_of(k).get(end, 0) if len(k) == n else 1) for k, v in expected.items()}
        whole = {k: v for k, v in ended.items() if v}
    check(model, n, expected, whole=whole, **demands, **options)


def properties(examples):
    return lambda test: settings(max_examples=examples, deadline=None, derandomize=True)(
        given(seed=st.integers(0, 10**6))(test)
    )


@properties(80)
def test_chains(seed):
    oracle, rng = random_oracle(seed), random.Random(-seed)
    orders = rng.choice([[oracle.order], [oracle.order], [1.3], [0], [0, 2.5, 1]])
    after = rng.choice(["", "", "ab"])

    def next_of(path):
        return oracle.next(after + path, orders[len(path) % len(orders)])

    model = mmm.parse(oracle.source)
    check_random(model, next_of, seed, oracle.symbols, oracle.end, order=orders, after=list(after))


@pytest.mark.parametrize(
    ("source", "end", "final"),
    [
        (MIXED % "", None, ""),
        (MIXED % 'with end="c"', "c", ""),
        ("chain j with final=[c] { [a b c] :{a=1|b=1} a:{a=1|b=2|c=1} b:{a=3|c=1} }", None, "c"),
        (HMM, None, ""),
        (STAYS, None, ""),
    ],
    ids=["mixed", "mixed with an end", "final symbols", "hmm", "hmm with stays"],
)
@properties(12)
def test_other_kinds(source, end, final, seed):
    model, after = mmm.parse(source), ["b", "a"][: seed % 3]
    check_random(model, lambda p: model.next([*after, *p]), seed, "abc", end, final, 4, after=after)


@pytest.mark.parametrize("smooth", [0, 0.3])
@properties(20)
def test_a_ceiling_that_is_not_counted(smooth, seed):
    rng = random.Random(-seed)
    data = [rng.choices("abc", k=rng.randint(1, 4)) for _ in range(5)]
    model = mmm.chain(rng.randint(1, 2)).fit(data, smooth=smooth, symbols=list("abce"), end="e")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chain_process, "FEW_SYMBOLS", 0)
        patch.setattr(solving, "_MOST_COUNTED", 0)
        check_random(model, lambda path: model.next(list(path)), seed, "abce", "e", n=4)


def test_sentences_are_whole_under_any_ceiling():
    model = mmm.chain(1, end=".").fit([list("abababc"), list("abc")])
    for n in (3, 6, 10**7):
        drawn = model.sample(n, where=mmm.contains("b"), count=50, seed=1)
        assert {each[-1] for each in drawn} == {"c"} and max(map(len, drawn)) <= n
    assert model.chance(10**7, where=mmm.contains("b:a")) == pytest.approx(0.5)
    assert "".join(model.likeliest(10**7, where=mmm.contains("b:a"))) == "ababc"
    with pytest.raises(mmm.MmmError, match="ends within 2 steps"):
        model.sample(2, where=mmm.contains("b"))


@properties(8)
def test_a_blend_that_changes(seed):
    other = mmm.parse("[a b c] :{a=1|c=2} a:{b=1} b:{a=1|c=4} c:{a=1|c=1}")
    model = mmm.blend(mmm.parse("[a b c] :{a=1|b=1|c=1} a:{a=3|b=1}"), other, [0.2, 0.5, 0.9])
    check_random(model, lambda path: model.next(list(path)), seed, "abc")


@properties(40)
def test_smoothed_chains_by_their_keys(seed):
    rng = random.Random(-seed)
    data = [rng.choices("abcd", k=rng.randint(4, 9)) for _ in range(3)]
    ending = rng.choice([{}, {"end": "e"}, {"final": ["e"]}])
    data = [[*each, "e"] for each in data] if "final" in ending else data
    smooth, order = rng.choice([0.3, "kneser-ney"]), rng.randint(1, 3)
    model = mmm.chain(3).fit(data, smooth=smooth, symbols=list("abcde"), **ending)
    after = rng.choices("abcd", k=rng.randint(0, 3))

    def next_of(path):
        return model.next([*after, *path], order=order)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chain_process, "FEW_SYMBOLS", 0)
        end, final = ending.get("end"), ending.get("final", "")
        check_random(model, next_of, seed, "abcde", end, final, 4, order=order, after=after)


@pytest.mark.parametrize("source", [DUET, COUPLED], ids=["observed", "hidden"])
@properties(8)
def test_factorial_models(source, seed):
    model, rng = mmm.parse(source), random.Random(seed)
    (upper, fits_top), (lower, fits_low) = (
        random_constraint(rng, "ab"),
        random_constraint(rng, "pq"),
    )
    corpus, expected = {"top": "ab", "low": "qq"}, {}
    lines = (map("".join, itertools.product(symbols, repeat=3)) for symbols in ("ab", "pq"))
    for top, low in itertools.product(*lines):
        is_copy = any(top[i : i + 2] + low[i : i + 2] == "abqq" for i in (0, 1))
        if fits_top(top) and fits_low(low) and low[-1] == "q" and not is_copy:
            expected[top, low] = math.exp(model.score({"top": top, "low": low}))
    where = [{"top": upper, "low": [lower]}, mmm.original(corpus, 1)]
    expected = {key: chance for key, chance in expected.items() if chance}

    def text(parts):
        return "".join(parts["top"]), "".join(parts["low"])

    check(model, 3, expected, text, where=where, pin={"low": {-1: "q"}})


def test_likeliest_of_an_hmm_is_values_and_states_together():
    model, joint = mmm.parse(HMM), {}
    for path, seen in itertools.product(itertools.product(range(3), repeat=3), repeat=2):
        moves = model.start[path[0]] * model.transitions[path[:-1], path[1:]].prod()
        if 2 in seen:
            key = "".join("abc"[s] for s in seen), "".join(model.states[s] for s in path)
            joint[key] = moves * model.emissions[path, seen].prod()
    best = model.likeliest(3, where=mmm.contains("c"))
    assert joint["".join(best["values"]), "".join(best.states)] == max(joint.values())
    assert best.log_joint == pytest.approx(math.log(max(joint.values())))
    drawn = model.sample(3, where=mmm.contains("c"), states=True, count=3000, seed=1)
    pairs = [("".join(values), "".join(states)) for values, states in zip(*drawn, strict=True)]
    assert_frequencies(pairs, {k: v / sum(joint.values()) for k, v in joint.items() if v})


@pytest.mark.parametrize("n", [3, 4, 50])
@pytest.mark.parametrize("end", [None, "z"])
def test_filling_bars(n, end, both_ways):
    beats = {"a": 1, "b": 2, "c": 0.5}
    tunes = [[(s, beats[s]) for s in tune] for tune in ("abccaab", "bacca", "aabba")]
    model = mmm.chain(1, end=end).fit(tunes, final=[])

    def next_of(path):
        return {v[0]: p for v, p in model.next([(s, beats[s]) for s in path]).items()}

    expected = {}
    for length in range(1, min(n, 8) + 1):
        for text, chance in every_sample(next_of, length, end).items():
            times = list(itertools.accumulate(beats[s] for s in text))
            if len(text) == length and times[-1] == 4 and 2 in times and text[-1] == "a":
                expected[text] = chance * (next_of(text)[end] if end else 1)
    options = {"where": mmm.fills(beats=4, bar=2), "pin": {-1: ("a", 1)}}
    check(model, n, expected, lambda tune: "".join(s for s, _ in tune), **options)


@pytest.mark.parametrize("all_at_once", [True, False])
@properties(15)
def test_checks_that_are_built_in_give_the_same(all_at_once, seed):
    rng = random.Random(seed)
    corpus, model = "".join(rng.choices("abc", k=14)), mmm.parse(HMM if seed % 2 else MIXED % "")
    expected = {
        text: chance
        for text, chance in every_sample(lambda path: model.next(list(path)), 5).items()
        if not any(text[i : i + 3] in corpus for i in range(3))
    }
    where = mmm.original(corpus, 2)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(solving, "_TRIES", 1)
        patch.setattr(solving, "_WORST_ODDS", 1)
        assert model.chance(5, where=where) == pytest.approx(sum(expected.values()))
        if not all_at_once:
            patch.setattr(original, "RUN_STEPS", original.RUN_STEPS._replace(most=0))
            with pytest.raises(mmm.MmmError, match="distinct runs"):
                model.chance(5, where=where)
        check_draws(model, 5, expected, where=where)


def test_the_one_original_sequence_is_found_however_unlikely():
    model = mmm.parse("[a b] :{a=1|b=1e-30}")
    drawn = model.sample(200, where=mmm.original(mmm.sequences(["aa", "ab", "ba"]), 1))
    assert set(drawn) == {"b"}


def test_a_long_sample_of_vanishing_chance():
    drawn = mmm.parse(COIN).sample(20_000, where=[mmm.avoids("a:a"), mmm.matches("...:a")], seed=1)
    assert "aa" not in "".join(drawn) and drawn[-1] == "a"
    assert np.mean(drawn == "a") == pytest.approx((5 - 5**0.5) / 10, abs=0.01)  # Parry's measure


def test_a_smoothed_chain_of_words_crosses_many_free_steps():
    words = np.random.default_rng(0).integers(8000, size=20_000).tolist()
    model = mmm.chain(2).fit(words, smooth="kneser-ney")
    drawn = model.sample(30, pin={0: words[0], 12: words[5]}, seed=1)
    assert len(drawn) == 30 and drawn[[0, 12]].tolist() == [words[0], words[5]]
    expected = math.exp(model.score([words[0], words[1], None, words[9]]))
    assert model.chance(4, pin=[words[0], words[1], None, words[9]]) == pytest.approx(expected)


def test_names_values_and_lists():
    model = mmm.chain(0).fit(["c#4", "The", "the", "a b", 60, "n't"])
    for pattern in ("c#4", "cs4", "CS4", "The", "the", '"a b"', "60", "n't", 60, ["a b"]):
        assert model.chance(1, where=mmm.matches(pattern)) == pytest.approx(1 / 6)
    assert model.likeliest(1, where=mmm.matches("The")).tolist() == ["The"]
    assert model.chance(3, where=mmm.matches([60, None, ["the", "The"]])) == pytest.approx(1 / 18)


@pytest.mark.parametrize(
    ("pattern", "column", "message"),
    [
        ("a:(b", 5, "never closed"),
        ("a b", 3, "join steps with a colon"),
        ("a*", 2, r"\* is any one step"),
        ("a{3,2}", 2, r"write \{2,3\}"),
        ("a{x}", 2, "a count follows"),
        ("a::b", 3, "unexpected ':'"),
        ("a:zed:b", 3, "no symbol 'zed'"),
        ("ab", 1, "a:b"),
        ("", 1, "ends too soon"),
    ],
)
def test_errors_point_into_the_pattern(pattern, column, message):
    with pytest.raises(mmm.MmmError, match=message) as caught:
        mmm.parse(COIN).sample(3, where=mmm.matches(pattern))
    assert caught.value.column == column


def test_the_smallest_conflict_is_named():
    model = mmm.parse(COIN)
    where = [mmm.contains("b"), mmm.occurs("a", 3), mmm.avoids("b:b:b"), mmm.avoids("a:a")]
    with pytest.raises(mmm.MmmError) as caught:
        model.sample(4, where=where)
    expected = 'occurs("a", 3) and avoids("a:a") are impossible together in 4 steps'
    assert caught.value.message == expected
    with pytest.raises(mmm.MmmError, match=r'^avoids\("a:a"\), pin 1 and pin 2 are impossible'):
        model.sample(4, where=where[2:], pin=["b", "a", "a"])
    rhythm = mmm.parse("[1 2] :{1=1|2=1}")
    with pytest.raises(mmm.MmmError, match=r"^fills\(beats=6, bar=3\) and avoids\(1\) are"):
        rhythm.sample(50, where=[mmm.matches("*{1,9}"), mmm.fills(6, 3), mmm.avoids(1)])


@pytest.mark.parametrize(
    ("source", "where", "message"),
    [
        (COIN, lambda: "a:b", "where must be a constraint"),
        (COIN, lambda: {"top": mmm.contains("a")}, "have no fields"),
        (COIN, lambda: mmm.fills(4), "needs durations"),
        (COIN, lambda: mmm.original("xyz"), "none of the corpus's values"),
        (COIN, lambda: mmm.occurs("a", 3, 2), "more than most"),
        (COIN, lambda: mmm.matches("...:a:*{40}"), "past the limit of 2,000,000 partial"),
        (COIN, lambda: mmm.matches("a{999999}"), "past the limit of 10,000 steps"),
        (MIXED % 'with end="c"', lambda: mmm.contains("c"), "is the end symbol"),
        (DUET, lambda: mmm.contains("a"), "name the part first"),
        (DUET, lambda: {"tip": mmm.contains("a")}, "did you mean 'top'"),
        ("hmm h { x:{x=1} x -> poisson(2) }", lambda: mmm.contains(2), "emits numbers"),
    ],
)
def test_errors(source, where, message):
    with pytest.raises(mmm.MmmError, match=message):
        mmm.parse(source).sample(4, where=where())


def test_a_product_that_is_too_large_is_refused():
    model = mmm.chain(1).fit([*range(5000), 0])
    with pytest.raises(mmm.MmmError, match="2,000,000,000 contexts times stages"):
        model.sample(500_000, where=mmm.avoids([1, 0]))


@pytest.mark.parametrize("source", [COIN, MIXED % "", HMM])
def test_no_steps_no_draws_and_seeds(source):
    model, where = mmm.parse(source), mmm.avoids("a:a")
    assert len(model.sample(0, where=where)) == len(model.sample(4, where=where, count=0)) == 0
    assert model.chance(7) == 1
    assert repr(model.sample(9, where=where, seed=3)) == repr(model.sample(9, where=where, seed=3))


def runs_of(sequences, length):
    return {tuple(s[i : i + length]) for s in sequences for i in range(len(s) - length + 1)}


def test_sentences_with_a_rare_word(shared_data):
    lines = (shared_data / "text" / "ptb.train.txt").read_text().splitlines()
    corpus = [line.split() for line in lines[:8000]] + [x.split() for x in lines if " violin " in x]
    where = [mmm.matches("*{8,20}"), mmm.contains("violin"), mmm.original(corpus, longest=6)]
    drawn = mmm.chain(2, end="</s>").fit(corpus).sample(20, where=where, count=100, seed=1)
    assert all(8 <= len(each) <= 20 and "violin" in each for each in drawn)
    assert not runs_of(drawn, 7) & runs_of(corpus, 7)
    assert runs_of(drawn, 3) <= runs_of(corpus, 3)


@pytest.mark.parametrize("order", [2, 4])
def test_sixteen_bars(shared_data, order):
    voices = [mmm.read(path)[0] for path in sorted((shared_data / "tunes/melody").glob("jigs*"))]
    corpus = [list(zip(each.pitch, each.duration, strict=True)) for each in voices]
    model, where = mmm.chain(order).fit(corpus), [mmm.fills(48, 3), mmm.original(corpus, 8)]
    tonic = [value for value in model.symbols if value[0] == "d5"]
    tune = model.sample(300, where=where, pin={-1: tonic}, seed=1)
    times = np.cumsum([beats for _, beats in tune]).round(6)
    assert times[-1] == 48 and set(range(3, 48, 3)) <= set(times) and tune[-1][0] == "d5"
    assert not runs_of([tune], 9) & runs_of(corpus, 9)


@pytest.mark.parametrize("corpus", ["a cat sat", ["a cat sat", "a cat ran", "a"]])
def test_a_corpus_that_was_not_split_into_words_is_refused(corpus):
    model = mmm.chain(1, end="</s>").fit([["a", "cat", "sat"]])
    with pytest.raises(mmm.MmmError, match="but the model's are words"):
        model.sample(9, where=mmm.original(corpus, longest=1))
