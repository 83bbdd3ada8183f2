"""Runs EM with the user's options, and shows its progress."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from mmmlang.errors import MmmError
from mmmlang.ir.arrays import read_only
from mmmlang.models.requests import FitOptions, Training
from mmmlang.runtime.em import Problem, Reporter, Stopping, best_climb
from mmmlang.runtime.execution.jit import expecting
from mmmlang.values.output.progress import progress

Parameters = TypeVar("Parameters")

ITERATIONS = 1000
_FEW_ITERATIONS = 20


def train(
    problem: Problem[Parameters],
    starts: Iterable[Parameters],
    options: FitOptions,
    steps: int,
    exact: bool = True,
    nearby: Callable[[Parameters], Iterable[Parameters]] | None = None,
) -> tuple[Parameters, Training]:
    iterations = ITERATIONS if options.iterations is None else options.iterations
    tolerance = max(1e-7, 1e-9 * steps) if options.tolerance is None else options.tolerance
    if options.tolerance is None and options.weights is not None:
        tolerance *= min(float(options.weights.max()), 1.0)  # tiny weights make tiny gains
    expected = min(iterations, _FEW_ITERATIONS) if tolerance else iterations
    with progress("fitting", iterations) as advance, expecting(expected):
        reporter = Reporter(lambda objective: advance(f"{objective:.2f}"))
        climb = best_climb(problem, starts, Stopping(iterations, tolerance), reporter, nearby)
    history = read_only(climb.history)
    return climb.parameters, Training(history, climb.converged, exact, climb.starts, climb.agreed)


def added_count(options: FitOptions, noun: str, default: float = 0.0) -> float:
    if isinstance(options.smooth, str):
        raise MmmError(f"{options.smooth} smooths only chains, not {noun}", hint="try smooth=0.01")
    return default if options.smooth is None else options.smooth
