"""Training a network on photos, with each batch augmented on the device."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from rarebird.arrays import Array, Floats, Ints
from rarebird.neural import Losses
from rarebird.neural.device import chosen_device, threads
from rarebird.neural.loop import shuffled, train
from rarebird.neural.vision.network import Vision, as_input
from rarebird.parallel import current_jobs, tick
from rarebird.photos import Photo, pixels

_HEAD_RATE = 2e-3


@contextmanager
def decoded(photos: Sequence[Photo], side: int) -> Iterator[Array]:
    """All the photos at the network's size, in a temporary file rather than in memory."""
    with tempfile.TemporaryFile() as file:
        images = np.memmap(file, np.uint8, "w+", shape=(len(photos), side, side, 3))
        for n, photo in enumerate(photos):
            tick("", n, len(photos))
            images[n] = pixels(photo, side)
        yield images


def augmented(x: Tensor, rng: np.random.Generator) -> Tensor:
    """Each photo gets its own crop, turn, mirror, brightness and contrast."""
    n = len(x)
    zoom, angle = rng.uniform(0.75, 1, n), rng.uniform(-0.2, 0.2, n)
    (across, down), mirror = (1 - zoom) * rng.uniform(-1, 1, (2, n)), rng.choice([-1, 1], n)
    cos, sin = zoom * np.cos(angle), zoom * np.sin(angle)
    drawn = np.column_stack(
        [mirror * cos, -sin, across, mirror * sin, cos, down, *rng.uniform(0.85, 1.15, (2, n))]
    )
    own = torch.tensor(drawn, dtype=torch.float32, device=x.device)
    with torch.autocast(x.device.type, enabled=False):
        grid = nn.functional.affine_grid(
            own[:, :6].view(n, 2, 3), list(x.shape), align_corners=False
        )
        x = nn.functional.grid_sample(x, grid, padding_mode="reflection", align_corners=False)
    mean, (brightness, contrast) = (
        x.mean(dim=(1, 2, 3), keepdim=True),
        own[:, 6:].T[..., None, None, None],
    )
    return (
        (((x - mean) * contrast + mean) * brightness)
        .clamp(0, 1)
        .contiguous(memory_format=torch.channels_last)
    )


class _Dropout(nn.Module):
    """From a generator of its own, since threads share PyTorch's."""

    def __init__(self, share: float, rng: np.random.Generator) -> None:
        super().__init__()
        self.share, self.rng = share, rng

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        return (
            x
            * torch.tensor(self.rng.random(x.shape) >= self.share, device=x.device)
            / (1 - self.share)
        )


def train_network(
    network: Vision,
    images: Array,
    y: Ints,
    weights: Floats,
    rng: np.random.Generator,
    *,
    classes: int,
    epochs: int,
    rate: float,
    batch: int,
    frozen: float,
    augment: bool,
) -> tuple[dict[str, Floats], Floats, Floats, Losses]:
    """What training changed in the network, the head's weights and bias, and the losses."""
    device, parameters = chosen_device(), list(network.parameters())
    before = np.cumsum([0, *(own.numel() for own in parameters)])
    for own, done in zip(parameters, before, strict=False):
        own.requires_grad_(bool(done >= frozen * before[-1]) or own is parameters[-1])
    for name, part in list(network.named_modules()):
        if isinstance(part, nn.Dropout) and part.p:
            network.set_submodule(name, _Dropout(part.p, rng))
    head = nn.utils.skip_init(nn.Linear, network.width, classes)
    for values in head.parameters():
        nn.init.zeros_(values)
    whole = nn.Sequential(network, head).to(device)
    labels, mass = (
        torch.tensor(y, device=device),
        torch.tensor(weights, dtype=torch.float32, device=device),
    )

    def loss_of(rows: Tensor) -> Tensor:
        x = as_input(images[rows.numpy()], device)
        scores = whole(augmented(x, rng) if augment else x).float()
        return (
            nn.functional.cross_entropy(scores, labels[rows], reduction="none") * mass[rows]
        ).mean()

    with threads(max(1, current_jobs() // 2)):
        rates = [(network, rate), (head, _HEAD_RATE)]
        losses = train(
            whole,
            rates,
            lambda: shuffled(len(y), batch, rng),
            loss_of,
            epochs,
            stage="Training the network",
        )
    fixed = {name for name, own in network.named_parameters() if not own.requires_grad}
    state = {
        name: (values.half() if values.ndim > 1 and name != "axes" else values.float())
        .cpu()
        .numpy()
        for name, values in network.state_dict().items()
        if name not in fixed and values.numel() and values.is_floating_point()
    }
    return state, head.weight.detach().cpu().numpy().T, head.bias.detach().cpu().numpy(), losses
