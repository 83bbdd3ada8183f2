"""An HMM from arrays of weights, and its emissions as arrays again."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.data.transposed import refuse_transposed
from mmmlang.errors import MmmError, counted
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Floats, read_only
from mmmlang.ir.hidden.plain import Emissions, HmmIR, SymbolEmissions, numbered_states
from mmmlang.ir.rules import NOTHING, rules_from_entries
from mmmlang.ir.stored import stored_fields
from mmmlang.runtime.emissions import emission_kinds
from mmmlang.runtime.emissions.families import Symbols
from mmmlang.values.arguments import wrong
from mmmlang.values.record import Record


def emission_arrays(emissions: Emissions) -> Any:
    """A record of arrays by state, or if there is only one, that array."""
    if isinstance(emissions, SymbolEmissions):
        return read_only(Symbols(emissions).matrix)
    if channels := emissions.channels:
        return Record({name: emission_arrays(own) for name, own in channels.items()})
    arrays = emissions.shown_arrays()
    return _record_of(arrays) if len(arrays) > 1 else _record_of(arrays).popitem()[1]


def _record_of(arrays: Mapping[str, Any]) -> Record:
    return Record(
        (name, _record_of(own) if isinstance(own, Mapping) else read_only(own))
        for name, own in arrays.items()
    )


def ir_from_arrays(start: Any, transitions: Any, emissions: Any, emit: str | None) -> HmmIR:
    if transitions is None or emissions is None:
        raise MmmError("an hmm from arrays needs both transitions= and emissions=")
    rows, columns, weights, shape = _entries(transitions, "transitions")
    states = shape[0]
    limits.STATES.check(states)
    if shape[1] != states:
        raise MmmError(f"transitions must be square, not {states} x {shape[1]}")
    refuse_transposed(rows, columns, weights, "transitions")
    _, firsts, shares, given = _entries([np.ones(states) if start is None else start], "start")
    if given[1] != states:
        raise MmmError(f"start has {counted(given[1], 'number')} for {counted(states, 'state')}")
    rules = rules_from_entries(
        np.arange(NOTHING, states)[:, None],
        np.append(firsts * 0, rows + 1),
        np.append(firsts, columns),
        np.append(shares, weights),
    )
    emitted = _emissions(emissions, emit)
    try:
        emitted.validate(states)
    except ValueError as error:
        raise MmmError(f"emissions does not suit {counted(states, 'state')}: {error}") from None
    return HmmIR(numbered_states(states), rules, emitted)


def _emissions(given: Any, emit: str | None) -> Emissions:
    if isinstance(given, Mapping) or emit not in (None, "symbols"):
        kind: Any = emission_kinds().get(emit or "normal")
        if kind is None:
            raise wrong("emissions", "a matrix of states x symbols", given)
        names = stored_fields(kind)
        if len(names) == 1:
            return kind(_array(given, "emissions"))  # type: ignore[no-any-return]
        if not isinstance(given, Mapping) or set(given) != set(names):
            listed = ", ".join(f"{name}: [...]" for name in names)
            raise MmmError(f"{kind.name} emissions are a record: {{{listed}}}")
        return kind(*(_array(given[name], name) for name in names))  # type: ignore[no-any-return]
    rows, columns, weights, (states, symbols) = _entries(given, "emissions")
    rules = rules_from_entries(np.arange(states)[:, None], rows, columns, weights)
    return SymbolEmissions(Alphabet(tuple(range(symbols))), rules)


def _array(given: Any, name: str) -> Floats:
    try:
        return np.array(given, np.float64, ndmin=1, order="C")
    except (TypeError, ValueError):
        raise wrong(name, "numbers, in rows of equal length", given) from None


def _entries(matrix: Any, name: str) -> tuple[Any, Any, Floats, tuple[int, ...]]:
    """The rows, columns and weights of a dense or scipy.sparse matrix, and its shape."""
    if hasattr(matrix, "tocoo"):
        sparse = matrix.tocoo()
        rows, columns, weights, shape = (
            sparse.row,
            sparse.col,
            sparse.data.astype(float),
            sparse.shape,
        )
    else:
        dense = _array(matrix, name)
        if dense.ndim != 2 or not dense.size:
            hint = 'for Poisson rates, add emit="poisson"' if name == "emissions" else None
            raise MmmError(
                f"{name} must be {'a list' if name == 'start' else 'a matrix'} of weights",
                hint=hint,
            )
        (rows, columns), shape = np.nonzero(dense), dense.shape
        weights = dense[rows, columns]
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise MmmError(f"the weights in {name} must be finite, and 0 or more")
    for row in np.flatnonzero(np.bincount(rows, weights, shape[0]) == 0)[:1]:
        raise MmmError(
            f"the weights {'of start' if name == 'start' else f'in row {row} of {name}'} are all 0"
        )
    return rows, columns, weights, shape
