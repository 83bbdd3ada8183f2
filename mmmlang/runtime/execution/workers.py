"""Spreads large jobs through joblib: over this machine's threads, or wherever its context says.

What makes a job, and whether it is large, depends on the data alone. A large job runs compiled and
on one thread wherever it lands, so a result does not depend on the workers, even in its last digit.
"""

import contextlib
import functools
import math
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

from mmmlang.errors import MmmError
from mmmlang.runtime.execution import jit
from mmmlang.runtime.execution.joblib_internals import Context, active_context, unloadable_job

Result = TypeVar("Result")

WORTH_SPREADING = 0.3  # seconds; joblib looks for results every 10 ms, and takes 0.1 s to import


class _Recall:
    """Tells the jobs on this machine that nobody waits for them any more."""

    is_recalled = False


_current_job: ContextVar[_Recall | None] = ContextVar("current_job", default=None)


def is_in_job() -> bool:
    return _current_job.get() is not None


def stop_if_recalled() -> None:
    """Ctrl-C reaches only the main thread, so a long job has to ask."""
    if (job := _current_job.get()) is not None and job.is_recalled:
        raise KeyboardInterrupt


def wanted_workers() -> int | None:
    """The `n_jobs` of joblib's context. Nobody can have set it before joblib is imported."""
    if "joblib" not in sys.modules:
        return None
    import joblib

    wanted = active_context().n_jobs
    return wanted and (wanted if wanted > 0 else max(1, joblib.cpu_count() + 1 + wanted))


def remote_backend() -> Context | None:
    """joblib's context, if its jobs leave this process."""
    if "joblib" not in sys.modules or is_in_job():
        return None
    context = active_context(prefer="threads")
    return None if context.shares_memory else context


@dataclass(repr=False)
class Kept:
    """A value that many jobs use. Dask would look inside a bare tuple or list, and rebuild it."""

    value: Any


def cluster() -> Any:
    """The backend for the Dask cluster that joblib's context names, if it names one."""
    if (context := remote_backend()) is None or context.dask_client is None:
        return None
    from mmmlang.runtime.execution.dask_backend import DaskBackend

    backend = DaskBackend(context.dask_client)
    backend.check_workers()
    return backend


def kept(value: Any) -> Any:
    """Stands for `value` in the jobs of `run_portable`. On a cluster, it is sent only now."""
    return backend.held(Kept, Kept(value)) if (backend := cluster()) else Kept(value)


@dataclass(eq=False, repr=False)  # Dask names a job by its repr, which would print all its data
class _Call:
    work: Callable[..., Any]
    given: Any
    recall: _Recall

    def __call__(self, *shared: Kept) -> Any:
        token = _current_job.set(self.recall)
        try:
            with JOB_SETTINGS.held(), jit.expecting(math.inf):
                return self.work(*map(_opened, shared), self.given)
        finally:
            _current_job.reset(token)


def _opened(value: Any) -> Any:
    return _opened(value.value) if isinstance(value, Kept) else value


class _JobSettings:
    """One BLAS thread, and the warning filters that jobs change.

    Both belong to the whole process, so the last job to finish puts them back.
    """

    def __init__(self) -> None:
        self._lock, self._jobs, self._undo = threading.Lock(), 0, contextlib.ExitStack()

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            self._jobs += 1
            if self._jobs == 1:
                self._undo.enter_context(_blas_libraries().limit(limits=1, user_api="blas"))
                quiet = warnings.catch_warnings(action="ignore", category=UserWarning)
                self._undo.enter_context(quiet)
        try:
            yield
        finally:
            with self._lock:
                self._jobs -= 1
                if self._jobs == 0:
                    self._undo.close()


@functools.cache
def _blas_libraries() -> Any:
    import scipy.linalg.cython_blas  # noqa: F401 (SciPy has its own copy, which must be loaded)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


JOB_SETTINGS = _JobSettings()


def is_worth_spreading(jobs: int, seconds: float) -> bool:
    return jobs > 1 and seconds > WORTH_SPREADING and not is_in_job()


def keeper(jobs: int, seconds: float) -> Callable[[Any], Any]:
    """`kept`, unless that much work would stay here anyway."""
    return kept if is_worth_spreading(jobs, seconds) else Kept


def run_portable(
    work: Callable[..., Result], jobs: Sequence[Any], seconds: float, shared: Iterable[Any] = ()
) -> Iterator[Result]:
    """`work(job)` for each job, in order. `seconds` is a guess at the total, from the data's size.

    With `shared`, which has something `kept` for each job, it is `work(that, job)`.
    """
    arguments = [(each,) for each in shared] or [()] * len(jobs)
    if is_worth_spreading(len(jobs), seconds):
        yield from _through_joblib(work, jobs, arguments, prefer="threads")
        return
    for job, own in zip(jobs, arguments, strict=True):
        stop_if_recalled()
        yield work(*map(_opened, own), job)


def run_python(work: Callable[[Any], Result], jobs: Sequence[Any]) -> Iterator[Result]:
    """`run_portable` for work that threads cannot share, and that uses no kernel.

    Processes take a second to start, so the jobs run here until the rest is seen to be worth it.
    """
    began = time.perf_counter()
    for done, job in enumerate(jobs):
        left = len(jobs) - done
        # The first job pays for imports, and so says little about the others.
        pace = (time.perf_counter() - began) / (done - 1) if done > 1 else 0.0
        if is_worth_spreading(left, pace * left / 10):
            # A child of `multiprocessing` cannot end until its idle workers have.
            options = {"max_nbytes": None, "initializer": _ignore_ctrl_c, "idle_worker_timeout": 3}
            yield from _through_joblib(work, jobs[done:], [()] * left, **options)
            return
        began = began if done != 1 else time.perf_counter()
        yield work(job)


def _ignore_ctrl_c() -> None:
    """A terminal sends it to every process, and each would print a traceback."""
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _through_joblib(
    work: Callable[..., Result], jobs: Sequence[Any], shared: Sequence[Any], **options: Any
) -> Iterator[Result]:
    from concurrent.futures import BrokenExecutor

    import joblib

    if backend := cluster():
        options = {"backend": backend, "pre_dispatch": "all"}
    elif active_context().uses_threads:
        options = {}
    parallel = joblib.Parallel(
        wanted_workers() or -1, return_as="generator", batch_size=1, **options
    )
    recall, pairs = _Recall(), zip(jobs, shared, strict=True)
    results = parallel((_Call(work, job, recall), own, {}) for job, own in pairs)
    try:
        for result in results:  # noqa: UP028 (`yield from` would close them itself)
            yield result
    except BrokenExecutor as error:
        if error.__cause__ is not None:  # a worker's traceback, whose last line says why
            reason = str(error.__cause__).strip('"\n').splitlines()[-1]
            raise unloadable_job(reason) from None
        hint = "it may have run out of memory; --jobs 1 uses less"
        raise MmmError("a worker process ended in the middle of a job", hint=hint) from None
    finally:
        recall.is_recalled = True
        with warnings.catch_warnings(action="ignore"):  # of results that went unused
            results.close()
