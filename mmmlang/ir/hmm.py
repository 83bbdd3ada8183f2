"""A hidden Markov model."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeAlias

import numpy as np

from mmmlang import limits
from mmmlang.ir import validation as check
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Floats, Node
from mmmlang.ir.models import ModelIR
from mmmlang.ir.rules import Rules
from mmmlang.ir.source import (
    block,
    list_option,
    named_values,
    rule_groups,
    symbol_lines,
    weight_texts,
)
from mmmlang.ir.stored import stored
from mmmlang.ir.values import quote


@stored("symbol emissions")
@dataclass(frozen=True, eq=False)
class SymbolEmissions(Node):
    alphabet: Alphabet
    rules: Rules  # one for each state, in order

    def validate(self, states: int) -> None:
        check.check_alphabet(self.alphabet)
        check.check_rules(self.rules, states, len(self.alphabet), most_order=1)
        check.require(np.array_equal(self.rules.keys.ravel(), np.arange(states)), "bad emissions")


class NumberEmissions(Node):
    """A subclass is a dataclass of arrays by state. Each has a file in `runtime/emissions`."""

    name: ClassVar[str]  # in source, in `emit=` and in saved files
    arguments: ClassVar[tuple[str, ...]]  # what one state's source calls each field
    are_counts: ClassVar[bool] = False
    has_covariance: ClassVar[bool] = False  # and so may emit vectors

    @property
    def arrays(self) -> dict[str, Floats]:
        return dict(vars(self))

    @property
    def centres(self) -> Floats:
        """The first field, which has the shape of a step. Fitted states are ordered by it."""
        return next(iter(self.arrays.values()))

    @property
    def settings(self) -> str:
        """What `hmm(...)` needs to make more like it."""
        return f'emit="{self.name}"'

    @classmethod
    def blank(cls, states: int, steps: Floats, covariance: str | None) -> "NumberEmissions":
        """Equal states, of the right size for these numbers or vectors."""
        raise NotImplementedError

    def validate(self, states: int) -> None:
        raise NotImplementedError

    def family(self) -> Any:
        """Its mathematics, as a `runtime.hidden.families.Family`."""
        raise NotImplementedError


Emissions: TypeAlias = SymbolEmissions | NumberEmissions


@stored("hmm")
@dataclass(frozen=True, eq=False)
class HmmIR(ModelIR):
    states: Alphabet
    rules: Rules  # order 0 is the start, and order 1 the transitions
    emissions: Emissions
    name: str | None = field(default=None, compare=False)
    columns: tuple[str, ...] = field(default=(), compare=False)  # names of a step's numbers

    @property
    def alphabet(self) -> Alphabet | None:
        return self.emissions.alphabet if isinstance(self.emissions, SymbolEmissions) else None

    def validate(self) -> None:
        check.check_alphabet(self.states)
        limits.STATES.check(len(self.states))
        check.check_rules(self.rules, len(self.states), len(self.states), most_order=1)
        check.require(isinstance(self.emissions, Emissions), "no emissions")
        self.emissions.validate(len(self.states))
        check.require_name(self.name or "learned")
        if self.columns:
            distinct = len(set(self.columns))
            check.require(distinct == len(self.columns) == self.step_size, "bad column names")

    @property
    def step_size(self) -> int:
        """How many numbers a step has; none, if it is a symbol."""
        emissions = self.emissions
        return 0 if isinstance(emissions, SymbolEmissions) else emissions.centres[0].size

    def declaration(self) -> list[str]:
        columns = list_option("columns", map(quote, self.columns))
        return block(f"hmm {self.name or 'learned'}{columns}", _body(self))


def numbered_states(count: int) -> Alphabet:
    return Alphabet(tuple(range(count)))


def _body(model: HmmIR) -> Iterator[str]:
    match model.emissions:
        case SymbolEmissions(alphabet, rules):
            yield from symbol_lines(alphabet)
            emitted = weight_texts(rules, alphabet)
        case numbers:
            by_state = zip(*(array.tolist() for array in numbers.arrays.values()), strict=True)
            emitted = [f"{numbers.name}({', '.join(map(repr, own))})" for own in by_state]
    yield from rule_groups(model.rules, model.states, model.states)
    for state, emission in zip(named_values(model.states), emitted, strict=True):
        yield f"{state} -> {emission}"
