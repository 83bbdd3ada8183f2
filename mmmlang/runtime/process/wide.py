"""Numbers, none negative, that each have their own power of two and so never overflow or vanish."""

from typing import NamedTuple

import numpy as np

from mmmlang.ir.arrays import Array, Floats, Ints

ZERO_POWER = -(2.0**50)  # below that of any other number


class Wide(NamedTuple):
    """`mantissa * 2 ** power`. The powers are whole, though held as floats."""

    mantissa: Floats
    power: Floats

    def at(self, places: Array) -> "Wide":
        return Wide(self.mantissa[places], self.power[places])

    def put(self, places: Array, values: "Wide") -> None:
        self.mantissa[places], self.power[places] = values

    def times(self, other: "Wide") -> "Wide":
        return widen(self.mantissa * other.mantissa, self.power + other.power)

    def over(self, other: "Wide") -> "Wide":
        return widen(self.mantissa / other.mantissa, self.power - other.power)

    def sums(self, groups: Ints, count: int) -> "Wide":
        top = np.full(count, ZERO_POWER)
        np.maximum.at(top, groups, self.power)
        return widen(np.bincount(groups, self.floats(top[groups]), count), top)

    def floats(self, unit: Floats | float = 0.0) -> Floats:
        """As multiples of `2 ** unit`."""
        shift = np.minimum(np.maximum(self.power - unit, -4096), 4096).astype(np.int32)
        with np.errstate(over="ignore", under="ignore"):
            return np.asarray(np.ldexp(self.mantissa, shift))


def widen(values: Floats, power: Floats | float = 0.0) -> Wide:
    mantissa, own = np.frexp(values)
    return Wide(mantissa, np.where(mantissa, own + power, ZERO_POWER))


def joined(*parts: Wide) -> Wide:
    return Wide(*map(np.concatenate, zip(*parts, strict=True)))
