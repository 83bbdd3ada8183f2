"""Rules read in bulk, against the same rules read one by one."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mmmlang as mmm
from mmmlang.errors import Source
from mmmlang.syntax import tree
from mmmlang.syntax.parser import parse_source

KEYS = [":".join(key) + ":" for n in (1, 2, 3) for key in itertools.product("abé", repeat=n)]
WEIGHTS = ["1", "0", "2.5", "1/3", "1e-5", "1e308", "+2", ".5", "-0"]
FAULTS = ["-1", "1/0", "e", "1e999", "1e-999", "1.2.3"]


def outcome(text):
    try:
        return mmm.parse(text)
    except mmm.MmmError as error:
        return error.message, error.hint, error.span.line, error.span.column, error.span.text


def both_ways_round(rules, frame="chain c { [a b é]\n%s\n}"):
    """A comment ends a run, and moves nothing."""
    texts = [frame % "".join(rule + ending for rule in rules) for ending in ("  \n", " #\n")]
    return [outcome(text) for text in texts]


def groups(names, weights):
    entries = st.lists(st.tuples(st.sampled_from(names), st.sampled_from(weights)), min_size=1)
    return entries.map(lambda own: "{b=1|" + "|".join(map("=".join, own)) + "}")


def test_a_printed_model_is_read_in_runs():
    model = mmm.chain(2).fit(mmm.parse("[a b c d e] :{a=1|b=1|c=1|d=1|e=1}").sample(500, seed=1))
    (declaration,) = parse_source(Source("", str(model)))
    assert [len(item.sizes) for item in declaration.body if isinstance(item, tree.Run)] == [30]
    assert mmm.parse(str(model)) == model


def test_more_rules_than_one_run_holds():
    model = mmm.chain(2).fit([(n * n // 7) % 211 for n in range(9_000)] + list(range(5_000)))
    assert len(model.ir.rules) > 2 * 4096
    assert mmm.parse(str(model)) == model


@given(st.permutations(KEYS), st.lists(groups("abéAÉ", WEIGHTS), min_size=8, max_size=30))
def test_any_run_gives_the_same(keys, weights):
    in_bulk, one_by_one = both_ways_round(list(map(str.__add__, keys, weights)))
    assert in_bulk == one_by_one


@pytest.mark.parametrize("place", [0, 9, 20])
@pytest.mark.parametrize(
    "fault",
    [
        *(f"b:b:b:b:{{a=1|b={weight}}}" for weight in FAULTS),
        *("a:x:{a=1}", "b:b:b:b:{x=1}", "A:{a=1}", "b:b:b:b:{a=0}", "b:b:b:b:{a=1e308|a=1e308}"),
        "a:" * 200 + "{a=1}",
    ],
)
def test_a_fault_in_a_run_has_the_same_message_and_place(fault, place):
    rules = [key + "{a=1}" for key in KEYS[:20]]
    rules.insert(place, fault)
    in_bulk, one_by_one = both_ways_round(rules)
    assert isinstance(in_bulk, tuple) and in_bulk == one_by_one


def test_a_run_over_hidden_states():
    frame = "hmm h { [x] a -> {x=1} b -> {x=1} é -> {x=1}\n%s}"
    in_bulk, one_by_one = both_ways_round([key + "{a=1}" for key in KEYS[:12]], frame)
    assert not isinstance(in_bulk, tuple) and in_bulk == one_by_one


def test_a_run_that_does_not_belong():
    frame = "symbols s {\n%s}"
    in_bulk, one_by_one = both_ways_round([key + "{a=1}" for key in KEYS[:12]], frame)
    assert isinstance(in_bulk, tuple) and in_bulk == one_by_one
