"""`Classifier` and the verbs, which the command line only calls."""

from rarebird.workflows._classifier import Classifier, load
from rarebird.workflows._demo import demo
from rarebird.workflows._explain import explain
from rarebird.workflows._read import read
from rarebird.workflows._verbs import Run, evaluate, fit, predict

__all__ = ["Classifier", "Run", "demo", "evaluate", "explain", "fit", "load", "predict", "read"]
