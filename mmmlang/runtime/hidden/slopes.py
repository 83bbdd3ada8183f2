"""The gradient of an HMM's log-likelihood in its emissions, from one E step.

It equals the gradient of the log densities, each weighted by its state's posterior.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mmmlang.ir.arrays import Array, Floats
from mmmlang.ir.hidden.parameters import Parameter
from mmmlang.runtime.emissions.emitter import Emitter, Evidence, Scaled
from mmmlang.runtime.emissions.families import Family, Symbols, family_of
from mmmlang.runtime.emissions.joined import Joined
from mmmlang.runtime.emissions.normal import NormalEmissions

_CHANGE = 1e-4  # in a log density, that a step of a difference should make


def parts_of(family: Family, steps: Array) -> list[tuple[Family, Array]]:
    """Each channel's family, with its own columns."""
    return list(family.each(steps)) if isinstance(family, Joined) else [(family, steps)]


class Slopes(Emitter):
    """The same emissions, whose statistics are the slopes along their parameters."""

    def __init__(self, family: Family, widths: Sequence[Floats]) -> None:
        """`widths` is what `step_widths` gave for a family like this one."""
        self._family, self._widths = family, widths

    def evidence(self, steps: Array) -> Evidence:
        return self._family.evidence(steps)

    def scaled(self, steps: Array) -> Scaled:
        return self._family.scaled(steps)

    def with_one_missing(self, steps: Array) -> Array:
        return self._family.with_one_missing(steps)

    def statistics(self, steps: Array, posteriors: Floats) -> Any:
        pairs = zip(parts_of(self._family, steps), self._widths, strict=True)
        return np.concatenate([_slopes(*part, posteriors, widths) for part, widths in pairs])


def _slopes(family: Family, steps: Array, posteriors: Floats, widths: Floats) -> Floats:
    if isinstance(family, Symbols):
        rules = family.ir.rules
        return np.asarray(
            family.statistics(steps, posteriors)[rules.targets, rules.owners] / family.shares
        )
    if isinstance(family.ir, NormalEmissions):
        return _normal_slopes(family.ir, steps.reshape(len(steps), -1), posteriors)
    slopes, differences = np.zeros(len(widths)), _Differences(family, steps)
    for places in differences.rounds():
        states = differences.owners[places]
        sums = np.einsum("ts,ts->s", posteriors, differences.across(places, widths))
        slopes[places] = np.where(states < 0, sums.sum(), sums[states]) / (2 * widths[places])
    return slopes


class _Differences:
    """A state's density has only its own parameters, so one of every state's can move at once."""

    def __init__(self, family: Family, steps: Array) -> None:
        self._ir, self._steps = family.ir, steps
        parameters: list[Parameter] = family.ir.parameters()
        sizes = [len(each.values) for each in parameters]
        self._cuts = np.cumsum(sizes)[:-1]
        self.values = np.concatenate([each.values for each in parameters])
        self.owners = np.concatenate([each.owners for each in parameters])
        limits = [(each.range.lowest, each.range.highest) for each in parameters]
        lowest, highest = np.repeat(limits, sizes, axis=0).T
        self.room = np.minimum(self.values - lowest, highest - self.values)

    def rounds(self) -> list[Array]:
        """The places of the values that move together. One at its limit cannot."""
        turn, is_free = np.full(len(self.values), -1), self.room > 0
        for state in np.unique(self.owners[self.owners >= 0]).tolist():
            own = is_free & (self.owners == state)
            turn[own] = np.arange(np.count_nonzero(own))
        alone = np.flatnonzero(is_free & (self.owners < 0))[:, None]
        return [*(np.flatnonzero(turn == at) for at in range(turn.max() + 1)), *alone]

    def across(self, places: Array, widths: Floats) -> Floats:
        """Steps x states: how much the log densities rise from one width below to one above."""
        move = np.zeros(len(self.values))
        move[places] = widths[places]
        above, below = (
            family_of(self._ir.with_values(iter(np.split(values, self._cuts)))).logs(self._steps)
            for values in (self.values + move, self.values - move)
        )
        return np.asarray(
            np.subtract(
                above,
                below,
                out=np.zeros_like(above),
                where=np.isfinite(below) & np.isfinite(above),
            )
        )


def step_widths(family: Family, steps: Array) -> list[Floats]:
    """By channel, a step for the difference along each parameter, whatever its scale."""
    return [_widths(*part) for part in parts_of(family, steps)]


def _widths(family: Family, steps: Array) -> Floats:
    if isinstance(family, Symbols) or isinstance(family.ir, NormalEmissions):
        return np.zeros(0)
    differences, logs = _Differences(family, steps), family.logs(steps)
    near = np.exp(
        logs - logs.max(axis=1, keepdims=True)
    )  # a state cares for the steps that suit it
    near /= np.maximum(near.sum(axis=0), 1e-300)
    longest = np.where(differences.room > 0, 1e-3 * differences.room, 1.0)
    widths = np.minimum(1e-6 * np.abs(differences.values) + 1e-12, longest)
    for places in 2 * differences.rounds():
        changes = np.sqrt(np.einsum("ts,ts->s", near, differences.across(places, widths) ** 2))
        states = differences.owners[places]
        change = np.where(states < 0, changes.max(), changes[states])
        widths[places] *= _CHANGE / np.maximum(change, _CHANGE * 1e-4)
        widths = np.minimum(widths, longest)
    return np.asarray(widths)


def _normal_slopes(ir: NormalEmissions, steps: Floats, posteriors: Floats) -> Floats:
    """In the order of its parameters: means, variances, and then any covariances."""
    states, size = len(ir.means), steps.shape[1]
    means, is_seen = ir.means.reshape(states, size), ~np.isnan(steps)
    if ir.variances.ndim < 3:
        variances, found = ir.variances.reshape(states, size), np.empty((2, states, size))
        weights = posteriors[:, :states].T @ is_seen
        for state in range(states):
            gaps = np.where(is_seen, steps - means[state], 0.0)
            found[:, state] = posteriors[:, state] @ gaps, posteriors[:, state] @ (gaps * gaps)
        return np.append(found[0] / variances, (found[1] / variances - weights) / variances / 2)
    by_mean, by_matrix = np.zeros((states, size)), np.zeros((states, size, size))
    is_whole = is_seen.all()
    for seen in is_seen[:1] if is_whole else np.unique(is_seen[is_seen.any(axis=1)], axis=0):
        rows, square = (
            slice(None) if is_whole else (is_seen == seen).all(axis=1),
            np.ix_(seen, seen),
        )
        columns, weights = (np.ascontiguousarray(own[rows].T) for own in (steps, posteriors))
        for state in range(states):
            gaps, inverse = (
                columns[seen] - means[state, seen, None],
                np.linalg.inv(ir.variances[state][square]),
            )
            scatter = (gaps * weights[state]) @ gaps.T
            by_mean[state, seen] += inverse @ (gaps @ weights[state])
            by_matrix[state][square] += inverse @ scatter @ inverse - weights[state].sum() * inverse
    above = by_matrix[(slice(None), *np.triu_indices(size, 1))]
    return np.concatenate([by_mean, by_matrix.diagonal(0, 1, 2) / 2, above], axis=None)
