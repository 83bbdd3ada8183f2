"""The chance of each length of stay, and the stay that best fits counts of those lengths."""

import math

import numpy as np

from mmmlang import limits
from mmmlang.ir.arrays import Floats
from mmmlang.ir.hidden.stays import Stay
from mmmlang.runtime.execution.jit import fast

_NEGLIGIBLE = -30.0  # the log of the chance of a length that is left to the tail
_UNSEEN = 1e-290  # a stay with less weight than this has no evidence
_SIZES = (0.1, 1e6)  # of a fitted negative binomial; at the largest it is a Poisson


def _count_logs(mean: float, size: float, least: int, reach: int, most: int) -> Floats:
    """Goes on to the first negligible length, times `reach`. A Poisson's size is infinite."""
    growth = math.log(mean) - math.log1p(mean / size)
    first = -mean if size == math.inf else -size * math.log1p(mean / size)
    count, log = 0, first
    while (count < mean or log > _NEGLIGIBLE) and count <= most:
        log += growth + math.log((1 + count / size) / (count + 1))
        count += 1
    logs = np.full(least + min((count + 1) * reach, most + 1), -math.inf)
    logs[least - 1] = first
    for count in range(len(logs) - least):
        change = growth + math.log((1 + count / size) / (count + 1))
        logs[least + count] = logs[least + count - 1] + change
    return logs


def _table_logs(weights: Floats, least: int) -> Floats:
    logs, total = np.full(least - 1 + len(weights), -math.inf), math.log(weights.sum())
    for count in range(len(weights)):
        if weights[count] > 0:
            logs[least - 1 + count] = math.log(weights[count]) - total
    return logs


def length_logs(stay: Stay, reach: int) -> tuple[Floats, float]:
    """The log chance of 1, 2, 3... steps, and the chance of lingering one more in the last.

    A count has no largest value, so its last length stands for all that are longer. A larger
    `reach` moves that further out.
    """
    numbers = stay.numbers
    if stay.kind == "table" or numbers[0] == 0:
        weights = numbers if stay.kind == "table" else np.ones(1)
        return fast(_table_logs, 4 * len(weights))(weights, stay.least), 0.0
    size = numbers[1] if stay.kind == "negbinomial" else math.inf
    kernel = fast(_count_logs, 10 * (numbers[0] + 20) * reach)
    logs = kernel(float(numbers[0]), float(size), stay.least, reach, limits.STAY.most)
    if logs[-1] > _NEGLIGIBLE:
        raise limits.STAY.error()
    lingers = math.exp(logs[-1] - logs[-2])
    logs[-2] -= math.log1p(-lingers)
    return logs[:-1], lingers


def mean_length(stay: Stay) -> float:
    numbers = stay.numbers
    if stay.kind == "table":
        return stay.least + float(numbers @ np.arange(len(numbers)) / numbers.sum())
    return stay.least + float(numbers[0])


def reestimated_stay(stay: Stay, by_length: Floats, added: float) -> Stay:
    """Each weight of a table gains `added`. A stay with no evidence is left as it is."""
    counts = by_length[stay.least - 1 :]
    if stay.kind == "table":
        numbers = fast(_best_table, 4 * len(counts))(stay.numbers, counts, float(added))
    else:
        numbers = fast(_best_count, len(counts) * (3 if stay.kind == "poisson" else 150))(
            stay.numbers, counts
        )
    return Stay(stay.state, stay.kind, stay.least, numbers)


def _best_table(old: Floats, counts: Floats, added: float) -> Floats:
    """A length that fitting all but empties is still a parameter, and so keeps some weight."""
    if not counts.sum() > _UNSEEN:
        return old.copy()
    weights = np.maximum(counts[: len(old)] + added, 1e-90) * (old > 0)
    return weights / weights.sum()  # type: ignore[no-any-return]


def _best_count(old: Floats, counts: Floats) -> Floats:
    """The mean, and a negative binomial's size: where the likelihood's slope is 0, by halving."""
    best, total = old.copy(), counts.sum()
    if not total > _UNSEEN:
        return best
    best[0] = mean = max((counts * np.arange(len(counts))).sum() / total, 1e-9)
    low, high = _SIZES
    for _ in range(40 if len(old) > 1 else 0):
        size, slope, steps = math.sqrt(low * high), 0.0, 0.0
        for count in range(len(counts)):
            slope += counts[count] * steps
            steps += 1 / (size + count)
        low, high = (size, high) if slope > total * math.log1p(mean / size) else (low, size)
        best[1] = low
    return best
