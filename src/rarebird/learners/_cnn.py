"""Networks that are trained on a table's first column of photos."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from rarebird.arrays import Array, Floats, Ints, Rows
from rarebird.encoders import TrainsNetwork
from rarebird.errors import RarebirdError
from rarebird.forms import Backbone, Chain, Form, Linear
from rarebird.learners._boosting import BoostedTrees
from rarebird.learners._neural import FollowsPretraining, NeuralLearner
from rarebird.method import among, between, new_seed, whole
from rarebird.neural.vision.sources import VIEWS, WRITTEN
from rarebird.photos import photo_columns, photos_in
from rarebird.samplers import SmoteSource


class PhotoNetwork(TrainsNetwork, NeuralLearner, FollowsPretraining):
    """Any network for photos under a linear head, on the first column of them.

    AdamW runs at 0.001, or 0.0003 from trained weights (0.00005 for a transformer).

    Parameters
    ----------
    pretrained : bool or None
        None starts from pretrained weights, unless the network is one written here, which has none.
    frozen : float
        The share of the parameters, from the first, that stay as they are.
    epochs : int or None
        None is 8, or from scratch 30.
    augment : bool or str
        The kind of view that each photo is given afresh in every epoch. True is "gentle".
    batch : int
        Photos in a step.
    """

    frozen: float = 0.0
    epochs: int | None = None
    batch: int = 32
    augment: bool | str = True
    _rules = {
        "frozen": between(0, 1),
        "epochs": whole(1).or_none(),
        "batch": whole(3),
        "augment": among(True, False, *VIEWS),
    }

    @property
    def from_scratch(self) -> bool:
        return self.model in WRITTEN if self.pretrained is None else not self.pretrained

    def _axes(self, images: Array, rng: np.random.Generator) -> dict[str, Floats]:
        return {}

    @contextmanager
    def _images(
        self, X: Rows, y: Ints, start: Backbone, rng: np.random.Generator
    ) -> Iterator[tuple[Array, Ints]]:
        """The pixels to train on, and the row that each comes from."""
        from rarebird.neural.vision.training import decoded

        with decoded([own for own in photos_in(X) if own], start.side, start.bands) as images:
            yield images, np.flatnonzero(X.notna())

    def _head(
        self, trained: Backbone, linear: Linear, images: Array, y: Ints, weights: Floats
    ) -> Form:
        return linear

    def _learn(self, X: Rows, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        if not (columns := photo_columns(X)) or X[columns[0]].count() < 2:
            raise RarebirdError(f"{self.title} needs a column of photos.")
        start: Backbone = self._pretrained_part("backbone_", "a network for photos")
        start = start or self.start_for([own for own in photos_in(X[columns[0]]) if own])
        from rarebird.neural.vision.training import train_network
        from rarebird.neural.vision.views import photo_views

        if (fresh := not (start.digest or start.names)) and self.pretrained is None:
            self.notes_.append(
                f"{start.name!r} has no pretrained weights, so it was trained from scratch."
            )
        epochs, frozen = self.epochs or (30 if fresh else 8), 0.0 if fresh else self.frozen
        kind = "gentle" if self.augment is True else self.augment
        with self._images(X[columns[0]], y, start, rng) as (images, rows):
            steps = epochs * len(rows) // self.batch
            descent, rate = self.descent(start, steps, self.batch, (1e-3, 3e-4))
            network = start.with_state(self._axes(images, rng)).build(new_seed(rng))
            taught = train_network(
                network,
                images,
                self._lesson(y[rows], weights[rows], rng),
                photo_views(kind, banded=bool(start.bands)) if kind else None,
                descent,
                epochs=epochs,
                rate=rate,
                batch=self.batch,
                frozen=frozen,
                compiled=self.compile,
            )
            trained = start.with_state(network.state(), whole=not frozen)
            head = self._head(trained, self._taught(taught), images, y[rows], weights[rows])
        return Chain((*trained.features_of(columns[0], network.width), head))


class PcaCnn(PhotoNetwork):
    """After Jacob (2021). Ours: `cnn` on photos rebuilt from their principal components.

    Parameters
    ----------
    components : int
        Of up to 2,000 training photos.
    """

    side: int | None = 96
    components: int = 100
    _rules = {"components": whole(1)}

    def _axes(self, images: Array, rng: np.random.Generator) -> dict[str, Floats]:
        from sklearn.utils.extmath import randomized_svd

        some = images[np.sort(rng.permutation(len(images))[:2_000])]
        flat = some.transpose(0, 3, 1, 2).reshape(len(some), -1) / np.float32(255)
        centre, rank = flat.mean(axis=0), min(self.components, *flat.shape)
        return {
            "centre": centre,
            "axes": randomized_svd(flat - centre, rank, random_state=new_seed(rng))[2],
        }


class SmoteCnnBoost(PhotoNetwork):
    """After Gao (2024). Ours: SMOTE on the pixels, `cnn` on those, and LightGBM on its features.

    It holds the resampled photos in memory, so `side` should stay small.
    """

    side: int | None = 32

    @contextmanager
    def _images(
        self, X: Rows, y: Ints, start: Backbone, rng: np.random.Generator
    ) -> Iterator[tuple[Array, Ints]]:
        with super()._images(X, y, start, rng) as (images, rows):
            counts = np.bincount(y[rows], minlength=y.max() + 1)
            source = SmoteSource(np.array(images).reshape(len(rows), -1), y[rows], 5, rng)
        flat, parents = source.draw(np.arange(len(rows)), (counts.max() - counts) * (counts > 0))
        self.tilt_ = self.tilt_ * counts.max() / counts.clip(1)
        yield flat.reshape(-1, *images.shape[1:]), rows[parents]

    def _head(
        self, trained: Backbone, linear: Linear, images: Array, y: Ints, weights: Floats
    ) -> Form:
        features: Any = np.vstack(
            [trained.network.run(images[n : n + 64], False) for n in range(0, len(y), 64)]
        )
        return BoostedTrees(random_state=0).fit(features, y, weights).form_


class LeNet5(PhotoNetwork):
    model: str = "lenet5"


class AlexNet(PhotoNetwork):
    model: str = "alexnet"


class ZfNet(PhotoNetwork):
    model: str = "zfnet"


class OverFeat(PhotoNetwork):
    model: str = "overfeat"


class GoogLeNet(PhotoNetwork):
    model: str = "googlenet"


class Vgg16(PhotoNetwork):
    model: str = "vgg16"


class Vgg19(PhotoNetwork):
    model: str = "vgg19"


class ResNet18(PhotoNetwork):
    model: str = "resnet18"


class ResNet50(PhotoNetwork):
    model: str = "resnet50"


class InceptionV2(PhotoNetwork):
    model: str = "inception-v2"


class InceptionV3(PhotoNetwork):
    model: str = "inception-v3"


class InceptionV4(PhotoNetwork):
    model: str = "inception-v4"


class DenseNet121(PhotoNetwork):
    model: str = "densenet121"


class SwinT(PhotoNetwork):
    model: str = "swin-t"


class PsoriasisCnn(PhotoNetwork):
    model: str = "psoriasis-cnn"
