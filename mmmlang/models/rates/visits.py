"""Tables of states and their times, as the intervals between one look and the next."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mmmlang.data.encoders import Encoded, Encoder
from mmmlang.data.folders import Folder
from mmmlang.data.inputs import Sheet, sheet_of, term_values
from mmmlang.data.symbols import Tokens, encode, tokens_of
from mmmlang.errors import MmmError
from mmmlang.formats.dates import SECOND
from mmmlang.ir.arrays import Floats, Ints, flags_of, owners_of
from mmmlang.ir.rates import RatesIR
from mmmlang.ir.rules import NOTHING
from mmmlang.runtime.rates.likelihood import Intervals
from mmmlang.runtime.sequences import Sequences
from mmmlang.values.arguments import wrong
from mmmlang.values.columnar.moments import agreed, by_verb, moments_in
from mmmlang.values.frames import columnar_data
from mmmlang.values.table import Groups

_DAY = 86_400 * SECOND


class Visits(NamedTuple):
    intervals: Intervals
    rows: Ints  # by interval: the row that ends it
    states: Sequences  # a step for each row

    @property
    def subjects(self) -> Ints:
        """By interval."""
        return np.asarray(owners_of(self.states.offsets)[self.rows])

    def sums(self, by_interval: Floats) -> Floats:
        return np.bincount(self.subjects, by_interval, len(self.states.lengths)).astype(float)

    def steps(self) -> Floats:
        return self.sums(self.intervals.targets != NOTHING)

    def first_states(self) -> Ints:
        """By subject, or NOTHING for one whose state was never seen."""
        seen = self.states.only(self.states.steps != NOTHING)
        firsts = np.append(seen.steps, NOTHING)[seen.offsets[:-1]]
        return np.where(seen.lengths > 0, firsts, NOTHING)


def subjects_in(data: Any, state: str, time: str) -> Sheet:
    data = columnar_data(list(data) if isinstance(data, Folder) else data)
    if isinstance(data, Groups):  # an input may be one of the columns that were grouped by
        return Sheet([data.as_table()], data.end_to_end()[1], False)
    if (sheet := sheet_of(data)) is None:
        hint = f'each needs the columns {state!r} and {time!r}; group(table, "id") makes them'
        raise wrong("data", "a table for each subject", data, hint)
    return sheet


def state_tokens(sheet: Sheet, state: str) -> Tokens:
    tokens = tokens_of(sheet.column(state))
    return tokens._replace(data=Sequences(tokens.data.steps, sheet.offsets))


class StateEncoder(Encoder):
    """The states alone, without their times."""

    def __init__(self, model: RatesIR) -> None:
        self._model = model

    def encode(self, data: Any, name: str = "data") -> Encoded:
        sheet = subjects_in(data, self._model.state, self._model.time)
        tokens = state_tokens(sheet, self._model.state)
        return Encoded(encode(tokens, self._model.alphabet, "state"), sheet.single)


def times_in(sheet: Sheet, time: str) -> Floats:
    """Dates count as days."""
    column = sheet.column(time)
    if column.is_numeric or not (readings := moments_in(column.cells)):
        return sheet.numbers(time, "a time is a number or a date")
    gaps = column.gaps()
    instants = agreed(
        [np.where(gaps, 0, each.instants) for each in readings], column.cells, by_verb
    )
    return np.where(gaps, np.nan, instants / _DAY)


def visits_in(sheet: Sheet, model: RatesIR, skip: int) -> Visits:
    states = encode(state_tokens(sheet, model.state), model.alphabet, "state")
    codes, owners = states.steps.astype(np.int64), owners_of(sheet.offsets)
    times = times_in(sheet, model.time)
    inputs = term_values(sheet, model.exponents.terms, model.levels)
    for row in np.flatnonzero((codes != NOTHING) & np.isnan(times))[:1]:
        raise MmmError(f"column {model.time!r} is empty at {sheet.place(row)}, which has a state")
    _refuse_disorder(sheet, model.time, times, owners)
    rows = _telling_rows(codes, times, inputs, owners)
    goes_on = owners[rows[1:]] == owners[rows[:-1]]
    begins, ends = rows[:-1][goes_on], rows[1:][goes_on]
    # The states that were seen on each side of an interval, past any looks that missed it.
    whence = begins[codes[begins] != NOTHING][np.cumsum(codes[begins] != NOTHING) - 1]
    until = ends[codes[ends] != NOTHING][np.cumsum(codes[begins] != NOTHING) - 1]
    scored = until - sheet.offsets[owners[until]] >= skip
    begins, ends, whence = begins[scored], ends[scored], whence[scored]
    _refuse_missing_inputs(sheet, [term.column for term in model.exponents.terms], inputs, begins)
    is_exact = np.append(flags_of(model.exact, len(model.alphabet)), False)
    arrivals = is_exact[codes[ends]] & (codes[ends] != codes[whence])
    lengths, given = times[ends] - times[begins], np.ascontiguousarray(inputs[begins].T)
    return Visits(Intervals(codes[begins], codes[ends], lengths, given, arrivals), ends, states)


def _telling_rows(codes: Ints, times: Floats, inputs: Floats, owners: Ints) -> Ints:
    """Those with a state; and between two of them, those without one where the inputs change."""
    seen = codes != NOTHING
    rows = np.flatnonzero(seen | ~(np.isnan(times) | np.isnan(inputs).any(axis=1)))
    if seen[rows].all():
        return rows
    changes = np.append(False, (inputs[rows[1:]] != inputs[rows[:-1]]).any(axis=1))
    bounds, earlier = np.concatenate([[-1], owners[seen], [-1]]), np.cumsum(seen)[rows]
    is_between = (bounds[earlier] == owners[rows]) & (bounds[earlier + 1] == owners[rows])
    return np.asarray(rows[seen[rows] | (changes & is_between)])


def _refuse_disorder(sheet: Sheet, time: str, times: Floats, owners: Ints) -> None:
    rows = np.flatnonzero(~np.isnan(times))
    goes_back = (np.diff(times[rows]) < 0) & (np.diff(owners[rows]) == 0)
    for row in rows[1:][goes_back][:1]:
        hint = f'group(table, "id", time="{time}") gives a table for each subject, in order'
        raise MmmError(f"column {time!r} goes back in time at {sheet.place(row)}", hint=hint)


def _refuse_missing_inputs(sheet: Sheet, names: Sequence[str], inputs: Floats, rows: Ints) -> None:
    for at, term in np.argwhere(np.isnan(inputs[rows]))[:1]:
        message = f"the input {names[term]!r} is empty at {sheet.place(rows[at])}"
        raise MmmError(message, hint=f't[t["{names[term]}"] != none] leaves such rows out')
