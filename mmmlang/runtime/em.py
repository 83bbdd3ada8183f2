"""The one EM loop: restarts, stopping, history and progress."""

import functools
import math
import operator
from collections.abc import Callable, Iterable
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from mmmlang.ir.arrays import Floats
from mmmlang.runtime.execution.side_by_side import (
    Work,
    keeper,
    side_by_side,
    stop_if_recalled,
)

Parameters = TypeVar("Parameters")
Sums = TypeVar("Sums", bound=tuple[Any, ...])

_FIRST_ROUND = 15  # iterations that every start gets, before the worse half is dropped
_FIRST_ROUND_NEARBY = 3  # a start near a maximum shows its worth sooner
_SHORTEST_STEP = 5e-4  # seconds; a shorter one is mostly Python, which threads cannot share
_USUAL_STEPS = 60  # that a start lasts
_SAME_HEIGHT = 0.1  # nats within which two starts have found the same maximum
_CONVINCING = 0.6  # the share of the starts that must agree, for the search to end at once
_MOST_WAVES = 8


class Problem(Generic[Parameters]):
    """The objective is the log-likelihood, plus the log prior when there is smoothing."""

    seconds = 0.0  # that a step takes, if it does not spread its own work
    may_fall = False  # whether a step can lower the objective on its way to rest

    def step(self, parameters: Parameters) -> tuple[float, Parameters]:
        """The objective at `parameters`, and the parameters after one iteration."""
        raise NotImplementedError

    def objective(self, parameters: Parameters) -> float:
        return self.step(parameters)[0]

    def is_degenerate(self, parameters: Parameters) -> bool:
        """Whether the objective is high for a bad reason, so that any other start is better."""
        return False


def total_of(parts: Iterable[Sums]) -> Sums:
    """Adds up named tuples of expected counts, field by field."""
    return functools.reduce(lambda sums, more: type(sums)(*map(operator.add, sums, more)), parts)


class Stopping(NamedTuple):
    iterations: int
    tolerance: float


class Reporter:
    """Is told the objective after each iteration. A copy in another process tells nobody."""

    def __init__(self, tell: Callable[[float], None] = lambda objective: None) -> None:
        self.tell = tell

    def __reduce__(self) -> tuple[Any, ...]:
        return Reporter, ()


class Climb(Generic[Parameters]):
    def __init__(self, start: Parameters) -> None:
        self.parameters = start
        self.converged = False
        self.objectives: list[float] = []
        self.following = start
        self.starts = self.agreed = 1  # how many were tried, and how many got as high as this

    @property
    def history(self) -> Floats:
        """The objective after each iteration."""
        return np.array(self.objectives[1:])


def _is_at_rest(latest: list[float], tolerance: float, problem: Problem[Any]) -> bool:
    if not problem.may_fall:
        return latest[-1] - latest[-2] < tolerance
    # One small change may be only the turn from rising to falling.
    return len(latest) > 2 and bool(np.abs(np.diff(latest)).max() < tolerance)


def _advanced(
    until: int,
    stopping: Stopping,
    reporter: Reporter,
    problem: Problem[Parameters],
    climb: Climb[Parameters],
) -> Climb[Parameters]:
    (cap, tolerance), objectives = stopping, climb.objectives
    while len(objectives) <= min(until, cap) and not climb.converged:
        stop_if_recalled()
        climb.parameters = climb.following
        if len(objectives) == cap > 0:
            objectives.append(problem.objective(climb.parameters))
        else:
            objective, climb.following = problem.step(climb.parameters)
            if objectives and tolerance > 0:
                climb.converged = _is_at_rest([*objectives[-2:], objective], tolerance, problem)
            objectives.append(objective)
        reporter.tell(objectives[-1])
    return climb


class _Race(Generic[Parameters]):
    """Starts climb in rounds of doubling length, and the worse half waits after each."""

    def __init__(
        self, problem: Problem[Parameters], stopping: Stopping, reporter: Reporter
    ) -> None:
        self._problem, self._stopping, self._reporter = problem, stopping, reporter
        self.entered: list[Climb[Parameters]] = []

    def is_sound(self, climb: Climb[Parameters]) -> bool:
        return not self._problem.is_degenerate(climb.parameters)

    def merit(self, climb: Climb[Parameters]) -> tuple[bool, float]:
        """Rounded, so that the last digits, which compiling can change, do not pick the winner."""
        return self.is_sound(climb), round(climb.objectives[-1], 9)

    def advanced(self, climb: Climb[Parameters], until: int) -> Climb[Parameters]:
        return _advanced(until, self._stopping, self._reporter, self._problem, climb)

    def ranked(
        self, starts: Iterable[Parameters], until: int, keep: int
    ) -> list[Climb[Parameters]]:
        """Best first. The first round ends at `until`, and one in `keep` goes on from each."""
        problem, climbs = self._problem, list(map(Climb, starts))
        steps = len(climbs) * min(self._stopping.iterations, _USUAL_STEPS)
        seconds = steps * problem.seconds * (problem.seconds > _SHORTEST_STEP)
        shared = keeper(len(climbs), seconds)(problem)
        running = len(climbs)
        while running > 1:
            work = functools.partial(_advanced, until, self._stopping, self._reporter)
            for at, climb in enumerate(
                side_by_side(Work.PORTABLE, work, climbs[:running], seconds, [shared] * running)
            ):
                if climb is not climbs[at]:  # it ran elsewhere, unheard
                    self._reporter.tell(climb.objectives[-1])
                climbs[at] = climb
            climbs[:running] = sorted(climbs[:running], key=self.merit, reverse=True)
            running, until = math.ceil(running / keep), until * 2
        return climbs

    def winner(self, starts: Iterable[Parameters]) -> Climb[Parameters]:
        """The leader, taken to the end. If it turns out degenerate, the next has its turn."""
        climbs = self.ranked(starts, _FIRST_ROUND, keep=2)
        self.entered += climbs
        ended = (self.advanced(climb, self._stopping.iterations) for climb in climbs)
        return next(filter(self.is_sound, ended), climbs[0])

    def improved(self, best: Climb[Parameters], starts: Iterable[Parameters]) -> Climb[Parameters]:
        """A shorter race, whose leader goes on only if it has passed `best`."""
        if not self.is_sound(best):
            return max(best, self.winner(starts), key=self.is_sound)
        leader = self.advanced(self.ranked(starts, _FIRST_ROUND_NEARBY, keep=3)[0], _USUAL_STEPS)
        if self.merit(leader) <= (True, best.objectives[-1] + _SAME_HEIGHT / 10):
            return best
        self.entered.append(leader)
        return max(best, self.advanced(leader, self._stopping.iterations), key=self.merit)

    def agreeing(self, best: Climb[Parameters]) -> int:
        height = best.objectives[-1]
        return sum(c is best or abs(c.objectives[-1] - height) < _SAME_HEIGHT for c in self.entered)


def rough_climbs(
    problem: Problem[Parameters], starts: Iterable[Parameters], stopping: Stopping
) -> list[Climb[Parameters]]:
    """A short race, unreported, whose ends are starts for another. Best first."""
    return _Race(problem, stopping, Reporter()).ranked(starts, _FIRST_ROUND // 2, keep=2)


def best_climb(
    problem: Problem[Parameters],
    starts: Iterable[Parameters],
    stopping: Stopping,
    reporter: Reporter,
    nearby: Callable[[Parameters], Iterable[Parameters]] | None = None,
) -> Climb[Parameters]:
    """Races the starts. Unless they agree, waves of starts `nearby` the best try to pass it."""
    race = _Race(problem, stopping, reporter)
    best = race.winner(starts)
    if nearby and (
        race.agreeing(best) < _CONVINCING * len(race.entered) or not race.is_sound(best)
    ):
        failures = 0
        for _ in range(_MOST_WAVES):
            before, best = best, race.improved(best, nearby(best.parameters))
            failures = failures + 1 if best is before else 0
            # The fewer starts have found this maximum, the likelier it is that a higher one exists.
            if failures >= (1 if race.agreeing(best) > 2 else 2):
                break
    best.starts, best.agreed = len(race.entered), race.agreeing(best)
    return best
