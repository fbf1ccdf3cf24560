"""Measures of an embedding that need no labels. Rows are unit vectors."""

from dataclasses import dataclass, field

import numpy as np

from rarebird.arrays import Floats


@dataclass
class Trace:
    """After each epoch: the mean loss, and the measures of its last batch's projections."""

    loss: list[float] = field(default_factory=list)
    alignment: list[float] = field(default_factory=list)
    uniformity: list[float] = field(default_factory=list)


def unit(vectors: Floats) -> Floats:
    own = vectors.astype(np.float64)
    return own / (np.linalg.norm(own, axis=1, keepdims=True) + 1e-12)


def alignment(a: Floats, b: Floats) -> float:
    """The mean squared distance between two views (Wang and Isola, 2020): 0 is best, 2 chance."""
    return float(np.square(a - b).sum(axis=1).mean())


def uniformity(z: Floats) -> float:
    """The log of the mean of exp(-2 × squared distance): about -4 is even, and 0 one point.

    >>> round(uniformity(np.eye(3)), 6)
    -4.0
    """
    return float(np.log(np.exp(4 * (z @ z.T - 1))[np.triu_indices(len(z), 1)].mean()))


def dimensions(z: Floats) -> float:
    """The effective rank (Roy and Vetterli, 2007): how many directions the rows really use.

    >>> round(dimensions(np.eye(4)), 3)
    3.0
    """
    sizes = np.linalg.svd(z - z.mean(axis=0), compute_uv=False) + 1e-12
    shares = sizes / sizes.sum()
    return float(np.exp(-(shares * np.log(shares)).sum()))


def collapse(features: Floats, trace: Trace, *, labelled: bool) -> str | None:
    """What is wrong, if the rows all look alike to it. Labels rightly leave few directions."""
    z = unit(features)
    if np.sqrt(z.var(axis=0).sum()) < 0.01 or trace.uniformity[-1] > -0.05:
        sign = "all rows get nearly the same one"
    elif not labelled and min(z.shape) >= 16 and (used := dimensions(z)) < 2.5:
        sign = f"it uses only {used:.1f} of its {z.shape[1]:,} dimensions"
    else:
        return None
    return (
        f"The embedding has collapsed: {sign}. Check that the rows differ, then try a lower "
        "`rate`, more epochs, or a method with negatives, such as simclr."
    )
