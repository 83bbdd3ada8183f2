"""Choosing between models."""

import math
from typing import Any

from mmmlang.errors import MmmError
from mmmlang.library.arguments import Count, Items, Seed, wrong
from mmmlang.library.model import Model, Weighted
from mmmlang.library.registry import verb
from mmmlang.library.table import Ranking
from mmmlang.library.verbs.fitting import fit
from mmmlang.library.verbs.reading import as_data


@verb
def compare(models: Items, data: Any, *, skip: Count = 0, seed: Seed | None = None) -> Ranking:
    """A table of log-likelihood, parameters, AIC and BIC, all on the same steps.

    Models that have no weights yet are fitted to the data first. `.best` has the lowest BIC.

    >>> compare([chain(order=0), chain(order=1)], "abababab", skip=1).best.order
    1
    """
    fitted = []
    for model in models:
        if not isinstance(model, Model):
            raise wrong("each of models", "a model", model)
        fitted.append(
            model if isinstance(model, Weighted) else fit(model, data, skip=skip, seed=seed)
        )
    if not fitted:
        raise MmmError("compare() needs at least one model")
    scores = [model._all_scores(as_data(model, data), skip, None) for model in fitted]
    steps = {int(each.count_steps().sum()) for each in scores}
    if len(steps) > 1:
        hint = "give end= to all of them or to none"
        raise MmmError("these models do not score the same steps", hint=hint)
    if steps == {0}:
        raise MmmError("there are no steps to compare the models on")
    likelihoods = [float(each.log_likelihood.sum()) for each in scores]
    parameters = [model.parameters for model in fitted]
    aic, bic = (
        [
            penalty * free - 2 * likelihood
            for free, likelihood in zip(parameters, likelihoods, strict=True)
        ]
        for penalty in (2.0, math.log(min(steps)))
    )
    titles = [model._title() for model in fitted]
    columns = {
        "model": titles,
        "log_likelihood": likelihoods,
        "parameters": parameters,
        "aic": aic,
        "bic": bic,
    }
    return Ranking(columns, fitted[bic.index(min(bic))] if min(bic) < math.inf else None)
