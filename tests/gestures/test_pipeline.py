"""Fitting, using, sweeping and saving pipelines, on synthetic hands."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import mmmlang as mmm
from mmmlang.cli import main
from mmmlang.formats.archive import save_archive
from mmmlang.gestures.stages.learning import Quantize
from mmmlang.gestures.stages.stage import stages

EXAMPLES = Path(__file__).parents[2] / "examples"
CLASSES = ["fist", "five", "point"]
PAPER, HANDS = (mmm.run("use gestures")[name] for name in ("paper", "hands"))
TRAIN, TEST = mmm.split(mmm.synthetic_hands(20, classes=CLASSES, seed=1), 0.6, seed=1)
WALL = np.full((60, 80, 3), (70, 110, 170), np.uint8)


@pytest.fixture(scope="module")
def hands():
    return HANDS(copies=60).fit(TRAIN, seed=1)


@pytest.fixture(scope="module")
def paper():
    return PAPER(clusters=100).fit(TRAIN, seed=1)


@pytest.fixture
def folder(tmp_path):
    for number, photo in enumerate(TRAIN[::3]):
        (tmp_path / photo.label).mkdir(exist_ok=True)
        image = Image.fromarray(photo.pixels).resize((90 + number, 100))
        image.save(tmp_path / photo.label / f"{number}.png")
    return tmp_path


def test_split_deals_each_class_alike():
    assert Counter(TRAIN.labels) == dict.fromkeys(CLASSES, 12) and len(TEST) == 24
    assert not set(TRAIN) & set(TEST)


def test_both_pipelines_learn(hands, paper):
    assert hands.evaluate(TEST).accuracy == 1 and paper.evaluate(TEST).accuracy > 0.5


def test_a_photo_may_be_given_in_any_form(hands, folder):
    photos = mmm.images(folder)
    path, photo = photos.paths[-1], photos[-1]
    with Image.open(path) as image:
        for given in path, Path(path), photo, photo.pixels, image:
            assert hands.predict(given) == "point"
    assert hands.predict(folder) == hands.predict(photos.paths) == photos.labels
    scores = hands.predict(photo, scores=True)
    assert scores.label == max(CLASSES, key=scores.get) and hands.predict([]) == []


def test_no_hand_gets_no_label(hands, paper):
    rng = np.random.default_rng(0)
    blanks = [np.full((50, 50, 3), colour, np.uint8) for colour in (0, 128, 255, (0, 160, 0))]
    leaves = rng.integers((0, 120, 0), (90, 255, 90), (50, 50, 3)).astype(np.uint8)
    for model in hands, paper:
        assert model.predict([WALL, leaves, np.zeros((1, 1), np.uint8), *blanks]) == [None] * 7
        assert model.evaluate([WALL, TRAIN[0]], ["fist", "fist"]).undecided == 1
    grain = rng.integers(0, 256, (90, 90, 3), np.uint8)
    assert hands.predict([np.full((50, 50, 3), (220, 170, 140), np.uint8), grain]) == [None] * 2


def test_a_shape_unlike_any_hand_is_rejected_unless_that_is_turned_off(hands):
    checks = np.where((np.indices((96, 96)) // 8).sum(axis=0)[..., None] % 2, (220, 170, 140), 60)
    assert hands.predict(checks.astype(np.uint8)) is None
    assert HANDS(copies=0, reject=None).fit(TRAIN).predict(checks.astype(np.uint8)) in CLASSES


def test_training_photos_with_no_hand_are_listed():
    model = PAPER(clusters=5).fit([WALL, *TRAIN[::6]], labels=["fist", *TRAIN[::6].labels])
    assert len(model.skipped) == 1 and (model.skipped[0].pixels == WALL).all()


def test_a_sweep_equals_separate_fits_and_shares_their_work(monkeypatch):
    small, calls = PAPER(clusters=20), Counter()
    runs = [{"states": 2}, {"states": 5}, {"band": "LL"}, {"band": "HH"}]
    expected = [small(**run).fit(TRAIN, seed=1).evaluate(TEST).accuracy for run in runs]

    def counting(name, function):
        return lambda *given, **named: calls.update([name]) or function(*given, **named)

    for name in "skin", "dwt":
        counted = stages[name]._replace(function=counting(name, stages[name].function))
        monkeypatch.setitem(stages, name, counted)
    monkeypatch.setattr(Quantize, "learn", counting("quantize", Quantize.learn))
    table = small.sweep(TRAIN, TEST, seed=1, states=[2, 5], band=["LL", "HH"])
    assert table.accuracy == expected and table.value == [2, 5, "LL", "HH"]
    assert calls == {"skin": 60, "dwt": 120, "quantize": 2}
    assert table.best == small(**runs[np.argmax(expected)])
    grid = small.sweep(TRAIN, TEST, seed=1, grid=True, states=[2, 5], band=["LL", "HH"])
    assert grid.band == ["LL", "HH"] * 2 and grid.accuracy[2:] == expected[2:]


def test_trace(paper):
    trace = paper.trace(TEST[0])
    assert trace.label == paper.predict(TEST[0])
    assert {"label": trace.label, **trace.classify.value} == paper.predict(TEST[0], scores=True)
    assert np.allclose(
        trace.dwt.value[0], trace.layer.value.reshape(64, 2, 64, 2).mean((1, 3)), atol=1e-3
    )
    assert [each.stage for each in PAPER.trace(TEST[0])] == [each.stage for each in trace[:-2]]
    assert repr(paper.trace(WALL)[-1]) == "skin: nothing no hand found"


@pytest.mark.parametrize(
    "ending",
    [
        "nearest(3)",
        "rows() quantize(9) nearest()",
        "columns() quantize(9) classify(chain())",
        "rows_and_columns(8, 4) quantize(9) classify(mixed(2))",
        'rows(8, 4) lda(3) root() classify(hmm(2, "normal"), soften=0.1)',
    ],
)
def test_other_endings_fit_and_save(ending, tmp_path):
    pipeline = mmm.parse(f'pipeline p {{ resize(16, 16) skin() layer("binary") {ending} }}')
    model = pipeline.fit(TRAIN, seed=1)
    model.save(tmp_path / "m.npz")
    assert (
        mmm.load(tmp_path / "m.npz").evaluate(TRAIN).accuracy
        == model.evaluate(TRAIN).accuracy
        > 0.5
    )


def test_a_saved_pipeline_gives_the_same_scores(hands, paper, tmp_path):
    for model in hands, paper:
        model.save(tmp_path / "m.npz")
        loaded = mmm.load(tmp_path / "m.npz")
        assert loaded == model and loaded.predict(TEST, scores=True) == model.predict(
            TEST, scores=True
        )
    assert paper == paper.fit(TRAIN, seed=1) != paper.fit(TRAIN, seed=2)


def test_a_damaged_pipeline_is_an_error(paper, tmp_path):
    *front, (codebook,), last = paper.ir.learned
    for ending in [last], [(), last], [(codebook * np.nan,), last], [(codebook[:, :3],), last]:
        save_archive(replace(paper.ir, learned=(*front, *ending)), tmp_path / "m.npz")
        with pytest.raises(mmm.MmmError, match=r"damaged|does not fit"):
            mmm.load(tmp_path / "m.npz").predict(TEST)


def test_mistakes(paper, folder):
    unsized = mmm.parse("pipeline p { layer() nearest() }")
    for call, message in [
        (lambda: PAPER.predict(TEST), "fit it first"),
        (lambda: PAPER.fit(TRAIN, smooth=1), "smooth= does not apply"),
        (lambda: PAPER.fit(TRAIN[:3]), "two classes or more"),
        (lambda: PAPER.fit([]), "no photos"),
        (lambda: PAPER.fit(folder / "fist"), "has no label"),
        (lambda: PAPER.fit([WALL, TRAIN[0]], labels=["a", "b"]), "any photo of 'a'"),
        (lambda: PAPER.sweep(TRAIN, TEST), "needs values"),
        (lambda: PAPER.sweep(TRAIN, TEST, stats=[1]), "did you mean 'states'"),
        (lambda: PAPER.sweep(TRAIN, TEST, states=range(1, 2000)), "past the limit"),
        (lambda: PAPER(states=[1, 2]), "one number"),
        (lambda: mmm.classify(PAPER), "not an unfitted pipeline"),
        (lambda: paper.predict(3), "a photo must be"),
        (lambda: paper.predict(folder / "nope.jpg"), "there is no file"),
        (lambda: paper.trace(TEST), "one photo"),
        (lambda: unsized.fit(folder), "png differs in size"),
        (lambda: unsized.fit(TRAIN).predict(folder), "png differs in size"),
        (lambda: mmm.chain().trace(TEST[0]), "needs a pipeline"),
    ]:
        with pytest.raises(mmm.MmmError, match=message):
            call()


def test_a_skipping_hmm_starts_anywhere_and_moves_on_by_at_most_two():
    model = mmm.hmm(5, topology="skipping").fit(["abcde", "bde"], seed=1, smooth=1, restarts=1)
    assert (model.start > 0).all()
    assert ((model.transitions > 0) == sum(np.eye(5, k=k) for k in range(3))).all()


def test_the_example_makes_the_papers_tables_for_a_folder(folder, capsys):
    assert main([str(EXAMPLES / "gesture_tables.mmm"), f"folder={folder}", "--seed", "1"]) == 0
    rows = Counter(line.split()[0] for line in capsys.readouterr().out.splitlines() if line)
    sizes = {"channel": 7, "band": 4, "level": 4, "wavelet": 4, "clusters": 6, "states": 6}
    assert {name: rows[name] for name in sizes} == sizes


def test_the_demo_recognises_synthetic_hands(capsys, tmp_path):
    assert (
        main([str(EXAMPLES / "gestures.mmm"), f"output={tmp_path / 'm.npz'}", "--seed", "1"]) == 0
    )
    assert "(synthetic)" in capsys.readouterr().out
    assert mmm.load(tmp_path / "m.npz").evaluate(mmm.synthetic_hands(5, seed=9)).accuracy > 0.9


def test_a_fitted_pipeline_is_not_saved_without_what_it_learned(paper, tmp_path):
    with pytest.raises(mmm.MmmError, match=r"save it as \.npz"):
        paper.save(tmp_path / "model.mmm")
    assert not list(tmp_path.iterdir())


def test_a_file_whose_votes_do_not_fit_its_labels(tmp_path):
    ir = mmm.parse("pipeline p { layer() nearest() }").fit(TRAIN).ir
    known, votes = ir.learned[-1]
    save_archive(replace(ir, learned=((), (known, votes[:, :0]))), tmp_path / "model.npz")
    with pytest.raises(mmm.MmmError, match="does not fit"):
        mmm.load(tmp_path / "model.npz").predict(TEST[0])
