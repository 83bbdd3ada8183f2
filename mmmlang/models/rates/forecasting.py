"""The forecast of a chain in continuous time, whose steps are units of time."""

from typing import Any

from mmmlang.errors import MmmError
from mmmlang.models.rates.present import present_after
from mmmlang.models.rates.rates import Rates
from mmmlang.models.reports.forecasting import Ahead, Chances, Forecast, iterated, own_forecast
from mmmlang.runtime.rates.exponentials import chances_over


@own_forecast.register
def _forecast(model: Rates, history: Any, steps: int, ahead: Ahead) -> Forecast:
    if ahead.inputs is not None:
        hint = "they stay as they are in the last row of the history"
        raise MmmError(f"inputs= does not apply to {model.noun}", hint=hint)
    now = present_after(model.ir, history, "history")
    matrix = chances_over(now.generator, 1.0)
    chances = iterated(now.shares @ matrix, lambda shares: shares @ matrix, steps)
    return Forecast([Chances("", model.ir.alphabet, chances)], ahead.level)
