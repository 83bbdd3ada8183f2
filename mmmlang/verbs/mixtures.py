"""Mixed memory and factorial models."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, get_args

from mmmlang import limits
from mmmlang.errors import MmmError
from mmmlang.models.interfaces import HasTables, able_to
from mmmlang.models.mixture.coupled import Coupled
from mmmlang.models.mixture.coupling import UntrainedCoupled, coupled_from
from mmmlang.models.mixture.factorial import UntrainedFactorial
from mmmlang.models.mixture.mixed import UntrainedMixed
from mmmlang.models.model import Model
from mmmlang.registry import verb
from mmmlang.values.arguments import End, Positive, items, refuse_others, whole
from mmmlang.verbs.hmm_arguments import Emit
from mmmlang.verbs.reading import as_data


def _lags(given: Any, name: str) -> list[int]:
    lags = sorted({whole(1)(lag, "each lag") for lag in items(given, name)})
    if not lags:
        raise MmmError("lags must list at least one lag")
    limits.LAG.check(lags[-1])
    return lags


Lags = Annotated[list[int], _lags]


def _emit_by_part(given: Any, name: str) -> Any:
    as_in_hmm = get_args(Emit)[1]
    if not isinstance(given, Mapping) or not given:
        return as_in_hmm(given, name)
    return {str(part): as_in_hmm(own, f"{name} of part {part!r}") for part, own in given.items()}


EmitByPart = Annotated[str | Mapping[str, str | Mapping[str, str]], _emit_by_part]


def _order(order: int | None, lags: list[int] | None, default: int) -> int | None:
    if order is not None and lags is not None:
        raise MmmError("give order or lags, not both", hint="order=3 is lags=[1, 2, 3]")
    limits.LAG.check(order or 0)
    return None if lags else order or default


@verb
def mixed(
    order: Positive | None = None, end: End | None = None, *, lags: Lags | None = None
) -> Model:
    """A mixed memory model to fit: a weighted sum of first-order tables, one for each lag.

    The lags are 1 to `order`, which is 2 by default, or those in `lags`. `end` is as in `chain`.

    >>> (mixed(order=2) |> fit("aabbaabbaabb", skip=2)).weights |> round(3)
    [0, 1]
    """
    return UntrainedMixed(_order(order, lags, 2), lags, end)


@verb
def factorial(
    order: Positive | None = None,
    *,
    states: Positive | None = None,
    lags: Lags | None = None,
    emit: EmitByPart | None = None,
) -> Model:
    """A factorial model to fit, with a part for each column of the data.

    Each part looks at every part, at the lags 1 to `order` (by default 1) or those in `lags`. With
    `states`, each part has that many hidden states, which look at every part's one step back.

    Hidden parts `emit` any family that `hmm` does: one for all, or a record by part, in which a
    record gives that part channels. Left out, a column of measurements is "normal".

    >>> (factorial() |> fit({a: "xxyxyy", b: "xxxyxy"}, skip=1)).weights.b |> round(3)
    {a: 1, b: 0}
    """
    if states is None:
        if emit is not None:
            raise MmmError("emit= is for parts with hidden states", hint="add states=2")
        return UntrainedFactorial(_order(order, lags, 1), lags)
    refuse_others(
        {"order": None if order == 1 else order, "lags": lags}, (), "factorial(states=...)"
    )
    return UntrainedCoupled(states, emit)


@verb
def couple(models: Mapping[str, Any]) -> Coupled:
    """A factorial HMM that joins HMMs of any family, one for each part, for `fit` to link them.

    Each part's own tables get a weight of 0.9, and the other parts' share the rest.

    >>> couple({left: hmm() |> fit("abab"), right: hmm() |> fit("xxyy")}).weights.left
    {left: 0.9, right: 0.1, emit_left: 0.9, emit_right: 0.1}
    """
    return coupled_from(models)


@verb
def influence(
    model: Model, data: Any, *, method: Literal["exact", "chainwise"] | None = None
) -> Any:
    """For each table, a series: the posterior that it was the one used at each step.

    A mixed model gives `.lag1`, `.lag2` and so on. A factorial model gives a record for each part:
    `.soprano.tenor`, `.soprano.tenor_lag2`, and if it is hidden, `.soprano.emit_tenor`. With
    `method="chainwise"`, or above 4,096 joint states, the posteriors are those along the chainwise
    path, and `.exact` is false. A step whose window has a missing observation gives NaN.

    >>> influence(parse("mixed m { [a b] lag 1 = 1 { :{a=1} } lag 2 = 2 { } }"), "ab").lag1
    [0.5, 0]
    """
    return able_to("influence", HasTables, model).table_influence(as_data(model, data), method)
