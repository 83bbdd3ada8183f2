"""How many free parameters a model has. Only a zero that was declared is free."""

from collections.abc import Sequence

import numpy as np

from mmmlang.ir.arrays import Ints
from mmmlang.ir.chain import ChainIR
from mmmlang.ir.mixture import Mixture
from mmmlang.ir.rules import Rules
from mmmlang.runtime.chains.resolver import NO_RULE, KeyTree, rule_by_source
from mmmlang.runtime.chains.table import shorter_rules

LEARNED = "learned"  # the name of a model that began with no weights; it outlasts printing


def choices_of(rules: Rules, symbols: int, are_all_open: bool) -> Ints:
    """How many symbols each rule could give, whether or not the data did."""
    return np.full(len(rules), symbols) if are_all_open else rules.declared_sizes


def is_learned_chain(chain: ChainIR) -> bool:
    """Whether its keys and its zeros came from data."""
    return chain.name == LEARNED and chain.backoff


def chain_parameters(chain: ChainIR) -> int:
    rules, symbols = chain.rules, len(chain.alphabet)
    if is_learned_chain(chain):
        going_on = symbols - len(chain.final) - (chain.end is not None)
        # With an end symbol, each shorter history at the start of a sequence has its own rule.
        lengths = [rules.order] if chain.end is None else range(rules.order + 1)
        return int(sum(going_on**length for length in lengths) * (symbols - 1))
    free = choices_of(rules, symbols, bool(chain.smooth)) - 1
    # Without back-off, the lower orders serve only the first steps.
    return int(free.sum() if chain.backoff else free[rules.orders == rules.order].sum())


def nonzero_chain_parameters(chain: ChainIR, tree: KeyTree) -> int:
    """Berchtold and Raftery's count. Lower orders that only tally longer rules are left out."""
    rules = chain.rules
    free = np.diff(rules.starts) - 1
    if not chain.backoff or _is_tally(rules, tree):
        free = free[rules.orders == rules.order]
    return int(free.sum())


def _is_tally(rules: Rules, tree: KeyTree) -> bool:
    if rules.patterns:
        return False
    owners = rules.owners
    keyed = rules.orders[owners] > 0
    parents = rules.entries(shorter_rules(rules, tree)[owners[keyed]], rules.targets[keyed])
    if (parents < 0).any():
        return False
    return bool((np.bincount(parents, rules.weights[keyed], len(owners)) <= rules.weights).all())


def mixture_dimensions(tables: Mixture, sources: Sequence[int], size: int) -> int:
    """Fewer than it has weights, since different weights can give the same distributions."""
    return (size - 1) * (1 + sum(sources[table.source] - 1 for table in tables))


def mixture_parameters(
    tables: Mixture, choices: Sequence[Ints], sources: Sequence[int], size: int
) -> int:
    """Each table's `choices` less one per rule, and no more than the mixture has dimensions."""
    free = -1
    for table, own in zip(tables, choices, strict=True):
        if table.weight > 0:
            serving = np.unique(rule_by_source(table.rules, sources[table.source])[1:])
            free += 1 + int((own[serving[serving != NO_RULE]] - 1).sum())
    used = tuple(table for table in tables if table.weight > 0)
    return min(free, mixture_dimensions(used, sources, size))
