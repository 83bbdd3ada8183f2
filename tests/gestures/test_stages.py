"""Each stage against the paper's worked example, scipy, PyWavelets or scikit-learn."""

import numpy as np
import pytest
import pywt
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage

from mmmlang.gestures.stages import colour, geometry, morphology, scans, wavelets
from mmmlang.gestures.stages.learning import Lda, Lesson, Nearest, Quantize
from mmmlang.gestures.stages.stage import Picture, Training, unmasked
from mmmlang.ir.alphabet import Alphabet

EXAMPLE = [
    [135, 120, 90, 98, 132, 122], [140, 126, 95, 94, 121, 114], [144, 129, 88, 90, 119, 111],
    [129, 121, 85, 78, 109, 109], [116, 106, 73, 72, 106, 99], [98, 80, 50, 53, 88, 79],
]  # fmt: skip
BANDS = {
    "LL": [[130.25, 94.25, 122.25], [130.75, 85.25, 112], [100, 62, 93]],
    "HL": [[7.25, -1.75, 4.25], [5.75, 1.25, 2], [7, -0.5, 4]],
    "LH": [[-2.75, -0.25, 4.75], [5.75, 3.75, 3], [11, 10.5, 9.5]],
    "HH": [[0.25, -2.25, 0.75], [1.75, -2.25, 2], [-2, 1, -0.5]],
}
SKIN, WALL = (220, 170, 140), (60, 90, 160)


def patch(top=20, left=30, side=16):
    rgb = np.full((64, 80, 3), WALL, np.uint8)
    rgb[top : top + side, left : left + side] = SKIN
    return unmasked(rgb)


def lesson(features, codes):
    labels = Alphabet(tuple(range(max(codes) + 1)))
    return Lesson(features, np.array(codes), labels, np.random.default_rng(0), 0)


@pytest.mark.parametrize("band", BANDS)
def test_the_papers_haar_example(band):
    assert np.allclose(wavelets.dwt(np.array(EXAMPLE, float), band=band)[0], BANDS[band])


@pytest.mark.parametrize(("wavelet", "level"), [("haar", 3), ("db5", 2), ("bior2.2", 1)])
def test_dwt_agrees_with_pywavelets(wavelet, level):
    layer = np.random.default_rng(0).random((61, 80))
    average, details, *_ = pywt.wavedec2(layer, wavelet, "periodization", level)
    for band, expected in zip(["LL", "LH", "HL", "HH"], [average, *details], strict=True):
        assert np.allclose(wavelets.dwt(layer, wavelet, level, band)[0], expected / 2**level)


def test_the_gradient_is_the_undecimated_haar_details():
    layer = np.random.default_rng(0).random((8, 10))
    _, (down, across, _) = pywt.swt2(layer, "haar", 1)[0]
    assert np.allclose(wavelets.gradient_of(layer)[:-1, :-1], (across + 1j * down)[:-1, :-1] / 2)


@settings(deadline=None, max_examples=40, derandomize=True)
@given(arrays(bool, st.tuples(st.integers(4, 12), st.integers(4, 12))), st.sampled_from([1, 3, 7]))
def test_masks_are_cleaned_as_scipy_does(mask, size):
    picture, square = Picture(None, mask), np.ones((size, size))
    assert (morphology.denoise(picture, size).mask == ndimage.median_filter(mask, size)).all()
    assert (morphology.fill(picture).mask == ndimage.binary_fill_holes(mask)).all()
    assert (morphology.dilate(picture, size).mask == ndimage.binary_dilation(mask, square)).all()
    eroded = ndimage.binary_erosion(mask, square, border_value=1)
    assert (morphology.erode(picture, size).mask == eroded).all()


@pytest.mark.parametrize(
    ("channel", "value"),
    {
        "red": 220,
        "green": 170,
        "blue": 140,
        "gray": 181.5,
        "binary": 255,
        "Cr": 155,
        "V": 220,
    }.items(),
)
def test_a_layer_holds_the_skin_and_nothing_else(channel, value):
    expected = np.zeros((64, 80))
    expected[20:36, 30:46] = value
    assert np.allclose(colour.layer(colour.skin(patch()), channel), expected, atol=0.6)


def test_a_wall_has_no_skin():
    assert colour.skin(patch(side=0)) is None and colour.redness(patch(side=0)) is None


def test_a_crop_does_not_depend_on_where_the_hand_is():
    one, other = (geometry.crop(colour.redness(p)).rgb for p in (patch(20, 30), patch(26, 42)))
    assert abs(one - other).mean() < 2 and tuple(one[32, 32]) == SKIN and tuple(one[0, 0]) == WALL


def test_jitter_fills_a_class_up_and_without_room_changes_nothing():
    cropped = geometry.crop(colour.redness(patch()))
    training = Training(np.random.default_rng(0), 4)
    assert len({each.rgb.tobytes() for each in geometry.jitter(cropped, training, 10)}) == 3
    (same,) = geometry.jitter(cropped, training, 1, zoom=1, stretch=1, shift=0, turn=0, plain=0)
    assert np.allclose(same.rgb, cropped.rgb)


def test_resize_stretches_or_keeps_the_shape():
    assert geometry.resize(patch(), 10, 30).rgb.shape == (30, 10, 3)
    assert geometry.resize(patch(), 40).rgb.shape == (32, 40, 3)


def test_edges_go_to_their_orientation():
    rgb = np.zeros((16, 16, 3), np.uint8)
    rgb[:, 8:] = 200
    for picture, orientation in (rgb, 0), (rgb.swapaxes(0, 1), 4):
        energy = wavelets.edges(unmasked(picture)).sum(axis=(1, 2))
        assert energy[orientation] == pytest.approx(energy.sum()) and energy.sum() > 1


def test_scans():
    band = np.arange(6.0).reshape(1, 2, 3)
    assert scans.rows(band).tolist() == [[[0, 1, 2], [3, 4, 5]]]
    assert scans.columns(band).tolist() == [[[0, 3], [1, 4], [2, 5]]]
    pooled = scans.rows_and_columns(np.full((3, 20, 30), -4.0), 5, 2)
    assert pooled.shape == (2, 5, 6) and np.allclose(scans.root(pooled), -2)


def test_quantize_finds_the_centres_and_needs_no_more_than_there_are_vectors():
    points = np.float32([0, 1, 100, 101]).reshape(2, 1, 2, 1)
    learned = Quantize(2).learn(lesson(points, [0, 1]))
    symbols = Quantize(2).apply(learned, points)
    assert learned[0][symbols].ravel().tolist() == [0.5, 0.5, 100.5, 100.5]
    assert len(Quantize(800).learn(lesson(points, [0, 1]))[0]) == 4


def test_lda_and_nearest_agree_with_scikit_learn():
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.neighbors import KNeighborsClassifier

    rng, codes = np.random.default_rng(0), np.arange(200) % 2
    points = rng.normal(size=(200, 4)) @ (np.eye(4) + rng.random((4, 4))) + codes[:, None] * [
        1,
        0,
        2,
        0,
    ]
    taught = lesson(points[:, None, None], codes)
    ours = Lda(1, ridge=0.001).learn(taught)[0].ravel()
    theirs = LinearDiscriminantAnalysis().fit(points, codes).coef_[0]
    assert abs(ours @ theirs) / np.linalg.norm(ours) / np.linalg.norm(theirs) > 0.999
    new = rng.normal(size=(50, 4))
    found = Nearest(5).apply(Nearest(5).learn(taught), new).argmax(axis=1)
    assert (found == KNeighborsClassifier(5).fit(points, codes).predict(new)).all()
