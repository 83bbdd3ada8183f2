"""Chains in continuous time."""

from typing import Any, cast

from mmmlang.models.model import Model
from mmmlang.registry import verb
from mmmlang.values.arguments import Texts


@verb
def rates(
    *, state: str = "state", time: str = "time", inputs: Texts | None = None, exact: Any = None
) -> Model:
    """A chain in continuous time, to fit to a table for each subject, seen at any times.

    `state` and `time` name its columns, and `inputs` those that every rate depends on. `exact`
    lists the states whose arrivals are seen when they happen, such as death, or is true for all.

    >>> rates(exact=true) |> fit({time: [0, 4], state: ["up", "down"]}) |> next("up", time=0)
    {down: 0, up: 1}
    """
    from mmmlang.models.rates.making import UntrainedRates

    return UntrainedRates(state, time, cast("list[str]", inputs or []), exact)
