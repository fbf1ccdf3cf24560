"""Follow-up time: how long a person was watched, until the event or the end of the study."""

import numpy as np

from rarebird.arrays import Floats, Ints
from rarebird.data.names import follow_up_likeness

_LEAST = 15  # Rows with and without the event.
_TOPS_OF_SCALES = 1, 10, 20, 30, 100


def is_follow_up(name: str, target: str, values: Floats, y: Ints) -> bool:
    """Whether a column of numbers is follow-up time, which ends early for those with the event.

    The more its name says so, the less the values have to show.
    """
    y, values = y[np.isfinite(values)], values[np.isfinite(values)]
    if len(values) < 2 * _LEAST or values.min() < 0 or y.max() > 2:
        return False
    likeness = follow_up_likeness(name, target)
    if likeness < 0:
        return False
    sizes = np.bincount(y)
    # The people still free of the event are the largest class, unless the name speaks for it.
    for censored in np.argsort(-sizes)[: 2 if len(sizes) == 2 and likeness else 1]:
        events, others = values[y != censored], values[y == censored]
        if min(len(events), len(others)) >= _LEAST and _ends_early(events, others, likeness):
            return True
    return False


def _ends_early(events: Floats, others: Floats, likeness: int) -> bool:
    end = float(np.quantile(others, 0.99))
    if likeness < 2 and events.min() > 0.1 * end:
        return (
            False  # Some events come soon after the start, and most measurements are never near 0.
        )
    below = [np.searchsorted(np.sort(events), others, side) for side in ("left", "right")]
    shorter = np.mean(below) / len(events)  # How often an event's time is the shorter of a pair.
    error = np.sqrt((1 / len(events) + 1 / len(others)) / 12)
    if likeness == 2:
        return bool(shorter > 0.5 + error)
    if events.max() < 0.3 * end:
        return False  # Events happen throughout the time for which the others are watched.
    if shorter < max(0.6, 0.5 + 3 * error) or len(np.unique(events)) < 10:
        return False
    # The end of the study cuts the others off, so their times have no long upper tail.
    low, high = np.quantile(others, [0.05, 0.9])
    cut_off = end - high <= 0.2 * (end - low)
    if likeness == 1:
        return bool(cut_off or shorter >= 0.85)
    # Events thin out with time. A score on a bounded scale can look the same, so it is spared.
    thin_out = np.median(events) <= 0.5 * end and max(end, others.max()) not in _TOPS_OF_SCALES
    return bool(cut_off and thin_out and shorter >= 0.75 and _evenly_censored(events, others, end))


def _evenly_censored(events: Floats, others: Floats, end: float) -> bool:
    """Whether the others end evenly or all at once, and the events do not just fill in below them.

    An evenly spread measurement with a strong effect is even for both classes together.
    """
    if (others >= 0.98 * end).mean() >= 0.3:
        return True
    if np.median(events) < 0.15 * np.median(others):
        return _distance_from_even(others, 0, end) < 0.2
    everyone = np.r_[events, others]
    start = float(np.quantile(others, 0.01))
    uneven = _distance_from_even(others, start, end)
    noise = 1.5 / len(others) ** 0.5
    return uneven < 0.1 + noise and _distance_from_even(everyone, 0, float(everyone.max())) > max(
        uneven, 0.02 + 2 / len(everyone) ** 0.5
    )


def _distance_from_even(values: Floats, start: float, end: float) -> float:
    """The Kolmogorov-Smirnov distance from a uniform distribution."""
    places = ((np.sort(values) - start) / (end - start)).clip(0, 1)
    return float(np.abs(places - np.linspace(0, 1, len(values))).max())
