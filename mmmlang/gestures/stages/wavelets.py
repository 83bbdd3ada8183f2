"""Stages that make wavelet bands."""

from typing import Annotated, Literal

import numpy as np

from mmmlang.gestures.stages.blurring import blurred
from mmmlang.gestures.stages.stage import Among, Between, Picture, Share, gray_of, stage
from mmmlang.ir.arrays import Array


def _wavelets() -> list[str]:
    import pywt

    return list(pywt.wavelist(kind="discrete"))


@stage("layer", "band")
def dwt(
    layer: Array,
    wavelet: Annotated[str, Among(_wavelets)] = "haar",
    level: Annotated[int, Between(1, 9)] = 1,
    band: Literal["LL", "LH", "HL", "HH"] = "LL",
) -> Array:
    """One band of the 2-D discrete wavelet transform, scaled so that LL is an average."""
    import pywt

    for kept in ["LL"] * (level - 1) + [band]:
        for axis, half in ((1, kept[0]), (0, kept[1])):
            layer = pywt.dwt(layer, wavelet, "periodization", axis)[half == "H"]
    return np.asarray(layer[None] / 2**level)


def gradient_of(layer: Array) -> Array:
    """The undecimated Haar details HL and LH as one complex number. They do not wrap around."""
    wide = np.concatenate([layer, layer[:, -1:]], axis=1)
    wide = np.concatenate([wide, wide[-1:]])
    falling, rising = wide[:-1, :-1] - wide[1:, 1:], wide[1:, :-1] - wide[:-1, 1:]
    return np.asarray((falling + rising) / 4 + (falling - rising) * 0.25j)


@stage("image mask", "band")
def edges(
    picture: Picture, orientations: Annotated[int, Between(2, 32)] = 8, outside: Share = 0.2
) -> Array:
    """Undecimated Haar details by orientation, relative to the local contrast.

    Edges outside the mask have the weight `outside`.
    """
    rgb, mask = picture.rgb.astype(np.float32, copy=False), picture.mask.astype(np.float32)
    light, colour = gradient_of(gray_of(rgb)), gradient_of(2 * (rgb[..., 0] - rgb[..., 1]))
    gradient = np.where(abs(colour) > abs(light), colour, light)
    strength = abs(gradient) * (outside + (1 - outside) * mask)
    local = np.sqrt(blurred(strength**2, 6))
    strength /= local + 1.5 * local.mean() + 0.5
    # Each pixel is shared between its two nearest orientations.
    angle = np.angle(gradient) / np.pi
    angle = (angle - np.floor(angle)) * orientations
    apart = abs(angle - np.arange(orientations, dtype=np.float32)[:, None, None])
    return np.asarray(strength * np.maximum(1 - np.minimum(apart, orientations - apart), 0))
