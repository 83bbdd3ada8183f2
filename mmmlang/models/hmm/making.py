"""What `hmm(...)` makes: a model to fit, or one from arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.data.folders import Parsed, learn_symbols
from mmmlang.data.numbers import NumberReader, emission_for
from mmmlang.data.symbols import encode, learn_alphabet, no_data, occurring, tokens_of
from mmmlang.data.transposed import refuse_transposed
from mmmlang.errors import MmmError, counted
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Floats
from mmmlang.ir.hmm import (
    Emissions,
    HmmIR,
    SymbolEmissions,
    numbered_states,
)
from mmmlang.ir.rules import NOTHING, Rules, rules_from_entries, rules_from_rows
from mmmlang.ir.stored import stored_fields
from mmmlang.models.hmm.hmm import Hmm
from mmmlang.models.hmm.training import HmmOptions, baum_welch, with_states
from mmmlang.models.model import Untrained
from mmmlang.runtime.emissions import emission_kinds
from mmmlang.runtime.emissions.families import family_of
from mmmlang.runtime.execution.shards import Shards
from mmmlang.runtime.hidden.starts import TOPOLOGIES
from mmmlang.runtime.transitions.fixed import Topology
from mmmlang.values.arguments import refuse_others, wrong


class UntrainedHmm(Untrained):
    fit_options = HmmOptions
    noun_in_fit = "an hmm"
    is_hidden = True

    def __init__(
        self,
        states: int | None,
        emit: str | None,
        topology: str,
        covariance: str | None,
        shrink: float,
    ) -> None:
        """Without `emit`, the data decides between symbols and normal numbers."""
        super().__init__(
            "hmm",
            states=states,
            emit=emit,
            topology=None if topology == "ergodic" else topology,
            covariance=covariance,
            shrink=shrink or None,
        )
        self.emit = emit or "symbols"
        if self.emit == "symbols" or not emission_kinds()[self.emit].has_covariance:
            refuse_others(
                {"covariance": covariance, "shrink": shrink or None}, (), f'emit="{self.emit}"'
            )
        limits.STATES.check(states or 0)
        self._states, self._covariance, self._shrink = states, covariance, shrink
        self.topology, self._in_order = TOPOLOGIES[topology], topology != "ergodic"

    def suited_to(self, data: Any, symbols: Any) -> "UntrainedHmm":
        """This model with its emission settled."""
        if "emit" in self.given_settings:
            return self
        emit = "symbols" if symbols is not None else emission_for(data)
        return UntrainedHmm(
            self._states, emit, self.given_settings.get("topology", "ergodic"), None, 0
        )

    def fitted(self, data: Any, options: HmmOptions) -> Hmm:
        if (suited := self.suited_to(data, options.symbols)) is not self:
            return suited.fitted(data, options)
        states = self._state_alphabet(options.states)
        limits.DENSE.check(
            0 if self._in_order else 10 * len(states) ** 2, 'try topology="left-right"'
        )
        shards, blank, columns = self._read(data, options, states)
        return self.fitted_to_shards(states, shards, blank, options, columns)

    def fitted_to_symbols(self, data: Shards, alphabet: Alphabet, options: HmmOptions) -> Hmm:
        states = self._state_alphabet(None)
        return self.fitted_to_shards(states, data, _any_symbol(alphabet, len(states)), options)

    def fitted_to_shards(
        self,
        states: Alphabet,
        data: Shards,
        blank: Emissions,
        options: HmmOptions,
        columns: tuple[str, ...] = (),
    ) -> Hmm:
        count = len(states)
        topology = Topology(self.topology(count), count)
        rules, emissions, training = baum_welch(
            topology, family_of(blank), data, options, states, columns, self._in_order, self._shrink
        )
        if self.emit != "symbols" and options.states is None and not self._in_order:
            rules, emissions = _ordered_by_mean(rules, emissions)
        return Hmm(HmmIR(states, rules, emissions, "learned", columns), training)

    def _state_alphabet(self, known: Any) -> Alphabet:
        """Known states give their names, and numbers fill in for any that are never named."""
        named = [] if known is None else occurring(tokens_of(known, "states"))
        count = self._states or len(named) or 2
        if len(named) > count:
            raise MmmError(
                f"states= names {counted(len(named), 'state')}, but the model has {count}"
            )
        if not named or set(named) <= set(range(count)):
            return numbered_states(count)
        learned = learn_alphabet(named)
        if self._in_order:  # left to right is the order in which they first occur
            tokens = tokens_of(known, "states")
            codes = dict.fromkeys(encode(tokens, learned, "state").steps.tolist())
            learned = Alphabet(tuple(learned.values[code] for code in codes if code >= 0))
        spare = [number for number in range(2 * count) if learned.find(number) is None]
        return Alphabet((*learned.values, *spare[: count - len(learned)]))

    def _read(
        self, data: Any, options: HmmOptions, states: Alphabet
    ) -> tuple[Shards, Emissions, tuple[str, ...]]:
        """The data, emissions of the right shape for it, and the names of its columns."""
        if self.emit == "symbols":
            alphabet, _, shards = learn_symbols(data, options.symbols, None)
            blank = _any_symbol(alphabet, len(states))
            return with_states(shards, options.states, states), blank, ()
        refuse_others({"symbols": options.symbols}, (), f'emit="{self.emit}"')
        kind = emission_kinds()[self.emit]
        if not kind.has_covariance:
            numbers = NumberReader(kind.are_counts, size=0)
        else:
            numbers = NumberReader(False, size=-1 if self._covariance else None)
        steps = with_states(Parsed(data).shards(numbers), options.states, states)
        if not steps.observed(0):
            raise no_data(0)
        sample = steps.sample.data.steps if numbers.size else steps.sample.data.steps[:, 0]
        return steps, kind.blank(len(states), sample, self._covariance), numbers.columns


def _any_symbol(alphabet: Alphabet, states: int) -> SymbolEmissions:
    limits.DENSE.check(states * len(alphabet))
    return SymbolEmissions(alphabet, rules_from_rows(np.ones((states, len(alphabet)))))


def _ordered_by_mean(rules: Rules, emissions: Any) -> tuple[Rules, Emissions]:
    arrays = list(emissions.arrays.values())
    order = np.lexsort(arrays[0].reshape(len(arrays[0]), -1).T[::-1])
    place = np.argsort(order)
    owners = np.append(0, place + 1)[rules.owners]  # rule 0 is the start
    reordered = rules_from_entries(rules.keys, owners, place[rules.targets], rules.weights)
    return reordered, type(emissions)(*(array[order] for array in arrays))


def hmm_from_arrays(start: Any, transitions: Any, emissions: Any, emit: str | None) -> Hmm:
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
    return Hmm(HmmIR(numbered_states(states), rules, emitted))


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
