"""From out-of-fold probabilities to a blend, its calibration and a decision rule."""

from rarebird.decision._aim import Aim
from rarebird.decision._blend import blend_weights
from rarebird.decision._fair import (
    CRITERIA,
    LEAST_EVENTS,
    LEAST_ROWS,
    FairSearch,
    base_gain,
    constrained,
    rate_tables,
)
from rarebird.decision._layer import Layer, cross_fit, fit_layer, shift_odds
from rarebird.decision._rules import GainRule, Mixture, ThresholdRule

__all__ = [
    "CRITERIA",
    "LEAST_EVENTS",
    "LEAST_ROWS",
    "Aim",
    "FairSearch",
    "GainRule",
    "Layer",
    "Mixture",
    "ThresholdRule",
    "base_gain",
    "blend_weights",
    "constrained",
    "cross_fit",
    "fit_layer",
    "rate_tables",
    "shift_odds",
]
