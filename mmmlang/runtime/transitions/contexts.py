"""The histories of hidden states that rules of any order tell apart, as a graph."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from mmmlang import limits
from mmmlang.ir.arrays import Flags, Ints, offsets_of, owners_of
from mmmlang.ir.rules import NOTHING, Rules
from mmmlang.runtime.chains.resolver import NO_RULE, key_tree, resolve_all

ROOT = 0  # the empty history, before the first step


class Graph(NamedTuple):
    """Node n has the edges `starts[n]:starts[n + 1]`. Each has the chance of a rule's weight."""

    states: Ints  # by node, the latest state of its history
    starts: Ints
    targets: Ints
    entries: Ints  # by edge, its weight
    histories: Ints  # by node, as a key


class Contexts:
    """A node for each history that can be reached. `rules` has the unwritten ones written out.

    A state that `has_stay` never follows itself by default. With `derives_opening`, each history
    that is shorter than the order gets a rule of its own, whose weights the caller works out.
    """

    def __init__(
        self, rules: Rules, has_stay: Flags, backoff: bool, derives_opening: bool = False
    ) -> None:
        order, tree = max(rules.order, 1), key_tree(rules, backoff)
        histories = [(NOTHING,) * order]
        nodes, defaults = {histories[ROOT]: ROOT}, []
        follow = [own.tolist() for own in np.split(rules.targets, rules.starts[1:-1])][: len(rules)]
        rule_of: list[int] = []
        targets: list[int] = []
        while waiting := histories[len(rule_of) :]:
            found = resolve_all(tree, np.array(waiting), order).tolist()
            for history, rule in zip(waiting, found, strict=True):
                last = history[-1]
                if rule == NO_RULE or (derives_opening and history[0] == NOTHING):
                    rule, barred = len(follow), last if has_stay[last] else NOTHING
                    follow.append([state for state in range(len(has_stay)) if state != barred])
                    defaults.append(history)
                rule_of.append(rule)
                for state in follow[rule]:
                    after = (*history[1:], state)
                    targets.append(nodes.setdefault(after, len(histories)))
                    if targets[-1] == len(histories):
                        histories.append(after)
                limits.HISTORY_MOVES.check(len(targets), "use a lower order")
        self.histories, self.rule_of = np.array(histories, np.int32), np.array(rule_of)
        self.rules = _with_defaults(rules, np.array(defaults).reshape(-1, order), follow)
        sizes = np.diff(self.rules.starts)[self.rule_of]
        starts = offsets_of(sizes)
        shifts = np.repeat(self.rules.starts[self.rule_of] - starts[:-1], sizes)
        latest = np.maximum(self.histories[:, -1], 0).astype(np.int64)  # the root emits nothing
        entries = np.arange(starts[-1]) + shifts
        self.graph = Graph(latest, starts, np.array(targets, np.int64), entries, self.histories)

    def __len__(self) -> int:
        return len(self.histories)

    @cached_property
    def sources(self) -> Ints:
        return owners_of(self.graph.starts)

    @cached_property
    def is_opening(self) -> Flags:
        """Which histories are shorter than the order, and so serve only the first steps."""
        return np.asarray(self.histories[:, 0] == NOTHING)

    def repeating(self, has_stay: Flags) -> tuple[int, int] | None:
        """A rule that lets a state with a stay follow itself, and that state."""
        latest = self.histories[:, -1]
        entered = latest[self.graph.targets]
        for edge in np.flatnonzero((latest[self.sources] == entered) & has_stay[entered]):
            return int(self.rule_of[self.sources[edge]]), int(entered[edge])
        return None


def _with_defaults(rules: Rules, keys: Ints, follow: list[list[int]]) -> Rules:
    written = rules.keys if rules.order else np.full((len(rules), 1), NOTHING)
    added = [state for own in follow[len(rules) :] for state in own]
    return Rules(
        np.vstack([written, keys]).astype(np.int32),
        offsets_of(list(map(len, follow))),
        np.append(rules.targets, added).astype(np.int32),
        np.append(rules.weights, np.ones(len(added))),
        rules.patterns,
        rules.emptied,
    )
