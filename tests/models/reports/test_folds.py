"""`compare(folds=)`."""

import math

import numpy as np
import pytest

import mmmlang as mmm
from mmmlang.errors import MmmError

SECOND = mmm.parse("[a b] a:a:{a=1|b=6} a:b:{a=1|b=1} b:a:{a=6|b=1} b:b:{a=4|b=1}")
ORDERS = [mmm.chain(order=k) for k in range(6)]


def test_leaving_one_out_is_a_fit_to_the_others():
    data = [list(each) for each in SECOND.sample(30, count=4, seed=1)]
    fits = (mmm.chain().fit(data[:i] + data[i + 1 :], smooth=0.5) for i in range(4))
    expected = sum(model.score(own) for model, own in zip(fits, data, strict=True))
    assert mmm.compare([mmm.chain()], data, folds=4).held_out[0] == pytest.approx(expected)


@pytest.mark.parametrize("shape", [{"n": 1500}, {"n": 50, "count": 30}, {"n": 700, "count": 2}])
def test_the_planted_order_wins(shape):
    table = mmm.compare(ORDERS, SECOND.sample(**shape, seed=2), folds=5, skip=5)
    assert (table.by, table.best.order) == ("held_out", 2)
    assert all(-math.inf < row.held_out < row.log_likelihood for row in table)


def test_noise_has_no_memory_even_for_models_that_have_seen_it():
    noise = np.random.default_rng(3).choice(list("abcd"), 600)
    table = mmm.compare([model.fit(noise) for model in ORDERS], noise, folds=5)
    assert table.best.order == 0
    assert table.held_out.tolist() == mmm.compare(ORDERS, noise, folds=5).held_out.tolist()


def test_a_symbol_in_one_fold_only_rules_nothing_out():
    data = [*"ab" * 40, "z", *"ab" * 40]
    table = mmm.compare([mmm.chain(), mmm.mixed(order=2), mmm.hmm(2)], data, folds=4, seed=1)
    assert np.isfinite(table.held_out.tolist()).all()


def test_hidden_states_are_counted():
    rng = np.random.default_rng(4)
    data = rng.normal(4 * (np.arange(400) // 20 % 2))
    models = [mmm.hmm(k, "normal") for k in (1, 2, 3)]
    assert len(mmm.compare(models, data, folds=3, seed=1).best.states) == 2


def test_refusals():
    with pytest.raises(MmmError, match="needs folds="):
        mmm.compare(ORDERS, "abab", by="held_out")
    with pytest.raises(MmmError, match="4 steps cannot make 5 folds"):
        mmm.compare(ORDERS[:2], "abab", folds=5)
    with pytest.raises(MmmError, match="2 or more"):
        mmm.compare(ORDERS, "abab", folds=1)
