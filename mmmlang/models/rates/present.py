"""Where a history leaves a subject: its state, its inputs and its clock."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from mmmlang.data.inputs import Sheet, is_row, sheet_of, term_values
from mmmlang.data.symbols import encode, lone_value_listed, tokens_of
from mmmlang.errors import MmmError, one_of
from mmmlang.ir.arrays import Floats, offsets_of
from mmmlang.ir.hidden.terms import columns_in
from mmmlang.ir.rates import RatesIR
from mmmlang.ir.rules import NOTHING
from mmmlang.models.rates.training import moves_of, rates_at
from mmmlang.models.rates.visits import times_in
from mmmlang.values.arguments import wrong
from mmmlang.values.table import Table


class Present(NamedTuple):
    shares: Floats  # by state
    is_seen: bool  # whether the state was given, and not taken from the model's start
    time: float
    inputs: dict[str, Any]  # by column
    generator: Floats  # from x to, at those inputs


def start_of(model: RatesIR) -> Floats:
    if model.start.any():
        return np.asarray(model.start / model.start.sum())
    return np.asarray(np.eye(len(model.alphabet))[model.sources[model.factors > 0][0]])


def present_after(model: RatesIR, history: Any, name: str, given: Any = None) -> Present:
    """`history` is states, a table, or one row. Only its last row counts, and `given` inputs."""
    if is_row(history):
        _refuse_other_columns(model, history, name)
        history = [history] if history else None
    sheet = sheet_of(history, name)
    if sheet is not None and not sheet.single:
        raise MmmError(f"{name} must be one sequence, not several")
    table = sheet.tables[0] if sheet is not None and sheet.offsets[-1] else Table({})
    if sheet is not None:
        has_inputs = any(map(table.has_column, columns_in(model.exponents.terms)))
        is_inputs_alone = len(table) == 1 and has_inputs and not table.has_column(model.state)
        history = None if is_inputs_alone or not len(table) else sheet.column(model.state)
    state = _last_state(model, history, name)
    shares = start_of(model) if state is None else np.eye(len(model.alphabet))[state]
    time = times_in(sheet, model.time)[-1] if sheet and table.has_column(model.time) else 0.0
    inputs = _usual_inputs(model)
    inputs |= {column: table[column][-1] for column in inputs if table.has_column(column)}
    inputs |= {} if given is None else _named_inputs(given, list(inputs))
    generator = _generator_at(model, inputs, name)
    return Present(shares, state is not None, float(np.nan_to_num(time)), inputs, generator)


def _named_inputs(given: Any, columns: list[str]) -> dict[str, Any]:
    if not is_row(given):
        raise wrong("inputs", "one record", given, "they stay as they are from then on")
    names = {column.casefold(): column for column in columns}
    for key in given:
        if str(key).casefold() not in names:
            hint = one_of(str(key), columns) if columns else None
            raise MmmError(f"no rate depends on the input {key!r}", hint=hint)
    return {names[str(key).casefold()]: value for key, value in given.items()}


def _refuse_other_columns(model: RatesIR, row: Mapping[Any, Any], name: str) -> None:
    """A record typed by hand, where a misspelt input would quietly take its usual value."""
    known = [model.state, model.time, *columns_in(model.exponents.terms)]
    folded = {column.casefold() for column in known}
    given = {str(key).casefold() for key in row}
    for key in () if folded <= given else row:
        if str(key).casefold() not in folded:
            message = f"{name} has {key!r}, which the model does not read"
            raise MmmError(message, hint=one_of(str(key), known))


def _last_state(model: RatesIR, history: Any, name: str) -> int | None:
    if history is None:
        return None
    tokens = tokens_of(lone_value_listed(history, model.alphabet), name)
    if not tokens.single:
        raise MmmError(f"{name} must be one sequence, not several")
    steps = encode(tokens, model.alphabet, "state").steps
    if len(steps) and steps[-1] == NOTHING:
        hint = "end it at the last state that was seen, and look ahead from there"
        raise MmmError(f"the last state of {name} is missing", hint=hint)
    return int(steps[-1]) if len(steps) else None


def _usual_inputs(model: RatesIR) -> dict[str, Any]:
    """A text input is its first value, which has no term."""
    pairs = zip(model.exponents.terms, model.usual.tolist(), strict=True)
    usual = {term.column: number if term.value is None else "other" for term, number in pairs}
    return usual | {column: values[0] for column, values in model.levels}


def _generator_at(model: RatesIR, inputs: dict[str, Any], name: str) -> Floats:
    for column, value in inputs.items():
        if value is None:
            raise MmmError(f"the input {column!r} is empty in the last row of {name}")
    row = Table({column: [value] for column, value in inputs.items()})
    given = term_values(
        Sheet([row], offsets_of([1]), True, name), model.exponents.terms, model.levels
    )
    return np.asarray(moves_of(model).generators(rates_at(model.coefficients, given.T))[:, :, 0])
