"""Standard errors from the curvature of the log-likelihood, where that can be trusted."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Flags, Floats
from mmmlang.models.reports.coordinates import Coordinates
from mmmlang.models.reports.likelihood import Likelihood

_STEP = 1e-3  # of a difference, in standard errors
_WEAK = 1e-2  # a direction with less curvature than this share of its coordinates' is examined
_FAR = 50  # how far a flat move is followed, in errors of one coordinate alone
_FLAT = 0.5  # a fall in the log-likelihood at two errors out, where 2 is expected


class Curvature(NamedTuple):
    """Each matrix has a row for each coordinate, and a move in each column."""

    errors: Floats  # independent moves of one standard error: the covariance is errors @ errors.T
    flat: Floats  # long moves that the data can hardly tell from staying
    steps: Floats  # by coordinate: a move that is small enough for a difference
    at_boundary: Flags  # by coordinate: the likelihood rises all the way to the end of its range
    gain: float  # roughly how much higher the log-likelihood is at its maximum
    farthest: float  # that any coordinate is from that maximum, in standard errors


class _Surface:
    """The log-likelihood around the estimates. Where it cannot be had, it is NaN."""

    def __init__(self, likelihood: Likelihood, weights: Floats, coordinates: Coordinates) -> None:
        self._likelihood, self._weights, self.coordinates = likelihood, weights, coordinates
        values = coordinates.layout.values
        self._height = self._height_at(values)
        self.slopes = self._slopes_at(values)

    def _height_at(self, values: Floats) -> float:
        return total_score(self._likelihood.scores(values), self._weights)

    def _slopes_at(self, values: Floats) -> Floats:
        return self.coordinates.slopes(self._likelihood.gradient(values, self._weights))

    def _tried(self, work: Callable[[Floats], Any], move: Floats) -> Any:
        try:
            with np.errstate(all="ignore"):
                return work(self.coordinates.after(move))
        except (MmmError, np.linalg.LinAlgError):
            return math.nan

    def bend(self, move: Floats) -> Floats:
        """How much the slopes fall over the move."""
        return np.asarray(self.slopes - self._tried(self._slopes_at, move))

    def fall(self, move: Floats) -> float:
        """How far below its tangent the log-likelihood is after the move."""
        return float(self._height + self.slopes @ move - self._tried(self._height_at, move))


def total_score(scores: Floats, weights: Floats) -> float:
    """A sequence with no weight may be impossible."""
    return float(scores[weights > 0] @ weights[weights > 0])


def curvature_of(likelihood: Likelihood, weights: Floats, coordinates: Coordinates) -> Curvature:
    surface = _Surface(likelihood, weights, coordinates)
    given = likelihood.information(weights)
    if given is None:
        information = _by_differences(surface)
    else:
        information = coordinates.slopes(coordinates.slopes(given).T)
    is_exact = given is not None and likelihood.is_information_exact
    own, slopes = information.diagonal(), surface.slopes
    layout, moved = coordinates.layout, coordinates.moved
    limit = np.where(slopes > 0, layout.highest[moved], layout.lowest[moved])
    gaps = np.abs(limit - layout.values[moved])
    natural = 0.01 * np.where(
        layout.is_share[moved], 1, np.maximum(np.abs(layout.values[moved]), 1)
    )
    is_level = np.abs(own) * natural**2 + np.abs(slopes) * natural < 1e-12
    # A prior keeps an estimate off the boundary, so it is the likelihood's own peak that counts.
    at_boundary = ~is_level & (np.abs(slopes) / gaps > np.maximum(own, 0))
    # No probability can have an error above one half.
    is_level |= ((own == 0) | ((layout.highest[moved] == 1) & (own < 4))) & ~at_boundary
    inner = np.flatnonzero(~at_boundary & ~is_level)

    sizes = natural.copy()
    sizes[inner] = np.abs(own[inner]) ** -0.5
    scaled = information[np.ix_(inner, inner)] * np.outer(sizes[inner], sizes[inner])
    strengths, axes = np.linalg.eigh(scaled)
    moves = np.zeros((len(coordinates), len(inner)))
    moves[inner] = axes * sizes[inner, None]
    is_strong = strengths > (1e-9 if is_exact else _WEAK)
    errors, flat = moves[:, is_strong] / np.sqrt(strengths[is_strong]), moves[:, ~is_strong]
    climbs = (slopes @ moves) ** 2 / np.maximum(np.abs(strengths), _WEAK) / 2
    if not is_exact and flat.size:
        weak = _measured(surface, errors, flat, strengths[~is_strong])
        is_real = np.array([_is_parabola(surface, move) for move in weak.T])
        errors, flat = np.hstack([errors, weak[:, is_real]]), weak[:, ~is_real]
        rooms = [max(coordinates.room(move), coordinates.room(-move)) for move in flat.T]
        flat = flat * np.minimum(_FAR / np.linalg.norm(flat / sizes[:, None], axis=0), rooms).clip(
            0, 1
        )
    else:
        flat = flat * _FAR

    is_level |= _is_unbounded(surface, errors)
    to_peak, spreads = errors @ (slopes @ errors), np.linalg.norm(errors, axis=1)
    peak = layout.values[moved] + to_peak
    # Smoothing by a count of 1 costs a share at the boundary as much.
    pushes = np.maximum(np.abs(slopes[at_boundary]) * gaps[at_boundary] - 1, 0)
    return Curvature(
        errors,
        np.hstack([flat, np.diag(sizes * _FAR)[:, is_level]]),
        np.minimum(sizes, natural) * _STEP,
        at_boundary | (peak < layout.lowest[moved]) | (peak > layout.highest[moved]),
        float(climbs.sum() + pushes.sum()),
        float((np.abs(to_peak)[spreads > 0] / spreads[spreads > 0]).max(initial=0)),
    )


def _by_differences(surface: _Surface) -> Floats:
    count = len(surface.coordinates)
    columns = np.array([_column(surface, i) for i in range(count)]).reshape(count, count)
    return np.asarray((columns + columns.T) / 2)


def _column(surface: _Surface, i: int) -> Floats:
    """Parameters may be on any scale, so a step that proves too long or short is tried again."""
    coordinates = surface.coordinates
    layout, unit, at = coordinates.layout, coordinates.unit(i), coordinates.moved[i]
    value = layout.values[at]
    if layout.ranges[at] == "unit" and value > 0.5:
        unit = -unit
    longest = 1e-2 * (1 if layout.ranges[at] == "angle" else coordinates.room(unit))
    step = min(1e-4 * (max(value, 0.1) if layout.is_share[at] else abs(value) or 1), longest)
    column = np.zeros(len(unit))
    for _ in range(5):
        bend = surface.bend(unit * step) * unit[i]
        if not np.isfinite(bend).all():
            if column.any():
                break
            step *= 1e-3
            continue
        column, in_errors = bend / step, math.sqrt(abs(bend[i]) * step)
        if _STEP / 30 < in_errors < _STEP * 10 or (step == longest and in_errors < _STEP):
            break
        step = min(step * min(_STEP / max(in_errors, 1e-300), 1e3), longest)
    return column


def _measured(surface: _Surface, strong: Floats, weak: Floats, strengths: Floats) -> Floats:
    """Weak moves as independent ones of one standard error.

    Their curvature is lost in the rounding of their coordinates', so it is measured along them.
    """

    def bend_along(move: Floats) -> Floats:
        room = min(map(surface.coordinates.room, (move, -move)))
        step = min(10 * _STEP, room / 10)
        across = surface.bend(move * step) - surface.bend(-move * step)
        return np.asarray(np.nan_to_num(across) / (2 * step))

    weak = weak / np.sqrt(np.maximum(np.abs(strengths), 1e-4))
    for _ in range(2):
        bends = np.column_stack([bend_along(move) for move in weak.T])
        overlap = strong.T @ bends
        own = weak.T @ bends - overlap.T @ overlap
        strengths, axes = np.linalg.eigh((own + own.T) / 2)
        weak = (weak - strong @ overlap) @ axes / np.sqrt(np.maximum(np.abs(strengths), 1e-5))
        if (np.abs(strengths - 1) < 0.5).all():
            break
    return weak


def _is_parabola(surface: _Surface, move: Floats) -> bool:
    """Whether the log-likelihood falls as it should over a move of one standard error."""
    rooms = [surface.coordinates.room(side * move) for side in (1, -1)]
    if max(rooms) < 1:
        return False
    lengths = (side * min(1, 0.9 * room) for side, room in zip((1, -1), rooms, strict=True))
    return all(0.2 < surface.fall(move * t) / (t * t / 2) < 5 for t in lengths)


def _is_unbounded(surface: _Surface, errors: Floats) -> Flags:
    """By coordinate: whether the data would be as likely with it infinitely large."""
    coordinates, spreads = surface.coordinates, np.linalg.norm(errors, axis=1)
    layout, at = coordinates.layout, coordinates.moved
    values = layout.values[at]
    suspects = (layout.highest[at] == np.inf) & (np.abs(values) < 2 * spreads)
    found = np.zeros(len(at), np.bool_)
    for i in np.flatnonzero(suspects & (layout.ranges[at] != "angle")).tolist():
        move = errors @ errors[i] * math.copysign(2 / spreads[i], values[i])
        alone = coordinates.unit(i) * move[i]
        # The others may follow it in a straight line, or follow its reciprocal, or stay.
        parts = [1.0, values[i] / (values[i] + move[i]), 0.0]
        if layout.ranges[at[i]] == "real":
            parts = [1.0 if coordinates.room(move) > 1 else 0.0]
        paths = (alone + (move - alone) * part for part in parts)
        found[i] = any(coordinates.room(each) > 1 and surface.fall(each) < _FLAT for each in paths)
    return found
