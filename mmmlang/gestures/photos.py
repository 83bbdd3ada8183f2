"""Photos as users hold them. A file is read only when a pipeline needs it."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mmmlang.errors import MmmError, counted
from mmmlang.formats.images import is_animated, not_one_photo, photos_in, pixels_of, read_photo
from mmmlang.formats.video import Still, is_video, read_still, stills_in
from mmmlang.gestures.stages.stage import LARGEST
from mmmlang.ir.arrays import Array
from mmmlang.values.arguments import FilePath, check_for, items, wrong
from mmmlang.values.fields import HasFields
from mmmlang.values.table import Table

# Of the bluish frames that get no label. Each check takes as long as the frame did.
_ALWAYS_CHECKED, _THEN_EVERY = 10, 20
_BGR_HINT = (
    "no hand was found, but there may be one if red and blue are swapped; "
    "if the picture comes from OpenCV, give images(frame, bgr=True) in its place"
)


class Photo(HasFields):
    noun = "a photo"

    def __init__(self, source: Path | Still | Array, label: str | None = None) -> None:
        self._source, self._label = source, label

    @property
    def label(self) -> str | None:
        return self._label

    @property
    def path(self) -> str | None:
        source = self._source.path if isinstance(self._source, Still) else self._source
        return str(source) if isinstance(source, Path) else None

    @property
    def seconds(self) -> float | None:
        """The time of a frame in its video."""
        return self._source.seconds if isinstance(self._source, Still) else None

    @property
    def pixels(self) -> Array:
        """Height x width x 3, from 0 to 255."""
        from PIL import Image

        rgb = self.unreduced()
        return rgb if max(rgb.shape) <= LARGEST else pixels_of(Image.fromarray(rgb), LARGEST)

    def unreduced(self) -> Array:
        """Like `pixels`, but an array stays as large as it came: reducing it well is slow."""
        if isinstance(self._source, Still):
            return read_still(self._source, LARGEST)
        return read_photo(self._source, LARGEST) if isinstance(self._source, Path) else self._source

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker has a working folder of its own."""
        source = self._source
        if isinstance(source, Still):
            return Photo, (source._replace(path=source.path.absolute()), self._label)
        return Photo, (source.absolute() if isinstance(source, Path) else source, self._label)

    def __repr__(self) -> str:
        if isinstance(self._source, Still):
            return f"frame {self._source.number} of {self.path}"
        return self.path or (f"a photo of {self.label}" if self.label else "a photo")


class Photos(HasFields, Sequence[Photo]):
    noun = "a list of photos"

    def __init__(self, photos: Iterable[Photo]) -> None:
        self._photos = list(photos)

    @property
    def labels(self) -> list[str | None]:
        return [photo.label for photo in self._photos]

    @property
    def paths(self) -> list[str | None]:
        return [photo.path for photo in self._photos]

    @property
    def seconds(self) -> list[float | None]:
        return [photo.seconds for photo in self._photos]

    def as_table(self) -> Table:
        times = {"seconds": self.seconds} if set(self.seconds) - {None} else {}
        return Table({"path": self.paths, **times, "label": self.labels})

    def to_pandas(self) -> Any:
        return self.as_table().to_pandas()

    def pick(self, positions: Iterable[int]) -> "Photos":
        return Photos(self._photos[position] for position in positions)

    def __len__(self) -> int:
        return len(self._photos)

    def __getitem__(self, key: Any) -> Any:
        return Photos(self._photos[key]) if isinstance(key, slice) else self._photos[key]

    def __repr__(self) -> str:
        counts = ", ".join(f"{label} {n}" for label, n in Counter(self.labels).items() if label)
        return counted(len(self), "photo") + (f": {counts}" if counts else "")


def folder_of(folder: Path) -> Photos:
    return Photos(
        Photo(source, label) for path, label in photos_in(folder) for source in _sources(path)
    )


def _sources(path: Path) -> Sequence[Path | Still]:
    try:
        return stills_in(path) or [path]
    except MmmError:  # a broken photo is an error only once it is needed
        return [path]


def photos_of(data: Any) -> tuple[Photos, bool]:
    """Whatever stands for photos, and whether it was a single one."""
    if isinstance(data, str | os.PathLike):
        if os.path.isdir(path := _path(data)):  # noqa: PTH112
            return folder_of(path), False
        if stills := stills_in(path):
            return Photos(map(Photo, stills)), False
    several = isinstance(data, list | tuple | Photos) or getattr(data, "ndim", 0) == 4
    if several:
        return Photos(
            map(_photo, data if isinstance(data, np.ndarray) else items(data, "data"))
        ), False
    return Photos([_photo(data)]), True


class BgrWatch:
    """Warns if an array that got no label would get one with red and blue swapped."""

    def __init__(self) -> None:
        self._suspects = 0

    def check(
        self, photos: Sequence[Photo], scores: Array, score: Callable[[Sequence[Photo]], Array]
    ) -> None:
        for at in np.flatnonzero(scores.max(axis=1) == -np.inf).tolist():
            if photos[at].path is not None:
                continue
            rgb = photos[at].unreduced()
            if _share_of_skin(rgb[..., ::-1]) <= 0.005 + _share_of_skin(rgb):
                continue
            self._suspects += 1
            is_due = self._suspects <= _ALWAYS_CHECKED or self._suspects % _THEN_EVERY == 0
            if is_due and score([Photo(rgb[..., ::-1].copy())]).max() > -np.inf:
                warnings.warn(_BGR_HINT, stacklevel=1)
                return


def _share_of_skin(rgb: Array) -> float:
    red, green, blue = np.moveaxis(rgb[::8, ::8], 2, 0).astype(np.int16)
    return float(np.mean((red > green + 10) & (green > blue)))


def _path(value: Any) -> Path:
    check = check_for(FilePath)
    assert check is not None
    return Path(check(value, "a photo"))


def _photo(value: Any) -> Photo:
    from PIL import Image

    if isinstance(value, Photo):
        return value
    if isinstance(value, str | os.PathLike):
        if is_video(path := _path(value)):
            raise not_one_photo(path)
        return Photo(path)
    if isinstance(value, np.ndarray) and value.dtype == np.uint8 and value.size:
        if value.shape[2:] == (3,):
            return Photo(value)
        is_picture = value.ndim == 2 or value.shape[2:] == (4,)
        value = Image.fromarray(value) if is_picture else value
    if not isinstance(value, Image.Image):
        expected = "a path, an item of images(folder), a Pillow image or a uint8 array"
        raise wrong("a photo", expected, value)
    if is_animated(value):
        hint = "give its path for every frame, or image.copy() for the current one"
        raise MmmError("this Pillow image has many frames", hint=hint)
    return Photo(pixels_of(value, LARGEST))


def copied(photo: Photo, bgr: bool) -> Photo:
    """A camera may write its next frame over the array that it gave."""
    if photo.path is not None:
        if bgr:
            raise MmmError(f"bgr= is for arrays, and {photo} is a file", hint="leave it out")
        return photo
    rgb = photo.unreduced().copy()
    return Photo(rgb[..., ::-1] if bgr else rgb, photo.label)
