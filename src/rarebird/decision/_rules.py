"""Decision rules, which turn each row's probabilities into a class."""

import numpy as np

from rarebird.arrays import Floats, Ints, ratio
from rarebird.forms import Form, Record, require


class GainRule(Form, stored_as="gain-rule"):
    """Choose the class with the highest expected gain. `gain` is actual down, chosen across."""

    gain: Floats

    def apply(self, X: Floats) -> Ints:
        return (X @ self.gain).argmax(axis=1)


class ThresholdRule(Form, stored_as="threshold-rule"):
    """Choose `positive` when its probability reaches `threshold`, else the likeliest other.

    With `gain`, the other is the one that a `GainRule` would choose among them.
    """

    positive: int
    threshold: float
    gain: Floats | None = None

    def apply(self, X: Floats) -> Ints:
        worth = X if self.gain is None else X @ self.gain
        others = np.where(np.arange(X.shape[1]) == self.positive, -np.inf, worth).argmax(axis=1)
        return np.where(X[:, self.positive] >= self.threshold, self.positive, others)


def rule_for(gain: Floats, positive: int) -> GainRule | ThresholdRule:
    """With two classes, any gains come down to a threshold, which is easier to report."""
    if len(gain) > 2:
        return GainRule(gain)
    other = 1 - positive
    alarm = gain[other, other] - gain[other, positive]
    miss = gain[positive, positive] - gain[positive, other]
    return ThresholdRule(positive, float(alarm / (alarm + miss)))


class Mixture(Record, stored_as="mixture"):
    """Gain rules, each for a share of the rows. A number from 0 to 1 picks a row's rule."""

    gains: Floats  # (rules, inputs, classes)
    shares: Floats

    def check(self) -> None:
        require(self.gains.ndim == 3 and self.shares.shape == self.gains.shape[:1], "lost rule")

    def decide(self, chances: Floats, lot: Floats) -> Ints:
        rule = np.searchsorted(np.cumsum(self.shares)[:-1], lot, side="right")
        return np.einsum("ni,nid->nd", chances, self.gains[rule]).argmax(axis=1)

    def thresholds(self, positive: int) -> list[float] | None:
        """With two classes and one group, each rule's."""
        if self.gains.shape[1:] != (2, 2):
            return None
        lean = self.gains[:, :, positive] - self.gains[:, :, 1 - positive]
        against, favour = -lean[:, 1 - positive], lean[:, positive]
        always = np.where(favour > 0, 0.0, 1.0)
        return (
            np.where(against + favour > 1e-12, ratio(against, against + favour), always)
            .clip(0, 1)
            .tolist()
        )
