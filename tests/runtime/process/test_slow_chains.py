"""The long run of chains that are slow to mix, against fractions and closed forms."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import mmmlang as mmm
from mmmlang.runtime.chains.contexts import Successors
from mmmlang.runtime.process import elimination, long_run, settling, visits


def chain_of(source, target, weight):
    """Starts in state 0, and gives the number of each state that it enters."""
    order = np.argsort(source, kind="stable")
    source, target, weight = (np.asarray(column)[order] for column in (source, target, weight))
    totals = np.bincount(source, weight)
    starts = np.append(0, np.cumsum(np.bincount(source)))
    return Successors(np.eye(1, len(totals))[0], starts, target, weight / totals[source], target)


def walk(size, up):
    ups = [[i, min(i + 1, size - 1), up(i)] for i in range(size)]
    return mmm.from_prob(ups + [[i, max(i - 1, 0), 1 - up(i)] for i in range(size)])


def test_a_walk_against_the_drift_arrives():
    found = walk(501, lambda i: 0.48).reach(500, after=[0])
    wait = total = Fraction(0)
    for _ in range(500):
        wait = (100 + 52 * wait) / 48
        total += wait
    assert found.probability == 1
    assert found.steps == pytest.approx(float(total), rel=1e-11)


@pytest.mark.parametrize(("size", "inward"), [(502, 0.55), (100, 1 - 2.0**-40), (3000, 0.9)])
def test_two_wells_share_the_time(size, inward, both_ways):
    model = walk(size, lambda i: 1 - inward if i < size // 2 else inward)
    shares = model.stationary(after=[0])
    assert sum(shares[i] for i in range(size // 2)) == pytest.approx(0.5, rel=1e-10)
    assert model.reach(size - 1, after=[0]).probability == 1


def test_a_fair_choice_after_more_steps_than_a_float_holds():
    size = 2001
    moves = [[0, 0, 1], [size - 1, size - 1, 1]]
    for i in range(1, size - 1):
        up = 5 + 4 * int(np.sign(size // 2 - i))
        moves += [[i, i + 1, up], [i, i - 1, 10 - up]]
    model = mmm.from_prob(moves)
    found = model.reach(0, after=[size // 2])
    assert (found.probability, found.steps) == (pytest.approx(0.5), math.inf)
    assert model.stationary(after=[size // 2])[0] == pytest.approx(0.5)


def check_reversible(one, other, weight):
    """On an undirected graph a share follows a state's weight, and a return takes 1 / share."""
    source, weight = np.append(one, other), np.tile(weight, 2)
    chain = chain_of(source, np.append(other, one), weight)
    shares = np.bincount(source, weight) / weight.sum()
    assert_allclose(long_run.state_shares(chain), shares, rtol=1e-9)
    found = long_run.symbol_arrival(chain, chain.start > 0, None)
    assert found == (1, pytest.approx(1 / shares[0], rel=1e-9))


def clusters(count, size, coupling):
    random = np.random.default_rng(count)
    one = np.tile(np.arange(count * size), 4)
    other = one // size * size + random.integers(size, size=len(one))
    bridges = np.arange(count - 1) * size + 5
    weight = np.append(random.random(len(one)) + 0.1, np.full(count - 1, coupling))
    return np.append(one, bridges), np.append(other, bridges + size + 1), weight


def test_a_grid_with_a_ridge():
    cells = np.arange(1600).reshape(40, 40)
    one = np.append(cells[1:], cells[:, 1:])
    other = np.append(cells[:-1], cells[:, :-1])
    check_reversible(one, other, np.exp(-200 * np.sin(one % 40 / 40 * np.pi)))


@pytest.fixture
def little_elimination(monkeypatch):
    monkeypatch.setattr(elimination, "UPDATES", elimination.UPDATES._replace(most=100_000))


@pytest.mark.parametrize(("count", "coupling"), [(1, 1), (2, 1e-4), (2, 1e-14), (3, 1e-40)])
def test_well_mixed_clusters_need_no_fill(count, coupling, little_elimination):
    check_reversible(*clusters(count, 1000, coupling))


def test_a_dense_chain_needs_no_fill(little_elimination):
    one, other = np.triu_indices(600)
    check_reversible(one, other, np.ones(len(one)))


def test_what_iteration_cannot_prove_is_eliminated(monkeypatch):
    monkeypatch.setattr(visits, "_MOST_HUBS", 1)
    check_reversible(*clusters(2, 400, 1e-14))


def test_what_neither_method_can_do_is_refused(monkeypatch, little_elimination):
    monkeypatch.setattr(settling, "_ITERATIONS", 1)
    with pytest.raises(mmm.MmmError, match="100,000 updates to transitions"):
        check_reversible(*clusters(2, 400, 1e-14))


def solved(rows, right):
    """Solves (I - rows) x = right, in fractions."""
    table = [[(i == j) - p for j, p in enumerate(row)] + [right[i]] for i, row in enumerate(rows)]
    for i in range(len(table)):
        pivot = [value / table[i][i] for value in table[i]]
        table = [[a - row[i] * b for a, b in zip(row, pivot, strict=True)] for row in table]
        table[i] = pivot
    return [row[-1] for row in table]


def rounded(fraction):
    return float(fraction) if fraction < 2**1024 else math.inf


@st.composite
def extreme_weights(draw):
    size = draw(st.integers(2, 5))
    weight = st.sampled_from([0, 0, 0, 1, 3, 2.0**-60, 2.0**-300, 2.0**-600])
    row = st.lists(weight, min_size=size, max_size=size).filter(any)
    return np.array(draw(st.lists(row, min_size=size, max_size=size)), float)


def exact_answers(weights):
    """Stopping with a chance far below that of any path makes each system solvable."""
    stop = Fraction(1, 2**2600)
    exact = np.array([[Fraction(weight) for weight in row] for row in weights])
    exact *= (1 - stop) / exact.sum(axis=1, keepdims=True)
    shares = solved(exact.T, [stop] + [0] * (len(exact) - 1))
    hit = exact[:, -1].copy()
    exact[:, -1] = Fraction(0)
    chances = solved(exact, hit)
    steps = rounded(solved(exact, chances)[0] / chances[0]) if chances[0] else math.inf
    return [*map(float, shares), float(chances[0]), steps]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(extreme_weights())
def test_extreme_chains_agree_with_fractions(weights):
    chain, expected = chain_of(*weights.nonzero(), weights[weights > 0]), exact_answers(weights)
    is_last = np.arange(len(weights)) == len(weights) - 1

    def check():
        found = [*long_run.state_shares(chain), *long_run.symbol_arrival(chain, is_last, None)]
        assert_allclose(found, expected, rtol=1e-9, atol=1e-300)

    check()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(long_run, "_LARGEST_DENSE", -1)
        check()
        patch.setattr(visits, "_LARGEST_ELIMINATED_FIRST", 0)
        patch.setattr(visits, "_HARMLESS_GROWTH", -1)
        patch.setattr(visits, "_is_narrow", lambda _: False)
        check()
