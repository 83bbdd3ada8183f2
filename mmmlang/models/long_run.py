"""`stationary` and `reach`, for any model that has a process."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mmmlang.data.pins import part_number
from mmmlang.data.symbols import wanted_symbols
from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Flags, Floats, Ints
from mmmlang.ir.rules import NOTHING
from mmmlang.models.processes import ModelProcess, Variable, process_of
from mmmlang.models.requests import Arrival
from mmmlang.runtime.chains.contexts import Successors
from mmmlang.runtime.chains.counting import distinct_rows
from mmmlang.runtime.process.long_run import edge_shares, symbol_arrival
from mmmlang.runtime.process.process import TooLarge
from mmmlang.runtime.process.search import explore
from mmmlang.values.containers import is_sequence
from mmmlang.values.operators import native

_ONWARD, _ARRIVED, _LOST = range(3)  # what one step can come to


def _explored(source: ModelProcess, verb: str) -> tuple[Successors, Ints]:
    """The states, and a row of symbols for each edge."""
    try:
        chain = explore(source.process(verb))
    except TooLarge as large:
        raise large.limit.error(
            "too many histories are possible; use fewer lags or parts"
        ) from None
    return chain, chain.symbol.reshape(len(chain.target), -1)


def long_run_shares(model: Any, after: Any) -> dict[Any, Any]:
    source = process_of(model, after, "stationary")
    chain, symbols = _explored(source, "stationary")
    return source.shares(symbols, edge_shares(chain))


def arrival(model: Any, target: Any, avoid: Any, after: Any) -> Arrival:
    source = process_of(model, after, "reach")
    variables = source.variables()
    wanted = _flagged(source, variables, native(target), "the target")
    avoided = {} if avoid is None else _flagged(source, variables, native(avoid), "avoid")
    chain, symbols = _explored(source, "reach")
    if symbols.shape[1] == 1:
        kinds, kind = np.arange(symbols.max() + 1)[:, None], symbols[:, 0]
    else:
        kinds, kind, _ = distinct_rows(symbols)
    outcomes = _outcomes(variables, wanted, avoided, kinds)
    if source.end != NOTHING:
        ends = kinds[:, 0] == source.end
        outcomes[ends, _LOST] += outcomes[ends, _ONWARD]
        outcomes[ends, _ONWARD] = 0.0
    if np.count_nonzero(outcomes) == len(outcomes):
        chain = chain._replace(symbol=outcomes.argmax(axis=1).astype(np.int8)[kind])
    else:
        chain = _split(chain, outcomes[kind])
    return Arrival(*symbol_arrival(chain, np.arange(3) == _ARRIVED, _LOST))


def _outcomes(
    variables: list[Variable], wanted: dict[int, Flags], avoided: dict[int, Flags], kinds: Ints
) -> Floats:
    """Kinds of step x outcomes. It arrives if each variable is as wanted, and none is avoided."""
    onward, arrived, lost = np.zeros(len(kinds)), np.ones(len(kinds)), np.zeros(len(kinds))
    for number in sorted(wanted.keys() | avoided.keys()):
        chance_of, every = (
            variables[number].chance_of,
            np.ones(len(variables[number].alphabet), bool),
        )
        good, bad = wanted.get(number, every), avoided.get(number, ~every)
        hit, missed = chance_of(good & ~bad, kinds), chance_of(~good & ~bad, kinds)
        lost += (onward + arrived) * chance_of(bad, kinds)
        onward, arrived = onward * (hit + missed) + arrived * missed, arrived * hit
    return np.column_stack([onward, arrived, lost])


def _split(chain: Successors, outcomes: Floats) -> Successors:
    """Each edge becomes one for each outcome that any edge can have."""
    possible = np.flatnonzero(outcomes.any(axis=0))
    return Successors(
        chain.start,
        chain.starts * len(possible),
        np.repeat(chain.target, len(possible)),
        (outcomes[:, possible] * chain.chance[:, None]).ravel(),
        np.tile(possible, len(chain.target)),
    )


def _flagged(
    source: ModelProcess, variables: list[Variable], given: Any, argument: str
) -> dict[int, Flags]:
    """By the number of a variable, which of its values are meant."""
    if not source.parts:
        by_part = [(0, given)]
    elif isinstance(given, Mapping) and (given or argument == "avoid"):
        by_part = [(part_number(str(k), source.parts, argument), v) for k, v in given.items()]
    elif argument == "avoid" and is_sequence(given) and not len(given):
        by_part = []
    else:
        hint = f"name the part first: {{{source.parts[0]}: value}}"
        raise MmmError(f"for a factorial model, {argument} must be a record by part", hint=hint)
    found = {}
    for part, values in by_part:
        own = [number for number, variable in enumerate(variables) if variable.part == part]
        for tried, number in enumerate(own, 1):
            noun = " or ".join(variables[each].noun for each in own[:tried])
            try:
                found[number] = wanted_symbols(native(values), variables[number].alphabet, noun)
                break
            except MmmError:
                if tried == len(own):
                    raise
    return found
