"""The choices for --loss. A neural learner takes one as `loss`, by name or as an object.

`rarebird.neural.losses` has the PyTorch modules themselves, for a loop of your own.
"""

from rarebird.losses._methods import (
    BalancedSampling,
    ClassBalancedFocal,
    CrossEntropy,
    Focal,
    LogitAdjust,
    ProgressiveMargin,
    RetrainClassifier,
)

__all__ = [
    "BalancedSampling",
    "ClassBalancedFocal",
    "CrossEntropy",
    "Focal",
    "LogitAdjust",
    "ProgressiveMargin",
    "RetrainClassifier",
]
