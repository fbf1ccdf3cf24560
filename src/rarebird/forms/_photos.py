"""Forms that look at photos."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from rarebird.arrays import Flags, Floats, Rows
from rarebird.forms._base import Form, Record, require
from rarebird.forms._columns import Keep
from rarebird.forms._encoding import ColumnEncoding
from rarebird.neural.vision import embedding
from rarebird.neural.vision.sources import Weights, find_weights, full_name
from rarebird.photos import SEGMENTERS, Bands, Photo, photos_in, pixels, to_column

REBUILT = 8  # pixels along the side of the copy that a `Novelty` rebuilds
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
    #: For images with bands other than colours: the fields of `Bands`.
    band_counts: tuple[int, ...] = ()
    band_limits: Floats | None = None
    #: The digest of the encoder's file that `values` came from, under which features are kept.
    encoder: str | None = None

    def check(self) -> None:
        require(8 <= self.side <= 2_048 and len(self.names) == len(self.values), "a broken network")
        require(self.digest or self.names, "a network has no weights")
        shape = (2, 0) if self.band_limits is None else self.band_limits.shape
        require(shape == (2, sum(self.band_counts)), "a band lacks its limits")

    @property
    def bands(self) -> Bands | None:
        return None if self.band_limits is None else Bands(self.band_counts, self.band_limits)

    def _weights(self) -> Weights | None:
        return (
            find_weights(full_name(self.name), self.revision, self.digest) if self.digest else None
        )

    def build(self, seed: int = 0) -> Any:
        """A network of one's own. Whatever weights are not given are drawn with `seed`."""
        name, weights = full_name(self.name), self._weights()
        from rarebird.neural.vision.network import Vision

        state = dict(zip(self.names, self.values, strict=True))
        network = Vision(
            name, self.side, weights, seed, len(state.get("axes", ())), sum(self.band_counts)
        )
        network.set_state(state)
        return network

    def with_state(self, state: Mapping[str, Floats], *, whole: bool = False) -> Backbone:
        """After training. With the `whole` state, it needs no pretrained weights any more."""
        every = dict(zip(self.names, self.values, strict=True)) | dict(state)
        own = replace(self, names=tuple(every), values=tuple(every.values()), encoder=None)
        return replace(own, revision=None, digest=None) if whole else own

    def features_of(self, column: str, width: int) -> tuple[Form, ...]:
        """The steps from a table to the features of its photos, unscaled."""
        code = PhotoCode(self, np.zeros(width, "f4"), np.ones(width, "f4"))
        return Keep((column,)), ColumnEncoding((column,), (code,))

    @cached_property
    def network(self) -> Any:
        return self.build().ready()

    def embed(self, column: Rows) -> tuple[Floats, Flags]:
        """The features of the photos that are there, and their rows."""
        every = photos_in(column)
        photos, filled = [own for own in every if own], np.array([bool(own) for own in every], bool)
        if not photos:
            return np.zeros((0, 0), np.float32), filled
        seen = photos, self.side, self.bands, self.pooled
        if self.names and not self.encoder:
            return np.array(embedding.run(self.network, *seen)), filled
        self._weights()  # so that their absence is told whatever the store holds
        key = f"1 {self.name} {self.encoder or self.digest} {self.side} {self.pooled}"
        return embedding.embed_frozen(key, self.build, *seen), filled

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


class Novelty(Form, stored_as="novelty"):
    """One column: how badly a photo's features rebuild it and agree with those of its quarters.

    `decoder` gives a copy of 8 × 8 pixels and `projector` a unit vector. The two errors are added,
    less `centre` and times `scale`. A blank gives 0.
    """

    column: str
    backbone: Backbone
    decoder: Form
    projector: Form
    centre: Floats
    scale: Floats

    def errors(self, photos: Sequence[Photo]) -> Floats:
        def features(photos: Iterable[Photo]) -> Floats:
            return self.backbone.embed(pd.Series(to_column(photos)))[0].astype(np.float32)

        whole, corners = features(photos), product((0, 0.5), repeat=2)
        small = np.array([pixels(own, REBUILT, self.backbone.bands) for own in photos]) / 255
        rebuilt = np.square(self.decoder.apply(whole) - small.reshape(len(photos), -1)).mean(axis=1)
        quarters = sum(
            self.projector.apply(features(own.edited(f"crop:{top}:{left}:0.5") for own in photos))
            for top, left in corners
        )
        return np.column_stack(
            [rebuilt, 1 - (self.projector.apply(whole) * quarters).sum(axis=1) / 4]
        )

    def apply(self, X: Rows) -> Floats:
        photos, scores = photos_in(X[self.column]), np.zeros((len(X), 1))
        there = np.flatnonzero(X[self.column].notna())
        for rows in (there[start : start + _BLOCK] for start in range(0, len(there), _BLOCK)):
            own = [photo for n in rows if (photo := photos[n])]
            scores[rows, 0] = (self.errors(own) - self.centre) @ self.scale
        return scores
