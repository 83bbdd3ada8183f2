"""Choosing between models."""

import math
from typing import Annotated, Any, Literal

from mmmlang.data.weights import Weights, weighted
from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Floats
from mmmlang.ir.hidden.layout import Layout
from mmmlang.models.comparison import Candidate, Comparison, criteria
from mmmlang.models.hmm.hmm import Hmm
from mmmlang.models.hmm.making import UntrainedHmm
from mmmlang.models.mixture.coupling import UntrainedCoupled
from mmmlang.models.model import Model, Weighted
from mmmlang.registry import verb
from mmmlang.values.arguments import Count, Items, Seed, whole, wrong
from mmmlang.values.shapes import Several
from mmmlang.verbs.fitting import fit
from mmmlang.verbs.reading import as_data


@verb
def compare(
    models: Items,
    data: Any,
    *,
    skip: Count = 0,
    seed: Seed | None = None,
    weights: Weights | None = None,
    folds: Annotated[int, whole(2)] | None = None,
    by: Literal["evidence", "bic", "aic", "log_likelihood", "held_out"] | None = None,
    parameters: Literal["free", "nonzero"] = "free",
) -> Comparison:
    """A table of how well each model explains the same steps, with the winner as `.best`.

    Models that have no weights yet are fitted to the data first. `by` is the column that decides.
    By default that is `evidence`, how well a model predicts steps before it has learned them; or
    `bic`, if all the models are hidden. For models that were fitted to other data, use
    "log_likelihood". `parameters="nonzero"` counts only weights above zero, as Berchtold and
    Raftery do. `folds=5` adds `held_out`, which then decides: the log-likelihood of each fifth of
    the data under a fit to the rest. `weights` is as in `fit`. `skip` is at least the longest
    `lags` of any model.

    >>> compare([chain(order=k) for k in range(4)], "aab" * 20).best.order
    2
    """
    from mmmlang.models.evidence import Scored, evidence_of
    from mmmlang.models.parameters import parameters_of

    if by == "held_out" and folds is None:
        raise MmmError('by="held_out" needs folds=', hint="try folds=5")
    outcomes = _each_fitted(models, data, skip, seed, weights)
    fitted = [each for each in outcomes if isinstance(each, Weighted)]
    layouts = [model.layout for model in fitted if isinstance(model, Hmm)]
    _require_same_columns(layouts)
    skip = max([skip, *(layout.memory for layout in layouts)])
    usual = "bic" if all(model.is_hidden for model in fitted) else "evidence"
    has_evidence = (by or usual) == "evidence" or (by, usual) == ("held_out", "evidence")
    deciding = by or ("held_out" if folds else usual)
    candidates, steps = [], None
    for given, model in zip(models, outcomes, strict=True):
        if isinstance(model, MmmError):
            candidates.append(Candidate(repr(given), None, {}, model.message))
            continue
        own_data = as_data(model, data)
        scores = model.comparable_scores(own_data, skip)
        steps = _same_steps(float(weighted(scores.count_steps(), weights).sum()), steps)
        likelihood = float(weighted(scores.log_likelihood, weights).sum())
        measures = criteria(likelihood, parameters_of(model, parameters == "nonzero"), steps)
        if has_evidence:
            scored = Scored(own_data, skip, likelihood, steps, weights)
            measures["evidence"] = evidence_of(model, scored)
        refusal = ""
        if folds:
            measures["held_out"], refusal = _held_out(
                given, model, own_data, folds, skip, seed, weights
            )
        title = model.title() if given is model else _title(given, model)
        candidates.append(Candidate(title, model, measures, refusal))
    return Comparison(candidates, deciding)


def _each_fitted(
    models: Items, data: Any, skip: int, seed: int | None, weights: Floats | None
) -> list[Weighted[Any] | MmmError]:
    """A hidden model with more states than the data can bear is refused, and the rest go on."""

    if not models:
        raise MmmError("compare() needs at least one model")
    for model in models:
        if not isinstance(model, Model):
            raise wrong("each of models", "a model", model)
    outcomes: list[Weighted[Any] | MmmError] = []
    for model in models:
        try:
            is_ready = isinstance(model, Weighted)
            outcomes.append(
                model if is_ready else fit(model, data, skip=skip, seed=seed, weights=weights)
            )
        except MmmError as error:
            if not model.is_hidden:
                raise
            outcomes.append(error)
    refusals = [each for each in outcomes if isinstance(each, MmmError)]
    if len(refusals) == len(outcomes):
        raise refusals[0]
    return outcomes


def _held_out(
    given: Model,
    fitted: Weighted[Any],
    data: Any,
    folds: int,
    skip: int,
    seed: int | None,
    weights: Floats | None,
) -> tuple[float, str]:
    """The score, or if a hidden model is too much for some fold, the reason why."""
    from mmmlang.models.reports.folds import folds_of, refitting_of

    (learner, options), total = refitting_of(fitted, given), 0.0
    # A fold may lack the only zero, or some value.
    if isinstance(learner, UntrainedHmm | UntrainedCoupled):
        learner = learner.suited_to(data, options.get("symbols"))
    for learned, scored, own_weights in folds_of(fitted, data, folds, skip, seed, weights):
        try:
            model = fit(
                learner, Several(learned), skip=skip, seed=seed, weights=own_weights, **options
            )
        except MmmError as error:
            if not fitted.is_hidden:
                raise
            return -math.inf, error.message
        for held, history, held_weights in scored:
            scores = model.comparable_scores(held, history).log_likelihood
            total += float(weighted(scores, held_weights).sum())
    return total, ""


def _require_same_columns(layouts: list[Layout]) -> None:
    """Likelihoods of different things cannot be ranked, and nor can a chance against a density."""
    named = {frozenset(map(str.casefold, own.names)) for own in layouts if own.names}
    if len(named) > 1 or len({own.emitted for own in layouts}) > 1:
        hint = "give every model the same channels"
        raise MmmError("these models do not emit the same columns", hint=hint)
    if len({sum(series.has_zeros for series in own.series) for own in layouts}) > 1:
        hint = "compare only families that learn a share of zeros, or write none for the zeros"
        raise MmmError("only some of these models give exact zeros a probability", hint=hint)


def _same_steps(steps: float, earlier: float | None) -> float:
    if earlier not in (None, steps):
        hint = "give end= to all of them or to none; and where data has gaps, the same lags="
        raise MmmError("these models do not score the same steps", hint=hint)
    if not steps:
        raise MmmError("there are no steps to compare the models on")
    return steps


def _title(given: Model, fitted: Weighted[Any]) -> str:
    """A fitted HMM does not remember these settings, and they may be all that tells two apart."""
    settings = getattr(given, "given_settings", {})
    return repr(given) if settings.keys() & {"shrink", "topology"} else fitted.title()
