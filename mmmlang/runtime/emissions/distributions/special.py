"""Special functions in numpy alone, since importing scipy's takes longer than a small fit."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from mmmlang.ir.arrays import Floats

_SHIFT = 10  # the series below are exact to 1e-15 from here on
_FEW = 12  # numbers, for which a Python loop is quicker than numpy's many calls
_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6)
_OF_LOG_GAMMA = [b / (2 * k * (2 * k - 1)) for k, b in enumerate(_BERNOULLI, 1)]
_OF_DIGAMMA = [b / (2 * k) for k, b in enumerate(_BERNOULLI, 1)]
HALF_LOG_TAU = math.log(2 * math.pi) / 2


def _series(coefficients: Any, x: Any) -> Any:
    total = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        total = total * x + coefficient
    return total


def _elementwise(of_one: Callable[[float], float], of_many: Callable[[Any], Any], x: Any) -> Floats:
    x = np.asarray(x)
    if x.size > _FEW:
        return np.asarray(of_many(x))
    each = [of_one(own) if 1e-150 < own < 1e150 else of_many(np.float64(own)) for own in x.flat]
    return np.array(each).reshape(x.shape)


def _log_gamma(x: Any) -> Any:
    far, product = x + _SHIFT, 1.0
    for step in range(_SHIFT):
        product = product * ((x + step) / far)
    stirling = (far - 0.5 - _SHIFT) * np.log(far) - far + HALF_LOG_TAU
    return stirling + _series(_OF_LOG_GAMMA, 1 / (far * far)) / far - np.log(product)


def _digamma(x: Any) -> Any:
    far = x + _SHIFT
    square = 1 / (far * far)
    below = sum(1 / (x + step) for step in range(_SHIFT))
    return np.log(far) - 0.5 / far - square * _series(_OF_DIGAMMA, square) - below


def _trigamma(x: Any) -> Any:
    far = x + _SHIFT
    square = 1 / (far * far)
    below = sum(1 / ((x + step) * (x + step)) for step in range(_SHIFT))
    return (1 + 0.5 / far + square * _series(_BERNOULLI, square)) / far + below


def log_gamma(x: Any) -> Floats:
    return _elementwise(math.lgamma, _log_gamma, x)


def digamma(x: Any) -> Floats:
    return _elementwise(lambda own: _digamma(float(own)), _digamma, x)


def trigamma(x: Any) -> Floats:
    return _elementwise(lambda own: _trigamma(float(own)), _trigamma, x)


def of_counts(function: Callable[[Floats], Floats], counts: Floats) -> Floats:
    """`function` of a row of counts. Each is worked out once, if they repeat."""
    if (highest := counts.max(initial=0)) < len(counts) / 2:
        return function(np.arange(highest + 1)).take(counts.astype(np.int64), axis=-1)
    return function(counts)


def log_factorials(counts: Floats) -> Floats:
    return of_counts(lambda each: log_gamma(each + 1), counts)


@functools.lru_cache(256)
def _scaled_bessel(order: int, x: float) -> float:
    """I(order, x) / exp(x), for the orders 0 and 1."""
    total, step = 0.0, 0
    term = (x / 2) ** order * math.exp(-x) if x < 25 else 1 / math.sqrt(2 * math.pi * x)
    while abs(term) > 1e-17 * total:
        total, step = total + term, step + 1
        if x < 25:
            term *= x * x / (4 * step * (step + order))
        else:
            term *= ((2 * step - 1) ** 2 - 4 * order) / (8 * step * x)
    return total


def scaled_bessel(order: int, x: Floats) -> Floats:
    return np.array([_scaled_bessel(order, own) for own in x.ravel().tolist()]).reshape(x.shape)
