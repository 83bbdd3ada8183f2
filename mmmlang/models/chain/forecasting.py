"""A chain's forecast, which needs only its process."""

from mmmlang.models.chain.chain import Chain
from mmmlang.models.reports.forecasting import by_process, own_forecast

own_forecast.register(Chain, by_process)
