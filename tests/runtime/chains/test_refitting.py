"""`fit` on a chain that has rules."""

import random
from collections import Counter, defaultdict
from dataclasses import replace

import pytest
from chain_oracle import KneserNey, random_oracle, window_counts

import mmmlang as mmm
from mmmlang.values.shapes import Several


@pytest.mark.parametrize("seed", range(40))
def test_each_rule_counts_the_windows_where_its_key_wins(seed):
    oracle, rng = replace(random_oracle(seed), smooth=0), random.Random(seed)
    model, smooth, skip = mmm.parse(oracle.source), rng.choice([0, 0.5]), rng.choice([0, 1])
    drawn = [list(each) for each in model.sample(12, count=30, seed=seed)]
    if oracle.end:
        drawn = [each for each in drawn if len(each) < 12]
    data = Several([None if rng.random() < 0.1 else step for step in each] for each in drawn)
    windows = window_counts(data, oracle.order, oracle.end, skip)
    if not windows or not any(data):
        with pytest.raises(mmm.MmmError, match="no data"):
            model.fit(data, skip=skip)
        return
    counts = defaultdict(Counter)
    for context, row in windows.items():
        counts[oracle.key_for(context)] += row
    rules = {
        key: {s: counts[key][s] + smooth for s in old} if any(counts[key][s] for s in old) else old
        for key, old in oracle.rules.items()
    }
    expected = mmm.parse(replace(oracle, rules=rules).source)
    assert model.fit(data, smooth=smooth, skip=skip) == expected


def test_a_pattern_stays_one_rule_and_zeros_stay_zero():
    model = mmm.parse("[a b c] -c:{a=1|b=1} c:{a=7|c=1}")
    assert str(model.fit("aabab", smooth=1)) == "a{a}b{b}c{c}-c:{a=3|b=3}c:{a=7|c=1}"
    assert str(model) == "a{a}b{b}c{c}-c:{a=1|b=1}c:{a=7|c=1}"


def test_impossible_data_names_its_step():
    model = mmm.parse("[a b] :{a=1} a:{a=1|b=1} b:{b=1}")
    with pytest.raises(mmm.MmmError, match="at step 3 of sequence 2") as caught:
        model.fit([list("aab"), list("aba")])
    assert "keeps its zeros" in caught.value.hint


@pytest.mark.parametrize("end", [None, "."])
@pytest.mark.parametrize("smooth", [None, 0.5, "kneser-ney"])
def test_a_learned_chain_is_unchanged_by_its_own_data(smooth, end):
    data = [list("abcab"), list("bcca"), ["a"]]
    model = mmm.chain(2, end).fit(data, smooth=smooth)
    assert model.fit(data) == model


def test_a_smoothed_chain_has_no_zeros_to_keep():
    model = mmm.parse("chain m with smooth=1 { [a b] a:{a=1} b:{b=5} }").fit("aab")
    assert model == mmm.parse("chain m with smooth=1 { [a b] a:{a=1|b=1} b:{b=5} }")


def test_kneser_ney_shares_a_rule_among_the_symbols_that_it_lists():
    text = "abacabbcaabac"
    model = mmm.parse("[a b c] *:{a=1|b=1|c=1} c:{a=1|c=1}").fit(text, smooth="kneser-ney")
    free = KneserNey([text], 1)
    a, c = free.next("c")["a"], free.next("c")["c"]
    assert model.next("c") == pytest.approx({"a": a / (a + c), "b": 0, "c": c / (a + c)})
    tied = [free.next(step) for step in text[:-1] if step != "c"]
    assert model.next("a") == pytest.approx({s: sum(p[s] for p in tied) / len(tied) for s in "abc"})


def test_an_empty_list_is_not_one_sequence_that_ends_at_once():
    with pytest.raises(mmm.MmmError, match="no data"):
        mmm.parse('chain m with end="z" { [a z] *:{a=1|z=1} }').fit([])


def test_it_cannot_take_on_new_symbols():
    with pytest.raises(mmm.MmmError, match="cannot add 'c'"):
        mmm.parse("[a b] :{a=1|b=1}").fit("ab", symbols="abc")
