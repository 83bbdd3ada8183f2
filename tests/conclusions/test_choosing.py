"""Noise and planted truths through `compare`'s defaults, and the counts of parameters."""

import math
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mmmlang as mmm
from mmmlang.models.hmm.making import UntrainedHmm
from mmmlang.runtime.evidence import PLAIN, STRENGTHS

SECOND_ORDER = mmm.parse("[a b c] :{a=1} a:*{a=8|b=1|c=1} b:*{a=1|b=8|c=1} c:*{a=1|b=1|c=8}")
TWO_LAGS = mmm.parse("""mixed m { [a b c d]
  lag 1 = 1 { a:{b=8|a=1} b:{c=8|b=1} c:{d=8|c=1} d:{a=8|d=1} }
  lag 2 = 1 { a:{a=8|c=1} b:{b=8|d=1} c:{c=8|a=1} d:{d=8|b=1} } }""")
STICKY = "x:{x=19|y=1} y:{x=1|y=19}"
TWO_DICE = mmm.parse(f"hmm h {{ [a b c] {STICKY} x -> {{a=7|b=2|c=1}} y -> {{a=1|b=2|c=7}} }}")


def chains(highest, **settings):
    return [mmm.chain(order, **settings) for order in range(highest + 1)]


def every_kind():
    return [*chains(3), mmm.mixed(2), mmm.mixed(3), mmm.hmm(2)]


def noise(symbols, steps, seed=0):
    return np.random.default_rng(seed).integers(0, symbols, steps)


def winner(models, data, **options):
    return str(mmm.compare(models, data, seed=1, **options)).splitlines()[-1].split()[1][:-1]


def sparse_sample(steps):
    rng = np.random.default_rng(0)
    moves = [[i, int(j), 1] for i in range(200) for j in [(i + 1) % 200, *rng.integers(0, 200, 2)]]
    return mmm.from_prob(moves).sample(steps, seed=1)


@pytest.mark.parametrize("skip", [0, 4])
@pytest.mark.parametrize(("symbols", "steps"), [(2, 40), (10, 500), (100, 600)])
def test_noise_has_order_0(symbols, steps, skip):
    rankings = (mmm.compare(chains(4), noise(symbols, steps, s), skip=skip) for s in range(10))
    assert [ranking.best.order for ranking in rankings] == [0] * 10


@pytest.mark.parametrize("skip", [0, 12])
def test_a_planted_order_is_found_beside_much_higher_ones(skip):
    samples = (SECOND_ORDER.sample(300, seed=seed) for seed in range(3))
    assert [mmm.compare(chains(12), each, skip=skip).best.order for each in samples] == [2] * 3


@pytest.mark.parametrize("end", [None, "."])
def test_many_short_sequences(end):
    assert mmm.compare(chains(6, end=end), SECOND_ORDER.sample(5, count=80, seed=1)).best.order > 1
    rng = np.random.default_rng(0)
    words = [rng.integers(0, 5, length) for length in rng.geometric(0.2, 200)]
    # Only order 1 can know that no word is empty.
    assert mmm.compare(chains(6, end=end), words).best.order == (1 if end else 0)


def test_a_sparse_chain_of_many_symbols_keeps_order_1_even_with_gaps():
    data = list(sparse_sample(3000))
    assert mmm.compare(chains(8), data).best.order == 1
    data[::200] = [None] * len(data[::200])
    assert mmm.compare(chains(2), data).best.order == 1


def test_one_odd_row_among_noise_is_order_1():
    for seed in range(5):
        data = noise(8, 1000, seed)
        data[1:][data[:-1] == 7] = 0
        assert mmm.compare(chains(6), data).best.order == 1


def test_journeys_with_final_symbols():
    steps = {"ad": {"ad": 2, "mail": 5, "quit": 3}, "mail": {"ad": 4, "mail": 1, "buy": 3}}
    rng, journeys = np.random.default_rng(0), []
    for _ in range(300):
        journeys.append(path := ["ad"])
        while path[-1] in steps:
            path.append(str(rng.choice(list(Counter(steps[path[-1]]).elements()))))
    assert winner([*chains(4), mmm.mixed(2)], journeys) == "chain(order=1)"
    assert mmm.chain(1).fit(journeys).parameters == mmm.mixed(1).fit(journeys).parameters == 2 * 3
    for path in journeys[::10]:
        path[0] = None
    assert winner([*chains(4), mmm.mixed(2)], journeys) == "chain(order=1)"


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (noise(4, 300), "chain(order=0)"),
        (SECOND_ORDER.sample(400, seed=1), "chain(order=2)"),
        (TWO_LAGS.sample(800, seed=1), "mixed(order=2)"),
        (TWO_DICE.sample(800, seed=1), "hmm(states=2)"),
    ],
)
def test_the_kind_of_model_is_found(data, expected):
    models = [
        model for model in every_kind() if expected != "chain(order=2)" or "mix" not in str(model)
    ]
    assert winner(models, data) == expected
    assert winner([model.fit(data, seed=1) for model in models], data) == expected


@pytest.mark.parametrize("lag", [1, 2])
def test_the_lag_at_which_one_part_follows_another(lag):
    leader = noise(4, 500)
    follower = np.where(noise(4, 500, 1) > 0, np.roll(leader, lag), noise(4, 500, 2))
    models = [mmm.factorial(order) for order in (1, 2, 3)]
    assert winner(models, {"p": leader, "q": follower}) == f"factorial(order={lag})"


@pytest.mark.parametrize("emit", ["symbols", "normal", "poisson"])
def test_hidden_states_are_counted(emit):
    pairs = {"normal": ("normal(0, 1)", "normal(3, 1)"), "poisson": ("poisson(2)", "poisson(9)")}
    low, high = pairs.get(emit, ("{a=8|b=1|c=1}", "{a=1|b=1|c=8}"))
    symbols = "[a b c]" if emit == "symbols" else ""
    for second, states in ((low, 1), (high, 2)):
        truth = mmm.parse(f"hmm h {{ {symbols} {STICKY} x -> {low} y -> {second} }}")
        ranking = mmm.compare(
            [mmm.hmm(k, emit) for k in (1, 2, 3)], truth.sample(300, seed=1), seed=1
        )
        assert (len(ranking.best.states), ranking.by) == (states, "bic")


def test_factorial_hidden_states_are_counted():
    models = [mmm.factorial(states=1), mmm.factorial(states=2)]
    assert winner(models, {"p": noise(3, 200), "q": noise(3, 200, 1)}) == "factorial(states=1)"
    planted = {"p": TWO_DICE.sample(500, seed=1), "q": TWO_DICE.sample(500, seed=2)}
    assert winner(models, planted) == "factorial(states=2)"


def test_a_declared_truth_beats_a_declared_rival_and_a_larger_fit():
    rival = mmm.parse("[a b c] :{a=1} a:*{a=1|b=1|c=1} b:*{a=1|b=8|c=1} c:*{a=1|b=1|c=8}")
    data = SECOND_ORDER.sample(400, seed=1)
    assert mmm.compare([rival, *chains(3), SECOND_ORDER], data).best is SECOND_ORDER


def test_a_folder_gives_the_same_table(tmp_path, monkeypatch):
    monkeypatch.setattr("mmmlang.data.folders.BATCH", 100)
    data = [list(each) for each in TWO_LAGS.sample(60, count=6, seed=1)]
    for number, sequence in enumerate(data):
        mmm.write({"x": sequence}, tmp_path / f"{number}.csv")
    models = [*chains(2), mmm.mixed(2), TWO_LAGS, mmm.hmm(2).fit(data, seed=1)]
    found, expected = (mmm.compare(models, each) for each in (mmm.read(tmp_path), data))
    assert found.evidence == pytest.approx(expected.evidence)


@given(st.text("abc", min_size=2, max_size=30))
def test_evidence_is_the_chance_of_each_step_given_those_before(text):
    def chance(strength, expected, row):
        seen = (row[:at].count(symbol) for at, symbol in enumerate(row))
        return math.prod(
            (count + strength * expected[symbol]) / (at + strength)
            for at, (symbol, count) in enumerate(zip(row, seen, strict=True))
        )

    def averaged(expected, contexts):
        pairs = list(zip(contexts, text, strict=False))
        rows = [[symbol for own, symbol in pairs if own == context] for context in set(contexts)]
        chances = [
            math.prod(
                plain * math.prod(map(expected.get, row))
                + (1 - plain) * chance(strength, expected, row)
                for row in rows
            )
            for strength in STRENGTHS
            for plain in (0, *PLAIN)
        ]
        return math.log(np.mean(chances))

    shares = {symbol: count / len(text) for symbol, count in Counter(text).items()}
    order_0 = averaged(dict.fromkeys(shares, 1 / len(shares)), "." * len(text))
    shares_cost = sum(math.log(shares[symbol]) for symbol in text) - order_0
    # The first step has a row of its own, but the chain gives it only its overall share.
    order_1 = averaged(shares, "." + text) - shares_cost + math.log(shares[text[0]])
    assert mmm.compare(chains(1), text).evidence == pytest.approx([order_0, order_1], abs=1e-6)


def test_the_table_names_the_column_that_decided():
    ranking = mmm.compare(chains(2), "aab" * 20)
    assert str(ranking).endswith("best: chain(order=2), by evidence")
    assert "by evidence" in ranking._repr_html_()
    pytest.importorskip("pandas")
    frame = ranking.to_pandas()
    assert frame[frame.attrs["by"]].idxmax() == 2


def test_models_fitted_elsewhere_can_be_ranked_by_their_scores():
    models = [model.fit(SECOND_ORDER.sample(2000, seed=1), smooth=0.5) for model in chains(2)]
    assert mmm.compare(models, SECOND_ORDER.sample(15, seed=2), by="log_likelihood").best.order == 2


def test_a_refused_fit_leaves_an_empty_row(monkeypatch):
    def refuse(*_):
        raise mmm.MmmError("a state collapsed")

    monkeypatch.setattr(UntrainedHmm, "fitted", refuse)
    ranking = mmm.compare([mmm.hmm(2), mmm.chain(0)], "abba")
    assert ranking.bic[0] is None and ranking.best.order == 0
    assert "not fitted: hmm(states=2): a state collapsed" in str(ranking)
    with pytest.raises(mmm.MmmError, match="collapsed"):
        mmm.compare([mmm.hmm(2)], "abba")


def test_more_parameters_than_a_machine_integer_holds():
    ranking = mmm.compare([mmm.chain(0), mmm.chain(30)], noise(50, 300))
    assert ranking.best.order == 0 and ranking.parameters[1] == 50**30 * 49


CYCLE = "abc" * 20 + "a"


@pytest.mark.parametrize(
    ("model", "data", "options", "free"),
    [
        (mmm.chain(2), CYCLE, {}, 18),
        (mmm.chain(2, end="."), CYCLE, {}, (1 + 3 + 9) * 3),
        (mmm.mixed(2), CYCLE, {}, 10),
        (mmm.factorial(1), {"p": CYCLE, "q": CYCLE}, {}, 20),
        (mmm.hmm(3), CYCLE, {"states": [0, 1, 2] * 20 + [0], "smooth": 0}, 2 + 6 + 6),
        (mmm.hmm(3, topology="left-right"), "aabbcc", {"states": [0, 0, 1, 1, 2, 2]}, 2 + 6),
        (mmm.hmm(3, "normal", covariance="full", shrink=1), None, {}, 8 + 9 + 6),
        (mmm.hmm(3, "normal", shrink=1), None, {}, 8 + 9 + 3),
        (mmm.hmm(3, "normal", shrink=0.5), None, {}, 8 + 9 + 9),
    ],
)
def test_an_estimated_zero_counts_and_a_shared_number_counts_once(
    model, data, options, free, tmp_path
):
    data = np.random.default_rng(0).normal(size=(100, 3)) if data is None else data
    fitted = model.fit(data, seed=1, restarts=1, iterations=20, **options)
    assert fitted.parameters == mmm.parse(str(fitted)).parameters == free
    for name in ("saved.mmm", "saved.npz"):
        mmm.save(fitted, tmp_path / name)
        assert mmm.load(tmp_path / name).parameters == free


@pytest.mark.parametrize(
    ("source", "free"),
    [
        ("[a b c] :{a=1} a:{a=1|b=1|c=1} b:{a=1|c=1} c:{a=1}", 3),
        ("mixed m { [a b c] lag 1 = 1 { :{a=1} a:{a=1|b=1|c=1} b:{a=1|c=1} c:{a=1} } }", 3),
        ("hmm h { [a b c] :{x=1} x:{x=1|y=1} y:{x=1} x -> {a=1|c=1} y -> {b=1} }", 2),
    ],
)
def test_refitting_keeps_the_declared_count(source, free, tmp_path):
    declared = mmm.parse(source)
    refitted = declared.fit("abab", smooth=0).fit("ab", smooth=0)
    mmm.save(refitted, tmp_path / "refitted.npz")
    assert [m.parameters for m in (declared, refitted, mmm.load(tmp_path / "refitted.npz"))] == [
        free
    ] * 3


@pytest.mark.parametrize(
    ("name", "order"), [("studies/rain", 1), ("classic/koeberg_wind", 1), ("classic/pewee", 4)]
)
def test_real_series(shared_data, name, order):
    assert mmm.compare(chains(10), mmm.read(shared_data / f"{name}.csv")).best.order == order


def test_a_saved_refit_keeps_its_count():
    model = mmm.load(Path(__file__).parents[1] / "fixtures/refitted-0.2.npz")
    assert (model.next("a")["b"], model.parameters) == (1, 3)
