"""An error, an interval and a note for each parameter, and for what follows from them."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Array, Floats
from mmmlang.limits import Limit
from mmmlang.models.reports.coordinates import Coordinates, Layout
from mmmlang.models.reports.curvature import Curvature, curvature_of
from mmmlang.models.reports.likelihood import (
    BOUNDARY,
    FIXED,
    UNIDENTIFIED,
    Likelihood,
    values_of,
)

_FARTHEST = 3.5  # standard errors, between an estimate and the likelihood's peak
FREE_PARAMETERS = Limit(2_000, "free parameters for errors from the curvature")


class Uncertainty(NamedTuple):
    """For the parameters and then what follows from them. NaN where there is nothing to give."""

    error: Floats
    low: Floats
    high: Floats
    notes: Array


def uncertainty_of(
    likelihood: Likelihood, everything: Layout, weights: Floats, level: float
) -> Uncertainty:
    own = Layout(likelihood.blocks)
    z = NormalDist().inv_cdf((1 + level) / 2)
    if (counts := likelihood.counts(weights)) is not None:
        return _from_counts(likelihood, own, everything, counts, z)
    coordinates = Coordinates(own)
    FREE_PARAMETERS.check(len(coordinates), 'use method="bootstrap", or a smaller model')
    curvature = curvature_of(likelihood, weights, coordinates)
    _require_fitted(curvature.gain, len(coordinates), curvature.farthest)
    errors, notes = _propagated(likelihood, coordinates, curvature)
    notes[everything.is_at_limit] = BOUNDARY
    notes = np.where(everything.notes == "", notes, everything.notes)
    errors[notes != ""] = np.nan
    return Uncertainty(errors, *_intervals(everything, errors, z), notes)


def _require_fitted(gain: float, free: int, farthest: float = 0.0) -> None:
    """Refuses estimates that the data rejects, all together or any one alone."""
    if 2 * gain > free + 5 * math.sqrt(2 * free) + 10 or farthest > _FARTHEST:
        hint = (
            "fit it to this data first, without heavy smooth= or shrink=, and give "
            "summary() the skip=, weights=, states= and fixed= that fit() had. "
            "summary(model) gives the estimates alone"
        )
        raise MmmError("errors belong to a fit, and this model is far from this data's", hint=hint)


def _propagated(
    likelihood: Likelihood, coordinates: Coordinates, curvature: Curvature
) -> tuple[Floats, Array]:
    """Errors and notes, by the slope of each number along each coordinate."""
    own, moves = coordinates.layout, np.diag(curvature.steps)
    before = values_of(likelihood.derived(own.values))
    derived = np.zeros((len(before), len(moves)))
    for i, move in enumerate(moves if len(before) else ()):
        part = min(1e-2, coordinates.room(move) / 2)
        after = values_of(likelihood.derived(coordinates.after(move * part)))
        # A change that is only rounding would give a false error of almost nothing.
        with np.errstate(invalid="ignore"):
            change = after - before
        is_real = np.abs(change) > 1e-12 * np.abs(before) + 1e-15
        derived[is_real, i] = change[is_real] / (part * move[i])
    slopes = np.vstack([coordinates.change(np.eye(len(moves))), np.nan_to_num(derived)])
    errors = np.linalg.norm(slopes @ curvature.errors, axis=1)

    unknown = np.linalg.norm(slopes @ curvature.flat, axis=1)
    notes = np.full(len(errors), "", object)
    notes[~slopes[:, ~curvature.at_boundary].any(axis=1)] = BOUNDARY
    notes[~slopes.any(axis=1)] = FIXED
    notes[unknown > errors] = UNIDENTIFIED
    notes[coordinates.moved[curvature.at_boundary]] = BOUNDARY
    return np.hypot(errors, unknown), notes


def _from_counts(
    likelihood: Likelihood, own: Layout, everything: Layout, counts: Floats, z: float
) -> Uncertainty:
    """Each row is a multinomial sample, independent of the others."""
    totals, shares = own.row_totals(counts), own.values
    plain, seen = likelihood.unsmoothed, counts > 0
    with np.errstate(divide="ignore", invalid="ignore"):
        gain = counts[seen] @ np.log(counts[seen] / (totals * plain)[seen])
        spreads = np.where(totals > 0, shares / totals, 0.0)
    _require_fitted(gain, int(np.count_nonzero((plain > 0) & (totals > 0))))

    slopes = likelihood.derived_slopes()
    variances = np.append(spreads * (1 - shares), np.zeros(len(slopes)))
    is_unknown = np.append(totals == 0, np.zeros(len(slopes), np.bool_))
    for row, slope in enumerate(slopes, len(shares)):
        centred = slope - own.row_totals(slope * shares)
        variances[row] = centred**2 @ spreads
        is_unknown[row] = np.abs(centred * shares)[totals == 0].sum() ** 2 > variances[row] + 1e-18
    errors, notes = np.sqrt(variances), np.full(len(variances), "", object)
    is_extreme = np.append(~seen | (counts == totals), errors[len(shares) :] < 1e-12)
    notes[is_extreme | everything.is_at_limit] = BOUNDARY
    notes[is_unknown] = UNIDENTIFIED
    notes = np.where(everything.notes == "", notes, everything.notes)
    errors[notes != ""] = np.nan
    low, high = _intervals(everything, errors, z)
    # Wilson's interval needs no error, so it also says how rare something never seen may be.
    at = np.flatnonzero(notes[: len(shares)] == BOUNDARY)
    low[at], high[at] = _wilson(counts[at] / totals[at], totals[at], z)
    low[at], high[at] = np.minimum(low[at], shares[at]), np.maximum(high[at], shares[at])
    return Uncertainty(errors, low, high, notes)


def _wilson(shares: Floats, trials: Floats, z: float) -> tuple[Floats, Floats]:
    added = z * z / trials
    centre = (shares + added / 2) / (1 + added)
    half = np.sqrt(added * shares * (1 - shares) + added**2 / 4) / (1 + added)
    low, high = np.clip(centre - half, 0, 1), np.clip(centre + half, 0, 1)
    return np.where(shares > 0, low, 0.0), np.where(shares < 1, high, 1.0)


def _intervals(layout: Layout, errors: Floats, z: float) -> tuple[Floats, Floats]:
    """Symmetric for a real number, and on the log scale above a lower limit.

    A probability gets Wilson's interval for the number of trials that would give its error.
    """
    values, is_known = layout.values, ~np.isnan(errors)
    low, high = values - z * errors, values + z * errors
    at = is_known & (layout.highest == 1)
    low[at], high[at] = _wilson(values[at], values[at] * (1 - values[at]) / errors[at] ** 2, z)
    at = is_known & (layout.highest > 1) & (layout.lowest > -np.inf)
    above = values[at] - layout.lowest[at]
    factor = np.exp(np.minimum(z * errors[at] / above, 700))
    low[at], high[at] = layout.lowest[at] + above / factor, layout.lowest[at] + above * factor
    at = is_known & (layout.ranges == "angle") & (z * errors > np.pi)
    low[at], high[at] = values[at] - np.pi, values[at] + np.pi
    return low, high
