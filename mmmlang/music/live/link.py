"""The script's end of the sequencer's process, and the real clock."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, Protocol

from mmmlang.errors import MmmError


class Link(Protocol):
    def now(self) -> float: ...
    def sleep(self, seconds: float) -> None: ...
    def send(self, *order: Any) -> None: ...
    def close(self) -> None:
        """Releases every note. The next order starts afresh."""


class ProcessLink:
    now = staticmethod(time.monotonic)  # the same in every process
    sleep = staticmethod(time.sleep)

    def __init__(self) -> None:
        self._process: Any = None

    def send(self, *order: Any) -> None:
        self._process = self._process or _started()
        try:
            print(json.dumps(order), file=self._process.stdin, flush=True)
            fault = json.loads(self._process.stdout.readline()) if order[0] == "open" else None
        except (OSError, ValueError):
            self.close()
            raise MmmError("the process that sends the notes has ended") from None
        if fault:
            raise MmmError(fault[0], hint=fault[1])

    def close(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            with contextlib.suppress(OSError):
                process.stdin.close()
            process.wait()
            process.stdout.close()


def _started() -> subprocess.Popen[str]:
    home = str(Path(__file__).parents[3])
    paths = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), home]))
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "mmmlang.music.live.sequencer"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # MIDI drivers complain there of every system that is absent
        text=True,
        env=os.environ | {"PYTHONPATH": paths},
        start_new_session=True,  # Ctrl-C is for the script, which decides what stops
    )
