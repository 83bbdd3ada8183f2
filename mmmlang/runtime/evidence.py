"""What it costs to learn a table of probabilities from the data that it is scored on.

The *evidence* of a table is the log probability of its counts when each step is predicted from
those before it, under a Dirichlet prior. Its *cost* is how far that falls short of the best fit.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, logsumexp

from mmmlang.ir.arrays import Floats, Ints
from mmmlang.runtime.chains.counting import distinct_rows

STRENGTHS = 4.0 ** np.arange(-3, 7)  # from rows that are nearly certain to ones that hardly differ
PLAIN = (0.5, 0.9)  # the shares of rows that may be just as expected, besides none
_LEAST_COUNT = 1e-6  # an expected count below this changes nothing


class Counts(NamedTuple):
    """How often each target followed in each row of a table. No cell is listed twice."""

    rows: Ints
    targets: Ints
    counts: Floats


def folded(rows: Ints, targets: Ints, counts: Floats) -> Counts:
    """Adds up the counts of each cell."""
    kept = counts > _LEAST_COUNT
    cells, which, _ = distinct_rows(np.column_stack([rows, targets])[kept])
    return Counts(cells[:, 0], cells[:, 1], np.bincount(which, counts[kept]))


def cost_about_equal_weights(table: Counts, choices: Ints) -> float:
    """The prior expects each row's `choices` to be equally likely."""
    return _cost(table, 1 / choices[table.rows])


def cost_of_shares(counts: Floats) -> float:
    """The cost of a table with one row."""
    targets = np.arange(len(counts))
    return cost_about_equal_weights(folded(targets * 0, targets, counts), np.array([len(counts)]))


def cost_about_shares(table: Counts, totals: Floats) -> float:
    """The prior expects every row to follow `totals`, whose own cost is not included.

    A row that is seen once then predicts just as order 0 does, so memorising gains nothing.
    """
    return _cost(table, totals[table.targets] / totals.sum())


def _cost(table: Counts, expected: Floats) -> float:
    """Averages over the prior's strength, and over the share of rows that are just as expected.

    Without such rows, one odd row would have all the others learned afresh, at a loss.
    """
    if not len(table.counts):
        return 0.0
    rows = np.unique(table.rows, return_inverse=True)[1]
    totals = np.bincount(rows, table.counts)
    best_fit = table.counts @ np.log(table.counts / totals[rows])
    as_expected = np.bincount(rows, table.counts * np.log(expected))
    # A row that is seen once is as expected under any prior, and a large table has mostly those.
    is_open = (totals != 1) | (np.bincount(rows) > 1)
    kept = is_open[rows]
    rows, counts, expected = (
        (np.cumsum(is_open) - 1)[rows[kept]],
        table.counts[kept],
        expected[kept],
    )
    gains = []
    for strength in STRENGTHS:
        learned = np.bincount(rows, _log_rising(strength * expected, counts))
        gain = learned - _log_rising(strength, totals[is_open]) - as_expected[is_open]
        gains.append(gain.sum())
        gains += [np.logaddexp(np.log(plain), np.log1p(-plain) + gain).sum() for plain in PLAIN]
    evidence = as_expected.sum() + logsumexp(gains) - np.log(len(gains))
    return max(0.0, float(best_fit - evidence))


def _log_rising(first: Floats | float, steps: Floats) -> Floats:
    """log(first * (first + 1) * ...), over that many steps."""
    return np.asarray(gammaln(first + steps) - gammaln(first))
