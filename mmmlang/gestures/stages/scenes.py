"""Training views for a search: the hand in many settings, and things that are not a hand."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Annotated

import numpy as np

from mmmlang.gestures.stages.colour import redness
from mmmlang.gestures.stages.finding import clutter
from mmmlang.gestures.stages.finding.regions import Regions
from mmmlang.gestures.stages.finding.views import SIZE, Pyramid, Window
from mmmlang.gestures.stages.geometry import has_shapes
from mmmlang.gestures.stages.stage import (
    Background,
    Between,
    Picture,
    Share,
    Training,
    stage,
    unmasked,
)
from mmmlang.ir.arrays import Array

_BACKGROUNDS = 0.5  # for each copy of a hand


@stage("image", copies=True)
def scenes(
    picture: Picture,
    training: Training,
    copies: Annotated[int, Between(0, 20_000)] = 2000,
    zoom: Annotated[float, Between(1, 4)] = 1.4,
    stretch: Annotated[float, Between(1, 4)] = 1.25,
    shift: Share = 0.07,
    turn: Annotated[float, Between(0, 180)] = 15,
    moved: Share = 0.6,
) -> Iterator[Picture | Background]:
    """In training, makes at least `copies` warped views of the hand for each class.

    The share `moved` of them are put in a drawn room or on a plain wall. It also makes views of
    rooms, faces and mere parts of the hand, as the background.
    """
    rng, photo = training.rng, Pyramid(picture.rgb)
    masked = redness(unmasked(photo.levels[0]))
    if masked is None or not has_shapes(masked.rgb):
        return
    hand, *others = Regions(photo).proposed(8, smallest=0)
    hand = hand._replace(tilt=0)
    parts = [each for each in others if each.side < 0.55 * hand.side]
    outline = Pyramid(np.repeat(np.minimum(2 * masked.mask, 1)[..., None], 3, axis=2))
    count = max(1, math.ceil(copies / training.class_size))
    for _ in range(count):
        window = _shaken(hand, rng, zoom, shift, turn) if copies else hand
        stretched = stretch ** rng.uniform(-1, 1) if copies else 1
        rgb = photo.layers_in(window, stretched)
        if copies and rng.random() < moved:
            kept = outline.layers_in(window, stretched)
            rgb = kept * rgb * rng.uniform(0.5, 1.1) + (1 - kept) * _wall(rng)
        yield _exposed(rgb, rng)
    for _ in range(math.ceil(_BACKGROUNDS * count)):
        yield Background(_exposed(_no_hand(photo, hand, parts, rng), rng))


def _shaken(
    window: Window, rng: "np.random.Generator", zoom: float, shift: float, turn: float
) -> Window:
    zoomed, turned, x, y = rng.uniform(-1, 1, 4).tolist()
    centre = window.centre + shift * window.side * complex(x, y)
    return Window(centre, window.side * zoom**zoomed, turn * turned)


def _exposed(rgb: Array, rng: "np.random.Generator") -> Picture:
    """Some views get the grain of a dim room."""
    if rng.random() < 0.3:
        grain = rng.random((SIZE, SIZE, 3), np.float32) - 0.5
        rgb = np.maximum(rgb + grain * (rng.uniform(0, 0.2) * rgb.mean()), 0)
    return unmasked(rgb)


def _wall(rng: "np.random.Generator") -> Array:
    if rng.random() < 0.4:
        return np.asarray(rng.uniform(20, 240) * rng.uniform(0.9, 1.1, 3), np.float32)
    middle = Window((0.5 + 0.5j) * clutter.SIDE, 0.6 * clutter.SIDE)
    room = clutter.room(int(rng.integers(clutter.DRAWINGS)))
    return room.layers_in(_shaken(middle, rng, 1.5, 0.3, 10))


@lru_cache(clutter.DRAWINGS)
def _proposed_in_room(number: int) -> list[Window]:
    return Regions(clutter.room(number)).proposed(8)


def _no_hand(
    photo: Pyramid, hand: Window, parts: list[Window], rng: "np.random.Generator"
) -> Array:
    """A room, a face, a patch or a piece of the hand, or the hand from too far away."""
    kind, number = rng.random(), int(rng.integers(clutter.DRAWINGS))
    if kind < 0.3:
        windows = _proposed_in_room(number)
        window = _shaken(windows[rng.integers(len(windows))], rng, 1.3, 0.1, 45)
        return clutter.room(number).layers_in(window)
    if kind < 0.6:
        head = Window((0.5 + 0.5j) * clutter.SIDE, 0.65 * clutter.SIDE)
        return clutter.face(number).layers_in(_shaken(head, rng, 1.7, 0.15, 45))
    if kind < 0.8 and parts:
        window = _shaken(parts[rng.integers(len(parts))], rng, 1.2, 0.1, 30)
    elif kind < 0.93:
        window = _shaken(hand._replace(side=0.4 * hand.side), rng, 1.3, 0.8, 45)
    else:
        window = _shaken(hand._replace(side=3 * hand.side), rng, 1.3, 0.3, 45)
    return photo.layers_in(window._replace(mirrored=rng.random() < 0.5))
