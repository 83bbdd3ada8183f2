"""What `rates(...)` makes: a model whose states and moves are learned too."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mmmlang.data.inputs import Sheet, learn_levels, terms_for, text_values
from mmmlang.data.symbols import alphabet_for, occurring, wanted_symbols
from mmmlang.errors import MmmError
from mmmlang.ir.hidden.terms import Sums, columns_in
from mmmlang.ir.rates import STATES, RatesIR
from mmmlang.ir.rules import NOTHING
from mmmlang.models.model import Untrained
from mmmlang.models.rates.rates import Rates
from mmmlang.models.rates.training import NO_MOVES, RatesOptions, fitted_rates, weights_by_interval
from mmmlang.models.rates.visits import state_tokens, subjects_in, visits_in
from mmmlang.values.operators import native


class UntrainedRates(Untrained):
    fit_options = RatesOptions
    noun_in_fit = Rates.noun
    emit = "states"  # in tables, where a classifier cannot look for symbols

    def __init__(self, state: str, time: str, inputs: Sequence[str], exact: Any) -> None:
        super().__init__("rates", state=state, time=time, inputs=inputs or None, exact=exact)
        if state.casefold() in map(str.casefold, [time, *inputs]):
            raise MmmError(f"the column {state!r} is the state, and cannot be anything else")
        self._state, self._time, self._exact = state, time, exact
        self._inputs = list(dict.fromkeys(inputs))

    def fitted(self, data: Any, options: RatesOptions) -> Rates:
        """Any state that is ever left may move to any other."""
        sheet = subjects_in(data, self._state, self._time)
        blank = self._without_moves(sheet, options.symbols)
        visits, size = visits_in(sheet, blank, options.skip), len(blank.alphabet)
        intervals = visits.intervals.at(weights_by_interval(visits, options) > 0)
        begins, ends = (own[own != NOTHING] for own in (intervals.sources, intervals.targets))
        seen = np.zeros((size, size), np.bool_)
        seen[begins, ends] = begins != ends
        if not seen.any():
            raise MmmError(NO_MOVES)
        sources, targets = np.nonzero(
            seen.any(axis=1, keepdims=True) & ~np.eye(size, dtype=np.bool_)
        )
        terms = blank.exponents.terms
        for term, values in zip(terms, intervals.inputs, strict=True):
            if term.value is None and values.min() == values.max():
                message = f"the input {term.column!r} never changes, so it can have no effect"
                raise MmmError(message, hint="leave it out of inputs=")
        model = replace(
            blank,
            sources=sources.astype(np.int64),
            targets=targets.astype(np.int64),
            factors=np.ones(len(sources)),
            exponents=Sums(terms, np.zeros((len(sources), 1 + len(terms)))),
            effects=np.ones((len(sources), len(terms)), np.bool_),
        )
        return Rates(*fitted_rates(model, visits, options, tried=seen[sources, targets]))

    def _without_moves(self, sheet: Sheet, symbols: Any) -> RatesIR:
        alphabet = alphabet_for(occurring(state_tokens(sheet, self._state)), symbols)
        STATES.check(len(alphabet), f"is {self._state!r} the column of states?")
        exact = np.full(len(alphabet), self._exact is True)
        if not isinstance(self._exact, bool | None):
            try:
                exact = wanted_symbols(native(self._exact), alphabet, "state")
            except MmmError as error:
                raise MmmError(f"{error.message}, in exact=", hint=error.hint) from None
        levels = learn_levels({name: text_values(sheet, name) for name in self._inputs})
        terms, none = terms_for(self._inputs, levels), np.zeros(0, np.int64)
        return RatesIR(
            alphabet,
            none,
            none,
            np.zeros(0),
            Sums(terms, np.zeros((0, 1 + len(terms)))),
            np.zeros((0, len(terms)), np.bool_),
            np.zeros(len(terms)),
            np.zeros(len(alphabet)),
            tuple(np.flatnonzero(exact).tolist()),
            self._state,
            self._time,
            tuple(own for own in levels if own[0] in columns_in(terms)),
            "learned",
        )
