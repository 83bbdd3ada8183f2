"""Chains in continuous time, against scipy's matrix exponential and published fits."""

import math
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rates_panel import panel
from scipy.linalg import expm

import mmmlang as mmm
from mmmlang.models.reports.likelihood import Study, likelihood_of

GRAFT = """rates graft with state="grade", time="years", exact=[dead] {
  well{1} mild{2} severe{3} dead{4}
  well:{mild=0.128 | dead=0.043*exp(0.12*sex)}
  mild:{well=0.225 | severe=0.343 | dead=0.04}
  severe:{mild=0.131 | dead=0.306}
}"""
graft = mmm.parse(GRAFT)
SWITCH = "rates switch { [on off] on:{off=%s} off:{on=%s} }"


def matrix(sex=0):
    q = np.zeros((4, 4))
    q[0, 1], q[0, 3], q[2, 1], q[2, 3] = 0.128, 0.043 * math.exp(0.12 * sex), 0.131, 0.306
    q[1, [0, 2, 3]] = 0.225, 0.343, 0.04
    return q - np.diag(q.sum(axis=1))


@given(
    st.lists(
        st.tuples(st.floats(0.001, 200), st.integers(1, 3), st.integers(-2, 2)),
        min_size=1,
        max_size=5,
    ),
    st.booleans(),
)
def test_scores_are_those_of_the_matrix_exponential(looks, dies):
    gaps, states, sexes = map(list, zip(*looks, strict=True))
    states, times = [*states, 4 if dies else 2], np.cumsum([0, *gaps])
    expected = 0.0
    for (a, b), gap, sex in zip(pairwise(states), np.diff(times), sexes, strict=True):
        chances = expm(matrix(sex) * gap)[a - 1]
        expected += math.log(chances[:3] @ matrix(sex)[:3, 3] if b == 4 else chances[b - 1])
    data = {"years": times, "grade": states, "sex": [*sexes, None]}
    assert graft.score(data) == pytest.approx(expected, abs=1e-7)


def test_a_missed_look_is_summed_over_with_its_own_inputs():
    def score(*states):
        return graft.score({"years": [0, 1, 2.5, 3, 5], "grade": states, "sex": [0, 9, -4, -4, 0]})

    alive = (1, 2, 3)
    ways = [score(1, a, b, c, 4) for a in alive for b in alive for c in alive]
    assert score(1, None, None, None, 4) == pytest.approx(np.logaddexp.reduce(ways))
    assert score(None, 1, 2, None, None) == pytest.approx(math.log(expm(matrix(9) * 1.5)[0, 1]))


def test_tiny_chances_keep_their_digits_and_equal_rates_need_no_care():
    line = mmm.parse("rates line { [a b c d] a:{b=2} b:{c=2} c:{d=2} }")
    for time in (1e-9, 1.0, 30.0, 5000.0):
        exact = 2 * math.log(2 * time) - math.log(2) - 2 * time
        assert line.score({"time": [0, time], "state": ["a", "c"]}) == pytest.approx(
            exact, rel=1e-9
        )
    assert line.score({"time": [0, 1], "state": ["b", "a"]}) == -math.inf


@pytest.mark.parametrize("stretch", [1, 300])
def test_the_gradient_is_that_of_the_scores(stretch):
    subjects = [
        {"years": np.array([0, 1, 2.5, 3]) * stretch, "grade": grades, "sex": [0, 2, -1, 0]}
        for grades in ([1, None, 3, 4], [2, 1, 1, 4], [3, None, None, 1])
    ]
    likelihood, weights = likelihood_of(graft, Study(subjects)), np.array([1, 2, 0.5])
    values = likelihood.values
    slopes = [
        weights @ (likelihood.scores(values + step) - likelihood.scores(values - step)) / 2e-6
        for step in np.eye(len(values)) * 1e-6
    ]
    assert likelihood.gradient(values, weights) == pytest.approx(slopes, rel=1e-5, abs=1e-5)


def test_looking_ahead():
    assert list(graft.next([1], time=10).values()) == pytest.approx(expm(matrix() * 10)[0])
    ahead = graft.next({"grade": 2, "sex": 3}, time=2)
    assert list(ahead.values()) == pytest.approx(expm(matrix(3) * 2)[1])
    assert graft.next([2], time=2, inputs={"sex": 3}) == ahead
    assert graft.next([3]) == pytest.approx({1: 0, 2: 0.131 / 0.437, 3: 0, 4: 0.306 / 0.437})
    switch = mmm.parse(SWITCH % (3, 1))
    assert switch.next("on", time=1e200) == pytest.approx({"on": 0.25, "off": 0.75})
    assert switch.stationary() == pytest.approx({"on": 0.25, "off": 0.75})
    assert graft.stationary()[4] == 1


def test_reaching_takes_a_mean_time():
    times = np.linalg.solve(-matrix()[:3, :3], np.ones(3))
    for state in (1, 2, 3):
        arrival = graft.reach(4, after=[state])
        assert (arrival.probability, arrival.time) == pytest.approx((1, times[state - 1]))
    direct = graft.reach(4, avoid=[2])
    assert (direct.probability, direct.time) == pytest.approx((0.043 / 0.171, 1 / 0.171))
    assert graft.reach(1, after=[4]).probability == 0 == graft.reach(2, after=[2]).time


def test_samples_are_moves_with_their_times_and_give_the_rates_back():
    lives = graft.sample(1000, count=4000, seed=1)
    assert {life[-1] for life in lives.grade} == {4} and {life[0] for life in lives.grade} == {1}
    assert np.mean([life[-1] for life in lives.years]) == pytest.approx(graft.reach(4).time, 0.05)
    fitted = mmm.rates(state="grade", time="years", exact=True).fit(lives)
    assert np.asarray(fitted.rates) == pytest.approx(matrix(), rel=0.15)
    with pytest.raises(mmm.MmmError, match="as if each move were seen"):
        graft.fit(lives)
    long = mmm.parse(SWITCH % (3, 1)).sample(40_001, seed=1, after={"state": "off", "time": 7})
    assert long.state[:3] == ["on", "off", "on"] and long.time[0] > 7
    assert long.time[-1] == pytest.approx(20_000 * (1 + 1 / 3), rel=0.03)


def test_moves_that_are_all_seen_have_counts_over_times_as_rates():
    data = {"time": [0, 2, 3, 4000, 4001], "state": list("abaab")}
    fitted = mmm.rates(exact=True).fit(data)
    assert np.asarray(fitted.rates)[[0, 1], [1, 0]] == pytest.approx([2 / 4000, 1], rel=1e-3)


@pytest.mark.parametrize(
    ("shift", "scale", "unit"), [(2000, 1, 1), (1e9, 1e4, 1e7), (0, 1e-9, 1e-6)]
)
def test_units_make_no_difference(shift, scale, unit):
    table = panel(0)
    moved = table + {"x": table.x * scale + shift, "time": table.time * unit}
    model = mmm.rates(inputs=["x"])
    plain, other = (model.fit(mmm.group(t, "id")) for t in (table, moved))
    score = plain.score(mmm.group(table, "id"))
    assert mmm.parse(str(other)).score(mmm.group(moved, "id")) == pytest.approx(score, abs=1e-4)
    assert mmm.parse(repr(other)).score(mmm.group(moved, "id")) == pytest.approx(score, abs=0.05)
    assert other.next([0], time=unit)[1] == pytest.approx(plain.next([0], time=1)[1], abs=0.01)
    declared = mmm.parse("rates r { [0 1] 0:{1=exp(0*x)} 1:{0=exp(0*x)} }")
    assert declared.fit(mmm.group(moved, "id")).score(mmm.group(moved, "id")) == pytest.approx(
        score
    )


def test_compare_finds_a_planted_effect_and_no_other():
    models = [mmm.rates(), mmm.rates(inputs=["x"])]
    for effect, inputs in [(0.5, ["x"]), (0, [])]:
        assert mmm.compare(models, mmm.group(panel(1, effect=effect), "id")).best.inputs == inputs


def test_learned_moves_are_as_good_as_all_moves_and_leave_out_needless_ones():
    """b -> a is never seen, and a -> c is not needed."""
    subjects = [
        {"time": [0, 1], "state": list(pair)} for pair in ["aa"] * 9 + ["ab", "bc"] * 3 + ["bb"]
    ]
    fitted = mmm.rates().fit(subjects)
    everything = mmm.parse("rates r { [a b c] a:{b=1|c=1} b:{a=1|c=1} }").fit(subjects)
    assert fitted.score(subjects) == pytest.approx(everything.score(subjects), abs=1e-4)
    assert "a:{b=" in str(fitted) and "c=" not in str(fitted).split("a:{")[1].split("}")[0]
    assert fitted.parameters == everything.parameters == 4


def test_text_inputs_and_dates():
    days = ["2024-01-01", "2024-01-11", "2024-03-01", "2024-03-03"]
    table = mmm.table(id=[1, 1, 2, 2], time=days, state=list("abab"), arm=["new"] * 2 + ["old"] * 2)
    fitted = mmm.rates(inputs="arm", exact=["b"]).fit(mmm.group(table, ["id", "arm"]))
    assert mmm.parse(str(fitted)) == fitted
    for arm, time in [("new", 10), ("old", 2)]:
        assert fitted.reach("b", after={"arm": arm}).time == pytest.approx(time, rel=1e-3)


def test_it_is_saved_and_read_whole(tmp_path):
    fitted = mmm.rates(inputs=["x"]).fit(mmm.group(panel(2, 40) + {"x": panel(2, 40).x + 50}, "id"))
    for model in (graft, fitted):
        for name in ("x.mmm", "x.npz"):
            mmm.save(model, tmp_path / name)
            assert mmm.load(tmp_path / name) == model
    for name in ("rates-0.2.mmm", "rates-0.2.npz"):
        assert mmm.load(Path(__file__).parents[2] / "fixtures" / name) == graft


def test_pictures(tmp_path):
    (axes,) = graft.plot(tmp_path / "x.png").axes
    assert {"0.128", "0.043", "dead"} <= {text.get_text() for text in axes.texts}
    lives = graft.sample(50, count=20, seed=1)
    assert graft.plot(tmp_path / "x.png", data=lives).axes[1].get_xlabel().startswith("years")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("rates r { [a b] a:{a=1|b=1} }", "no rate from 'a' to itself"),
        ("rates r { [a b] a:b:{a=1} }", "the key of a rate is one state"),
        ("rates r { [a b] :{a=1} }", "has no moves"),
        ("rates r with exact=[c] { [a b] a:{b=1} }", "no state named 'c'"),
        ("rates r with time=3 { [a b] a:{b=1} }", "name of a column"),
        ("rates r with usual={x: 1} { [a b] a:{b=1} }", "no rate depends on"),
        ("m.score({time: [1, 0], state: [1, 2]})", "goes back in time at step 2"),
        ("m.score({time: [0, none], state: [1, 2]})", "'time' is empty at step 2"),
        ("m.score({time: [0, 1], state: [1, 7]})", "no state 7"),
        ("m.score({day: [0, 1], state: [1, 2]})", "no column 'time'"),
        ("m.score([1, 2])", "a table for each subject"),
        ("m.fit({time: [0, 1], state: [2, 1]})", "no way from 2 to 1"),
        ("m.fit({time: [0, 0], state: [1, 2]})", "in no time at step 2"),
        ("m.fit({time: [0], state: [1]})", "no data"),
        ("m.fit({time: [0, 1], state: [1, 1]})", "ever changes state"),
        ("m.next({stat: 1})", "does not read"),
        ("m.next([1], inputs={x: 1})", "no rate depends on the input"),
        ("m.sample(2, pin={0: 1})", "pin= and where= do not apply"),
        ("fit(rates(exact=true), {time: [0, 0], state: [1, 2]})", "no time passes"),
        ("m.next([1], time=-1)", "0 or more"),
        ('next(parse("[a] :{a=1}"), time=1)', "time= does not apply"),
        ('fit(rates(inputs="x"), {time: [0, 1], state: [1, 2], x: [none, 1]})', "'x' is empty"),
        ('fit(rates(inputs="x"), {time: [0, 1], state: [1, 2], x: [3, 3]})', "never changes"),
        ("fit(rates(), {time: range(300), state: range(300)})", "limit of 200 states"),
    ],
)
def test_mistakes(source, message):
    with pytest.raises(mmm.MmmError, match=message):
        mmm.run("rates m { [1 2] 1:{2=1} }\n" + source.replace("m.", "m |> "))


def test_heart_transplants_as_msm_fits_them(shared_data):
    patients = mmm.group(mmm.read(shared_data / "studies" / "cav.csv"), "PTNUM")

    def fitted(exact, rate):
        moves = "1:{2=R|4=R} 2:{1=R|3=R|4=R} 3:{2=R|4=R}".replace("R", rate)
        source = f'rates cav with time="years", exact={exact} {{ [1 2 3 4] {moves} }}'
        return mmm.parse(source).fit(patients)

    models = fitted([], "0.1"), fitted([4], "0.1"), fitted([4], "0.1*exp(0*sex)")
    deviances = [-2 * model.score(patients) for model in models]
    assert deviances == pytest.approx([3986.087, 3968.798, 3954.777], abs=1e-3)
    assert models[1].rates[0, 1] == pytest.approx(0.1279, abs=1e-4)
    assert models[1].next([1], time=10)[4] == pytest.approx(0.5052, abs=1e-4)
    assert [model.parameters for model in models] == [7, 7, 14]
