"""Answers for a report: estimates with their errors, forecasts, and checks of a fit."""

from typing import Annotated, Any, Literal

from mmmlang import limits
from mmmlang.data.labels import row_labels
from mmmlang.data.weights import Weights, weights_for
from mmmlang.errors import MmmError
from mmmlang.models.model import Model, Weighted
from mmmlang.registry import verb
from mmmlang.values.arguments import Count, Items, Positive, Seed, real, refuse_others, whole
from mmmlang.values.seeds import generator
from mmmlang.values.table import Table
from mmmlang.verbs.reading import as_data

Level = Annotated[float, real("a share between 0 and 1, such as 0.95", 0, 1 - 1e-12)]
Replicates = Annotated[int, whole(20)]

_REPLICATES = limits.Limit(100_000, "bootstrap replicates")


@verb
def summary(
    model: Model,
    data: Any = None,
    *,
    level: Level = 0.95,
    method: Literal["curvature", "bootstrap"] = "curvature",
    count: Replicates | None = None,
    seed: Seed | None = None,
    skip: Count = 0,
    weights: Weights | None = None,
    labels: Items | None = None,
    states: Any = None,
    fixed: Any = None,
) -> Table:
    """A table of each `parameter` with its `estimate`, standard `error`, `low`, `high` and `note`.

    `data` is what the model was fitted to, and the last options are those that `fit` had. Without
    data there are only the estimates. Mean stays and long-run shares follow the parameters. One
    that is at its boundary, or that the data does not identify, has a note and no error.
    `method="bootstrap"` fits `count` simulated copies of the data, or 500. The result also has
    `.log_likelihood`, `.parameters`, `.aic`, `.bic` and `.steps`.

    >>> (chain(order=1) |> fit("aaab" * 25) |> summary("aaab" * 25)).error[0] |> round(4)
    0.0544
    """
    from mmmlang.models.reports.bootstrap import repeated
    from mmmlang.models.reports.likelihood import Study, likelihood_of
    from mmmlang.models.reports.summary import Method, estimates_of, summary_of

    if not isinstance(model, Weighted):
        raise model.cannot("summary")
    if method != "bootstrap":
        refuse_others({"count": count}, (), 'errors from the curvature: add method="bootstrap"')
    elif data is None:
        raise MmmError("a bootstrap needs the data that the model was fitted to")
    replicates = (count or 500) if method == "bootstrap" else 0
    _REPLICATES.check(replicates)
    study = Study(as_data(model, data), skip, labels, states, fixed)
    if replicates and weights is not None:
        study, weights = repeated(study, weights), None
    likelihood = likelihood_of(model, study)
    if data is None:
        return estimates_of(likelihood)
    weights = weights_for(weights, len(likelihood.steps()))
    how = Method(level, replicates, generator(seed))
    return summary_of(likelihood, weights, model.parameters, how)


@verb
def forecast(
    model: Model,
    history: Any = None,
    steps: Positive = 1,
    *,
    level: Level = 0.95,
    inputs: Any = None,
    seed: Seed | None = None,
) -> Table:
    """A row for each of the `steps` after `history`: chances, or a `mean`, `low` and `high`.

    The interval is that of the true mixture over states, and takes the parameters as known.
    With several channels or parts, each column starts with the name of its own. `inputs` is a
    table with a row for each step ahead, for a model that depends on inputs.

    >>> (parse("[a b] a:{a=1|b=1} b:{a=1}") |> forecast(["a"], 3)).a
    [0.5, 0.75, 0.625]
    """
    from mmmlang.models.reports.forecasting import Ahead, forecast_of

    return forecast_of(model, history, steps, Ahead(level, inputs, seed))


@verb
def residuals(model: Model, data: Any, *, seed: Seed | None = None) -> Any:
    """For each step, where it fell in its forecast from the steps before, as a normal score.

    Under a true model they are independent and standard normal, which `plot` checks. A symbol or
    count is put at a random place within its own chance. A missing step gives NaN. There is a list
    for each sequence, and a record of those for several channels or parts.

    >>> len(parse("[a b] :{a=1|b=1}") |> residuals("abba"))
    4
    """
    from mmmlang.data.folders import Folder
    from mmmlang.models.reports.residuals import residuals_of
    from mmmlang.values.shapes import Several

    data = as_data(model, data)
    data = Several(data) if isinstance(data, Folder) else data
    return residuals_of(model, data, row_labels(data), generator(seed))
