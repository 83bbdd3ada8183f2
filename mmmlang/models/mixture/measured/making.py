"""What each part of an unfitted model will emit, and the HMM that it starts from."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from mmmlang.data.folders import Folder, Parsed
from mmmlang.data.inputs import sheet_of
from mmmlang.data.numbers import emission_for
from mmmlang.data.parts import naming_part, part_name, part_tokens, symbols_by_part
from mmmlang.data.symbols import alphabet_for, occurring
from mmmlang.errors import MmmError
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Ints
from mmmlang.ir.hidden.layout import Layout, Series
from mmmlang.ir.hidden.plain import numbered_states
from mmmlang.ir.rules import NOTHING
from mmmlang.models.hmm.hmm import Hmm
from mmmlang.models.hmm.making import UntrainedHmm
from mmmlang.models.hmm.settings import Settings
from mmmlang.models.hmm.training import HmmOptions
from mmmlang.models.hmm.unfitted.blanks import blank_emissions
from mmmlang.models.hmm.unfitted.plans import Plan, Wish, plan_for
from mmmlang.models.mixture.measured.columns import flat, sheet_in, titles_in
from mmmlang.runtime.execution.shards import Shards

ByPart = Mapping[str, str | Mapping[str, str]]
Wanted = str | ByPart | None
Plans = dict[str, Plan]


def plans_for(wanted: Wanted, data: Any, symbols: Any) -> Plans:
    """By part; or none at all, if every column is a part of symbols."""
    if wanted == "symbols":
        return {}
    data = data if isinstance(data, Folder) else flat(data)
    first: Any = next(Parsed(data).each(lambda batch: batch))
    if wanted is None:
        wanted = _guessed(first, symbols)
        if set(wanted.values()) <= {"symbols"}:
            return {}
    if isinstance(wanted, str):
        wanted = dict.fromkeys(sheet_in(first).names, wanted)
    names = [part_name(title) for title in wanted]
    if len({name.casefold() for name in names}) < len(names) or not names:
        raise MmmError("a factorial model needs one or more parts, with different names")
    if all(own == "symbols" for own in wanted.values()):
        return _of_symbols(names, data, symbols)
    channels = [() if isinstance(own, str) else tuple(own) for own in wanted.values()]
    titles = titles_in(sheet_in(first), dict(zip(names, channels, strict=True)))
    if symbols is not None and "symbols" not in wanted.values():
        raise MmmError("symbols= does not apply to a model with no part of symbols")
    each = zip(names, wanted.values(), titles, symbols_by_part(symbols, names), strict=True)
    return {name: _plan(data, name, emit, own, listed) for name, emit, own, listed in each}


def _of_symbols(names: list[str], data: Any, symbols: Any) -> Plans:
    """Such parts are read as in any model of symbols, where text is a sequence of letters."""
    values: dict[str, list[Any]] = {name: [] for name in names}
    for batch in Parsed(data).each(lambda batch: part_tokens(batch, names).parts):
        for name, tokens in batch.items():
            values[name] += occurring(tokens)
    listed = symbols_by_part(symbols, names)
    return dict(zip(names, map(_symbols_plan, names, values.values(), listed), strict=True))


def _symbols_plan(name: str, values: Iterable[Any], listed: Any) -> Plan:
    with naming_part(name):
        series = Series(alphabet_for(dict.fromkeys(values), listed))
    return Plan(Layout((series,)), (Wish("symbols", series),))


def _guessed(batch: Any, symbols: Any) -> dict[str, str]:
    try:
        sheet = sheet_of(batch)
        names = [part_name(title) for title in sheet.names] if sheet else []
        columns = [sheet.column(title) for title in sheet.names] if sheet else []
    except MmmError:  # reading it as parts of symbols says better what is wrong
        return {}
    return {
        name: "symbols" if listed is not None else _family_of(name, column)
        for name, column, listed in zip(
            names, columns, symbols_by_part(symbols, names), strict=True
        )
    }


def _family_of(name: str, column: Any) -> str:
    try:
        return emission_for({name: column})
    except MmmError as error:
        hint = "say which, for each part: factorial(states=2, emit={" + name + ': "poisson", ...})'
        raise MmmError(f"{error.message}, in part {name!r}", hint=hint) from None


def _plan(
    data: Any, name: str, emit: str | Mapping[str, str], titles: tuple[str, ...], symbols: Any
) -> Plan:
    families = [emit] if isinstance(emit, str) else emit.values()
    plan = plan_for(Settings(emit=dict(zip(titles, families, strict=True))), data, None)
    if not isinstance(emit, str):
        return plan._replace(layout=replace(plan.layout, names=tuple(emit)))
    (wish,) = plan.wishes
    if isinstance(found := wish.series.support, Alphabet):
        return _symbols_plan(name, found.values, symbols)
    return Plan(Layout((wish.series,)), (wish,))


def fitted_alone(
    name: str, plan: Plan, states: int, data: Shards, places: Ints, options: HmmOptions
) -> Hmm:
    """An HMM for one part, from its columns of the rows."""
    is_symbols = plan.layout.is_plain and isinstance(plan.layout.series[0].support, Alphabet)

    def own(steps: Any) -> Any:
        if is_symbols:
            return np.fmax(steps[:, places[0]], NOTHING).astype(np.int64)
        return steps.take(places, axis=1)

    alone = Shards(replace(s, data=s.data._replace(steps=own(s.data.steps))) for s in data)
    rows = data.sample.data.steps.take(places, axis=1)
    with naming_part(name):
        blank, learner = blank_emissions(plan, states, rows, None), UntrainedHmm(Settings(states))
        return learner.fitted_to_shards(numbered_states(states), alone, blank, options)
