"""The M step of general transitions."""

from typing import NamedTuple

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Array, Flags, Floats, Ints, log_of
from mmmlang.ir.hidden.stays import Stay
from mmmlang.runtime.emissions.restraint import LIGHT_COUNT, LIGHT_START_COUNT, UNSEEN, Restraint
from mmmlang.runtime.execution.jit import fast
from mmmlang.runtime.hidden.general.slopes import length_counts
from mmmlang.runtime.hidden.general.structure import Structure
from mmmlang.runtime.transitions.logits import Logits, Prior, newton_step
from mmmlang.runtime.transitions.motion import LATER, Motion, Tally
from mmmlang.runtime.transitions.stationary import Pulls
from mmmlang.runtime.transitions.stays import reestimated_stay

_LIGHT_RIDGE = 1e-3  # keeps a slope finite where an input decides a move outright
_MOST_CUT = 0.1  # the least share of a weight that a numerical step leaves


class Values(NamedTuple):
    shares: Floats  # by weight; in a rule that varies, those at the inputs' centre
    coefficients: Floats
    stays: tuple[Stay, ...]


def standardising(logits: Logits, steps: Array) -> tuple[Logits, Floats]:
    """Logits for inputs of mean 0 and spread 1 in these steps, and a row of their means."""
    count = -int(logits.columns.min(initial=0))
    centres, scales = np.zeros(count + 1), np.ones(count + 1)  # the first is the constant's
    for column in range(-count, 0):
        if len(values := steps[~np.isnan(steps[:, column]), column]):
            spread = np.ptp(values)
            centres[column] = values.mean() if spread else values[0]
            if spread > 1e-300:
                scales[column] = 1 / (((values - centres[column]) / spread).std() * spread)
    changed = logits._replace(centres=centres[logits.columns], scales=scales[logits.columns])
    return changed, centres[None]


class Estimator:
    """Knows which numbers one fit may move, and their prior."""

    def __init__(self, structure: Structure, restraint: Restraint, steps: Array) -> None:
        self._structure, rules, owners = structure, structure.rules, structure.owners
        if structure.stationary and "start" in restraint.fixed:
            message = 'fixed= cannot hold the start, which start="stationary" works out'
            raise MmmError(message, hint='hold "transitions"')
        self.learns_moves = "transitions" not in restraint.fixed
        learned = np.where(structure.is_move, self.learns_moves, "start" not in restraint.fixed)
        self.learned: Flags = learned & structure.is_free  # by rule
        added = restraint.added(rules)
        if restraint.light:
            only_starts = structure.is_start & ~structure.is_move
            added[only_starts] = LIGHT_START_COUNT / structure.sizes[only_starts]
        self._added = (added * self.learned)[owners]
        self._counted = (self.learned & ~structure.varies)[owners]
        self._with_prior = np.flatnonzero(self._added)
        self.logits, self.centre = standardising(structure.logits, steps)
        ridge = _LIGHT_RIDGE if restraint.light or restraint.smooth else 0.0
        self._prior = Prior(self.centre, self._added, ridge)
        self._moving = self.learned[structure.varies] * 1.0
        self._ridges = ridge * (self.logits.columns < 0) * self.learned[owners[self.logits.entries]]
        # By state with a table of stays: the lengths allowed, and the prior's count for each.
        self._tables: dict[int, tuple[Ints, float]] = {}
        for stay in structure.ir.stays:
            if stay.kind == "table" and self.learns_moves and (restraint.light or restraint.smooth):
                allowed = np.flatnonzero(stay.numbers)
                count = LIGHT_COUNT / len(allowed) if restraint.light else restraint.smooth
                self._tables[stay.state] = allowed, count

    def log_prior(self, values: Values) -> float:
        total = 0.0
        if len(self._with_prior):
            total += self._added[self._with_prior] @ log_of(values.shares[self._with_prior])
        if len(self._ridges):
            total -= self._ridges @ values.coefficients**2 / 2
        for stay in values.stays:
            if stay.state in self._tables:
                allowed, count = self._tables[stay.state]
                total += count * np.log(stay.numbers[allowed] / stay.numbers.sum()).sum()
        return float(total)

    def updated(
        self, old: Values, motion: Motion, tally: Tally, pulls: Pulls | None, stride: float
    ) -> Values:
        shares, coefficients = (
            self.new_shares(old.shares, tally.flows, pulls, stride),
            old.coefficients,
        )
        if len(coefficients):
            coefficients = fast(newton_step, 5 * len(coefficients) * motion.widest**2)(
                self.logits, coefficients, tally.slopes, tally.curvature, self._prior,
                self._moving * stride, shares,
            )  # fmt: skip
        stays = old.stays
        if self.learns_moves:
            stays = tuple(self._new_stay(stay, motion, tally, pulls, stride) for stay in stays)
        return Values(shares, coefficients, stays)

    def new_shares(self, old: Floats, flows: Floats, pulls: Pulls | None, stride: float) -> Floats:
        """With a stationary start, the first steps pull on every weight, so this is numerical."""
        rules, owners = self._structure.rules, self._structure.owners
        is_seen = (rules.totals(flows)[owners] > UNSEEN) | (pulls is not None)
        counts = flows + self._added
        totals = rules.totals(counts)[owners]
        if pulls is not None:
            pulled = old * (pulls.by_share - rules.totals(old * pulls.by_share)[owners])
            change = (counts - totals * old + pulled) / (totals * old + pulls.firmness + UNSEEN)
            counts = old * np.maximum(1 + stride * change, _MOST_CUT)
            totals = rules.totals(counts)[owners]
        return np.asarray(np.divide(counts, totals, out=old.copy(), where=self._counted & is_seen))

    def _new_stay(
        self, stay: Stay, motion: Motion, tally: Tally, pulls: Pulls | None, stride: float
    ) -> Stay:
        counts = length_counts(stay, motion, tally, pulls)
        added = self._tables[stay.state][1] if stay.state in self._tables else 0.0
        if pulls is None:
            return reestimated_stay(stay, counts, added)
        chances = motion.plain(tally.reach).lengths[LATER, stay.state]
        counts += added * (chances > 0)
        total = tally.lengths[:, stay.state].sum() + added * np.count_nonzero(chances)
        moved = total * chances + stride * (counts - chances * counts.sum())
        if stay.kind == "table":
            moved = np.maximum(moved, _MOST_CUT * total * chances)
        return reestimated_stay(stay, moved, 0.0)
