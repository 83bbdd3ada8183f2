"""The one door to the file system: clear errors, and files written whole or not at all."""

import contextlib
import fnmatch
import io
import os
import stat
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

from mmmlang import limits
from mmmlang.errors import MmmError, Source, did_you_mean
from mmmlang.formats.encodings import FOR_SCRIPTS, composed, decoded, encoded

_PIECE = 1 << 20

files_allowed: ContextVar[bool] = ContextVar("files_allowed", default=True)


def require_files(path: Path) -> None:
    if not files_allowed.get():
        raise MmmError(f"cannot use {str(path)!r}: this script runs without access to files")
    try:
        is_possible = b"\0" not in os.fsencode(path)
    except UnicodeError:
        is_possible = False
    if not is_possible:
        raise MmmError(f"no file can have the name {str(path)!r}")


@contextlib.contextmanager
def reading(path: Path) -> Iterator[BinaryIO]:
    require_files(path)
    try:
        with path.open("rb") as file:
            yield file
    except FileNotFoundError:
        beside = [str(other) for other in path.parent.glob("*")]
        hint = did_you_mean(str(path), beside)
        raise MmmError(f"there is no file {str(path)!r}", hint=hint) from None
    except OSError as error:
        raise MmmError(f"cannot read {str(path)!r}: {error.strerror or error}") from None


def files_in(folder: Path, pattern: str) -> list[Path]:
    """In order, at any depth, without hidden ones. A folder that cannot be listed is an error."""
    require_files(folder)

    def refuse(error: OSError) -> None:
        raise MmmError(f"cannot read the folder {error.filename!r}: {error.strerror}")

    found = []
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [
            name for name in folders if not name.startswith(".") and not _leads_up(parent, name)
        ]
        shown = (name for name in names if not name.startswith("."))
        found += [Path(parent, n) for n in shown if fnmatch.fnmatch(n.lower(), pattern.lower())]
    return sorted(found)


def _leads_up(parent: str, name: str) -> bool:
    return Path(os.path.realpath(parent)).is_relative_to(os.path.realpath(Path(parent, name)))


def read_bytes(path: Path, limit: limits.Limit) -> bytes:
    with reading(path) as file:
        limit.check(size := os.fstat(file.fileno()).st_size, f"{path} is too large")
        return _all_of(file, str(path), limit, size)


def _all_of(
    file: BinaryIO | io.BufferedIOBase, name: str, limit: limits.Limit, size: int = 0
) -> bytes:
    """A pipe, a device or a packed file does not state its `size`, so more may follow."""
    first = file.read(size)
    if not (piece := file.read(_PIECE)):
        return first
    whole = io.BytesIO()
    whole.write(first)
    while piece:
        whole.write(piece)
        limit.check(whole.tell(), f"{name} is too large")
        piece = file.read(_PIECE)
    return whole.getvalue()


def is_packed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def format_of(path: Path) -> str:
    """The extension, or the one before .gz."""
    return (Path(path.stem) if is_packed(path) else path).suffix.lower()


def read_data(path: Path) -> bytes:
    """A data file's bytes, unpacked if it ends in .gz."""
    if not is_packed(path):
        return read_bytes(path, limits.DATA)
    import gzip
    import zlib

    with reading(path) as file:
        try:
            return _all_of(gzip.GzipFile(fileobj=file), str(path), limits.DATA)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise MmmError(f"{path} is cut off, damaged or not a gzip file ({error})") from None


def read_text(path: Path, encoding: str | None = None) -> str:
    return composed(decoded(read_data(path), str(path), encoding))


def read_source(path: Path) -> Source:
    return Source(str(path), decoded(read_bytes(path, limits.SOURCE), str(path), hint=FOR_SCRIPTS))


def source_in(pipe: BinaryIO, name: str) -> Source:
    return Source(name, decoded(_all_of(pipe, name, limits.SOURCE), name, hint=FOR_SCRIPTS))


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once all of it has been written."""
    require_files(path)
    target = Path(os.path.realpath(path))  # Path.resolve raises on a loop of links
    draft = target.parent / f".mmm-{os.urandom(6).hex()}.part"
    try:
        if target.exists() and not os.access(target, os.W_OK):
            raise MmmError(f"cannot write {str(path)!r}: it is read-only")
        try:
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        missing = isinstance(error, FileNotFoundError)
        reason = f"there is no folder {str(path.parent)!r}" if missing else error.strerror
        raise MmmError(f"cannot write {str(path)!r}: {reason}") from None


def make_folder(folder: Path) -> None:
    require_files(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise MmmError(f"cannot make the folder {str(folder)!r}: {error.strerror}") from None


def write_data(path: Path, content: bytes) -> None:
    """With any missing folders, and packed if `path` ends in .gz."""
    if is_packed(path):
        import gzip

        content = gzip.compress(content, compresslevel=6, mtime=0)
    make_folder(path.parent)
    with replacing(path) as file:
        file.write(content)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(encoded(text))
