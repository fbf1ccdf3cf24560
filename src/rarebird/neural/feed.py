"""Getting batches to the device, and through a network, without waiting for it."""

import shutil
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from rarebird.arrays import Array, Ints
from rarebird.extras import installed
from rarebird.neural.device import threads
from rarebird.parallel import cores_each

_FOR_A_CORE = 50_000  # pixels in a step, below which threads mostly wait for each other
_COPIED = 2**28  # bytes at once
#: Pixels to train on, from which compiling, which takes about a minute, pays on a large GPU.
_WORTH_COMPILING = 4e9


def placed(values: Array, device: torch.device) -> Tensor:
    own = torch.from_numpy(np.array(values, order="C"))
    if device.type != "cuda":
        return own.to(device)
    return own.pin_memory().to(device, non_blocking=True)


def _free(device: torch.device) -> int:
    cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + cached


class Feed:
    """Rows of an array or a mapped file. They stay on a GPU that has room, and else stream."""

    def __init__(self, values: Array, device: torch.device) -> None:
        self.values, self.device, self._held = values, device, None
        if device.type == "cuda" and values.nbytes < _free(device) / 3:
            self._held = placed(values[:1], device).new_empty(values.shape)
            for start in range(0, len(values), step := 1 + _COPIED // values[0].nbytes):
                self._held[start : start + step] = placed(values[start : start + step], device)

    def __getitem__(self, rows: Ints) -> Tensor:
        if self._held is None:
            return placed(self.values[rows], self.device)
        return self._held[placed(rows, self.device)]


def _through(network: nn.Module, x: Tensor) -> Tensor:
    return network(x)


def runner(
    compiled: bool | None, device: torch.device, pixels: float
) -> Callable[[nn.Module, Tensor], Tensor]:
    """What passes a batch through a network. None compiles for a long run on a GPU."""
    if compiled is None:
        able = device.type == "cuda" and installed("triton") and shutil.which("gcc")
        compiled = bool(able and pixels >= _WORTH_COMPILING)
    if not compiled:
        return _through
    # Earlier networks' graphs would count towards the limit on recompiling.
    torch._dynamo.reset_code(_through.__code__)  # type: ignore[attr-defined]
    return torch.compile(_through, dynamic=False)


@contextmanager
def at_full_speed(device: torch.device, pixels: int) -> Iterator[None]:
    """With the cores that a step of `pixels` can use, or a GPU's fastest convolutions."""
    if device.type != "cuda":
        with threads(min(cores_each(), 1 + pixels // _FOR_A_CORE)):
            yield
        return
    before, torch.backends.cudnn.benchmark = torch.backends.cudnn.benchmark, True
    try:
        with threads(1), warnings.catch_warnings():
            warnings.filterwarnings("ignore", message="TensorFloat32")
            yield
    finally:
        torch.backends.cudnn.benchmark = before
