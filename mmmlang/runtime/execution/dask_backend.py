"""A joblib backend on the Dask client of joblib's own, which has three ways to lose a fit.

That one scatters large arguments, which then die with their worker. It waits for ever on a job
that Dask has given up on. And with one worker it runs jobs here, where their data is not.
"""

import asyncio
import contextlib
import warnings
import weakref
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import CancelledError, Future, wait
from functools import partial
from typing import Any

import cloudpickle
from distributed import KilledWorker
from joblib import ParallelBackendBase

from mmmlang import __version__
from mmmlang.errors import MmmError
from mmmlang.runtime.execution.interrupts import WAKE_EVERY
from mmmlang.runtime.execution.joblib_internals import only_call_in, unloadable_job

_CUT_OFF = (CancelledError, asyncio.CancelledError, OSError)

_checked_clients: weakref.WeakSet[Any] = weakref.WeakSet()


class DaskBackend(ParallelBackendBase):  # type: ignore[misc]
    supports_retrieve_callback = True

    def __init__(self, client: Any) -> None:
        super().__init__(nesting_level=0)
        self._client = client

    def effective_n_jobs(self, n_jobs: int) -> int:
        return max(2, n_jobs)

    def check_workers(self) -> None:
        """Refuses a cluster with another version of mmmlang, or none. A client is asked once."""

        def version() -> str | None:  # local, so that it travels whole and needs no import
            try:
                import mmmlang
            except ImportError:
                return None
            return mmmlang.__version__

        if self._client in _checked_clients:
            return
        with self._explained():
            asking = partial(self._client.run, version, on_error="ignore")
            versions = _result_of(self._awaited(asking))
        for worker, found in versions.items():
            if found != __version__:
                raise MmmError(f"the worker at {worker} does not have mmmlang {__version__}")
        if versions:
            _checked_clients.add(self._client)

    def held(self, function: Callable[..., Any], argument: Any) -> Any:
        """A result that stays on a worker. If that dies, the scheduler makes it again."""
        with self._explained():
            job = self._start(partial(function, argument))
            if error := _result_of(self._awaited(job.exception)):
                raise error
        return job

    def submit(self, func: Any, callback: Callable[[Any], None]) -> Future[Any]:
        function, arguments = only_call_in(func)
        with self._explained():
            outcome = self._awaited(self._start(function, *arguments).result)
        outcome.add_done_callback(callback)
        return outcome

    def retrieve_result_callback(self, out: Future[Any]) -> list[Any]:
        with self._explained():
            return [out.result()]

    def _start(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Dask never answers for a job that it cannot unpack, so the job unpacks itself."""

        def unpack_and_run(packed: bytes, *shared: Any) -> Any:  # local, as `version` is
            from cloudpickle import loads

            return loads(packed)(*shared)

        packed = cloudpickle.dumps(function)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of a large task
            return self._client.submit(unpack_and_run, packed, *arguments, pure=False)

    def _awaited(self, call: Callable[[], Awaitable[Any]]) -> Future[Any]:
        """A task of the client's loop ends with it. Dask's blocking calls may wait for ever."""

        async def outcome() -> Any:
            return await call()

        future = asyncio.run_coroutine_threadsafe(outcome(), self._client.loop.asyncio_loop)
        if self._client.status != "running":  # the loop may have stopped before it saw the task
            raise CancelledError
        return future

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker:
            hint = "it may need more memory than a worker has"
            raise MmmError("a job ended every worker that took it", hint=hint) from None
        except ImportError as error:
            raise unloadable_job(str(error)) from None
        except (Exception, asyncio.CancelledError) as error:
            # What a closing client raises depends on how far it has got.
            if self._client.status == "running" and not isinstance(error, _CUT_OFF):
                raise
            raise MmmError("the connection to the cluster was lost") from None


def _result_of(future: Future[Any]) -> Any:
    while not future.done():
        wait([future], timeout=WAKE_EVERY)
    return future.result()
