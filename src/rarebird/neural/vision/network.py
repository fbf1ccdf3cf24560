"""Any network for photos, as a function from pixels to features."""

import time
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rarebird.arrays import Array, Floats
from rarebird.errors import RarebirdError
from rarebird.neural.device import chosen_device, fast_precision, threads
from rarebird.neural.seeding import seeded
from rarebird.neural.vision import classic
from rarebird.neural.vision.sources import (
    DEFAULT_NETWORK,
    DEFAULT_SIDE,
    SMALL,
    WRITTEN,
    Weights,
    full_name,
)
from rarebird.photos import ABSENT

_IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_DEPTHS = 4


def usual_side(name: str) -> int:
    if name in WRITTEN or name == full_name(DEFAULT_NETWORK):
        return WRITTEN.get(name, DEFAULT_SIDE)
    if name.startswith("timm/"):
        import timm

        return min(
            getattr(timm.get_pretrained_cfg(name[5:].partition(".")[0]), "input_size", (3, 224))[1],
            299,
        )
    return 299 if "inception" in name else 224


def _body(name: str, side: int, weights: Weights | None, bands: int) -> tuple[nn.Module, Any]:
    """The network without its classifying layer, and the mean and deviation that it expects."""
    if bands != 3 and not (name in SMALL or name.startswith("timm/")):
        raise ValueError(
            f"it takes 3 bands and these have {bands}. Use resnet18, or another of timm's."
        )
    if name in WRITTEN:
        more = {"bands": bands} if name in SMALL else {}
        return getattr(classic, name.replace("-", "_"))(**more)[:-1], _IMAGENET
    library, _, own = name.partition("/")
    if library == "timm":
        import timm

        given: dict[str, Any] = {"pretrained": bool(weights), "num_classes": 0, "in_chans": bands}
        if own not in timm.list_pretrained(own):  # weights of the user's own, under a tag of theirs
            own = own.partition(".")[0]
        given |= {"pretrained_cfg_overlay": {"file": str(weights.file)}} if weights else {}
        try:
            body: Any = timm.create_model(own, img_size=side, **given)
        except TypeError:  # A convolutional network takes any size, and no such argument.
            body = timm.create_model(own, **given)
        return body, (body.pretrained_cfg["mean"], body.pretrained_cfg["std"])
    from torchvision.models import get_model

    inception = {"aux_logits": False, "init_weights": False, "transform_input": bool(weights)}
    body = get_model(own, **(inception if own in ("googlenet", "inception_v3") else {}))
    if weights:
        state = torch.load(weights.file, weights_only=True)
        body.load_state_dict({key: state[key] for key in body.state_dict()})
    last = [key for key, part in body.named_modules() if isinstance(part, nn.Linear | nn.Conv2d)][
        -1
    ]
    body.set_submodule(last, nn.Identity())
    return body, _IMAGENET


class Vision(nn.Module):
    """From (rows, bands, side, side) between 0 and 1 to the penultimate features.

    With `components`, a photo is first rebuilt from that many principal components. `bands`
    is 0 for red, green and blue.
    """

    def __init__(
        self,
        name: str,
        side: int,
        weights: Weights | None,
        seed: int = 0,
        components: int = 0,
        bands: int = 0,
    ) -> None:
        super().__init__()
        try:
            with seeded(seed):
                self.body, (mean, deviation) = _body(name, side, weights, bands or 3)
            if bands:  # The bands that an image lacks then add nothing.
                mean, deviation = [ABSENT / 255], [0.25]
            self.mean, self.deviation = (
                nn.Buffer(torch.tensor(own)[:, None, None], persistent=False)
                for own in (mean, deviation)
            )
            self.axes = nn.Buffer(torch.zeros(components, (values := (bands or 3) * side * side)))
            self.centre = nn.Buffer(torch.zeros(values * bool(components)))
            with torch.no_grad():
                self.width = self.eval()(torch.zeros(1, bands or 3, side, side)).shape[1]
        except (RuntimeError, ValueError, AssertionError, KeyError) as error:
            raise RarebirdError(
                f"Cannot build {name} for photos of {side} pixels: {str(error)[:200]}"
            ) from error

    def _prepared(self, x: Tensor) -> Tensor:
        if len(self.axes):
            x = (((x.flatten(1) - self.centre) @ self.axes.T) @ self.axes + self.centre).view(
                x.shape
            )
        return (x - self.mean) / self.deviation

    def forward(self, x: Tensor) -> Tensor:
        features = self.body(self._prepared(x))
        return features.flatten(2).mean(dim=2) if features.ndim > 2 else features

    def embed(self, x: Tensor, pooled: bool) -> Tensor:
        """With `pooled`, a plain transformer gives for each of four depths, the last first: its
        class token, and its patches' mean, deviation and maximum."""
        body: Any = self.body
        if not pooled or type(body).__name__ != "VisionTransformer" or body.cls_token is None:
            return self(x).float()
        depths = sorted({-(-n * len(body.blocks) // _DEPTHS) - 1 for n in range(1, _DEPTHS + 1)})
        found = body.forward_intermediates(
            self._prepared(x),
            indices=depths,
            return_prefix_tokens=True,
            output_fmt="NLC",
            intermediates_only=True,
        )
        parts = []
        for tokens in reversed(found):
            patches, first = (
                nn.functional.layer_norm(own.float(), own.shape[-1:]) for own in tokens
            )
            mean = patches.mean(dim=1)
            parts += [
                first[:, 0],
                mean,
                ((patches - mean[:, None]).square().mean(dim=1) + 1e-6).sqrt(),
                patches.amax(dim=1),
            ]
        return torch.cat(parts, dim=1)

    def set_state(self, state: Mapping[str, Floats]) -> None:
        self.load_state_dict(
            {name: torch.tensor(values) for name, values in state.items()}, strict=False
        )

    def state(self) -> dict[str, Floats]:
        """All that training can have changed, with the large arrays in half precision."""
        fixed = {name for name, own in self.named_parameters() if not own.requires_grad}
        return {
            name: (own.half() if own.ndim > 1 and name != "axes" else own.float())
            .cpu()
            .contiguous()
            .numpy()
            for name, own in self.state_dict().items()
            if name not in fixed and own.numel() and own.is_floating_point()
        }

    def ready(self) -> Vision:
        """For inference, on the chosen device."""
        device = chosen_device()
        return self.eval().requires_grad_(False).to(device, fast_precision(device))

    def run(self, images: Array, pooled: bool) -> Floats:
        with threads(1), torch.inference_mode():
            found = self.embed(as_input(images, self.mean.device).to(self.mean.dtype), pooled)
        return found.clamp(-6e4, 6e4).half().cpu().numpy()


def as_input(images: Array, device: Any) -> Tensor:
    """Bytes of (rows, side, side, 3), which keep that channels-last layout."""
    return torch.tensor(images, device=device).permute(0, 3, 1, 2) / 255


@cache
def cost(name: str, side: int) -> tuple[int, float]:
    """The parameters without the last layer, and the photos a second that one core embeds."""
    network, images = Vision(name, side, None).ready(), np.zeros((8, side, side, 3), np.uint8)
    network.run(images, False)
    start = time.perf_counter()
    network.run(images, False)
    return sum(own.numel() for own in network.parameters()), len(images) / (
        time.perf_counter() - start
    )
