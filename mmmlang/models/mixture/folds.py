"""How a mixed or factorial model is fitted to a fold."""

from typing import Any

from mmmlang.models.mixture.factorial import Factorial, UntrainedFactorial
from mmmlang.models.mixture.mixed import Mixed, UntrainedMixed
from mmmlang.models.model import Model
from mmmlang.models.reports.folds import counting_options, own_refitting
from mmmlang.runtime.parameters import LEARNED


@own_refitting.register
def _mixed(fitted: Mixed, given: Model) -> tuple[Model, dict[str, Any]]:
    """A learned model starts afresh, since its zeros would give the answers away."""
    ir = fitted.ir
    if given is fitted and ir.name == LEARNED:
        end = None if ir.end is None else ir.alphabet.values[ir.end]
        given = UntrainedMixed(None, fitted.lags, end)
    return given, counting_options(fitted, len(ir.alphabet))


@own_refitting.register
def _factorial(fitted: Factorial, given: Model) -> tuple[Model, dict[str, Any]]:
    if given is fitted and fitted.ir.name == LEARNED:
        given = UntrainedFactorial(None, sorted(set(fitted.network.lag.tolist())))
    return given, counting_options(fitted, max(map(len, fitted.alphabets)))
