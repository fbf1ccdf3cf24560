"""Blend weights and calibration, each held close to doing nothing unless the rows insist."""

import numpy as np
from scipy.optimize import minimize

from rarebird.arrays import Floats, Ints, softmax
from rarebird.forms import Calibration

_EQUAL_ROWS = 1.0  # imagined rows that favour each member
_NEGLIGIBLE = 0.1  # of an equal share; such a member is not worth its prediction time
_FLOOR = 0.003  # of a class's share, added so that a forest's zero is not taken literally
_SLOPES = (0.05, 4.0)
_SLOPE_PULL, _BIAS_PULL = 2.0, 1.0


def blend_weights(likelihood: Floats, weights: Floats, *, converge: bool) -> Floats:
    """The mixture of members that best predicts the labels, by EM with a Dirichlet prior.

    `likelihood[m, i]` is the probability that member `m` gave to row `i`'s own class. Unless it
    is to `converge`, EM stops early, which keeps the weights nearer equal.
    """
    if len(likelihood) == 1:
        return np.ones(1)
    likelihood = likelihood + 1e-9
    mixture = np.full(len(likelihood), 1 / len(likelihood))
    for _ in range(100):
        credit = mixture * (likelihood @ (weights / (mixture @ likelihood))) + _EQUAL_ROWS
        mixture = credit / credit.sum()
    if converge:
        mixture = _converged(mixture, likelihood, weights)
    mixture[mixture < _NEGLIGIBLE / len(mixture)] = 0
    return mixture / mixture.sum()


def _converged(mixture: Floats, likelihood: Floats, weights: Floats) -> Floats:
    total = weights.sum() + _EQUAL_ROWS * len(mixture)

    def loss(logs: Floats) -> tuple[float, Floats]:
        own = softmax(logs[None])[0]
        mixed = own @ likelihood
        credit = own * (likelihood @ (weights / mixed)) + _EQUAL_ROWS
        return -weights @ np.log(mixed) - _EQUAL_ROWS * np.log(own).sum(), total * own - credit

    bounds = [(-20, 20)] * len(mixture)
    return softmax(minimize(loss, np.log(mixture), jac=True, bounds=bounds, tol=1e-7).x[None])[0]


def calibrate(p: Floats, y: Ints, weights: Floats, shares: Floats) -> Calibration:
    """One slope, and a bias for each class, on the log of each probability over its share."""
    shares = np.maximum(shares, 1e-12)
    floor, base = _FLOOR * shares, np.log(shares)
    # Classes run along the first axis, where NumPy sums fastest.
    lift = np.ascontiguousarray((np.log(p + floor) - base).T)
    own = y, np.arange(len(y))
    total = max(weights.sum(), 1.0)

    def loss(theta: Floats) -> tuple[float, Floats]:
        slope, bias = theta[0], theta[1:]
        fitted = softmax((slope * lift + (bias + base)[:, None]).T).T
        value = -weights @ np.log(fitted[own] + 1e-300)
        value += (_SLOPE_PULL * (slope - 1) ** 2 + _BIAS_PULL * bias @ bias) / 2
        fitted[own] -= 1
        for_slope = (fitted * lift).sum(axis=0) @ weights + _SLOPE_PULL * (slope - 1)
        return value / total, np.r_[for_slope, fitted @ weights + _BIAS_PULL * bias] / total

    start, bounds = np.r_[1.0, np.zeros(len(shares))], [_SLOPES, *[(None, None)] * len(shares)]
    options = {"gtol": 1e-7, "ftol": 1e-10}
    theta = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    return Calibration(np.full(len(shares), theta[0]), theta[1:] + (1 - theta[0]) * base, floor)
