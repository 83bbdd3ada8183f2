"""The plain kind of transitions: first-order rules, the same at every step."""

import bisect
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Flags, Floats, Ints, log_of
from mmmlang.ir.hidden.moves import Moves
from mmmlang.ir.hidden.parameters import SHARES, Parameter
from mmmlang.ir.rules import rules_from_entries
from mmmlang.ir.source import rule_groups
from mmmlang.runtime.emissions.emitter import Emitter
from mmmlang.runtime.emissions.restraint import LIGHT_START_COUNT, Restraint, reestimated
from mmmlang.runtime.hidden.inference import Inference
from mmmlang.runtime.hidden.transitions import Guess, Transitions, Walk
from mmmlang.runtime.sequences import Sequences
from mmmlang.runtime.transitions.dynamics import Dynamics
from mmmlang.runtime.transitions.fixed import Topology, absorbing
from mmmlang.runtime.transitions.topologies import move_choices


class Fixed(Transitions):
    """First-order rules. `shares` has one for each weight of the topology's rules."""

    is_numerical = False

    def __init__(self, topology: Topology) -> None:
        self.topology, self.states, self.shares = topology, topology.states, topology.rules.shares()
        self._learned = np.ones(len(self.shares), np.bool_)  # by weight
        self._added = np.zeros(len(topology.rules))  # by rule: the prior's count for each weight
        self._prior = np.zeros(0)  # the same for each learned weight, or empty without a prior

    def with_shares(self, shares: Floats) -> "Fixed":
        other = object.__new__(type(self))  # copy.copy would cost a tenth of a small iteration
        vars(other).update(vars(self), shares=shares)
        vars(other).pop("dynamics", None)
        return other

    @cached_property
    def dynamics(self) -> Dynamics:
        return self.topology.dynamics(self.shares)

    @property
    def first(self) -> Floats:
        return self.dynamics.log_start

    def inference(
        self,
        emitter: Emitter,
        data: Sequences,
        known: Ints | None = None,
        weights: Floats | None = None,
    ) -> Inference:
        return Inference(self.dynamics, emitter, data, known, weights)

    def __getstate__(self) -> dict[str, Any]:
        return {name: own for name, own in vars(self).items() if name != "dynamics"}

    @property
    def cost(self) -> int:
        return len(self.topology.edge_entries)

    @property
    def settings(self) -> dict[str, Any]:
        return {}

    def prepared(self, restraint: Restraint, sample: Sequences) -> "Fixed":
        ready = self.with_shares(self.shares)
        ready.take_restraint(restraint)
        return ready

    def take_restraint(self, restraint: Restraint) -> None:
        rules, starts, edges = (
            self.topology.rules,
            self.topology.start_entries,
            self.topology.edge_entries,
        )
        self._learned = np.zeros(len(rules.weights), np.bool_)
        self._learned[starts] = "start" not in restraint.fixed
        self._learned[edges] = "transitions" not in restraint.fixed
        self._added = restraint.added(rules)
        if restraint.light and not np.isin(starts, edges).any():
            self._added[rules.owners[starts[0]]] = LIGHT_START_COUNT / len(starts)
        has_prior = restraint.smooth or restraint.light
        self._prior = self._added[rules.owners][self._learned] if has_prior else np.zeros(0)

    def guessed(self, guess: Guess, rng: np.random.Generator) -> "Fixed":
        rules, attempt = self.topology.rules, guess.attempt
        stays = rules.keys[rules.owners, 0] == rules.targets
        weights = rng.exponential(size=len(stays)) + 0.05 if attempt > 1 else np.ones(len(stays))
        if guess.in_order:
            weights = np.where(stays, max(1.0, guess.data.lengths.mean() / self.states - 1), 1.0)
        elif attempt % 2:
            weights[stays] += 4 * self.states
        shares = reestimated(rules, weights, weights, 0.0)
        return self.with_shares(np.where(self._learned, shares, self.shares))

    def following(self, data: Sequences, shares: Floats) -> "Fixed":
        rules, follows = self.topology.rules, np.flatnonzero(data.after_skip(1))
        firsts = data.offsets[:-1][data.lengths > 0]
        flows = np.vstack([shares[firsts].sum(axis=0), shares[follows - 1].T @ shares[follows]])
        counts = flows[rules.keys[rules.owners, 0] + 1, rules.targets]
        return self.with_shares(reestimated(rules, counts, self.shares, 0.05))

    def absorbing(self, final: Flags) -> "Fixed":
        return Fixed(Topology(absorbing(self.topology.rules, final), self.states))

    def updated(self, start: Floats, flows: Floats, restraint: Restraint) -> "Fixed":
        topology, rules = self.topology, self.topology.rules
        counts = np.bincount(topology.edge_entries, flows, len(self.shares))
        counts[topology.start_entries] = start[rules.targets[topology.start_entries]]
        return self.with_shares(
            reestimated(rules, counts * self._learned, self.shares, self._added)
        )

    def log_prior(self) -> float:
        if not len(self._prior):
            return 0.0
        return float((self._prior * log_of(self.shares[self._learned])).sum())

    def finished(self, order: Ints | None = None) -> Moves:
        rules = self.topology.rules
        rules = rules.reweighted(np.where(self._learned, self.shares, rules.weights))
        if order is None:
            return Moves(rules)
        place = np.argsort(order)
        owners = np.append(0, place + 1)[rules.owners]  # rule 0 is the start
        return Moves(rules_from_entries(rules.keys, owners, place[rules.targets], rules.weights))

    def parameters(self, states: Alphabet) -> list[Parameter]:
        rules = self.topology.rules
        keys = [
            line.partition("{")[0][:-1] or "start" for line in rule_groups(rules, states, states)
        ]
        pairs = zip(rules.owners.tolist(), rules.targets.tolist(), strict=True)
        details = [f"{keys[rule]} -> {states.names[target]}" for rule, target in pairs]
        return [
            Parameter("", self.shares, SHARES, np.full(len(details), -1), details, rules.starts)
        ]

    def with_values(self, values: Iterator[Floats]) -> "Fixed":
        return self.with_shares(next(values))

    def choices(self, is_learned: bool) -> Ints:
        """How many states each rule could move to."""
        return move_choices(self.topology.declared, self.topology.rules, self.states, is_learned)

    def free_count(self, is_learned: bool, only_nonzero: bool) -> int:
        sizes = np.diff(self.topology.rules.starts) if only_nonzero else self.choices(is_learned)
        return int((sizes[self.topology.serving] - 1).sum())

    def next_states(self, ahead: Floats, row: Floats | None) -> Floats:
        return np.asarray(np.exp(ahead[: self.states]))

    def walk(self, ahead: Floats, rng: np.random.Generator) -> Walk:
        return _Walk(self.dynamics, self.next_states(ahead, None), rng)


class _Walk:
    def __init__(self, dynamics: Dynamics, first: Floats, rng: np.random.Generator) -> None:
        """The first step leaves from one more state, which stands for the present."""
        entered = np.flatnonzero(first)
        self._targets = [*dynamics.targets.tolist(), *entered.tolist()]
        self._starts = [*dynamics.starts.tolist(), len(self._targets)]
        self._ends = np.cumsum(np.append(dynamics.chances, first[entered])).tolist()
        self._state, self._rng = dynamics.states, rng

    def take(self, rows: Floats) -> Ints:
        path, starts = [], self._starts
        for uniform in self._rng.random(len(rows)).tolist():
            state = self._state  # each state's chances add up to 1, so its edges start at `state`
            edge = bisect.bisect(self._ends, state + uniform, starts[state], starts[state + 1] - 1)
            self._state = self._targets[edge]
            path.append(self._state)
        return np.array(path, np.int64)
