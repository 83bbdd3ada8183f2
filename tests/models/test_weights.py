"""A sequence of weight n counts as n copies of it, in every kind of model."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mmmlang as mmm

RNG = np.random.default_rng(0)
WEIGHTS = [3, 1, 0, 2, 5, 1]
WORDS = [[*RNG.choice(list("abc"), 12, p=[0.6, 0.3, 0.1]).tolist()] for _ in WEIGHTS]
NUMBERS = [(RNG.normal(size=n) + RNG.choice([0, 4], n)).tolist() for n in range(20, 26)]
PARTS = [{"x": word, "y": word[::-1]} for word in WORDS]
VISITS = [{"time": RNG.random(12).cumsum(), "state": [s == "a" for s in word]} for word in WORDS]
SYMBOLS = "hmm h { [a b c] x:{x=3|y=1} y:{x=1|y=2} x -> {a=5|b=1|c=1} y -> {a=1|b=2|c=2} }"
NORMAL = "hmm h { x:{x=3|y=1} y:{x=1|y=2} x -> normal(0, 1) y -> normal(3, 1) }"
STEPS = {"iterations": 5, "tolerance": 0}
COUPLED = mmm.factorial(states=2).fit(PARTS, seed=1, iterations=3, restarts=1)


def copies(sequences, weights=WEIGHTS):
    return [own for own, weight in zip(sequences, weights, strict=True) for _ in range(weight)]


@given(
    st.lists(
        st.tuples(st.text("ab", max_size=5), st.sampled_from("ayz"), st.integers(0, 3)), min_size=1
    ),
    st.integers(0, 3),
    st.sampled_from([None, "."]),
)
def test_a_chain_has_the_counts_of_the_copies(rows, order, end):
    sequences, weights = [[*word, last] for word, last, _ in rows], [row[2] for row in rows]
    sequences, weights = [*sequences, list("abab")], [*weights, 2]
    model, symbols = mmm.chain(order, end), list("abyz")
    fitted = model.fit(sequences, weights=weights, symbols=symbols)
    assert fitted == model.fit(copies(sequences, weights), symbols=symbols)
    assert fitted.fit(sequences, weights=weights) == fitted.fit(copies(sequences, weights))


@pytest.mark.parametrize(
    ("model", "data", "options"),
    [
        (mmm.mixed(2), WORDS, STEPS),
        (mmm.mixed(2, end="."), WORDS, STEPS),
        (mmm.mixed(2).fit(WORDS, smooth=1), WORDS, STEPS),
        (mmm.factorial(), PARTS, STEPS),
        (mmm.parse(SYMBOLS), WORDS, STEPS),
        (mmm.parse(SYMBOLS), WORDS, {**STEPS, "method": "viterbi"}),
        (mmm.parse(NORMAL), NUMBERS, {**STEPS, "smooth": 0}),
        (mmm.hmm(2), NUMBERS, {"seed": 1, "smooth": 0}),
        (COUPLED, PARTS, STEPS),
        (COUPLED, PARTS, {**STEPS, "method": "viterbi"}),
        (mmm.rates(), VISITS, {}),
        (mmm.chain().cluster(2), WORDS, {"seed": 1}),
    ],
)
def test_other_kinds_fit_as_they_do_to_copies(model, data, options):
    weighted, copied = (
        model.fit(data, weights=WEIGHTS, **options),
        model.fit(copies(data), **options),
    )
    assert weighted.score(data, weights=WEIGHTS) == pytest.approx(
        copied.score(copies(data)), abs=1e-3
    )
    assert weighted.score(data, weights=WEIGHTS) != pytest.approx(
        model.fit(data, **options).score(copies(data)), abs=0.01
    )


def test_a_classifier_shares_them_among_its_classes():
    labels, model = list("pqpqpq"), mmm.classify(mmm.chain())
    fitted = model.fit(WORDS, labels=labels, weights=WEIGHTS)
    assert fitted == model.fit(copies(WORDS), labels=copies(labels))
    assert fitted.shares == pytest.approx({"p": 8 / 12, "q": 4 / 12})


def test_compare_has_the_figures_of_the_copies():
    models = [mmm.chain(0), mmm.chain(1), mmm.mixed(2), mmm.parse(SYMBOLS)]
    weighted, copied = (
        mmm.compare(models, WORDS, weights=WEIGHTS),
        mmm.compare(models, copies(WORDS)),
    )
    for column in ("log_likelihood", "bic", "evidence"):
        assert list(weighted[column]) == pytest.approx(list(copied[column]), abs=1e-3)
    once, twice = (mmm.compare(models[:1], WORDS, weights=[w] * 6, folds=3) for w in (100, 200))
    assert twice.held_out[0] == pytest.approx(2 * once.held_out[0], rel=1e-3)


def test_a_folder_and_a_long_table(tmp_path):
    for number, word in enumerate(WORDS):
        (tmp_path / f"{number}.csv").write_text("\n".join(["step", *word]))
    expected = mmm.chain().fit(WORDS, weights=WEIGHTS)
    assert mmm.chain().fit(mmm.read(tmp_path), weights=WEIGHTS) == expected
    rows = mmm.table(id=np.arange(72) // 12, step=sum(WORDS, []), weight=np.repeat(WEIGHTS, 12))  # noqa: RUF017
    people = mmm.group(rows, "id")
    assert mmm.chain().fit(people.step, weights=people.weight) == expected


def test_an_impossible_sequence_of_no_weight_does_no_harm():
    model, data = mmm.parse("[a b] :{a=1} a:{a=1|b=1} b:{a=1}"), [list("ab"), list("bb")]
    assert model.score(data, weights=[2, 0]) == pytest.approx(2 * np.log(0.5))
    assert model.fit(data, weights=[2, 0]).next("a")["b"] == 1


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1], "weights has 1 number, but data has 2 sequences"),
        ([1, 1, 1], "weights has 3 numbers"),
        ([1, -1], "for sequence 2"),
        ([1, None], "for sequence 2"),
        ([1, "x"], "must be a number"),
        ([0, 0], "every weight is 0"),
        (2, "must be a list"),
    ],
)
def test_bad_weights(weights, message):
    for model in (mmm.chain(), mmm.mixed(2), mmm.hmm(2)):
        with pytest.raises(mmm.MmmError, match=message):
            model.fit(WORDS[:2], weights=weights)


def test_attribution_is_exact(shared_data):
    script = (Path(__file__).parents[2] / "examples/studies/attribution.mmm").read_text()
    found = mmm.run(script, path=str(shared_data / "studies/pathdata.csv"))
    assert found["bought"] == pytest.approx(0.223845, abs=1e-6)
    effects = [found["removal"][channel] for channel in ("alpha", "iota", "eta")]
    assert effects == pytest.approx([0.558399, 0.405835, 0.349026], abs=1e-6)


@pytest.mark.parametrize("settings", [{"start": "stationary"}, {"stay": "poisson"}, {"order": 2}])
def test_every_kind_of_transition(settings):
    model = mmm.hmm(2, **settings).fit(NUMBERS, seed=1, iterations=3, restarts=1)
    weighted = model.fit(NUMBERS, weights=WEIGHTS, smooth=0, **STEPS)
    copied = model.fit(copies(NUMBERS), smooth=0, **STEPS)
    assert weighted.score(NUMBERS) == pytest.approx(copied.score(NUMBERS), abs=1e-3)
