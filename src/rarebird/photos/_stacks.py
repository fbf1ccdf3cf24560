"""Files that hold any number of bands: NumPy's arrays, and TIFFs with several pages or samples."""

import io
import math
from typing import Any

import numpy as np

from rarebird.arrays import Array
from rarebird.extras import installed

MOST_VALUES = 500_000_000
_ALPHA = {1, 2}  # the kinds of further sample that are transparency


def _series(content: bytes) -> Any:
    """A TIFF's stack, unless it is an ordinary photo."""
    if not content.startswith((b"II*", b"MM\0*", b"II+", b"MM\0+")) or not installed("tifffile"):
        return None
    import tifffile

    series: Any = tifffile.TiffFile(io.BytesIO(content)).series[0]
    page = series.keyframe
    if page.samplesperpixel == 1:
        return series if len(series.shape) > 2 else None
    more = len(page.extrasamples) and not _ALPHA.intersection(page.extrasamples)
    return series if more or page.samplesperpixel > 4 else None


def _array(content: bytes) -> Array:
    values = np.load(io.BytesIO(content), allow_pickle=False)
    if values.ndim not in (2, 3) or values.dtype.kind not in "biuf" or not values.size:
        raise ValueError("It is no image.")
    values = np.atleast_3d(values)
    first, second, third = values.shape
    return np.moveaxis(values, 0, 2) if second == third != first else values


def stack_in(content: bytes, *, unless_pillow_can: bool = False) -> Array | None:
    """(height, width, bands), or None if it is an ordinary photo's file."""
    if content.startswith(b"\x93NUMPY"):
        return _array(content)
    if (series := _series(content)) is None:
        return None
    page = series.keyframe
    if unless_pillow_can and page.samplesperpixel == (4 if page.photometric == 2 else 1):
        return None
    if math.prod(series.shape) > MOST_VALUES:
        raise ValueError("It is too large.")
    values = np.moveaxis(series.asarray(), [series.axes.index(axis) for axis in "YX"], [0, 1])
    return values.reshape(*values.shape[:2], -1)


def is_photo(stack: Array) -> bool:
    """Whether it is plain grey or colour, which every network takes as it is."""
    return stack.shape[2] in (1, 3) and stack.dtype == np.uint8


def false_colour(stack: Array) -> Array:
    """The means of the first, middle and last third of the bands, over the image's own range."""
    if is_photo(stack):
        return stack.repeat(3 // stack.shape[2], axis=2)
    values = np.nan_to_num(stack.astype(np.float32), posinf=0, neginf=0)
    thirds = np.array_split(values.repeat(1 if values.shape[2] > 2 else 3, axis=2), 3, axis=2)
    means = np.dstack([own.mean(axis=2) for own in thirds])
    return (255 * (means - means.min()) / (np.ptp(means) or 1)).round().astype(np.uint8)
