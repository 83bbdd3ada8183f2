"""The chance of each length of stay, and the stay that best fits counts of those lengths."""

import math
from dataclasses import replace

import numpy as np

from mmmlang import limits
from mmmlang.ir.arrays import Floats, log_of
from mmmlang.ir.hidden.stays import Stay
from mmmlang.runtime.execution.jit import fast

_NEGLIGIBLE = -30.0  # the log of the chance of a length that is left to the tail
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


def length_logs(stay: Stay, reach: int) -> tuple[Floats, float]:
    """The log chance of 1, 2, 3... steps, and the chance of lingering one more in the last.

    A count has no largest value, so its last length stands for all that are longer. A larger
    `reach` moves that further out.
    """
    numbers = stay.numbers
    if stay.kind == "table" or numbers[0] == 0:
        shares = numbers / numbers.sum() if stay.kind == "table" else np.ones(1)
        return log_of(np.append(np.zeros(stay.least - 1), shares)), 0.0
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
    if not (total := counts.sum()) > 1e-290:
        return stay
    if stay.kind == "table":
        # A length that fitting all but empties is still a parameter, and so keeps some weight.
        weights = np.maximum(counts[: len(stay.numbers)] + added, 1e-90) * (stay.numbers > 0)
        return replace(stay, numbers=weights / weights.sum())
    mean = max(float(counts @ np.arange(len(counts)) / total), 1e-9)
    if stay.kind == "poisson":
        return replace(stay, numbers=np.array([mean]))
    size = fast(_best_size, 150 * len(counts))(counts / total, mean, *_SIZES)
    return replace(stay, numbers=np.array([mean, size]))


def _best_size(shares: Floats, mean: float, low: float, high: float) -> float:
    """Finds by halving where the likelihood's slope is 0, which is in at most one place."""
    for _ in range(40):
        size, slope, steps = math.sqrt(low * high), 0.0, 0.0
        for count in range(len(shares)):
            slope += shares[count] * steps
            steps += 1 / (size + count)
        if slope > math.log1p(mean / size):
            low = size
        else:
            high = size
    return low
