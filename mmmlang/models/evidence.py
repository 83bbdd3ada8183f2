"""The evidence for each kind of model: its log-likelihood, less the cost of learning its tables.

For a chain that is the marginal likelihood. Where the counts are only expected, as in a mixture
or an HMM, it is Cheeseman and Stutz's approximation.
"""

import math
from typing import Any

import numpy as np

from mmmlang.data.folders import Parsed
from mmmlang.ir.arrays import Floats, Ints
from mmmlang.ir.hmm import SymbolEmissions
from mmmlang.ir.rules import NOTHING, Rules
from mmmlang.models.chain.chain import Chain
from mmmlang.models.hmm.hmm import Hmm
from mmmlang.models.mixture.observed import Observed
from mmmlang.models.model import Weighted
from mmmlang.models.parameters import emission_choices, has_no_declared_zeros
from mmmlang.runtime import evidence
from mmmlang.runtime.chains.counting import (
    Corpus,
    RowTally,
    count_rules,
    distinct_rows,
    one_corpus,
    padded_corpus,
)
from mmmlang.runtime.chains.resolver import NO_RULE, resolve_all, rule_by_source
from mmmlang.runtime.chains.scoring import chances_after
from mmmlang.runtime.mixture import observed
from mmmlang.runtime.mixture.network import terms_of
from mmmlang.runtime.parameters import LEARNED, choices_of, is_learned_chain, move_choices


def is_observed(model: Weighted[Any]) -> bool:
    return isinstance(model, Chain | Observed)


def evidence_of(
    model: Weighted[Any], data: Any, skip: int, log_likelihood: float, steps: int
) -> float:
    if isinstance(model, Chain) and is_learned_chain(model.ir):
        return _learned_chain_evidence(model, *_windows(model, data, skip))
    if log_likelihood == -math.inf:
        return log_likelihood
    if isinstance(model, Chain):
        return log_likelihood - _declared_chain_cost(model, *_windows(model, data, skip))
    if isinstance(model, Observed):
        return log_likelihood - _mixture_cost(model, data, skip)
    if isinstance(model, Hmm) and isinstance(model.ir.emissions, SymbolEmissions):
        return log_likelihood - _hmm_cost(model, model.ir.emissions, data)
    return log_likelihood - model.parameters * math.log(steps) / 2  # as BIC estimates it


def _windows(model: Chain, data: Any, skip: int) -> tuple[Ints, Ints, Floats]:
    """Contexts, their targets and how often each occurs. History stops at a missing step."""
    order = model._table.order
    unknown = len(model.ir.alphabet)  # counted as one more symbol, so that every window is whole

    def corpus_of(batch: Any) -> Corpus:
        corpus = padded_corpus(model._encoded(batch)[0], order, skip, model.ir.end, model.ir.final)
        return corpus._replace(symbols=np.where(corpus.symbols == NOTHING, unknown, corpus.symbols))

    rules = count_rules(one_corpus(Parsed(data).each(corpus_of)), unknown + 1, order)
    whole = rules.orders[rules.owners] == order
    contexts = rules.keys[rules.owners[whole]]
    contexts[np.logical_or.accumulate(contexts[:, ::-1] == unknown, axis=1)[:, ::-1]] = NOTHING
    going = ~np.isin(contexts[:, -1:], model.ir.final).any(axis=1)  # nothing follows a final one
    return contexts[going], rules.targets[whole][going], rules.weights[whole][going]


def _learned_chain_evidence(model: Chain, contexts: Ints, targets: Ints, counts: Floats) -> float:
    totals = np.bincount(targets, counts, len(model.ir.alphabet))
    chances = chances_after(model._table, contexts, targets)
    # After a gap the shorter rules stand in, though they may know only how sequences start.
    is_unknown = (chances == 0) & (contexts == NOTHING).any(axis=1)
    chances[is_unknown] = totals[targets[is_unknown]] / totals.sum()
    with np.errstate(divide="ignore"):
        fit = float(counts @ np.log(chances))
    cost = evidence.cost_of_shares(totals)
    if model.order:
        table = evidence.folded(distinct_rows(contexts)[1], targets, counts)
        cost += evidence.cost_about_shares(table, totals)
    return fit - cost


def _declared_chain_cost(model: Chain, contexts: Ints, targets: Ints, counts: Floats) -> float:
    chain = model.ir
    used = resolve_all(model._table.tree, contexts, model.order)
    choices = choices_of(chain.rules, len(chain.alphabet), bool(chain.smooth))
    return _rules_cost(used, targets, counts, choices)


def _rules_cost(used: Ints, targets: Ints, counts: Floats, choices: Ints) -> float:
    """A step that no rule serves has equal weights, which are not learned."""
    table = evidence.folded(used, targets, np.where(used == NO_RULE, 0.0, counts))
    return evidence.cost_about_equal_weights(table, choices)


def _mixture_cost(model: Observed[Any], data: Any, skip: int) -> float:
    network = model._network
    tallies = [RowTally() for _ in model._mixtures]
    for sequences in Parsed(data).each(lambda batch: model._complete(batch)[0]):
        for variable, tally in enumerate(tallies):
            tables = network.tables(variable)
            looks = network.source[tables], network.lag[tables]
            tally.add(observed.windows_of(sequences, variable, *looks, skip, network.end))
    return sum(_variable_cost(model, v, *tally.total()) for v, tally in enumerate(tallies))


def _variable_cost(model: Observed[Any], variable: int, windows: Ints, counts: Floats) -> float:
    """Each case is shared among the tables by their posteriors."""
    tables, sizes = model._mixtures[variable], model._network.sizes
    seen, targets, size = windows[:, : len(tables)], windows[:, -1], int(sizes[variable])
    terms = terms_of(model._network, variable, seen, targets)
    chances = terms.sum(axis=1, keepdims=True)  # 0 only where a final symbol overrules the tables
    masses = np.divide(terms, chances, out=terms, where=chances > 0) * counts[:, None]
    by_table = zip(tables, seen.T + 1, masses.T, strict=True)
    weights_cost = evidence.cost_of_shares(masses.sum(axis=0))
    if model.ir.name != LEARNED:
        return weights_cost + sum(
            _rules_cost(
                rule_by_source(table.rules, sizes[table.source])[sources],
                targets,
                mass,
                choices_of(table.rules, size, has_no_declared_zeros(model)),
            )
            for table, sources, mass in by_table
        )
    totals = np.bincount(targets, counts, size)
    *others, dearest = sorted(
        evidence.cost_about_shares(evidence.folded(sources, targets, mass), totals)
        for _, sources, mass in by_table
    )
    # Each further table has a weight and a row's worth of numbers that the others could make up.
    rows = np.mean([sizes[table.source] for table in tables])
    identified = (rows - 1) * (size - 1) / (rows * (size - 1) + 1)
    further = float(identified * (sum(others) + weights_cost))
    return evidence.cost_of_shares(totals) + dearest + further


def _hmm_cost(model: Hmm, emissions: SymbolEmissions, data: Any) -> float:
    """At EM's fixed point, a row's expected counts are its weights times the time spent there."""
    states, rules = len(model.ir.states), model._topology.rules
    visits, starts = np.zeros(states), 0
    for sequences in Parsed(data).each(lambda batch: model._encoded(batch)[0]):
        visits += model._inference(sequences).posteriors(True).sum(axis=0)
        starts += int(np.count_nonzero(sequences.lengths))
    serving = rule_by_source(rules, states, backoff=False)
    uses = np.bincount(serving, np.append(starts, visits * (1 - starts / visits.sum())), len(rules))
    cost = evidence.cost_about_equal_weights(_expected(rules, uses), move_choices(model.ir, rules))
    emitted = _expected(emissions.rules, visits)
    if model.ir.name != LEARNED:
        return cost + evidence.cost_about_equal_weights(emitted, emission_choices(model, emissions))
    totals = np.bincount(emitted.targets, emitted.counts, len(emissions.alphabet))
    cost += evidence.cost_of_shares(totals)
    return cost + (evidence.cost_about_shares(emitted, totals) if states > 1 else 0.0)


def _expected(rules: Rules, uses: Floats) -> evidence.Counts:
    return evidence.folded(rules.owners, rules.targets, uses[rules.owners] * rules.shares())
