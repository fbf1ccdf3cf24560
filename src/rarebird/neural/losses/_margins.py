import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from rarebird.arrays import Ints
from rarebird.errors import RarebirdError
from rarebird.neural.losses._classes import ClassLoss, Counts

_KEPT = 0.9  # of a running statistic, at each step


def _judge() -> nn.Module:
    return nn.Sequential(nn.Linear(3, 16), nn.Tanh(), nn.Linear(16, 1), nn.Tanh())


class ProgressiveMarginLoss(ClassLoss):
    """After Deng et al. (2021), for ordered classes: margins learned from the features.

    One small network turns each pair of classes' spreads and distance into an ordinal margin,
    which also grows with their distance in the order. Another turns each class's change since the
    last curriculum into a variational margin. Both only share out `margin`, since training would
    otherwise shrink them to nothing. The `stages` curricula grow from balanced to complete.
    """

    def __init__(self, counts: Counts, width: int, *, margin: float = 0.5, stages: int = 5) -> None:
        super().__init__(counts)
        classes, self.margin, self.stages = len(self.counts), margin, stages
        self.ordinal, self.variational = _judge(), _judge()
        self.centres: Tensor = nn.Buffer(torch.zeros(classes, width))
        self.spreads: Tensor = nn.Buffer(torch.zeros(classes))
        self.earlier_centres: Tensor = nn.Buffer(self.centres.clone())
        self.earlier_spreads: Tensor = nn.Buffer(self.spreads.clone())
        self.apart = nn.Buffer((torch.arange(classes) - torch.arange(classes)[:, None]).abs() * 1.0)
        self._stage, self._order = 0, np.zeros(0)

    def rows(self, y: Ints, along: float, rng: np.random.Generator) -> Ints:
        if len(self._order) != len(y):  # each row's place in its class, so that the sets nest
            self._order = np.empty(len(y))
            for own in (np.flatnonzero(y == k) for k in np.unique(y)):
                self._order[own] = rng.permutation(len(own))
        if (stage := min(int(along * self.stages), self.stages - 1)) != self._stage:
            self._stage = stage
            self.earlier_centres, self.earlier_spreads = self.centres, self.spreads
        sizes = np.unique(y, return_counts=True)[1]
        most = np.geomspace(sizes.max(), sizes.min(), self.stages)[::-1][stage]
        return np.flatnonzero(self._order < round(most))

    def _observe(self, features: Tensor, target: Tensor) -> None:
        z = functional.normalize(features.detach().float())
        member = z.new_zeros(len(self.centres), len(z)).scatter_(0, target[None], 1)
        rows = member.sum(1)
        means, step = member / rows.clamp(min=1)[:, None], (1 - _KEPT) * (rows > 0)
        self.centres = self.centres.lerp(means @ z, step[:, None])
        self.spreads = self.spreads.lerp(means @ (z - self.centres[target]).square().sum(1), step)

    def margins(self) -> Tensor:
        """What is added to each column's logit, for a row of each class."""
        between, earlier = (torch.cdist(c, c) for c in (self.centres, self.earlier_centres))
        pairs = torch.broadcast_tensors(self.spreads[:, None], self.spreads, between)
        ordinal = self.apart * self.ordinal(torch.stack(pairs, 2))[..., 0].exp()
        changes = [
            (self.centres - self.earlier_centres).norm(dim=1),
            self.spreads - self.earlier_spreads,
            (between - earlier).mean(1),
        ]
        variational = self.variational(torch.stack(changes, 1)).exp()
        shares = ordinal / ordinal.mean() + (self.apart > 0) * variational / variational.mean()
        return self.margin * shares

    def adjusted(self, logits: Tensor, target: Tensor, features: Tensor | None) -> Tensor:
        if features is None:
            raise RarebirdError("The progressive margin loss needs the rows' features.")
        if self.training:
            self._observe(features, target)
        return logits + self.margins()[target]
