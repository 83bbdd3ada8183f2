"""Shares one call's batches among threads, in microseconds where joblib would take milliseconds.

The batches are fixed beforehand, so results do not depend on the number of threads.
"""

import contextlib
import math
import os
import queue
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from mmmlang.runtime.execution import jit
from mmmlang.runtime.execution.interrupts import WAKE_EVERY
from mmmlang.runtime.execution.workers import JOB_SETTINGS, is_in_job, wanted_workers

Job = TypeVar("Job")
Result = TypeVar("Result")

WORTH_SHARING = 1e-4  # seconds; waking a thread takes about a third of this
_WORTH_COMPILING = 3e-4  # plain Python would take about as long as starting numba
_WORTH_LIMITING = 5e-3  # BLAS to one thread, so that its own do not compete with these
_WORTH_INTERRUPTING = 0.2

_inbox: "queue.SimpleQueue[Callable[[], None]]" = queue.SimpleQueue()
_workers: list[threading.Thread] = []


def _cores() -> int:
    if wanted := wanted_workers():
        return wanted
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _serve() -> None:
    while True:
        _inbox.get()()


def _next_in(results: "queue.SimpleQueue[Result]") -> Result:
    while True:
        try:
            return results.get(timeout=WAKE_EVERY)
        except queue.Empty:
            continue


def in_parallel(
    work: Callable[[Job], Result], jobs: Sequence[Job], seconds: float, *, uses_blas: bool = True
) -> list[Result]:
    """`work(job)` for each job, in order. `seconds` is a rough guess at the total.

    A kernel cannot be interrupted, so during a long job the caller only waits, and sees Ctrl-C.
    """
    waits = seconds > _WORTH_INTERRUPTING and threading.current_thread() not in _workers
    least = WORTH_SHARING if jit.is_started() else _WORTH_COMPILING
    shared = waits or (seconds > least and len(jobs) > 1)
    if not shared or is_in_job():
        return [work(job) for job in jobs]
    helpers = min(cores := _cores(), len(jobs)) - (not waits)
    _workers[:] = [worker for worker in _workers if worker.is_alive()]  # none survives a fork
    while len(_workers) < (cores if waits else helpers):  # one job may share out its own work
        _workers.append(threading.Thread(target=_serve, daemon=True))
        _workers[-1].start()

    # A thread may wake after the end. Emptying this list then frees what the jobs hold.
    todo = [(index, partial(work, job)) for index, job in enumerate(jobs)][::-1]
    done: queue.SimpleQueue[tuple[int, Any, Exception | None]] = queue.SimpleQueue()

    def drain() -> None:
        while True:
            try:
                index, call = todo.pop()
            except IndexError:
                return
            try:
                # Left to itself, a job's form would depend on its thread, and on which came first.
                with jit.expecting(math.inf):
                    done.put((index, call(), None))
            except Exception as error:
                done.put((index, None, error))

    is_large = uses_blas and len(jobs) > 1 and seconds > _WORTH_LIMITING
    try:
        with JOB_SETTINGS.held() if is_large else contextlib.nullcontext():
            for _ in range(helpers):
                _inbox.put(drain)
            if not waits:
                drain()
            outcomes = sorted((_next_in(done) for _ in jobs), key=lambda outcome: outcome[0])
    finally:
        todo.clear()
    for _, _, error in outcomes:
        if error is not None:
            raise error
    return [result for _, result, _ in outcomes]
