"""Fitting inputs, stays, longer memories and stationary starts."""

import copy

import numpy as np
import pytest
from moves_oracle import RandomMoves, each_kind
from numpy.testing import assert_allclose

import mmmlang as mmm
from mmmlang.models.hmm.parameters import ParameterVector

DRIVEN = mmm.parse("""hmm h with columns=[y] {
  a:{a=1 | b=exp(-2 + 1.5*x)}  b:{a=exp(-1 - 0.8*x + 1*(kind == "wet")) | b=1}
  a -> normal(0, 1)  b -> normal(3, 1)
}""")


def driven_data(steps, seed=0):
    rng = np.random.default_rng(seed)
    inputs = {"x": rng.normal(size=steps), "kind": rng.choice(["dry", "wet"], steps).tolist()}
    return DRIVEN.sample(steps, inputs=mmm.table(inputs), seed=seed)


def drawn_from(model, lengths):
    rng = np.random.default_rng(0)
    inputs = (mmm.table({"x": rng.normal(size=n)}) if model.inputs else None for n in lengths)
    return [model.sample(n, inputs=own, seed=n) for n, own in zip(lengths, inputs, strict=True)]


@each_kind
@pytest.mark.parametrize("options", [{}, {"smooth": 0}, {"method": "viterbi"}], ids=str)
def test_em_never_falls(kind, options):
    model = mmm.parse(RandomMoves(7, **kind).source)
    data = drawn_from(model, range(1, 25))
    fitted = model.fit(data, iterations=25, tolerance=0, **options)
    history = fitted.training.history
    assert np.diff(history).min() > -1e-9 and history[-1] > history[0]
    if "smooth" in options:
        assert history[-1] == pytest.approx(fitted.score(data))


@each_kind
def test_the_gradient_is_the_slope_of_the_score(kind):
    model = mmm.parse(RandomMoves(8, **kind).source)
    data, vector = drawn_from(model, [9, 1, 14]), ParameterVector(model)
    counts = model.inference(model.encoder.encode(data)[0]).expected_counts()
    slopes, rng = model.moves.gradient(counts.start, counts.flows), np.random.default_rng(0)
    pieces = [rng.normal(size=len(each.values)) for each in vector.parameters]
    for piece, each in zip(pieces, vector.parameters, strict=True):
        for shares in () if each.rows is None else np.split(piece, each.rows[1:-1]):
            shares -= shares.mean()
    way = np.concatenate(pieces)
    way[len(slopes) :] = 0
    up, down = (vector.model_at(vector.values + own * way).score(data) for own in (1e-6, -1e-6))
    assert (up - down) / 2e-6 == pytest.approx(slopes @ way[: len(slopes)], rel=1e-5)


@pytest.mark.parametrize("stay", ["", "for 1 + poisson({})"])
def test_a_stationary_fit_to_short_sequences_is_the_maximum(stay):
    from scipy.optimize import minimize

    def model_at(logs):
        a, b = np.exp(logs)
        rules = "" if stay else f"x:{{x=1|y={a}}} y:{{x={b}|y=1}}"
        arrows = f"x -> normal(0, 1) {stay.format(a)}  y -> normal(3, 1) {stay.format(b)}"
        return mmm.parse(f'hmm h with start="stationary" {{ {rules} {arrows} }}')

    data = model_at([1, 0] if stay else [-3, -2]).sample(4, count=300, seed=1)
    best = minimize(lambda logs: -model_at(logs).score(data), [0, 0], method="Nelder-Mead")
    fitted = model_at([0.5, 0.5]).fit(data, fixed=["emissions"], smooth=0)
    assert fitted.score(data) == pytest.approx(-best.fun, abs=1e-3)


def test_planted_inputs_are_recovered():
    fitted = mmm.hmm(2, inputs=["x", "kind"]).fit(driven_data(6000), seed=1)
    assert_allclose(
        fitted.ir.transitions.effects.coefficients, [-2, 1.5, 0, -1, -0.8, 1], atol=0.25
    )
    assert fitted.parameters == 1 + 6 + 4


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e9, 0), (1, 1e7)])
def test_inputs_may_be_on_any_scale(scale, shift):
    data = driven_data(600)
    moved = mmm.table({"y": data.y, "x": data.x * scale + shift})
    usual, other = (mmm.hmm(2, inputs=["x"]).fit(own, seed=1) for own in (data[["y", "x"]], moved))
    assert other.score(moved) == pytest.approx(usual.score(data), abs=1e-4)
    slopes = [own.ir.transitions.effects.coefficients[1::2] for own in (usual, other)]
    assert_allclose(slopes[1] * scale, slopes[0], rtol=1e-4)
    assert mmm.parse(repr(other)).score(moved) == pytest.approx(other.score(moved), abs=0.05)


@pytest.mark.parametrize("smooth", [None, 0])
def test_inputs_that_are_constant_repeated_or_decisive(smooth):
    x = np.random.default_rng(0).normal(size=200)
    data = mmm.table(
        {"y": np.where(x > 0, "a", "b").tolist(), "x": x, "z": 2 * x, "c": x * 0 + 0.1}
    )
    fitted = mmm.hmm(2, inputs=["x", "z", "c"]).fit(data, seed=1, smooth=smooth)
    assert fitted.score(data) > -5
    assert np.diff(fitted.training.history).min() > -1e-9


def test_a_declared_model_learns_only_the_terms_that_it_has():
    data = driven_data(500)
    fitted = DRIVEN.fit(data)
    assert np.array_equal(
        fitted.ir.transitions.effects.places, DRIVEN.ir.transitions.effects.places
    )
    assert DRIVEN.fit(data, fixed=["transitions"]).ir.transitions == DRIVEN.ir.transitions


@pytest.mark.parametrize(
    ("body", "settings"),
    [
        (
            "a:{b=3|c=1} b:{a=1|c=1} c:{a=1|b=4} a -> normal(0, 1) for 1 + poisson(25)"
            " b -> normal(1.5, 1) for 1 + poisson(4) c -> normal(3, 1) for 1 + poisson(60)",
            {"states": 3, "stay": "poisson"},
        ),
        (
            "a -> poisson(2) for 1 + negbinomial(10, 3) b -> poisson(7) for 1 + negbinomial(20, 8)",
            {"emit": "poisson", "stay": "negbinomial", "start": "stationary"},
        ),
        ("a -> normal(0, 1) for {2=1|6=1} b -> normal(2, 1) for {4=3|5=1}", {"stay": 8}),
        (
            "[x y] a:*:{a=1|b=9} b:*:{a=9|b=1} a -> {x=9|y=1} b -> {x=1|y=9}",
            {"order": 2},
        ),
    ],
)
def test_planted_models_are_recovered(body, settings):
    truth = mmm.parse(f"hmm h {{ {body} }}")
    data, fresh = truth.sample(2500, seed=1), truth.sample(2500, seed=2)
    fitted = mmm.hmm(**settings).fit(data, seed=1)
    assert fitted.score(data) > truth.score(data) - 1
    assert fitted.score(fresh) > truth.score(fresh) - 25


def test_noise_earns_neither_inputs_nor_memory():
    plain = mmm.parse("hmm h { a:{a=9|b=1} b:{a=2|b=8} a -> normal(0, 1) b -> normal(3, 1) }")
    x = np.random.default_rng(0).normal(size=1000)
    data = mmm.table({"y": plain.sample(1000, seed=1), "x": x})
    more = [{}, {"inputs": ["x"]}, {"order": 2}, {"stay": "poisson"}]
    ranking = mmm.compare([mmm.hmm(2, {"y": "normal"}, **own) for own in more], data, seed=1)
    assert ranking.best.ir.transitions is None


def test_known_states_give_their_counted_stays():
    states = list("aabbbaaaabbbaab")
    fitted = mmm.hmm(stay=4).fit(states, states=states, smooth=0)
    first, second = (own.numbers for own in fitted.ir.transitions.stays)
    assert_allclose([first, second], [[0, 2 / 3, 0, 1 / 3], [0, 0, 1, 0]], atol=1e-6)


def test_a_state_that_is_never_left_has_no_stay():
    lives = [list("aaabbbbzz"), list("aabbbaazzz"), list("bbaaabbz")] * 3
    for fitted in (mmm.hmm(3, stay="poisson"), mmm.hmm(3, stay="poisson", order=2)):
        assert fitted.fit(lives, seed=1).next(list("aabbbz")).z == pytest.approx(1)
    fitted = mmm.hmm(3, topology="left-right", stay=5).fit([list("aaabbcccc"), list("aabbbcc")])
    assert [stay.state for stay in fitted.ir.transitions.stays] == [0, 1]


def test_a_folder_is_fitted_as_its_tables_are(tmp_path):
    tables = [driven_data(150, seed) for seed in range(4)]
    for number, table in enumerate(tables):
        mmm.write(table, tmp_path / f"{number}.csv")
    model = mmm.hmm(3, inputs=["x", "kind"], stay="poisson")
    fits = (model.fit(own, seed=1, iterations=5) for own in (tables, mmm.read(tmp_path)))
    assert next(fits).score(tables) == pytest.approx(next(fits).score(tables))


def test_classes_that_differ_only_in_their_stays_are_told_apart():
    def drawn(stay, seed):
        model = mmm.parse(f"hmm h {{ a -> normal(0, 1) for {stay} b -> normal(4, 1) for {stay} }}")
        return list(model.sample(60, count=8, seed=seed))

    stays, labels = ["4", "{1=1|7=1}"], ["even"] * 8 + ["uneven"] * 8
    train, test = (mmm.sequences(drawn(stays[0], s) + drawn(stays[1], s)) for s in (1, 2))
    fitted = mmm.classify(mmm.hmm(2, "normal", stay=8)).fit(train, labels=labels, seed=1)
    assert list(mmm.parse(str(fitted)).predict(test)) == labels


def test_counts_add_up_across_shards_that_see_stays_of_unlike_lengths():
    model = mmm.parse("hmm h { [p q] a -> {p=1} for 1 + poisson(1) b -> {q=1} for 1 }")
    moves = copy.deepcopy(model.moves)  # as it reaches a worker

    def tally(*texts):
        data = model.encoder.encode(mmm.sequences(texts))[0]
        return moves.inference(model.family, data).expected_counts().flows

    short, long = tally("qppq"), tally("q" + "p" * 70 + "q")
    assert short.reach < long.reach
    assert_allclose((short + long).lengths, tally("qppq", "q" + "p" * 70 + "q").lengths, atol=1e-9)
