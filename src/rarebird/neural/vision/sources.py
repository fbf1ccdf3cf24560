"""Where each network and its pretrained weights come from."""

import hashlib
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from rarebird.errors import RarebirdError
from rarebird.extras import how_to_install, installed
from rarebird.neural.weights import FOLDER_VARIABLE

DEFAULT_NETWORK, DEFAULT_SIDE = "dinov2-small", 154
#: Networks that are written here, with the side of their input. None has pretrained weights.
WRITTEN = {"lenet5": 32, "zfnet": 224, "overfeat": 231, "inception-v2": 224, "psoriasis-cnn": 160}
#: Those of them that take small images of any size and any number of bands.
SMALL = ("resnet8", "resnet18-3x3")
WRITTEN |= dict.fromkeys(SMALL, 32)
#: The kinds of view that a method can be given.
VIEWS = ("usual", "moco", "simclr", "weak", "crop-flip", "gentle", "heavy", "x-ray", "spectral")
_TIMM = {
    DEFAULT_NETWORK: "vit_small_patch14_dinov2.lvd142m",
    "dinov2-base": "vit_base_patch14_dinov2.lvd142m",
    "resnet18": "resnet18.a1_in1k",
    "resnet50": "resnet50.a1_in1k",
    "vgg16": "vgg16.tv_in1k",
    "vgg19": "vgg19.tv_in1k",
    "inception-v3": "inception_v3.tv_in1k",
    "inception-v4": "inception_v4.tf_in1k",
    "densenet121": "densenet121.ra_in1k",
    "swin-t": "swin_tiny_patch4_window7_224.ms_in1k",
}


@dataclass(frozen=True)
class Weights:
    file: Path
    revision: str | None
    #: SHA-256 of the file.
    digest: str


def full_name(name: str) -> str:
    """`timm/NAME.TAG`, `torchvision/NAME`, or the name of one written here."""
    if not installed("torch", "timm"):
        raise RarebirdError(f"Photos need the deep extra. {how_to_install('timm')}")
    if name in WRITTEN or name.startswith("torchvision/"):
        return name
    if name in ("alexnet", "googlenet"):
        return f"torchvision/{name}"
    own = _TIMM.get(name, name.removeprefix("timm/"))
    if "." not in own:
        import timm

        if not timm.is_model(own):
            raise RarebirdError(
                f"There is no network {name!r}. Give a name of timm's, or torchvision/NAME."
            )
        own = next(iter(timm.list_pretrained(f"{own}.*")), own)
    return f"timm/{own}"


def find_weights(name: str, revision: str | None = None, digest: str | None = None) -> Weights:
    """For a full name. With `digest`, only that very file."""
    if name in WRITTEN:
        raise RarebirdError(
            f"{name!r} has no pretrained weights. It can only be a learner, from scratch."
        )
    short = name.rpartition("/")[2]
    place = f"{short}/model.{'safetensors' if name.startswith('timm/') else 'pth'}"
    try:
        file = Path(os.environ.get(FOLDER_VARIABLE, os.devnull), place)
        if not file.is_file():
            file, revision = _download(name, revision)
        found = Weights(file, revision, _digest(file, file.stat().st_mtime_ns))
        if digest not in (None, found.digest):
            raise ValueError(f"{file} has other weights than those that the model was trained with")
    except Exception as error:  # The hubs' errors share no base.
        raise RarebirdError(
            f"Cannot get the pretrained weights of {name}{f' at {revision}' * bool(revision)} "
            f"({str(error).strip().partition(chr(10))[0][:200]}). Download them elsewhere, put "
            f"them at FOLDER/{place}, and set the environment variable {FOLDER_VARIABLE} to "
            "FOLDER. A learner can start from random weights with pretrained=false."
        ) from error
    return found


@cache
def _digest(file: Path, changed: int) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@cache
def _download(name: str, revision: str | None) -> tuple[Path, str | None]:
    if name.startswith("timm/"):
        import huggingface_hub as hub

        kept = hub.try_to_load_from_cache(name, "model.safetensors", revision=revision)
        file = Path(
            kept
            if isinstance(kept, str)
            else hub.hf_hub_download(name, "model.safetensors", revision=revision)
        )
        return file, file.parent.name
    import torch
    from torchvision.models import get_model_weights

    url = get_model_weights(name.removeprefix("torchvision/")).DEFAULT.url
    torch.hub.load_state_dict_from_url(url, progress=False, check_hash=True, weights_only=True)
    return Path(torch.hub.get_dir(), "checkpoints", url.rpartition("/")[2]), None
