"""The number of free parameters of each kind of model."""

from typing import Any

import numpy as np

from mmmlang.library.chain import Chain
from mmmlang.library.classifier import Classifier
from mmmlang.library.coupled import Coupled
from mmmlang.library.hmm import Hmm
from mmmlang.library.mixture import Observed
from mmmlang.library.model import Weighted
from mmmlang.runtime.parameters import chain_parameters, mixture_parameters


def parameters_of(model: Weighted[Any]) -> int:
    if isinstance(model, Chain):
        return chain_parameters(model.ir, model._table.tree)
    if isinstance(model, Hmm):
        return model._topology.parameters + model._family.parameters
    if isinstance(model, Classifier):
        return sum(own.parameters for own in model.models.values())
    if not isinstance(model, Observed | Coupled):
        raise model._cannot("compare")
    sizes = model._network.sizes.tolist()
    pairs = zip(model._mixtures, sizes, strict=True)
    count = sum(mixture_parameters(tables, sizes, size) for tables, size in pairs)
    if isinstance(model, Coupled):
        count += sum(int(np.count_nonzero(start)) - 1 for start in model.start.values())
    return count
