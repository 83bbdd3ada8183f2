"""First-order moves with a stationary start, which the plain recursions can run."""

from functools import cached_property
from typing import Any

import numpy as np

from mmmlang.ir.arrays import Floats
from mmmlang.ir.hidden.general import GeneralIR
from mmmlang.ir.rules import Rules
from mmmlang.runtime.hidden.fixed import Fixed
from mmmlang.runtime.hidden.general.structure import Structure
from mmmlang.runtime.hidden.general.transitions import General
from mmmlang.runtime.hidden.transitions import Walk
from mmmlang.runtime.transitions.dynamics import NO_ROWS, Dynamics
from mmmlang.runtime.transitions.fixed import Topology
from mmmlang.runtime.transitions.motion import Tally


class PlainStationary(General):
    """Its `ahead` and its `flows` are those of `Fixed`."""

    def __init__(self, structure: Structure) -> None:
        super().__init__(structure)
        self._fixed = Fixed(Topology(structure.rules, structure.states))
        topology = self._fixed.topology
        self._entries = np.append(topology.start_entries, topology.edge_entries)

    @cached_property
    def dynamics(self) -> Dynamics:
        return self._fixed.topology.dynamics(self.balance.with_opening)

    @property
    def cost(self) -> int:
        return self._fixed.cost

    @cached_property
    def first(self) -> Any:
        return self.dynamics.log_start

    @property
    def engine(self) -> Dynamics:
        return self.dynamics

    def tally_of(self, start: Floats, flows: Any) -> Tally:
        counts = np.bincount(self._entries, np.concatenate([start, flows]), len(self.values.shares))
        return Tally(counts, NO_ROWS, np.zeros(0), NO_ROWS, 1)

    def next_states(self, ahead: Any, row: Floats | None) -> Floats:
        return self._fixed.next_states(ahead, row)

    def walk(self, ahead: Any, rng: np.random.Generator) -> Walk:
        return self._fixed.with_shares(self.balance.with_opening).walk(ahead, rng)


def general_transitions(rules: Rules, ir: GeneralIR, states: int) -> General:
    is_plain = ir.is_stationary and rules.order < 2 and not (ir.stays or ir.backoff)
    return (PlainStationary if is_plain else General)(Structure(rules, ir, states))
