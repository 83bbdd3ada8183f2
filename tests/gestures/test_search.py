"""Finding the hand: anywhere in the frame, mirrored or tilted, or not at all."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

import mmmlang as mmm
from mmmlang.formats.archive import save_archive
from mmmlang.gestures.photos import Photo, Photos
from mmmlang.gestures.pipeline import Recogniser
from mmmlang.gestures.stages.finding import clutter
from mmmlang.gestures.stages.finding.contest import Contest
from mmmlang.gestures.stages.finding.regions import Regions
from mmmlang.gestures.stages.finding.views import SIZE, Pyramid, Window

CLASSES = ["five", "horns", "thumb"]
HANDS = mmm.run("use gestures")["hands"](copies=150, dimensions=24, states=5)
TRAIN, TEST = mmm.split(mmm.synthetic_hands(20, classes=CLASSES, seed=1), 0.6, seed=1)


@pytest.fixture(scope="module")
def model():
    return HANDS.fit(TRAIN, seed=1)


def share_right(model, frames, labels):
    return np.mean(np.array(model.predict(frames)) == labels)


def turned(rgb, degrees):
    return ndimage.rotate(rgb, degrees, reshape=False, order=1, mode="nearest")


def face(number):
    """One that no model was trained on."""
    return clutter.face(1000 + number).levels[0].astype(np.uint8)


def beside_a_face(rgb, number):
    frame = np.full((240, 320, 3), rgb[0, 0])
    frame[20:148, 10:138] = face(number)
    frame[5 * number : 5 * number + 96, 200:296] = rgb
    return np.asarray(Image.fromarray(frame).resize((640, 480)))


@pytest.mark.parametrize(
    "changed",
    [
        lambda rgb, _: rgb[:, ::-1],
        lambda rgb, number: turned(rgb, 35 if number % 2 else -35),
        lambda rgb, _: rgb // 4,
        beside_a_face,
    ],
    ids=["mirrored", "tilted", "dim", "beside a face"],
)
def test_a_hand_is_known_in_other_poses_and_places(model, changed):
    frames = [changed(photo.pixels, number) for number, photo in enumerate(TEST)]
    assert share_right(model, frames, TEST.labels) > 0.85


def test_faces_and_rooms_get_none(model):
    rooms = [clutter.room(1000 + n).levels[0].astype(np.uint8) for n in range(20)]
    assert model.predict([*map(face, range(20)), *rooms]).count(None) >= 36


def test_classes_that_differ_only_by_mirroring_or_tilt_stay_apart():
    def posed(seed):
        thumbs, points = (
            [each.pixels for each in mmm.synthetic_hands(24, classes=[name], seed=seed)]
            for name in ("thumb", "point")
        )
        frames = thumbs[:8] + [rgb[:, ::-1] for rgb in thumbs[8:16]]
        frames += [rgb[::-1] for rgb in thumbs[16:]]
        frames += points[:8] + [turned(rgb, -45) for rgb in points[8:16]]
        return frames, np.repeat(["left", "right", "down", "up", "slanted"], 8).tolist()

    frames, labels = posed(1)
    model = HANDS.fit(frames, labels=labels, seed=1)
    frames, labels = posed(2)
    assert share_right(model, frames, labels) >= 0.95
    assert share_right(model, [turned(rgb, 20) for rgb in frames[:24]], labels[:24]) > 0.9


def test_bgr_frames_get_none_and_a_hint(model):
    frames = [photo.pixels[..., ::-1] for photo in TEST]
    with pytest.warns(UserWarning, match="bgr=True"):
        assert None in Recogniser(model.ir).predict(frames)  # one that has seen no other frames
    assert model.predict(mmm.images(frames, bgr=True)) == model.predict(TEST)


def test_a_trace_shows_the_view_that_was_chosen(model):
    frame = beside_a_face(TEST[0].pixels, 3)
    trace = model.trace(frame)
    assert trace.scenes.value.shape == (SIZE, SIZE, 3) and trace.label == TEST[0].label
    assert {"label": trace.label, **trace.search.value} == model.predict(frame, scores=True)


def test_a_sweep_searches_too():
    test = Photos(Photo(photo.pixels[:, ::-1], "thumb") for photo in TEST if photo.label == "thumb")
    table = HANDS(copies=30).sweep(TRAIN, test, mirror=[True, False], seed=1)
    assert table.accuracy[0] == 1 > table.accuracy[1]


def test_a_model_saved_by_release_0_2_keeps_its_answers():
    saved = mmm.load(Path(__file__).parents[1] / "fixtures/search-0.2.npz")
    photos = mmm.synthetic_hands(2, classes=["five", "point"], seed=5)
    assert saved.predict([*photos, face(0)]) == [*photos.labels, None]


def test_mistakes(model, tmp_path):
    ending = 'outlines() rows(4, 4) search(hmm(2, "normal")) }'
    with pytest.raises(mmm.MmmError, match=r"begin the pipeline with scenes\(\)"):
        mmm.parse("pipeline p { " + ending).fit(TRAIN)
    with pytest.raises(mmm.MmmError, match="needs a normal HMM"):
        mmm.parse("pipeline p { scenes() outlines() rows() search(chain()) }")
    *front, last = model.ir.learned
    for damaged in last[:-1], (*last[:3], last[3][:5], *last[4:]):
        save_archive(replace(model.ir, learned=(*front, damaged)), tmp_path / "m.npz")
        with pytest.raises(mmm.MmmError, match="does not fit"):
            mmm.load(tmp_path / "m.npz").predict(TEST[0])


@settings(max_examples=25, deadline=None)
@given(st.integers(1, 900), st.integers(1, 900))
def test_noise_of_any_size_gets_none(model, height, width):
    rgb = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    assert model.predict(rgb) is None


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
def test_packed_models_score_as_the_models_do(covariance):
    rng = np.random.default_rng(0)
    template = mmm.hmm(3, "normal", "skipping", covariance=covariance)
    models = [template.fit(list(rng.normal(at, 1, (20, 6, 2))), seed=1) for at in range(3)]
    views = rng.normal(1, 2, (5, 6, 2))
    scores = np.array([each.scores(list(views), 0).log_likelihood for each in models]).T
    odds = Contest.of([models], 0).log_odds(views[:, None].astype(np.float32), 2)
    assert np.allclose(odds, scores[:, :2] - scores[:, 2:], rtol=1e-4, atol=1e-3)


def test_views_agree_with_numpy():
    rgb = np.random.default_rng(0).integers(0, 256, (SIZE, SIZE, 3), np.uint8)
    whole, photo = Window(SIZE * (0.5 + 0.5j), SIZE), Pyramid(rgb)
    assert np.allclose(photo.layers_in(whole._replace(mirrored=True)), rgb[:, ::-1], atol=1e-3)
    assert np.allclose(photo.layers_in(whole._replace(tilt=90)), np.rot90(rgb), atol=1e-3)


def test_each_reddish_patch_is_proposed():
    frame, centres = np.full((240, 320, 3), 120, np.uint8), [60 + 70j, 240 + 160j]
    y, x = np.indices(frame.shape[:2])
    for centre, colour in zip(centres, [(225, 175, 150), (85, 55, 40)], strict=True):
        frame[abs(x + 1j * y - centre) < 25] = colour
    proposed = Regions(Pyramid(frame)).proposed(8)
    for centre in centres:
        assert any(abs(w.centre - centre) < 8 and 50 < w.side < 110 for w in proposed)
