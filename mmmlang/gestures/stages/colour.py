"""Stages that work on colour: finding skin, and taking one layer."""

from typing import Annotated, Literal, TypeAlias

import numpy as np

from mmmlang.gestures.stages.blurring import blurred
from mmmlang.gestures.stages.stage import Between, Picture, gray_of, stage
from mmmlang.ir.arrays import Array

Level: TypeAlias = Annotated[int, Between(0, 255)]

_LEAST_SKIN = 0.005  # of the photo; less than this is speckle
_GRAY = 12  # the most that the channels of a gray pixel differ by


def _chroma(rgb: Array) -> tuple[Array, Array]:
    from PIL import Image

    _, cb, cr = Image.fromarray(rgb.astype(np.uint8, copy=False)).convert("YCbCr").split()
    return np.asarray(cb), np.asarray(cr)


@stage("image", "mask")
def skin(
    picture: Picture,
    cb_low: Level = 77,
    cb_high: Level = 127,
    cr_low: Level = 133,
    cr_high: Level = 173,
) -> Picture | None:
    """Masks the pixels whose Cb and Cr are those of skin."""
    cb, cr = _chroma(picture.rgb)
    mask = (cb_low <= cb) & (cb <= cb_high) & (cr_low <= cr) & (cr <= cr_high)
    enough = np.count_nonzero(mask) >= _LEAST_SKIN * mask.size
    return Picture(picture.rgb, mask) if enough else None


@stage("image", "mask")
def redness(picture: Picture) -> Picture | None:
    """A soft mask of what is redder than the rest of the photo. In a gray photo it is all ones."""
    red, green, blue = np.moveaxis(picture.rgb, 2, 0).astype(np.float32)
    coloured = np.maximum(abs(red - green), abs(green - blue)) > _GRAY
    if coloured.mean() > 0.05 and (coloured & (red > green)).mean() < _LEAST_SKIN:
        return None
    # The constant damps dark pixels, whose hue is mostly noise.
    share = blurred((red - green) / (red + green + blue + 76.5), 1.5 * red.size**0.5 / 64)
    low, high = np.quantile(share[::2, ::2], [0.5, 0.95]).tolist()
    return Picture(picture.rgb, np.clip((share - low + 0.003) / (0.7 * (high - low) + 0.003), 0, 1))


@stage("image mask", "layer")
def layer(
    picture: Picture, channel: Literal["red", "green", "blue", "gray", "binary", "Cr", "V"] = "gray"
) -> Array | None:
    """One layer from 0 to 255, black outside the mask. "binary" is the mask, and "V" is HSV's."""
    rgb, mask, _ = picture
    if not mask.any():
        return None
    match channel:
        case "gray":
            values = gray_of(rgb)
        case "binary":
            values = np.array(255)
        case "Cr":
            values = _chroma(rgb)[1]
        case "V":
            values = rgb.max(axis=2)
        case _:
            values = rgb[..., ("red", "green", "blue").index(channel)]
    return np.asarray(np.multiply(values, mask, dtype=np.float32))
