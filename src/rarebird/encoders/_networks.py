"""Choosing a network for photos, its starting weights, and how it is trained."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rarebird.encoders._encoder_file import EncoderFile
from rarebird.errors import RarebirdError
from rarebird.forms import Backbone
from rarebird.method import FLAG, NAME, POSITIVE, Method, among, between, whole
from rarebird.neural.vision.sources import (
    DEFAULT_NETWORK,
    DEFAULT_SIDE,
    SMALL,
    WRITTEN,
    find_weights,
    full_name,
)
from rarebird.photos import Bands, Photo, shorter_side

_SMALL_SIDE = 48  # up to which a new ResNet-18 gets the stem for small images


class UsesNetwork(Method):
    """
    Parameters
    ----------
    model : str
        A catalogued network, any of timm's, `torchvision/NAME`, or an encoder from `pretrain`.
    side : int or None
        The pixels of the square into which a photo is squeezed. None is the network's usual.
    """

    model: str = DEFAULT_NETWORK
    side: int | None = None
    _rules = {"model": NAME, "side": whole(8).or_none()}

    @property
    def from_scratch(self) -> bool:
        return False

    def network(self, side: int | None = None) -> tuple[str, int]:
        """Its full name and its side, which is `side` unless it has been given one."""
        if saved := EncoderFile.at(self.model):
            if self.side not in (None, saved.backbone.side):
                raise RarebirdError(
                    f"{self.model} takes photos of {saved.backbone.side} pixels. Leave out `side`."
                )
            return saved.backbone.name, saved.backbone.side
        name = full_name(str(self.model))
        side = self.side or (side if name not in WRITTEN or name in SMALL else None)
        if self.from_scratch and self.model == "resnet18" and (side or np.inf) <= _SMALL_SIDE:
            name = "resnet18-3x3"
        if side or self.model == DEFAULT_NETWORK:
            return name, side or DEFAULT_SIDE
        from rarebird.neural.vision.network import usual_side

        return name, usual_side(name)

    def start(self, bands: Bands | None = None, side: int | None = None) -> Backbone:
        """The network before any training here. An encoder keeps its own bands."""
        name, side = self.network(side)
        if saved := EncoderFile.at(self.model):
            return saved.backbone
        counts, limits = bands or ((), None)
        own = Backbone(name, side, band_counts=counts, band_limits=limits)
        if self.from_scratch:
            return own
        weights = find_weights(name)
        return replace(own, revision=weights.revision, digest=weights.digest)

    def outside_inputs(self) -> str:
        own = self.start()
        return own.encoder or own.digest or ""


class TrainsNetwork(UsesNetwork):
    """
    Parameters
    ----------
    pretrained : bool or None
        Whether it starts from the network's published weights.
    optimiser : "adamw", "sgd" or None
        None is SGD for a ResNet from scratch in a run of 2,000 steps or more.
    rate, decay : float or None
        The peak learning rate, and the weight decay. None suits the optimiser and the start.
    compile : bool or None
        None compiles the network for a long run on a GPU.
    """

    model: str = "resnet18"
    pretrained: bool | None = None
    optimiser: str | None = None
    rate: float | None = None
    decay: float | None = None
    compile: bool | None = None
    _rules = {
        "pretrained": FLAG.or_none(),
        "optimiser": among("adamw", "sgd").or_none(),
        "rate": POSITIVE.or_none(),
        "decay": between(0, 1).or_none(),
        "compile": FLAG.or_none(),
    }

    def start_for(self, photos: Sequence[Photo], sides: tuple[int, int] | None = None) -> Backbone:
        """With these photos' bands, and with their usual side if that is within `sides`."""
        bands, side = Bands.of(photos), None
        if sides := sides or ((8, 96) if bands else None):
            side = int(
                np.clip(np.median([*map(shorter_side, photos[:: 1 + len(photos) // 20])]), *sides)
            )
        return self.start(bands, side)

    def descent(
        self, start: Backbone | None, steps: int, batch: int, rates: tuple[float, float]
    ) -> tuple[Any, float]:
        """How to train, and at what peak rate. `rates` are AdamW's, afresh and when fine-tuning."""
        from rarebird.neural.loop import Descent

        fresh = start is None or not (start.digest or start.names)
        # The networks without batch norm need AdamW as much as the transformers do.
        residual = start is not None and "resnet" in start.name
        optimiser = self.optimiser or ("sgd" if fresh and residual and steps >= 2_000 else "adamw")
        if optimiser == "sgd":
            rate = (0.15 if fresh else 0.01) * batch / 256
        else:
            attends = start is not None and ("vit" in start.name or "swin" in start.name)
            rate = rates[0] if fresh else rates[1] / (6 if attends else 1)
        return Descent(optimiser, self.decay), self.rate or rate
