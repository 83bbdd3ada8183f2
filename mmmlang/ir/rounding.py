"""A model with its numbers cut to the digits that matter, for people to read."""

import dataclasses
import math
from typing import Any

import numpy as np

from mmmlang.ir.arrays import Floats, Node
from mmmlang.ir.models import ModelIR
from mmmlang.ir.values import spell_weight

DIGITS = 4
_SHORT = 8  # characters; a number that is no longer was probably typed, and stays as it is


def readable(model: ModelIR) -> ModelIR:
    """More digits are kept where four would not do, as in a nearly singular covariance."""
    for digits in range(DIGITS, 16, 2):
        shortened: ModelIR = _rounded(model, digits)
        try:
            shortened.validate()
        except ValueError:
            continue
        return shortened
    return model


def _rounded(value: Any, digits: int) -> Any:
    if isinstance(value, Node) and dataclasses.is_dataclass(value):
        changes = {}
        for field in dataclasses.fields(value):
            own, scale = getattr(value, field.name), value.scale_of(field.name)
            is_numbers = isinstance(own, np.ndarray) and own.dtype.kind == "f"
            if field.name not in value.printed_exactly:
                changes[field.name] = (
                    _numbers(own, digits, scale) if is_numbers else _rounded(own, digits)
                )
        return dataclasses.replace(value, **changes)
    if type(value) is tuple:
        return tuple(_rounded(item, digits) for item in value)
    return _number(value, digits) if isinstance(value, float) else value


def _numbers(numbers: Floats, digits: int, scale: Floats | None) -> Floats:
    if scale is not None:
        pairs = zip(numbers.flat, np.broadcast_to(scale, numbers.shape).flat, strict=True)
        return np.reshape([_number(float(x), digits, own) for x, own in pairs], numbers.shape)
    if not (numbers % 1).any():  # counts
        return numbers
    distinct, which = np.unique(numbers, return_inverse=True)
    return np.array([_number(x, digits) for x in distinct.tolist()])[which].reshape(numbers.shape)


def _number(number: float, digits: int, scale: float = math.inf) -> float:
    """Whole numbers stay whole, and a change is always under a hundredth of `scale`."""
    if not math.isfinite(number) or len(spell_weight(abs(number))) <= _SHORT:
        return number
    decimals = digits - 1 - math.floor(math.log10(abs(number)))
    if abs(number) < 1e15:
        decimals = max(decimals, 0)
    if 0 < scale < math.inf:
        decimals = max(decimals, digits - 2 - math.floor(math.log10(scale)))
    return round(number, decimals)
