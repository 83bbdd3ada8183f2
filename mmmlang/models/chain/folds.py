"""How a chain is fitted to a fold."""

from typing import Any

from mmmlang.models.chain.chain import Chain, UntrainedChain
from mmmlang.models.model import Model
from mmmlang.models.reports.folds import counting_options, own_refitting
from mmmlang.runtime.parameters import is_learned_chain


@own_refitting.register
def _refitting(fitted: Chain, given: Model) -> tuple[Model, dict[str, Any]]:
    """A learned chain starts afresh, since its keys and zeros would give the answers away."""
    ir = fitted.ir
    if given is fitted and is_learned_chain(ir):
        given = UntrainedChain(fitted.order, None if ir.end is None else ir.alphabet.values[ir.end])
    return given, counting_options(fitted, len(ir.alphabet))
