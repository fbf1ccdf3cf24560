"""Photos through a network, a few at a time and each once."""

from collections.abc import Callable, Sequence
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np

from rarebird.arrays import Floats
from rarebird.parallel import current_jobs, run_all, tick
from rarebird.photos import SEGMENTERS, Bands, Photo, pixels
from rarebird.photos.store import Store

if TYPE_CHECKING:
    from rarebird.neural.vision.network import Vision

_LOCKS: dict[str, Lock] = {}
_FROZEN: dict[str, Vision] = {}


def run(
    network: Vision,
    photos: Sequence[Photo],
    side: int,
    bands: Bands | None,
    pooled: bool,
    store: Store | None = None,
) -> list[Floats]:
    on_processor = network.mean.device.type == "cpu"
    size = max(1, 200_000 // side**2) * (1 if on_processor else 16)

    def batch(start: int) -> Floats:
        some = photos[start : start + size]
        vectors = network.run(np.array([pixels(own, side, bands) for own in some]), pooled)
        if store:  # at once, so that a stopped run loses nothing
            pairs = zip(some, vectors, strict=True)
            store.write({own.key: vector for own, vector in pairs if _lasting(own)})
        return vectors

    parts = run_all(
        batch, range(0, len(photos), size), current_jobs(), tick, "Looking at the photos"
    )
    return [vector for part in parts for vector in part]


def _lasting(photo: Photo) -> bool:
    return all(edit.partition(":")[0] in SEGMENTERS for edit in photo.edits)


def embed_frozen(
    key: str,
    build: Callable[[], Vision],
    photos: Sequence[Photo],
    side: int,
    bands: Bands | None,
    pooled: bool,
) -> Floats:
    """From the store where it has them, in which case PyTorch is not even imported."""
    store, distinct = Store(key), {own.key: own for own in photos}
    with _LOCKS.setdefault(key, Lock()):
        known = store.read(list(distinct))
        if new := [own for own in distinct.values() if own.key not in known]:
            if key not in _FROZEN:
                for old in list(_FROZEN)[:-1]:
                    _FROZEN.pop(old, None)
            network = _FROZEN[key] = (_FROZEN.get(key) or build()).ready()
            vectors = run(network, new, side, bands, pooled, store)
            known |= dict(zip((own.key for own in new), vectors, strict=True))
    return np.array([known[own.key] for own in photos])
