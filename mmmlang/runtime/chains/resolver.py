"""The one way from a context and an order to the rule that applies.

A context is the last few symbols, most recent last, padded in front with NOTHING. The keys form a
tree that is walked from the most recent symbol backward.
"""

from typing import NamedTuple

import numpy as np

from mmmlang.ir.arrays import Flags, Ints, offsets_of
from mmmlang.ir.rules import FIRST_PATTERN, NOTHING, Rules
from mmmlang.runtime.execution.jit import fast, inlined, lean

NO_RULE = -1


class KeyTree(NamedTuple):
    """Node 0 is the empty key. Edge e leads to node e + 1; a node's edges ascend by label."""

    edge_starts: Ints
    labels: Ints
    rule_at: Ints
    rank: Ints  # by rule: where several keys match, the lowest wins
    member_starts: Ints  # by pattern
    members: Ints
    negated: Flags
    widest: int  # the most nodes that one context can match at one depth
    backoff: bool


def key_tree(rules: Rules, backoff: bool) -> KeyTree:
    lowest = int(rules.keys.min(initial=0))
    stride = int(rules.keys.max(initial=0)) - lowest + 1
    node_of = np.zeros(len(rules), np.int64)
    edges = [np.zeros(0, np.int64)]
    nodes = 1
    for depth in range(1, rules.order + 1):
        deep = np.flatnonzero(rules.orders >= depth)
        steps = node_of[deep] * stride + (rules.keys[deep, -depth] - lowest)
        distinct, which = np.unique(steps, return_inverse=True)
        node_of[deep] = nodes + which
        nodes += len(distinct)
        edges.append(distinct)
    parents, labels = np.divmod(np.concatenate(edges), stride)
    rule_at = np.full(nodes, NO_RULE, np.int32)
    rule_at[node_of] = np.arange(len(rules))
    patterned = np.flatnonzero(rules.patterned)
    return KeyTree(
        offsets_of(np.bincount(parents, minlength=nodes)),
        (labels + lowest).astype(np.int32),
        rule_at,
        _ranks(rules, patterned),
        offsets_of([len(pattern.symbols) for pattern in rules.patterns]),
        np.array([symbol for pattern in rules.patterns for symbol in pattern.symbols], np.int32),
        np.array([pattern.negated for pattern in rules.patterns], np.bool_),
        len(patterned) + 1,
        backoff,
    )


def _ranks(rules: Rules, patterned: Ints) -> Ints:
    def breadths(rule: int) -> list[tuple[int, int]]:
        return [
            rules.patterns[FIRST_PATTERN - code].breadth if code <= FIRST_PATTERN else (0, 0)
            for code in rules.keys[rule, ::-1].tolist()
        ]

    ranks = np.zeros(len(rules), np.int32)
    # The sort is stable, so a full tie goes to the first written.
    ranks[sorted(patterned.tolist(), key=breadths)] = np.arange(1, len(patterned) + 1)
    return ranks


@inlined
def locate(ascending: Ints, first: int, last: int, wanted: int) -> int:
    """Where `wanted` is in `ascending[first:last]`, or -1."""
    count = last - first
    if 0 <= wanted < count and ascending[first + wanted] == wanted:  # as in a row that lists all
        return first + wanted
    while count > 1:
        half = count >> 1
        first += half * int(ascending[first + half] <= wanted)
        count -= half
    return first if count == 1 and ascending[first] == wanted else -1


@inlined
def usable_order(context: Ints, order: int) -> int:
    """A history shorter than the order uses its own length."""
    width = len(context)
    order = min(order, width)
    while order > 0 and context[width - order] == NOTHING:
        order -= 1
    return order


def new_scratch(tree: KeyTree) -> Ints:
    return np.zeros((2, tree.widest), np.int64)


@lean
def resolve(tree: KeyTree, context: Ints, order: int, scratch: Ints) -> int:
    """The rule for `context` at a usable `order`, or NO_RULE."""
    best = int(tree.rule_at[0]) if tree.backoff or order == 0 else NO_RULE
    scratch[0, 0] = 0
    alive = 1
    for depth in range(1, order + 1):
        symbol = int(context[len(context) - depth])
        old, new = (depth - 1) & 1, depth & 1
        matched = 0
        for slot in range(alive):
            node = scratch[old, slot]
            edge, last = int(tree.edge_starts[node]), int(tree.edge_starts[node + 1])
            while edge < last and tree.labels[edge] < 0:
                pattern = FIRST_PATTERN - tree.labels[edge]
                first, stop = tree.member_starts[pattern], tree.member_starts[pattern + 1]
                if (locate(tree.members, first, stop, symbol) >= 0) != tree.negated[pattern]:
                    scratch[new, matched] = edge + 1
                    matched += 1
                edge += 1
            edge = locate(tree.labels, edge, last, symbol)
            if edge >= 0:
                scratch[new, matched] = edge + 1
                matched += 1
        alive = matched
        if alive == 0:
            break
        if tree.backoff or depth == order:
            winner = NO_RULE
            for slot in range(alive):
                rule = int(tree.rule_at[scratch[new, slot]])
                if rule != NO_RULE and (winner == NO_RULE or tree.rank[rule] < tree.rank[winner]):
                    winner = rule
            if winner != NO_RULE:
                best = winner
    return best


@lean
def _resolve_each(tree: KeyTree, contexts: Ints, order: int, scratch: Ints, found: Ints) -> None:
    for i in range(len(contexts)):
        found[i] = resolve(tree, contexts[i], usable_order(contexts[i], order), scratch)


def resolve_all(tree: KeyTree, contexts: Ints, order: int) -> Ints:
    found = np.empty(len(contexts), np.int64)
    kernel = fast(_resolve_each, len(contexts) * (order + 1) * 15)
    kernel(tree, np.ascontiguousarray(contexts, np.int32), order, new_scratch(tree), found)
    return found


def rule_by_source(rules: Rules, sources: int, backoff: bool = True) -> Ints:
    """The rule for no history, and then for each symbol; NO_RULE means equal weights."""
    if rules.patterns:
        return resolve_all(key_tree(rules, backoff), np.arange(NOTHING, sources)[:, None], 1)
    found = np.full(sources + 1, NO_RULE)
    found[rules.keys[:, 0] + 1 if rules.order else np.zeros(len(rules), int)] = np.arange(
        len(rules)
    )
    return np.where(found == NO_RULE, found[0], found) if backoff else found
