"""Drawn rooms and faces. They teach a recogniser what is not a hand, without any photos of that."""

from functools import cache
from typing import Any

import numpy as np

from mmmlang.gestures.stages.finding.views import Pyramid
from mmmlang.ir.arrays import Array

DRAWINGS = 150  # of each kind, to learn from
SIDE = 128
_LARGE = 2 * SIDE  # drawn large and reduced, for smooth outlines


def _colour(rng: "np.random.Generator", is_skin: bool = False) -> Array:
    if is_skin:
        return np.asarray(rng.uniform(80, 245) * rng.uniform([1, 0.62, 0.5], [1, 0.86, 0.72]))
    return np.asarray(rng.uniform(10, 240) * (1 + rng.choice([0.03, 0.3]) * rng.normal(size=3)))


def _ink(colour: Array) -> tuple[int, ...]:
    return tuple(colour.clip(0, 255).astype(int).tolist())


def _finished(image: Any, rng: "np.random.Generator") -> Pyramid:
    """Adds blur, and blotches of every size, which stand for shading and texture."""
    from PIL import Image, ImageFilter

    pixels = np.asarray(image.filter(ImageFilter.BoxBlur(rng.uniform(0, 2))).reduce(2), np.float32)
    for cells in 4, 8, 16, 32, 64:
        blotches = Image.fromarray(rng.normal(1, rng.uniform(0, 0.11), (cells, cells)).astype("f"))
        pixels *= np.asarray(blotches.resize((SIDE, SIDE)))[..., None]
    return Pyramid(pixels.clip(0, 255))


@cache
def room(number: int) -> Pyramid:
    """Boxes, discs, bars and stripes, heaped on one another."""
    from PIL import Image, ImageDraw

    rng = np.random.default_rng([0, number])
    image = Image.new("RGB", (_LARGE, _LARGE), _ink(_colour(rng)))
    pen = ImageDraw.Draw(image)
    for size in np.sort(6 + 200 * rng.random(int(3 * 40 ** rng.random())) ** 3)[::-1]:
        centre, ink = rng.uniform(0, _LARGE, 2), _ink(_colour(rng, rng.random() < 0.3))
        half = size * rng.uniform(0.1, 0.7, 2)
        match rng.integers(5):
            case 0 | 1:
                pen.rectangle([*(centre - half), *(centre + half)], ink)
            case 2:
                pen.ellipse([*(centre - half), *(centre + half)], ink)
            case 3:
                pen.polygon((centre + size * rng.normal(0, 0.5, (4, 2))).ravel().tolist(), ink)
            case _:
                along, apart = size * rng.normal(size=2), rng.normal(0, 12, 2)
                for start in centre + np.arange(rng.integers(1, 7))[:, None] * apart:
                    pen.line([*start, *(start + along)], ink, int(rng.integers(2, 9)))
    return _finished(image, rng)


@cache
def face(number: int) -> Pyramid:
    """A head and shoulders. The face is in the middle, and about half as tall as the picture."""
    from PIL import Image, ImageDraw

    rng = np.random.default_rng([1, number])
    image = Image.fromarray(room(number).levels[0].astype(np.uint8)).resize((_LARGE, _LARGE))
    if rng.random() < 0.5:
        image.paste(_ink(_colour(rng)), (0, 0, _LARGE, _LARGE))
    pen, skin = ImageDraw.Draw(image), _colour(rng, True)
    hair, turned = _colour(rng, True) * rng.uniform(0.1, 0.9), rng.normal(0, 0.12)
    unit = _LARGE / 4 * np.array([rng.uniform(0.9, 1.1), 1])

    def oval(x: float, y: float, width: float, height: float, colour: Array) -> None:
        centre, half = np.array([x, y]), np.array([width, height]) * rng.uniform(0.88, 1.12, 2)
        corners = _LARGE / 2 + unit * np.array([centre - half, centre + half])
        pen.ellipse(corners.ravel().tolist(), _ink(colour))

    oval(0, -0.3, rng.uniform(0.75, 1.1), rng.uniform(0.8, 1.2), hair)
    oval(0, 2.2, 1.9, 1.1, _colour(rng))
    oval(0, 0.9, 0.42, rng.uniform(0.3, 0.7), skin * rng.uniform(0.6, 0.95))
    oval(0, 0, 0.75, 1, skin)
    oval(rng.normal(0, 0.2), -0.95, 0.65, rng.uniform(0.1, 0.5), hair)
    shade = rng.uniform(0.6, 0.9)
    for x in turned - 0.32, turned + 0.32:
        oval(x, -0.17, 0.22, 0.14, skin * shade)
        oval(x, -0.34, 0.2, 0.04, hair * 0.7)
        oval(x, -0.15, 0.13, 0.055, skin * rng.uniform(0.2, 1.2))
        oval(x, -0.15, 0.06, 0.06, hair * 0.3)
    oval(turned + rng.normal(0, 0.07), 0.08, 0.06, 0.22, skin * rng.uniform(0.75, 1.15))
    oval(turned, 0.27, 0.17, 0.05, skin * shade * 0.8)
    oval(turned, 0.54, 0.28, rng.uniform(0.04, 0.12), skin * [0.75, 0.5, 0.55])
    oval(turned, 0.53, 0.2, 0.03, skin * rng.uniform(0.2, 1.4))
    return _finished(image, rng)
