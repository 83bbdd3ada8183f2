"""Photos as people have them."""

import numpy as np
import pytest
from PIL import Image, JpegImagePlugin

import mmmlang as mmm
from mmmlang.formats import images
from mmmlang.formats.images import read_photo

GRAY = np.repeat(np.uint8([[40, 200]]), 16, axis=1).repeat(16, axis=0)


@pytest.mark.parametrize(
    "case",
    [
        "RGB.jpg",
        "CMYK.jpeg",
        "L.JPG",
        "RGB.png",
        "P.png",
        "LA.png",
        "RGBA.PNG",
        "RGB.ppm",
        "L.pgm",
        "P.bmp",
        "RGBA.webp",
    ],
)
def test_formats_and_modes(tmp_path, case):
    Image.fromarray(GRAY).convert(case.partition(".")[0]).save(tmp_path / case)
    (photo,) = mmm.images(tmp_path)
    assert photo.pixels.shape == (16, 32, 3) and abs(photo.pixels - GRAY[..., None] * 1.0).max() < 6


@pytest.mark.parametrize("name", ["deep.png", "deep.pgm"])
def test_sixteen_bits_are_scaled(tmp_path, name):
    Image.fromarray(GRAY.astype(np.uint16) * 257).save(tmp_path / name)
    assert (read_photo(tmp_path / name, 512) == GRAY[..., None]).all()


def test_what_is_transparent_is_white(tmp_path):
    Image.new("RGBA", (4, 4), (220, 170, 140, 0)).save(tmp_path / "a.png")
    assert (read_photo(tmp_path / "a.png", 512) == 255).all()


def test_exif_rotation(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(GRAY)).save(tmp_path / "a.jpg", exif=exif)
    assert abs(read_photo(tmp_path / "a.jpg", 512)[..., 0] - GRAY * 1.0).max() < 6


def test_13_megapixels_are_decoded_small(tmp_path, monkeypatch):
    Image.new("L", (4160, 3120), 90).save(tmp_path / "a.jpg")
    sizes, load = set(), JpegImagePlugin.JpegImageFile.load
    monkeypatch.setattr(
        JpegImagePlugin.JpegImageFile, "load", lambda image: sizes.add(image.size) or load(image)
    )
    assert read_photo(tmp_path / "a.jpg", 512).shape == (384, 512, 3) and sizes == {(520, 390)}


def test_a_photo_past_the_limit_is_refused_from_its_header(tmp_path):
    for side in 11_000, 60_000:
        (tmp_path / "a.ppm").write_bytes(b"P6 %d %d 255 " % (side, side))
        with pytest.raises(
            mmm.MmmError, match=f"a.ppm is past the limit of {images.PIXELS.most:,}"
        ):
            read_photo(tmp_path / "a.ppm", 512)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".bmp", ".ppm"])
@pytest.mark.parametrize("kept", [0, 0.1, 0.6])
def test_a_broken_image_is_named(tmp_path, suffix, kept):
    path = tmp_path / f"cut{suffix}"
    Image.fromarray(mmm.synthetic_hands(1, seed=1)[0].pixels).save(path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(mmm.MmmError, match=path.name):
        read_photo(path, 512)


def test_folders(tmp_path):
    names = "a/1.JPG a/deep/2.png b/3.png b/._3.png b/.DS_Store b/notes.txt .git/4.png cover.png"
    for name in names.split():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert mmm.images(tmp_path).labels == ["a", "a", "b"]
    assert mmm.images(tmp_path, each=1, seed=1).labels == ["a", "b"]
    assert mmm.images(tmp_path, classes=["b"]).paths == [str(tmp_path / "b/3.png")]
    assert mmm.images(tmp_path / "b").labels == [None]
    (tmp_path / "empty").mkdir()
    for folder, options, message in [
        ("nope", {}, "there is no folder"),
        ("empty", {}, "there are no photos"),
        ("cover.png", {}, "is not a JPEG"),
        ("", {"each": 2}, "b has 1 photo"),
        ("", {"classes": ["c"]}, "no class 'c'"),
    ]:
        with pytest.raises(mmm.MmmError, match=message):
            mmm.images(tmp_path / folder, **options)
    with pytest.raises(mmm.MmmError, match="without access to files"):
        mmm.run("images(folder)", files=False, folder=str(tmp_path))
