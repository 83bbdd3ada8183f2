"""The free parameters of a hidden Markov model."""

import numpy as np

from mmmlang.ir.arrays import Ints
from mmmlang.ir.hmm import SymbolEmissions
from mmmlang.models.hmm.hmm import Hmm
from mmmlang.models.parameters import count_parameters
from mmmlang.runtime import parameters as counts
from mmmlang.runtime.chains.resolver import rule_by_source


def emission_choices(model: Hmm, emissions: SymbolEmissions) -> Ints:
    is_learned = model.ir.name == counts.LEARNED
    return counts.choices_of(emissions.rules, len(emissions.alphabet), is_learned)


def _move_parameters(model: Hmm) -> int:
    rules = model.topology.rules
    serving = np.unique(rule_by_source(rules, len(model.ir.states), backoff=False))
    return int((counts.move_choices(model.ir, rules)[serving] - 1).sum())


def _emission_parameters(model: Hmm) -> int:
    emissions = model.ir.emissions
    if isinstance(emissions, SymbolEmissions):
        return int((emission_choices(model, emissions) - 1).sum())
    count, states = model.family.parameters, len(model.ir.states)
    variances = emissions.arrays.get("variances")
    if variances is None or model.ir.name != counts.LEARNED:
        return count
    if not np.allclose(variances, variances[0], rtol=1e-9, atol=0):
        return count
    means = emissions.centres.size
    return int(means + (count - means) // states)  # shrink=1 left one variance for all the states


@count_parameters.register
def _count(model: Hmm, only_nonzero: bool) -> int:
    if only_nonzero:
        return model.topology.parameters + model.family.parameters
    return _move_parameters(model) + _emission_parameters(model)
