"""Networks that are trained on a table's first column of photos."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from rarebird.arrays import Array, Floats, Ints, Rows
from rarebird.encoders import UsesNetwork
from rarebird.errors import RarebirdError
from rarebird.forms import Backbone, Chain, ColumnEncoding, Form, Keep, Linear, PhotoCode
from rarebird.learners._base import TableLearner
from rarebird.learners._boosting import BoostedTrees
from rarebird.method import FLAG, POSITIVE, between, new_seed, whole
from rarebird.neural.vision.sources import WRITTEN, find_weights
from rarebird.photos import photo_columns, photos_in
from rarebird.samplers import SmoteSource


class PhotoNetwork(UsesNetwork, TableLearner):
    """Any network for photos under a linear head, fine-tuned or from scratch.

    Parameters
    ----------
    pretrained : bool or None
        None starts from pretrained weights, unless the network is one written here, which has none.
    frozen : float
        The share of the parameters, from the first, that stay as they are.
    epochs, rate : or None
        None is 8 at 0.0003 (0.00005 for a transformer), or from scratch 30 at 0.001.
    batch : int
    augment : bool
        Crop, turn, mirror and relight each photo afresh in every epoch.
    """

    model: str = "resnet18"
    pretrained: bool | None = None
    frozen: float = 0.0
    epochs: int | None = None
    rate: float | None = None
    batch: int = 32
    augment: bool = True
    _rules = {
        "pretrained": FLAG.or_none(),
        "frozen": between(0, 1),
        "epochs": whole(1).or_none(),
        "rate": POSITIVE.or_none(),
        "batch": whole(3),
        "augment": FLAG,
    }

    @property
    def _pretrained(self) -> bool:
        return self.model not in WRITTEN if self.pretrained is None else self.pretrained

    def outside_inputs(self) -> str:
        return super().outside_inputs() if self._pretrained else ""

    def _axes(self, images: Array, rng: np.random.Generator) -> dict[str, Floats]:
        return {}

    @contextmanager
    def _images(
        self, X: Rows, y: Ints, side: int, rng: np.random.Generator
    ) -> Iterator[tuple[Array, Ints]]:
        """The pixels to train on, and the row that each comes from."""
        from rarebird.neural.vision.training import decoded

        rows = np.flatnonzero(X.notna())
        with decoded([own for own in photos_in(X) if own], side) as images:
            yield images, rows

    def _head(
        self, trained: Backbone, linear: Linear, images: Array, y: Ints, weights: Floats
    ) -> Form:
        return linear

    def _learn(self, X: Rows, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        name, side = self.network()
        if not (columns := photo_columns(X)) or X[columns[0]].count() < 2:
            raise RarebirdError(f"{self.title} needs a column of photos.")
        from rarebird.neural.vision.network import Vision
        from rarebird.neural.vision.training import train_network

        start = find_weights(name) if self._pretrained else None
        if self.pretrained is None and not start:
            self.notes_.append(
                f"{name!r} has no pretrained weights, so it was trained from scratch."
            )
        rate = 1e-3 if not start else 5e-5 if "vit" in name or "swin" in name else 3e-4
        with self._images(X[columns[0]], y, side, rng) as (images, rows):
            axes = self._axes(images, rng)
            network = Vision(name, side, start, new_seed(rng), len(axes.get("axes", ())))
            network.set_state(axes)
            frozen = self.frozen if start else 0.0
            state, slopes, bias, self.losses_ = train_network(
                network,
                images,
                y[rows],
                weights[rows],
                rng,
                classes=int(y.max()) + 1,
                epochs=self.epochs or (8 if start else 30),
                rate=self.rate or rate,
                batch=self.batch,
                frozen=frozen,
                augment=self.augment,
            )
            # With nothing frozen, the model holds every weight and needs no others.
            revision, digest = (start.revision, start.digest) if start and frozen else (None, None)
            trained = Backbone(
                name, side, revision, digest, False, tuple(state), tuple(state.values())
            )
            head = self._head(
                trained, Linear(slopes, bias, "softmax"), images, y[rows], weights[rows]
            )
        code = PhotoCode(trained, np.zeros(network.width, "f4"), np.ones(network.width, "f4"))
        return Chain((Keep((columns[0],)), ColumnEncoding((columns[0],), (code,)), head))


class PcaCnn(PhotoNetwork):
    """After Jacob (2021): the network sees each photo as rebuilt from its principal components.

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
    """After Gao (2024): SMOTE on the pixels, a network on those, and LightGBM on its features.

    It holds the resampled photos in memory, so `side` should stay small.
    """

    side: int | None = 32

    @contextmanager
    def _images(
        self, X: Rows, y: Ints, side: int, rng: np.random.Generator
    ) -> Iterator[tuple[Array, Ints]]:
        with super()._images(X, y, side, rng) as (images, rows):
            counts = np.bincount(y[rows], minlength=y.max() + 1)
            source = SmoteSource(np.array(images).reshape(len(rows), -1), y[rows], 5, rng)
        flat, parents = source.draw(np.arange(len(rows)), (counts.max() - counts) * (counts > 0))
        self.tilt_ = self.tilt_ * counts.max() / counts.clip(1)
        yield flat.reshape(-1, side, side, 3), rows[parents]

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
