"""How likely things are under a model."""

import math
from typing import Annotated, Any

import numpy as np

from mmmlang.data.weights import Weights, weighted
from mmmlang.errors import MmmError
from mmmlang.models.interfaces import HasHiddenStates, next_given
from mmmlang.models.model import Model
from mmmlang.models.requests import Arrival, TimedArrival
from mmmlang.registry import verb
from mmmlang.values.arguments import Amount, Count, real, refuse_others
from mmmlang.values.record import Record
from mmmlang.verbs.reading import as_data

Base = Annotated[float, real("a number above 1", above=1)]


@verb
def next_(
    model: Model,
    history: Any = None,
    *,
    order: Any = None,
    time: Amount | None = None,
    inputs: Any = None,
) -> Record:
    """The probability of each value coming next; by part, for a factorial model.

    Counts give every count that is at all likely. Other numbers give the `mean` and `variance` of
    the next observation, and channels give one answer each. `inputs` is a record of the next
    step's inputs, for a model that depends on them. A chain in continuous time gives the state
    that is entered next, or with `time`, the state after that long.

    >>> parse("[a b] :{a=3|b=1} a:{b=1}") |> next(["a"], order=0.5)
    {a: 0.375, b: 0.625}
    """
    model = model.at_order(order)
    if time is not None:
        return Record(model.chances_in(history, time, inputs))
    if inputs is not None:
        return Record(next_given(model, history, inputs))
    return Record(model.next_chances(history))


@verb
def score(
    model: Model,
    data: Any,
    *,
    skip: Count = 0,
    each: bool = False,
    order: Any = None,
    states: Any = None,
    weights: Weights | None = None,
) -> Any:
    """The natural log-likelihood of the data, or with `each=true`, of each sequence.

    `skip` conditions on the first steps of each sequence. Missing observations are summed over.
    Impossible data scores -inf. With `states`, the known hidden states (none where unknown) are
    scored jointly with the data. `data` may be a folder, and `weights` multiplies
    each sequence's score, as in `fit`.

    >>> parse("[a b] :{a=1|b=1}") |> score("ab") |> exp()
    0.25
    """
    if states is not None and isinstance(model, HasHiddenStates) and order is None:
        scores = model.scores_with(as_data(model, data), skip, states).log_likelihood
    else:
        refuse_others({"states": states}, (), model.noun)
        scores = model.at_order(order).all_scores(as_data(model, data), skip).log_likelihood
    scores = weighted(scores, weights)
    return scores if each else float(scores.sum())


@verb
def entropy(
    model: Model,
    data: Any,
    *,
    base: Base = 2,
    skip: Count = 0,
    each: bool = False,
    order: Any = None,
) -> Any:
    """The negative log-likelihood per observed step, in bits unless `base` says otherwise.

    With `each=true`, a sequence that has no steps to score gives NaN.

    >>> parse("[a b c d] :{a=1|b=1|c=1|d=1}") |> entropy("abba")
    2
    """
    scored = model.at_order(order).all_scores(as_data(model, data), skip)
    scores, steps = scored.log_likelihood, scored.count_steps()
    if each:
        return 0.0 - scores / np.where(steps > 0, steps, np.nan) / math.log(base)
    if not steps.any():
        raise MmmError("there are no observed steps to take the entropy of")
    return 0.0 - float(scores.sum() / steps.sum()) / math.log(base)


@verb
def stationary(model: Model, *, after: Any = None, order: Any = None) -> Record:
    """The long-run share of each value, or of each hidden state.

    Where that depends on the start, it is the model's own start, or the history `after`.

    >>> parse("[a b] a:{a=1|b=1} b:{a=1}") |> stationary() |> round(3)
    {a: 0.667, b: 0.333}
    """
    return Record(model.at_order(order).long_run(after))


@verb
def reach(
    model: Model, target: Any, *, avoid: Any = None, after: Any = None, order: Any = None
) -> Arrival | TimedArrival:
    """The `.probability` of arriving at `target`, and the mean `.steps` given that it arrives.

    `target` is a value or a hidden state, or a list of them. Only steps still to come count, and
    reaching the end symbol first is not arriving. Nor is passing anything in `avoid` first. A
    factorial model takes both by part, as in `{soprano: 72, bass: [48, 60]}`. A chain in
    continuous time gives a mean `.time` in place of steps.

    >>> parse("[a b] a:{a=3|b=1}") |> reach("b", after=["a"])
    {probability: 1, steps: 4}
    >>> parse("[a b c] :{a=1|b=1} a:{c=1} b:{c=1}") |> reach("c", avoid=["a"])
    {probability: 0.5, steps: 2}
    """
    return model.at_order(order).arriving(target, avoid, after)
