"""Emissions of the right shape for some data, from which a fit starts."""

import numpy as np

from mmmlang import limits
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Floats
from mmmlang.ir.hidden.plain import Emissions, SymbolEmissions
from mmmlang.ir.hidden.terms import Sums
from mmmlang.ir.rules import rules_from_rows
from mmmlang.models.hmm.unfitted.plans import Plan, Wish
from mmmlang.runtime.emissions import emission_kinds
from mmmlang.runtime.emissions.channels import Channels
from mmmlang.runtime.emissions.components import mixture_of
from mmmlang.runtime.emissions.distributions.counts import trials_in
from mmmlang.runtime.emissions.zeros import WithZeros, without_zeros


def any_symbol(alphabet: Alphabet, states: int) -> SymbolEmissions:
    limits.DENSE.check(states * len(alphabet))
    return SymbolEmissions(alphabet, rules_from_rows(np.ones((states, len(alphabet)))))


def blank_emissions(plan: Plan, states: int, rows: Floats, covariance: str | None) -> Emissions:
    layout = plan.layout
    parts = tuple(
        _blank(wish, states, rows[:, places], covariance)
        for wish, places in zip(plan.wishes, layout.places, strict=True)
    )
    return Channels(layout.names, parts, plan.alphabet) if layout.has_channels else parts[0]


def _blank(wish: Wish, states: int, rows: Floats, covariance: str | None) -> Emissions:
    if isinstance(wish.series.support, Alphabet):
        return any_symbol(wish.series.support, states)
    rows = without_zeros(rows) if wish.has_zeros else rows
    kind = emission_kinds()[wish.emit]
    numbers = blank_numbers(
        wish, states, rows if kind.reads or wish.series.size else rows[:, 0], covariance
    )
    return WithZeros(numbers, np.full(states, 0.5)) if wish.has_zeros else numbers


def blank_numbers(wish: Wish, states: int, rows: Floats, covariance: str | None) -> Emissions:
    kind, count = emission_kinds()[wish.emit], states * wish.components
    limits.STATES.check(count, "use fewer components")
    fields = kind.blank(count, rows, covariance).arrays
    if isinstance(wish.trials, str):
        fields["trials"] = trials_in(wish.trials, count)
    elif wish.trials is not None:
        fields["trials"] = np.full(count, float(wish.trials))
    if terms := wish.mean_terms:
        kind = kind.with_sums() or kind
        fields[kind.mean_field()] = Sums(terms, np.zeros((count, 1 + len(terms))))
    return kind(**fields) if wish.components == 1 else mixture_of(kind(**fields), wish.components)
