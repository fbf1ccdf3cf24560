"""Where networks run, and in what precision."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from typing import Any

from rarebird.errors import RarebirdError
from rarebird.extras import require_extra

_ASKED: ContextVar[str] = ContextVar("device", default="auto")


@contextmanager
def running_on(device: object) -> Iterator[None]:
    """Apply --device to the networks used inside."""
    name = str(device or "auto").strip().lower()
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d{1,2})?", name):
        raise RarebirdError(f"--device is auto, cpu, cuda, cuda:N or mps, not {device!r}.")
    token = _ASKED.set(name)
    try:
        if name not in ("auto", "cpu"):
            chosen_device()
        yield
    finally:
        _ASKED.reset(token)


def takes_device[**P, R](verb: Callable[P, R]) -> Callable[P, R]:
    """Run a function on the device that its keyword `device` names."""

    @wraps(verb)
    def wrapped(*arguments: P.args, **keywords: P.kwargs) -> R:
        with running_on(keywords.get("device")):
            return verb(*arguments, **keywords)

    return wrapped


def chosen_device() -> Any:
    torch = require_extra("torch", "A neural network")
    found = [f"cuda:{n}" for n in range(torch.cuda.device_count())]
    found += ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    asked = {"auto": found[0], "cuda": "cuda:0"}.get(_ASKED.get(), _ASKED.get())
    if asked not in found:
        raise RarebirdError(f"--device: there is no {asked} here, only {', '.join(found)}.")
    return torch.device(asked)


@cache
def fast_precision(device: Any) -> Any:
    """bfloat16 where the processor has instructions for it. Emulated, it is far slower."""
    import torch

    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def reduced_precision(device: Any, wanted: bool = True) -> Any:
    """A context in which products are taken in `fast_precision`."""
    import torch

    enabled = wanted and fast_precision(device) == torch.bfloat16
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled)


@contextmanager
def threads(count: int) -> Iterator[None]:
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
