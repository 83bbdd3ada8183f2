"""A hidden Markov model."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeAlias

import numpy as np

from mmmlang import limits
from mmmlang.ir import validation as check
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Floats, Node
from mmmlang.ir.rules import Rules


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


@dataclass(frozen=True, eq=False)
class HmmIR(Node):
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


def numbered_states(count: int) -> Alphabet:
    return Alphabet(tuple(range(count)))
