"""Sends each note at its time.

It runs in a process of its own, so that nothing a script does can make a note late. It reads
orders as lines of JSON. When they stop, however the script ended, it releases every note.
"""

import contextlib
import heapq
import itertools
import json
import queue
import signal
import sys
import threading
import time
from typing import Any, NamedTuple

from mmmlang.errors import MmmError
from mmmlang.music.live.ports import Port, Sound, open_port
from mmmlang.music.live.timeline import Pace, Timeline

_DIGITS = 7  # of a beat; times that agree this far are one moment


class _Due(NamedTuple):
    beat: float
    is_start: bool  # at one moment, releases go first
    serial: int
    sound: Sound
    end: float


class Sequencer:
    def __init__(self) -> None:
        self.ports: dict[str, Port] = {}
        self._timeline = Timeline([Pace(0, 0, 1)])
        self._due: list[_Due] = []
        self._serials = itertools.count()

    def obey(self, order: str, *arguments: Any) -> None:
        if order == "open":
            if arguments[0] not in self.ports:
                self.ports[arguments[0]] = open_port(arguments[0])
        elif order == "paces":
            self._timeline = Timeline([Pace(*pace) for pace in arguments])
        elif order == "notes":
            for start, end, sound in arguments:
                self._add(start, True, Sound(*sound), end)
        elif order == "cut":
            self._cut(*arguments)

    def _add(self, beat: float, is_start: bool, sound: Sound, end: float) -> None:
        heapq.heappush(
            self._due, _Due(round(beat, _DIGITS), is_start, next(self._serials), sound, end)
        )

    def _cut(self, voice: str, beat: float) -> None:
        """The voice starts no note from `beat` on, and holds none past it."""
        waiting, self._due = sorted(self._due), []
        for due in waiting:
            if due.sound.voice != voice:
                self._add(due.beat, due.is_start, due.sound, due.end)
            elif not due.is_start or due.beat < round(beat, _DIGITS):
                self._add(min(due.beat, beat), due.is_start, due.sound, min(due.end, beat))

    def advance(self, now: float) -> float | None:
        """Sends all that is due, and gives the time of the next."""
        time_of = self._timeline.time_of
        while self._due and time_of(self._due[0].beat) <= now:
            _, is_start, _, sound, end = heapq.heappop(self._due)
            with contextlib.suppress(OSError):  # one port that fails must not silence the others
                if not is_start:
                    self.ports[sound.port].end(sound)
                elif time_of(end) > now:  # after a sleep, missed notes would come all at once
                    self._add(end, False, sound, end)
                    self.ports[sound.port].start(sound, time_of(end) - now)
        return time_of(self._due[0].beat) if self._due else None

    def release(self) -> None:
        self._due = [due for due in self._due if not due.is_start]
        self.advance(float("inf"))


def serve() -> None:
    orders: queue.SimpleQueue[list[Any] | None] = queue.SimpleQueue()

    def listen() -> None:
        with contextlib.suppress(ValueError):  # a script that is killed may leave half a line
            for line in sys.stdin:
                orders.put(json.loads(line))
        orders.put(None)

    signal.signal(signal.SIGTERM, lambda *_: orders.put(None))
    sys.setswitchinterval(0.0005)  # reading a long order must not hold up a note
    threading.Thread(target=listen, daemon=True).start()
    sequencer = Sequencer()
    try:
        while True:
            due = sequencer.advance(time.monotonic())
            try:
                order = orders.get(timeout=None if due is None else max(due - time.monotonic(), 0))
            except queue.Empty:
                continue
            if order is None:
                return
            _answer(sequencer, order)
    finally:
        sequencer.release()
        for port in sequencer.ports.values():
            port.close()


def _answer(sequencer: Sequencer, order: list[Any]) -> None:
    """Only opening a port can fail, so only that is answered."""
    fault = None
    try:
        sequencer.obey(*order)
    except MmmError as error:
        fault = [error.message, error.hint]
    if order[0] == "open":
        print(json.dumps(fault), flush=True)


if __name__ == "__main__":
    serve()
