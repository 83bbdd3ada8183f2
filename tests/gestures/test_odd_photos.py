"""Photos whose tags or folder names are unusual, and whose pixels are good."""

import struct
import unicodedata

import numpy as np
import pytest
from PIL import Image, ImageOps

import mmmlang as mmm

PICTURE = Image.fromarray(np.arange(72, dtype=np.uint8).reshape(4, 6, 3))
ORIENTATION, SHORT = 0x0112, 3


def exif_of(*entries):
    """Entries of tag, type and count. Each value is 6, or an offset to a run of bytes."""
    table = b"".join(struct.pack("<HHII", *entry, 6) for entry in entries)
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, len(entries)) + table + bytes(4) + b"\1" * 40


def pixels_with(exif, path):
    PICTURE.save(path, exif=exif)
    return mmm.images(path.parent)[0].pixels


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp"])
@pytest.mark.parametrize("tag", [0x010F, 0x011A, 0x0128, 0x8769, 0x8825])
def test_a_tag_of_any_type_leaves_the_photo_upright(tmp_path, name, tag):
    for kind in range(15):
        for count in (0, 1, 2):
            exif = exif_of((ORIENTATION, SHORT, 1), (tag, kind, count), (0x0128, SHORT, 1))
            assert pixels_with(exif, tmp_path / name).shape == (6, 4, 3), (kind, count)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp"])
def test_an_orientation_that_cannot_be_read_is_passed_over(tmp_path, name):
    for exif in (exif_of((ORIENTATION, 2, 2)), exif_of((ORIENTATION, 12, 2)), b"Exif\0\0rubbish"):
        assert pixels_with(exif, tmp_path / name).shape == (4, 6, 3)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_each_orientation_is_pillows(tmp_path, orientation):
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    found = pixels_with(exif, tmp_path / "a.png")
    with Image.open(tmp_path / "a.png") as image:
        np.testing.assert_array_equal(found, ImageOps.exif_transpose(image))


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_folder_gives_the_same_labels_however_its_name_is_stored(tmp_path, form):
    stored = unicodedata.normalize(form, "été")
    for name in (stored, "hiver"):
        (tmp_path / name).mkdir()
        PICTURE.save(tmp_path / name / "a.png")
    assert mmm.images(tmp_path).labels == ["hiver", "été"]
    for asked in (stored, "été"):
        assert mmm.images(tmp_path, classes=[asked])[0].pixels.shape == (4, 6, 3)
