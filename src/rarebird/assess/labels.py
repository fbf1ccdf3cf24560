"""The metrics of one label, or of several to a row, whose resamples are then shared."""

from collections.abc import Callable, Sequence

import numpy as np

from rarebird.arrays import Flags, Floats, ratio
from rarebird.assess.metrics import Assessment, Scored
from rarebird.assess.resample import Resampler
from rarebird.assess.scores import mean_where_defined


def joint_points(labels: Sequence[Scored], *, counts_only: bool = False) -> dict[str, float]:
    """The metrics without intervals, NaN where undefined."""
    each: list[dict[str, Floats]] = [
        {name: np.array([x]) for name, x in own.points(counts_only=counts_only).items()}
        for own in labels
    ]
    found = _joined(labels, each, lambda values: values.sum(keepdims=True, dtype=float))
    return {name: float(value[0]) for name, value in found.items()}


def joint_draws(labels: Sequence[Scored], resampler: Resampler) -> dict[str, Floats]:
    """Each metric as observed, and then in each resample."""
    everyone = np.zeros_like(labels[0].y)
    each = [Assessment(scored, resampler, len(labels)).draws() for scored in labels]
    return _joined(labels, each, lambda values: resampler.totals(everyone, 1, values)[0])


def _joined(
    labels: Sequence[Scored], each: list[dict[str, Floats]], total: Callable[[Flags], Floats]
) -> dict[str, Floats]:
    if len(labels) == 1:
        return each[0]
    means = {name: mean_where_defined(np.array([own[name] for own in each])) for name in each[0]}
    actual = np.array([own.y == own.positive for own in labels])
    given = np.array([own.decided == own.positive for own in labels])
    right, either = (
        np.array([total(rows) for rows in flags]) for flags in (actual & given, actual | given)
    )
    rows = total(np.ones(actual.shape[1], bool))
    return means | {
        # As is usual with several labels, F1 is that of a label's presence alone.
        "macro_f1": mean_where_defined(ratio(2 * right, right + either)),
        "micro_f1": ratio(2 * right.sum(axis=0), (right + either).sum(axis=0)),
        "hamming_loss": (either - right).mean(axis=0) / rows,
        "subset_accuracy": total((actual == given).all(axis=0)) / rows,
    }
