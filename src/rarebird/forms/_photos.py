"""Forms that look at photos."""

from functools import cached_property
from typing import Any

import numpy as np

from rarebird.arrays import Flags, Floats, Rows
from rarebird.forms._base import Form, Record, require
from rarebird.neural.vision import embedding
from rarebird.neural.vision.sources import Weights, find_weights, full_name
from rarebird.photos import SEGMENTERS, Photo, photos_in, to_column

_BLOCK = 4_096  # photos whose features are held at once


class Backbone(Record, stored_as="backbone"):
    """A network for photos of `side` pixels: pretrained weights if there is a `digest`, and then
    the `values` that training gave to `names`."""

    name: str
    side: int
    revision: str | None = None
    digest: str | None = None
    #: Whether a transformer's features come from several depths.
    pooled: bool = False
    names: tuple[str, ...] = ()
    values: tuple[Floats, ...] = ()

    def check(self) -> None:
        require(8 <= self.side <= 2_048 and len(self.names) == len(self.values), "a broken network")
        require(self.digest or self.names, "a network has no weights")

    def _weights(self) -> Weights:
        return find_weights(full_name(self.name), self.revision, self.digest)

    @cached_property
    def network(self) -> Any:
        name, weights = full_name(self.name), self._weights() if self.digest else None
        from rarebird.neural.vision.network import Vision

        state = dict(zip(self.names, self.values, strict=True))
        network = Vision(name, self.side, weights, components=len(state.get("axes", ())))
        network.set_state(state)
        return network.ready()

    def embed(self, column: Rows) -> tuple[Floats, Flags]:
        """The features of the photos that are there, and their rows."""
        every = photos_in(column)
        photos, filled = [own for own in every if own], np.array([bool(own) for own in every], bool)
        if not photos:
            return np.zeros((0, 0), np.float32), filled
        if self.names:
            return np.array(embedding.run(self.network, photos, self.side, self.pooled)), filled
        return embedding.embed_frozen(
            self.name, self.side, self._weights(), self.pooled, photos
        ), filled

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "network"}


class PhotoCode(Form, stored_as="photo-code"):
    """A photo's features, less `centre`, times `scale`, and then times `axes` if there are any.

    A blank gives zeros.
    """

    backbone: Backbone
    centre: Floats
    scale: Floats
    axes: Floats | None = None

    @cached_property
    def _axes(self) -> Floats:
        return np.asarray(self.axes, np.float32)

    def code(self, vectors: Floats) -> Floats:
        scaled = (vectors - self.centre) * self.scale
        return scaled if self.axes is None else scaled @ self._axes

    def apply(self, X: Rows) -> Floats:
        codes = np.zeros(
            (len(X), len(self.centre) if self.axes is None else self.axes.shape[1]), np.float32
        )
        for start in range(0, len(X), _BLOCK):
            vectors, filled = self.backbone.embed(X.iloc[start : start + _BLOCK])
            if len(vectors):
                codes[start + np.flatnonzero(filled)] = self.code(vectors)
        return codes


class Segment(Form, stored_as="segment"):
    """The table, with `edit` applied to the photos of `names` whenever they are read."""

    names: tuple[str, ...]
    edit: str

    def check(self) -> None:
        require(self.edit.partition(":")[0] in SEGMENTERS, "unknown segmentation")

    def apply(self, X: Rows) -> Rows:
        return with_edit(X, self.names, self.edit)


def with_edit(X: Rows, names: Any, edit: str) -> Rows:
    X = X.copy(deep=False)
    for name in names:
        X[name] = to_column(own and Photo.edited(own, edit) for own in photos_in(X[name]))
    return X


class Familiar(Record, stored_as="familiar"):
    """A photo is unfamiliar if its first features are over `limit` from every one of `centres`,
    by 1 less their cosine."""

    column: str
    backbone: Backbone
    centres: Floats
    limit: float

    def distances(self, vectors: Floats) -> Floats:
        own = vectors[:, : self.centres.shape[1]].astype(np.float32)
        return 1 - (own @ self.centres.T).max(axis=1) / (np.linalg.norm(own, axis=1) + 1e-9)

    def strangers(self, X: Rows) -> Flags:
        found = np.zeros(len(X), bool)
        for start in range(0, len(X), _BLOCK):
            vectors, filled = self.backbone.embed(X[self.column].iloc[start : start + _BLOCK])
            if len(vectors):
                found[start + np.flatnonzero(filled)] = self.distances(vectors) > self.limit
        return found
