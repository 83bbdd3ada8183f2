"""Columns, in scripts and in Python."""

import json
import operator

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mmmlang as mmm
from mmmlang.values.column import Column
from mmmlang.values.operators import OPERATORS

T = mmm.table(x=[1, -2, None, 4], page=["home", "cart", "home", None])


def value_of(expression, **names):
    return mmm.run(f"result = {expression}", t=T, **names)["result"]


@given(st.data(), st.sampled_from([st.integers(-9, 9), st.floats(-9, 9), st.booleans(), st.text()]))
def test_every_container_gives_the_same_cells(data, cells):
    values = data.draw(st.lists(cells | st.none(), min_size=1))
    array, cut = pa.array(values), len(values) // 2
    coded = [array[:cut].dictionary_encode(), array[cut:].dictionary_encode()]
    for given_as in (values, array, pa.chunked_array(coded), np.array(values, object)):
        column = Column.of(given_as)
        distinct, which = column.distinct()
        assert column.tolist() == [column[i] for i in range(len(values))] == values
        assert [distinct[i] for i in which] == values
        assert Column.joined([column[cut:], column[:cut]]) == values[cut:] + values[:cut]


def test_a_dictionary_with_repeats_and_gaps():
    array = pa.DictionaryArray.from_arrays([0, 1, 2, None, 3], ["a", None, "a", "b"])
    assert Column.of(array) == ["a", None, "a", None, "b"]
    assert len(Column.of(array).distinct()[0]) == 3


@given(
    st.lists(st.integers(-(2**62), 2**62) | st.none(), min_size=1),
    st.integers(1, 9) | st.floats(0.5, 9),
    st.sampled_from(["add", "sub", "mul", "truediv", "floordiv", "mod"]),
)
def test_arithmetic_is_pythons_on_each_item(values, other, name):
    apply = getattr(operator, name)
    expected = [None if value is None else apply(value, other) for value in values]
    assert apply(Column.of(values), other).tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("100 * t.x", [100, -200, None, 400]),
        ("-t.x + t.x * t.x", [0, 6, None, 12]),
        ("2 ** t.x", [2, 0.25, None, 16]),
        ("t.x * [1, 2, 3, 4]", [1, -4, None, 16]),
        ('"/" + t.page', ["/home", "/cart", "/home", None]),
        ("t.x == [1, -2, none, 4]", True),
        ('columns(t[["page"]])', ["page"]),
        ("t[[3, 0]].x", [4, 1]),
        ("t[[true, false, false, true]].x", [1, 4]),
        ("(t + {y: t.x * 2, x: 0})[1]", {"x": 0, "page": "cart", "y": -4}),
        ("100 * array", [100, 200]),
        ("100 * series", [100, 200]),
        ("100 * record.x", [100, 200]),
        ("100 * matrix", [[100, 0], [0, 100]]),
        ("2 * [1, 2]", [1, 2, 1, 2]),
        ('2 * sample(parse("a{1} :{a=1}"), 2)', [1, 1, 1, 1]),
        ('10 * group(t[:3], "page").x', [[10, None], [-20]]),
        ('[10 * x for x in group(t[:3], "page").x]', [[10, None], [-20]]),
        ('group(t[:3], "page").x + [[7]]', [[1, None], [-2], [7]]),
    ],
)
def test_in_a_script(expression, expected):
    array = np.array([1, 2])
    names = {"array": array, "series": pd.Series(array), "record": {"x": array}}
    found = value_of(expression, matrix=np.eye(2), **names)
    assert (found.tolist() if hasattr(found, "tolist") else found) == expected


@pytest.mark.parametrize(
    ("expression", "said"),
    [
        ("t.x + [1]", "concat"),
        ("[1] + t.x", "concat"),
        ("t.x + t.x[1:]", "concat"),
        ("t.page * 2", "a column of text"),
        ("t[[true]]", "1 item, for 4 rows"),
        ("t[[9]]", "no item 9"),
        ('t[["pgae"]]', "did you mean 'page'"),
        ("t + t", "concat"),
        ("t + {y: [1]}", "equally long"),
    ],
)
def test_mistakes(expression, said):
    with pytest.raises(mmm.MmmError, match=said):
        value_of(expression)


def test_conditions():
    assert T[T.x > 0].x == [1, 4]
    assert T[(T.x > 0) & (T.page == "home")].x == [1]
    assert T[(T.x < 0) | ~(T.page != "home")].x == [1, -2, None]
    assert T[OPERATORS["=="](T.x, None)].page == ["home"]
    assert T[OPERATORS["not in"](T.page, ["cart", None])].x == [1, None]
    with pytest.raises(mmm.MmmError, match="for each row"):
        bool(T.x > 0)


def test_python_can_treat_a_column_as_a_list():
    assert T.x == T.x[:] == [1, -2, None, 4] == list(T.x) == T.x != T.x[::-1]
    assert (T.page[-3], T.page[:2], T.page.index("cart")) == ("cart", ["home", "cart"], 1)
    assert "cart" in T.page and repr(T.x) == "[1, -2, None, 4]"
    assert T.x[:2] == pytest.approx([1, -2])
    assert np.nansum(T.x) == 3 and pd.Series(T.page[:2]).tolist() == ["home", "cart"]
    assert json.loads(json.dumps(T.as_dict()))["x"] == T.x.tolist()


def test_a_table_keeps_its_values_when_the_array_changes():
    t = mmm.table(x=(array := np.array([1.0, 2.0])))
    array[0] = 9
    assert t.x == [1, 2]
