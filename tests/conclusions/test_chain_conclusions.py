"""Noise and planted truths, put through the default settings of the observed models."""

import csv
import itertools

import numpy as np
import pytest

import mmmlang as mmm

FUNNEL = """chain funnel with final=[buy, quit] {
  [ad mail shop buy quit]
  :{ad=3|mail=1}
  ad:{mail=2|shop=1|quit=2}  mail:{ad=1|shop=2|quit=1}  shop:{mail=1|buy=2|quit=1}
}"""
BLANKS = [mmm.chain(), mmm.chain(2), mmm.mixed(2)]


def noise(seed, *shape):
    return np.random.default_rng(seed).integers(0, 4, shape)


@pytest.mark.parametrize("blank", BLANKS)
def test_noise_has_no_final_symbol_and_nothing_to_predict(blank):
    model = blank.fit(noise(1, 200, 30).tolist())
    assert model.final == []
    assert list(model.stationary().values()) == pytest.approx([0.25] * 4, abs=0.02)
    assert model.entropy(noise(2, 3000)) == pytest.approx(2, abs=0.02)


@pytest.mark.parametrize("blank", BLANKS)
def test_a_planted_funnel_is_recovered_from_journeys_that_are_cut_short(blank):
    truth = mmm.parse(FUNNEL)
    model = blank.fit(truth.sample(5, count=3000, seed=1))
    assert model.final == ["buy", "quit"]
    assert model.next() == pytest.approx(truth.next(), abs=0.03)
    found, planted = model.reach("buy"), truth.reach("buy")
    assert found.probability == pytest.approx(planted.probability, abs=0.03)
    assert found.steps == pytest.approx(planted.steps, rel=0.1)


def test_a_planted_lag_gets_the_weight():
    truth = mmm.parse("mixed m { [a b c] lag 3 = 1 { a:{b=9|a=1} b:{c=9|b=1} c:{a=9|c=1} } }")
    assert mmm.mixed(4).fit(truth.sample(4000, seed=1)).weights[2] > 0.85


def test_a_part_that_echoes_another_follows_it():
    lead, other = noise(1, 2, 3001)
    model = mmm.factorial().fit({"lead": lead[1:], "echo": lead[:-1], "other": other[1:]})
    assert model.weights["echo"]["lead"] > 0.99
    after = model.next({"lead": [0], "echo": [1], "other": [2]})
    assert list(after["other"].values()) == pytest.approx([0.25] * 4, abs=0.06)
    assert not any(model.final.values())


@pytest.mark.parametrize("skip", [0, 1])
def test_a_part_that_never_changes_stays(skip):
    people = [{"sex": ["fm"[i % 2]] * 10, "job": job} for i, job in enumerate(noise(1, 20, 10))]
    for person in mmm.factorial().fit(people, skip=skip).sample(30, count=20, seed=1):
        assert len(set(person["sex"])) == 1


def test_the_last_note_of_one_tune_does_not_stop_its_samples():
    tune = ["c", "d", "e", "d", "c", "e", "d", "high", "high"]
    assert mmm.chain().fit(tune).sample(40, count=3, seed=1).shape == (3, 40)


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_transplant_patients_stay_dead(shared_data):
    visits = itertools.groupby(rows_of(shared_data / "studies/cav.csv"), lambda row: row["PTNUM"])
    patients = [[int(row["state"]) for row in rows] for _, rows in visits]
    for blank in BLANKS:
        assert blank.fit(patients).next([1] + [None] * 9)[4] == pytest.approx(0.745, abs=0.012)


def test_real_journeys_convert_as_often_as_they_did(shared_data):
    journeys = [
        [*row["path"].split(" > "), outcome]
        for row in rows_of(shared_data / "studies/pathdata.csv")
        for outcome in ("total_conversions", "total_null")
        for _ in range(int(row[outcome]))
    ]
    for order in (1, 2):
        arrival = mmm.chain(order).fit(journeys).reach("total_conversions")
        assert arrival.probability == pytest.approx(0.223845, abs=1e-6)
