"""The file in which `pretrain` keeps an encoder: its arrays, and a header that describes them."""

import hashlib
import json
import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors import numpy as tensors

from rarebird.arrays import Array
from rarebird.catalog import ENCODER_FILE, unbracket
from rarebird.errors import RarebirdError
from rarebird.forms import Backbone

FORMAT, FORMAT_VERSION = "rarebird-encoder", 1
_WEIGHT = "weights/"


def _digest(about: dict[str, Any], arrays: dict[str, Array]) -> str:
    digest = hashlib.sha256(json.dumps(about, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(f"{name} {arrays[name].shape}".encode() + arrays[name].tobytes())
    return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class EncoderFile:
    backbone: Backbone
    method: str
    #: Hashes of the photos whose labels it was taught.
    taught: Array
    #: Where it was read from.
    path: Path | None = None

    def write(self, path: Path) -> None:
        own = self.backbone
        arrays = {
            _WEIGHT + name: values for name, values in zip(own.names, own.values, strict=True)
        }
        arrays |= {"taught": self.taught}
        arrays |= {} if own.band_limits is None else {"band_limits": own.band_limits}
        about = {"format": FORMAT, "version": FORMAT_VERSION, "method": self.method}
        about |= {"network": own.name, "side": own.side, "band_counts": own.band_counts}
        arrays = {name: np.ascontiguousarray(values) for name, values in arrays.items()}
        header = json.dumps(about | {"digest": _digest(about, arrays)})
        path.write_bytes(tensors.save(arrays, {"rarebird": header}))

    @classmethod
    def at(cls, model: object) -> Self | None:
        """The encoder that `model` names, by its file or its folder, if it names one."""
        path = os.path.expanduser(unbracket(str(model)))  # noqa: PTH111
        for file in filter(os.path.isfile, (os.path.join(path, ENCODER_FILE), path)):  # noqa: PTH118
            if file.endswith(".safetensors"):
                return cls(*_read(Path(file).resolve(), Path(file).stat().st_mtime_ns), Path(file))
        return None


@lru_cache(maxsize=2)
def _read(file: Path, changed: int) -> tuple[Backbone, str, Array]:
    try:
        with safe_open(file, "numpy") as stored:
            about = json.loads((stored.metadata() or {}).get("rarebird", "{}"))
            if about.get("format") != FORMAT:
                raise RarebirdError(f"{file} is not an encoder that `rarebird pretrain` wrote.")
            if about["version"] > FORMAT_VERSION:
                raise RarebirdError(f"{file} was made by a newer rarebird. Upgrade to open it.")
            arrays = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118
        if (digest := about.pop("digest")) != _digest(about, arrays):
            raise ValueError("its contents have changed")
        names = sorted(name for name in arrays if name.startswith(_WEIGHT))
        backbone = Backbone(
            about["network"],
            about["side"],
            names=tuple(name.removeprefix(_WEIGHT) for name in names),
            values=tuple(arrays[name] for name in names),
            band_counts=tuple(about["band_counts"]),
            band_limits=arrays.get("band_limits"),
            encoder=digest,
        )
        backbone.check()
        return backbone, about["method"], arrays["taught"]
    except RarebirdError:
        raise
    except (SafetensorError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise RarebirdError(
            f"{file} is damaged ({str(error)[:100]}). Copy it again from its source."
        ) from error
