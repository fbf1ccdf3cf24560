"""SimCLR against a pruned twin, which forgets rare rows first and so stresses them."""

from copy import deepcopy

import torch
from torch import Tensor, nn

from rarebird.arrays import Ints
from rarebird.method import SHARE
from rarebird.neural import losses
from rarebird.neural.student import Student
from rarebird.pretraining._run import Run
from rarebird.pretraining._shared import SimClr


class PrunedTwin(nn.Module):
    """A network's own weights under masks, with batch norm of its own."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.twin = deepcopy(network)
        norms = nn.modules.batchnorm._BatchNorm
        self._shared = {
            name: own
            for name, own in network.named_parameters()
            if not isinstance(network.get_submodule(name.rpartition(".")[0]), norms)
        }
        for name in self._shared:
            self.twin.get_parameter(name).requires_grad_(False)
        self._pruned = [name for name, own in self._shared.items() if own.ndim > 1]
        self.masks = nn.ParameterList(
            nn.Parameter(torch.ones_like(self._shared[name]), False) for name in self._pruned
        )

    def prune(self, share: float) -> None:
        """Mask that share of the weights, the smallest over the whole network."""
        sizes = [self._shared[name].detach().abs() for name in self._pruned]
        every = torch.cat([own.flatten() for own in sizes])
        least = every.sort().values[int(share * len(every))]
        for mask, own in zip(self.masks, sizes, strict=True):
            mask.data.copy_(own >= least)

    def forward(self, x: Tensor) -> Tensor:
        masked = {
            n: self._shared[n] * mask for n, mask in zip(self._pruned, self.masks, strict=True)
        }
        return torch.func.functional_call(self.twin, self._shared | masked, x)


class Sdclr(SimClr):
    """SimCLR whose second view passes through the pruned network (Jiang et al., 2021).

    That has batch norm of its own.

    Parameters
    ----------
    prune : float
        The share of the weights that is masked, chosen afresh before each epoch.
    """

    temperature: float = 0.2
    prune: float = 0.9
    _rules = {"prune": SHARE}

    def _equip(self, s: Student, run: Run) -> None:
        super()._equip(s, run)
        s.pruned = PrunedTwin(s.encoder)

    def _before_epoch(self, s: Student, run: Run) -> None:
        s.pruned.prune(self.prune)

    def _loss(self, s: Student, run: Run, rows: Ints) -> Tensor:
        a, b = self._pair(s, run, rows)
        # The head sees them apart too, so that its batch norm does not mix the two.
        (whole,), (pruned,) = s.embed(a), s.project(*s.features(s.pruned, b))
        return losses.nt_xent(whole, pruned, self.temperature)
