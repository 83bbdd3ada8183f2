"""The frames of a video or an animated image. A frame is decoded only when it is wanted."""

import contextlib
import itertools
import threading
from collections.abc import Callable, Generator, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.formats.files import reading, require_files
from mmmlang.formats.images import PIXELS, is_animated, opened_image, pixels_of
from mmmlang.ir.arrays import Array

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".ogv", ".wmv")
_ANIMATED_SUFFIXES = (".gif", ".png", ".apng", ".webp")
# FFmpeg would otherwise take a playlist for a video, and open whatever that names.
_CONTAINERS = {"format_whitelist": "mov,avi,matroska,mpeg,mpegts,ogg,asf"}
_NEAR = 100  # frames; decoding this many more is about as quick as seeking

# Each frame's time, and a function that gives its pixels at a size.
_Decoded: TypeAlias = Generator[tuple[float, Callable[[int], Array]], None, None]


class Still(NamedTuple):
    path: Path
    number: int  # from 0
    seconds: float


def stills_in(path: Path) -> list[Still]:
    """Every frame of a video or an animated image, or none if the file is neither."""
    if path.suffix.lower() in _ANIMATED_SUFFIXES:
        with opened_image(path) as image:
            if not is_animated(image):
                return []
    elif not is_video(path):
        return []
    stills = [Still(path, at, seconds) for at, (seconds, _) in enumerate(_decoded(path))]
    if not stills:
        raise MmmError(f"{path} has no frames")
    return stills


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


class _Playhead(threading.local):
    """Most frames are stored as changes to earlier ones, so the latest file is kept open."""

    file: tuple[Path, int] | None = None
    number = 0
    frames: _Decoded
    pixels: Callable[[int], Array]

    def move_to(self, still: Still) -> None:
        file = still.path.absolute(), _changed_at(still.path)
        is_ahead = file == self.file and self.number <= still.number
        self.file = None  # until the move has worked
        is_far = still.number - (self.number if is_ahead else 0) > _NEAR
        if not (is_far and is_video(still.path) and self._sought(still)):
            if is_far or not is_ahead:
                self.frames, self.number = _decoded(still.path), -1
            for _, pixels in itertools.islice(self.frames, still.number - self.number):
                self.number, self.pixels = self.number + 1, pixels
        if self.number != still.number:
            raise MmmError(f"{still.path} has changed, and no longer has frame {still.number}")
        self.file = file

    def _sought(self, still: Still) -> bool:
        """Some files have no times to seek by."""
        self.frames = _video(still.path, still.seconds)
        for seconds, pixels in self.frames:
            if seconds >= still.seconds:
                self.number, self.pixels = still.number, pixels
                return seconds == still.seconds > 0
        return False


_playhead = _Playhead()


def read_still(still: Still, side: int) -> Array:
    require_files(still.path)
    _playhead.move_to(still)
    return _playhead.pixels(side)


def _changed_at(path: Path) -> int:
    with reading(path):
        return path.stat().st_mtime_ns


def _decoded(path: Path) -> _Decoded:
    return _video(path) if is_video(path) else _animation(path)


def _animation(path: Path) -> _Decoded:
    from PIL import ImageSequence

    milliseconds = 0
    with opened_image(path) as image:
        for frame in ImageSequence.Iterator(image):
            frame.load()
            yield milliseconds / 1000, partial(pixels_of, frame)
            milliseconds += frame.info.get("duration", 0)


@contextlib.contextmanager
def _container(path: Path) -> Iterator[Any]:
    with reading(path) as file:
        try:
            import av
        except ImportError:
            hint = "install mmmlang with its extra: pip install '.[video]'"
            raise MmmError(f"reading {path} needs PyAV", hint=hint) from None
        try:
            with av.open(file, container_options=_CONTAINERS) as opened:
                yield opened
        except av.FFmpegError as error:
            raise MmmError(f"{path} is not a video, or is broken ({error.strerror})") from None


def _video(path: Path, start: float = 0) -> _Decoded:
    with _container(path) as container:
        if not container.streams.video or not container.streams.video[0].codec_context:
            raise MmmError(f"{path} has no video that can be decoded")
        stream = container.streams.video[0]
        codec = stream.codec_context
        PIXELS.check(codec.width * codec.height, f"the frames of {path} are too large")
        first = stream.start_time or 0
        if start:
            container.seek(first + int(start / stream.time_base), stream=stream)
        for frame in container.decode(stream):
            ticks = 0 if frame.pts is None else frame.pts - first
            yield float(ticks * stream.time_base), partial(_pixels, frame)


def _pixels(frame: Any, side: int) -> Array:
    scale = min(1, side / max(frame.width, frame.height))
    width, height = (max(1, round(length * scale)) for length in (frame.width, frame.height))
    rgb = frame.to_ndarray(width=width, height=height, format="rgb24", interpolation="AREA")
    return np.ascontiguousarray(np.rot90(rgb, round(frame.rotation / 90)))  # as a phone was held
