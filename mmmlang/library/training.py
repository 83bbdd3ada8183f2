"""Runs EM with the user's options, and shows its progress."""

import contextlib
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from mmmlang.errors import MmmError
from mmmlang.ir.arrays import read_only
from mmmlang.library.requests import FitOptions, Training
from mmmlang.runtime.em import Problem, Reporter, Stopping, best_climb
from mmmlang.runtime.jit import expecting
from mmmlang.runtime.workers import is_in_job

Parameters = TypeVar("Parameters")

ITERATIONS = 1000
_FEW_ITERATIONS = 20


@contextlib.contextmanager
def progress(title: str, total: int | None = None) -> Iterator[Callable[[str], None]]:
    """Gives a function to call after each unit of work. On a terminal, a slow job gets a bar."""
    if is_in_job() or sys.stderr is None or not sys.stderr.isatty():
        yield lambda note: None
        return
    from tqdm import tqdm

    with tqdm(desc=title, total=total, delay=1, leave=False, dynamic_ncols=True) as bar:

        def advance(note: str) -> None:
            bar.set_postfix_str(note, refresh=False)
            if total and bar.total and bar.n >= bar.total:
                bar.total += total  # several starts can outlast one start's iterations
            bar.update()

        yield advance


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
