"""Ctrl-C around code that it would break.

numba does not survive being stopped just anywhere: the signal is lost in a callback, or leaves a
module half imported. And a process that ends while a thread is in LLVM may crash.
"""

import atexit
import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from functools import partial

WAKE_EVERY = 0.1  # seconds; on Windows, a wait without a timeout does not see Ctrl-C

_one_thread = threading.RLock()
_is_exiting = threading.Event()


class _Section(threading.local):
    def __init__(self) -> None:
        self.is_open = False
        self.put_off: list[Callable[[], object]] = []


_section = _Section()


@contextlib.contextmanager
def sheltered() -> Iterator[None]:
    """Runs in one thread at a time. Ctrl-C and exit wait for its end, or for a `safe_point`."""
    if _section.is_open:
        yield
        return
    with _ctrl_c_put_off():
        _section.is_open = True
        try:
            while not _one_thread.acquire(timeout=WAKE_EVERY):
                safe_point()
            try:
                safe_point()
                yield
            finally:
                _one_thread.release()
        finally:
            _section.is_open = False


def safe_point() -> None:
    """Sheltered code may be stopped here."""
    if not _section.is_open:
        return
    if _is_exiting.is_set() and not _in_main_thread():
        raise SystemExit  # which ends a thread without a word
    _deliver_ctrl_c()


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


@contextlib.contextmanager
def _ctrl_c_put_off() -> Iterator[None]:
    handler = signal.getsignal(signal.SIGINT)
    if not (_in_main_thread() and callable(handler)):
        yield
        return
    signal.signal(signal.SIGINT, lambda *given: _section.put_off.append(partial(handler, *given)))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        _deliver_ctrl_c()


def _deliver_ctrl_c() -> None:
    if _section.put_off:
        handle = _section.put_off.pop()
        _section.put_off.clear()
        handle()


@atexit.register
def _wait_for_sheltered_code() -> None:
    _is_exiting.set()
    with contextlib.suppress(KeyboardInterrupt), _ctrl_c_put_off(), _one_thread:
        pass
