"""Sums and products of chances, held as plain numbers or as logs.

A kernel takes the `Form` as a tuple, whose length numba knows. So each is compiled apart, and
neither pays for the other.
"""

import math
from typing import TypeAlias

from mmmlang.runtime.execution.jit import inlined

Form: TypeAlias = tuple[int, ...]
PLAIN: Form = (0,)
LOGS: Form = (0, 0)


@inlined
def is_logs(form: Form) -> bool:
    return len(form) > 1


@inlined
def zero(form: Form) -> float:
    return -math.inf if len(form) > 1 else 0.0


@inlined
def times(form: Form, left: float, right: float) -> float:
    return left + right if len(form) > 1 else left * right


@inlined
def plus(form: Form, left: float, right: float) -> float:
    if len(form) == 1:
        return left + right
    high, low = max(left, right), min(left, right)
    return high + math.log1p(math.exp(low - high)) if low > high - 37 else high


@inlined
def as_plain(form: Form, chance: float) -> float:
    return math.exp(chance) if len(form) > 1 else chance
