"""The evidence for a chain, which is its marginal likelihood."""

import math

import numpy as np

from mmmlang.data.weights import with_weights
from mmmlang.ir.arrays import Floats, Ints
from mmmlang.ir.rules import NOTHING
from mmmlang.models.chain.chain import Chain
from mmmlang.models.evidence import Scored, own_evidence, rules_cost
from mmmlang.runtime import evidence
from mmmlang.runtime.chains.counting import (
    Corpus,
    count_rules,
    distinct_rows,
    one_corpus,
    padded_corpus,
)
from mmmlang.runtime.chains.resolver import resolve_all
from mmmlang.runtime.chains.scoring import chances_after
from mmmlang.runtime.execution.shards import Shard
from mmmlang.runtime.parameters import choices_of, is_learned_chain


def _windows(model: Chain, scored: Scored) -> tuple[Ints, Ints, Floats]:
    """Contexts, their targets and how often each occurs. History stops at a missing step."""
    order = model.table.order
    unknown = len(model.ir.alphabet)  # counted as one more symbol, so that every window is whole

    def corpus_of(shard: Shard) -> Corpus:
        corpus = padded_corpus(
            shard.data, order, scored.skip, model.ir.end, model.ir.final, shard.weights
        )
        return corpus._replace(symbols=np.where(corpus.symbols == NOTHING, unknown, corpus.symbols))

    shards = with_weights(model.encoder.shards(scored.data), scored.weights)
    rules = count_rules(one_corpus(map(corpus_of, shards)), unknown + 1, order)
    whole = rules.orders[rules.owners] == order
    contexts = rules.keys[rules.owners[whole]]
    contexts[np.logical_or.accumulate(contexts[:, ::-1] == unknown, axis=1)[:, ::-1]] = NOTHING
    going = ~np.isin(contexts[:, -1:], model.ir.final).any(axis=1)  # nothing follows a final one
    return contexts[going], rules.targets[whole][going], rules.weights[whole][going]


def _learned_chain_evidence(model: Chain, contexts: Ints, targets: Ints, counts: Floats) -> float:
    totals = np.bincount(targets, counts, len(model.ir.alphabet))
    chances = chances_after(model.table, contexts, targets)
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
    used = resolve_all(model.table.tree, contexts, model.order)
    choices = choices_of(chain.rules, len(chain.alphabet), bool(chain.smooth))
    return rules_cost(used, targets, counts, choices)


@own_evidence.register
def _evidence(model: Chain, scored: Scored) -> float:
    if is_learned_chain(model.ir):
        return _learned_chain_evidence(model, *_windows(model, scored))
    if scored.log_likelihood == -math.inf:
        return -math.inf
    cost = _declared_chain_cost(model, *_windows(model, scored))
    return scored.log_likelihood - cost
