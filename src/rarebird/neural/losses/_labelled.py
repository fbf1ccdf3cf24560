"""Losses on embeddings that use the labels. Rows are unit vectors, as are all candidates."""

import torch
from torch import Tensor
from torch.nn import functional

from rarebird.neural.losses._pairs import NEVER, contrast, within


def _mean_of_paired(losses: Tensor, positives: Tensor) -> Tensor:
    return losses.sum() / positives.any(1).sum().clamp(min=1)


def supcon(z: Tensor, labels: Tensor, temperature: float = 0.1) -> Tensor:
    """The supervised contrastive loss (Khosla et al., 2020), with the mean outside the log."""
    same, other = within(z, labels)
    return _mean_of_paired(contrast(z @ z.T / temperature, same, other), same)


def asymmetric(
    z: Tensor, labels: Tensor, temperature: float = 0.07, gamma: float = 0, eta: float = 0
) -> Tensor:
    """The asymmetric focal contrastive loss (Vito and Stefanus, 2022).

    As in the paper, each sum is divided by its own number of positives or negatives.
    """
    same, other = within(z, labels)
    log_p = (z @ z.T / temperature).masked_fill(~other, NEVER).log_softmax(1)
    rest = (-torch.expm1(log_p)).clamp(min=1e-7)

    def mean(values: Tensor, among: Tensor) -> Tensor:
        return (values * among).sum(1) / among.sum(1).clamp(min=1)

    return -(mean(rest**gamma * log_p, same) + eta * mean(rest.log(), other & ~same)).mean()


def balanced_contrastive(
    z: Tensor, labels: Tensor, prototypes: Tensor, temperature: float = 0.07
) -> Tensor:
    """BCL's contrastive term (Zhu et al., 2022): each class counts in the denominator by its mean.

    `prototypes` has a row for each class.
    """
    candidates = torch.cat([z, prototypes])
    theirs = torch.cat([labels, torch.arange(len(prototypes), device=z.device)])
    same, other = (flags[: len(z)] for flags in within(candidates, theirs))
    sizes = (theirs[:, None] == theirs).sum(1) - same.int()  # without the anchor itself
    return contrast(z @ candidates.T / temperature, same, other / sizes).mean()


def k_positives(labels: Tensor, queued: Tensor, k: int, generator: torch.Generator) -> Tensor:
    """Flags for each anchor's own key, and then for up to `k` random queued keys of its label."""
    same = labels[:, None] == queued
    luck = torch.rand(same.shape, generator=generator, device=same.device) + same
    drawn = torch.zeros_like(same).scatter_(1, luck.topk(min(k, len(queued))).indices, True)
    return functional.pad(drawn & same, (1, 0), value=True)


def uniform_targets(start: Tensor, temperature: float = 0.07) -> Tensor:
    """TSC's targets (Li et al., 2022): the rows of `start`, spread over the sphere."""
    if len(start) <= start.shape[1]:  # The minimum is known: a regular simplex.
        corners = torch.linalg.qr(start.T).Q.T
        return functional.normalize(corners - corners.mean(0))
    targets = functional.normalize(start)
    for step in torch.linspace(0.3, 0, 500):
        # A target's own term is constant, so its gradient points along those of its neighbours.
        near = (targets @ targets.T / temperature).fill_diagonal_(NEVER).softmax(1)
        targets = functional.normalize(targets - step * (near + near.T) @ targets)
    return targets


def submodular(z: Tensor, labels: Tensor, form: str = "fl", temperature: float = 0.1) -> Tensor:
    """SCoRe (Majee et al., 2023): facility location "fl", graph cut "gc", or "logdet"."""
    (same, other), cosines = within(z, labels), z @ z.T
    rivals = other & ~same
    if form == "fl":
        nearest = (cosines / temperature).masked_fill(~rivals, NEVER).logsumexp(1)
        return (nearest * rivals.any(1)).mean()
    if form == "gc":
        return ((cosines * rivals).sum(1) / same.sum(1).clamp(min=1)).mean()
    # Without the rivals the matrix is block-diagonal, so its determinant is the classes' product.
    both = torch.stack([cosines * ~rivals, cosines]) + 0.5 * ~other
    by_class, whole = 2 * torch.linalg.cholesky_ex(both).L.diagonal(dim1=1, dim2=2).log().sum(1)
    return by_class - whole


def multilabel_supcon(
    z: Tensor,
    labels: Tensor,
    queued: Tensor,
    queued_labels: Tensor,
    prototypes: Tensor,
    temperature: float = 0.1,
    beta: float = 0.1,
) -> Tensor:
    """Of Audibert et al. (2024). The labels are 0 or 1, with a column for each prototype."""
    theirs = torch.cat([labels, queued_labels])
    other = 1 - torch.eye(len(z), len(theirs), device=z.device)
    union = labels.sum(1, keepdim=True) + theirs.sum(1) - labels @ theirs.T
    weights = other / union.clamp(min=1)
    each = labels / (weights @ theirs + 1)  # what makes each label's weights sum to 1
    positives = torch.cat([weights * (each @ theirs.T), each], 1)
    scores = z @ torch.cat([z, queued, prototypes]).T / temperature
    denominator = torch.cat([beta * other, torch.ones_like(each)], 1)
    return _mean_of_paired(contrast(scores, positives, denominator), labels)


def proto_instances(
    z: Tensor,
    queued: Tensor,
    among: Tensor,
    towards: Tensor,
    sign: int,
    count: int,
    generator: torch.Generator,
) -> tuple[Tensor, Tensor]:
    """Each anchor's hardest queued keys of those flagged, mixed by up to 0.4 with its `towards`.

    `sign` is 1 for negatives, which are hard when near, and -1 for positives. It gives the mixes'
    cosines, and flags for those that are harder than the key that they came from.
    """
    hardness = (sign * z.detach() @ queued.T).masked_fill(~among, NEVER)
    before, at = hardness.topk(min(count, len(queued)))
    mix = 0.4 * torch.rand(*at.shape, 1, generator=generator, device=z.device)
    cosines = (
        functional.normalize(queued[at].lerp(towards[:, None], mix), dim=2) * z[:, None]
    ).sum(2)
    return cosines, among.gather(1, at) & (sign * cosines > before)


def proto_loss(scores: Tensor, positives: Tensor, negatives: Tensor) -> Tensor:
    """log(1 + sum of exp(negative) × sum of exp(-positive)), over flagged scores."""
    push = scores.masked_fill(~negatives, NEVER).logsumexp(1)
    return functional.softplus(push + (-scores).masked_fill(~positives, NEVER).logsumexp(1)).mean()
