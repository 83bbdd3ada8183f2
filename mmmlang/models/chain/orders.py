"""The order at which a chain is used: a number, a cycled list, or another model."""

import copy
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Floats, Ints
from mmmlang.ir.values import number_in
from mmmlang.models.model import Model, Weighted
from mmmlang.models.requests import SampleOptions
from mmmlang.values.arguments import amount, is_number, wrong
from mmmlang.values.frames import plain_data
from mmmlang.values.operators import native
from mmmlang.values.stream import Stream


class Orders:
    """Checks an `order` argument against a chain whose longest key is `highest`."""

    def __init__(self, order: Any, highest: int) -> None:
        self._highest = highest
        self._driver: Model | None = None
        self.cycle: Floats = np.zeros(0)  # empty when a model gives the orders
        if isinstance(order := plain_data(native(order)), Model):
            self._driver = order
            self._by_value = {value: self._value_as_order(value) for value in _values_of(order)}
        elif isinstance(order, list | tuple | range | np.ndarray) and len(order):
            self.cycle = np.array([self._clamped(each) for each in order])
        elif order is None or is_number(order):
            self.cycle = np.array([highest if order is None else self._clamped(order)], float)
        else:
            raise wrong("order", "a number, a list of numbers or a model of numbers", order)

    def _clamped(self, order: Any) -> float:
        return float(min(amount(order, "an order"), self._highest))

    def _value_as_order(self, value: Any) -> float:
        number = number_in(value) if isinstance(value, str) else value
        if number is None or not is_number(number) or number < 0:
            raise wrong(
                "each value of the model that gives the order", "a number, 0 or more", value
            )
        return self._clamped(number)

    @property
    def steady(self) -> bool:
        """Whether every step has the same order, whole or fractional."""
        return len(self.cycle) == 1

    def chances(self, order: float) -> Floats:
        """The probability of each whole order, for an order that may be fractional."""
        return np.array([max(0.0, 1 - abs(k - float(order))) for k in range(self._highest + 1)])

    def first_chances(self) -> Floats:
        """The probability of each whole order at the first step."""
        if self._driver is None:
            return self.chances(self.cycle[0])
        first = self._driver.next_chances(None)
        return np.asarray(
            sum(p * self.chances(self._by_value[value]) for value, p in first.items())
        )

    def steady_chances(self, verb: str) -> Floats:
        if not self.steady:
            raise MmmError(f"{verb}() takes one number as its order, whole or fractional")
        return self.first_chances()

    def from_step(self, step: int) -> "Orders":
        """The orders that are left after `step` steps of a number or a list."""
        later = copy.copy(self)
        later.cycle = np.roll(self.cycle, -step)
        return later

    def schedule(self, rng: np.random.Generator) -> "Schedule":
        if self._driver is None:
            return Schedule(self.cycle, None, rng)
        feed = self._driver.feed(SampleOptions(int(rng.spawn(1)[0].integers(1 << 62))))
        return Schedule(self.cycle, map(self._by_value.__getitem__, Stream.of(feed, None)), rng)


def _values_of(driver: Model) -> tuple[Any, ...]:
    if not isinstance(driver, Weighted):
        raise driver.cannot("sample")
    alphabet = getattr(driver.ir, "alphabet", None)
    if alphabet is None or getattr(driver.ir, "end", None) is not None:
        raise MmmError("the model that gives the order must give one symbol per step, without end")
    if getattr(driver.ir, "final", ()):
        raise MmmError(
            "the model that gives the order must go on, so it cannot have final symbols",
            hint="fit it with final=[]",
        )
    return alphabet.values  # type: ignore[no-any-return]


class Schedule:
    """The whole order of each step to come."""

    def __init__(
        self, cycle: Floats, driven: Iterator[float] | None, rng: np.random.Generator
    ) -> None:
        self._cycle, self._driven, self._position = cycle, driven, 0
        # A stream of its own keeps the symbols independent of how many are drawn at a time.
        self._rng = rng.spawn(1)[0] if driven or (cycle % 1).any() else None

    def take(self, count: int) -> Ints:
        """One order for each step, or a single one if it holds for them all."""
        if self._driven is not None:
            orders = np.fromiter(itertools.islice(self._driven, count), float, count)
        elif len(self._cycle) > 1:
            orders = self._cycle[(self._position + np.arange(count)) % len(self._cycle)]
            self._position += count
        else:
            orders = self._cycle
        if self._rng is not None:
            orders = np.minimum(orders + self._rng.random(count), np.ceil(orders))
        return orders.astype(np.int64)
