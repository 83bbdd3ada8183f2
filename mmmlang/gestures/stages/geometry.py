"""Stages that choose the size and the view."""

import math
from collections.abc import Iterator
from typing import Annotated

import numpy as np

from mmmlang.gestures.stages.blurring import blurred
from mmmlang.gestures.stages.stage import (
    Between,
    Frame,
    Picture,
    Share,
    Side,
    Training,
    gray_of,
    stage,
    unmasked,
)
from mmmlang.gestures.stages.wavelets import gradient_of
from mmmlang.ir.arrays import Array

# Shapes the size of fingers must vary by this many levels, and by this share of the finer grain.
# Photos of hands have over twice as much of both.
_FAINT, _GRAINY = 1.5, 0.2


@stage("image")
def resize(picture: Picture, width: Side, height: Side | None = None) -> Picture:
    """Stretches the photo to a size. Given one number, shrinks it to fit, keeping its shape."""
    from PIL import Image

    image = Image.fromarray(picture.rgb)
    if height is None:
        image.thumbnail((width, width))
    else:
        image = image.resize((width, height), Image.Resampling.BILINEAR)
    return unmasked(np.asarray(image))


def _view(frame: Frame, shape: tuple[int, ...], warp: Array) -> Picture:
    from scipy import ndimage

    rgb, mask, _ = frame.whole
    matrix = warp * frame.side / max(shape)
    offset = frame.centre - matrix @ ((np.array(shape) - 1) / 2)
    layers = np.empty((4, *shape), np.float32)
    for source, target in zip([*np.moveaxis(rgb, 2, 0), mask], layers, strict=True):
        ndimage.affine_transform(source, matrix, offset, output=target, order=1, mode="nearest")
    return Picture(np.moveaxis(layers[:3], 0, 2), layers[3], frame)


def has_shapes(rgb: Array) -> bool:
    for layer in gray_of(rgb), 2 * (rgb[..., 0] - rgb[..., 1].astype(np.float32)):
        smooth = blurred(layer, sigma := layer.size**0.5 / 32)
        if (smooth - blurred(smooth, 2 * sigma)).std() > max(
            _FAINT, _GRAINY * (layer - smooth).std()
        ):
            return True
    return False


@stage("mask")
def crop(
    picture: Picture, size: Side = 64, reach: Annotated[float, Between(1, 20)] = 4.8
) -> Picture | None:
    """A square around the strong edges inside the mask, `reach` standard deviations wide."""
    mask = picture.mask
    weight = abs(gradient_of(gray_of(picture.rgb))) * mask * mask
    if not weight.any() or not has_shapes(picture.rgb):
        return None
    weight = np.maximum(weight - weight.mean(), 0).ravel() + 1e-7
    points = np.indices(mask.shape).reshape(2, -1)
    centre = np.average(points, 1, weight)
    spread = np.average((points - centre[:, None]) ** 2, 1, weight).mean() ** 0.5
    side = float(np.clip(reach * spread, 0.3 * min(mask.shape), 1.5 * max(mask.shape)))
    return _view(Frame(picture, centre, side), (size, size), np.eye(2))


@stage("mask", copies=True)
def jitter(
    picture: Picture,
    training: Training,
    copies: Annotated[int, Between(0, 20_000)] = 2000,
    zoom: Annotated[float, Between(1, 4)] = 1.35,
    stretch: Annotated[float, Between(1, 4)] = 1.25,
    shift: Share = 0.05,
    turn: Annotated[float, Between(0, 180)] = 12,
    plain: Share = 0.5,
) -> Iterator[Picture]:
    """In training, makes at least `copies` randomly warped photos for each class.

    The share `plain` of them get a plain background. After `crop`, they see past its borders.
    """
    shape, rng = picture.mask.shape, training.rng
    whole, centre, side = picture.frame or Frame(picture, (np.array(shape) - 1) / 2, max(shape))
    if not copies:
        yield picture
    for _ in range(math.ceil(copies / training.class_size)):
        zoomed, stretched, turned, *moved = rng.uniform(-1, 1, 5)
        cos, sin = math.cos(math.radians(turn * turned)), math.sin(math.radians(turn * turned))
        warp = np.diag([stretch**stretched, stretch**-stretched]) @ [[cos, -sin], [sin, cos]]
        frame = Frame(whole, centre + shift * side * np.array(moved), side * zoom**zoomed)
        rgb, mask, _ = _view(frame, shape, warp)
        if rng.random() < plain:
            layers, kept = np.moveaxis(rgb, 2, 0), np.minimum(3 * mask, 1)
            wall = layers.mean((1, 2), keepdims=True) * rng.uniform(0.5, 1.4)
            layers[:] = kept * layers + (1 - kept) * np.minimum(wall, 255)
        yield Picture(rgb, mask)
