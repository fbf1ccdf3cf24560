import numpy as np
from scipy import linalg

from rarebird.arrays import Floats, Ints, Matrix, ratio, thin_classes
from rarebird.forms import Chain, Form, Linear
from rarebird.learners._base import Learner
from rarebird.learners._linear import fit_logistic
from rarebird.method import POSITIVE, whole

_RIDGE = 0.3
_ROUND_SHARE = 0.2  # of the metric that stays round, so that no direction is lost for good
_METRIC_ROWS = 10_000


class FourierKernel(Learner):
    """Logistic regression on random Fourier features of a Gaussian kernel (Rahimi, 2007).

    Each round fits a ridge model and stretches the kernel along the directions in which that
    model's output changes most, after the recursive feature machine of Radhakrishnan (2024). Unlike
    an exact kernel model, it keeps no training rows.

    Parameters
    ----------
    gamma : float
        The kernel's narrowness, relative to the spread of the rows.
    c : float
        The inverse strength of the penalty.
    frequencies : int
        Random directions, each giving a cosine and a sine.
    rounds : int
        Rounds of learning the metric. With 0, the kernel is round.
    """

    gamma: float = 0.5
    c: float = 20.0
    frequencies: int = 128
    rounds: int = 2

    _rules = {"gamma": POSITIVE, "c": POSITIVE, "frequencies": whole(2), "rounds": whole(0)}

    def _learn(self, X: Matrix, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        some, stands_for = thin_classes(y, _METRIC_ROWS, rng)
        sample, mass = X[some], weights[some] * stands_for
        waves = self._scaled(sample, rng.standard_normal((X.shape[1], self.frequencies)))
        for _ in range(self.rounds):
            learned = _along_gradients(sample, y[some], mass / mass.mean(), waves, rng)
            learned *= np.sqrt(
                learned.size / max(float((learned**2).sum()), 1e-30) * (1 - _ROUND_SHARE)
            )
            mixed = learned + np.sqrt(_ROUND_SHARE) * rng.standard_normal(waves.shape)
            waves = self._scaled(sample, mixed)
        head = fit_logistic(_features(X, waves), y, weights, self.c / self.frequencies)
        return Chain((Linear(waves, np.zeros(self.frequencies), "fourier"), head))

    def _scaled(self, X: Matrix, waves: Floats) -> Floats:
        waves = waves.astype(np.float32)
        spread = float((X @ waves).var(axis=0).mean())
        return waves * np.float32(np.sqrt(2 * self.gamma / spread) if spread > 1e-12 else 1)


def _features(X: Matrix, waves: Floats) -> Floats:
    angles = X @ waves
    return np.hstack([np.cos(angles), np.sin(angles)])


def _along_gradients(
    X: Matrix, y: Ints, weights: Floats, waves: Floats, rng: np.random.Generator
) -> Floats:
    """New waves whose covariance is the mean outer product of a ridge model's gradients."""
    features, half = _features(X, waves), waves.shape[1]
    root = np.sqrt(weights, dtype=np.float32)[:, None]
    centred = (features - np.average(features, axis=0, weights=weights).astype("f4")) * root
    shares = np.bincount(y, weights) / len(y)
    targets = np.diag(ratio(np.ones(1), shares, 0.0) ** 0.25)[y][:, int(len(shares) == 2) :]
    gram = (centred.T @ centred).astype(np.float64) + _RIDGE * half * np.eye(2 * half)
    fitted = linalg.cho_solve(linalg.cho_factor(gram), centred.T @ (targets * root))
    # A gradient is waves @ (cos * b_sin - sin * b_cos), so its outer products need only these two.
    turned = np.vstack([fitted[half:], -fitted[:half]])
    scaled = features * root
    products = (scaled.T @ scaled) * (turned @ turned.T)
    values, vectors = linalg.eigh(products.reshape(2, half, 2, half).sum(axis=(0, 2)))
    return waves @ ((vectors * np.sqrt(values.clip(0))) @ rng.standard_normal((half, half)))
