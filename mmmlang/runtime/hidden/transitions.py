"""What a hidden Markov model asks of the way that its states move."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np

from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Flags, Floats, Ints
from mmmlang.ir.hidden.moves import Moves
from mmmlang.ir.hidden.parameters import Parameter
from mmmlang.runtime.emissions.emitter import Emitter
from mmmlang.runtime.emissions.restraint import Restraint
from mmmlang.runtime.hidden.inference import Counts, Inference
from mmmlang.runtime.sequences import Sequences
from mmmlang.runtime.transitions.dynamics import Dynamics


class Guess(NamedTuple):
    """What is known when a start of EM is made."""

    attempt: int  # 0 is the obvious start, and the others are random
    in_order: bool  # whether the states run left to right
    data: Sequences


class Inferring(Protocol):
    """The recursions over some data. `Inference` says what each gives."""

    def scores(self) -> Floats: ...
    def predicted(self) -> tuple[float, Floats]: ...
    def posteriors(self, future: bool = True) -> Floats: ...
    def expected_counts(self) -> Counts: ...
    def best_paths(self) -> tuple[Ints, Floats]: ...
    def path_counts(self) -> Counts: ...
    def several_paths(self, count: int) -> tuple[list[Ints], list[Floats]]: ...
    def one_step(self, log_start: Floats) -> tuple[float, Floats, Floats]: ...
    def trellis(self) -> tuple[Floats, Floats, Floats]: ...


class Walk(Protocol):
    def take(self, rows: Floats) -> Ints:
        """The states at the next steps, which have these rows. It goes on where it stopped."""


class Transitions(Protocol):
    """One kind of transitions with its parameters. It never changes, and can be pickled.

    A kind may have inner states. They stay within it: every state here is one that users see. An
    `ahead` is what the kind keeps of the steps so far, as its `predicted` and `one_step` give it.
    The kind's inputs are the last columns of each row.
    """

    states: int
    is_numerical: bool  # whether `updated` may overshoot, and so must heed `restraint.stride`

    @property
    def dynamics(self) -> Dynamics:
        """One start and one matrix. A kind that has no such thing raises an MmmError."""

    @property
    def first(self) -> Floats:
        """The `ahead` before any step."""

    def inference(
        self,
        emitter: Emitter,
        data: Sequences,
        known: Ints | None = None,
        weights: Floats | None = None,
    ) -> Inferring:
        """`known` gives the state at each step, or -1. `weights` multiplies a sequence's counts."""

    @property
    def cost(self) -> int:
        """Roughly, how many moves one pass weighs at each step."""

    @property
    def settings(self) -> dict[str, Any]:
        """What `hmm(...)` needs to make more like it."""

    def prepared(self, restraint: Restraint, sample: Sequences) -> "Transitions":
        """Ready for a fit. It heeds the prior, and "start" and "transitions" in `fixed`."""

    def guessed(self, guess: Guess, rng: np.random.Generator) -> "Transitions":
        """A start for EM. What is fixed keeps its values."""

    def following(self, data: Sequences, shares: Floats) -> "Transitions":
        """A start for EM that suits these rough posteriors, as steps x states."""

    def absorbing(self, final: Flags) -> "Transitions":
        """With these states never left."""

    def updated(self, start: Floats, flows: Floats, restraint: Restraint) -> "Transitions":
        """The M step, from those fields of the `Counts` that its `inference` gave."""

    def log_prior(self) -> float: ...

    def finished(self, order: Ints | None = None) -> Moves:
        """As IR. With `order`, new state i is old state `order[i]`."""

    def parameters(self, states: Alphabet) -> list[Parameter]: ...

    def with_values(self, values: Iterator[Floats]) -> "Transitions":
        """Takes a flat array from `values` for each of `parameters`."""

    def free_count(self, is_learned: bool, only_nonzero: bool) -> int:
        """For AIC and BIC. In a model that `is_learned`, a zero was estimated too."""

    def next_states(self, ahead: Floats, row: Floats | None) -> Floats:
        """The distribution of the state at the next step, which has this row."""

    def walk(self, ahead: Floats, rng: np.random.Generator) -> Walk: ...


def inference_for(
    moves: Transitions | Dynamics,
    emitter: Emitter,
    data: Sequences,
    known: Ints | None = None,
    weights: Floats | None = None,
) -> Inferring:
    """A factorial model has no `Transitions`, but only the dynamics of its joint states."""
    if isinstance(moves, Dynamics):
        return Inference(moves, emitter, data, known, weights)
    return moves.inference(emitter, data, known, weights)
