"""The evidence for a model: its log-likelihood, less the cost of learning its tables."""

import math
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np

from mmmlang.ir.arrays import Floats, Ints
from mmmlang.models.kinds import import_from_each_kind
from mmmlang.models.model import Weighted
from mmmlang.runtime import evidence
from mmmlang.runtime.chains.resolver import NO_RULE


class Scored(NamedTuple):
    """Some data, and how well a model fits it."""

    data: Any
    skip: int
    log_likelihood: float
    steps: float
    weights: Floats | None = None  # by sequence; the two figures above allow for them


@singledispatch
def own_evidence(model: Weighted[Any], scored: Scored) -> float:
    """BIC's estimate, unless a kind registers a better one in a file of this name."""
    return scored.log_likelihood - model.parameters * math.log(scored.steps) / 2


def evidence_of(model: Weighted[Any], scored: Scored) -> float:
    import_from_each_kind("evidence")
    return own_evidence(model, scored)


def rules_cost(used: Ints, targets: Ints, counts: Floats, choices: Ints) -> float:
    """A step that no rule serves has equal weights, which are not learned."""
    table = evidence.folded(used, targets, np.where(used == NO_RULE, 0.0, counts))
    return evidence.cost_about_equal_weights(table, choices)
