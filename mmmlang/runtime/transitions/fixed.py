"""Transitions that are the same at every step."""

import numpy as np

from mmmlang import limits
from mmmlang.ir.arrays import Flags, Floats, Ints, offsets_of, owners_of
from mmmlang.ir.rules import NOTHING, Rules
from mmmlang.runtime.chains.resolver import NO_RULE, rule_by_source
from mmmlang.runtime.transitions.dynamics import Dynamics


class Topology:
    """Which weight of the rules serves the start and each transition. A pattern's serve several."""

    def __init__(self, rules: Rules, states: int) -> None:
        self.states, self.declared = states, rules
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
        self._sources, self._firsts = owners_of(self._starts), rules.targets[self.start_entries]
        self.serving = np.flatnonzero(np.bincount(rule_of))  # the rules that are in use

    def dynamics(self, shares: Floats) -> Dynamics:
        start = np.zeros(self.states)
        start[self._firsts] = shares[self.start_entries]
        return Dynamics(
            start, self._starts, self._targets, shares[self.edge_entries], self._sources
        )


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


def absorbing(rules: Rules, final: Flags) -> Rules:
    """A final state's own rule keeps only its stay. One that forbids staying is left alone."""
    source = rules.keys[rules.owners, 0] if rules.order else np.full(len(rules.targets), -1)
    leaves = np.isin(source, np.flatnonzero(final)) & (source != rules.targets)
    return rules.reweighted(rules.weights * ~leaves)
