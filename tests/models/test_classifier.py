"""Classifiers. tests/test_coherence.py fits one with every kind of model."""

import math

import pytest

import mmmlang as mmm

COINS = mmm.parse("""classifier coins {
  heady -> chain a { [h t e] :{h=3|t=1} }
  taily -> chain b { [h t e] :{h=1|t=3} }
}""")


def test_ties_and_impossible_items_get_no_label_and_count_as_wrong():
    data, truth = ["hht", "ht", "he", "tt", "hh"], ["heady"] * 3 + ["taily"] * 2
    assert COINS.predict(data) == ["heady", None, None, "taily", "heady"]
    report = COINS.evaluate(data, truth)
    assert (report.accuracy, report.undecided) == (0.4, 2)
    assert report.confusion.tolist() == [[1, 0], [1, 1]]
    assert COINS.predict("hh", scores=True) == {
        "label": "heady",
        "heady": pytest.approx(math.log(9 / 16)),
        "taily": pytest.approx(math.log(1 / 16)),
    }


@pytest.mark.parametrize("model", [mmm.chain(), mmm.hmm(), mmm.mixed()], ids=str)
def test_classes_share_one_alphabet_and_are_smoothed(model):
    data, labels = ["abababab", "cdcdcdcd"], [1, 2]
    fitted = mmm.classify(model).fit(data, labels=labels, seed=1)
    assert [each.symbols for each in fitted.models.values()] == [list("abcd")] * 2
    assert fitted.predict(["ababc", "cdcda"]) == [1, 2]
    unsmoothed = mmm.classify(model).fit(data, labels=labels, seed=1, smooth=0)
    assert unsmoothed.predict("ababc") is None


def test_known_states_follow_their_sequences():
    fitted = mmm.classify(mmm.hmm()).fit(
        ["aabb", "bbaa", "ab"], labels=[1, 2, 1], states=["xxyy", "xxyy", "xy"], smooth=0
    )
    assert fitted.models[1].emissions.tolist() == [[1, 0], [0, 1]]
    assert fitted.models[2].emissions.tolist() == [[0, 1], [1, 0]]


def test_groups_of_a_data_frame():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"id": [1, 1, 1, 2, 2, 2], "v": [0, 1, 0.5, 8, 9, 7]})
    frame["kind"] = ["low"] * 3 + ["high"] * 3
    groups = frame.groupby("id")
    fitted = mmm.classify(mmm.hmm(1, "normal")).fit(groups.v, labels=groups.kind.first())
    assert fitted.evaluate(groups.v, groups.kind.first()).accuracy == 1
    assert fitted.predict(pd.Series([7.5, None])) == "high"


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ('classify(hmm()) |> fit(["ab", "ba"])', "needs labels="),
        ('classify(hmm()) |> fit(["ab", "ba"], labels=[1])', "each of 2 sequences, not 1 label"),
        ('classify(hmm()) |> fit(["ab", "ba"], labels=[1, none])', "sequence 2 has no label"),
        ('classify(hmm()) |> fit(["ab", ""], labels=[1, 2])', "no data to learn from, in class 2"),
        ('classify(hmm()) |> predict("ab")', "has none yet"),
        ('hmm() |> fit("ab", labels=[1])', "labels= does not apply"),
        ('evaluate(coins, ["h"], ["edgy"])', "no label 'edgy'"),
        ("classifier c { a -> poisson(1) }", "each class needs"),
    ],
)
def test_mistakes(code, cause):
    with pytest.raises(mmm.MmmError, match=cause):
        mmm.run(code, coins=COINS)


def test_parts_with_joint_values_and_gaps():
    pieces = [{"voice": [(pitch, 1), None, (pitch, 1), (pitch, 1)]} for pitch in (60, 72)]
    model = mmm.classify(mmm.factorial()).fit(pieces, labels=["low", "high"])
    assert model.predict(pieces) == ["low", "high"]
