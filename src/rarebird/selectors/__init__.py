"""Steps that keep some of the encoded features. Each is a scikit-learn feature selector."""

from rarebird.selectors._base import Selector
from rarebird.selectors._filters import Anova, ChiSquared, GainRatio, InfoGain
from rarebird.selectors._relieff import ReliefF
from rarebird.selectors._weights import Embedded, RecursiveElimination
from rarebird.selectors._wrappers import Backward, Forward

__all__ = [
    "Anova",
    "Backward",
    "ChiSquared",
    "Embedded",
    "Forward",
    "GainRatio",
    "InfoGain",
    "RecursiveElimination",
    "ReliefF",
    "Selector",
]
