"""What `--jobs` and `--cluster` mean to joblib."""

import contextlib
from collections.abc import Iterator

from mmmlang.errors import MmmError
from mmmlang.limits import Limit

JOBS = Limit(1_024, "jobs at once")
PATIENCE = 10  # seconds, for the scheduler to answer and for a first worker to join


@contextlib.contextmanager
def using_workers(jobs: int | None, address: str | None) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        if jobs is not None or address is not None:
            import joblib

            JOBS.check(jobs or 0)
            if address is not None:
                stack.enter_context(_connection(address))
            backend = {} if address is None else {"backend": "dask"}
            stack.enter_context(joblib.parallel_config(n_jobs=jobs, **backend))
        yield


@contextlib.contextmanager
def _connection(address: str) -> Iterator[None]:
    import logging

    try:
        from distributed import Client

        from mmmlang.runtime.execution.dask_backend import DaskBackend
    except ImportError:
        hint = "install mmmlang with its extra: pip install '.[cluster]'"
        raise MmmError("--cluster needs Dask", hint=hint) from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # it logs tracebacks
    try:
        client = Client(address, timeout=PATIENCE)
    except (OSError, ValueError):
        hint = "give the address that `dask scheduler` prints, such as tcp://10.0.0.5:8786"
        raise MmmError(f"no Dask scheduler answers at {address!r}", hint=hint) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError:
            hint = f"start one with: dask worker {address}"
            raise MmmError(f"the cluster at {address!r} has no workers", hint=hint) from None
        DaskBackend(client).check_workers()
        yield
