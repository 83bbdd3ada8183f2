"""Factorial HMMs whose parts emit numbers and channels."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import mmmlang as mmm

FIXTURES = Path(__file__).parents[2] / "fixtures"
EMIT = {"a": "normal", "b": "symbols", "c": {"step": "gamma", "angle": "vonmises"}}
TRIO = mmm.parse("""factorial trio {
  part a {
    from a = 1 { :{lo=3|hi=1} lo:{lo=9|hi=1} hi:{lo=1|hi=9} }
    lo -> normal(0, sd=1)
    hi -> normal(3, sd=1)
  }
  part b {
    [x y]
    states [off on]
    from b = 1 { off:{off=8|on=2} on:{off=2|on=8} }
    emit b = 3 { off:{x=9|y=1} on:{x=1|y=9} }
    emit a = 1 { lo:{x=1} hi:{y=1} }
  }
  part c {
    states [rest roam]
    from c = 1 { rest:{rest=9|roam=1} roam:{rest=1|roam=9} }
    from a = 4 { lo:{rest=19|roam=1} hi:{rest=1|roam=19} }
    roam -> step: gamma(mean=8, sd=2), angle: vonmises(0, concentration=4)
    rest -> step: gamma(mean=2, sd=1), angle: vonmises(3, concentration=1)
  }
}""")
SHORT = {
    "a": [0.4, None, 2.2],
    "b": ["y", "y", None],
    "c": {"step": [4.0, 3.5, None], "angle": [0.5, None, -1.0]},
}


def enumerated():
    """Every path of (a, b, c), and its joint density with SHORT."""

    def same(chance, one, other):
        return chance if one == other else 1 - chance

    def emits(t, a, b, c):
        x, symbol, step, angle = (own[t] for own in (SHORT["a"], SHORT["b"], *SHORT["c"].values()))
        y = symbol == "y"
        return np.prod(
            [
                1 if x is None else stats.norm.pdf(x, 3 * a),
                1 if symbol is None else 0.75 * same(0.9, b, y) + 0.25 * (a == y),
                1 if step is None else stats.gamma.pdf(step, [4, 16][c], scale=0.5),
                1 if angle is None else stats.vonmises.pdf(angle, [1, 4][c], [3, 0][c]),
            ]
        )

    states = list(itertools.product(range(2), repeat=3))
    emitted = [{state: emits(t, *state) for state in states} for t in range(3)]
    paths, joint = list(itertools.product(states, repeat=3)), []
    for path in paths:
        chance = same(0.75, path[0][0], 0) / 4
        for (a, b, c), (a2, b2, c2) in itertools.pairwise(path):
            chance *= same(0.9, a, a2) * same(0.8, b, b2)
            chance *= 0.2 * same(0.9, c, c2) + 0.8 * same(0.95, a, c2)
        joint.append(chance * np.prod([own[at] for own, at in zip(emitted, path, strict=True)]))
    return np.array(paths), np.array(joint)


def test_answers_agree_with_enumeration():
    paths, joint = enumerated()
    shares, best = joint / joint.sum(), TRIO.decode(SHORT)
    assert TRIO.score(SHORT) == pytest.approx(np.log(joint.sum()))
    assert best.log_joint == pytest.approx(np.log(joint.max()))
    for at, part in enumerate("abc"):
        assert list(best[part]) == [TRIO.states[part][s] for s in paths[joint.argmax(), :, at]]
        found = np.asarray(TRIO.posterior(SHORT)[part])[:, 1]
        assert found == pytest.approx(shares @ paths[:, :, at])
    mean = 3 * (0.1 + 0.8 * shares @ paths[:, -1, 0])
    assert TRIO.next(SHORT)["a"]["mean"] == pytest.approx(mean)
    assert mmm.forecast(TRIO, SHORT, 2)["a_mean"][0] == pytest.approx(mean)


def test_every_shape_of_data_gives_one_score():
    two = {"a": SHORT["a"], "b": SHORT["b"]}
    qualified = two | {f"C_{name}": own for name, own in SHORT["c"].items()}
    for data in (two | SHORT["c"], qualified, mmm.table(qualified), [SHORT]):
        assert TRIO.score(data) == pytest.approx(TRIO.score(SHORT))


def test_a_stream_can_be_filtered_and_scored():
    steps, online = list(itertools.islice(TRIO.stream(seed=1), 5)), TRIO.filter()
    for step in [*steps, None]:
        online.update(step)
    assert online.log_likelihood == pytest.approx(TRIO.score(steps))


@pytest.fixture(scope="module")
def planted():
    data = TRIO.sample(150, count=8, seed=1)
    return data, mmm.factorial(states=2, emit=EMIT).fit(data, seed=1)


def test_a_planted_coupling_is_recovered(planted):
    data, learned = planted
    assert learned.score(data) > TRIO.score(data)
    assert learned.emissions["a"]["means"] == pytest.approx([0, 3], abs=0.15)
    assert learned.emissions["c"]["step"]["mean"] == pytest.approx([2, 8], rel=0.06)
    for part, leader, effect in (("c", "a", 0.72), ("c", "c", 0.16), ("a", "c", 0)):
        table = learned.weights[part][leader] * np.asarray(learned.transitions[part][leader])
        assert table[1, 1] - table[0, 1] == pytest.approx(effect, abs=0.08)


def test_summary_gives_the_error_of_a_mean(planted):
    data, learned = planted
    rows = {row["parameter"]: row for row in mmm.summary(learned, data)}
    # The states are all but known, and each has about half of the steps.
    assert rows["c 1: step.mean"]["error"] == pytest.approx(2 / np.sqrt(600), rel=0.2)
    assert rows["a 0: sd"]["estimate"] == pytest.approx(1, abs=0.1)
    assert TRIO.parameters == 3 + (2 + 2 + 3) + 3 + (4 + 8)  # starts, moves, symbols, numbers


@pytest.mark.parametrize("method", ["exact", "viterbi"])
@pytest.mark.parametrize("family", ["normal", "gamma", "student", "poisson", "negbinomial"])
def test_em_never_falls(family, method):
    rng = np.random.default_rng(1)

    def column():
        counts = rng.poisson(rng.choice([4, 15], 8).repeat(5))
        values = counts if family in ("poisson", "negbinomial") else rng.gamma(counts + 1)
        return [None if rng.random() < 0.1 else value for value in values.tolist()]

    data = [{"u": column(), "v": column()} for _ in range(3)]
    options = {"iterations": 10, "tolerance": 0, "restarts": 2, "weights": [1, 2, 0.5]}
    model = mmm.factorial(states=2, emit=family).fit(data, seed=1, method=method, **options)
    assert np.diff(model.training.history).min() > -1e-8
    assert mmm.parse(str(model)) == model


def test_a_weight_counts_as_repeats():
    one, other = TRIO.sample(40, count=2, seed=2)
    weighted = TRIO.fit([one, other], weights=[2, 1], iterations=4)
    repeated = TRIO.fit([one, one, other], iterations=4)
    assert weighted.score(other) == pytest.approx(repeated.score(other))


def test_measurements_become_normal_and_hmms_are_coupled():
    data = TRIO.sample(200, seed=3)
    learned = mmm.factorial(states=2).fit({"a": data["a"], "b": data["b"]}, seed=1, restarts=1)
    assert learned.title() == 'factorial(states=2, emit={a: "normal", b: "symbols"})'
    alone = {part: mmm.hmm(2).fit(data[part], seed=1) for part in "ac"}
    apart = sum(model.score(data[part]) for part, model in alone.items())
    assert mmm.couple(alone).fit(data).score(data) > apart + 20


def test_naming_the_parts_of_symbols_changes_nothing():
    data, options = [{"a": "xyxyy", "b": "ppqqp"}, {"a": "xyyy", "b": "pqqq"}], {"iterations": 3}
    named = mmm.factorial(states=2, emit={"a": "symbols", "b": "symbols"})
    plain = mmm.factorial(states=2).fit(data, seed=1, **options)
    assert named.fit([each | {"c": each["a"]} for each in data], seed=1, **options) == plain


@pytest.mark.parametrize("emit", [None, EMIT])
def test_a_classifier_tells_two_models_apart(emit):
    other = mmm.parse(str(TRIO).replace("hi -> normal(3.0", "hi -> normal(-3.0"))
    learned, held = (
        [*TRIO.sample(60, count=2, seed=seed), *other.sample(60, count=2, seed=seed + 1)]
        for seed in (1, 3)
    )
    template, labels = mmm.factorial(states=2, emit=emit), ["up", "up", "down", "down"]
    model = mmm.classify(template).fit(learned, labels=labels, seed=1, restarts=1, iterations=5)
    assert list(model.predict(held)) == labels


def test_states_that_are_declared_alike_are_told_apart():
    twins = mmm.parse(
        "factorial t { part a { from a = 1 { }\n p -> normal(1, sd=1)\n q -> normal(1, sd=1) } }"
    )
    means = twins.fit(TRIO.sample(400, seed=4), seed=1).emissions["a"]["means"]
    assert sorted(means) == pytest.approx([0, 3], abs=0.3)


@pytest.mark.parametrize("suffix", [".mmm", ".npz"])
def test_saved_models_open(suffix):
    assert mmm.load(FIXTURES / f"measured-0.2{suffix}") == TRIO


@pytest.mark.parametrize("kind", [None, "influence"])
def test_plots_over_data(tmp_path, kind):
    pytest.importorskip("matplotlib")
    mmm.plot(TRIO, tmp_path / "parts.svg", data=SHORT, kind=kind)
    assert "c angle" in (tmp_path / "parts.svg").read_text()


def part(lines):
    return lambda: mmm.parse(f"factorial f {{ part a {{ from a = 1 {{ }}\n{lines} }} }}")


WIDE = {f"p{at}": [0.5, 1.25, 3.5] for at in range(13)}


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (part("states [p q]\n p -> poisson(1)"), "'q' in part 'a' emits nothing"),
        (part("states [p]\n r -> poisson(1)"), "no state named 'r'"),
        (part("p -> poisson(1)\n emit a = 1 { }"), "both -> lines and an emit table"),
        (part("p -> normal(1 + 2*wind, sd=1)"), "cannot have inputs"),
        (part("p -> normal([1, 2], variance=[1, 1])"), "cannot have vectors"),
        (part("[x]\n p -> {x=1}"), "symbols through a table"),
        (lambda: mmm.factorial(emit="normal"), "hidden states"),
        (lambda: mmm.factorial(states=2, emit={"a": "gama"}), "gama"),
        (lambda: mmm.factorial(states=2, emit="normal").fit(WIDE), "joint states"),
        (lambda: mmm.factorial(states=2, emit="gamma").fit({"a": [1, -2.5]}), "-2.5 at step 2"),
        (lambda: TRIO.score({"a": [1], "b": "x"}), "'c_step' or 'step'"),
        (lambda: TRIO.decode(SHORT, method="chainwise"), "chainwise"),
        (lambda: TRIO.sample(3, pin={"b": {0: "x"}}), "pin= does not apply"),
    ],
)
def test_refusals(attempt, message):
    with pytest.raises(mmm.MmmError, match=message):
        attempt()
