"""Sampled frequencies agree with the probability of each whole sequence."""

import itertools
import math
import os
import subprocess
import sys

import numpy as np
import pytest
from chain_oracle import KneserNey, Oracle, assert_frequencies, counted_oracle, random_oracle

import mmmlang as mmm
from mmmlang.runtime.execution import jit

WORDS = ["abcab", "bca", "aabbc", "cab", "abab", "c"]
# At order 0 it gives a; at order 1, b; at order 2, c. So a sample spells out the orders used.
TELLTALE = "[a b c] :{a=1} *:{b=1} *:*{c=1}"


def outcomes(oracle, orders, after=""):
    """The chance of each sample of len(orders) steps, which the end symbol cuts short."""
    chances, growing = {}, {"": 1.0}
    for order in orders:
        longer = {}
        for path, chance in growing.items():
            for symbol, step in oracle.next(after + path, order).items():
                if symbol == oracle.end:
                    chances[path] = chance * step
                else:
                    longer[path + symbol] = chance * step
        growing = longer
    return chances | growing


def check_samples(model, oracle):
    for order, after, count in [(None, "", 3000), (1.5, "ab", 3000), ([2, 0, 1.5], "b", 400)]:
        drawn = model.sample(4, count=count, order=order, after=list(after), seed=1)
        orders = [*order, order[0]] if isinstance(order, list) else [order] * 4
        assert_frequencies(list(map("".join, drawn)), outcomes(oracle, orders, after))


def check_stream(model, oracle):
    for order in (None, 1, 1.5):
        drawn, following = model.stream(seed=2, order=order)[:6000], {}
        for step, symbol in enumerate(drawn):
            following.setdefault(oracle.context(drawn[max(0, step - 3) : step]), []).append(symbol)
        for context, symbols in following.items():
            assert_frequencies(symbols, model.next(list(context), order=order))


@pytest.mark.parametrize("seed", range(14))
@pytest.mark.parametrize("check", [check_samples, check_stream])
def test_declared_chains(check, seed):
    oracle = random_oracle(seed)
    check(mmm.parse(oracle.source), oracle)


@pytest.mark.parametrize("end", [None, "z"])
@pytest.mark.parametrize("smooth", [0, 0.5, "kneser-ney"])
@pytest.mark.parametrize("check", [check_samples, check_stream])
def test_learned_chains(check, smooth, end):
    model = mmm.chain(2, end).fit(list(map(list, WORDS)), smooth=smooth)
    is_kneser_ney = smooth == "kneser-ney"
    check(
        model, KneserNey(WORDS, 2, end) if is_kneser_ney else counted_oracle(WORDS, 2, smooth, end)
    )


@pytest.mark.parametrize("seed", range(150))
def test_plain_and_compiled_kernels_draw_the_same(seed, monkeypatch):
    samples = []
    for patience in (math.inf, -1.0):
        monkeypatch.setattr(jit, "PATIENCE", patience)
        monkeypatch.setattr(jit, "PATIENCE_ONCE_STARTED", patience)
        drawn = mmm.parse(random_oracle(seed).source).sample(40, count=9, order=1.5, seed=seed)
        samples.append(list(map(list, drawn)))
    assert samples[0] == samples[1]


def test_after_a_missing_step():
    oracle = counted_oracle(WORDS, 2, 0.2)
    model, history = mmm.parse(oracle.source), ["a", None, "b"]
    drawn = model.sample(1, count=1500, after=history, seed=1)
    assert_frequencies(drawn[:, 0].tolist(), model.next(history))


def test_a_list_of_orders_is_cycled_from_the_start_of_each_sequence(both_ways):
    drawn = mmm.parse(TELLTALE).sample(5, order=[0, 2, 1], after="aa", count=2)
    assert list(map("".join, drawn)) == ["acbac", "acbac"]


def test_a_fractional_order_is_drawn_at_each_step():
    drawn = mmm.parse(TELLTALE).sample(4000, order=1.25, after="aa", seed=1)
    pairs = {"bb": 9 / 16, "bc": 3 / 16, "cb": 3 / 16, "cc": 1 / 16}
    assert_frequencies(list(map("".join, drawn.reshape(-1, 2))), pairs)


def test_a_model_gives_the_order_at_each_step(both_ways):
    model, driver = mmm.parse(TELLTALE), mmm.parse("[0 1 9] :{9=1} 9:{0=1} 0:{1=1} 1:{9=1}")
    assert "".join(model.sample(7, order=driver, after="aa")) == "cabcabc"
    coin = mmm.parse("x{0} y{1.5} :{x=1|y=3}")
    expected = {"a": 1 / 4, "b": 3 / 8, "c": 3 / 8}
    assert model.next("aa", order=coin) == pytest.approx(expected)
    assert_frequencies(model.sample(3000, order=coin, after="aa", seed=1).tolist(), expected)


@pytest.mark.parametrize(
    "order", [-1, "2", [], [1, "x"], [[1]], math.nan, True, mmm.parse("[a] :{a=1}"), mmm.chain()]
)
def test_a_bad_order_is_refused(order):
    with pytest.raises(mmm.MmmError):
        mmm.parse(TELLTALE).sample(3, order=order)


def test_a_stream_follows_a_new_order_from_the_next_value(both_ways):
    stream = mmm.parse(TELLTALE).stream(after="aa")
    for order, expected in [(0, "a" * 50), (2, "ccc"), ([1, 0], "babab"), (None, "c"), (1, "bb")]:
        stream.order = order
        assert "".join(next(stream) for _ in expected) == expected
        assert stream.order == order


@pytest.mark.parametrize("end", [None, "z"])
def test_a_new_order_keeps_the_history_that_was_given_out(end):
    model = mmm.chain(2, end).fit([list("abcde" * (1 if end else 9))])
    stream, drawn = model.stream(after="ab", seed=1), []
    for taken in [0, 1, 2, 5, 0, 0, 9, 4, 30, 3]:
        drawn += itertools.islice(stream, taken)
        stream.order = 1 + taken % 2
    assert "".join(drawn) == (("abcde" + (end or "")) * 20)[2 : 2 + len(drawn)]


def test_a_refused_order_leaves_the_stream_as_it_was():
    stream = mmm.parse(TELLTALE).stream(order=0)
    with pytest.raises(mmm.MmmError):
        stream.order = -1
    assert (stream.order, stream[:3]) == (0, ["a"] * 3)


@pytest.mark.parametrize("order", [None, 0.5, [0, 1.5]])
def test_a_seed_gives_the_same_beginning_at_any_length(order):
    model = mmm.chain(2).fit("abcabbcaac", smooth=0.1)
    long = model.sample(40_000, seed=5, order=order).tolist()
    assert model.sample(9, seed=5, order=order).tolist() == long[:9]
    assert model.stream(seed=5, order=order)[:40_000] == long


def test_an_unseen_history_backs_off_and_never_runs_dry():
    drawn = mmm.chain(2).fit("abc").sample(10, after="cb")
    assert (drawn[0], len(drawn)) == ("c", 10)


def test_shapes_and_types():
    numbers = mmm.parse("[1 2] :{1=1|2=1}")
    assert numbers.sample(3).dtype.kind == "i"
    assert [numbers.sample(n, count=k).shape for n, k in [(3, 2), (0, 2), (3, 0)]] == [
        (2, 3),
        (2, 0),
        (0, 3),
    ]
    ending = mmm.chain(1, ".").fit([[1, 2, 3]])
    assert ending.sample(9).tolist() == [1, 2, 3] and ending.sample(9).dtype.kind == "i"
    for n in range(5):
        assert [each.tolist() for each in ending.sample(n, count=3)] == [[1, 2, 3][:n]] * 3
    assert mmm.chain(1).fit([(60, 0.5), (60, 0.5)]).sample(2).tolist() == [(60, 0.5)] * 2


def test_symbols_that_share_a_value_stay_distinct():
    model = mmm.parse("a{x} b{x} c{y} :{a=1} a:{b=1} b:{c=1} c:{a=1}")
    assert "".join(model.sample(6)) == "xxyxxy"
    assert model.stationary() == pytest.approx({"x": 2 / 3, "y": 1 / 3})
    with pytest.raises(mmm.MmmError, match="symbol 'a' or symbol 'b'"):
        model.score("xy")


def test_a_seed_does_not_depend_on_the_hash_seed():
    code = 'chain(2) |> fit(["to", "be", "or", "not", "to", "go"], smooth=1) |> sample(30)'
    outputs = {
        subprocess.check_output(
            [sys.executable, "-m", "mmmlang", "-e", code, "--seed", "4"],
            env=os.environ | {"PYTHONHASHSEED": hash_seed},
        )
        for hash_seed in ("1", "2")
    }
    assert len(outputs) == 1


def test_unseeded_calls_differ_and_leave_numpys_global_state_alone():
    before = np.random.get_state()[1].copy(), np.random.get_state()[2]
    code = 'm = parse("[a b] :{a=1|b=1}"); x = join(sample(m, 64)); y = join(sample(m, 64))'
    first, again = mmm.run(code, seed=1), mmm.run(code, seed=1)
    assert first["x"] == again["x"] != first["y"] == again["y"]
    assert mmm.run(code)["x"] != mmm.run(code)["x"]
    assert (np.random.get_state()[1] == before[0]).all() and np.random.get_state()[2] == before[1]


def test_the_oracle_itself_gives_the_papers_example():
    rules = {("z", "-z"): {"z": 1}, ("y", "y|z"): {"z": 1, "x": 2}, ("*", "x"): {"y": 2, "z": 1}}
    assert Oracle("xyz", rules).next("zx") == pytest.approx({"x": 0, "y": 2 / 3, "z": 1 / 3})
