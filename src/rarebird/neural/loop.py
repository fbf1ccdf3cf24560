"""The one training loop."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import monotonic
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rarebird.arrays import Ints
from rarebird.errors import RarebirdError, duration
from rarebird.neural import Losses, ranks
from rarebird.neural.checkpoint import Checkpoint
from rarebird.neural.device import reduced_precision
from rarebird.parallel import tick

_FEW_STEPS = 100
_TIMED, _LONG = 2.0, 60.0  # seconds: of steps that give the pace, and of a run worth announcing


def in_batches(rows: Ints, most: int) -> list[Ints]:
    """Batches of one size, as compiled networks need, for which the last few rows are left out."""
    size = max(1, len(rows) // -(-len(rows) // most) // ranks.size()) * ranks.size()
    return list(np.resize(rows, (max(1, len(rows) // size), size)))


@dataclass(frozen=True)
class Descent:
    """AdamW, whose rate rises and falls in straight lines, or SGD with momentum and a cosine."""

    optimiser: str = "adamw"
    #: Of the weights. None is the optimiser's usual.
    decay: float | None = None

    def start(self, groups: list[dict[str, Any]]) -> torch.optim.Optimizer:
        if self.optimiser == "sgd":
            decay = 5e-4 if self.decay is None else self.decay
            return torch.optim.SGD(groups, momentum=0.9, weight_decay=decay, fused=True)
        decay = 1e-2 if self.decay is None else self.decay
        return torch.optim.AdamW(groups, weight_decay=decay, fused=True)

    def share(self, along: float) -> float:
        """Of the peak rate, at this share of the run."""
        if self.optimiser == "sgd":
            return min(along / 0.03, (1 + math.cos(math.pi * along)) / 2)
        return min(along / 0.1, (1 - along) / 0.9)

    @property
    def longest_gradient(self) -> float:
        return 10.0 if self.optimiser == "sgd" else 1.0


class Hooks:
    """What a method does between the steps."""

    def before_epoch(self, epoch: int) -> None:
        pass

    def before_step(self, epoch: int, step: int, along: float) -> None:
        pass

    def after_step(self) -> None:
        pass

    def after_epoch(self) -> None:
        pass


class _Pace:
    """Shows progress, and on a processor soon adds how long a long run will take."""

    def __init__(self, stage: str, device: torch.device) -> None:
        self._stage, self._waiting = stage, bool(stage) and device.type == "cpu"
        self._times: list[float] = []

    def show(self, done: int, total: int) -> None:
        if self._waiting:
            self._times.append(monotonic())
            # The first step also prepares the network.
            if len(self._times) > 2 and (spent := self._times[-1] - self._times[1]) > _TIMED:
                left, self._waiting = spent / (len(self._times) - 2) * (total - done), False
                if left > _LONG:
                    self._stage += f", which will take about {duration(left)} on this CPU"
        tick(self._stage, done, total)


def train[Batch](
    network: nn.Module,
    rates: Sequence[tuple[nn.Module, float]],
    batches: Callable[[int], Sequence[Batch]],
    loss_of: Callable[[Batch], Tensor],
    epochs: int,
    *,
    descent: Descent = Descent(),
    hooks: Hooks = Hooks(),  # noqa: B008  It has no state.
    validation: Sequence[Batch] = (),
    patience: int = 5,
    mixed_precision: bool = True,
    checkpoint: Checkpoint | None = None,
    stage: str = "",
) -> Losses:
    """`rates` gives the peak rate of each part of `network`, and `batches` an epoch's batches.

    With `validation`, training stops after `patience` epochs with no gain, and keeps the best
    weights. With `checkpoint`, it goes on from where it was stopped, and so `batches` must give
    the same for an epoch whenever it is asked. Only the end of an epoch waits for the device.
    """
    groups = [
        {"params": own, "peak": rate}
        for part, rate in rates
        if (own := [p for p in part.parameters() if p.requires_grad])
    ]
    optimiser = descent.start(groups)
    trained = [p for group in optimiser.param_groups for p in group["params"]]
    device = trained[0].device
    losses, best, pace = Losses(), None, _Pace(stage, device)
    total, done = torch.zeros((), device=device), 0  # of this epoch
    if saved := checkpoint and checkpoint.read():
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        losses.training, done, total = saved["losses"], saved["done"], saved["total"].to(device)

    def state() -> dict[str, Any]:
        parts = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
        return parts | {"losses": losses.training, "done": done, "total": total}

    def loss(batch: Batch) -> Tensor:
        with reduced_precision(device, mixed_precision):
            return loss_of(batch)

    for epoch in range(len(losses.training), epochs):
        network.train()
        if not done:
            hooks.before_epoch(epoch)
        steps = batches(epoch)
        for batch in steps[done:]:
            pace.show(epoch * len(steps) + done, epochs * len(steps))
            along = (epoch + (done + 0.5) / len(steps)) / epochs
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * descent.share(along)
            hooks.before_step(epoch, done, along)
            (value := loss(batch)).backward()
            ranks.average_gradients(trained)
            nn.utils.clip_grad_norm_(
                trained, descent.longest_gradient, foreach=device.type != "mps"
            )
            optimiser.step()
            optimiser.zero_grad()
            hooks.after_step()
            total, done = total + value.detach(), done + 1
            if checkpoint and done < len(steps):
                checkpoint.offer(state)
        if not total.isfinite():
            raise RarebirdError("Training diverged: the loss is no longer finite. Lower `rate`.")
        losses.training.append(float(total) / len(steps))
        total, done = torch.zeros_like(total), 0
        network.eval()
        hooks.after_epoch()
        if checkpoint:
            checkpoint.offer(state, last=epoch in (0, epochs - 1))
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
    norms = [own for own in network.modules() if isinstance(own, nn.modules.batchnorm._BatchNorm)]
    if norms and epochs * len(steps := batches(epochs - 1)) < _FEW_STEPS:
        network.train()
        hooks.before_step(epochs - 1, len(steps), 1)
        _settle(norms, loss, steps)
    network.eval()
    return losses


@torch.no_grad()
def _settle[Batch](
    norms: Sequence[Any], loss: Callable[[Batch], Tensor], batches: Sequence[Batch]
) -> None:
    """Batch norm's running statistics lag far behind a short run, so they are taken afresh."""
    usual = [own.momentum for own in norms]
    for own in norms:
        own.reset_running_stats()
        own.momentum = None  # a plain mean
    with torch.compiler.set_stance("force_eager"):
        for batch in batches[:8]:
            loss(batch)
    for own, momentum in zip(norms, usual, strict=True):
        own.momentum = momentum
