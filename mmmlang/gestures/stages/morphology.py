"""Stages that clean a mask. They take a soft one as true from a half upward."""

import functools
from typing import Annotated, TypeAlias

import numpy as np

from mmmlang.gestures.stages.stage import Between, Picture, stage
from mmmlang.ir.arrays import Array, Flags, Ints

Size: TypeAlias = Annotated[int, Between(1, 63)]

_SIDES = np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]], np.bool_)


def _flags(picture: Picture) -> Flags:
    return picture.mask if picture.mask.dtype == np.bool_ else picture.mask >= 0.5


@functools.cache
def _mirrored(length: int, size: int) -> Ints:
    return np.pad(np.arange(length), (size // 2, (size - 1) // 2), "symmetric")


def _neighbours(mask: Flags, size: int) -> Array:
    """The pixels set in the square around each. Adding slices is far faster than a rank filter."""
    counts = mask.astype(np.uint8 if size < 16 else np.uint16)
    for length in mask.shape:
        wide = counts.take(_mirrored(length, size), axis=0)
        counts = functools.reduce(np.add, (wide[at : at + length] for at in range(size))).T
    return counts


@stage("mask")
def denoise(picture: Picture, size: Size = 3) -> Picture:
    """The median of the mask over a square."""
    return Picture(picture.rgb, _neighbours(_flags(picture), size) >= (size * size + 1) // 2)


@stage("mask")
def fill(picture: Picture) -> Picture:
    """Fills the holes in the mask."""
    from scipy import ndimage

    # A border joins everything that is outside into one region.
    clear = np.ones(np.add(picture.mask.shape, 2), np.bool_)
    clear[1:-1, 1:-1] = ~_flags(picture)
    regions = np.asarray(ndimage.label(clear, _SIDES)[0])
    return Picture(picture.rgb, regions[1:-1, 1:-1] != regions[0, 0])


@stage("mask")
def dilate(picture: Picture, size: Size = 3) -> Picture:
    """Grows the mask by a square."""
    return Picture(picture.rgb, _neighbours(_flags(picture), size) > 0)


@stage("mask")
def erode(picture: Picture, size: Size = 3) -> Picture:
    """Shrinks the mask by a square."""
    return Picture(picture.rgb, _neighbours(_flags(picture), size) == size * size)
