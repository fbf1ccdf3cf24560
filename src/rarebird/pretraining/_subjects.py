"""What a method can learn to embed: photos, sequences, or a table's rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import sparse

from rarebird.arrays import Array, Ints, Matrix, Rows, take_rows
from rarebird.encoders import ColumnEncoder, PhotoEncoder, embedding_scale, recurrent_inputs
from rarebird.errors import RarebirdError
from rarebird.forms import Backbone, Beside, Chain, Form, Linear, Recurrent, Sequences
from rarebird.neural.device import chosen_device
from rarebird.neural.seeding import seeded
from rarebird.neural.small import LastState, dense, flattened, packed
from rarebird.neural.views import RowViews, SequenceViews, View
from rarebird.neural.vision.training import decoded, for_training
from rarebird.neural.vision.views import photo_views
from rarebird.photos import photos_in

_WIDEST = 4_096  # sparse features that are made dense
_ROW_WIDTH, _SEQUENCE_WIDTH = 128, 32
#: The share of the values that each kind of view changes. The others change `_USUAL`.
_CHANGED, _USUAL = {"none": 0, "weak": 0.1, "crop-flip": 0.1, "gentle": 0.1, "heavy": 0.4}, 0.25


def as_form(network: Any, last: str = "") -> Chain:
    """Dense layers, the last of them with the link `last` if that is given."""
    *layers, final = (Linear(*own) for own in flattened(network))
    return Chain((*layers, replace(final, link=last or final.link)))


def _standardised(form: Form, X: Rows) -> Chain:
    values = form.apply(take_rows(X, slice(None, None, 1 + X.shape[0] // 20_000)))
    scale = embedding_scale(values)
    return Chain((form, Linear(np.diag(scale), -values.mean(axis=0) * scale)))


class Subject:
    """`values` has the network's input for each of `rows`."""

    values: Array
    rows: Ints
    start: Backbone | None = None
    device = torch.device("cpu")
    #: A method's settings that are for other subjects.
    ignores: tuple[str, ...] = ("model", "side", "cell")

    def encoder(self, seed: int) -> Any:
        """A new network, which has a `width`."""
        raise NotImplementedError

    def view(self, kind: str) -> View:
        raise NotImplementedError

    def features(self, encoder: Any) -> Form:
        """From the table to what the trained network gives."""
        raise NotImplementedError

    def embedding(self, features: Form, X: Rows, y: Any, seed: int) -> tuple[Form, Matrix]:
        """The same, scaled for a learner and beside any other columns; and that of `X`."""
        form = _standardised(features, X)
        return form, form.apply(X)


class TableRows(Subject):
    def __init__(self, X: Rows, seed: int, *, encoded: bool) -> None:
        if sparse.issparse(X) and X.shape[1] > _WIDEST:
            raise RarebirdError(
                f"Pretraining takes up to {_WIDEST:,} sparse features, and there are "
                f"{X.shape[1]:,}. For text, use --encode sentences."
            )
        self._first: tuple[Form, ...] = ()
        if not encoded:
            # No labels, since the class rates of a category would carry them into the embedding.
            columns = ColumnEncoder(random_state=seed)
            X, self._first = columns.fit_transform(X), (columns.form_,)
        self.values = np.asarray(X.toarray() if sparse.issparse(X) else X, np.float32)
        self.rows = np.arange(len(self.values))
        if not self.values.shape[1]:
            raise RarebirdError("Pretraining needs columns, and there are none that vary.")

    def encoder(self, seed: int) -> Any:
        with seeded(seed):
            network: Any = dense(self.values.shape[1], _ROW_WIDTH, _ROW_WIDTH, last=True)
        network.width = _ROW_WIDTH
        return network

    def view(self, kind: str) -> View:
        return RowViews(_CHANGED.get(kind, _USUAL))

    def features(self, encoder: Any) -> Form:
        return Chain((*self._first, as_form(encoder)))


class Periods(Subject):
    ignores = ("model", "side")

    def __init__(self, X: Rows, sequences: Sequences, cell: str) -> None:
        self._steps, self._cell = recurrent_inputs(sequences, X), cell
        self.values, self.rows = packed(*self._steps.of(X)), np.arange(len(X))

    def encoder(self, seed: int) -> Any:
        with seeded(seed):
            return LastState(self._cell, self.values.shape[2] - 1, _SEQUENCE_WIDTH)

    def view(self, kind: str) -> View:
        # The inputs are the values, their flags for a blank, the time, the ramps, and the end.
        n = len(self._steps.centre)
        measure = torch.tensor([*range(n), *range(n), -1, *self._steps.ramped, -1])
        gap = torch.zeros(len(measure))
        gap[n : 2 * n] = 1
        return SequenceViews(measure, gap, n, _CHANGED.get(kind, _USUAL))

    def features(self, encoder: Any) -> Form:
        return Recurrent(self._steps, self._cell, *encoder.arrays())

    def embedding(self, features: Form, X: Rows, y: Any, seed: int) -> tuple[Form, Matrix]:
        own, values = super().embedding(features, X, y, seed)
        if not (others := X.drop(columns=self._steps.sequences.names)).shape[1]:
            return own, values
        columns = ColumnEncoder(random_state=seed)
        values = np.hstack([values, columns.fit_transform(others, y)])
        return Beside((own, columns.form_)), values


class _Trained(PhotoEncoder):
    trained: Any = None

    def backbone(self) -> Backbone:
        return self.trained


class Photos(Subject):
    start: Backbone
    ignores = ("cell",)

    def __init__(self, column: str, start: Backbone, values: Array, rows: Ints) -> None:
        self.column, self.start, self.values, self.rows = column, start, values, rows
        self.device = chosen_device()

    @classmethod
    @contextmanager
    def of(cls, column: pd.Series, method: Any, sides: tuple[int, int]) -> Iterator[Photos]:
        if not (photos := [own for own in photos_in(column) if own]):
            raise RarebirdError(f"There is no photo in {column.name!r} to pretrain on.")
        start = method.start_for(photos, sides)
        with decoded(photos, start.side, start.bands) as values:
            yield cls(str(column.name), start, values, np.flatnonzero(column.notna()))

    def encoder(self, seed: int) -> Any:
        return for_training(self.start.build(seed), self.device, None)

    def view(self, kind: str) -> View:
        if kind == "none":
            return lambda photos, _: photos.permute(0, 3, 1, 2) / 255
        return photo_views(kind, banded=bool(self.start.bands))

    def features(self, encoder: Any) -> Form:
        self.trained = self.start.with_state(encoder.state(), whole=True)
        return Chain(self.trained.features_of(self.column, encoder.width))

    def embedding(self, features: Form, X: Rows, y: Any, seed: int) -> tuple[Form, Matrix]:
        columns = _Trained(trained=self.trained, components=None, random_state=seed)
        values = columns.fit_transform(X, y)
        return columns.form_, values
