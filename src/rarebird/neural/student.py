"""An encoder in contrastive training, with the parts from which each method takes its choice."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rarebird.arrays import Array, Ints
from rarebird.neural import health, ranks
from rarebird.neural.device import reduced_precision
from rarebird.neural.feed import Feed, placed
from rarebird.neural.memory import Follower, in_halves
from rarebird.neural.views import View


class Student(nn.Module):
    """A method adds its own modules and buffers as attributes, and checkpoints then hold them.

    Whatever it returns for a batch is in single precision, and has every process's rows.
    """

    head: nn.Module
    #: The slow copies of the encoder and the head, for a method that has them.
    slow: Follower
    #: Whatever is neither trained nor saved, such as a teacher.
    outside: tuple[Any, ...]

    def __init__(
        self,
        encoder: Any,
        feed: Feed,
        view: Callable[[str], View],
        through: Callable[[nn.Module, Tensor], Tensor],
    ) -> None:
        super().__init__()
        self.encoder, self.width = encoder, int(encoder.width)
        self.feed, self.device, self.trace = feed, feed.device, health.Trace()
        self._view, self._through = view, through
        self._own = torch.Generator(self.device)
        #: These two draw alike in every process.
        self.generator, self.rng = torch.Generator(self.device), np.random.default_rng(0)
        #: The share of the run that is done.
        self.along = 0.0
        #: Whether this epoch is in the second half of the run.
        self.late = False
        self._projected: list[Tensor] = []

    def __getattr__(self, name: str) -> Any:  # only so that a method's own parts have a type
        return super().__getattr__(name)

    def reseed(self, *place: int) -> None:
        """By the place in the run alone, so that a resumed run draws what a whole one would."""
        self.rng, self._projected = np.random.default_rng(place), []
        self.generator.manual_seed(seed := int(self.rng.integers(2**62)))
        self._own.manual_seed(seed + 1 + ranks.rank())

    def put(self, values: Array) -> Tensor:
        return placed(values, self.device)

    def views(self, kind: str, *batches: Ints) -> tuple[Tensor, ...]:
        """A view of this process's share of each batch of rows."""
        rows = np.concatenate([ranks.share(own) for own in batches])
        return self.changed(kind, self.feed[rows]).chunk(len(batches))

    def changed(self, kind: str, x: Tensor) -> Tensor:
        return self._view(kind)(x, self._own)

    def features(
        self, encoder: Callable[[Tensor], Tensor], x: Tensor, views: int = 1
    ) -> list[Tensor]:
        with reduced_precision(self.device, x.ndim == 4):
            found = encoder(x)
        return [ranks.gather(own) for own in found.float().chunk(views)]

    def encode(self, *views: Tensor) -> list[Tensor]:
        """In one pass."""
        return self.features(partial(self._through, self.encoder), torch.cat(views), len(views))

    def project(self, *features: Tensor) -> tuple[Tensor, ...]:
        """Through the head, to unit vectors."""
        found = nn.functional.normalize(self.head(torch.cat(features))).chunk(len(features))
        self._projected += [own.detach() for own in found]
        return found

    def embed(self, *views: Tensor) -> tuple[Tensor, ...]:
        return self.project(*self.encode(*views))

    @torch.no_grad()
    def keys(self, view: Tensor) -> Tensor:
        """The same through the slow copies."""
        encoder, head = self.slow.copies
        (found,) = self.features(partial(in_halves, partial(self._through, encoder)), view)
        self._projected.append(nn.functional.normalize(in_halves(head, found)))
        return self._projected[-1]

    def measure(self) -> None:
        a, b = (own.cpu().double().numpy() for own in self._projected[:2])
        self.trace.alignment.append(health.alignment(a, b))
        self.trace.uniformity.append(health.uniformity(a))

    def get_extra_state(self) -> Any:
        return vars(self.trace)

    def set_extra_state(self, state: Any) -> None:
        self.trace = health.Trace(**state)
