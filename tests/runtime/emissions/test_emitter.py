"""Rows of logs as plain numbers, where the compiled form has an exp of its own."""

import numpy as np
import pytest
from hmm_oracle import random_hmm

from mmmlang.runtime.emissions import emitter


@pytest.mark.parametrize("width", [2, 4, 8, 24])
def test_rows_are_scaled_as_numpy_would(width, both_ways):
    logs = -np.geomspace(1e-12, 2000, 101 * width)
    logs = np.random.default_rng(0).permutation(logs).reshape(-1, width)
    logs[0], logs[1, 0] = -np.inf, -np.inf
    table = logs.copy()
    shift = emitter.scale_rows(table)
    assert not table[0].any()
    np.testing.assert_array_equal(shift[1:], logs[1:].max(axis=1))
    expected = np.exp(logs[1:] - shift[1:, None])
    np.testing.assert_allclose(table[1:], expected, rtol=2e-13, atol=1e-303)


@pytest.mark.parametrize("family", ["diagonal", "full"])
def test_pieces_give_what_the_whole_gives(family, monkeypatch):
    model = random_hmm(np.random.default_rng(0), family, 3)
    data = model.sample(3000, seed=1)
    data[::7, 0] = np.nan
    whole = model.posterior(data), model.decode(data)
    monkeypatch.setattr(emitter, "BATCH_CELLS", 1)
    np.testing.assert_allclose(model.posterior(data), whole[0], atol=1e-12)
    np.testing.assert_array_equal(model.decode(data), whole[1])
