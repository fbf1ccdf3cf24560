"""Decision rules, which turn each row's probabilities into a class."""

import numpy as np

from rarebird.arrays import Floats, Ints
from rarebird.forms import Form


class GainRule(Form, stored_as="gain-rule"):
    """Choose the class with the highest expected gain. `gain` is actual down, chosen across."""

    gain: Floats

    def apply(self, X: Floats) -> Ints:
        return (X @ self.gain).argmax(axis=1)


class ThresholdRule(Form, stored_as="threshold-rule"):
    """Choose `positive` when its probability reaches `threshold`, else the likeliest other."""

    positive: int
    threshold: float

    def apply(self, X: Floats) -> Ints:
        others = np.where(np.arange(X.shape[1]) == self.positive, -1, X).argmax(axis=1)
        return np.where(X[:, self.positive] >= self.threshold, self.positive, others)


def rule_for(gain: Floats, positive: int) -> GainRule | ThresholdRule:
    """With two classes, any gains come down to a threshold, which is easier to report."""
    if len(gain) > 2:
        return GainRule(gain)
    other = 1 - positive
    alarm = gain[other, other] - gain[other, positive]
    miss = gain[positive, positive] - gain[positive, other]
    return ThresholdRule(positive, float(alarm / (alarm + miss)))
