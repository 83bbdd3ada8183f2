import itertools

import pytest
from chain_oracle import random_oracle

import mmmlang as mmm


@pytest.mark.parametrize("seed", range(30))
def test_next_agrees_with_trying_every_key(seed, both_ways):
    oracle = random_oracle(seed)
    model = mmm.parse(oracle.source)
    for length in range(4):
        for history in itertools.product(oracle.symbols, repeat=length):
            for order in (None, 0, 1, 1.25, 7):
                expected = oracle.next(history, order)
                assert model.next(list(history), order=order) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("winner", "loser"),
    [
        ("a:b", "a:b|c"),
        ("a:b|c", "a:a|b|c"),
        ("a:a|b|c", "a:-a"),
        ("a:-a", "a:*"),
        ("*:b", "a:-a"),
        ("-b:*", "*:*"),
    ],
)
def test_the_narrowest_key_wins_wherever_it_is_written(winner, loser):
    for rules in (f"{winner}{{a=1}} {loser}{{b=1}}", f"{loser}{{b=1}} {winner}{{a=1}}"):
        assert mmm.parse(f"[a b c] {rules}").next("ab")["a"] == 1


@pytest.mark.parametrize(("first", "second"), list(itertools.permutations(["-b", "-c"])))
def test_a_full_tie_goes_to_the_first_written(first, second):
    assert mmm.parse(f"[a b c] {first}:{{a=1}} {second}:{{b=1}}").next("a")["a"] == 1


@pytest.mark.parametrize("seed", range(12))
def test_start_and_transitions_are_next_as_arrays(seed):
    oracle = random_oracle(seed)
    model = mmm.parse(oracle.source)
    assert model.start.tolist() == pytest.approx(list(oracle.next("").values()))
    for history in itertools.product(range(len(oracle.symbols)), repeat=max(oracle.order, 1)):
        expected = oracle.next([oracle.symbols[i] for i in history])
        assert model.transitions[history].tolist() == pytest.approx(list(expected.values()))
