import numpy as np
import pytest

import mmmlang as mmm

SEQUENCES = [[i] * (i % 3) + [i] for i in range(20)]


def test_several_sequences_are_dealt_out_whole():
    train, test = mmm.split(SEQUENCES, 0.8, seed=1)
    assert (len(train), sorted(train + test)) == (16, SEQUENCES)
    assert mmm.split(SEQUENCES, 0.8, seed=1)[1] == test != mmm.split(SEQUENCES, 0.8, seed=2)[1]
    assert [part.shape for part in mmm.split(np.zeros((4, 3)), 0.75)] == [(3, 3), (1, 3)]


def test_text_among_sequences_is_a_sequence():
    firsts = {str(mmm.split(["ab", ["c"]], 0.5, seed=seed)[0]) for seed in range(20)}
    assert firsts == {"['ab']", "[['c']]"}


def test_one_sequence_is_cut_in_two():
    assert mmm.split(["to", "be", "or"], 0.6) == [["to", "be"], ["or"]]
    assert [mmm.split("abc", f)[0] for f in (0, 0.01, 0.99, 1)] == ["", "a", "ab", "abc"]
    assert mmm.split({"x": [1, 2, 3, 4]}, 0.5)[1].x == [3, 4]


def test_each_class_is_split_alike():
    train, _ = mmm.split(SEQUENCES, 0.8, by=["rare"] * 5 + ["common"] * 15)
    assert (sum(each[0] < 5 for each in train), len(train)) == (4, 16)


def test_groups_stay_together():
    visits = mmm.table(user=[1, 2, 3, 4] * 3, step=range(12))
    train, test = mmm.split(visits, 0.5, by="user", seed=3)
    assert len(train) == len(test) == 6 and not set(train.user) & set(test.user)
    train, test = mmm.split(mmm.group(visits, "user"), 0.75, seed=3)
    assert sorted(train.step + test.step) == [[i, i + 4, i + 8] for i in range(4)]


def test_ways_to_write_one_table():
    expected = mmm.table(a=[1, 2], b=["x", None])
    assert mmm.table({"a": np.array([1, 2])}, b=("x", None)) == expected
    assert mmm.table([{"a": 1, "b": "x"}, {"a": 2}]) == expected
    assert mmm.table({"x": 0.5}).as_dict() == {"key": ["x"], "value": [0.5]}


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: mmm.table(a=[1], b=[1, 2]), "equally long"),
        (lambda: mmm.table(a=mmm.parse("[a] :{a=1}").stream()), "never ends"),
        (lambda: mmm.group({"user": [1]}, "usr"), "did you mean 'user'"),
        (lambda: mmm.group({"user": [1, None]}, "user"), "empty in row 2"),
        (lambda: mmm.split(SEQUENCES, 80), "from 0 to 1"),
        (lambda: mmm.split(SEQUENCES, 0.5, by=[1]), "1 labels for 20 items"),
    ],
)
def test_faults(call, said):
    with pytest.raises(mmm.MmmError, match=said):
        call()
