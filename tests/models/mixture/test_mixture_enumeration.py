"""Mixed, factorial and factorial hidden models against sums over every possibility."""

import itertools
import math
import random
from collections import Counter

import numpy as np
import pytest
from mixture_oracle import log, random_plan

import mmmlang as mmm

OBSERVED = ["mixed", "ending", "factorial"]


def cases(kinds=(*OBSERVED, "hidden"), seeds=6):
    return pytest.mark.parametrize(("kind", "seed"), [*itertools.product(kinds, range(seeds))])


def drawn(kind, seed, missing=0.0, length=None):
    plan, rng = random_plan(kind, seed), random.Random(seed)
    return plan, plan.draw(length or (3 if plan.hidden else 5), rng, missing)


@cases()
def test_score_with_missing_steps_and_skip(kind, seed):
    plan, rows = drawn(kind, seed, missing=0.3)
    other = plan.draw(2, random.Random(1))
    model, whole = plan.model(), log(plan.probability(plan.ended(rows)))
    scores = model.score([plan.data(rows), plan.data([]), plan.data(other)], each=True)
    others = [log(plan.probability(plan.ended(each))) for each in ([], other)]
    assert scores == pytest.approx([whole, *others])
    for skip in range(min(len(rows), 2) + 1):
        expected = whole - log(plan.probability(rows[:skip]))
        assert model.score(plan.data(rows), skip=skip) == pytest.approx(expected)


@cases(seeds=2)
def test_every_short_sequence_both_ways(kind, seed, both_ways):
    plan = random_plan(kind, seed)
    names = list(plan.shown.values())
    steps = itertools.product(*([v for v in plan.values[n] if v != plan.end] for n in names))
    steps = [dict(zip(names, step, strict=True)) for step in steps]
    every = [list(rows) for rows in itertools.product(steps, repeat=2)]
    scores = plan.model().score([plan.data(rows) for rows in every], each=True)
    assert np.exp(scores) == pytest.approx([plan.probability(plan.ended(r)) for r in every])


@cases()
def test_next(kind, seed):
    plan, rows = drawn(kind, seed, missing=0.2, length=2 if kind == "hidden" else 4)
    model = plan.model()
    for history in ([], rows):
        expected = {name: Counter() for name in plan.values}
        total = plan.probability(history)
        ahead = [{"x": v} for v in plan.values["x"]] if plan.end else [{}]
        for step in ahead:
            for full, chance in plan.completions([*history, step]):
                for name, value in full[-1].items():
                    expected[name][value] += chance / total
        for part, forecast in plan.by_part(model.next(plan.data(history))).items():
            name = plan.shown[part]
            assert forecast == pytest.approx({v: expected[name][v] for v in plan.values[name]})


def assert_same_tables(model, plan):
    expected = plan.model()
    for field in ("weights", "start", "transitions", *["emissions"] * plan.hidden):
        assert flat(getattr(model, field)) == pytest.approx(flat(getattr(expected, field))), field


def flat(nested):
    if isinstance(nested, dict):
        return np.concatenate([flat(each) for each in nested.values()])
    return np.ravel(nested)


@cases(OBSERVED)
def test_one_em_step(kind, seed):
    plan, rng, skip = random_plan(kind, seed), random.Random(seed), seed % 3
    corpus = [plan.draw(12, rng, missing=0.1) for _ in range(12)]
    corpus = [rows for rows in corpus if len(rows) < 12 or not plan.end]
    added = 0.25 if seed % 2 and not plan.smooth else 0.0
    expected = plan.em_step(
        [(plan.ended(rows), 1) for rows in corpus],
        lambda name, rows, t: t >= skip and plan.window_is_complete(name, rows, t),
        added,
    )
    data = list(map(plan.data, corpus))
    fitted = plan.model().fit(data, iterations=1, skip=skip, smooth=added or None)
    assert_same_tables(fitted, expected)


@cases(["hidden"])
@pytest.mark.parametrize("method", ["exact", "viterbi"])
def test_one_hidden_em_step(kind, seed, method):
    plan, rng = random_plan(kind, seed), random.Random(seed)
    model, corpus = plan.model(), [plan.draw(n, rng, missing=0.15) for n in (3, 1, 3)]
    weighted = []
    for rows in corpus:
        known = rows if method == "exact" else with_path(plan, rows, model, "chainwise")
        for full, share in plan.posteriors(known):
            weighted.append(([f | row for f, row in zip(full, rows, strict=True)], share))
    expected = plan.em_step(weighted, lambda name, rows, t: rows[t][name] is not None)
    fitted = model.fit(
        list(map(plan.data, corpus)), iterations=1, method=method, smooth=plan.smooth, restarts=1
    )
    assert_same_tables(fitted, expected)
    assert fitted.training.exact == (method == "exact") and not fitted.training.converged


def with_path(plan, rows, model, method):
    path = model.decode(plan.data(rows), method=method)
    return [row | {part: path[part][t] for part in plan.parts} for t, row in enumerate(rows)]


def assert_influence(plan, found, rows, ways):
    for name, tables in plan.tables.items():
        series = np.column_stack([plan.by_part(found)[name[0]][table.name] for table in tables])
        assert len(series) == len(rows)
        for t in range(len(rows)):
            if plan.hidden:
                missing = "!" in name and rows[t][name] is None
            else:
                missing = not plan.window_is_complete(name, rows, t)
            if missing:
                assert np.isnan(series[t]).all()
            else:
                mean = sum(share * np.array(plan.shares(name, full, t)) for full, share in ways)
                assert series[t] == pytest.approx(mean)


@cases()
def test_influence(kind, seed):
    plan, rows = drawn(kind, seed, missing=0.15)
    ways = plan.posteriors(plan.ended(rows))
    if not ways:  # it could not have ended where it was cut off
        with pytest.raises(mmm.MmmError, match="impossible"):
            plan.model().influence(plan.data(rows))
        return
    assert_influence(plan, plan.model().influence(plan.data(rows)), plan.ended(rows), ways)


@cases(["hidden"])
def test_influence_along_the_path(kind, seed):
    plan, rows = drawn(kind, seed, missing=0.15, length=6)
    model = plan.model()
    found = model.influence(plan.data(rows), method="chainwise")
    assert_influence(plan, found, rows, plan.posteriors(with_path(plan, rows, model, "chainwise")))
    assert not found.exact and model.influence(plan.data(rows)).exact


@cases(["hidden"])
def test_decode_and_posterior(kind, seed):
    plan, rows = drawn(kind, seed, missing=0.15)
    model, data, paths = plan.model(), plan.data(rows), Counter()
    for full, chance in plan.completions(rows):
        paths[tuple(tuple(row[part] for row in full) for part in plan.parts)] += chance
    best = model.decode(data)
    assert best.exact and best.log_joint == pytest.approx(math.log(max(paths.values())))
    assert paths[tuple(map(tuple, best.values()))] == pytest.approx(max(paths.values()))
    ranked = sorted(paths.values(), reverse=True)[:3]
    assert np.exp(model.decode(data, paths=3)["log_joint"]) == pytest.approx(ranked)
    smoothed, filtered = model.posterior(data), model.posterior(data, future=False)
    for t in range(len(rows)):
        for found, seen in ((smoothed, rows), (filtered, rows[: t + 1])):
            ways = plan.posteriors(seen)
            for part in plan.parts:
                shares = [sum(p for f, p in ways if f[t][part] == s) for s in plan.values[part]]
                assert found[part][t] == pytest.approx(shares)


@cases(seeds=4)
@pytest.mark.parametrize("history", [0, 2])
def test_sampling_frequencies(kind, seed, history):
    plan, count = random_plan(kind, seed), 4000
    after = plan.draw(history, random.Random(seed), missing=0.3)
    length = 1 if plan.hidden and history else 2
    samples = plan.model().sample(length, count=count, seed=seed, after=plan.data(after))
    seen = Counter(tuple(zip(*plan.by_part(each).values(), strict=True)) for each in samples)
    covered, given = 0.0, plan.probability(after)
    for steps, times in seen.items():
        rows = after + [dict(zip(plan.shown.values(), step, strict=True)) for step in steps]
        chance = plan.probability(plan.ended(rows) if len(steps) < length else rows)
        chance /= given
        assert chance and abs(times - count * chance) < 4.5 * math.sqrt(count * chance) + 1
        covered += chance
    assert 0.99 < covered < 1 + 1e-9


def history_chain(plan):
    """The dense chain on a plan's recent rows, from the empty history: its rows and its matrix."""
    memory = max(table.lag for tables in plan.tables.values() for table in tables)
    steps = itertools.product(*(plan.values[part] for part in plan.parts))
    steps = [dict(zip(plan.parts, step, strict=True)) for step in steps]
    histories = [list(h) for n in range(memory + 1) for h in itertools.product(steps, repeat=n)]
    matrix = np.zeros((len(histories), len(histories)))
    for i, history in enumerate(histories):
        ended = history and history[-1].get("x", "") == plan.end
        for step in steps:
            rows = [step] if ended else [*history, step]
            chance = math.prod(sum(plan.terms(part, rows, len(rows) - 1)) for part in plan.parts)
            matrix[i, histories.index(rows[-memory:])] += chance
    return histories, matrix


@cases(seeds=5)
def test_stationary(kind, seed):
    plan = random_plan(kind, seed)
    histories, matrix = history_chain(plan)
    # Standing still half the time changes no long-run share, and removes any period.
    shares = np.linalg.matrix_power((matrix + np.eye(len(matrix))) / 2, 4096)[0]
    for part, found in plan.by_part(plan.model().stationary()).items():
        expected = Counter()
        for history, share in zip(histories[1:], shares[1:], strict=True):
            expected[history[-1][part]] += share
        assert found == pytest.approx(dict(expected), abs=1e-8)


@cases(["mixed", "ending"], seeds=5)
def test_reach(kind, seed):
    plan, after = drawn(kind, seed, length=seed % 2 + 1)
    histories, matrix = history_chain(plan)
    last = np.array([history[-1]["x"] if history else "" for history in histories])
    memory = len(histories[-1])
    now, arrivals = np.eye(len(matrix))[histories.index(after[-memory:])], []
    for _ in range(3000):
        now = now @ matrix
        arrivals.append(now[last == "c"].sum())
        now[(last == "c") | (last == "z")] = 0
    found = plan.model().reach("c", after=plan.data(after))
    assert found.probability == pytest.approx(sum(arrivals))
    assert found.steps == pytest.approx(np.average(range(1, 3001), weights=arrivals))


@cases(["hidden"], seeds=6)
def test_the_plain_hmm_on_the_product_space(kind, seed):
    plan, rows = drawn(kind, seed, length=300)
    histories, matrix = history_chain(plan)
    symbols = list(itertools.product(plan.values["p!"], plan.values["q!"]))
    emissions = [
        [
            sum(plan.terms("p!", step, 0)) * sum(plan.terms("q!", step, 0))
            for step in ([history[-1] | {"p!": a, "q!": b}] for a, b in symbols)
        ]
        for history in histories[1:]
    ]
    plain = mmm.hmm(start=matrix[0, 1:], transitions=matrix[1:, 1:], emissions=emissions)
    joint = [symbols.index((row["p!"], row["q!"])) for row in rows]
    model, data = plan.model(), plan.data(rows)
    assert model.score(data) == pytest.approx(plain.score(joint))
    best = plain.score(joint, states=plain.decode(joint))
    assert model.decode(data).log_joint == pytest.approx(best)
    for part, found in model.posterior(data).items():
        is_state = [[h[-1][part] == state for state in plan.values[part]] for h in histories[1:]]
        assert found == pytest.approx(plain.posterior(joint) @ np.array(is_state), abs=1e-9)


@cases(seeds=4)
def test_source_and_archive_round_trips(kind, seed, tmp_path):
    plan, rng = random_plan(kind, seed), random.Random(seed)
    declared = plan.model()
    data = declared.sample(30, count=5, seed=seed)
    data = [each for each in data if len(each) < 30] if plan.end else data
    makers = {"ending": mmm.mixed(3, "z"), "factorial": mmm.factorial(2), "mixed": mmm.mixed()}
    maker = makers.get(kind, mmm.factorial(states=2))
    fresh = maker.fit(data, smooth=rng.choice([0, 0.1]), iterations=5, seed=1)
    for model in (declared, declared.fit(data, iterations=3), fresh):
        assert mmm.parse(str(model)) == model
        for name in ("m.mmm", "m.npz"):
            model.save(tmp_path / name)
            loaded = mmm.load(tmp_path / name)
            assert loaded == model and loaded.score(data) == model.score(data)
