"""Finding turned, cropped, mirrored and recoloured copies of photos with a frozen network."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from rarebird.arrays import Array, Flags, Floats, Ints
from rarebird.catalog import Step
from rarebird.data.columns import Column
from rarebird.data.dataset import Dataset
from rarebird.data.dependence import keep_together, similar_photos
from rarebird.data.recognition import CopyIndex
from rarebird.errors import RarebirdError, count
from rarebird.forms import Backbone, PhotoCode
from rarebird.neighbours import nearest
from rarebird.photos import photo_columns, photos_in, to_column, turned_back

_LEAST_PHOTOS = 24
_SAMPLE, _AXES = 1_000, 128  # Photos that the whitening is fitted to, and the most axes it keeps.
_INDEXED, _TRIED = 50_000, 300
_LEAST_COSINE, _CHANCE = 0.5, 0.03


def copy_network(data: Dataset, steps: Sequence[Step]) -> Backbone | None:
    """The frozen network that the run embeds its photos with anyway, or else the default one."""
    if len(data.y) < _LEAST_PHOTOS:
        return None
    step = next((step for step in steps if step.name == "photos"), Step("photos"))
    try:
        return step.make().backbone()
    except RarebirdError as error:
        message = f"Turned or cropped copies of a photo could not be looked for. {error}"
        data.note("copies-unchecked", photo_columns(data.features)[0], message)
        return None


def group_similar_photos(data: Dataset, network: Backbone) -> None:
    """Keep altered copies of a photo together."""
    for name, rows, photos in _photo_columns(data):
        whitening = _whitening(network, photos)
        codes = similar_photos(data, rows, _embedded(whitening, photos))
        if joined := keep_together(data, codes, "near copies of a photo"):
            message = (
                f"{count(joined, 'photo')} looked like a turned, cropped or recoloured "
                "copy of another, or like another view of the same thing. They stay on one side "
                "of every split. If the photos are unrelated, add --groups none."
            )
            data.note("near-copies", name, message)


class PhotoIndex(CopyIndex, stored_as="photo-index"):
    """Up to 128 numbers for each training photo. A new one matches from a cosine of `limit`."""

    whitening: PhotoCode
    vectors: Ints
    limit: float

    relation = "look like a copy of the photo of"

    def matches(self, frame: pd.DataFrame, columns: Mapping[str, Column]) -> Flags:
        photos, found = frame[self.columns[0]], np.zeros(len(frame), bool)
        rows = np.flatnonzero(photos.notna())
        # A model that was trained from scratch must also work where this network cannot be had.
        with suppress(RarebirdError):
            if len(rows):
                new = _embedded(self.whitening, photos.iloc[rows])
                found[rows] = _best_cosines(new, self.vectors) >= self.limit
        return found


def photo_indexes(data: Dataset, network: Backbone | None) -> Iterator[PhotoIndex]:
    """An index of each column of photos, whose limit few unrelated photos reach."""
    rng = np.random.default_rng(0)
    for name, rows, photos in _photo_columns(data) if network else ():
        groups = rows if data.together is None else data.together[rows]
        share = min(0.25, _TRIED / len(rows))
        tried = rng.random(int(groups.max()) + 1)[groups] < share
        if network and tried.any() and (~tried).sum() >= _LEAST_PHOTOS / 2:
            whitening = _whitening(network, photos[~tried])
            vectors = _embedded(whitening, photos)
            unrelated = _best_cosines(vectors[tried], vectors[~tried])
            limit = max(_LEAST_COSINE, float(np.quantile(unrelated, 1 - _CHANCE)))
            stored = np.round(127 * rng.permutation(vectors)[:_INDEXED]).astype(np.int8)
            yield PhotoIndex((name,), _CHANCE, whitening, stored, limit)


def _photo_columns(data: Dataset) -> Iterator[tuple[str, Ints, pd.Series]]:
    """Each column's name, the rows that have a photo, and those photos."""
    for name in photo_columns(data.features):
        rows = np.flatnonzero(data.features[name].notna())
        if len(rows) >= _LEAST_PHOTOS:
            yield name, rows, data.features[name].iloc[rows]


def _prepared(photos: pd.Series) -> pd.Series:
    return pd.Series(to_column(own and turned_back(own) for own in photos_in(photos)))


def _whitening(network: Backbone, photos: pd.Series) -> PhotoCode:
    """A code whose axes all vary equally, so that what many photos share counts for little."""
    from rarebird.encoders import principal_code

    sample = photos.iloc[np.sort(np.random.default_rng(0).permutation(len(photos))[:_SAMPLE])]
    features = network.embed(_prepared(sample))[0].astype(np.float32)
    code = principal_code(network, features, min(_AXES, len(sample) // 3))
    spread = code.code(features).std(axis=0) + 1e-6
    return replace(code, axes=(np.asarray(code.axes) * (spread.min() / spread)).astype(np.float16))


def _embedded(whitening: PhotoCode, photos: pd.Series) -> Floats:
    return _unit_length(whitening.apply(_prepared(photos)))


def _unit_length(vectors: Array) -> Floats:
    vectors = vectors.astype(np.float32)
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)


def _best_cosines(new: Floats, known: Array) -> Floats:
    known = _unit_length(known)
    return (new * known[nearest(new, known, 1)[:, 0]]).sum(axis=1)
