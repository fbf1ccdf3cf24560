"""From a file's bytes to upright 8-bit RGB."""

import hashlib
import io
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from rarebird.arrays import Array
from rarebird.errors import RarebirdError
from rarebird.photos._cell import SIDE, Photo
from rarebird.photos._confinement import is_there
from rarebird.photos._stacks import false_colour, stack_in

ENDINGS: tuple[str, ...] = (
    ".jpg",
    ".jpeg",
    ".jfif",
    ".png",
    ".tif",
    ".tiff",
    ".bmp",
    ".webp",
    ".heic",
    ".heif",
)
ARRAYS = ".npy"
ENDINGS += (ARRAYS,)
MOST_PIXELS, MOST_BYTES = 80_000_000, 300 * 1024**2
_DAMAGE: tuple[type[Exception], ...] = (OSError, ValueError, SyntaxError, EOFError, RuntimeError)
_DAMAGE += (zipfile.BadZipFile, zlib.error, struct.error, TokenError, LookupError, MemoryError)


class Unreadable(Exception):
    """Why a photo cannot be used, as words that follow its name."""


@lru_cache(maxsize=4)
def _archive(path: str, state: tuple[int, int]) -> zipfile.ZipFile:
    opened = zipfile.ZipFile(path)
    for member in opened.infolist():  # PowerShell's Compress-Archive parts folders by backslashes.
        member.filename = member.filename.replace("\\", "/")
        opened.NameToInfo[member.filename] = member
    return opened


def archive(path: str) -> zipfile.ZipFile:
    """Kept open, since members are read from it and never unpacked."""
    about = Path(path).stat()
    return _archive(path, (about.st_mtime_ns, about.st_size))


def close_archives() -> None:
    """Each closes once nothing is reading from it."""
    _archive.cache_clear()


@cache
def _formats() -> list[str]:
    formats = ["JPEG", "PNG", "TIFF", "BMP", "WEBP"]
    with suppress(ImportError):
        import pillow_heif

        pillow_heif.register_heif_opener()
        formats.append("HEIF")
    return formats


def _content(zipped: str, path: str) -> bytes:
    try:
        if not is_there(zipped or path):
            raise KeyError(path)
        size = archive(zipped).getinfo(path).file_size if zipped else Path(path).stat().st_size
        if size > MOST_BYTES:
            raise Unreadable(f"is over the limit of {MOST_BYTES // 1024**2} MB")
        return archive(zipped).read(path) if zipped else Path(path).read_bytes()
    except KeyError:
        raise Unreadable("is not there") from None
    except _DAMAGE as error:
        raise Unreadable("cannot be opened") from error


def _opened(content: bytes) -> Any:
    from PIL import Image

    stack = stack_in(content, unless_pillow_can=True)
    if stack is None:
        return Image.open(io.BytesIO(content), formats=_formats())
    return Image.fromarray(false_colour(stack))


def _decoded(content: bytes, side: int) -> Any:
    from PIL import Image, ImageOps

    large = Unreadable(f"is over the limit of {MOST_PIXELS // 10**6} million pixels")
    try:
        image = _opened(content)
        if image.width * image.height > MOST_PIXELS:
            raise large
        image.draft(
            None, (2 * side, 2 * side)
        )  # A JPEG decodes far faster at a fraction of its size.
        image = ImageOps.exif_transpose(image)
        if image.mode.startswith(("I", "F")):
            image = Image.fromarray(_to_bytes(np.nan_to_num(np.asarray(image, np.float32))))
        if image.has_transparency_data:
            image = Image.alpha_composite(
                Image.new("RGBA", image.size, "white"), image.convert("RGBA")
            )
        return image.convert("RGB").resize((side, side), Image.Resampling.BICUBIC, reducing_gap=3)
    except Image.DecompressionBombError, Image.DecompressionBombWarning:
        raise large from None
    except _DAMAGE as error:
        raise Unreadable("is damaged, or is no photo") from error


def _to_bytes(values: Array) -> Array:
    """By the least usual depth that holds the values, since scanners put 12 bits into 16."""
    top = next(
        (own for own in (1, 255, 1_023, 4_095, 16_383) if values.max() <= own),
        max(65_535, values.max()),
    )
    return (values.clip(0) * (255 / top)).round().astype(np.uint8)


def examine(zipped: str, path: str) -> Photo:
    """Read a photo through once. It raises `Unreadable`."""
    content = _content(zipped, path)
    thumbnail = _decoded(content, SIDE).convert("L").tobytes()
    return Photo(hashlib.sha256(content).digest()[:16], thumbnail, zipped, path)


@contextmanager
def _again(photo: Photo) -> Iterator[bytes]:
    try:
        content = _content(photo.archive, photo.path)
        if hashlib.sha256(content).digest()[:16] != photo.digest:
            raise Unreadable("has changed")
        yield content
    except Unreadable as why:
        raise RarebirdError(
            f"The photo {photo.path} {why} since it was first read. Leave the photos in place "
            "during a run. A cluster's workers need them at the same path."
        ) from why


def colours(photo: Photo, side: int) -> Array:
    with _again(photo) as content:
        return np.asarray(_decoded(content, side))


def stack(photo: Photo) -> Array | None:
    """(height, width, bands) as stored, or None if it is an ordinary photo's file."""
    if not photo.path.lower().endswith((ARRAYS, ".tif", ".tiff")):
        return None
    with _again(photo) as content:
        try:
            return stack_in(content)
        except _DAMAGE as error:
            raise RarebirdError(f"Cannot read the bands of {photo.path}: {error}") from error


def shorter_side(photo: Photo) -> int:
    with _again(photo) as content:
        return int(min(_opened(content).size))
