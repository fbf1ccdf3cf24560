"""A photo as the bytes that a network takes: its colours, or any number of bands."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from rarebird.arrays import Array, Floats
from rarebird.errors import RarebirdError, listing
from rarebird.photos._cell import SIDE, Photo
from rarebird.photos._decode import colours, stack
from rarebird.photos._edits import apply_edit
from rarebird.photos._stacks import is_photo

#: The value of a band that an image does not have.
ABSENT = 128
_SAMPLE = 50_000  # pixels of each sensor, which are enough for the limits


class Bands(NamedTuple):
    """Each sensor's bands, side by side, so that a network's first layer has a part for each.

    A sensor is known by its number of bands, and an ordinary photo has 3.
    """

    counts: tuple[int, ...]
    #: (2, all bands): the values that become 0 and 255.
    limits: Floats

    @classmethod
    def of(cls, photos: Sequence[Photo]) -> Self | None:
        """None unless most of them have bands. A stray TIFF among photos is a photo too."""
        found: dict[int, list[Array]] = {}
        plain, rng = 0, np.random.default_rng(0)
        for own in map(stack, photos):
            if own is None or is_photo(own):
                plain += 1
                continue
            values = own.reshape(-1, own.shape[2])
            some = rng.integers(len(values), size=1 + _SAMPLE // len(photos))
            found.setdefault(own.shape[2], []).append(values[some].astype(np.float32))
        if 2 * plain >= len(photos):
            return None
        limits = {count: _limits(np.vstack(found[count])) for count in sorted(found)}
        if plain:
            limits.setdefault(3, np.repeat([[0], [255]], 3, axis=1))
        return cls(tuple(limits), np.hstack(list(limits.values())).astype(np.float32))

    def placed(self, photo: Photo, side: int) -> Array:
        from PIL import Image

        own = stack(photo)
        if own is None or is_photo(own):
            own = colours(photo, max(side, SIDE))
        if own.shape[2] not in self.counts:
            raise RarebirdError(
                f"{photo.path} has {own.shape[2]} bands, but the network was trained on images "
                f"with {listing(self.counts)}."
            )
        start = sum(self.counts[: self.counts.index(own.shape[2])])
        low, high = self.limits[:, start : start + own.shape[2]]
        scaled = np.nan_to_num((own - low) * (255 / (high - low)), nan=ABSENT).clip(0, 255)
        own = scaled.round().astype(np.uint8)
        if own.shape[:2] != (side, side):
            each = (Image.fromarray(band) for band in np.ascontiguousarray(own.transpose(2, 0, 1)))
            own = np.dstack([np.asarray(band.resize((side, side))) for band in each])
        image = np.full((side, side, sum(self.counts)), ABSENT, np.uint8)
        image[..., start : start + own.shape[2]] = own
        return image


def _limits(values: Floats) -> Floats:
    """Each band's range, without its rarest extremes or any gaps."""
    ends = np.zeros((2, values.shape[1]))
    for band, column in enumerate(values.T):
        if len(finite := column[np.isfinite(column)]):
            ends[:, band] = np.quantile(finite, [0.001, 0.999])
    flat = ends[1] <= ends[0]
    ends[1, flat] = ends[0, flat] + np.abs(ends[0, flat]) + 1
    return ends


def pixels(photo: Photo, side: int, bands: Bands | None = None) -> Array:
    """The whole photo squeezed into (side, side, 3 or all bands) bytes, with its edits applied."""
    image = colours(photo, side) if bands is None else bands.placed(photo, side)
    for edit in photo.edits:
        image = apply_edit(image, edit, photo.digest)
    return image
