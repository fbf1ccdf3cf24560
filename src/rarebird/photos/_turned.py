"""Photos that were turned, and had their empty corners filled with black or white."""

import numpy as np

from rarebird.photos._cell import SIDE, Photo

_MIDDLE = "crop:0.15:0.15:0.7"  # The square that any turn leaves whole.


def without_filled_corners(photo: Photo) -> Photo:
    """The middle of a turned photo, and any other photo as it is.

    To a network, such corners make all turned photos look alike, and unlike their originals.
    """
    grey = np.frombuffer(photo.thumbnail, np.uint8).reshape(SIDE, SIDE).astype(int)
    for colour in (0, 255):
        filled = np.abs(grey - colour) <= 10
        edges = np.array([filled[0], filled[:, -1], filled[-1, ::-1], filled[::-1, 0]])
        if edges[:, [0, -1]].any(axis=1).all() and 0.15 < edges.mean() < 0.95:
            # The wedges of a turn are the same on opposite edges, and mostly at one end of each.
            # A scan's dark background is more like its own mirror image, and covers more.
            alike = (edges[:2] == edges[2:]).mean() >= 0.9
            lopsided = (edges != edges[:, ::-1]).mean() >= 0.25
            if alike and (lopsided or filled.mean() < 0.18):
                return photo.edited(_MIDDLE)
    return photo
