"""The part of a rule's weights that depends on inputs: the `exp(...)` of `0.04*exp(0.12*sex)`."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from mmmlang.ir import validation as check
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Floats, Ints, Node
from mmmlang.ir.hidden.terms import Term
from mmmlang.ir.rules import Rules
from mmmlang.ir.stored import stored
from mmmlang.ir.values import spell_weight

CONSTANT = -1


@stored("effects")
@dataclass(frozen=True, eq=False)
class Effects(Node):
    """Only the terms that are written are held, so that fitting adds no others."""

    terms: tuple[Term, ...]
    places: Ints  # a row for each coefficient, ascending: its rule, target, and term or CONSTANT
    coefficients: Floats

    def entries(self, rules: Rules) -> Ints:
        """The weight that each coefficient belongs to."""
        return rules.entries(self.places[:, 0], self.places[:, 1])

    def scale_of(self, field: str) -> Floats | None:
        """A large constant offsets an input that is far from 0, whose slope needs more digits."""
        if field != "coefficients":
            return None
        is_constant = self.places[:, 2] == CONSTANT
        weights = np.unique(self.places[:, :2], axis=0, return_inverse=True)[1].ravel()
        sizes = np.abs(self.coefficients)
        constants = np.bincount(weights, sizes * is_constant)[weights]
        return np.where(is_constant, 1.0, sizes / np.maximum(constants, 1.0))

    def validate(self, rules: Rules) -> None:
        check.require_array(places := self.places, np.int64, 2)
        check.require_array(self.coefficients, np.float64, 1)
        check.require(places.shape == (len(self.coefficients), 3), "uneven arrays")
        check.require(np.isfinite(self.coefficients).all(), "a bad number")
        in_range = (places >= [0, 0, CONSTANT]) & (places < [len(rules), 2**31, len(self.terms)])
        check.require(in_range.all() and (self.entries(rules) >= 0).all(), "an index out of range")
        check.require(np.array_equal(np.unique(places, axis=0), places), "terms out of order")
        for term in self.terms:
            term.validate()
            check.require(term.column, "a move that looks back")

    def weight_texts(self, rules: Rules, targets: Alphabet) -> dict[int, str]:
        """For each rule that has a formula, its weights in braces."""
        sums: dict[int, str] = defaultdict(str)
        listed = self.entries(rules).tolist(), self.places[:, 2], self.coefficients.tolist()
        for entry, term, number in zip(*listed, strict=True):
            text = repr(number)
            if sums[entry]:
                text = f" {'-' if number < 0 else '+'} {abs(number)!r}"
            sums[entry] += text if term == CONSTANT else f"{text}*{_in_braces(self.terms[term])}"

        def weight(entry: int) -> str:
            text = spell_weight(factor := float(rules.weights[entry]))
            if entry in sums:
                text = f"{text}*" * (factor != 1) + f"exp({sums[entry]})"
            return f"{targets.names[rules.targets[entry]]}={text}"

        return {
            rule: f"{{{' | '.join(map(weight, range(*rules.starts[rule : rule + 2])))}}}"
            for rule in set(self.places[:, 0].tolist())
        }


def _in_braces(term: Term) -> str:
    """A brace in a quoted name would end the rule."""
    return term.text().replace("{", "\\u007b").replace("}", "\\u007d")


def effects_from(terms: tuple[Term, ...], places: Any, coefficients: Any) -> Effects:
    """From places in any order. Terms are numbered as the printed source would number them."""
    places = np.array(places, np.int64).reshape(-1, 3)
    in_print = places[np.lexsort(places.T[::-1]), 2]
    used = list(dict.fromkeys(in_print[in_print != CONSTANT].tolist()))
    numbers = np.full(len(terms) + 1, CONSTANT)
    numbers[used] = np.arange(len(used))
    places[:, 2] = numbers[places[:, 2]]
    order = np.lexsort(places.T[::-1])
    kept = tuple(terms[term] for term in used)
    return Effects(kept, places[order], np.array(coefficients, np.float64)[order])
