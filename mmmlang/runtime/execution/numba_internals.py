"""All that we use of numba's private parts. pyproject.toml allows only releases that have them."""

import contextlib
import io
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, event
from numba.core import cgutils as cgutils

from mmmlang.runtime.execution import interrupts

_CHECKSUM_BYTES = 4


def dispatcher_for(function: Any, *, counts_references: bool, **options: Any) -> Any:
    """`numba.njit`, with a cache that can fail and a compiler that can be interrupted."""
    dispatcher = numba.njit(_nrt=counts_references, **options)(function)
    with contextlib.suppress(RuntimeError, OSError):  # no folder is writable
        dispatcher._cache = _Cache(function)
    dispatcher._compile_for_args = interrupts.sheltered()(dispatcher._compile_for_args)
    return dispatcher


def value_of(structure: Any) -> Any:
    """The LLVM value of an array that is being built."""
    return structure._getvalue()


class _BetweenPasses(event.Listener):  # type: ignore[misc]
    """A pass of the compiler may fail, so numba is ready for an exception as one starts."""

    def on_start(self, _: Any) -> None:
        interrupts.safe_point()

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:run_pass", _BetweenPasses())


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """What cannot be loaded is compiled and saved again. What cannot be saved is still used."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def _load_overload(self, signature: Any, context: Any) -> Any:
        with contextlib.suppress(Exception):  # unpickling can raise anything
            return super()._load_overload(signature, context)
        return None

    def _save_overload(self, signature: Any, result: Any) -> None:
        with contextlib.suppress(OSError):
            super()._save_overload(signature, result)


class _CheckedFiles(caching.IndexDataCacheFile):  # type: ignore[misc]
    """Each file ends in a checksum, since damaged machine code would load, and then crash."""

    def save(self, key: Any, code: Any) -> None:
        # numba writes the index first, so after a failed write it may name another entry's file.
        super().save(key, (numba.__version__, key, code))

    def load(self, key: Any) -> Any:
        entry = super().load(key)
        return entry[2] if entry and entry[:2] == (numba.__version__, key) else None

    def _load_index(self) -> Any:
        if _is_whole(self._index_path):
            with contextlib.suppress(Exception):  # it may name a class that has since moved
                return super()._load_index()
        return {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if _is_whole(self._data_path(name)) else None

    @contextlib.contextmanager
    def _open_for_write(self, path: str) -> Iterator[io.BytesIO]:
        yield (content := io.BytesIO())
        with super()._open_for_write(path) as file:
            file.write(content.getvalue() + _checksum(content.getvalue()))


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES)


def _is_whole(path: str) -> bool:
    try:
        stored = Path(path).read_bytes()
    except OSError:
        return False
    return stored[-_CHECKSUM_BYTES:] == _checksum(stored[:-_CHECKSUM_BYTES])
