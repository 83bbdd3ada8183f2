"""Photos as users hold them. A file is read only when a pipeline needs it."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mmmlang.errors import counted
from mmmlang.formats.images import photos_in, pixels_of, read_photo
from mmmlang.gestures.stages.stage import LARGEST
from mmmlang.ir.arrays import Array
from mmmlang.values.arguments import FilePath, check_for, items, wrong
from mmmlang.values.fields import HasFields
from mmmlang.values.table import Table

_CHECKED_FOR_BGR = 8  # of the photos that got no label
_BGR_HINT = (
    "no hand was found, but there is one if red and blue are swapped; "
    "if the picture comes from OpenCV, give images(frame, bgr=True) in its place"
)


class Photo(HasFields):
    noun = "a photo"

    def __init__(self, source: Path | Array, label: str | None = None) -> None:
        self._source, self._label = source, label

    @property
    def label(self) -> str | None:
        return self._label

    @property
    def path(self) -> str | None:
        return str(self._source) if isinstance(self._source, Path) else None

    @property
    def pixels(self) -> Array:
        """Height x width x 3, from 0 to 255."""
        return read_photo(self._source, LARGEST) if isinstance(self._source, Path) else self._source

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker has a working folder of its own."""
        source = self._source.absolute() if isinstance(self._source, Path) else self._source
        return Photo, (source, self._label)

    def __repr__(self) -> str:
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

    def as_table(self) -> Table:
        return Table({"path": self.paths, "label": self.labels})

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
    return Photos(Photo(path, label) for path, label in photos_in(folder))


def photos_of(data: Any) -> tuple[Photos, bool]:
    """Whatever stands for photos, and whether it was a single one."""
    if isinstance(data, str | os.PathLike) and os.path.isdir(path := _path(data)):  # noqa: PTH112
        return folder_of(path), False
    several = isinstance(data, list | tuple | Photos) or getattr(data, "ndim", 0) == 4
    if several:
        return Photos(
            map(_photo, data if isinstance(data, np.ndarray) else items(data, "data"))
        ), False
    return Photos([_photo(data)]), True


def warn_of_bgr(
    photos: Sequence[Photo], scores: Array, score: Callable[[Sequence[Photo]], Array]
) -> None:
    """Warns if an array that got no label would get one with red and blue swapped."""
    for at in np.flatnonzero(scores.max(axis=1) == -np.inf)[:_CHECKED_FOR_BGR]:
        if photos[at].path is None:
            swapped = photos[at].pixels[..., ::-1]
            is_likely = _share_of_skin(swapped) > 0.005 + _share_of_skin(photos[at].pixels)
            if is_likely and score([Photo(np.ascontiguousarray(swapped))]).max() > -np.inf:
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
        return Photo(_path(value))
    if isinstance(value, np.ndarray) and value.dtype == np.uint8 and value.size:
        is_picture = value.ndim == 2 or value.shape[2:] in ((3,), (4,))
        value = Image.fromarray(value) if is_picture else value
    if not isinstance(value, Image.Image):
        expected = "a path, an item of images(folder), a Pillow image or a uint8 array"
        raise wrong("a photo", expected, value)
    return Photo(pixels_of(value, LARGEST))
