"""A chain's weights as probabilities, with its smoothing kept sparse.

Each row gives `mass` to the symbols that it lists, and hands its `rest` to a `fallback` row. The
rows are the rules; under Kneser-Ney, the rules again in their role as lower orders; a row that
stays on each final symbol; and last, equal weights on every symbol.
"""

from typing import NamedTuple

import numpy as np

from mmmlang.ir.arrays import Floats, Ints
from mmmlang.ir.chain import KNESER_NEY, ChainIR
from mmmlang.ir.rules import NOTHING, Rules, rules_from_entries
from mmmlang.runtime.chains.resolver import (
    NO_RULE,
    KeyTree,
    key_tree,
    locate,
    resolve,
    resolve_all,
    usable_order,
)
from mmmlang.runtime.execution.jit import inlined, lean


class ChainTable(NamedTuple):
    tree: KeyTree
    starts: Ints
    targets: Ints
    mass: Floats
    rest: Floats
    fallback: Ints
    depth: Ints  # by row: the length of its key, or -1 if that is a pattern
    lower: int  # how far a rule's lower-order row is from its own
    symbols: int
    order: int  # the length of a context, which is at least 1 if any symbol is final
    end: int  # or NOTHING
    stay: Ints  # by symbol: its row if it is final, or NO_RULE. Empty if none is


def chain_table(chain: ChainIR) -> ChainTable:
    rules, symbols = chain.rules, len(chain.alphabet)
    tree = key_tree(rules, chain.backoff or (bool(chain.final) and not rules.order))
    sizes = np.diff(rules.starts)
    depth = np.where(rules.patterned, -1, rules.orders)
    final = np.array(chain.final, np.int32)
    masses: tuple[Floats, ...]
    rests: tuple[Floats, ...]
    if chain.smooth == KNESER_NEY:
        layers = [rules, _with_overall_counts(rules) if chain.final else rules]
        even = 2 * len(rules) + len(final)
        shorter = shorter_rules(rules, tree)
        masses, rests = zip(
            _discounted(rules, rules.weights),
            _discounted(layers[1], _continuations(layers[1], shorter)),
            strict=True,
        )
        fallback = np.tile(np.where(shorter == NO_RULE, even, shorter + len(rules)), 2)
    else:
        layers, even = [rules], len(rules) + len(final)
        kept, added = np.ones(len(rules)), np.zeros(len(rules))
        if chain.smooth:
            with np.errstate(over="ignore", divide="ignore"):
                ratio = rules.totals(rules.weights / symbols) / chain.smooth
                kept, added = 1 / (1 + 1 / ratio), 1 / (1 + ratio)
        masses, rests = (rules.shares() * np.repeat(kept, sizes),), (added,)
        fallback = np.full(len(rules), even)
    stay = np.full(symbols + 1 if chain.final else 0, NO_RULE, np.int32)
    stay[final] = np.arange(even - len(final), even)
    ones = np.ones(len(final), np.int32)
    return ChainTable(
        tree,
        np.cumsum(
            np.concatenate([[0], *(np.diff(each.starts) for each in layers), ones, [symbols]])
        ),
        np.concatenate(
            [*(each.targets for each in layers), final, np.arange(symbols)], dtype=np.int32
        ),
        np.concatenate([*masses, ones, np.full(symbols, 1 / symbols)]),
        np.concatenate([*rests, np.zeros(len(final) + 1)]),
        np.concatenate([fallback, np.full(len(final) + 1, NO_RULE)], dtype=np.int32),
        np.concatenate([*[depth] * len(layers), ones, [0]], dtype=np.int32),
        len(rules) * (len(layers) - 1),
        symbols,
        max(rules.order, int(bool(chain.final))),
        NOTHING if chain.end is None else chain.end,
        stay,
    )


def _with_overall_counts(rules: Rules) -> Rules:
    """With final symbols the `:` rule counts only first steps. This adds all the later ones."""
    if not len(first := np.flatnonzero(rules.orders == 0)):
        return rules
    later = rules.orders[rules.owners] == 1
    return rules_from_entries(
        rules.keys,
        np.append(rules.owners, np.full(later.sum(), first[0])),
        np.append(rules.targets, rules.targets[later]),
        np.append(rules.weights, rules.weights[later]),
    )


def shorter_rules(rules: Rules, tree: KeyTree) -> Ints:
    """For each plain key, the rule that it backs off to without its oldest symbol."""
    suffixes = rules.keys.copy()
    keyed = np.flatnonzero(rules.orders)
    suffixes[keyed, rules.order - rules.orders[keyed]] = NOTHING
    found = resolve_all(tree._replace(backoff=True), suffixes, rules.order)
    return np.where(rules.orders > 0, found, NO_RULE)


def _continuations(rules: Rules, shorter: Ints) -> Floats:
    """In how many distinct longer contexts each weight's symbol was seen. A start is one."""
    parents = rules.entries(shorter[rules.owners], rules.targets)
    linked = parents >= 0
    distinct = np.bincount(parents[linked], minlength=len(parents))
    explained = np.bincount(parents[linked], rules.weights[linked], len(parents))
    counts = distinct + np.clip(rules.weights - explained, 0, 1)
    return np.where((rules.totals(distinct) > 0)[rules.owners], counts, rules.weights)


def _discounted(rules: Rules, counts: Floats) -> tuple[Floats, Floats]:
    """Takes Ney's discount, n1 / (n1 + 2 n2) for each order, off every count."""
    owners = rules.owners
    orders = rules.orders[owners]
    once, twice = (np.bincount(orders[counts == k], minlength=rules.order + 1) for k in (1, 2))
    discount = np.where((once > 0) & (twice > 0), once / np.maximum(once + 2 * twice, 1), 0.75)
    taken = np.minimum(counts, discount[orders])
    largest = np.maximum.reduceat(counts, rules.starts[:-1])[owners]  # keeps a huge sum finite
    totals = rules.totals(counts / largest)
    return (counts - taken) / largest / totals[owners], rules.totals(taken / largest) / totals


@inlined
def row_for(table: ChainTable, context: Ints, order: int, scratch: Ints) -> int:
    if len(table.stay) > 0 and table.stay[context[len(context) - 1]] != NO_RULE:
        return int(table.stay[context[len(context) - 1]])
    order = usable_order(context, order)
    rule = resolve(table.tree, context, order, scratch)
    if rule == NO_RULE:
        return len(table.rest) - 1
    return rule + table.lower if table.depth[rule] < order else rule


@lean
def chance(table: ChainTable, context: Ints, orders: Floats, symbol: int, scratch: Ints) -> float:
    """P(symbol | context), where `orders[k]` is the probability of using order k."""
    total = 0.0
    for order in range(len(orders)):
        share = orders[order]
        row = row_for(table, context, order, scratch) if share > 0 else 0
        while share > 0:
            entry = locate(table.targets, table.starts[row], table.starts[row + 1], symbol)
            if entry >= 0:
                total += share * table.mass[entry]
            share *= table.rest[row]
            row = int(table.fallback[row])
    return total


@lean
def fill_chances(
    table: ChainTable, context: Ints, orders: Floats, chances: Floats, touched: Ints, scratch: Ints
) -> int:
    """Fills zeroed `chances` with P(symbol | context), and lists the non-zero ones in `touched`."""
    count = 0
    for order in range(len(orders)):
        share = orders[order]
        row = row_for(table, context, order, scratch) if share > 0 else 0
        while share > 0:
            for entry in range(table.starts[row], table.starts[row + 1]):
                symbol, mass = table.targets[entry], share * table.mass[entry]
                if mass > 0 and chances[symbol] == 0:
                    touched[count] = symbol
                    count += 1
                chances[symbol] += mass
            share *= table.rest[row]
            row = int(table.fallback[row])
    return count
