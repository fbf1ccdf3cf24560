"""Photos that were turned, and had their empty corners filled with black or white."""

from functools import cache
from itertools import product

import numpy as np

from rarebird.arrays import Floats
from rarebird.photos._cell import SIDE, Photo

_DEGREES = [*range(-44, -3, 2), *range(4, 46, 2), 45]
_SHAPES = 9 / 16, 2 / 3, 3 / 4, 1, 4 / 3, 3 / 2, 16 / 9
_FIT = 0.85  # The share of the wedges that is filled, less the share of the rim inside them.
_CORNERS = np.array([[-0.5, -0.5], [0.5, -0.5]])


def turned_back(photo: Photo) -> Photo:
    """A turned photo as it was before, less its lost corners. Any other photo as it is.

    To a network, the filled corners make all turned photos look alike, and unlike their originals.
    """
    grey = np.frombuffer(photo.thumbnail, np.uint8)
    for filled in (grey <= 24, grey <= 4, grey >= 236):
        if filled[[0, SIDE - 1, -SIDE, -1]].sum() >= 3:
            turns, wedges, rims = _turns()
            # A scan's dark background fills the corners too, but not up to four straight lines.
            fits = (wedges - rims) @ filled.astype(np.float32)
            if fits.max() >= _FIT:
                # Several turns may fit, so the middle one of those that fit best is taken.
                best = np.flatnonzero(fits >= fits.max() - 0.01)
                turn = turns[
                    best[np.abs(turns[best] - turns[best].mean(axis=0)).sum(axis=(1, 2)).argmin()]
                ]
                whole = min(1.0, 0.52 / np.abs(_CORNERS @ turn.T).max())
                return photo.edited(":".join(["warp", *(f"{x:.3f}" for x in whole * turn.ravel())]))
    return photo


@cache
def _turns() -> tuple[Floats, Floats, Floats]:
    """Matrices from a place in a photo to that in a turned copy.

    With each come weights for the pixels that it leaves empty, and for the rim of the photo itself.
    A place is (across, down) from the centre, with the whole photo squeezed into a unit square.
    """
    turns = []
    for degrees, shape, enlarged in product(_DEGREES, _SHAPES, (False, True)):
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        turn = np.array([[cos, -sin], [sin, cos]]) * [shape, 1]
        # A program either keeps the frame, or enlarges it to hold the whole turned photo.
        frame = np.abs(turn).sum(axis=1) if enlarged else np.array([shape, 1])
        turns.append(turn / frame[:, None])
    places = (np.indices((SIDE, SIDE))[::-1].reshape(2, -1) + 0.5) / SIDE - 0.5
    inverse = np.linalg.inv(turns)
    # How many pixels beyond the photo's nearest edge each pixel lies.
    beyond = ((np.abs(inverse @ places) - 0.5) / np.linalg.norm(inverse, axis=2)[..., None]).max(
        axis=1
    ) * SIDE
    wedges, rims = (
        mask / mask.sum(axis=1, keepdims=True).clip(1)
        for mask in (beyond > 0.5, (beyond < -0.3) & (beyond > -1.5))
    )
    return np.array(turns), wedges.astype(np.float32), rims.astype(np.float32)
