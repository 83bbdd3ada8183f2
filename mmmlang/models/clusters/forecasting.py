"""The forecast of clusters or of a classifier: a mixture of their classes' forecasts."""

from typing import Any

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.ir.rates import RatesIR
from mmmlang.models.classifier import Classifier
from mmmlang.models.clusters.following import alike_hmms, shares_given
from mmmlang.models.hmm.forecasting import mixed_forecast
from mmmlang.models.hmm.hidden import is_empty
from mmmlang.models.reports.forecasting import Ahead, Chances, Forecast, forecast_of, own_forecast


@own_forecast.register
def _forecast(model: Classifier, history: Any, steps: int, ahead: Ahead) -> Forecast:
    shares = np.array(list(model.shares.values()))
    if isinstance(model.ir.models[0], RatesIR):
        shares = shares_given(model, history)
    elif not is_empty(history):
        next(iter(model.models.values())).encoder.history(history, "history")
        scores, members = model.memberships(history)
        if scores[0] == -np.inf:
            raise MmmError("the history is impossible in every class")
        shares = members[:, 0]
    possible = [
        each for each in zip(model.models.values(), shares.tolist(), strict=True) if each[1]
    ]
    if alike_hmms(list(model.models.values())):
        return mixed_forecast(possible, history, steps, ahead)
    by_class = []
    for own, _ in possible:
        found = forecast_of(own, history, steps, ahead)
        channels = found.for_drawing()[0] if isinstance(found, Forecast) else []
        by_class.append([each for each in channels if isinstance(each, Chances)])
        if len(by_class[-1]) < len(channels):
            hint = "forecast with one class: model.models[predict(model, history)]"
            raise MmmError(
                "forecast() mixes only classes that have symbols, or HMMs that are alike", hint=hint
            )
    mixed = [
        each[0]._replace(chances=np.tensordot(shares[shares > 0], [c.chances for c in each], 1))
        for each in zip(*by_class, strict=True)
    ]
    return Forecast(mixed, ahead.level)
