"""Classifiers reach the right label under the defaults."""

import math

import numpy as np
import pytest
from scipy import stats

import mmmlang as mmm

FAIR, BENT = mmm.parse("[h t] :{h=5|t=5}"), mmm.parse("[h t] :{h=6|t=4}")
TOSSES = [*FAIR.sample(10, count=950, seed=1), *BENT.sample(10, count=50, seed=2)]
LABELS = ["ok"] * 950 + ["bad"] * 50


@pytest.mark.parametrize("model", [mmm.chain(order=0), mmm.mixed(1), mmm.hmm(1)], ids=repr)
def test_a_rare_class_needs_more_evidence(model):
    fitted = mmm.classify(model).fit(TOSSES, labels=LABELS, seed=1)
    assert fitted.shares == {"bad": 0.05, "ok": 0.95}
    assert fitted.evaluate(TOSSES, LABELS).accuracy > 0.94
    even = mmm.classify(model).fit(TOSSES, labels=LABELS, seed=1, prior="equal")
    assert even.shares == {"bad": 0.5, "ok": 0.5}
    assert even.evaluate(TOSSES, LABELS).accuracy < 0.8


def test_the_answer_is_bayes_rule(tmp_path):
    model = mmm.parse(
        """classifier coins with shares=[9, 1] {
          fair -> chain a { [h t] :{h=1|t=1} }
          bent -> chain b { [h t] :{h=3|t=1} }
        }"""
    )
    model.save(tmp_path / "m.npz")
    for same in (model, mmm.parse(str(model)), mmm.load(tmp_path / "m.npz")):
        for heads in range(13):
            odds = stats.binom.pmf(heads, 12, 0.75) / (9 * stats.binom.pmf(heads, 12, 0.5))
            row = same.predict("h" * heads + "t" * (12 - heads), scores=True)
            assert row.bent - row.fair == pytest.approx(math.log(odds))
            assert row.label == ("bent" if odds > 1 else "fair")


def test_a_folder_gives_the_shares_of_its_sequences(tmp_path):
    for label, lines in (("ok", 9), ("bad", 3)):
        mmm.write([["h", "t"]] * lines, tmp_path / label / "tosses.txt")
    assert mmm.classify(mmm.chain()).fit(tmp_path).shares == {"bad": 0.25, "ok": 0.75}


def test_classes_of_measurements_need_no_emit():
    rng = np.random.default_rng(0)
    traces = [rng.normal(level, 1, 30).tolist() for level in [0, 2] * 20]
    labels = ["low", "high"] * 20
    model = mmm.classify(mmm.hmm(1)).fit(traces[:20], labels=labels[:20], seed=1)
    assert model.evaluate(traces[20:], labels[20:]).accuracy == 1


@pytest.mark.parametrize("shares", ["[1]", "[1, 0]", '[1, "a"]', "2"])
def test_bad_shares(shares):
    classes = "a -> chain a { [h] :{h=1} }  b -> chain b { [h] :{h=1} }"
    with pytest.raises(mmm.MmmError, match="share") as caught:
        mmm.parse(f"classifier c with shares={shares} {{ {classes} }}")
    assert caught.value.column
