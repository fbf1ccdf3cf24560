"""Classifiers. Each is a scikit-learn estimator whose `form_` makes its predictions."""

from rarebird.learners._adaboost import AdaBoost, RusBoost, SmoteBoost
from rarebird.learners._adac import AdaC1, AdaC2, AdaC3
from rarebird.learners._base import Learner
from rarebird.learners._bayes import NaiveBayes
from rarebird.learners._boosting import BoostedTrees
from rarebird.learners._discriminant import Discriminant
from rarebird.learners._forests import BalancedForest, ExtraTrees, ObliqueForest, RandomForest
from rarebird.learners._kernel import FourierKernel
from rarebird.learners._linear import Logistic
from rarebird.learners._neighbours import NearestNeighbours
from rarebird.learners._perceptron import Perceptron
from rarebird.learners._smote_bagging import SmoteBagging
from rarebird.learners._svm import SupportVectors
from rarebird.learners._tree import DecisionTree

__all__ = [
    "AdaBoost",
    "AdaC1",
    "AdaC2",
    "AdaC3",
    "BalancedForest",
    "BoostedTrees",
    "DecisionTree",
    "Discriminant",
    "ExtraTrees",
    "FourierKernel",
    "Learner",
    "Logistic",
    "NaiveBayes",
    "NearestNeighbours",
    "ObliqueForest",
    "Perceptron",
    "RandomForest",
    "RusBoost",
    "SmoteBagging",
    "SmoteBoost",
    "SupportVectors",
]
