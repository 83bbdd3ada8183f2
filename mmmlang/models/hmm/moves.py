"""Which kind of transitions a model has, and which the arguments of `hmm(...)` ask for."""

from typing import NamedTuple

from mmmlang.errors import MmmError
from mmmlang.ir.hidden.moves import Moves
from mmmlang.ir.hidden.terms import Term
from mmmlang.ir.rules import Rules
from mmmlang.runtime.hidden.fixed import Fixed
from mmmlang.runtime.hidden.transitions import Transitions
from mmmlang.runtime.transitions.fixed import Topology


class MoveSettings(NamedTuple):
    """The arguments of `hmm(...)` that are about moves. None means that one was not given."""

    inputs: tuple[str, ...] | None = None
    start: str | None = None  # "stationary"
    stay: str | int | None = None
    order: int | None = None

    def check(self, in_order: bool) -> None:
        """Refuses by name what has no meaning, before any data is read."""
        for name, value in self._asdict().items():
            if value is not None:
                raise MmmError(f"no kind of transitions takes {name}=")


def transitions_of(moves: Moves, states: int) -> Transitions:
    return Fixed(Topology(moves.rules, states))


def blank_transitions(
    allowed: Rules, states: int, settings: MoveSettings, terms: tuple[Term, ...]
) -> Transitions:
    """To be fitted. `allowed` has the topology's first-order moves, and `terms` the inputs."""
    return Fixed(Topology(allowed, states))
