"""The free parameters of a chain."""

from mmmlang.models.chain.chain import Chain
from mmmlang.models.parameters import count_parameters
from mmmlang.runtime.parameters import chain_parameters, nonzero_chain_parameters


@count_parameters.register
def _count(model: Chain, only_nonzero: bool) -> int:
    if only_nonzero:
        return nonzero_chain_parameters(model.ir, model.table.tree)
    return chain_parameters(model.ir)
