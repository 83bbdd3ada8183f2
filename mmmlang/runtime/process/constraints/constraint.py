"""A constraint adds an automaton or a check to a process, which leaves some of its sequences."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from mmmlang.ir.arrays import Flags, Ints
from mmmlang.ir.patterns import Item
from mmmlang.runtime.process.automata import Automaton
from mmmlang.runtime.process.graph import Graph
from mmmlang.runtime.sequences import Sequences


class Constrained(NamedTuple):
    """A process under constraints. It is kept as its factors, since their product is large."""

    graph: Graph
    n: int
    has_end: bool  # whether the model has an end symbol
    automata: tuple[Automaton, ...] = ()
    checks: tuple["Check", ...] = ()
    sets_length: bool = False  # whether an automaton says where a sequence stops, in place of `n`
    any_length: bool = False  # whether it only matters that some sequence of up to `n` steps exists
    must_end: bool = False  # whether a sequence that is cut off at `n` is ruled out

    def under(self, automaton: Automaton) -> "Constrained":
        return self._replace(automata=(*self.automata, automaton))

    def checking(self, check: "Check") -> "Constrained":
        return self._replace(checks=(*self.checks, check))


LogChance = Callable[[Constrained, float], float]


class Check(Protocol):
    """A constraint that is tried on whole sequences first. See `solving.py`."""

    def fails(self, sequences: Sequences) -> Flags: ...

    def tightened(self, process: Constrained, failed: Sequences) -> Constrained:
        """Rules out at least those that failed. It checks again if that is not all."""

    def built_in(self, process: Constrained, log_chance: LogChance) -> Constrained:
        """Rules out all that would fail."""


class Letters(Protocol):
    """What the letters stand for, in the part or field that a constraint is about."""

    def flags(self, item: Item) -> Flags:
        """By letter, whether it has this value or name."""

    def codes(self, data: Any) -> tuple[Sequences, Ints]:
        """Data as a number for each step, below 0 if unknown; and that number for each letter."""

    def durations(self) -> tuple[list[Any], Ints]:
        """The distinct durations as they are written, and which of them each letter has."""


class Constraint:
    """It prints as the call that made it."""

    noun = "a constraint"
    title = ""

    def applied(self, process: Constrained, letters: Letters) -> Constrained:
        raise NotImplementedError

    def titled(self, title: str) -> "Constraint":
        self.title = title
        return self

    def __repr__(self) -> str:
        return self.title
