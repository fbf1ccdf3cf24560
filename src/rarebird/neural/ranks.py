"""Several processes that train one network, as `torchrun` or `accelerate launch` starts them.

Each encodes its share of a batch. All of them then work out the loss of the whole batch, so a
method is written as for one process, and its queue and prototypes agree everywhere.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor
from torch import distributed as dist

from rarebird.arrays import Ints
from rarebird.neural.device import chosen_device, running_on
from rarebird.parallel import worker_count

_PLACE: ContextVar[tuple[int, int]] = ContextVar("place", default=(0, 1))


def rank() -> int:
    return _PLACE.get()[0]


def size() -> int:
    return _PLACE.get()[1]


def cores() -> int:
    """This process's share of its machine's."""
    return max(1, worker_count(None) // int(os.environ.get("LOCAL_WORLD_SIZE", "1")))


@contextmanager
def joined() -> Iterator[None]:
    """Work with the other processes of this launch, if there are any, each on its own GPU."""
    if int(os.environ.get("WORLD_SIZE", "1")) < 2:
        yield
        return
    on_gpu = chosen_device().type == "cuda"
    with running_on(f"cuda:{os.environ.get('LOCAL_RANK', '0')}" if on_gpu else "cpu"):
        if on_gpu:
            torch.cuda.set_device(chosen_device())
        if own := not dist.is_initialized():
            dist.init_process_group("nccl" if on_gpu and dist.is_nccl_available() else "gloo")
        token = _PLACE.set((dist.get_rank(), dist.get_world_size()))
        try:
            yield
            dist.barrier()
        finally:
            _PLACE.reset(token)
            if own:
                dist.destroy_process_group()


def share(rows: Ints) -> Ints:
    """This process's part of a batch, whose length is a multiple of `size()`."""
    return rows.reshape(size(), -1)[rank()]


def gather(x: Tensor) -> Tensor:
    """Every process's rows, in the batch's order."""
    if size() == 1:
        return x
    parts = [torch.empty_like(x.contiguous()) for _ in range(size())]
    dist.all_gather(parts, x.detach().contiguous())
    # Only this process has the gradient of these rows, and gradients are then averaged.
    parts[rank()] = x.detach() + size() * (x - x.detach())
    return torch.cat(parts)


def average_gradients(parameters: Sequence[Tensor]) -> None:
    if size() == 1:
        return
    slopes = [own.grad for own in parameters if own.grad is not None]
    flat = torch.cat([own.flatten() for own in slopes])
    dist.all_reduce(flat)
    for own, mean in zip(slopes, flat.div_(size()).split([s.numel() for s in slopes]), strict=True):
        own.copy_(mean.view(own.shape))


def from_first[T](value: T) -> T:
    """The first process's `value`, in all of them."""
    held: list[Any] = [value]
    if size() > 1:
        dist.broadcast_object_list(held)
    return held[0]
