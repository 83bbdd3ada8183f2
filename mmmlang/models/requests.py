"""What verbs ask of a model, and what they get back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from mmmlang.ir.arrays import Array, Floats
from mmmlang.ir.chain import Smoothing
from mmmlang.ir.values import Value
from mmmlang.runtime.sequences import Sequences
from mmmlang.values.arguments import refuse_others
from mmmlang.values.results import Result
from mmmlang.values.table import Table


@dataclass(frozen=True, kw_only=True)
class FitOptions:
    """What `fit` may give any model of sequences. A kind that takes more has a subclass."""

    seed: int | None = None
    skip: int = 0
    smooth: Smoothing | None = None
    symbols: Any = None
    weights: Floats | None = None  # by sequence
    # Counting has no use for these, but one call must be able to fit any of a list of models.
    iterations: int | None = None
    tolerance: float | None = None
    restarts: int | None = None


@dataclass(frozen=True, kw_only=True)
class FinalOptions(FitOptions):
    final: Any = None


@dataclass(frozen=True, kw_only=True)
class EndOptions(FinalOptions):
    end: Value | None = None


class SampleOptions(NamedTuple):
    seed: int | None = None
    after: Any = None
    states: bool = False
    inputs: Any = None  # a row for each step, for a model that depends on them

    def allow(self, noun: str, *names: str) -> None:
        refuse_others(self._asdict(), ("seed", "after", *names), noun)


class Scores(NamedTuple):
    log_likelihood: Floats  # by sequence
    count_steps: Callable[[], Array]  # how many each covers, which few callers need


def scores_of(log_likelihood: Floats, data: Sequences, skip: int) -> Scores:
    return Scores(log_likelihood, lambda: data.observed(skip))


@dataclass(frozen=True, repr=False)
class Training(Result):
    history: Floats  # the objective after each iteration
    converged: bool
    exact: bool = True  # false where a best path stood in for the posterior
    starts: int = 1
    agreed: int = 1  # how many of the starts came within 0.1 of the best objective

    def as_table(self) -> Table:
        return Table({"iteration": range(1, len(self.history) + 1), "objective": self.history})

    def to_pandas(self) -> Any:
        return self.as_table().to_pandas().set_index("iteration").objective.rename(None)


@dataclass(frozen=True, repr=False)
class HeldTraining(Training):
    """Of a fit that held some parameters, which then have no error."""

    fixed: tuple[str, ...] = ()


@dataclass(frozen=True, repr=False)
class Arrival(Result):
    probability: float
    steps: float


@dataclass(frozen=True, repr=False)
class TimedArrival(Result):
    probability: float
    time: float
