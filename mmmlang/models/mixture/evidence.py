"""The evidence for a mixed or factorial model, by Cheeseman and Stutz's approximation."""

import math
from typing import Any

import numpy as np

from mmmlang.data.folders import Parsed
from mmmlang.data.weights import with_weights
from mmmlang.ir.arrays import Floats, Ints
from mmmlang.models.evidence import Scored, own_evidence, rules_cost
from mmmlang.models.mixture.observed import Observed
from mmmlang.models.mixture.parameters import has_no_declared_zeros
from mmmlang.runtime import evidence
from mmmlang.runtime.chains.counting import (
    RowTally,
)
from mmmlang.runtime.chains.resolver import rule_by_source
from mmmlang.runtime.mixture import observed
from mmmlang.runtime.mixture.network import terms_of
from mmmlang.runtime.parameters import LEARNED, choices_of


def _mixture_cost(model: Observed[Any], scored: Scored) -> float:
    network, skip = model.network, scored.skip
    tallies = [RowTally() for _ in model.mixtures]
    shards = Parsed(scored.data).shards(lambda batch: model.completed(batch)[0])
    for shard in with_weights(shards, scored.weights):
        for variable, tally in enumerate(tallies):
            tables = network.tables(variable)
            looks = network.source[tables], network.lag[tables]
            tally.add(
                observed.windows_of(shard.data, variable, *looks, skip, network.end),
                observed.window_weights(shard.data, variable, *looks, skip, shard.weights),
            )
    return sum(_variable_cost(model, v, *tally.total()) for v, tally in enumerate(tallies))


def _variable_cost(model: Observed[Any], variable: int, windows: Ints, counts: Floats) -> float:
    """Each case is shared among the tables by their posteriors."""
    tables, sizes = model.mixtures[variable], model.network.sizes
    seen, targets, size = windows[:, : len(tables)], windows[:, -1], int(sizes[variable])
    terms = terms_of(model.network, variable, seen, targets)
    chances = terms.sum(axis=1, keepdims=True)  # 0 only where a final symbol overrules the tables
    masses = np.divide(terms, chances, out=terms, where=chances > 0) * counts[:, None]
    by_table = zip(tables, seen.T + 1, masses.T, strict=True)
    weights_cost = evidence.cost_of_shares(masses.sum(axis=0))
    if model.ir.name != LEARNED:
        return weights_cost + sum(
            rules_cost(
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


@own_evidence.register(Observed)
def _evidence(model: Observed[Any], scored: Scored) -> float:
    if scored.log_likelihood == -math.inf:
        return -math.inf
    return scored.log_likelihood - _mixture_cost(model, scored)
