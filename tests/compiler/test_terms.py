"""Sums of literal terms read back as they print."""

import numpy as np
import pytest

from mmmlang.compiler.terms import compile_sum, sums_of
from mmmlang.data.inputs import sheet_of, term_values
from mmmlang.errors import MmmError, Source
from mmmlang.syntax.parser import parse_source


def read(text):
    (statement,) = parse_source(Source("test", text), False)
    return sums_of([compile_sum(statement.value, "rate")])


def test_a_sum_prints_as_source_and_is_worked_out_on_a_table():
    sums = read('-2 - x*3 + "a b" + 0.5*(kind == "wood") - -1')
    assert read(*sums.texts()) == sums
    sheet = sheet_of({"X": [1, 2], "a b": [10, 20], "kind": ["wood", "field"]})
    assert np.allclose(sums.at(term_values(sheet, sums.terms, ())), [[6.5], [13]])


@pytest.mark.parametrize("text", ["x*y", "f(x)", "gap[-1]", "rate[1]", "2**x", "x > 1"])
def test_anything_else_is_refused(text):
    with pytest.raises(MmmError, match=r"literal terms|looks back"):
        read(text)
