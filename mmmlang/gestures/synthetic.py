"""Synthetic hands, drawn from a few shapes, for demonstrations and tests."""

import math

import numpy as np

from mmmlang.ir.arrays import Array

# Which fingers are out: thumb, index, middle, ring, little.
GESTURES = {"fist": "", "five": "01234", "horns": "14", "point": "1", "thumb": "0", "v": "12"}
SIZE = 96

# Where each starts from the palm's centre, its degrees from upright, and its length; in palm radii.
_FINGERS = (
    (-0.7, 0.3, -62, 1.25),
    (-0.66, -0.7, -16, 1.55),
    (-0.2, -0.8, 2, 1.7),
    (0.26, -0.8, 13, 1.55),
    (0.68, -0.6, 28, 1.25),
)
_SKINS = ((241, 194, 167), (224, 172, 135), (198, 134, 96), (141, 92, 62))


def draw_hand(gesture: str, rng: "np.random.Generator") -> Array:
    """A hand of random skin, size, place and tilt, on a shaded and grainy wall."""
    from PIL import Image, ImageDraw

    side = 2 * SIZE  # drawn large and reduced, for smooth outlines
    wall = rng.uniform(70, 200) + rng.uniform([-25, 0, 0], [0, 15, 35])
    image = Image.new("RGB", (side, side), tuple(wall.astype(int).tolist()))
    pen, skin = ImageDraw.Draw(image), _SKINS[rng.integers(len(_SKINS))]
    centre = complex(*rng.uniform([0.42, 0.54], [0.58, 0.64])) * side
    unit = side * rng.uniform(0.13, 0.17) * complex(np.exp(1j * rng.uniform(-0.2, 0.2)))

    def limb(start: complex, end: complex, radius: float) -> None:
        ends = [(point.real, point.imag) for point in (centre + start * unit, centre + end * unit)]
        radius *= abs(unit)
        pen.line(ends, skin, round(2 * radius))
        for x, y in ends:
            pen.ellipse((x - radius, y - radius, x + radius, y + radius), skin)

    limb(0.5j, 1.8j, 0.62)
    limb(-0.05j, 0.15j, 0.95)
    for finger, (x, y, degrees, length) in enumerate(_FINGERS):
        angle = math.radians(degrees + rng.uniform(-5, 5))
        length *= rng.uniform(0.9, 1.1) if str(finger) in GESTURES[gesture] else 0.15
        limb(
            complex(x, y), complex(x + length * math.sin(angle), y - length * math.cos(angle)), 0.2
        )
    light = 1 + np.linspace(-1, 1, SIZE)[:, None] * rng.uniform(-0.15, 0.15)
    pixels = np.asarray(image.reduce(2)) * light + rng.normal(0, 3, (SIZE, SIZE, 3))
    return np.asarray(np.clip(pixels, 0, 255), np.uint8)
