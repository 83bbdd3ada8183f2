"""Bare arrays are read by a shorter way than lists, and must give the same answers."""

import numpy as np
import pytest

from mmmlang.data.measurements import measurements_of
from mmmlang.data.numbers import emission_for
from mmmlang.errors import MmmError


def verdict(data):
    try:
        return emission_for(data)
    except MmmError as error:
        return str(error)


@pytest.mark.parametrize("distinct", [3, 60, 100_000])
@pytest.mark.parametrize("shape", [(0,), (200,), (3000,), (400, 8), (2, 1500, 2)])
def test_arrays_suit_the_same_emission_as_lists(distinct, shape):
    numbers = np.random.default_rng(0).integers(distinct, size=shape)
    assert verdict(numbers) == verdict(list(numbers)) == verdict(numbers.tolist())


@pytest.mark.parametrize(
    "lists", [[[1, 2.5, None], [], [4]], [[[1, 2], [3, 4]], [[5, 6]]], [[[1], [2]], [[3]]]]
)
def test_lists_hold_the_same_measurements_as_arrays(lists):
    arrays = [np.array(each, float) for each in lists]
    found, wanted = (measurements_of(data, None).data for data in (lists, arrays))
    np.testing.assert_array_equal(found.steps, wanted.steps)
    np.testing.assert_array_equal(found.offsets, wanted.offsets)
