"""Moves with any of inputs, explicit stays, a longer memory and a stationary start."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from mmmlang.ir import validation as check
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Flags
from mmmlang.ir.hidden.effects import Effects
from mmmlang.ir.hidden.moves import TransitionsIR
from mmmlang.ir.hidden.stays import Stay
from mmmlang.ir.hidden.terms import Term
from mmmlang.ir.rules import Rules
from mmmlang.ir.source import rule_groups
from mmmlang.ir.stored import stored


@stored("general transitions")
@dataclass(frozen=True, eq=False)
class GeneralIR(TransitionsIR):
    """With stays, a key is a history of stays, and its rule applies when the latest one ends."""

    effects: Effects | None = None
    stays: tuple[Stay, ...] = ()  # by ascending state
    is_stationary: bool = False
    backoff: bool = False

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.effects.terms if self.effects else ()

    def has_stay(self, states: int) -> Flags:
        return np.isin(np.arange(states), [stay.state for stay in self.stays])

    def validate(self, rules: Rules, states: int) -> None:
        check.check_rules(rules, states, states)
        for stay in self.stays:
            stay.validate(states)
        listed = [stay.state for stay in self.stays]
        check.require(listed == sorted(set(listed)), "stays out of order")
        check.require(states > 1 or not listed, "a stay with no state to follow it")
        if self.effects:
            self.effects.validate(rules)
            check.require(not self.is_stationary, "inputs and a stationary start")

    def options(self) -> list[str]:
        return ['start="stationary"'] * self.is_stationary + ["backoff=true"] * self.backoff

    def rule_lines(self, rules: Rules, states: Alphabet) -> Iterable[str]:
        formulas = self.effects.weight_texts(rules, states) if self.effects else {}
        for rule, line in enumerate(rule_groups(rules, states, states) if len(rules) else ()):
            yield line.partition("{")[0] + formulas[rule] if rule in formulas else line

    def arrow_endings(self, states: int) -> Sequence[str]:
        texts = {stay.state: f" {stay.text()}" for stay in self.stays}
        return [texts.get(state, "") for state in range(states)]
