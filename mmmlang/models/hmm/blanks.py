"""Emissions of the right shape for some data, from which a fit starts."""

import numpy as np

from mmmlang import limits
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Floats
from mmmlang.ir.hmm import Emissions, SymbolEmissions
from mmmlang.ir.rules import rules_from_rows
from mmmlang.models.hmm.plans import Plan, Wish
from mmmlang.runtime.emissions import emission_kinds
from mmmlang.runtime.emissions.channels import Channels


def any_symbol(alphabet: Alphabet, states: int) -> SymbolEmissions:
    limits.DENSE.check(states * len(alphabet))
    return SymbolEmissions(alphabet, rules_from_rows(np.ones((states, len(alphabet)))))


def blank_emissions(plan: Plan, states: int, rows: Floats) -> Emissions:
    layout = plan.layout
    parts = tuple(
        _blank(wish, states, rows[:, places])
        for wish, places in zip(plan.wishes, layout.places, strict=True)
    )
    return Channels(layout.names, parts, plan.alphabet) if layout.has_channels else parts[0]


def _blank(wish: Wish, states: int, rows: Floats) -> Emissions:
    if isinstance(wish.series.support, Alphabet):
        return any_symbol(wish.series.support, states)
    return emission_kinds()[wish.emit].blank(
        states, rows if wish.series.terms else rows[:, 0], None
    )
