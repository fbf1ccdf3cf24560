from typing import Any

from rarebird.arrays import Floats
from rarebird.extras import require_extra
from rarebird.method import FLAG, SHARE, Method, between, whole


class CrossEntropy(Method):
    """The plain loss.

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
    """Cross-entropy, drawing each class equally often."""

    balanced: bool = True


class RetrainClassifier(CrossEntropy):
    """Cross-entropy, and then the last layer afresh (Kang et al., 2020)."""

    retrain: int = 10


class Focal(CrossEntropy):
    """Lin et al. (2017), in the softmax form: cross-entropy × (1 − p)^gamma.

    Parameters
    ----------
    alpha : float or None
        The rarest class weighs this, and each other 1 − alpha. The paper's 0.25 is for detection.
    """

    gamma: float = 2.0
    alpha: float | None = None
    _rules = {"gamma": between(0, 50), "alpha": SHARE.or_none()}

    def module(self, counts: Floats, width: int) -> Any:
        return self._made("FocalLoss", counts)


class ClassBalancedFocal(CrossEntropy):
    """Cui et al. (2019): the sigmoid focal loss, with classes weighed by their effective numbers.

    A class weighs (1 − beta) ÷ (1 − beta^rows).
    """

    beta: float = 0.9999
    gamma: float = 1.0
    _rules = {"beta": between(0, 1), "gamma": between(0, 50)}

    def module(self, counts: Floats, width: int) -> Any:
        return self._made("ClassBalancedFocalLoss", counts)


class LogitAdjust(CrossEntropy):
    """Menon et al. (2021): cross-entropy on logits + tau × log share. The raw logits predict."""

    tau: float = 1.0
    _rules = {"tau": between(0, 10)}

    def module(self, counts: Floats, width: int) -> Any:
        return self._made("LogitAdjustedLoss", counts)


class ProgressiveMargin(CrossEntropy):
    """After Deng et al. (2021), for classes whose sorted order means something.

    Ours: two small networks share out `margin` among the rival logits, by the classes' running
    centres and spreads and by their change since the last curriculum. The `stages` of the
    curriculum grow from balanced to complete.
    """

    margin: float = 0.5
    stages: int = 5
    _rules = {"margin": between(0, 10), "stages": whole(1)}

    def module(self, counts: Floats, width: int) -> Any:
        return self._made("ProgressiveMarginLoss", counts, width)
