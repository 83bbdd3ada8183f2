"""Named voices on one clock. Their notes go to the sequencer a few seconds ahead."""

import math
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass

from mmmlang.errors import MmmError, one_of
from mmmlang.music.general_midi import DRUM_CHANNEL, PITCHED_CHANNELS
from mmmlang.music.live.link import Link
from mmmlang.music.live.sources import Source
from mmmlang.music.live.timeline import Pace, Timeline
from mmmlang.music.notation import program_of
from mmmlang.music.notes import DEFAULT_TEMPO, DRUMS
from mmmlang.music.theory.meters import COMMON_TIME, SLACK, Meter
from mmmlang.music.voices import Step

# All in seconds.
LEAD_IN = 0.5  # before the first beat, so that voices started one after another start together
_NOTICE = 0.03  # that the sequencer needs of a change
_AHEAD = 4.0  # outlasts a script that keeps the interpreter to itself for a while
_EARLY = 0.2  # that wait() leaves a script to prepare what comes next
FEEDING = 0.25


@dataclass
class _Playing:
    voice: str
    port: str
    channel: int
    program: int | None
    steps: Iterator[Step] | None  # None once they have all been sent
    beat: float  # where its next step starts
    until: float = math.inf  # where another takes over

    @property
    def end(self) -> float:
        return min(self.until, math.inf if self.steps else self.beat)


class Player:
    def __init__(self, link: Link) -> None:
        self.link = link
        self._lock = threading.RLock()
        self._lines: list[_Playing] = []
        self._timeline = Timeline([Pace(0, 0, 60 / DEFAULT_TEMPO)])
        self._meter, self._bar_line = COMMON_TIME, 0.0
        self._waited = -math.inf  # the beat that the last wait() was for
        self._ports: dict[str, str] = {}  # each voice's latest, with the latest of all last

    @property
    def beat(self) -> float:
        return self._timeline.beat_at(self.link.now())

    @property
    def voices(self) -> list[str]:
        """Those that have not ended."""
        beat = self.beat + SLACK
        return list(dict.fromkeys(line.voice for line in self._lines if line.end > beat))

    def play(
        self,
        voice: str,
        source: Source,
        port: str | None = None,
        channel: int | None = None,
        tempo: float | None = None,
        meter: Meter | None = None,
    ) -> None:
        """Whatever can fail comes first, so that an error leaves the music as it was."""
        programs = [
            None if line.instrument is None else program_of(line.instrument)
            for line in source.lines
        ]
        with self._lock:
            if port is None:
                port = self._ports.get(voice, next(reversed(self._ports.values()), ""))
            self.link.send("open", port)
            self._ports.pop(voice, None)
            self._ports[voice] = port
            start = self._next_bar() if self.voices else self._restart(source)
            if tempo is not None:
                self._timeline.change(start, tempo)
            if meter is not None:
                self._meter, self._bar_line = meter, start
            self.link.send("paces", *self._timeline.paces)
            own = [line.channel for line in self._lines if line.voice == voice]
            self._cut(voice, start)
            for line, program in zip(source.lines, programs, strict=True):
                number = self._channel(program, port, own) if channel is None else channel
                program = None if program == DRUMS else program
                self._lines.append(_Playing(voice, port, number, program, line.steps, start))
            self.feed()

    def _restart(self, source: Source) -> float:
        """After a silence, the first voice sets the tempo and the meter, if it has any."""
        self._lines, self._waited = [], -math.inf
        seconds = self._timeline.paces[-1].seconds
        self._timeline = Timeline([Pace(0, self.link.now() + LEAD_IN, seconds)])
        for beat, tempo in source.tempos.items():
            self._timeline.change(beat, tempo)
        self._meter, self._bar_line = source.meter or self._meter, 0.0
        return 0.0

    def _next_bar(self) -> float:
        soonest = self._timeline.beat_at(self.link.now() + _NOTICE)
        bars = math.ceil((soonest - self._bar_line) / self._meter.beats)
        return self._bar_line + max(bars, 0) * self._meter.beats

    def _channel(self, program: int | None, port: str, own: list[int]) -> int:
        """The one that the voice had, or else the least used on its port."""
        if program == DRUMS:
            return DRUM_CHANNEL
        used = [
            line.channel for line in self._lines if line.port == port and line.until == math.inf
        ]
        return min(PITCHED_CHANNELS, key=lambda channel: (used.count(channel), channel not in own))

    def _cut(self, voice: str, beat: float) -> None:
        for line in self._lines:
            if line.voice == voice:
                line.until = min(line.until, beat)
        self.link.send("cut", voice, beat)

    def feed(self) -> None:
        with self._lock:
            horizon = self._timeline.beat_at(self.link.now() + _AHEAD)
            self._lines = [line for line in self._lines if line.end > self.beat - 1]
            for line in self._lines:
                if notes := list(_notes_before(horizon, line)):
                    self.link.send("notes", *notes)

    def stop(self, voice: str | None = None) -> None:
        """At once; or just after wait(), on the beat that it was for."""
        with self._lock:
            if voice is not None and voice not in self._ports:
                hint = one_of(voice, self._ports) if self._ports else None
                raise MmmError(f"no voice called {voice!r} has been played", hint=hint)
            beat = max(self.beat, self._waited)
            for name in self.voices:
                if voice in (None, name):
                    self._cut(name, beat)
            if voice is None:
                if self.voices:
                    self.link.sleep(max(self._timeline.time_of(beat) - self.link.now(), 0))
                self.close()

    def close(self) -> None:
        with self._lock:
            self._lines = []
            self.link.close()

    def wait(self, beats: float | None = None) -> None:
        """Until every voice has ended, or for some beats. Ctrl-C stops the music."""
        try:
            if beats is not None and not self.voices:
                self.link.sleep(beats * self._timeline.paces[-1].seconds)
            elif beats is not None:
                self._sleep_for(beats)
            while beats is None and self.voices:
                end = self._timeline.time_of(max((line.end for line in self._lines), default=0))
                self._doze(end)
        except KeyboardInterrupt:
            self.close()
            raise

    def _sleep_for(self, beats: float) -> None:
        """It wakes just early, so that the next live() is in time for that very beat."""
        self._waited = max(self._waited, self.beat, 0) + beats
        while self.link.now() < (end := self._timeline.time_of(self._waited) - _EARLY):
            self._doze(end)

    def _doze(self, end: float) -> None:
        self.link.sleep(min(max(end - self.link.now(), SLACK), FEEDING))
        self.feed()


def _notes_before(horizon: float, line: _Playing) -> Iterator[list[object]]:
    while line.steps and line.beat < min(horizon, line.until - SLACK):
        try:
            step = next(line.steps, None)
        except Exception as error:  # its caller has long returned, and the others must play on
            print(f"error: live voice {line.voice!r} has ended: {error}", file=sys.stderr)
            step = None
        if step is None:
            line.steps = None
            return
        start, line.beat = line.beat, line.beat + step.beats
        for pitch in step.pitches:
            sound = [line.voice, line.port, line.channel, line.program, pitch, step.velocity]
            yield [start, min(line.beat, line.until), sound]
