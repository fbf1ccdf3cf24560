import re
from typing import Any

import numpy as np

from rarebird.arrays import Array, Floats, Ints, Matrix
from rarebird.forms import Form, Trees
from rarebird.learners._base import Learner
from rarebird.method import FLAG, FRACTION, new_seed, whole

_MOST_TREES = 1_500  # over all classes, when `rounds` is left to the data
_WIDE = 200  # columns beyond which a short table gets coarser bins
_TRAVEL = 8.0  # learning rate × rounds on a small table
#: Under which LightGBM gives the same trees every time, and only such as `as_form` can read.
PLAIN = {
    "min_data_in_bin": 1,
    "use_missing": False,
    "num_threads": 1,
    "force_col_wise": True,
    "deterministic": True,
    "verbose": -1,
}


class BoostedTrees(Learner):
    """LightGBM's gradient-boosted trees (Ke, 2017).

    Settings left at None grow with the number of rows outside the commonest class, since that
    is what limits how much can be learned.

    Parameters
    ----------
    rounds, leaves : int or None
        Boosting rounds, and leaves in each tree.
    rate : float or None
        The learning rate.
    care : int
        Take this many times the rounds, at that fraction of the rate, where both are None.
    features : float
        The share of the columns that each tree sees.
    random_cuts : bool
        Try one random cut point for each column rather than all.
    """

    rounds: int | None = None
    leaves: int | None = None
    rate: float | None = None
    care: int = 1
    features: float = 0.6
    random_cuts: bool = False

    _rules = {
        "rounds": whole(1).or_none(),
        "leaves": whole(2).or_none(),
        "rate": FRACTION.or_none(),
        "care": whole(1),
        "features": FRACTION,
        "random_cuts": FLAG,
    }

    def _learn(self, X: Matrix, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        import lightgbm

        rows = np.bincount(y)
        lanes = 1 if len(rows) == 2 else len(rows)
        growth = float(np.clip((len(y) - rows.max()) / 500, 1, 60))
        rounds = self.rounds or self.care * int(np.clip(_MOST_TREES / lanes, 20, 120 * growth**0.2))
        settings: dict[str, Any] = {
            "objective": "binary" if lanes == 1 else "multiclass",
            "num_class": lanes,
            "learning_rate": self.rate or min(_TRAVEL * growth**0.25 / rounds, 0.25),
            "num_leaves": self.leaves or round(12 * growth**0.33),
            "min_data_in_leaf": min(round(5 * growth**0.5), max(1, len(y) // 20)),
            "lambda_l2": growth**0.5,
            # One step could otherwise throw a class with a handful of rows far off.
            "max_delta_step": 20,
            "feature_fraction": self.features,
            "bagging_fraction": 0.8 if len(y) >= 20 else 1.0,
            "bagging_freq": 1 if len(y) < 50_000 else 5,
            "extra_trees": self.random_cuts,
            "max_bin": 255 if len(y) >= 5_000 else 127 if X.shape[1] <= _WIDE else 31,
            "seed": new_seed(rng),
            **PLAIN,
        }
        data = lightgbm.Dataset(X, y, weight=weights)
        booster = lightgbm.train(settings, data, rounds, keep_training_booster=True)
        return as_form(booster.model_to_string(), lanes)


def field(text: str, name: str) -> Array:
    """Of every tree in LightGBM's text format, end to end."""
    return np.array(" ".join(re.findall(rf"\n{name}=(.*)", text)).split(), dtype=float)


def as_form(text: str, lanes: int) -> Trees:
    """Read LightGBM's text format, which numbers splits and leaves within each tree."""
    leaves = field(text, "num_leaves").astype(int)
    splits = leaves - 1
    first_leaf, first_split = np.cumsum(leaves) - leaves, np.cumsum(splits) - splits
    children = np.column_stack([field(text, "left_child"), field(text, "right_child")]).astype(int)
    tree = np.arange(len(leaves)).repeat(splits)[:, None]
    return Trees.build(
        np.where(splits > 0, first_split, ~first_leaf),
        field(text, "split_feature"),
        field(text, "threshold"),
        children + np.where(children < 0, -first_leaf[tree], first_split[tree]),
        field(text, "leaf_value")[:, None],
        lanes,
        "logistic" if lanes == 1 else "softmax",
    )
