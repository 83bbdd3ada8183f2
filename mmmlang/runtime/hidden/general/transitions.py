"""General transitions with their parameters."""

import copy
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Flags, Floats, Ints
from mmmlang.ir.hidden.general import GeneralIR
from mmmlang.ir.hidden.moves import Moves
from mmmlang.ir.hidden.parameters import Parameter
from mmmlang.ir.hidden.terms import columns_in
from mmmlang.runtime.emissions.emitter import Emitter
from mmmlang.runtime.emissions.restraint import Restraint
from mmmlang.runtime.execution.jit import fast
from mmmlang.runtime.hidden.general import naming
from mmmlang.runtime.hidden.general.estimating import Estimator, Values
from mmmlang.runtime.hidden.general.slopes import length_counts, stay_slopes
from mmmlang.runtime.hidden.general.starts import Sketch, random_sketch, sketch_of, stay_like
from mmmlang.runtime.hidden.general.structure import Structure, renumbered, with_finals
from mmmlang.runtime.hidden.inference import Inference
from mmmlang.runtime.hidden.transitions import Guess, Transitions, Walk
from mmmlang.runtime.sequences import Sequences
from mmmlang.runtime.transitions.dynamics import Dynamics
from mmmlang.runtime.transitions.logits import set_shares
from mmmlang.runtime.transitions.motion import Motion, Tally
from mmmlang.runtime.transitions.stationary import Balance, Pulls
from mmmlang.runtime.transitions.stays import mean_length
from mmmlang.runtime.transitions.walk import CellWalk

_WORKED_OUT = ("motion", "balance", "first", "dynamics")  # from the values


class General(Transitions):
    """Its `ahead` is an `Ahead`, and its `flows` are a `Tally`."""

    estimator: Estimator  # once it is prepared for a fit

    def __init__(self, structure: Structure) -> None:
        self.structure, self.states, self.logits = structure, structure.states, structure.logits
        self.values = Values(structure.rules.shares(), structure.coefficients, structure.ir.stays)
        self.is_numerical = bool(structure.stationary or len(structure.coefficients))
        self.changed = np.zeros(len(structure.rules), np.bool_)  # by rule

    def __getstate__(self) -> dict[str, Any]:
        return {name: own for name, own in vars(self).items() if name not in _WORKED_OUT}

    def _with(self, values: Values) -> Self:
        other = copy.copy(self)
        other.values = values
        return other

    @cached_property
    def balance(self) -> Balance:
        assert self.structure.stationary is not None
        means = np.ones(self.states)
        for stay in self.values.stays:
            means[stay.state] = mean_length(stay)
        return self.structure.stationary.balance(self.values.shares, means)

    @cached_property
    def motion(self) -> Motion:
        structure, (shares, coefficients, stays) = self.structure, self.values
        if is_stationary := structure.stationary is not None:
            shares = self.balance.with_opening
        graph = structure.contexts.graph
        return Motion(self.states, graph, shares, self.logits, coefficients, stays, is_stationary)

    @property
    def dynamics(self) -> Dynamics:
        raise MmmError(f"this model has no one matrix of transitions: {self.motion.complication}")

    @cached_property
    def first(self) -> Any:
        return self.motion.log_start

    @property
    def engine(self) -> Motion | Dynamics:
        """What the recursions run on."""
        return self.motion

    def inference(
        self,
        emitter: Emitter,
        data: Sequences,
        known: Ints | None = None,
        weights: Floats | None = None,
    ) -> Inference:
        return Inference(self.engine, emitter, data, known, weights)

    @property
    def cost(self) -> int:
        return self.motion.cost

    @property
    def settings(self) -> dict[str, Any]:
        ir, order = self.structure.ir, self.structure.rules.order
        named: dict[str, Any] = {
            "inputs": list(columns_in(ir.terms)),
            "start": "stationary" if ir.is_stationary else None,
            "order": order if order > 1 else None,
        }
        for stay in ir.stays[:1]:
            named["stay"] = (
                stay.least + len(stay.numbers) - 1 if stay.kind == "table" else stay.kind
            )
        return {name: value for name, value in named.items() if value}

    def prepared(self, restraint: Restraint, sample: Sequences) -> Self:
        estimator = Estimator(self.structure, restraint, sample.steps)
        shares, coefficients, stays = self.values
        coefficients = self.structure.converted(coefficients, self.logits, estimator.logits)
        shares = shares.copy()
        if len(coefficients):
            kernel = fast(set_shares, 10 * len(coefficients))
            kernel(estimator.logits, coefficients, estimator.centre, 0, False, False, shares)
        ready = self._with(Values(shares, coefficients, stays))
        ready.estimator, ready.logits = estimator, estimator.logits
        ready.changed = estimator.learned
        return ready

    def guessed(self, guess: Guess, rng: np.random.Generator) -> Self:
        return self._from_sketch(random_sketch(self.structure, guess, rng))

    def following(self, data: Sequences, shares: Floats) -> Self:
        return self._from_sketch(sketch_of(self.structure, data, shares))

    def _from_sketch(self, sketch: Sketch) -> Self:
        """Every slope starts at 0."""
        structure, old, entries = self.structure, self.values, self.logits.entries
        is_learned = self.estimator.learned[structure.owners]
        shares = sketch.weights / structure.rules.totals(sketch.weights)[structure.owners]
        constants = np.log(shares[entries] / shares[structure.bases]) * (self.logits.columns == 0)
        stays = old.stays
        if self.estimator.learns_moves:
            stays = tuple(stay_like(stay, sketch.lengths[stay.state]) for stay in stays)
        coefficients = np.where(is_learned[entries], constants, old.coefficients)
        return self._with(Values(np.where(is_learned, shares, old.shares), coefficients, stays))

    def absorbing(self, final: Flags) -> "General":
        return General(
            Structure(*with_finals(self.structure.rules, self.structure.ir, final), self.states)
        )

    def pulls(self, flows: Floats) -> Pulls | None:
        stationary = self.structure.stationary
        return stationary.pulls(self.balance, flows) if stationary else None

    def tally_of(self, start: Floats, flows: Any) -> Tally:
        """From those fields of the `Counts` that its `inference` gave."""
        return flows  # type: ignore[no-any-return]

    def updated(self, start: Floats, flows: Any, restraint: Restraint) -> Self:
        tally, stride = self.tally_of(start, flows), restraint.stride
        pulls = self.pulls(tally.flows)
        return self._with(self.estimator.updated(self.values, self.motion, tally, pulls, stride))

    def log_prior(self) -> float:
        return self.estimator.log_prior(self.values)

    def _in_own_units(self) -> Values:
        structure = self.structure
        coefficients = structure.converted(self.values.coefficients, self.logits, structure.logits)
        return self.values._replace(coefficients=coefficients)

    def finished(self, order: Ints | None = None) -> Moves:
        rules, ir = self.structure.written(*self._in_own_units(), self.changed)
        assert isinstance(ir, GeneralIR)
        return Moves(rules, ir) if order is None else renumbered(rules, ir, order)

    def parameters(self, states: Alphabet) -> list[Parameter]:
        return naming.parameters(self.structure, self._in_own_units(), states)

    def with_values(self, values: Iterator[Floats]) -> Self:
        other = self._with(naming.taken(self.structure, self._in_own_units(), values))
        other.logits, other.changed = self.structure.logits, self.structure.is_free
        return other

    def gradient(self, start: Floats, flows: Any) -> Floats:
        """Of the log-likelihood along `parameters`, for a model that is not being fitted."""
        tally, structure, (shares, _, stays) = (
            self.tally_of(start, flows),
            self.structure,
            self.values,
        )
        pulls = self.pulls(tally.flows)
        by_share = tally.flows / shares + (0 if pulls is None else pulls.by_share)
        by_stay = (stay_slopes(own, length_counts(own, self.motion, tally, pulls)) for own in stays)
        return np.concatenate(
            [by_share[structure.is_plain[structure.owners]], tally.slopes, *by_stay]
        )

    def free_count(self, is_learned: bool, only_nonzero: bool) -> int:
        return naming.free_count(self.structure, only_nonzero)

    def next_states(self, ahead: Any, row: Floats | None) -> Floats:
        return self.motion.next_states(ahead, row)

    def walk(self, ahead: Any, rng: np.random.Generator) -> Walk:
        return CellWalk(self.motion, ahead, rng)
