"""The compiled form of the vector functions, against numpy's own."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmmlang.runtime.execution import jit
from mmmlang.runtime.execution.vectors import (
    WIDE,
    ceiling_of,
    load,
    mantissa_and_power,
    store,
    two_to,
)
from mmmlang.runtime.transitions.products import many_rows, panels_of


def taken_apart(rows, out):
    mantissas, powers = mantissa_and_power(load(WIDE, rows, 0, 0))
    store(out, 0, 0, mantissas)
    store(out, 1, 0, powers)
    store(out, 2, 0, two_to(powers))
    store(out, 3, 0, ceiling_of(load(WIDE, rows, 0, 0)))


@given(st.lists(st.floats(1e-300, 1e300), min_size=8, max_size=8))
def test_numbers_come_apart_exactly(numbers):
    out = np.empty((4, 8))
    jit.compiled(taken_apart)(np.array([numbers]), out)
    mantissas, powers = np.frexp(numbers)
    np.testing.assert_array_equal(out, [mantissas, powers, np.ldexp(1.0, powers), np.ceil(numbers)])


@pytest.mark.parametrize("width", [8, 16, 40])
@pytest.mark.parametrize("adding", [False, True])
def test_a_product_by_panels_is_numpys(width, adding, both_ways):
    rng = np.random.default_rng(width)
    rows, matrix, out = rng.random((8, width)), rng.random((width, width)), rng.random((8, width))
    expected = rows @ matrix + adding * out
    jit.fast(many_rows, 1)(rows, 8, width, panels_of(matrix), out, adding)
    np.testing.assert_allclose(out, expected, rtol=1e-14)
