"""What a stage is: a typed, documented function in this package, marked with `@stage`.

It takes the previous stage's result and then its settings, whose annotations are their checks.
It returns its own result, or None if it finds no hand or no movement.
"""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from mmmlang.ir.arrays import Array

Function = TypeVar("Function", bound=Callable[..., Any])

LARGEST = 512  # photos are decoded to at most this many pixels a side


class Between(NamedTuple):
    least: float
    most: float


class Among(NamedTuple):
    """Choices that are slow to list, and so are listed only when a setting is checked."""

    choices: Callable[[], list[str]]


Side: TypeAlias = Annotated[int, Between(2, LARGEST)]
Share: TypeAlias = Annotated[float, Between(0, 1)]


class Frame(NamedTuple):
    """The square of a larger picture that a crop shows."""

    whole: "Picture"
    centre: Array
    side: float


class Picture(NamedTuple):
    """The kinds `image` and `mask`. The later kinds are plain arrays:

    `layer` is height x width; `band` is channels x height x width; `vectors` is scans x steps x
    numbers; `symbols` is scans x steps; `recording` and `signal` are steps x channels.
    """

    rgb: Array  # height x width x 3, from 0 to 255
    mask: Array  # height x width: true or false, or a weight from 0 to 1
    frame: Frame | None = None


def unmasked(rgb: Array) -> Picture:
    return Picture(rgb, np.ones(rgb.shape[:2], np.bool_))


def gray_of(rgb: Array) -> Array:
    return np.asarray(rgb @ np.array([0.299, 0.587, 0.114], np.float32))


class Training(NamedTuple):
    """What a stage that makes copies knows about a training example."""

    rng: "np.random.Generator"
    class_size: int


class Background(NamedTuple):
    """A copy that shows no gesture. A stage that makes copies may yield these among the others."""

    value: Any


class Stage(NamedTuple):
    function: Callable[..., Any]
    takes: tuple[str, ...]
    gives: str | None
    copies: bool
    stacks: bool


stages: dict[str, Stage] = {}


def stage(
    takes: str, gives: str | None = None, copies: bool = False, stacks: bool = False
) -> Callable[[Function], Function]:
    """`takes` lists kinds, and without `gives` the kind stays as it was.

    A stage that `copies` runs only in training. It is also given a `Training`, and yields results.
    One that `stacks` can also take many inputs at once, along a first axis.
    """

    def enter(function: Function) -> Function:
        stages[function.__name__] = Stage(function, tuple(takes.split()), gives, copies, stacks)
        return function

    return enter
