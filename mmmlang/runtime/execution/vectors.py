"""A few neighbouring numbers of a row, worked on at once.

As plain Python a vector is a numpy slice. Compiled, it is a processor register: `vector_registers`
has that form of each function. numba's own loop vectoriser gives up on loops as short as these.

A `shape` is a tuple whose length, being part of its type, is known at compile time. That length is
the size of a vector, except that a length of 1 (WIDE) stands for WIDEST.
"""

import numpy as np

from mmmlang.ir.arrays import Array, Floats, Ints

WIDEST, WIDE = 8, (0,)
LEAST_EXPONENT, LEAST_POWER = -700.0, -1000.0  # of e and of 2
Shape = tuple[int, ...]


def size_of(shape: Shape) -> int:
    return len(shape) if len(shape) > 1 else WIDEST


def width_of(shape: Shape, rows: Floats) -> int:
    """A constant at compile time, where the shape allows."""
    return len(shape) if len(shape) > 1 else int(rows.shape[1])


def filled(shape: Shape, number: float) -> Floats:
    return np.full(size_of(shape), float(number))


def scratch(shape: Shape, rows: int, columns: int) -> Floats:
    """Unless the shape is the wide one, it must fit one vector, and is then kept in registers."""
    return np.zeros((rows, columns))


def load(shape: Shape, rows: Floats, row: int, column: int) -> Floats:
    """`row` must not be negative."""
    return rows[row, column : column + size_of(shape)].copy()


def picked(shape: Shape, rows: Floats, row: int, columns: Ints, which: int) -> Floats:
    """The numbers of a row that lie in `columns[which]`, none of which may be negative."""
    return np.asarray(rows[row, columns[which]])


def store(rows: Array, row: int, column: int, vector: Floats) -> None:
    rows[row, column : column + len(vector)] = vector


def where_above(left: Floats, right: Floats, then: Floats, otherwise: Floats) -> Floats:
    return np.where(left > right, then, otherwise)


def larger_of(left: Floats, right: Floats) -> Floats:
    """`right` where `left` is NaN."""
    return where_above(left, right, left, right)


def exp_of(vector: Floats) -> Floats:
    """For numbers up to 0. Below LEAST_EXPONENT it gives 0."""
    return np.where(vector > LEAST_EXPONENT, np.exp(np.maximum(vector, LEAST_EXPONENT)), 0.0)


def ceiling_of(vector: Floats) -> Floats:
    return np.asarray(np.ceil(vector))


def two_to(vector: Floats) -> Floats:
    """For whole numbers up to 1,000. Below LEAST_POWER, and for NaN, it gives 0."""
    return np.where(vector > LEAST_POWER, np.exp2(vector), 0.0)


def mantissa_and_power(vector: Floats) -> tuple[Floats, Floats]:
    """Of positive numbers that are not subnormal. For 0 the two are finite, and nothing more."""
    mantissas, powers = np.frexp(vector)
    return mantissas, powers + 0.0


def sum_of(vector: Floats) -> float:
    return float(vector.sum())


def largest_of(vector: Floats) -> float:
    return float(vector.max())


def any_below(vector: Floats, bound: float) -> bool:
    return bool((vector < bound).any())
