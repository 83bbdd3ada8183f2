"""Videos, animated images, OpenCV's frames, and labels that are steady over time."""

import itertools
import pickle
import runpy
import sys
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import mmmlang as mmm
from mmmlang.gestures.steadying import flicker

SKIN, WALL = (220, 170, 140), (90, 90, 90)
TOP = np.full((32, 32, 3), WALL, np.uint8)
TOP[:16] = SKIN
FRAMES = {"t": TOP, "l": TOP.swapaxes(0, 1).copy(), "-": np.full_like(TOP, WALL)}


@pytest.fixture(scope="module")
def model():
    pipeline = mmm.parse("pipeline p { resize(8, 8) skin() layer() nearest() }")
    return pipeline.fit([FRAMES["t"], FRAMES["l"]], labels=["t", "l"])


def frames_of(letters):
    return [FRAMES[letter] for letter in letters]


def letters_of(labels):
    return "".join(label or "-" for label in labels)


def write_video(path, frames, codec="mpeg4", rotation=0):
    av = pytest.importorskip("av")
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 25, width=32, height=32, bit_rate=1_000_000)
        if rotation:
            stream.set_display_rotation(rotation)
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame)))
        container.mux(stream.encode())
    return path


def test_a_video_gives_each_frame_with_its_time(model, tmp_path):
    path = write_video(tmp_path / "clip.MP4", frames_of("tttltt--llll"))
    frames = mmm.images(path)
    assert frames.seconds == pytest.approx(np.arange(12) / 25)
    assert letters_of(model.predict(frames)) == letters_of(model.predict(path)) == "tttltt--llll"
    assert letters_of(mmm.steady(model, path, hold=2)) == "tttttt--llll"
    assert model.predict(pickle.loads(pickle.dumps(frames[3]))) == "l"  # noqa: S301


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "h264"), ("a.avi", "mpeg4"), ("a.mpg", "mpeg2video")]
)
def test_frames_are_the_same_in_any_order(name, codec, tmp_path):
    shades = [np.full_like(TOP, shade) for shade in range(250)]
    frames = mmm.images(write_video(tmp_path / name, shades, codec))
    in_order = [frame.pixels for frame in frames]
    assert np.allclose([pixels.mean() for pixels in in_order], range(250), atol=5)
    for at in 249, 3, 3, 130, 131, 120, 0, 240:
        assert (frames[at].pixels == in_order[at]).all()


def test_a_phones_video_is_turned_upright(model, tmp_path):
    assert model.predict(write_video(tmp_path / "a.mov", [TOP], rotation=90)) == ["l"]


def test_a_broken_video_is_an_error(model, tmp_path):
    path = write_video(tmp_path / "a.mp4", frames_of("tltl"))
    frames, whole = mmm.images(path), path.read_bytes()
    with pytest.raises(mmm.MmmError, match="has many frames"):
        model.predict([path])
    with pytest.raises(mmm.MmmError, match="no longer has frame"):
        write_video(path, [TOP])
        model.predict(frames)
    for content in b"", b"words", whole[:60], b"ffconcat version 1.0\nfile b.mp4\n":
        path.write_bytes(content)
        with pytest.raises(mmm.MmmError, match=r"a\.mp4"):
            mmm.images(path)


def test_without_pyav_the_hint_names_the_extra(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "av", None)
    (tmp_path / "a.mp4").touch()
    with pytest.raises(mmm.MmmError, match=r"\[video\]"):
        mmm.images(tmp_path / "a.mp4")


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp"])
def test_an_animated_image_is_never_one_frame(model, name, tmp_path):
    first, *rest = map(Image.fromarray, frames_of("tl-t"))
    first.save(path := tmp_path / name, save_all=True, append_images=rest, duration=100)
    assert letters_of(model.predict(path)) == "tl-t"
    assert mmm.images(path).seconds == [0, 0.1, 0.2, 0.3]
    if name != "a.gif":
        assert letters_of(model.predict(tmp_path)) == "tl-t"
    with Image.open(path) as image:
        for one in [path], image:
            with pytest.raises(mmm.MmmError, match="has many frames"):
                model.predict(one)
        assert model.predict(image.copy()) == "t"


def test_a_bgr_frame_gets_a_hint_that_works(model):
    frame = TOP[..., ::-1].copy()
    with pytest.warns(UserWarning, match=r"images\(frame, bgr=True\)"):
        assert model.predict(frame) is None
    photo = mmm.images(frame, bgr=True)
    assert model.predict(mmm.images([frame, frame], bgr=True)) == ["t", "t"]
    frame[:] = 0
    assert model.predict(photo) == "t"


def test_a_label_must_last_to_count(model):
    shown = frames_of("tttttt" + "llll" + "ttt-tt" + "lllll" + "------")
    assert letters_of(mmm.steady(model, shown)) == "t" * 16 + "lllll------"
    assert mmm.steady(model, shown, hold=1) == model.predict(shown)
    assert mmm.steady(model, []) == []


@settings(max_examples=15)
@given(st.text("-lt", min_size=1, max_size=6), st.integers(1, 5))
def test_a_follower_agrees_with_summing_over_every_path(model, letters, hold):
    names = letters_of([None, *model.labels])
    start, moves, emits = flicker(3, hold)
    seen, totals = [names.index(letter) for letter in letters], np.zeros(3)
    for path in itertools.product(range(3), repeat=len(seen)):
        totals[path[-1]] += (
            start[path[0]] * moves[path[:-1], path[1:]].prod() * emits[path, seen].prod()
        )
    follow = mmm.steady(model, hold=hold)
    answer = letters_of([follow(frame) for frame in frames_of(letters)])[-1]
    assert totals[names.index(answer)] == pytest.approx(totals.max())


def test_the_webcam_example_with_a_mock_camera(model, monkeypatch, tmp_path):
    cv2 = MagicMock()
    shown = [(True, frame[..., ::-1].copy()) for frame in frames_of("tttlttt----")]
    cv2.VideoCapture().read.side_effect = [*shown, (False, None)]
    monkeypatch.setitem(sys.modules, "cv2", cv2)
    model.save(tmp_path / "m.npz")
    runpy.run_path(Path(__file__).parents[2] / "examples/webcam.py")["main"](tmp_path / "m.npz")
    assert [call.args[1] for call in cv2.putText.call_args_list] == ["t"] * 9 + ["no hand"] * 2
