"""Starts for general transitions from a quick fit of plain ones.

Plain moves allow a stay of any length, so they find the states. A Poisson stay that starts at the
wrong length cuts the data to suit itself, and never recovers.
"""

import itertools
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from mmmlang.ir.rules import NOTHING, rules_from_entries
from mmmlang.runtime.em import Stopping, rough_climbs
from mmmlang.runtime.emissions.restraint import Restraint
from mmmlang.runtime.execution.shards import Shard, Shards
from mmmlang.runtime.hidden.baum_welch import BaumWelch, Estimate
from mmmlang.runtime.hidden.fixed import Fixed
from mmmlang.runtime.hidden.general.structure import Structure
from mmmlang.runtime.hidden.general.transitions import General
from mmmlang.runtime.transitions.fixed import Topology

_ROUGHLY = Stopping(iterations=40, tolerance=0.05)
_SAME, _HOPELESS = 1.0, 15.0  # nats below another plain fit, and below the best
_MOST_KEPT = 3
_FEW = 4
_CLEAR = 0.93  # the mean posterior of each step's likeliest state
_CONVINCING = 3  # starts that agree


class Warmed(NamedTuple):
    starts: Iterable[Estimate]
    dropped: int = 0  # plain starts that went no further
    repeats: int = 0  # those of them that came to the same fit as one that did


def _plain_moves(structure: Structure) -> Fixed:
    """The same first-order moves, and from each state to itself."""
    rules, every = structure.rules, np.arange(structure.states)
    owners = np.append(rules.keys[structure.owners, -1], every) + 1
    targets, keys = np.append(rules.targets, every), np.append(NOTHING, every)[:, None]
    plain = rules_from_entries(keys, owners, targets, np.ones(len(owners)))
    return Fixed(Topology(plain, structure.states))


def warmed_starts(
    blank: Estimate,
    starts_for: Callable[[Estimate], Iterable[Estimate]],
    count: int,
    sample: Shard,
    restraint: Restraint,
    may_stop_early: bool,
) -> Warmed:
    """Up to `count`: the distinct plain fits, and then the model's own starts."""
    moves, data = blank.moves, sample.data
    if not isinstance(moves, General) or count < 2:
        return Warmed(starts_for(blank))
    plain = _plain_moves(moves.structure).prepared(restraint, data)
    problem = BaumWelch(plain, Shards([sample]), restraint, by_path=False)
    climbs = rough_climbs(problem, starts_for(Estimate(plain, blank.family)), _ROUGHLY)
    heights = np.array([climb.objectives[-1] for climb in climbs])
    kept = [0]
    for at in np.flatnonzero(heights > heights[0] - _HOPELESS).tolist():
        is_new = climbs[at].converged and (np.abs(heights[kept] - heights[at]) > _SAME).all()
        if is_new and len(kept) < _MOST_KEPT:
            kept.append(at)
    warmed, clarities = [], []
    for fitted, family, _ in (climbs[at].parameters for at in kept):
        shares = fitted.inference(family, data, sample.known).posteriors()
        warmed.append(Estimate(moves.following(data, shares), family))
        clarities.append(shares.max(axis=1).mean())
    is_agreed = (np.abs(heights - heights[0]) < _SAME).sum() >= _CONVINCING
    is_sound = not blank.family.is_symbolic and not problem.is_degenerate(climbs[0].parameters)
    if may_stop_early and is_agreed and is_sound:
        count = min(count, len(warmed) + _starts_of_its_own(moves.structure, clarities[0], count))
    starts = itertools.islice(itertools.chain(warmed, starts_for(blank)), count)
    alike = (np.abs(heights[:, None] - heights[kept]) < _SAME).any(axis=1)
    return Warmed(starts, len(climbs) - len(kept), int(alike.sum()) - len(kept))


def _starts_of_its_own(structure: Structure, clarity: float, most: int) -> int:
    """How many are worth trying beside the plain fits, once several of those have agreed."""
    if structure.states > 2 or structure.rules.order > 1:
        return most
    # Two states that their numbers tell clearly apart are the same whatever the moves.
    differs_little = clarity > _CLEAR or not (structure.ir.stays or structure.ir.effects)
    return 0 if differs_little else _FEW
