"""Counting, smoothing and the number of parameters."""

import itertools
import random
import tracemalloc

import numpy as np
import pytest
from chain_oracle import KneserNey, counted_oracle

import mmmlang as mmm


def words(seed):
    rng = random.Random(seed)
    return ["abcd", *("".join(rng.choices("abcd", [5, 3, 2, 1], k=k % 9)) for k in range(seed * 4))]


def assert_same_next(model, oracle):
    for length in range(4):
        for history in itertools.product("abcd", repeat=length):
            for order in (None, 1, 0.5):
                expected = oracle.next(history, order)
                assert model.next(list(history), order=order) == pytest.approx(expected), history


@pytest.mark.parametrize("end", [None, "z"])
@pytest.mark.parametrize(("seed", "order"), [(0, 2), (1, 3), (3, 0), (4, 1), (5, 2), (6, 3)])
def test_kneser_ney(seed, order, end):
    model = mmm.chain(order, end).fit(list(map(list, words(seed))), smooth="kneser-ney")
    assert_same_next(model, KneserNey(words(seed), order, end))


def test_kneser_ney_by_hand(both_ways):
    # Pairs: ab 2, ba 1, bc 1, so the discount is 2 / (2 + 2). Distinct symbols before each: a 2 (b
    # and the start), b 1, c 1, so the discount is 1/2 again and P(b) = (1/2 + 3/2 / 3) / 4.
    model = mmm.chain(1).fit("ababc", smooth="kneser-ney")
    assert model.next("a")["b"] == pytest.approx((2 - 0.5 + 0.5 * 0.25) / 2)
    assert model.next("c") == pytest.approx({"a": 0.5, "b": 0.25, "c": 0.25})


@pytest.mark.parametrize("end", [None, "z"])
@pytest.mark.parametrize(("smooth", "skip"), [(0, 0), (0.25, 0), (0, 2)])
def test_counts_use_complete_windows(smooth, skip, end):
    rng = random.Random(1)
    data = [[None if rng.random() < 0.1 else s for s in word] for word in words(8)]
    model = mmm.chain(3).fit(data, smooth=smooth, skip=skip, end=end)
    assert_same_next(model, counted_oracle(data, 3, smooth, end, skip))


def test_sequences_are_not_glued_together():
    model = mmm.chain(1).fit([list("aaa"), list("bb"), [], ["a"]])
    assert model.next("a") == {"a": 1, "b": 0}
    assert model.next("b") == {"a": 0, "b": 1}


def test_symbols_widens_the_alphabet_in_the_order_given():
    model = mmm.chain(0).fit("aab", symbols="cba", smooth=1)
    assert model.symbols == ["c", "b", "a"]
    assert model.next() == pytest.approx({"c": 1 / 6, "b": 2 / 6, "a": 3 / 6})


@pytest.mark.parametrize(("tokens", "symbols"), [(10_000, 5_000), (150_000, 50_000)])
def test_memory_follows_the_contexts_seen(tokens, symbols):
    rng = np.random.default_rng(0)
    data = [f"w{i}" for i in [*range(symbols), *rng.integers(symbols, size=tokens - symbols)]]
    mmm.chain(1).fit("ab")  # so that importing is not measured
    tracemalloc.start()
    model = mmm.chain(3).fit(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 600 * tokens
    assert len(model.symbols) == symbols
    assert model.next(data[-4:-1])[data[-1]] == 1
    seen = set(itertools.pairwise(data))
    assert set(itertools.pairwise(model.sample(200, after=data[-900:-897], seed=1))) <= seen
    with pytest.raises(mmm.MmmError, match="dense array"):
        _ = model.transitions


@pytest.mark.parametrize(
    ("source", "free"),
    [
        ("[a b c] :{a=1|b=1|c=1}", 2),
        ("[a b c] :{a=1|b=1} a:{a=1|b=1|c=0} b:{c=1}", 1),
        ("[a b c] *:{a=1|b=1|c=2}", 2),
        ("chain m with backoff=true { [a b c] :{a=1|b=1} a:{a=1|b=1|c=1} }", 3),
    ],
)
def test_parameters_of_declared_chains(source, free):
    assert mmm.parse(source).parameters == free


@pytest.mark.parametrize("order", range(4))
def test_nonzero_parameters_of_a_learned_chain_are_those_of_its_highest_order(order):
    rules = counted_oracle(words(6), order).rules
    free = sum(len(row) - 1 for key, row in rules.items() if len(key) == order)
    data = list(map(list, words(6)))
    assert mmm.compare([mmm.chain(order)], data, parameters="nonzero").parameters == [free]
