"""An HMM's parameters, and their EM update."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

from mmmlang.errors import MmmError
from mmmlang.runtime.em import Problem, total_of
from mmmlang.runtime.emissions.emitter import Emitter
from mmmlang.runtime.emissions.families import Family
from mmmlang.runtime.emissions.restraint import Restraint
from mmmlang.runtime.execution.shards import Shard, Shards
from mmmlang.runtime.hidden.inference import Counts, seconds_per_step
from mmmlang.runtime.hidden.transitions import Transitions, inference_for
from mmmlang.runtime.transitions.dynamics import Dynamics

Result = TypeVar("Result")

_STRIDES = (1.0, 0.4, 0.1, 0.01, 0.001)
_ROUNDING = 1e-13  # of an objective


class Estimate(NamedTuple):
    moves: Transitions
    family: Family
    counts: Counts | None = None  # the E step at these parameters, if it is done already


def counts_in(
    moves: Transitions | Dynamics, emitter: Emitter, by_path: bool, shard: Shard
) -> Counts:
    inference = inference_for(moves, emitter, shard.data, shard.known, shard.weights)
    return inference.path_counts() if by_path else inference.expected_counts()


def score_of(moves: Transitions | Dynamics, emitter: Emitter, by_path: bool, shard: Shard) -> float:
    inference = inference_for(moves, emitter, shard.data, shard.known)
    scores = inference.best_paths()[1] if by_path else inference.scores()
    return float(scores.sum() if shard.weights is None else scores @ shard.weights)


class BaumWelch(Problem[Estimate]):
    """With `by_path`, Viterbi EM: the best path stands in for the posterior."""

    def __init__(
        self, moves: Transitions, data: Shards, restraint: Restraint, by_path: bool
    ) -> None:
        per_step = 3 * seconds_per_step(moves.states, moves.cost)
        self._data = data.for_work(per_step)
        self.seconds = data.steps * per_step if len(self._data) == 1 else 0.0
        self._restraint, self._by_path = restraint, by_path
        self._learns_emissions = "emissions" not in restraint.fixed
        self.may_fall = restraint.shrink > 0

    def _by_shard(self, work: Callable[..., Result], estimate: Estimate) -> Iterator[Result]:
        return self._data.map(partial(work, estimate.moves, estimate.family, self._by_path))

    def _log_prior(self, estimate: Estimate) -> float:
        emitted = estimate.family.log_prior(self._restraint) if self._learns_emissions else 0.0
        return estimate.moves.log_prior() + emitted

    def objective(self, parameters: Estimate) -> float:
        return sum(self._by_shard(score_of, parameters), self._log_prior(parameters))

    def _updated(self, old: Estimate, counts: Counts, stride: float) -> Estimate:
        restraint = self._restraint if stride == 1 else self._restraint._replace(stride=stride)
        family = old.family
        if self._learns_emissions:
            family = family.estimated(counts.emitted, restraint)
        return Estimate(old.moves.updated(counts.start, counts.flows, restraint), family)

    def step(self, parameters: Estimate) -> tuple[float, Estimate]:
        counts = parameters.counts or total_of(self._by_shard(counts_in, parameters))
        objective = counts.log_likelihood + self._log_prior(parameters)
        if self.may_fall or not (parameters.moves.is_numerical or parameters.family.is_numerical):
            return objective, self._updated(parameters, counts, 1.0)
        # The next E step is done early, to shorten a numerical step until it does not fall.
        least = objective - _ROUNDING * abs(objective)
        for stride in _STRIDES:
            following = self._updated(parameters, counts, stride)
            try:
                ahead = total_of(self._by_shard(counts_in, following))
            except MmmError:  # the step made the data impossible
                continue
            if ahead.log_likelihood + self._log_prior(following) >= least:
                return objective, following._replace(counts=ahead)
        return objective, self._updated(parameters, counts, 0.0)

    def is_degenerate(self, parameters: Estimate) -> bool:
        return parameters.family.collapsed is not None
