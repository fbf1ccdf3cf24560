"""Classifiers. Each is a scikit-learn estimator whose `form_` makes its predictions."""

from rarebird.catalog import exports
from rarebird.learners._base import Learner as Learner
from rarebird.learners._base import TableLearner as TableLearner
from rarebird.learners._neural import NeuralLearner as NeuralLearner

__all__, __getattr__, __dir__ = exports(__name__, "Learner", "TableLearner", "NeuralLearner")
