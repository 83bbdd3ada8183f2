"""The one entry for running work side by side. What the work is like decides where it runs."""

import enum
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from mmmlang.runtime.execution import threads, workers
from mmmlang.runtime.execution.threads import WORTH_SHARING
from mmmlang.runtime.execution.workers import is_in_job, keeper, stop_if_recalled

__all__ = ["WORTH_SHARING", "Work", "is_in_job", "keeper", "side_by_side", "stop_if_recalled"]

Result = TypeVar("Result")


class Work(enum.Enum):
    IN_PLACE = enum.auto()  # kernels on this process's own arrays, which only its threads can run
    COLUMNS = enum.auto()  # the same with numpy's and Arrow's own loops, which leave BLAS idle
    PORTABLE = enum.auto()  # kernels with their data, for any worker or cluster that joblib has
    PYTHON = enum.auto()  # holds the interpreter's lock, and so needs other processes


def side_by_side(
    kind: Work,
    work: Callable[..., Result],
    jobs: Sequence[Any],
    seconds: float = 0.0,
    shared: Iterable[Any] = (),
) -> Iterable[Result]:
    """`work(job)` for each job, in order. Work in place is done before this returns.

    `seconds` is a guess at the total, from the size of the data; Python work is timed instead.
    Portable work may have `shared`, an item from `keeper` for each job: it is `work(item, job)`.
    """
    if kind in (Work.IN_PLACE, Work.COLUMNS):
        return threads.in_parallel(work, jobs, seconds, uses_blas=kind is Work.IN_PLACE)
    if kind is Work.PYTHON:
        return workers.run_python(work, jobs)
    return workers.run_portable(work, jobs, seconds, shared)
