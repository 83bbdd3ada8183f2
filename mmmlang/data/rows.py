"""Users' tables to rows that hold channels, inputs and earlier steps, and back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mmmlang.data.encoders import Encoded, Encoder
from mmmlang.data.inputs import Sheet, is_row, sheet_of, term_values
from mmmlang.data.measurements import measurements_of
from mmmlang.data.symbols import encode, lone_value_listed, require_same_symbols, tokens_of
from mmmlang.errors import MmmError, counted
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Array, Flags, Floats, Ints
from mmmlang.ir.hidden.layout import Layout, Series
from mmmlang.ir.hidden.parameters import COUNT
from mmmlang.ir.hidden.terms import Term
from mmmlang.runtime.sequences import Sequences, one_sequence
from mmmlang.values.arguments import refuse_others
from mmmlang.values.column import Column
from mmmlang.values.table import Table


def emitted_columns(sheet: Sheet, inputs: tuple[str, ...]) -> tuple[str, ...]:
    """Where nothing names them, they are all the columns that are not inputs."""
    taken = {name.casefold() for name in inputs}
    return tuple(name for name in sheet.names if name.casefold() not in taken)


def needs_table(name: str, columns: tuple[str, ...]) -> MmmError:
    hint = "give a table, or one for each sequence"
    listed = ", ".join(map(repr, columns))
    return MmmError(f"{name} has no named columns, and the model reads {listed}", hint=hint)


@dataclass
class RowEncoder(Encoder):
    layout: Layout

    def encode(self, data: Any, name: str = "data") -> Encoded:
        layout, sheet = self.layout, sheet_of(data, name)
        if sheet is not None:
            names = self._names_in(sheet)
            emitted, single = Sequences(self._emitted(sheet, names), sheet.offsets), sheet.single
        elif layout.inputs or len(layout.series) > 1:
            raise needs_table(name, (*layout.names, *layout.inputs))
        else:
            names, (emitted, single) = (), _unnamed(data, layout.series[0], name)
        for series, places in zip(layout.series, layout.places, strict=True):
            for place in places[: series.width]:
                title = f"column {names[place]!r}" if names else name
                _require_support(emitted.steps[:, place], series, title, emitted)
        if not layout.terms:
            return Encoded(emitted, single)
        given = term_values(
            sheet or Sheet([], emitted.offsets, single), layout.terms, layout.levels
        )
        rows = emitted._replace(steps=np.hstack([emitted.steps, given]))
        _look_back(layout, rows)
        if (gap := _missing_input(layout, rows.steps, rows.after_skip(1))) is not None:
            raise _input_needed(gap[1], f"at {rows.place(gap[0])}")
        _require_within_trials(layout, rows)
        return Encoded(rows, single)

    def _names_in(self, sheet: Sheet) -> tuple[str, ...]:
        layout, others = self.layout, emitted_columns(sheet, self.layout.inputs)
        is_the_only_one = layout.emitted == len(sheet.names) == 1 and not layout.inputs
        if layout.names and not is_the_only_one:
            return layout.names
        if len(others) != layout.emitted:
            found = f"{counted(len(others), 'column')}{' besides the inputs' * bool(layout.inputs)}"
            message = f"{sheet.name} has {found}, but the model emits {layout.emitted}"
            raise MmmError(message, hint='keep only those that it reads: t[["a", "b"]]')
        return others

    def _emitted(self, sheet: Sheet, names: tuple[str, ...]) -> Floats:
        supports = [each.support for each in self.layout.series for _ in range(each.width)]
        columns = [
            _codes(sheet, name, support)
            if isinstance(support, Alphabet)
            else sheet.numbers(name, f'for categories, use emit={{{name}: "symbols"}}')
            for name, support in zip(names, supports, strict=True)
        ]
        return np.column_stack(columns)

    def encode_history(self, history: Any, name: str) -> Encoded:
        support = self.layout.series[0].support
        if isinstance(support, Alphabet):
            history = lone_value_listed(history, support)
        is_lone = isinstance(history, int | float | np.number) or is_row(history)
        return self.encode([history] if is_lone else history, name)

    def require_symbols(self, symbols: Any) -> None:
        support = self.layout.series[0].support
        if isinstance(support, Alphabet) and not self.layout.has_channels:
            require_same_symbols(symbols, support)
        else:
            refuse_others({"symbols": symbols}, (), "a model that has channels or emits numbers")


def _as_numbers(codes: Ints) -> Floats:
    return np.where(codes < 0, np.nan, codes)


def _codes(sheet: Sheet, name: str, alphabet: Alphabet) -> Floats:
    tokens = tokens_of(sheet.column(name))
    try:
        placed = tokens._replace(data=Sequences(tokens.data.steps, sheet.offsets))
        return _as_numbers(encode(placed, alphabet).steps)
    except MmmError as error:
        raise MmmError(f"{error.message}, in column {name!r}", hint=error.hint) from None


def _unnamed(data: Any, series: Series, name: str) -> tuple[Sequences, bool]:
    if not isinstance(series.support, Alphabet):
        return measurements_of(data, series.size, name)[:2]
    tokens = tokens_of(data, name)
    codes = encode(tokens, series.support)
    return codes._replace(steps=_as_numbers(codes.steps)[:, None]), tokens.single


def _require_support(values: Floats, series: Series, title: str, data: Sequences) -> None:
    support = series.support
    if (
        not isinstance(support, Alphabet)
        and (bad := ~support.holds(values) & ~np.isnan(values)).any()
    ):
        row = int(bad.argmax())
        found = f"{values[row]:g} at {data.place(row)}"
        raise MmmError(f"{title} has {found}, which is not {support.phrase}", hint=support.hint)


def _require_within_trials(layout: Layout, rows: Sequences) -> None:
    for series, places in zip(layout.series, layout.places, strict=True):
        if series.has_ceiling:
            title, (counts, trials) = series.terms[0].column, rows.steps[:, places[:2]].T
            _require_support(trials, Series(COUNT), f"column {title!r}", rows)
            for row in np.flatnonzero(counts > trials)[:1]:
                found = f"the count {counts[row]:g} at {rows.place(row)}"
                raise MmmError(f"{found} is more than the {trials[row]:g} trials in {title!r}")


def _look_back(layout: Layout, rows: Sequences) -> None:
    steps = rows.steps
    for place, source, lag in layout.lagged:
        steps[lag:, place] = steps[: max(len(steps) - lag, 0), source]
        steps[~rows.after_skip(lag), place] = np.nan


def _missing_input(layout: Layout, rows: Floats, is_entered: Flags) -> tuple[int, Term] | None:
    """A move needs its inputs, and so does a step that is scored."""
    if not layout.inputs or not np.isnan(rows[:, layout.emitted :]).any():
        return None
    scored = ~np.isnan(layout.scored(rows))
    needs = [
        scored[:, places[0]]
        for each, places in zip(layout.series, layout.places, strict=True)
        for _ in each.terms
    ]
    needs += [is_entered] * len(layout.move_terms)
    for place, (term, is_needed) in enumerate(zip(layout.terms, needs, strict=True)):
        if term.column and (gaps := is_needed & np.isnan(rows[:, layout.emitted + place])).any():
            return int(gaps.argmax()), term
    return None


def _input_needed(term: Term, where: str) -> MmmError:
    return MmmError(
        f"the input {term.column!r} is missing {where}", hint="fill it in, or leave those rows out"
    )


def follow(layout: Layout, row: Floats, earlier: Floats | None) -> None:
    """Makes a row that was read alone into one that follows the `earlier` steps."""
    if earlier is not None:
        layout.recall(row, earlier)
    if (gap := _missing_input(layout, row[None], np.ones(1, np.bool_))) is not None:
        raise _input_needed(gap[1], "in the observation")


class Future(NamedTuple):
    """The inputs of steps that are still to come."""

    rows: Sequences  # with nothing but their inputs
    columns: Mapping[str, Column]  # the same, as they were given
    is_constant: bool  # whether the one row holds at every step


def future_of(layout: Layout, inputs: Any, has_past: bool) -> Future:
    if not layout.inputs:
        refuse_others({"inputs": inputs}, (), "a model that has no inputs")
        return Future(one_sequence(np.full((1, layout.width), np.nan)), {}, True)
    if inputs is None:
        example = ", ".join(f"{name}: ..." for name in layout.inputs)
        hint = f"give inputs=, a table with a row for each step, or one record: {{{example}}}"
        raise MmmError(f"the model depends on {', '.join(map(repr, layout.inputs))}", hint=hint)
    is_constant = is_row(inputs) or isinstance(inputs, int | float | str | np.number)
    inputs = [inputs] if is_constant else inputs
    sheet = sheet_of(inputs, "inputs")
    if sheet is None and len(layout.inputs) == 1:
        sheet = sheet_of({layout.inputs[0]: inputs}, "inputs")
    if sheet is None:
        raise needs_table("inputs", layout.inputs)
    rows = Sequences(np.full((sheet.offsets[-1], layout.width), np.nan), sheet.offsets)
    rows.steps[:, layout.emitted :] = term_values(sheet, layout.terms, layout.levels)
    is_entered = rows.after_skip(0 if has_past or is_constant else 1)
    if (gap := _missing_input(layout, _as_if_seen(layout, rows.steps), is_entered)) is not None:
        raise _input_needed(gap[1], f"at {rows.place(gap[0])} of inputs")
    _require_within_trials(layout, rows)
    return Future(rows, {name: sheet.column(name) for name in layout.inputs}, is_constant)


def _as_if_seen(layout: Layout, rows: Floats) -> Floats:
    seen = rows.copy()
    seen[:, [*range(layout.emitted), *(place for place, _, _ in layout.lagged)]] = 0.0
    return seen


def next_row(layout: Layout, inputs: Any, earlier: Floats | None) -> Floats:
    """The row of the step to come, with all but what it emits."""
    rows = future_of(layout, inputs, has_past=True).rows.steps
    if len(rows) != 1:
        raise MmmError(f"inputs must have one row, for the next step, not {len(rows):,}")
    row: Floats = rows[0]
    if earlier is not None:
        layout.recall(row, earlier)
    for place, source, lag in layout.lagged:
        if np.isnan(row[place]) and layout.series[source].needs_history:
            message = f"the next step depends on the one {counted(lag, 'step')} before it"
            raise MmmError(f"{message}, which is unknown", hint="give a history that has it")
    return row


def emitted_values(layout: Layout, rows: Floats) -> list[Array]:
    """By series, what users see of it. `rows` may be a stack of sequences."""
    found = []
    for (support, _, size, *_), places in zip(layout.series, layout.places, strict=True):
        values = rows[..., places[:size] if size else places[0]]
        if isinstance(support, Alphabet):
            found.append(support.values_of(values.astype(np.int64)))
        else:
            found.append(values.astype(np.int64) if support.is_whole else values.copy())
    return found


def table_of_rows(layout: Layout, rows: Floats, inputs: Mapping[str, Any]) -> Table:
    columns = [own.T if own.ndim > 1 else [own] for own in emitted_values(layout, rows)]
    flat = (column for own in columns for column in own)
    return Table({**dict(zip(layout.names, flat, strict=True)), **inputs})
