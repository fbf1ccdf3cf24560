"""From out-of-fold probabilities to a blend, its calibration and a decision rule."""

from rarebird.decision._aim import Aim
from rarebird.decision._layer import Layer, cross_fit, fit_layer
from rarebird.decision._rules import GainRule, ThresholdRule

__all__ = ["Aim", "GainRule", "Layer", "ThresholdRule", "cross_fit", "fit_layer"]
