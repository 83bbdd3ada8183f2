"""A value that was never seen counts as the unknown symbol, which behaves as the rarest did."""

import math
from pathlib import Path

import numpy as np
import pytest

import mmmlang as mmm

WORDS = ["the", "cat", "the", "dog", "the", "cat", "the", "owl"]


def test_a_chain_by_hand():
    model = mmm.chain(unknown="?").fit(WORDS)
    assert model.next(["the"]) == pytest.approx(
        {"cat": 2 / 6, "dog": 1 / 6, "owl": 1 / 6, "the": 0, "?": 2 / 6}
    )
    assert model.score(["the", "yak"], skip=1) == pytest.approx(math.log(2 / 6))
    assert model == mmm.chain().fit(WORDS, unknown="?") != mmm.chain().fit(WORDS)


def test_a_real_question_mark_stays_itself_and_a_stand_in_is_used():
    asked = mmm.chain(order=0, unknown="?").fit([*WORDS, "?"])
    assert (asked.next()["?"], asked.next()["??"]) == pytest.approx((1 / 12, 3 / 12))
    replaced = mmm.chain(order=0, unknown="?").fit([*WORDS, "?", "?", "?"])
    assert replaced.next()["?"] == pytest.approx(5 / 13)


def test_where_every_value_recurs_a_new_one_is_rare():
    model = mmm.chain(order=0, unknown="?").fit("ab" * 49 + "b")
    assert model.next()["?"] == pytest.approx(1 / 100)


@pytest.mark.parametrize("blank", [mmm.chain(2), mmm.mixed(2), mmm.hmm(2)], ids=repr)
def test_it_is_printed_saved_and_kept_by_a_refit(blank, tmp_path):
    model = blank.fit(WORDS, unknown="?", smooth=0.1, seed=1)
    model.save(tmp_path / "m.npz")
    for same in (mmm.parse(str(model)), mmm.load(tmp_path / "m.npz")):
        assert same == model
        assert same.score(["the", "yak", None]) == model.score(["the", "?", None]) > -math.inf
    assert model.fit(WORDS, seed=1).score(["the", "yak"]) > -6


def test_channels_and_classifiers():
    table = {"word": WORDS, "size": np.arange(8.0)}
    blank = mmm.hmm(1, {"size": "normal", "word": "symbols"}, unknown="?")
    model = mmm.parse(str(blank.fit(table, smooth=0)))
    new, known = (model.score({"word": [word], "size": [3]}) for word in ("yak", "the"))
    assert math.exp(new - known) == pytest.approx(2 / 4)
    styles = mmm.classify(mmm.chain(unknown="?")).fit(["ababab", "aabbaxb"], labels=[1, 2])
    assert styles.predict("aabbaz") == 2


def test_what_has_no_meaning_is_refused():
    with pytest.raises(mmm.MmmError, match="only numbers"):
        mmm.hmm(1, "poisson", unknown=0).fit([1, 2])
    with pytest.raises(mmm.MmmError, match="end symbol"):
        mmm.chain(end=".", unknown=".").fit("ab")
    with pytest.raises(mmm.MmmError, match="no symbol has the value"):
        mmm.parse('chain c with unknown="?" { [a] :{a=1} }')


@pytest.mark.parametrize("suffix", [".mmm", ".npz"])
def test_a_saved_one(suffix):
    model = mmm.load(Path(__file__).parents[1] / f"fixtures/unknown-0.2{suffix}")
    assert model.score(["the", "yak"], skip=1) == pytest.approx(math.log(2 / 6))


def test_tagging_english(shared_data):
    script = (Path(__file__).parents[2] / "examples/studies/tagger.mmm").read_text("utf-8")
    train, test = (str(shared_data / f"text/ewt_{part}.tsv") for part in ("dev", "test"))
    assert mmm.run(script, train=train, test=test)["report"].accuracy >= 0.86
