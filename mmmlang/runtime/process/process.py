"""Any model as a first-order chain, and the ways in which following one can fail."""

from collections.abc import Hashable
from typing import Any, NamedTuple, Protocol

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Flags, Floats, Ints
from mmmlang.limits import Limit
from mmmlang.runtime.chains.contexts import Successors

PINNED_STEPS = Limit(5_000_000, "steps up to the last pin")
PINNED_CONTEXTS = Limit(30_000_000, "pinned contexts, summed over the steps")

Allowed = tuple[Any, ...] | None  # the symbols or numbers that a pin allows; None allows all


class Step(NamedTuple):
    allowed: tuple[Allowed, ...]  # by part
    setting: Any = None  # whatever else changes from step to step, such as a chain's order
    may_end: bool = True


class Moves(NamedTuple):
    """Edges, ascending by the state that they leave."""

    parent: Ints
    chance: Floats
    symbols: Ints  # edges x variables
    following: Ints  # the state that each leads to

    def only(self, edges: Ints | Flags) -> "Moves":
        return Moves(*(column[edges] for column in self))


def merged(pieces: list[Moves]) -> Moves:
    moves = Moves(*map(np.concatenate, zip(*pieces, strict=True)))
    return moves.only(np.argsort(moves.parent, kind="stable"))


class Process(Protocol):
    """A model as a first-order chain over states, each of which is a row of whole numbers.

    A subclass needs only `start`, `weights` and `moves`.
    """

    start: Ints
    weights: Floats  # of the states in `start`
    parts: int = 1  # how many pins a step can have
    # The first `lead` steps each have a setting of their own. After them, `period` settings repeat.
    lead: int = 0
    period: int = 1

    @property
    def is_steady(self) -> bool:
        return self.lead + self.period == 1

    def setting(self, step: int) -> Any:
        return None

    def kind(self, step: Step) -> Hashable:
        """Steps of one kind have the same moves."""
        return step

    def moves(self, states: Ints, step: Step, room: int) -> Moves | None:
        """The moves that `step` allows, or None if there are more than `room`."""
        raise NotImplementedError

    def evidence(self, states: Ints, step: Step) -> Floats:
        """The log of a further weight on arriving at each state."""
        return np.zeros(len(states))

    def may_stop(self, states: Ints) -> Flags:
        return np.ones(len(states), np.bool_)

    def listed(self) -> Successors | None:
        """What `search.explore` would find, if this process has a quicker way to it."""
        return None


class DeadEnd(Exception):
    """No sequence gets past this step."""

    def __init__(self, step: int) -> None:
        self.step = step


class TooLarge(MmmError):
    def __init__(self, limit: Limit) -> None:
        hint = "bring the pins closer together, or use a lower order or no smoothing"
        super().__init__(limit.error().message, hint=hint)
        self.limit = limit


def draw_rows(weights: Floats, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """A column for each row, in proportion to the weights; and each row's total."""
    sums = np.cumsum(weights, axis=1)
    marks = sums[:, -1] * (1 - rng.random(len(sums)))
    return (sums < marks[:, None]).sum(axis=1), sums[:, -1]
