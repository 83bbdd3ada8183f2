"""Simulated conditions for benchmarks/gestures.py. Each alters a photo of a hand on a pale wall.

Rooms and faces are the sample pictures of scikit-image, scikit-learn and matplotlib. Those under
`tuning` were used to choose the settings of `hands`, and the others only to report on it.
"""

from functools import cache

import numpy as np
from PIL import Image, ImageFilter, ImageOps
from scipy import ndimage

FRAME = (640, 480)


@cache
def _rooms(tuning):
    from skimage import data
    from sklearn.datasets import load_sample_image

    if tuning:
        found = data.coffee(), data.rocket(), data.brick(), data.chelsea(), data.page()
    else:
        china, flower = map(load_sample_image, ["china.jpg", "flower.jpg"])
        found = data.stereo_motorcycle()[0], china, flower, data.gravel(), data.coins()
    return [Image.fromarray(each).convert("RGB") for each in found]


@cache
def _portraits(tuning):
    from matplotlib.cbook import get_sample_data
    from skimage import data

    astronaut = Image.fromarray(data.astronaut())
    found = [astronaut.crop((140, 10, 310, 210)), astronaut.crop((90, 0, 360, 320))]
    if not tuning:
        hopper = Image.open(get_sample_data("grace_hopper.jpg")).convert("RGB")
        found += [hopper.crop((130, 70, 400, 380)), hopper]
    return found


def _skin_of(photo):
    """The hand's outline, which on a pale wall is where the photo is reddest."""
    from skimage.filters import threshold_otsu

    red, _, blue = np.moveaxis(np.asarray(photo, float), 2, 0)
    warmth = ndimage.gaussian_filter((red - blue) / (red + blue + 20), 0.7)
    parts = ndimage.label(warmth > 0.8 * threshold_otsu(warmth))[0]
    largest = parts == 1 + np.bincount(parts.ravel(), minlength=2)[1:].argmax()
    return Image.fromarray(np.uint8(255 * largest)).filter(ImageFilter.GaussianBlur(0.6))


def _wall(photo):
    return tuple(np.median(np.asarray(photo)[:, [0, -1]], (0, 1)).astype(int).tolist())


def _either_way(image, rng):
    return ImageOps.mirror(image) if rng.random() < 0.5 else image


def _room(rng, tuning):
    room = _either_way(_rooms(tuning)[rng.integers(5)], rng)
    share = rng.uniform(0.5, 1)
    left, top = rng.uniform(0, 1 - share, 2) * room.size
    return room.resize(FRAME, box=(left, top, left + share * room.width, top + share * room.height))


def _add_face(frame, side, rng, tuning):
    portraits = _portraits(tuning)
    face = _either_way(portraits[rng.integers(len(portraits))], rng)
    face = ImageOps.contain(face, (int(rng.uniform(200, 310)), 480), Image.Resampling.BILINEAR)
    frame.paste(
        face, (320 * side + rng.integers(320 - face.width), rng.integers(480 - face.height))
    )
    return frame


def _beside_face(frame, photo, outline, rng, tuning):
    side, size = rng.integers(2), (FRAME[0] // 3,) * 2
    place = 320 * (1 - side) + rng.integers(320 - size[0]), rng.integers(480 - size[1])
    _add_face(frame, side, rng, tuning).paste(
        photo.resize(size), place, outline and outline.resize(size)
    )
    return frame


def unchanged(photo, rng, tuning):
    return photo


def mirrored(photo, rng, tuning):
    return ImageOps.mirror(photo)


def tilted(photo, rng, tuning):
    return photo.rotate(rng.choice([-35, 35]), Image.Resampling.BILINEAR, fillcolor=_wall(photo))


def beside_face(photo, rng, tuning):
    """The photo is a third of the frame wide, on a wall of its own colour."""
    return _beside_face(Image.new("RGB", FRAME, _wall(photo)), photo, None, rng, tuning)


def pasted_in_room(photo, rng, tuning):
    return _beside_face(_room(rng, tuning), photo, None, rng, tuning)


def cut_out_in_room(photo, rng, tuning):
    """The clutter shows between the fingers."""
    return _beside_face(_room(rng, tuning), photo, _skin_of(photo), rng, tuning)


def darker_skin(photo, rng, tuning):
    darker = np.asarray(photo) * np.array([0.45, 0.38, 0.36])
    return Image.composite(Image.fromarray(darker.astype(np.uint8)), photo, _skin_of(photo))


def dim_light(photo, rng, tuning):
    """A quarter of the brightness, with a sensor's noise."""
    dim = np.asarray(photo) / 4 + rng.normal(0, 3, (photo.height, photo.width, 3))
    return Image.fromarray(dim.clip(0, 255).astype(np.uint8))


def empty_room(photo, rng, tuning):
    return _room(rng, tuning)


def only_face(photo, rng, tuning):
    frame = _room(rng, tuning) if rng.random() < 0.5 else Image.new("RGB", FRAME, _wall(photo))
    return _add_face(frame, rng.integers(2), rng, tuning)


def close_face(photo, rng, tuning):
    """One of a hundred small gray portraits from Labeled Faces in the Wild, tinted as skin."""
    from skimage import data

    gray = data.lfw_subset()[rng.integers(50) + 50 * (not tuning)]
    face = Image.fromarray(np.uint8(gray[..., None] * [255, 200, 170])).resize((70, 80))
    frame = Image.new("RGB", (100, 100), _wall(photo))
    frame.paste(face, (15, 10))
    return frame


def frames_of(photos, condition, tuning=False):
    rng = np.random.default_rng(0)
    return [np.asarray(condition(Image.fromarray(each.pixels), rng, tuning)) for each in photos]
