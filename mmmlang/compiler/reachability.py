"""What a model can do when it is sampled from its start."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mmmlang.ir.chain import ChainIR
from mmmlang.ir.hidden.general import GeneralIR
from mmmlang.ir.mixture import Mixture
from mmmlang.ir.rules import NOTHING, Rules
from mmmlang.runtime.chains.contexts import forgets_unmatched
from mmmlang.runtime.chains.finals import holds_any
from mmmlang.runtime.chains.resolver import NO_RULE, resolve_all, rule_by_source
from mmmlang.runtime.chains.survey import start_of, survey
from mmmlang.runtime.chains.table import chain_table
from mmmlang.runtime.transitions.contexts import Contexts


class Use(NamedTuple):
    """How one set of rules is used."""

    applied: set[int]
    unmatched: list[tuple[int, ...]]  # the histories, other than the empty one, that have no rule
    complete: bool = True  # if not, more rules may apply, and more histories have none


def chain_use(chain: ChainIR) -> tuple[set[int], Use]:
    """The symbols given and the rules applied at any order that has rules.

    Histories without a rule are those of the highest order, which is the default.
    """
    rules, table = chain.rules, chain_table(chain)
    forgets = forgets_unmatched(rules, table)
    given: set[int] = set()
    use = Use(set(), [])
    for order in np.unique(rules.orders)[::-1].tolist():
        found = survey(table, order, start_of(table), forgets)
        going = found.contexts[~holds_any(found.contexts, chain.final)]
        applied = resolve_all(table.tree, going, order)
        given.update(np.unique(found.symbol).tolist())
        use.applied.update(applied[applied != NO_RULE].tolist())
        if order == rules.order:
            contexts = going[applied == NO_RULE].tolist()
            histories = (tuple(code for code in each if code != NOTHING) for each in contexts)
            use.unmatched.extend(filter(None, histories))
        if not found.complete:
            return given, use._replace(complete=False)
    return given, use


def history_use(rules: Rules, moves: GeneralIR, states: int) -> tuple[set[int], Use]:
    """The hidden states reached. A history that leaves no choice needs no rule."""
    contexts = Contexts(rules, moves.has_stay(states), moves.backoff, moves.is_stationary)
    is_written = contexts.rule_of < len(rules)
    has_choice = np.diff(contexts.graph.starts) > 1
    lacking = contexts.histories[~is_written & has_choice & ~contexts.is_opening]
    use = Use(set(contexts.rule_of[is_written].tolist()), list(map(tuple, lacking.tolist())))
    return set(contexts.graph.states[1:].tolist()), use


def mixture_use(
    mixtures: Sequence[Mixture],
    sizes: Sequence[int],
    smooth: float = 0.0,
    end: int | None = None,
    backoff: bool = True,
    final: Sequence[Sequence[int]] = (),
) -> tuple[list[set[int]], list[list[Use]]]:
    """By variable, the symbols given and each table's use.

    Any table with weight can be the one chosen, so each is followed on its own.
    """
    given: list[set[int]] = [set() for _ in sizes]
    uses = [[Use(set(), []) for _ in tables] for tables in mixtures]
    readers: list[list[tuple[int, int]]] = [[] for _ in sizes]
    rule_for, waiting = {}, []
    for variable, tables in enumerate(mixtures):
        for index, table in enumerate(tables):
            if table.weight:
                readers[table.source].append((variable, index))
                rule_for[variable, index] = rule_by_source(
                    table.rules, sizes[table.source], backoff
                )
                if table.lag:
                    waiting.append((variable, index, NOTHING if end is None else end))
    while waiting:
        variable, index, symbol = waiting.pop()
        table, use = mixtures[variable][index], uses[variable][index]
        rules = table.rules
        if final and table.source == variable and symbol in final[variable]:
            continue
        if (rule := int(rule_for[variable, index][symbol + 1])) in use.applied:
            continue
        if rule != NO_RULE:
            use.applied.add(rule)
        elif symbol != NOTHING:
            use.unmatched.append((symbol,))
        if len(given[variable]) == sizes[variable]:
            continue
        if rule == NO_RULE or smooth:
            new = set(range(sizes[variable]))
        else:
            new = set(rules.targets[rules.starts[rule] : rules.starts[rule + 1]].tolist())
        new -= given[variable]
        given[variable] |= new
        waiting += [(*reader, each) for reader in readers[variable] for each in new - {end}]
    return given, uses
