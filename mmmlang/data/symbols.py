"""Users' data, in whatever shape it comes, to numbered symbols."""

import itertools
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mmmlang import limits
from mmmlang.data.containers import (
    _each_as_sequence,
    laid_end_to_end,
    one_column_in,
    one_or_many,
)
from mmmlang.data.named_columns import joint_steps
from mmmlang.errors import MmmError, did_you_mean
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Array, Ints, numbered
from mmmlang.ir.values import Value, number_in
from mmmlang.runtime.sequences import Sequences
from mmmlang.values.column import Column
from mmmlang.values.columnar.cells import Numbers
from mmmlang.values.containers import is_sequence
from mmmlang.values.display import literal
from mmmlang.values.frames import columnar_data
from mmmlang.values.plain import plain_value
from mmmlang.values.shapes import Several, Steps

CHECKED_AT_ONCE = 1 << 16  # steps, so that checking data takes no memory by its length


class Tokens(NamedTuple):
    """Data as its distinct values and, for each step, which of them it is."""

    values: list[Any]  # None is a missing observation; some may not occur at all
    data: Sequences
    single: bool  # whether it was given as one sequence rather than a list of them


def field_names(data: Any) -> tuple[str, ...]:
    """Those that `steps` gave to the first sequence."""
    first = data[0] if isinstance(data, list) and data and not isinstance(data, Steps) else data
    return first.names if isinstance(first, Steps) else ()


def tokens_of(data: Any, name: str = "data", columns: tuple[str, ...] = ()) -> Tokens:
    """With `columns`, data that has names gives joint values of just those, in that order."""
    data = columnar_data(data)
    if columns := columns or field_names(data):
        data = joint_steps(data, columns, name)[0]
    if (found := one_column_in(data)) is not None:
        column, offsets, single = found
        values, which = _distinct_cells(column)
        return Tokens(values, Sequences(which, offsets), single)
    data, single = one_or_many(data, name)
    steps, offsets = laid_end_to_end(data, single)
    try:
        values, which = _distinct(steps, int(offsets[-1]))
    except TypeError:
        if single and any(map(is_sequence, data)):
            return tokens_of(
                Several(list(x) if isinstance(x, str) else x for x in _each_as_sequence(data, name))
            )
        hint = "give one sequence or a list of them; steps(rows) or zip(a, b) makes joint values"
        raise MmmError(
            f"the steps of {name} must be values, not lists or records", hint=hint
        ) from None
    values = [plain_value(value) for value in values]
    if isinstance(data if single or not len(data) else data[0], Steps):
        # A row with an empty cell is a step that was not seen, and not a symbol of its own.
        values = [None if isinstance(v, tuple) and None in v else v for v in values]
    return Tokens(values, Sequences(which, offsets), single)


def _distinct_cells(column: Column) -> tuple[list[Any], Ints]:
    """Text is numbered already, so it reaches the kernels without a look at each row."""
    if isinstance(column.cells, Numbers) and not column.gaps().any():
        return _distinct(column.cells.array, len(column))
    return column.distinct()


def _distinct(steps: Any, size: int) -> tuple[list[Any], Ints]:
    if isinstance(steps, str) and size > 100:
        points, which = _distinct(
            np.frombuffer(steps.encode("utf-32-le", "surrogatepass"), "<i4"), size
        )
        return list(map(chr, points)), which
    if isinstance(steps, np.ndarray):
        if steps.dtype.kind in "iu" and size:
            lowest, highest = min(int(steps.min()), 0), int(steps.max())
            if highest - lowest <= min(size, 1 << 16):  # the steps number themselves
                return list(range(lowest, highest + 1)), steps.astype(
                    np.int64
                ) - lowest if lowest else steps
        if steps.dtype.kind in "biuf":
            distinct, which = np.unique(steps, return_inverse=True)
            return distinct.tolist(), which
        steps = steps.tolist()
    return numbered(steps, size)


def occurring(tokens: Tokens) -> list[Value]:
    seen = np.zeros(len(tokens.values), np.bool_)
    seen[tokens.data.steps] = True
    return [
        value for value in itertools.compress(tokens.values, seen.tolist()) if value is not None
    ]


def learn_alphabet(values: Iterable[Value]) -> Alphabet:
    """The values in order: numbers, then text, then joint values."""
    distinct = dict.fromkeys(values)
    if not distinct:
        raise MmmError("there is no data to learn from")
    limits.SYMBOLS.check(len(distinct))
    if set(map(type, distinct)) == {str}:
        return Alphabet(tuple(sorted(distinct)))
    kept = [v for v in distinct if not (isinstance(v, str) and number_in(v) in distinct)]
    return Alphabet(tuple(sorted(kept, key=_sort_key)))


def _sort_key(value: Any) -> tuple[int, Any]:
    if isinstance(value, tuple):
        return 2, tuple(map(_sort_key, value))
    return (3, 0) if value is None else (int(isinstance(value, str)), value)


def alphabet_for(
    values: Iterable[Value], symbols: Any, end: Value | None = None, columns: tuple[str, ...] = ()
) -> Alphabet:
    """The alphabet of a new model: `symbols` in the order given, or else the data's `values`."""
    if symbols is None:
        alphabet = learn_alphabet(values)
    else:
        given = tokens_of(symbols, "symbols", columns)
        listed = [given.values[i] for i in dict.fromkeys(given.data.steps.tolist())]
        if not listed or None in listed:
            raise MmmError("symbols must list one or more values, and none cannot be one")
        alphabet = Alphabet(tuple(listed))
    if end is not None and alphabet.find(end) is None:
        alphabet = Alphabet((*alphabet.values, end))
    return replace(alphabet, columns=columns) if columns and alphabet.fits(columns) else alphabet


def codes_of(tokens: Tokens, alphabet: Alphabet, noun: str = "symbol") -> Ints:
    """The symbol for each of the tokens' values. One that occurs and has none is an error."""
    steps = tokens.data.steps
    codes, faults = alphabet.find_all(tokens.values)
    if not faults:
        return codes
    is_fault = np.zeros(len(codes), np.bool_)
    is_fault[list(faults)] = True
    for first in range(0, len(steps), CHECKED_AT_ONCE):
        if (at_fault := is_fault[steps[first : first + CHECKED_AT_ONCE]]).any():
            position = first + int(at_fault.argmax())
            value, ambiguity = tokens.values[steps[position]], faults[int(steps[position])]
            error = ambiguity or unknown_value(value, alphabet, noun)
            raise MmmError(f"{error.message}, at {tokens.data.place(position)}", hint=error.hint)
    return codes


def encode(tokens: Tokens, alphabet: Alphabet, noun: str = "symbol") -> Sequences:
    (steps, offsets), codes = tokens.data, codes_of(tokens, alphabet, noun)
    if steps.dtype in (np.int32, np.int64) and (codes == np.arange(len(codes))).all():
        return tokens.data
    return Sequences(codes[steps], offsets)


def unknown_value(value: Any, alphabet: Alphabet, noun: str = "symbol") -> MmmError:
    text = str(value)
    named = [i for i, name in enumerate(alphabet.names) if name.casefold() == text.casefold()]
    hint: str | None
    if named and alphabet.given_names:
        hint = f"data is given in values, not names: write {literal(alphabet.values[named[0]])}"
    elif len(text) == 1 and all(isinstance(v, str) and len(v) > 1 for v in alphabet.values):
        hint = 'text is read letter by letter; put whole values in a list: ["like", "this"]'
    elif len(text) > 1 and set(text) <= set(alphabet.values):
        hint = "a list of texts is one sequence of words; for letters, give sequences(words)"
    else:
        hint = did_you_mean(text, map(str, alphabet.values)) if isinstance(value, str) else None
        if noun == "symbol":
            hint = hint or "to learn a model that allows for it, list it in fit(symbols=...)"
    return MmmError(f"the model has no {noun} {value!r}", hint=hint)


def lone_value_listed(history: Any, alphabet: Alphabet) -> Any:
    """As a history, a number, or text that is itself a symbol's value, is that one step."""
    is_value = isinstance(history, int | float | np.number) or (
        isinstance(history, str) and len(history) > 1 and history in alphabet.values
    )
    return [history] if is_value else history


def refuse_inner_end(data: Sequences, alphabet: Alphabet, end: int | None) -> None:
    if end is not None and (inner := data.steps.ravel() == end).any():
        where = data.place(int(inner.argmax()))
        hint = "the end symbol is added for you; choose one that the data does not hold"
        raise MmmError(f"the end symbol {alphabet.values[end]!r} occurs at {where}", hint=hint)


def by_value(alphabet: Alphabet, numbers: Array) -> dict[Any, float]:
    """Value -> number. Symbols that share a value add up."""
    mapping = dict(zip(alphabet.values, numbers.tolist(), strict=True))
    if len(mapping) < len(alphabet):
        mapping = dict.fromkeys(mapping, 0.0)
        for value, number in zip(alphabet.values, numbers.tolist(), strict=True):
            mapping[value] += number
    return mapping


def require_same_symbols(symbols: Any, alphabet: Alphabet) -> None:
    """A model with weights keeps its zeros, so it cannot take on new symbols."""
    for value in (
        () if symbols is None else occurring(tokens_of(symbols, "symbols", alphabet.columns))
    ):
        if alphabet.find(value) is None:
            hint = "add it to the declaration, or fit a new model"
            raise MmmError(f"symbols= cannot add {value!r} to a model that has weights", hint=hint)


def no_data(skip: int) -> MmmError:
    return MmmError("there is no data to learn from" + (f" after skip={skip}" if skip else ""))


def wanted_symbols(wanted: Any, alphabet: Alphabet, noun: str = "symbol") -> Array:
    """Flags the symbols that have one value, or any of a list of values."""
    flags = np.zeros(len(alphabet), np.bool_)
    for value in map(plain_value, wanted if is_sequence(wanted) else [wanted]):
        try:
            symbols = [alphabet.find(value)]
        except MmmError:  # symbols that share the value are all wanted
            if not (symbols := [i for i, own in enumerate(alphabet.values) if own == value]):
                raise
        if symbols == [None]:
            raise unknown_value(value, alphabet, noun)
        flags[np.array(symbols)] = True
    return flags
