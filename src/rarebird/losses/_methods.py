from typing import Any

from rarebird.arrays import Floats
from rarebird.extras import require_extra
from rarebird.method import FLAG, SHARE, Method, between, whole


class CrossEntropy(Method):
    """The plain loss, and the base of the others.

    Parameters
    ----------
    balanced : bool
        Draw each class equally often.
    retrain : int
        Epochs for which the last layer is then trained afresh, on the frozen network, with
        cross-entropy and each class drawn equally often (Kang et al., 2020).
    """

    balanced: bool = False
    retrain: int = 0
    _rules = {"balanced": FLAG, "retrain": whole(0)}

    def module(self, counts: Floats, width: int) -> Any:
        """The PyTorch loss, for these rows of each class and features of this width."""
        return self._made("ClassLoss", counts)

    def _made(self, name: str, *arguments: Any) -> Any:
        require_extra("torch", f"The loss {self.title}")
        from rarebird.neural import losses

        own = {key: v for key, v in self.get_params().items() if key not in CrossEntropy._rules}
        return getattr(losses, name)(*arguments, **own)


class BalancedSampling(CrossEntropy):
    balanced: bool = True


class RetrainClassifier(CrossEntropy):
    retrain: int = 10


class Focal(CrossEntropy):
    """See `FocalLoss`."""

    gamma: float = 2.0
    alpha: float | None = None
    _rules = {"gamma": between(0, 50), "alpha": SHARE.or_none()}

    def module(self, counts: Floats, width: int) -> Any:
        return self._made("FocalLoss", counts)


class ClassBalancedFocal(CrossEntropy):
    """See `ClassBalancedFocalLoss`."""

    beta: float = 0.9999
    gamma: float = 1.0
    _rules = {"beta": between(0, 1), "gamma": between(0, 50)}

    def module(self, counts: Floats, width: int) -> Any:
        return self._made("ClassBalancedFocalLoss", counts)


class LogitAdjust(CrossEntropy):
    """See `LogitAdjustedLoss`."""

    tau: float = 1.0
    _rules = {"tau": between(0, 10)}

    def module(self, counts: Floats, width: int) -> Any:
        return self._made("LogitAdjustedLoss", counts)


class ProgressiveMargin(CrossEntropy):
    """See `ProgressiveMarginLoss`."""

    margin: float = 0.5
    stages: int = 5
    _rules = {"margin": between(0, 10), "stages": whole(1)}

    def module(self, counts: Floats, width: int) -> Any:
        return self._made("ProgressiveMarginLoss", counts, width)
