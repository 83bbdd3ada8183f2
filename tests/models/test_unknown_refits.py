"""`unknown=` outlasts a second fit, and follows `weights=`."""

import pytest

import mmmlang as mmm

TEXTS = [list(text) for text in ("abaxab", "aayaba", "bbazbb", "babbwb")]
NEW = [["a", "never seen"]]


@pytest.mark.parametrize("kind", [mmm.chain(0, unknown="?"), mmm.hmm(1, unknown="?")], ids=repr)
def test_weights_count_as_copies(kind):
    weighed = mmm.fit(kind, TEXTS, weights=[2, 1, 3, 1], smooth=0)
    copied = mmm.fit(kind, [TEXTS[at] for at in (0, 0, 1, 2, 2, 2, 3)], smooth=0)
    assert mmm.score(weighed, NEW) == pytest.approx(mmm.score(copied, NEW))


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (mmm.cluster(mmm.chain(0, unknown="?"), 2), {"seed": 1}),
        (mmm.classify(mmm.chain(0, unknown="?")), {"labels": [0, 0, 1, 1]}),
    ],
    ids=["cluster", "classify"],
)
def test_classes_keep_it_when_fitted_again(kind, options):
    once = mmm.fit(kind, TEXTS, **options)
    again = mmm.fit(once, TEXTS, **options)
    chances = [mmm.next(model.models[0], [])["?"] for model in (once, again)]
    assert chances[1] == pytest.approx(chances[0], rel=0.1)


def test_channels_keep_it_when_fitted_again():
    data = [mmm.table(kind=text, size=[1, 4, 2, 8, 5, 7]) for text in TEXTS]
    blank = mmm.hmm(1, emit={"kind": "symbols", "size": "normal"}, unknown="?")
    once = mmm.fit(blank, data, smooth=0)
    new = mmm.table(kind=["never seen"], size=[3])
    assert mmm.score(mmm.fit(once, data, smooth=0), new) == pytest.approx(mmm.score(once, new))


def test_a_classifier_tells_it_from_a_question_mark():
    kind = mmm.classify(mmm.chain(unknown="?"))
    assert "??" in mmm.fit(kind, ["abc?", "defa"], labels=[0, 1]).models[0].symbols
