"""What contrastive methods carry from step to step: a slow copy of a network, and past keys."""

from collections.abc import Callable
from copy import deepcopy

import torch
from torch import Tensor, nn


class Follower(nn.Module):
    """A copy of some networks that gets no gradient, and moves only by `follow`."""

    def __init__(self, *leaders: nn.Module) -> None:
        super().__init__()
        self.copies = nn.ModuleList(map(deepcopy, leaders)).requires_grad_(False)
        self._led = [own for leader in leaders for own in leader.parameters()]
        self._own = list(self.copies.parameters())
        for part in self.copies.modules():  # Copying parts a recurrent layer's weights.
            if isinstance(part, nn.RNNBase):
                part.flatten_parameters()

    @torch.no_grad()
    def follow(self, momentum: float) -> None:
        """Each weight becomes momentum × itself + (1 - momentum) × the leader's."""
        torch._foreach_lerp_(self._own, self._led, 1 - momentum)  # type: ignore[arg-type]


def in_halves(network: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    """Alternate rows apart, so that a key's batch-norm statistics are never its query's."""
    if len(x) < 4:
        return network(x)
    even, odd = (network(x[start::2].clone()) for start in (0, 1))
    whole = even.new_empty(len(x), even.shape[1])
    whole[::2], whole[1::2] = even, odd
    return whole


class Queue(nn.Module):
    """The latest keys and their labels, oldest first. It starts with random keys of no class."""

    def __init__(self, size: int, width: int, labels: int = 0) -> None:
        super().__init__()
        self.keys: Tensor = nn.Buffer(nn.functional.normalize(torch.randn(size, width)))
        self.labels: Tensor = nn.Buffer(
            torch.zeros(size, labels) if labels else torch.full((size,), -1)
        )

    def push(self, keys: Tensor, labels: Tensor | None = None) -> None:
        # New tensors, since the backward pass still needs the old ones.
        self.keys = torch.cat([self.keys, keys.detach()])[len(keys) :]
        if labels is not None:
            self.labels = torch.cat([self.labels, labels])[len(labels) :]
