"""Finding planted gestures in a continuous recording."""

import numpy as np
import pytest
from strokes import SHAPES, stroke, strokes

import mmmlang as mmm

MOTION = mmm.run("use motion")["motion"]
TRAIN, LABELS = strokes(6, seed=1)


@pytest.fixture(scope="module")
def model():
    return MOTION.fit([{"x": t[:, 0], "y": t[:, 1]} for t in TRAIN], labels=LABELS, seed=1)


def planted(pause):
    rng, pieces, truth = np.random.default_rng(5), [], []
    for shape in [*SHAPES, "wave", "circle"]:
        pieces.append(rng.normal(0, 0.04, (pause, 2)))
        pieces.append(rng.normal(0, 0.15, (pause, 2)).cumsum(axis=0) * np.hanning(pause)[:, None])
        start = sum(map(len, pieces))
        pieces.append(stroke(shape, rng))
        truth.append((start, start + len(pieces[-1]), shape))
    return np.concatenate(pieces), truth


@pytest.mark.parametrize("pause", [0, 40])
def test_it_finds_what_was_planted(model, pause):
    recording, truth = planted(pause)
    found = mmm.spot(model, recording)
    assert list(found.label) == [shape for _, _, shape in truth]
    np.testing.assert_allclose(np.c_[found.start, found.end], [own[:2] for own in truth], atol=9)


def test_noise_and_rest_hold_no_gesture(model):
    noise = np.random.default_rng(0).normal(size=(300, 2))
    for recording in noise, noise / 50, noise * 0, noise * np.nan, noise[:3], noise[:0]:
        assert len(mmm.spot(model, recording)) == 0


@pytest.mark.parametrize("size", [1, 37])
def test_arriving_rows_give_the_same_gestures_soon_after_each_ends(model, size):
    recording, spotter, found = planted(15)[0][:200], mmm.spot(model), []
    for at in range(0, len(recording), size):
        x, y = recording[at]
        one_row = {"t": at, "x": x, "y": y} if at % 2 else recording[at]
        for row in spotter(one_row if size == 1 else recording[at : at + size]):
            assert spotter.steps - row.end < 40 + size
            found.append(row)
    found += spotter()
    whole = list(mmm.spot(model, recording))
    assert len(whole) >= 2
    assert found == [pytest.approx(dict(row), abs=1e-4) for row in whole]


def test_mistakes_are_named(model):
    with pytest.raises(mmm.MmmError, match="needs a fitted pipeline"):
        mmm.spot(MOTION, TRAIN[0])
    with pytest.raises(mmm.MmmError, match="one recording"):
        mmm.spot(model, TRAIN)
    with pytest.raises(mmm.MmmError, match="no column"):
        mmm.spot(model, {"x": [1, 2], "z": [1, 2]})
    plain = mmm.parse("pipeline p { resample() details() nearest() }").fit(TRAIN, labels=LABELS)
    with pytest.raises(mmm.MmmError, match="knows what is no gesture"):
        mmm.spot(plain, TRAIN[0])
