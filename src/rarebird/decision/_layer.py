"""The whole decision layer, and its honest score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from rarebird.arrays import Floats, Ints, thin_classes
from rarebird.assess.metrics import Scored
from rarebird.decision._aim import Aim
from rarebird.decision._blend import blend_weights, calibrate
from rarebird.decision._rules import GainRule, ThresholdRule
from rarebird.forms import Blend, Calibration, Chain, Form

_PLENTY = 1_000  # rows outside the commonest class, from which blend weights can be believed
_CELLS = 400_000  # rows × classes that are plenty to fit a handful of numbers


@dataclass(frozen=True, eq=False)
class Layer:
    weights: Floats
    calibration: Calibration
    rule: GainRule | ThresholdRule

    def probabilities(self, members: Floats) -> Floats:
        return self.calibration.apply(np.einsum("m,mnk->nk", self.weights, members))

    def scorer(self, members: Sequence[Form]) -> Form:
        """The layer on top of its members, given those with a weight above zero."""
        return Chain((Blend(tuple(members), self.weights[self.weights > 0]), self.calibration))


def fit_layer(members: Floats, y: Ints, among: Ints, aim: Aim, seed: int) -> Layer:
    """Fit to the rows `among` of out-of-fold probabilities shaped (members, rows, classes)."""
    k = members.shape[2]
    shares = np.bincount(y, minlength=k) / len(y)
    picked, weights = thin_classes(
        y[among], max(_CELLS // k, 20 * k), np.random.default_rng([seed, 5])
    )
    members, y = members[:, among[picked]], y[among[picked]]
    likelihood = members[:, np.arange(len(y)), y].astype(np.float64)
    # A class that a fold never saw says nothing about how good that fold's members are.
    taught = weights * likelihood.any(axis=0)
    rare_rows = len(y) - int(np.bincount(y).max())
    mixture = blend_weights(likelihood, taught, converge=rare_rows >= _PLENTY)
    blended = np.einsum("m,mnk->nk", mixture, members)
    calibration = calibrate(blended, y, taught, shares)
    return Layer(mixture, calibration, aim.rule(calibration.apply(blended), y, weights, shares))


def shift_odds(p: Floats, used: Floats | float, saved: float) -> Floats:
    """Scale the odds of `p` so that the threshold `used` falls on the threshold `saved`."""
    before, after = (logit(np.clip(cut, 1e-12, 1 - 1e-12)) for cut in (used, saved))
    return expit(logit(p) - before + after)


def cross_fit(
    members: Floats, y: Ints, fold: Ints, layers: Sequence[Layer], saved: Layer, aim: Aim
) -> Scored:
    """Score each fold with `layers[fold]`, which was fitted to the other folds."""
    p, decided = np.empty(members.shape[1:]), np.empty_like(y)
    for k, layer in enumerate(layers):
        rows = fold == k
        p[rows] = layer.probabilities(members[:, rows])
        decided[rows] = layer.rule.apply(p[rows])
    scored = Scored(y, p, decided, aim.positive)
    rules = [layer.rule for layer in (*layers, saved)]
    if aim.tuned and (
        cuts := [rule.threshold for rule in rules if isinstance(rule, ThresholdRule)]
    ):
        scored.aligned = shift_odds(p[:, aim.positive], np.array(cuts)[fold], cuts[-1])
        scored.thresholds = cuts[:-1]
    return scored
