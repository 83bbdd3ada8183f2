"""Which kind of transitions a model has, and which the arguments of `hmm(...)` ask for."""

from typing import NamedTuple

from mmmlang import limits
from mmmlang.errors import MmmError, one_of
from mmmlang.ir.hidden.general import GeneralIR
from mmmlang.ir.hidden.moves import Moves
from mmmlang.ir.hidden.stays import COUNTS
from mmmlang.ir.hidden.terms import Term
from mmmlang.ir.rules import Rules
from mmmlang.runtime.hidden.fixed import Fixed
from mmmlang.runtime.hidden.general.blank import blank_moves
from mmmlang.runtime.hidden.general.stationary import general_transitions
from mmmlang.runtime.hidden.general.transitions import General
from mmmlang.runtime.hidden.transitions import Transitions
from mmmlang.runtime.transitions.fixed import Topology
from mmmlang.runtime.transitions.motion import Motion


class MoveSettings(NamedTuple):
    """The arguments of `hmm(...)` that are about moves. None means that one was not given."""

    inputs: tuple[str, ...] | None = None
    start: str | None = None  # "stationary"
    stay: str | int | None = None
    order: int | None = None

    def check(self, in_order: bool) -> None:
        """Refuses by name what has no meaning, before any data is read."""
        if self.start not in (None, "stationary"):
            hint = "a list of weights goes with transitions= and emissions="
            raise MmmError(f'start must be "stationary" or weights, not {self.start!r}', hint=hint)
        if self.start and self.inputs:
            message = 'start="stationary" has no meaning with inputs=, which leave no one long run'
            raise MmmError(message, hint="leave out start=, and it is learned")
        if self.start and in_order:
            message = 'start="stationary" has no meaning for states that run left to right'
            raise MmmError(message, hint="in the long run only the last is left: leave out start=")
        if isinstance(self.stay, str) and self.stay not in COUNTS:
            message = f"stay must be a distribution or the longest stay, not {self.stay!r}"
            raise MmmError(message, hint=one_of(self.stay, COUNTS))
        if self.order == 0:
            raise MmmError("an hmm's order is 1 or more", hint="order=1 is the usual model")
        limits.ORDER.check(self.order or 1)
        limits.STAY.check(self.stay if isinstance(self.stay, int) else 1)


def transitions_of(moves: Moves, states: int) -> Transitions:
    rules, ir = moves
    if not isinstance(ir, GeneralIR):
        return Fixed(Topology(rules, states))
    return general_transitions(rules, ir, states)


def motion_of(moves: Transitions) -> Motion | None:
    return moves.motion if type(moves) is General else None


def blank_transitions(
    allowed: Rules, states: int, settings: MoveSettings, terms: tuple[Term, ...]
) -> Transitions:
    """To be fitted. `allowed` has the topology's first-order moves, and `terms` the inputs."""
    if settings.inputs and not terms:
        raise MmmError(f"the input {settings.inputs[0]!r} has only one value", hint="leave it out")
    order, is_stationary = settings.order or 1, settings.start is not None
    if not (terms or is_stationary or settings.stay or order > 1):
        return transitions_of(Moves(allowed), states)
    blank = blank_moves(allowed, order, settings.stay, terms, is_stationary)
    return transitions_of(Moves(*blank), states)
