"""Photos, from files to small upright RGB arrays."""

import contextlib
import io
import struct
import unicodedata
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from mmmlang.errors import MmmError, did_you_mean
from mmmlang.formats.files import reading, require_files
from mmmlang.ir.arrays import Array
from mmmlang.limits import Limit

PIXELS = Limit(120_000_000, "pixels in a photo")
SUFFIXES = (".jpg", ".jpeg", ".png", ".ppm", ".pgm", ".pnm", ".bmp", ".webp")
_FORMATS = ("JPEG", "PNG", "PPM", "BMP", "WEBP", "GIF")
_JPEG_START, _EXIF_START, _LONGEST_EXIF = b"\xff\xd8\xff", b"Exif\0\0", 1 << 16
_ORIENTATION_TAG = 0x0112
_TURNS = {
    2: "FLIP_LEFT_RIGHT",
    3: "ROTATE_180",
    4: "FLIP_TOP_BOTTOM",
    5: "TRANSPOSE",
    6: "ROTATE_270",
    7: "TRANSVERSE",
    8: "ROTATE_90",
}


def composed(name: str) -> str:
    """macOS stores an accented letter of a name as two characters. Typed, it is one."""
    return unicodedata.normalize("NFC", name)


def photos_in(folder: Path) -> list[tuple[Path, str | None]]:
    """Each photo with the name of its subfolder; or if no subfolder has one, the folder's own."""
    require_files(folder)
    try:
        entries = sorted(folder.iterdir())
        inner = [path for each in entries if each.is_dir() for path in sorted(each.rglob("*"))]
        for paths in (inner, entries):
            routes = {path: tuple(map(composed, path.relative_to(folder).parts)) for path in paths}
            found = [
                (path, route[0] if len(route) > 1 else None)
                for path, route in routes.items()
                if path.suffix.lower() in SUFFIXES and not path.is_dir()
                if not any(name.startswith(".") for name in route)
            ]
            if found:
                return sorted(found, key=lambda photo: routes[photo[0]])
    except FileNotFoundError:
        hint = did_you_mean(str(folder), map(str, folder.parent.glob("*")))
        raise MmmError(f"there is no folder {str(folder)!r}", hint=hint) from None
    except OSError as error:
        raise MmmError(f"cannot read the folder {str(folder)!r}: {error.strerror}") from None
    hint = "it needs a subfolder of JPEG, PNG, PPM, BMP or WebP files for each gesture"
    raise MmmError(f"there are no photos in {str(folder)!r}", hint=hint)


@contextlib.contextmanager
def opened_image(path: Path) -> Iterator[Any]:
    """A Pillow image, not yet decoded. A fault in decoding it becomes an error that names it."""
    from PIL import Image, UnidentifiedImageError

    with reading(path) as file:
        try:
            with warnings.catch_warnings(action="ignore"):
                image = _opened(file)
            PIXELS.check(image.width * image.height)
            yield image
        except GeneratorExit:  # may come as Python exits, when the names below are gone
            raise
        except (MmmError, Image.DecompressionBombError):
            raise MmmError(f"{path} is {PIXELS.error().message}") from None
        except UnidentifiedImageError:
            raise MmmError(f"{path} is not a JPEG, PNG, PPM, BMP or WebP image") from None
        except (OSError, ValueError, SyntaxError, EOFError, IndexError, struct.error) as error:
            raise MmmError(f"{path} is a broken image ({error})") from None


def is_animated(image: Any) -> bool:
    """A camera's JPEG may hold a second picture, but that is a preview or a depth map."""
    return image.format != "MPO" and bool(getattr(image, "is_animated", False))


def read_photo(path: Path, side: int) -> Array:
    with opened_image(path) as image, warnings.catch_warnings(action="ignore"):
        if not is_animated(image):
            scale = min(1, side / max(image.size))
            image.draft(None, (max(1, int(image.width * scale)), max(1, int(image.height * scale))))
            return pixels_of(image, side)
    raise not_one_photo(path)


def not_one_photo(path: Path) -> MmmError:
    hint = f"images({str(path)!r}) gives its frames".replace("'", '"')
    return MmmError(f"{path} has many frames, where one photo is wanted", hint=hint)


def _opened(file: BinaryIO) -> Any:
    """Before 13.1, Pillow refuses a JPEG with an odd resolution tag. It is shown the tags later."""
    from PIL import Image, UnidentifiedImageError

    try:
        return Image.open(file, formats=_FORMATS)
    except UnidentifiedImageError:
        file.seek(0)
        if file.read(len(_JPEG_START)) != _JPEG_START:
            raise
    head, marker, rest = file.read().partition(_EXIF_START)
    image = Image.open(io.BytesIO(_JPEG_START + head + bytes(len(marker)) + rest), formats=["JPEG"])
    image.info["exif"] = marker + rest[:_LONGEST_EXIF]
    return image


def pixels_of(image: Any, side: int) -> Array:
    """A Pillow image, upright and at most `side` pixels each way. What is transparent is white."""
    from PIL import Image

    image = _upright(image)
    if image.mode.startswith("I"):  # 16 bits, which `convert` would clip
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    mode = "RGBA" if image.has_transparency_data else "RGB"
    image = image if image.mode == mode else image.convert(mode)
    image.thumbnail((side, side))
    if mode == "RGBA":
        image = Image.alpha_composite(Image.new(mode, image.size, "white"), image).convert("RGB")
    return np.asarray(image)


def _upright(image: Any) -> Any:
    """A copy. Pillow's `exif_transpose` also rewrites every other tag, and fails on an odd one."""
    from PIL import Image

    image.load()
    turn = None
    with contextlib.suppress(Exception):  # whatever is wrong with the tags, the pixels are good
        turn = _TURNS.get(image.getexif().get(_ORIENTATION_TAG))
    return image.transpose(Image.Transpose[turn]) if turn else image.copy()
