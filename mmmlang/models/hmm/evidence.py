"""The evidence for an HMM that emits symbols, by Cheeseman and Stutz's approximation."""

import math

import numpy as np

from mmmlang.data.weights import weights_for, with_weights
from mmmlang.ir.arrays import Floats
from mmmlang.ir.hidden.plain import SymbolEmissions
from mmmlang.ir.rules import Rules
from mmmlang.models.evidence import Scored, own_evidence
from mmmlang.models.hmm.hmm import Hmm
from mmmlang.models.hmm.parameters import emission_choices
from mmmlang.runtime import evidence
from mmmlang.runtime.chains.resolver import rule_by_source
from mmmlang.runtime.parameters import LEARNED
from mmmlang.runtime.transitions.topologies import move_choices


def _hmm_cost(model: Hmm, emissions: SymbolEmissions, scored: Scored) -> float:
    """At EM's fixed point, a row's expected counts are its weights times the time spent there."""
    states, rules = len(model.ir.states), model.topology.rules
    visits, starts = np.zeros(states), 0.0
    for shard in with_weights(model.encoder.shards(scored.data), scored.weights):
        lengths = shard.data.lengths
        weights = weights_for(shard.weights, len(lengths))
        visits += weights.repeat(lengths) @ model.inference(shard.data).posteriors(True)
        starts += weights[lengths > 0].sum()
    serving = rule_by_source(rules, states, backoff=False)
    uses = np.bincount(serving, np.append(starts, visits * (1 - starts / visits.sum())), len(rules))
    choices = move_choices(model.ir.rules, rules, states, model.ir.name == LEARNED)
    cost = evidence.cost_about_equal_weights(_expected(rules, uses), choices)
    emitted = _expected(emissions.rules, visits)
    if model.ir.name != LEARNED:
        return cost + evidence.cost_about_equal_weights(emitted, emission_choices(model, emissions))
    totals = np.bincount(emitted.targets, emitted.counts, len(emissions.alphabet))
    cost += evidence.cost_of_shares(totals)
    return cost + (evidence.cost_about_shares(emitted, totals) if states > 1 else 0.0)


def _expected(rules: Rules, uses: Floats) -> evidence.Counts:
    return evidence.folded(rules.owners, rules.targets, uses[rules.owners] * rules.shares())


@own_evidence.register
def _evidence(model: Hmm, scored: Scored) -> float:
    emissions = model.ir.emissions
    is_usual = model.is_plain and not model.ir.shared and scored.log_likelihood > -math.inf
    if not is_usual or not isinstance(emissions, SymbolEmissions):
        return own_evidence.dispatch(object)(model, scored)
    return scored.log_likelihood - _hmm_cost(model, emissions, scored)
