"""Runs a kernel as plain Python while the work is small, and compiled by numba once it is not.

A kernel is a function over arrays and numbers. The runtime functions that it calls by name are
compiled with it.
"""

import contextlib
import sys
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar

from mmmlang.runtime.execution import interrupts, vectors

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

# Seconds of plain Python that kernels may use up before numba is started, which takes about that
# long; and after that, that each may use, since loading one more takes far less.
PATIENCE = 0.6
PATIENCE_ONCE_STARTED = 0.05
_SECONDS_PER_OPERATION = 2e-7

_repeats: ContextVar[float] = ContextVar("repeats", default=1)
_spent: Counter[object] = Counter()  # operations, by kernel
_compiled: dict[object, Any] = {}


def fast(kernel: Kernel, operations: float) -> Kernel:
    """The kernel in the form that best suits a job of roughly this many array reads and writes."""
    spent, patience = (
        (_spent[kernel], PATIENCE_ONCE_STARTED) if _compiled else (_spent.total(), PATIENCE)
    )
    _spent[kernel] += int(operations)
    if (spent + (operations + 1) * _repeats.get()) * _SECONDS_PER_OPERATION >= patience:
        return compiled(kernel)
    return kernel


def is_started() -> bool:
    return bool(_compiled)


@contextlib.contextmanager
def expecting(repeats: float) -> Iterator[None]:
    """Says that each call will be made about this often. With infinity, every one is compiled."""
    token = _repeats.set(max(repeats, _repeats.get()))
    try:
        yield
    finally:
        _repeats.reset(token)


def inlined(helper: Kernel) -> Kernel:
    """Marks a lean helper whose call would cost more than its body."""
    helper.is_inlined = True  # type: ignore[attr-defined]
    return lean(helper)


def lean(kernel: Kernel) -> Kernel:
    """Marks a kernel that makes no array, so that numba need not count references to any.

    Counting them costs several times the work itself, where a helper takes a tuple of arrays.
    """
    kernel.is_lean = True  # type: ignore[attr-defined]
    return kernel


def compiled(kernel: Kernel) -> Kernel:
    if kernel not in _compiled:
        with interrupts.sheltered():
            _compiled[kernel] = _compiled.get(kernel) or _compile(kernel)
    return _compiled[kernel]  # type: ignore[no-any-return]


def _compile(kernel: Any) -> Any:
    import numba

    from mmmlang.runtime.execution.numba_internals import dispatcher_for

    if numba.config.DISABLE_JIT:
        return kernel
    if kernel.__module__ == vectors.__name__:
        from mmmlang.runtime.execution.vector_registers import REGISTER_FORMS

        if kernel in REGISTER_FORMS:
            return REGISTER_FORMS[kernel]
    scope = kernel.__globals__ | {
        name: compiled(helper) for name, helper in _helpers(kernel).items()
    }
    twin = FunctionType(kernel.__code__, scope, kernel.__name__, kernel.__defaults__)
    # numba checks only the kernel's own file for changes, so its cache is named for all of them.
    sources = b"".join(Path(file).read_bytes() for file in sorted(_files(kernel)))
    twin.__qualname__ = f"{kernel.__name__}_{zlib.crc32(sources):08x}"
    return dispatcher_for(
        twin,
        counts_references=not getattr(kernel, "is_lean", False),
        nogil=True,
        error_model="numpy",
        fastmath={"reassoc", "contract"},
        forceinline=getattr(kernel, "is_inlined", False),
    )


def _helpers(kernel: Any) -> dict[str, Any]:
    used = {name: kernel.__globals__.get(name) for name in kernel.__code__.co_names}
    return {name: value for name, value in used.items() if isinstance(value, FunctionType)}


def _files(kernel: Any) -> set[str]:
    own = {
        __file__,
        str(Path(__file__).with_name("numba_internals.py")),
        str(Path(__file__).with_name("vector_registers.py")),
        sys.modules[kernel.__module__].__file__ or "",
    }
    return own.union(*map(_files, _helpers(kernel).values()))
