"""Data outside a family, and settings that have no meaning, are refused by name and place."""

import re
from functools import partial

import pytest

import mmmlang as mmm

TABLE = {"y": [1.0, 2.0, 0.5, 3.0], "x": [0.0, 1.0, None, 2.0], "k": ["a", "b", "a", "b"]}


def declared(emission, heading=""):
    return mmm.parse(f"hmm h {heading} {{ a -> {emission} }}")


def refused(words):
    return pytest.raises(mmm.MmmError, match=re.escape(words))


@pytest.mark.parametrize(
    ("family", "value", "words"),
    [
        ("gamma", -1, "-1 at step 2 of sequence 2, which is not above 0"),
        ("lognormal", -1, "not above 0"),
        ("exponential", -1, "not 0 or more"),
        ("beta", 1, "not strictly between 0 and 1"),
        ("vonmises", 90, "not an angle in radians"),
        ("negbinomial", 1.5, "1.5 at step 2 of sequence 2, which is not a count"),
        ("binomial", -2, "not a count"),
        ("student", float("inf"), "infinite or too large at step 2 of sequence 2"),
        ("gamma", "x", "not a number"),
    ],
)
def test_data_outside_a_family(family, value, words):
    usual = 1 if "binomial" in family else 0.5
    for emit, wrap in ((family, list), ({"y": family}, lambda own: {"y": own})):
        with refused(words):
            mmm.hmm(2, emit).fit([wrap([usual]), wrap([usual, value])])


@pytest.mark.parametrize(
    ("emission", "data", "words"),
    [
        ("gamma(mean=1, sd=1)", [1, 0], "0 at step 2, which is not above 0"),
        ("binomial(3, 0.5)", [4], "not a count up to 3"),
        ("y: binomial(x, 0.5)", {"y": [3], "x": [2]}, "3 at step 1 is more than the 2 trials"),
        ("y: binomial(x, 0.5)", {"y": [1], "x": [2.5]}, "column 'x' has 2.5 at step 1"),
        ("y: normal(2*x, 1)", TABLE, "the input 'x' is missing at step 3"),
        ("y: normal(2*k, 1)", TABLE, "column 'k' has"),
        ("y: normal(2*z, 1)", TABLE, "data has no column 'z'"),
        ("y: normal(2*x, 1)", [1.0], "no named columns"),
        ("normal(2*x, 1)", TABLE, "2 columns besides the inputs, but the model emits 1"),
        ("y: normal(0, 1), z: normal(0, 1)", TABLE, "no column 'z'"),
    ],
)
def test_data_that_a_model_cannot_read(emission, data, words):
    with refused(words):
        declared(emission).score(data)


def test_a_text_input_with_a_value_never_seen():
    learned = mmm.hmm(1, {"y": "normal"}, regress="k").fit(TABLE)
    with refused("no value 'c' for the input 'k', at step 2"):
        learned.score({"y": [1, 1], "k": ["a", "c"]})


@pytest.mark.parametrize(
    ("emission", "words"),
    [
        ("gamma(2, 3)", "name the arguments of gamma"),
        ("gamma(mean=2, shape=3)", "do not settle a gamma"),
        ("gamma(mean=2, sd=0)", "not above 0"),
        ("gamma(mean=1 + x, sd=1)", "must stay above 0"),
        ("gamma(mean=1, sd=exp(x))", "literals only"),
        ("gamma(mean=1, sd=1, zero=2)", "zero is one share"),
        ("normal(0, 1, sd=2)", "do not settle a normal"),
        ("normal(0, sd=-1)", "an sd that is not positive"),
        ("normal(0, 1, zero=0.1)", "zero= is for a family of positive numbers"),
        ("normal(x*x, 1)", "not a sum of literal terms"),
        ("normal(x, [1, 2])", "size does not fit"),
        ("y: normal(x[-1], 1)", "only a mean looks back, at its own steps"),
        ("y: normal(x, 1), x: normal(0, 1)", "'x' both emitted and as an input"),
        ("y: normal([0, 0], [1, 1])", "a channel is one column"),
        ("y: poisson(1), y: poisson(2)", "same channels"),
        ("y: poisson(1) b -> z: poisson(2)", "same channels"),
        ("y: poisson(1) b -> poisson(2)", "same kind of thing"),
        ("mix(1: normal(0, 1), 1: poisson(1))", "same kind of thing"),
        ("mix(0: normal(0, 1))", "weight is a number above 0"),
        ("mix(normal(0, 1))", "a weight and a family"),
        ("mix()", "no components"),
        ("mix(1: exponential(1, zero=0.1))", "one share of zeros"),
        ("binomial(2*n, 0.5)", "not a number or one column"),
        ("binomial(2.5, 0.5)", "not a count"),
        ("vonmises(0.5*value[-1], 1)", "an angle"),
    ],
)
def test_declarations(emission, words):
    with refused(words) as error:
        declared(emission)
    assert error.value.span is not None


def test_a_declared_shared_parameter_must_be_one():
    with refused("a shared variance that differs"):
        declared("normal(0, 1) b -> normal(0, 2)", "with shared=[variance]")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"emit": "symbols", "lags": 1}, 'lags= does not apply to emit="symbols"'),
        ({"emit": "symbols", "components": 2}, "components= does not apply"),
        ({"emit": "vonmises", "lags": 1}, "lags= does not apply"),
        ({"emit": "gamma", "trials": 3}, "trials= does not apply"),
        ({"emit": "gamma", "shrink": 0.5}, "shrink= does not apply"),
        ({"emit": "normal", "lags": 1, "covariance": "full"}, "covariance= does not apply"),
        ({"emit": {"k": "symbols"}, "regress": "y"}, "regress= does not apply"),
        ({"emit": {"y": "gamma"}, "regress": "y"}, "both emitted and an input"),
        ({"emit": {"y": "gamma"}, "lags": {"z": 1}}, "'z', which is not a channel"),
        ({"emit": {"y": "gama"}}, "emit of 'y' must be"),
        ({"emit": {"y": "gamma"}, "shared": "df"}, "shared cannot hold 'df'"),
        ({"emit": {"y": "gamma"}, "lags": 4}, "no data to learn from"),
        ({"emit": "gamma"}, "column 'k' has"),
    ],
)
def test_settings(settings, words):
    with refused(words):
        mmm.hmm(2, **settings).fit(TABLE)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda model: model.sample(3), "the model depends on 'x'"),
        (lambda model: model.sample(3, inputs={"x": [1, 2]}), "2 rows for 3 steps"),
        (lambda model: model.sample(2, inputs=[1, None]), "'x' is missing at step 2 of inputs"),
        (lambda model: model.sample(2, pin={"y": [1]}), "pin= does not apply"),
        (lambda model: model.sample(2000, inputs=1, seed=1), "too large to hold"),
        (lambda model: model.next(inputs=1), "1 step before it, which is unknown"),
        (lambda model: model.next({"y": 1, "x": 1}, inputs=[1, 2]), "one row"),
        (lambda model: model.fit(TABLE | {"x": [1] * 4}, fixed="z"), "fixed cannot hold 'z'"),
    ],
)
def test_asking_a_model_with_terms(call, words):
    with refused(words):
        call(declared("y: normal(x + 2*y[-1], 1)"))


def test_inputs_that_would_be_ignored():
    for model in (declared("poisson(1)"), declared("y: poisson(1)"), mmm.parse("[a] :{a=1}")):
        for call in (model.next, model.stream, partial(model.sample, 2)):
            with refused("inputs= does not apply"):
                call(inputs={"x": 1})
