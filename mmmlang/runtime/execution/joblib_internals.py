"""All that we use of joblib's private parts. pyproject.toml allows only releases that have them."""

from collections.abc import Callable
from typing import Any, NamedTuple

from mmmlang.errors import MmmError


class Context(NamedTuple):
    """What `joblib.parallel_config` has chosen."""

    n_jobs: int | None
    uses_threads: bool
    shares_memory: bool
    dask_client: Any


def active_context(prefer: str | None = None) -> Context:
    from joblib.parallel import get_active_backend

    backend, n_jobs = get_active_backend(prefer=prefer) if prefer else get_active_backend()
    return Context(
        n_jobs,
        getattr(backend, "uses_threads", False),
        getattr(backend, "supports_sharedmem", False),
        getattr(backend, "client", None),
    )


def only_call_in(batch: Any) -> tuple[Callable[..., Any], tuple[Any, ...]]:
    """The function and arguments in a batch of one, as a backend is given it."""
    [(function, arguments, _)] = batch.items
    return function, arguments


def unloadable_job(reason: str) -> MmmError:
    hint = "each worker needs the same modules as this program"
    return MmmError(f"a worker cannot load its job ({reason})", hint=hint)
