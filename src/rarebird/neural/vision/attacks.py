"""Small changes to a photo that are chosen to mislead a network."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from rarebird.arrays import Array, Ints
from rarebird.neural.vision.network import as_input


def attack(
    scores: Callable[[Tensor], Tensor],
    images: Array,
    y: Ints,
    reach: int,
    steps: int,
    device: object,
    rng: np.random.Generator,
) -> Array:
    """Within `reach` of 255 in every pixel. One step is FGSM, and more are PGD."""
    original, labels, limit = as_input(images, device), torch.tensor(y, device=device), reach / 255  # type: ignore[arg-type]
    x, size = original.clone(), limit if steps == 1 else limit / 4
    if steps > 1:
        x = (x + torch.tensor(rng.uniform(-limit, limit, x.shape)).to(x)).clamp(0, 1)
    for _ in range(steps):
        own = scores(x.requires_grad_())
        # The log-odds against the label: the loss's own gradient vanishes where a model is sure.
        others = own.scatter(1, labels[:, None], -torch.inf).logsumexp(dim=1)
        (slope,) = torch.autograd.grad((others - own.gather(1, labels[:, None])[:, 0]).sum(), x)
        x = (x.detach() + size * slope.sign()).clamp(original - limit, original + limit).clamp(0, 1)
    return (255 * x).round().byte().permute(0, 2, 3, 1).cpu().numpy()
