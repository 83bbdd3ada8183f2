"""A plain HMM's parameters, and their EM update."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import NamedTuple, TypeVar

import numpy as np

from mmmlang import limits
from mmmlang.ir.arrays import Floats, Ints, offsets_of
from mmmlang.ir.rules import NOTHING, Rules
from mmmlang.runtime.em import Problem, total_of
from mmmlang.runtime.hidden.dynamics import Dynamics, log_of
from mmmlang.runtime.hidden.emitter import Emitter
from mmmlang.runtime.hidden.families import LIGHT_START_COUNT, Family, Restraint, reestimated
from mmmlang.runtime.hidden.inference import Counts, Inference, seconds_per_step
from mmmlang.runtime.mixture.network import rule_by_source
from mmmlang.runtime.resolver import NO_RULE
from mmmlang.runtime.shards import Shard, Shards

Result = TypeVar("Result")


class Topology:
    """Which weight of the rules serves the start and each transition. A pattern's serve several."""

    def __init__(self, rules: Rules, states: int) -> None:
        self.states = states
        rule_of = rule_by_source(rules, states, backoff=False)
        if len(unwritten := np.flatnonzero(rule_of == NO_RULE)):
            limits.DENSE.check(len(unwritten) * states)
            rule_of[unwritten] = len(rules) + np.arange(len(unwritten))
            rules = _with_equal_weights(rules, unwritten - 1, states)
        self.rules = rules
        sizes = np.diff(rules.starts)[rule_of]
        limits.DENSE.check(sizes.sum())
        ends = offsets_of(sizes)
        entries = np.arange(ends[-1]) + np.repeat(rules.starts[rule_of] - ends[:-1], sizes)
        self.start_entries, self.edge_entries = entries[: ends[1]], entries[ends[1] :]
        self._starts, self._targets = (
            ends[1:] - ends[1],
            rules.targets[self.edge_entries].astype(np.int64),
        )
        self.parameters = int((np.diff(rules.starts)[np.unique(rule_of)] - 1).sum())

    def dynamics(self, shares: Floats) -> Dynamics:
        start = np.zeros(self.states)
        start[self.rules.targets[self.start_entries]] = shares[self.start_entries]
        return Dynamics(start, self._starts, self._targets, shares[self.edge_entries])


def _with_equal_weights(rules: Rules, keys: Ints, states: int) -> Rules:
    """Writes out the rules that were left to the default, so that they can be learned."""
    old_keys = rules.keys if rules.order else np.full((len(rules), 1), NOTHING)
    return Rules(
        np.vstack([old_keys, keys[:, None]]).astype(np.int32),
        np.append(rules.starts, rules.starts[-1] + states * np.arange(1, len(keys) + 1)),
        np.append(rules.targets, np.tile(np.arange(states, dtype=np.int32), len(keys))),
        np.append(rules.weights, np.ones(len(keys) * states)),
        rules.patterns,
    )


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
