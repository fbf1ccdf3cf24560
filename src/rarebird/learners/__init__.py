"""Classifiers. Each is a scikit-learn estimator whose `form_` makes its predictions."""

from rarebird.learners._base import Learner
from rarebird.learners._boosting import BoostedTrees
from rarebird.learners._discriminant import Discriminant
from rarebird.learners._forests import BalancedForest, ExtraTrees, ObliqueForest, RandomForest
from rarebird.learners._kernel import FourierKernel
from rarebird.learners._linear import Logistic
from rarebird.learners._perceptron import Perceptron

__all__ = [
    "BalancedForest",
    "BoostedTrees",
    "Discriminant",
    "ExtraTrees",
    "FourierKernel",
    "Learner",
    "Logistic",
    "ObliqueForest",
    "Perceptron",
    "RandomForest",
]
