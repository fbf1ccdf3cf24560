"""The one training loop."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from rarebird.errors import RarebirdError
from rarebird.neural import Losses
from rarebird.neural.device import fast_precision
from rarebird.parallel import tick

Batch = TypeVar("Batch")

_WARM_UP = 0.1  # of the steps


def shuffled(rows: int, size: int, rng: np.random.Generator) -> Sequence[Tensor]:
    """One epoch's batches of row numbers."""
    return torch.from_numpy(rng.permutation(rows)).tensor_split(-(-rows // size))


def train(
    network: nn.Module,
    rates: Sequence[tuple[nn.Module, float]],
    batches: Callable[[], Sequence[Batch]],
    loss_of: Callable[[Batch], Tensor],
    epochs: int,
    *,
    validation: Sequence[Batch] = (),
    patience: int = 5,
    mixed_precision: bool = True,
    stage: str = "",
) -> Losses:
    """AdamW with clipped gradients, and a rate that rises and then falls in straight lines.

    `rates` gives the peak rate of each part of `network`, and `batches` each epoch's. With
    `validation`, training stops after `patience` epochs with no gain, and keeps the best weights.
    """
    groups: list[dict[str, Any]] = [
        {"params": [p for p in part.parameters() if p.requires_grad], "peak": rate}
        for part, rate in rates
    ]
    trained = [p for group in groups for p in group["params"]]
    optimiser, device = torch.optim.AdamW(groups, fused=True), trained[0].device
    reduced = mixed_precision and fast_precision(device) == torch.bfloat16

    def loss(batch: Batch) -> Tensor:
        with torch.autocast(device.type, torch.bfloat16, enabled=reduced):
            return loss_of(batch)

    losses, best = Losses(), None
    for epoch in range(epochs):
        network.train()
        total, steps = torch.zeros((), device=device), batches()
        for n, batch in enumerate(steps):
            tick(stage, epoch * len(steps) + n, epochs * len(steps))
            along = (epoch + (n + 0.5) / len(steps)) / epochs
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * min(along / _WARM_UP, (1 - along) / (1 - _WARM_UP))
            (value := loss(batch)).backward()
            nn.utils.clip_grad_norm_(trained, 1.0, foreach=True)
            optimiser.step()
            optimiser.zero_grad()
            total += value.detach()
        if not total.isfinite():
            raise RarebirdError("Training diverged: the loss is no longer finite. Lower `rate`.")
        losses.training.append(float(total) / len(steps))
        network.eval()
        if validation:
            with torch.no_grad():
                losses.validation.append(float(sum(map(loss, validation))) / len(validation))
            since_best = epoch - losses.validation.index(min(losses.validation))
            if not since_best:
                best = {name: values.clone() for name, values in network.state_dict().items()}
            elif since_best >= patience:
                break
    if best is not None:
        network.load_state_dict(best)
    return losses
