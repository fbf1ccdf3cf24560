"""Views of a table's rows and of sequences, and the random numbers that any view needs."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

#: From a batch to a changed one.
View = Callable[[Tensor, torch.Generator], Tensor]


@dataclass(frozen=True)
class Draw:
    """Random numbers on the generator's device, of any shape for each of `rows`."""

    rows: int
    generator: torch.Generator

    def _empty(self, shape: tuple[int, ...]) -> Tensor:
        return torch.empty(self.rows, *shape, device=self.generator.device)

    def between(self, low: float, high: float, *shape: int) -> Tensor:
        return self._empty(shape).uniform_(low, high, generator=self.generator)

    def chance(self, share: float, *shape: int) -> Tensor:
        return self.between(0, 1, *shape) < share

    def normal(self, *shape: int) -> Tensor:
        return self._empty(shape).normal_(generator=self.generator)


@dataclass(frozen=True)
class RowViews:
    """Feature corruption (Bahri et al., 2022): some values come from other rows of the batch."""

    share: float = 0.3

    def __call__(self, x: Tensor, generator: torch.Generator) -> Tensor:
        donors = torch.randint(len(x), x.shape, generator=generator, device=x.device)
        changed = Draw(len(x), generator).chance(self.share, x.shape[1])
        return torch.where(changed, x.gather(0, donors), x)


@dataclass(frozen=True, eq=False)
class SequenceViews:
    """Masking: some measurements become gaps, just as the network sees a real one.

    A batch is (rows, periods, inputs). `measure` gives the measure that each input comes from, or
    -1, and `gap` what the input is where that measure is missing.
    """

    measure: Tensor
    gap: Tensor
    measures: int
    share: float = 0.3

    def __call__(self, x: Tensor, generator: torch.Generator) -> Tensor:
        hidden = Draw(len(x), generator).chance(self.share, x.shape[1], self.measures)
        return torch.where(hidden[:, :, self.measure] & (self.measure >= 0), self.gap, x)
