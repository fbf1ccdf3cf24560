"""Training a network on photos under a linear head."""

import errno
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from rarebird.arrays import Array, Ints
from rarebird.errors import RarebirdError
from rarebird.neural.classifier import Head, Lesson
from rarebird.neural.device import chosen_device
from rarebird.neural.feed import Feed, at_full_speed, runner
from rarebird.neural.loop import Descent, in_batches
from rarebird.neural.views import Draw, View
from rarebird.neural.vision.network import Vision
from rarebird.parallel import cores_each, run_all, tick
from rarebird.photos import Bands, Photo, pixels

_AT_ONCE = 64


@contextmanager
def _room() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        raise RarebirdError(
            f"There is no room for the resized photos in {tempfile.gettempdir()}. Make some, or "
            "set the environment variable TMPDIR to another folder."
        ) from error


@contextmanager
def decoded(photos: Sequence[Photo], side: int, bands: Bands | None) -> Iterator[Array]:
    """All the photos at the network's size, in a temporary file rather than in memory."""
    with _room(), tempfile.TemporaryFile() as file:
        shape = len(photos), side, side, sum(bands.counts) if bands else 3

        def block(start: int) -> bytes:
            return b"".join(pixels(own, side, bands).tobytes() for own in photos[start : start + 8])

        # Written rather than mapped, since a mapped file on a full disk kills the process.
        for first in range(0, len(photos), step := _AT_ONCE * cores_each()):
            tick("", first, len(photos))
            file.writelines(
                run_all(block, range(first, min(first + step, len(photos)), 8), cores_each())
            )
        file.flush()
        yield np.memmap(file, np.uint8, "r", shape=shape)


class _Dropout(nn.Module):
    """From a generator of its own, since threads share PyTorch's."""

    def __init__(self, share: float, generator: torch.Generator) -> None:
        super().__init__()
        self.share, self.generator = share, generator

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        return (
            x * Draw(len(x), self.generator).chance(1 - self.share, *x.shape[1:]) / (1 - self.share)
        )


def for_training(
    network: Vision, device: torch.device, generator: torch.Generator | None
) -> Vision:
    """On the device, channels last, and with dropout from `generator` or none."""
    for name, part in list(network.named_modules()):
        if isinstance(part, nn.Dropout) and part.p:
            network.set_submodule(name, _Dropout(part.p, generator) if generator else nn.Identity())
    return network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


def train_network(
    network: Vision,
    images: Array,
    lesson: Lesson,
    view: View | None,
    descent: Descent,
    *,
    epochs: int,
    rate: float,
    batch: int,
    frozen: float,
    compiled: bool | None,
) -> Head:
    device, parameters = chosen_device(), list(network.parameters())
    before = np.cumsum([0, *(own.numel() for own in parameters)])
    for own, done in zip(parameters, before, strict=False):
        own.requires_grad_(bool(done >= frozen * before[-1]) or own is parameters[-1])
    generator = torch.Generator(device).manual_seed(int(lesson.rng.integers(2**31)))
    network, feed = for_training(network, device, generator), Feed(images, device)
    through = runner(compiled, device, epochs * images[..., 0].size)

    def features(rows: Ints) -> Tensor:
        x = feed[rows]
        return through(network, view(x, generator) if view else x.permute(0, 3, 1, 2) / 255)

    with at_full_speed(device, min(batch, len(images)) * images[0, ..., 0].size):
        return lesson.teach(
            network,
            network.width,
            features,
            lambda rows: in_batches(rows, batch),
            rate=rate,
            head_rate=rate if descent.optimiser == "sgd" else 2e-3,
            epochs=epochs,
            descent=descent,
            stage="Training the network",
        )
