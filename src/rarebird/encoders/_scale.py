import numpy as np

from rarebird.arrays import Floats

_FLOOR = 0.02  # of the mean deviation, added to each, since some dimensions are constant


def embedding_scale(vectors: Floats, length: float = 5.5) -> Floats:
    """The factors that standardise a network's features, and give a typical row this `length`.

    At the right length, one penalty suits them and a table's other columns.
    """
    spread = vectors.std(axis=0)
    return length / np.sqrt(len(spread)) / (spread + _FLOOR * spread.mean() + 1e-6)
