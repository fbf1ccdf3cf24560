"""A conditional variational autoencoder for rows of numbers and categories."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, one_hot

from rarebird.arrays import Floats, Ints
from rarebird.neural.device import threads
from rarebird.neural.loop import train
from rarebird.neural.seeding import seeded

_BATCH = 256
_LEAST_VARIANCE = 0.01  # of a standardised number, or the loss could fall without end


class ConditionalVae(nn.Module):
    """q(z | x, c) and p(x | z, c), with a normal for a number and a softmax for a category."""

    def __init__(
        self, numbers: int, levels: Sequence[int], conditions: int, latent: int, units: int
    ) -> None:
        super().__init__()
        self.sizes, self.conditions, self.latent = [numbers, *levels], conditions, latent

        def layers(inputs: int, outputs: int) -> nn.Module:
            return nn.Sequential(
                nn.Linear(inputs + conditions, units), nn.SiLU(), nn.Linear(units, outputs)
            )

        self.encoder = layers(sum(self.sizes), 2 * latent)
        self.decoder = layers(latent, sum(self.sizes))
        self.log_variance = nn.Parameter(torch.full((numbers,), -1.0))

    def _given(self, values: Tensor, condition: Tensor) -> Tensor:
        return torch.cat([values, one_hot(condition, self.conditions)], dim=1)

    def decode(self, z: Tensor, condition: Tensor) -> list[Tensor]:
        """The numbers' means, and then each category's scores."""
        return list(self.decoder(self._given(z, condition)).split(self.sizes, dim=1))

    def variance(self) -> Tensor:
        return self.log_variance.exp() + _LEAST_VARIANCE

    def loss(self, x: Tensor, condition: Tensor, noise: Tensor) -> Tensor:
        """Reconstruction plus KL, for rows of the numbers and then each category one-hot."""
        mean, log_variance = self.encoder(self._given(x, condition)).chunk(2, dim=1)
        means, *scores = self.decode(mean + noise * (log_variance / 2).exp(), condition)
        (numbers, *hot), variance = x.split(self.sizes, dim=1), self.variance()
        loss = ((numbers - means) ** 2 / variance + variance.log()).sum(dim=1).mean() / 2
        loss = loss + (mean**2 + log_variance.exp() - 1 - log_variance).sum(dim=1).mean() / 2
        return loss + sum(map(cross_entropy, scores, hot, strict=True))

    def sample(self, condition: int, n: int, rng: np.random.Generator) -> tuple[Floats, list[Ints]]:
        with torch.no_grad(), threads(1):
            z = torch.from_numpy(rng.standard_normal((n, self.latent), np.float32))
            means, *scores = (part.numpy() for part in self.decode(z, torch.full((n,), condition)))
            noise = self.variance().sqrt().numpy() * rng.standard_normal(means.shape)
        return means + noise, [(own + rng.gumbel(size=own.shape)).argmax(axis=1) for own in scores]


def fit_cvae(
    numbers: Floats,
    codes: Sequence[Ints],
    conditions: Ints,
    rng: np.random.Generator,
    *,
    latent: int,
    units: int,
    steps: int,
) -> ConditionalVae:
    levels = [int(own.max()) + 1 for own in codes]
    with seeded(int(rng.integers(2**31))):
        network = ConditionalVae(numbers.shape[1], levels, int(conditions.max()) + 1, latent, units)
    hot = (own[:, None] == np.arange(size) for own, size in zip(codes, levels, strict=True))
    x = torch.from_numpy(np.hstack([numbers, *hot], dtype=np.float32))
    given = torch.tensor(conditions)
    # Rare conditions are drawn more often, since they are the ones that will be asked for.
    chance = 1 / np.sqrt(np.bincount(conditions)[conditions])

    def batches(epoch: int) -> Sequence[Tensor]:
        return list(torch.from_numpy(rng.choice(len(x), (steps, _BATCH), p=chance / chance.sum())))

    def loss_of(rows: Tensor) -> Tensor:
        noise = torch.from_numpy(rng.standard_normal((len(rows), latent), np.float32))
        return network.loss(x[rows], given[rows], noise)

    with threads(1):
        train(network, [(network, 1e-2)], batches, loss_of, 1, mixed_precision=False)
    return network
