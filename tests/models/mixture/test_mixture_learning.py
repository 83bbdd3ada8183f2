"""EM and the chainwise search: what never falls, what is recovered, and what stays small."""

import itertools
import math
import random
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mixture_oracle import Plan, Table, random_plan, sticky_parts

import mmmlang as mmm
from mmmlang.runtime.mixture import chainwise
from mmmlang.runtime.mixture.hidden_em import path_logs


def assert_never_falls(history):
    assert np.isfinite(history).all()
    assert np.diff(history).min() > -1e-9 * (1 + abs(history[0]))


KINDS = [
    ("mixed", mmm.mixed(3), None),
    ("ending", mmm.mixed(2, "z"), None),
    ("factorial", mmm.factorial(2), None),
    ("hidden", mmm.factorial(states=2), "exact"),
    ("hidden", mmm.factorial(states=2), "viterbi"),
]


@pytest.mark.parametrize("smooth", [0, 0.3])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("kind", "maker", "method"), KINDS)
def test_em_never_falls(kind, maker, method, seed, smooth):
    plan, rng = random_plan(kind, seed), random.Random(seed)
    corpus = [plan.draw(30, rng, missing=0.05) for _ in range(6)]
    data = [plan.data(rows) for rows in corpus if len(rows) < 30 or not plan.end]
    options = {"iterations": 12, "tolerance": 0, "method": method, "seed": seed}
    fresh = maker.fit(data, smooth=smooth, restarts=1, **options)
    declared = plan.model().fit(data, smooth=smooth, **options)
    refits = [fresh.fit(data, smooth=again, **options) for again in (None, 0, 1)]
    for model in (fresh, declared, *refits):
        assert len(model.training.history) == 12
        assert_never_falls(model.training.history)


@given(st.lists(st.text("abc", min_size=1, max_size=12), min_size=1, max_size=4), st.integers(1, 4))
def test_the_history_ends_at_the_score(words, order):
    data = list(map(list, words))
    model = mmm.mixed(order).fit(data, iterations=4, tolerance=0)
    assert_never_falls(model.training.history)
    assert model.training.history[-1] == pytest.approx(model.score(data), abs=1e-9)
    assert sum(model.next(data[0]).values()) == pytest.approx(1)


def test_hidden_histories_end_at_the_score_or_at_the_paths():
    start = sticky_parts(2, 2, cross=0.2).model()
    data = start.sample(200, seed=1)
    exact, viterbi = (start.fit(data, method=method, smooth=0) for method in ("exact", "viterbi"))
    assert exact.training.history[-1] == pytest.approx(exact.score(data))
    assert viterbi.training.history[-1] <= viterbi.decode(data).log_joint + 1e-9


def test_one_lag_is_a_chain():
    data = random_plan("mixed", 1).model().sample(300, seed=1)
    mixed, chain = (maker.fit(data, skip=1, smooth=0.5) for maker in (mmm.mixed(1), mmm.chain(1)))
    assert mixed.transitions[0] == pytest.approx(chain.transitions)


def test_the_default_rule_of_a_learned_table_is_the_overall_frequencies():
    model = mmm.mixed(2).fit("aabab" * 4 + "c")
    assert (
        model.next("cc") == model.next() == pytest.approx({"a": 12 / 21, "b": 8 / 21, "c": 1 / 21})
    )


def conditionals(model, histories):
    forecasts = (model.next(history) for history in histories)
    return np.array([np.hstack([np.fromiter(leaves(each), float)]) for each in forecasts])


def leaves(record):
    for each in record.values():
        yield from leaves(each) if isinstance(each, dict) else [each]


@pytest.mark.parametrize("kind", ["mixed", "factorial"])
def test_a_planted_model_is_recovered(kind):
    plan = random_plan(kind, 3)
    planted = Plan(plan.values, plan.tables, smooth=0.5).model()
    data = planted.sample(100_000, seed=1)
    histories = planted.sample(6, count=40, seed=2)
    maker = mmm.mixed(3) if kind == "mixed" else mmm.factorial(2)
    truth = conditionals(planted, histories)
    before, after = (conditionals(maker.fit(data, iterations=n), histories) for n in (0, None))
    assert abs(after - truth).max() < 0.015 < abs(before - truth).max()


def test_a_planted_hidden_model_is_recovered():
    planted = sticky_parts(2, 2, cross=0.25, seed=3, clarity=0.95).model()
    data, histories = planted.sample(20_000, seed=1), planted.sample(10, count=30, seed=2)
    truth, maker = conditionals(planted, histories), mmm.factorial(states=2)
    fits = (maker.fit(data, seed=1, restarts=2, iterations=n) for n in (0, 300))
    before, after = (conditionals(model, histories) for model in fits)
    assert abs(after - truth).max() < 0.03 < abs(before - truth).max()


@pytest.mark.parametrize("seed", range(10))
def test_chainwise_never_falls_and_never_beats_exact(seed, monkeypatch):
    model = random_plan("hidden", seed).model()
    data, scores, improve = model.sample(25, seed=seed), [], chainwise._improve
    encoded = model.encoder.encode(data)[0]

    def watched(tables, steps, part, depth, alone, back):
        changed = improve(tables, steps, part, depth, alone, back)
        if not alone or part == 1:
            scores.append(path_logs(model.network, steps[:, :2], encoded).sum())
        return changed

    monkeypatch.setattr(chainwise, "fast", lambda kernel, operations: watched)
    found = model.decode(data, method="chainwise")
    assert len(scores) >= 3 and all(b >= a - 1e-9 for a, b in itertools.pairwise(scores))
    assert scores[-1] <= found.log_joint + 1e-9 <= model.decode(data).log_joint + 2e-9


@pytest.mark.parametrize("seed", range(5))
def test_no_one_part_can_improve_on_the_chainwise_path(seed, both_ways):
    plan = random_plan("hidden", seed)
    rows = plan.draw(4, random.Random(seed))
    path = plan.model().decode(plan.data(rows), method="chainwise")
    for fixed in plan.parts:
        known = [row | {fixed: state} for row, state in zip(rows, path[fixed], strict=True)]
        assert math.exp(path.log_joint) == pytest.approx(max(p for _, p in plan.completions(known)))


@pytest.mark.parametrize("seed", range(4))
def test_chainwise_finds_the_exact_path_of_weakly_coupled_parts(seed):
    model = sticky_parts(3, 3, cross=0.02, seed=seed).model()
    data = model.sample(3000, seed=seed)
    exact, found = model.decode(data), model.decode(data, method="chainwise")
    assert exact.exact and not found.exact
    assert np.mean([exact[part] == found[part] for part in model.parts]) >= 0.99


def follower(extra_parts):
    """`q` must copy `p`'s last state. Alone, neither knows that, and `p` would stay in s."""
    parts = ["p", "q", *(f"r{i}" for i in range(extra_parts))]
    copy, shows = {"s": {"s": 1}, "t": {"t": 1}}, {"s": {"a": 1}, "t": {"b": 1}}
    tables = {part: [Table(part, 1, 1, {"": {"s": 9, "t": 1}})] for part in parts}
    tables |= {part + "!": [Table(part, 0, 1, {"*": {"a": 1}})] for part in parts}
    tables |= {"q": [Table("p", 1, 1, copy)], "q!": [Table("q", 0, 1, shows)]}
    plan = Plan({name: list("ab" if "!" in name else "st") for name in tables}, tables)
    return plan.model(), dict.fromkeys(parts, "aaaa") | {"q": "abba"}


@pytest.mark.parametrize("extra_parts", [0, 12])
def test_chainwise_works_its_way_off_an_impossible_first_path(extra_parts):
    model, data = follower(extra_parts)
    path = model.decode(data, method="chainwise")
    assert ("".join(path.p), "".join(path.q)) == ("ttss", "stts")
    assert path.log_joint == pytest.approx(math.log(0.5 * 0.01 * 0.81 * 0.9 ** (4 * extra_parts)))
    assert model.fit(data, method="viterbi").training.history[-1] > path.log_joint


@pytest.mark.parametrize("extra_parts", [0, 12])
@pytest.mark.parametrize("verb", [mmm.decode, mmm.fit, mmm.influence])
def test_impossible_data_is_refused_with_its_step(extra_parts, verb):
    model, data = follower(extra_parts)
    with pytest.raises(mmm.MmmError, match="step 3 of sequence 2"):
        verb(model, [data, data | {"p": "aaba"}])


def peak_bytes(work):
    work()  # so that imports and compiling are not counted
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_twenty_coupled_parts():
    model = sticky_parts(20, 2, cross=0.05, clarity=0.95).model()
    data, states = model.sample(200, seed=1, states=True)
    path = model.decode(data)
    assert not model.exact and not path.exact and not model.influence(data).exact
    assert np.mean([path[part] == states[part] for part in model.parts]) > 0.88
    training = model.fit(data, iterations=3, tolerance=0).training
    assert not training.exact and training.history[0] > path.log_joint

    def refusals():
        for verb, options in [
            (mmm.score, {}),
            (mmm.posterior, {}),
            (mmm.decode, {"method": "exact"}),
            (mmm.influence, {"method": "exact"}),
        ]:
            with pytest.raises(mmm.MmmError, match="4,096 joint states"):
                verb(model, data, **options)

    assert peak_bytes(refusals)[1] < 1e6  # less than a byte for each joint state
    for start in (model, mmm.factorial(states=2)):
        with pytest.raises(mmm.MmmError, match="4,096 joint states"):
            start.fit(data, method="exact")


def test_4096_joint_states_are_exact_and_independent_parts_add_up():
    one = mmm.hmm(states=8).fit(np.random.default_rng(1).integers(4, size=60), seed=1, smooth=1)
    source = str(mmm.couple(dict.fromkeys("pqrs", one))).replace("= 0.03333333333333333", "= 0")
    model = mmm.parse(source)
    data = model.sample(4, seed=1)
    assert model.exact and model.score(data) == pytest.approx(sum(map(one.score, data.values())))


@pytest.mark.parametrize("method", ["exact", "viterbi"])
def test_couple_then_fit_scores_held_out_data(method):
    def leading(seed):
        lead = mmm.parse("[a b c] a:{a=4|b=1} b:{b=4|c=1} c:{c=4|a=1}").sample(401, seed=seed)
        return {"lead": lead[1:], "echo": lead[:-1]}

    train, test = leading(1), leading(2)
    alone = {part: mmm.hmm(states=3).fit(train[part], seed=1) for part in train}
    model = mmm.couple(alone).fit(train, smooth=0.01, method=method)
    assert model.weights.echo.lead > 0.9
    assert model.score(test) > sum(alone[part].score(test[part]) for part in test) + 100
    assert math.isfinite(model.score({"lead": "cbacba", "echo": "abcabc"}))


def test_a_vocabulary_of_20000_words_stays_sparse(tmp_path):
    rng = np.random.default_rng(1)
    numbers = np.concatenate([rng.permutation(20_000), rng.zipf(1.3, 30_000) % 20_000])
    words = [f"w{number}" for number in numbers]

    def use():
        model = mmm.mixed(2).fit(words, smooth=0.001, iterations=3).fit(words[::-1], iterations=1)
        model.save(tmp_path / "m.npz")
        gap = [words[0], None, words[2]]
        return model, model.score(gap), model.next(gap[:2]), model.sample(50, seed=1)

    (model, score, forecast, sample), peak = peak_bytes(use)
    assert peak < 80e6  # one dense table is 3.2 GB
    assert len(forecast) == 20_000 and sum(forecast.values()) == pytest.approx(1)
    assert score == pytest.approx(model.score(words[:1]) + math.log(forecast[words[2]]))
    assert len(sample) == 50 and mmm.load(tmp_path / "m.npz") == model
    with pytest.raises(mmm.MmmError, match="cells in a dense array"):
        _ = model.transitions


def test_parameters_are_the_dimensions_of_the_mixture():
    """The rank of the map from a table's entries to the conditional distributions."""

    def dimensions(sources, size):
        contexts = itertools.product(*map(range, sources))
        rows = [
            np.hstack([np.eye(n)[i] for n, i in zip(sources, c, strict=True)]) for c in contexts
        ]
        return (size - 1) * np.linalg.matrix_rank(rows)

    rng = np.random.default_rng(1)
    data = {"p": rng.integers(4, size=900), "q": rng.integers(3, size=900)}
    assert mmm.mixed(3).fit(data["p"], iterations=2).parameters == dimensions([4] * 3, 4) == 30
    observed = mmm.factorial(2).fit(data, iterations=2)
    assert observed.parameters == sum(dimensions([4, 4, 3, 3], size) for size in (4, 3))
    hidden = mmm.factorial(states=2).fit(data, iterations=2, seed=1, restarts=1)
    assert hidden.parameters == 2 + sum(dimensions([2, 2], size) for size in (2, 2, 4, 3))
    sparse = "mixed m { [a b c] lag 1 = 1 { *:{a=1|b=1} } lag 2 = 1 { a:{c=1} } lag 3 = 0 { } }"
    assert mmm.parse(sparse).parameters == 2
