"""A model's numbers by name, and the ranges that numbers and data may lie in."""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mmmlang.ir.arrays import Flags, Floats, Ints


class Range(NamedTuple):
    name: str
    phrase: str  # completes "which is not ..."
    lowest: float = -math.inf
    highest: float = math.inf
    has_ends: bool = False  # whether `lowest` and `highest` are themselves allowed
    is_whole: bool = False
    hint: str | None = None  # for data outside it

    def holds(self, values: Floats) -> Flags:
        if self.has_ends:
            inside = (values >= self.lowest) & (values <= self.highest)
        else:
            inside = (values > self.lowest) & (values < self.highest)
        return np.asarray(inside & (values == np.floor(values)) if self.is_whole else inside)


REAL = Range("real", "a finite number")
POSITIVE = Range("positive", "above 0", 0.0)
NOT_NEGATIVE = Range("positive", "0 or more", 0.0, 1e300, has_ends=True)
UNIT = Range("unit", "strictly between 0 and 1", 0.0, 1.0)
CHANCE = Range("unit", "from 0 to 1", 0.0, 1.0, has_ends=True)
SHARES = CHANCE._replace(name="shares")
COUNT = Range("count", "a count", 0.0, 1e15, has_ends=True, is_whole=True)
# Either -pi to pi or 0 to 2 pi, with room for rounding.
ANGLE = Range("angle", "an angle in radians", -6.3, 6.3, True, hint="multiply degrees by 0.0174533")


class Parameter(NamedTuple):
    """One kind of number, such as every state's mean, as a flat array."""

    name: str  # "sd", or in a channel "step.sd"
    values: Floats
    range: Range
    owners: Ints  # the state of each value, or -1
    details: Sequence[str] = ()  # of each value, where a state has several
    rows: Ints | None = None  # shares `rows[i]:rows[i + 1]` add up to 1
    aliases: tuple[str, ...] = ()  # other names that `shared=` and `fixed=` may give it
    absent: int = 0  # shares that are 0, and so have no value here
    size: int = 1  # how many values are left if all states share it

    def is_among(self, names: Collection[str]) -> bool:
        return any(name in names for name in (self.name, *self.aliases))

    def in_channel(self, channel: str) -> "Parameter":
        """It goes on answering to its bare names, and answers to the channel's too."""
        names = (self.name, *self.aliases)
        aliases = (*names, channel, *(f"{channel}.{name}" for name in self.aliases))
        return self._replace(name=f"{channel}.{self.name}", aliases=aliases)


def by_state(name: str, values: Floats, bounds: Range, aliases: tuple[str, ...] = ()) -> Parameter:
    """From an array with a number or a vector for each state."""
    size = values[0].size
    details = [str(at + 1) for at in range(size)] * len(values) if values.ndim > 1 else ()
    owners = np.arange(len(values)).repeat(size)
    return Parameter(name, values.ravel(), bounds, owners, details, aliases=aliases, size=size)


def free_count(parameters: Iterable[Parameter], shared: Collection[str] = ()) -> int:
    count = 0
    for each in parameters:
        if each.is_among(shared):
            count += each.size - (each.rows is not None)
        else:
            count += len(each.values) - (0 if each.rows is None else len(each.rows) - 1)
    return count


def names_of(parameters: Iterable[Parameter]) -> list[str]:
    return list(dict.fromkeys(name for each in parameters for name in (each.name, *each.aliases)))
