"""The free parameters of clusters."""

from mmmlang.ir.chain import ChainIR
from mmmlang.models.chain.chain import Chain
from mmmlang.models.clusters.clusters import Clusters
from mmmlang.models.mixture.observed import Observed
from mmmlang.models.parameters import count_parameters, parameters_of
from mmmlang.runtime.parameters import LEARNED, choices_of, is_learned_chain


def _start_parameters(chain: ChainIR, only_nonzero: bool) -> int:
    """Those of the rules that serve only the first steps, which a lone chain's count leaves out."""
    rules, symbols = chain.rules, len(chain.alphabet)
    if is_learned_chain(chain) and not only_nonzero:
        lengths = range(rules.order if chain.end is None else 0)
        return int(
            sum((symbols - len(chain.final)) ** length for length in lengths) * (symbols - 1)
        )
    free = choices_of(rules, symbols, bool(chain.smooth) and not only_nonzero) - 1
    return 0 if chain.backoff else int(free[rules.orders < rules.order].sum())


@count_parameters.register
def _count(model: Clusters, only_nonzero: bool) -> int:
    """The shares too, and the starts, which a lone chain or mixed model does not learn."""
    count = len(model.labels) - 1
    for own in model.models.values():
        count += parameters_of(own, only_nonzero)
        if isinstance(own, Chain):
            count += _start_parameters(own.ir, only_nonzero)
        elif isinstance(own, Observed) and own.ir.name == LEARNED and not only_nonzero:
            count += sum(len(a) - 1 for a in own.alphabets) * (getattr(own.ir, "end", None) is None)
    return count
