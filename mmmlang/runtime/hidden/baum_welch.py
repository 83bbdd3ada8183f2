"""A plain HMM's parameters, and their EM update."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import NamedTuple, TypeVar

import numpy as np

from mmmlang.ir.arrays import Floats, log_of
from mmmlang.runtime.em import Problem, total_of
from mmmlang.runtime.emissions.emitter import Emitter
from mmmlang.runtime.emissions.families import LIGHT_START_COUNT, Family, Restraint, reestimated
from mmmlang.runtime.execution.shards import Shard, Shards
from mmmlang.runtime.hidden.inference import Counts, Inference, seconds_per_step
from mmmlang.runtime.transitions.dynamics import Dynamics
from mmmlang.runtime.transitions.fixed import Topology

Result = TypeVar("Result")


class Estimate(NamedTuple):
    shares: Floats  # by weight of the topology's rules
    family: Family


def counts_in(dynamics: Dynamics, emitter: Emitter, by_path: bool, shard: Shard) -> Counts:
    inference = Inference(dynamics, emitter, shard.data, shard.known)
    return inference.path_counts() if by_path else inference.expected_counts()


def score_of(dynamics: Dynamics, emitter: Emitter, by_path: bool, shard: Shard) -> float:
    inference = Inference(dynamics, emitter, shard.data, shard.known)
    return float((inference.best_paths()[1] if by_path else inference.scores()).sum())


class BaumWelch(Problem[Estimate]):
    """With `by_path`, Viterbi EM: the best path stands in for the posterior."""

    def __init__(
        self,
        topology: Topology,
        data: Shards,
        restraint: Restraint,
        fixed: frozenset[str],
        by_path: bool,
    ) -> None:
        per_step = 3 * seconds_per_step(topology.states, len(topology.edge_entries))
        self._topology, self._data = topology, data.for_work(per_step)
        self.seconds = data.steps * per_step if len(self._data) == 1 else 0.0
        self._restraint, self._fixed, self._by_path = restraint, fixed, by_path
        self.may_fall = restraint.shrink > 0
        rules = topology.rules
        self._added = restraint.added(rules)
        start = rules.owners[topology.start_entries[0]]
        if restraint.light and not np.isin(topology.start_entries, topology.edge_entries).any():
            self._added[start] = LIGHT_START_COUNT / len(topology.start_entries)
        self._added_to_learned = self._added[rules.owners][self.learned]

    @cached_property
    def learned(self) -> Floats:
        """Which weights of the rules are free to move."""
        learned = np.zeros(len(self._topology.rules.weights), np.bool_)
        learned[self._topology.start_entries] = "start" not in self._fixed
        learned[self._topology.edge_entries] = "transitions" not in self._fixed
        return learned

    def _by_shard(self, work: Callable[..., Result], estimate: Estimate) -> Iterator[Result]:
        dynamics = self._topology.dynamics(estimate.shares)
        return self._data.map(partial(work, dynamics, estimate.family, self._by_path))

    def _log_prior(self, estimate: Estimate) -> float:
        if not (self._restraint.smooth or self._restraint.light):
            return 0.0
        emitted = 0.0 if "emissions" in self._fixed else estimate.family.log_prior(self._restraint)
        logs = log_of(estimate.shares[self.learned])
        return float((self._added_to_learned * logs).sum()) + emitted

    def objective(self, parameters: Estimate) -> float:
        return sum(self._by_shard(score_of, parameters), self._log_prior(parameters))

    def step(self, parameters: Estimate) -> tuple[float, Estimate]:
        topology, counts = self._topology, total_of(self._by_shard(counts_in, parameters))
        by_weight = np.bincount(topology.edge_entries, counts.flows, len(parameters.shares))
        by_weight[topology.start_entries] = counts.start[
            topology.rules.targets[topology.start_entries]
        ]
        shares = reestimated(
            topology.rules, by_weight * self.learned, parameters.shares, self._added
        )
        family = parameters.family
        if "emissions" not in self._fixed:
            family = family.estimated(counts.emitted, self._restraint)
        return counts.log_likelihood + self._log_prior(parameters), Estimate(shares, family)

    def is_degenerate(self, parameters: Estimate) -> bool:
        return parameters.family.collapsed is not None
