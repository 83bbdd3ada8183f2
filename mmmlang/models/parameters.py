"""The number of free parameters of each kind of model."""

from typing import Any

import numpy as np

from mmmlang.ir.arrays import Ints
from mmmlang.ir.hmm import SymbolEmissions
from mmmlang.models.chain.chain import Chain
from mmmlang.models.classifier import Classifier
from mmmlang.models.hmm.hmm import Hmm
from mmmlang.models.mixture.coupled import Coupled
from mmmlang.models.mixture.observed import Observed
from mmmlang.models.model import Weighted
from mmmlang.runtime import parameters as counts
from mmmlang.runtime.chains.resolver import rule_by_source


def parameters_of(model: Weighted[Any], only_nonzero: bool = False) -> int:
    """With `only_nonzero`, a zero that was estimated is as free as one that was declared."""
    if isinstance(model, Chain):
        if only_nonzero:
            return counts.nonzero_chain_parameters(model.ir, model._table.tree)
        return counts.chain_parameters(model.ir)
    if isinstance(model, Hmm):
        if only_nonzero:
            return model._topology.parameters + model._family.parameters
        return _move_parameters(model) + _emission_parameters(model)
    if isinstance(model, Classifier):
        return sum(parameters_of(own, only_nonzero) for own in model.models.values())
    if not isinstance(model, Observed | Coupled):
        raise model._cannot("compare")
    starts = _start_parameters(model, only_nonzero) if isinstance(model, Coupled) else 0
    return starts + _table_parameters(model, only_nonzero)


def has_no_declared_zeros(model: Observed[Any] | Coupled) -> bool:
    return model.ir.name == counts.LEARNED or bool(model.ir.smooth)


def emission_choices(model: Hmm, emissions: SymbolEmissions) -> Ints:
    is_learned = model.ir.name == counts.LEARNED
    return counts.choices_of(emissions.rules, len(emissions.alphabet), is_learned)


def _move_parameters(model: Hmm) -> int:
    rules = model._topology.rules
    serving = np.unique(rule_by_source(rules, len(model.ir.states), backoff=False))
    return int((counts.move_choices(model.ir, rules)[serving] - 1).sum())


def _emission_parameters(model: Hmm) -> int:
    emissions = model.ir.emissions
    if isinstance(emissions, SymbolEmissions):
        return int((emission_choices(model, emissions) - 1).sum())
    count, states = model._family.parameters, len(model.ir.states)
    variances = emissions.arrays.get("variances")
    if variances is None or model.ir.name != counts.LEARNED:
        return count
    if not np.allclose(variances, variances[0], rtol=1e-9, atol=0):
        return count
    means = emissions.centres.size
    return int(means + (count - means) // states)  # shrink=1 left one variance for all the states


def _table_parameters(model: Observed[Any] | Coupled, only_nonzero: bool) -> int:
    sizes, count = model._network.sizes.tolist(), 0
    for variable, (tables, size) in enumerate(zip(model._mixtures, sizes, strict=True)):
        if model.ir.name == counts.LEARNED and not only_nonzero:
            sources = list(sizes)
            if isinstance(model, Observed):  # a variable's own final symbols have no rows
                sources[variable] -= len(model._final[variable])
            count += counts.mixture_dimensions(tables, sources, size)
            continue
        choices = [
            np.diff(table.rules.starts)
            if only_nonzero
            else counts.choices_of(table.rules, size, has_no_declared_zeros(model))
            for table in tables
        ]
        count += counts.mixture_parameters(tables, choices, sizes, size)
    return count


def _start_parameters(model: Coupled, only_nonzero: bool) -> int:
    count = 0
    for part, start in zip(model.ir.parts, model.start.values(), strict=True):
        choices = int(np.count_nonzero(start))
        if not only_nonzero:
            rules = [table.rules for table in part.transitions]
            declared = max(own.declared_sizes[own.orders == 0].max(initial=0) for own in rules)
            choices = len(start) if has_no_declared_zeros(model) else max(choices, int(declared))
        count += choices - 1
    return count
