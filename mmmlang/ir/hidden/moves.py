"""How hidden states move, where first-order rules alone do not say."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Node
from mmmlang.ir.hidden.terms import Term
from mmmlang.ir.rules import Rules


class TransitionsIR(Node):
    """What a kind of transitions adds to the rules. A subclass is a `@stored` frozen dataclass."""

    @property
    def terms(self) -> tuple[Term, ...]:
        """The inputs that it reads, which are the last columns of every row of data."""
        return ()

    def validate(self, rules: Rules, states: int) -> None:
        """Checks the rules too, since a kind may allow longer keys."""
        raise NotImplementedError

    def options(self) -> list[str]:
        """For the declaration's heading, such as `start="stationary"`."""
        return []

    def rule_lines(self, rules: Rules, states: Alphabet) -> Iterable[str]:
        raise NotImplementedError

    def arrow_endings(self, states: int) -> Sequence[str]:
        """By state, what follows its emission, such as ` for 1 + poisson(2)`."""
        return [""] * states


class Moves(NamedTuple):
    """The two fields of an `HmmIR` that say how its states move."""

    rules: Rules
    transitions: TransitionsIR | None = None
