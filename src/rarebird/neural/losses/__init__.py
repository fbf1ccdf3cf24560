"""Losses for a plain PyTorch loop: modules for classifiers, and functions for embeddings."""

from rarebird.neural.losses._classes import (
    ClassBalancedFocalLoss,
    ClassLoss,
    FocalLoss,
    LogitAdjustedLoss,
)
from rarebird.neural.losses._labelled import (
    asymmetric,
    balanced_contrastive,
    k_positives,
    multilabel_supcon,
    proto_instances,
    proto_loss,
    submodular,
    supcon,
    uniform_targets,
)
from rarebird.neural.losses._margins import ProgressiveMarginLoss
from rarebird.neural.losses._pairs import (
    contrast,
    gnt_xent,
    info_nce,
    negative_cosine,
    nt_xent,
    prototype_weights,
    similarity_divergence,
    with_own_key,
)

__all__ = [
    "ClassBalancedFocalLoss",
    "ClassLoss",
    "FocalLoss",
    "LogitAdjustedLoss",
    "ProgressiveMarginLoss",
    "asymmetric",
    "balanced_contrastive",
    "contrast",
    "gnt_xent",
    "info_nce",
    "k_positives",
    "multilabel_supcon",
    "negative_cosine",
    "nt_xent",
    "proto_instances",
    "proto_loss",
    "prototype_weights",
    "similarity_divergence",
    "submodular",
    "supcon",
    "uniform_targets",
    "with_own_key",
]
