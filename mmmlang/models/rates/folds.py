"""How a chain in continuous time is fitted to a fold."""

from typing import Any

from mmmlang.models.model import Model
from mmmlang.models.rates.rates import Rates
from mmmlang.models.reports.folds import own_refitting


@own_refitting.register
def _refitting(fitted: Rates, given: Model) -> tuple[Model, dict[str, Any]]:
    return given, {"symbols": fitted.states}
