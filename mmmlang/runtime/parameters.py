"""How many free parameters a model has."""

from collections.abc import Sequence

import numpy as np

from mmmlang.ir.chain import ChainIR
from mmmlang.ir.mixture import Mixture
from mmmlang.ir.rules import Rules
from mmmlang.runtime.chain_table import shorter_rules
from mmmlang.runtime.mixture.network import rule_by_source
from mmmlang.runtime.resolver import NO_RULE, KeyTree


def chain_parameters(chain: ChainIR, tree: KeyTree) -> int:
    """Non-zero weights less one per rule, leaving out lower orders that add nothing of their own.

    Without back-off they serve only the first steps. In a learned chain they tally longer rules.
    """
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


def mixture_parameters(tables: Mixture, sources: Sequence[int], size: int) -> int:
    """Non-zero weights less one per rule, and no more than the mixture has dimensions."""
    used = [table for table in tables if table.weight > 0]
    free = len(used) - 1
    for table in used:
        serving = np.unique(rule_by_source(table.rules, sources[table.source])[1:])
        free += int((np.diff(table.rules.starts)[serving[serving != NO_RULE]] - 1).sum())
    return min(free, (size - 1) * (1 + sum(sources[table.source] - 1 for table in used)))
