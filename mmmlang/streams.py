"""The command's standard streams: UTF-8 when redirected, and a clear error when they are full."""

import contextlib
import io
import os
import sys
from typing import Any, TextIO

from mmmlang.errors import MmmError


def leave_ascii_locale() -> None:
    """Starts again in UTF-8 mode, where Python could not read other arguments or file names."""
    if sys.getfilesystemencoding() == "ascii" and "utf8" not in sys._xoptions:  # noqa: SLF001
        command = [sys.executable, "-X", "utf8", *sys.orig_argv[1:]]
        os.execve(sys.executable, command, os.environ | {"PYTHONUTF8": "1"})  # for workers too


def prepare() -> None:
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO())  # None, if it was closed
    sys.stdout = _prepared(sys.stdout, _Output)
    sys.stderr = _prepared(sys.stderr, _Messages)


def flush_or_discard() -> None:
    """Leaves nothing for Python's own flush at exit to complain of."""
    try:
        sys.stdout.flush()
    except (MmmError, OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _prepared(stream: TextIO | None, file_kind: type[io.FileIO]) -> TextIO:
    if stream is None:
        return io.StringIO()
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    if stream.isatty() or stream not in (sys.__stdout__, sys.__stderr__):
        stream.reconfigure(errors="backslashreplace")
        return stream
    stream.flush()
    return io.TextIOWrapper(
        io.BufferedWriter(file_kind(stream.fileno(), "w", closefd=False)),
        encoding="utf-8",
        errors="backslashreplace",
        line_buffering=stream.line_buffering or stream.write_through,
    )


class _Output(io.FileIO):
    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:  # the reader has had enough, which is no fault
            raise
        except OSError as error:
            raise MmmError(f"cannot write the output: {error.strerror}") from None


class _Messages(io.FileIO):
    def write(self, data: Any, /) -> int:
        with contextlib.suppress(OSError):  # there is nowhere left to say so
            return super().write(data)
        return len(data)
