"""Losses on embeddings that need no labels. Rows are unit vectors, as are all candidates."""

import torch
from torch import Tensor
from torch.nn import functional

#: In place of a score that must not count. Unlike minus infinity, it can be multiplied by 0.
NEVER = -1e9


def contrast(scores: Tensor, positives: Tensor, denominator: Tensor | None = None) -> Tensor:
    """Each anchor's -log(exp(score) / sum of weighted exp(scores)), averaged over its positives.

    All three are (anchors, candidates). `positives` and `denominator` are weights or flags. An
    anchor without positives gives 0.
    """
    counted = scores if denominator is None else scores + denominator.float().log()
    mass = positives.sum(1)
    pull = (scores * positives).sum(1) / mass.clamp(min=1e-12)
    return (counted.logsumexp(1) - pull) * (mass > 0)


def within(z: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """For each pair of rows, whether they are two that share a label, and whether they are two."""
    other = ~torch.eye(len(z), dtype=torch.bool, device=z.device)
    return (labels[:, None] == labels) & other, other


def stacked(*views: Tensor) -> tuple[Tensor, Tensor]:
    """All the views' rows, and which row of the batch each is a view of."""
    return torch.cat(views), torch.arange(len(views[0]), device=views[0].device).repeat(len(views))


def nt_xent(a: Tensor, b: Tensor, temperature: float = 0.5, reduce: bool = True) -> Tensor:
    """SimCLR's loss (Chen et al., 2020), or with `reduce` false that of each of the 2N views.

    Examples
    --------
    >>> alike = torch.ones(3, 1)
    >>> round(float(nt_xent(alike, alike).exp()))  # one positive and four negatives
    5
    """
    z, row = stacked(a, b)
    losses = contrast(z @ z.T / temperature, *within(z, row))
    return losses.mean() if reduce else losses


def with_own_key(queries: Tensor, keys: Tensor, others: Tensor) -> Tensor:
    """Each query's cosine with its own key, and then with each of `others`."""
    return torch.cat([(queries * keys).sum(1, keepdim=True), queries @ others.T], 1)


def info_nce(
    queries: Tensor,
    keys: Tensor,
    negatives: Tensor,
    temperature: float = 0.2,
    weights: Tensor | None = None,
) -> Tensor:
    """InfoNCE (van den Oord et al., 2018), with any `weights` of (queries, negatives)."""
    scores = with_own_key(queries, keys, negatives) / temperature
    counted = scores if weights is None else scores + functional.pad(weights.log(), (1, 0))
    return (counted.logsumexp(1) - scores[:, 0]).mean()


def prototype_weights(queries: Tensor, negatives: Tensor, prototypes: Tensor) -> Tensor:
    """The cosine distance from each query's nearest prototype to each negative's, at mean 1."""
    own, theirs = ((z @ prototypes.T).argmax(1) for z in (queries, negatives))
    distances = (1 - prototypes @ prototypes.T).clamp(min=1e-3)[own][:, theirs]
    return distances / distances.mean(1, keepdim=True)


def negative_cosine(predictions: Tensor, targets: Tensor) -> Tensor:
    """SimSiam's loss, with no gradient through `targets`. BYOL's is 2 plus twice this."""
    return -functional.cosine_similarity(predictions, targets.detach()).mean()


def similarity_divergence(
    student: Tensor, teacher: Tensor, anchors: Tensor, temperature: float = 0.02
) -> Tensor:
    """ISD's loss (Tejankar et al., 2021): KL(teacher || student) of the softmax over `anchors`."""
    own, taught = (
        (z @ anchors.T / temperature).log_softmax(1) for z in (student, teacher.detach())
    )
    return functional.kl_div(own, taught, reduction="batchmean", log_target=True)


def gnt_xent(*views: Tensor, temperature: float = 0.1) -> Tensor:
    """NT-Xent for any number of views, with no positive in the denominator (Tu et al., 2020)."""
    z, row = stacked(*views)
    return contrast(z @ z.T / temperature, within(z, row)[0], row[:, None] != row).mean()
