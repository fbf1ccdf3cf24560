"""Signs that a class was enlarged, other than rows that can be traced to two real ones."""

import numpy as np

from rarebird.arrays import Floats, Ints
from rarebird.data.dependence._measurements import centre_and_scale, standardised
from rarebird.neighbours import nearby_blocks, nearest_others

_LEAST = 10  # Copies in a class before any counts as surplus.
_CLUMPED_ROWS, _SUSPECTED_ROWS = 200, 50
_BLOCK, _PROBED = 4_000, 300
_CLUMPED = 1.55  # How many times faster distances grow in an oversampled class than in a real one.


def surplus_copies(codes: Ints, y: Ints) -> Ints:
    """For each row that was copied to enlarge a rare class, its original. -1 for the others.

    `codes` marks the sets of copies. A class was enlarged if 40% or more of it is copies, and
    the class with the most originals has far fewer.
    """
    n = len(y)
    sets = np.where(codes < 0, codes.max() + 1 + np.arange(n), codes) * (y.max() + 1) + y
    _, firsts, position = np.unique(sets, return_index=True, return_inverse=True)
    original = firsts[position]
    copied = original != np.arange(n)
    rows, copies = np.bincount(y), np.bincount(y, copied)
    shares = copies / np.maximum(rows, 1)
    several_sets = np.bincount(y[np.unique(original[copied])], minlength=len(rows)) >= 5
    usual = shares[(rows - copies).argmax()]
    enlarged = several_sets & (copies >= _LEAST) & (shares >= max(0.4, min(5 * usual, usual + 0.4)))
    return np.where(copied & enlarged[y], original, -1)


def oversampled_class(values: Floats, y: Ints, balanced: Ints, *, suspected: bool) -> int | None:
    """Which of the `balanced` classes, that the file had equally many rows of, is plainly not real.

    Rounding can hide the lines on which synthetic rows lie, but not these two signs. Less evidence
    will do where some synthetic rows were found, and so more are `suspected`.
    """
    every: list[Ints] = [np.flatnonzero(y == k) for k in balanced]
    classes = [
        rows for rows in every if len(rows) >= (_SUSPECTED_ROWS if suspected else _CLUMPED_ROWS)
    ]
    if len(classes) < 2:
        return None
    found = _clumped_class(values, classes, suspected)
    if found is None and not suspected:
        found = _smoothed_class(values, classes)
    return None if found is None else int(y[found[0]])


def _clumped_class(values: Floats, classes: list[Ints], suspected: bool) -> Ints | None:
    """The class whose rows crowd around a few, although it covers as much ground as the others.

    In such a class, the distance grows much faster from a near neighbour to a further one.
    """
    if sum(len(np.unique(column[:_BLOCK])) > 1 for column in values.T) < 3:
        return None
    rng, size, scaling = np.random.default_rng(0), min(map(len, classes)), centre_and_scale(values)
    ranks, margin = ([0, 9, 39], 0.15) if suspected else ([1, 19, 99], 0.4)
    growth, reach, tied = [], [], []
    for rows in classes:
        points = standardised(values[rng.permutation(rows)[:size]], *scaling)
        points = points[next(nearby_blocks(points, _BLOCK, rng))]
        queries = rng.permutation(len(points))[:_PROBED]
        neighbours = nearest_others(points, queries, None, ranks[-1] + 1)[:, ranks]
        distances = np.linalg.norm(points[neighbours] - points[queries, None], axis=2)
        logs = np.log(np.maximum(distances, 0.05 * distances[:, 2:] + 1e-9))
        # A few rows that were made right beside a real one are left over, and do no harm.
        steps = logs[:, 1] - logs[:, 0]
        growth.append(np.median(steps) if suspected else steps.mean())
        reach.append(logs[:, 2].mean())
        tied.append((distances[:, 0] == 0).mean())
    most, least = int(np.argmax(growth)), int(np.argmin(growth))
    as_wide = reach[most] > reach[least] - np.log(1.8)
    clumped = growth[most] > max(_CLUMPED * growth[least], growth[least] + margin)
    # Where real rows are often identical, the values are too coarse for this test.
    return classes[most] if as_wide and clumped and tied[least] < 0.1 else None


def _smoothed_class(values: Floats, classes: list[Ints]) -> Ints | None:
    """The class, of several of one size, that lacks the others' liking for round numbers.

    People write 120 and 130 far more often than 123, and interpolation does not.
    """
    votes = np.zeros(len(classes), int)
    for column in values.T:
        samples = [column[rows[:: 1 + len(rows) // 5_000]] for rows in classes]
        seen = np.unique(np.concatenate(samples))
        if not 15 <= len(seen) <= len(samples[0]) / 4:
            continue
        sizes = np.array(
            [np.bincount(np.searchsorted(seen, s), minlength=len(seen)) for s in samples]
        )
        # A round number is far commoner than both of its neighbours.
        peaks = (sizes[:, 1:-1] > 3 * np.maximum(sizes[:, :-2], sizes[:, 2:]) + 8).sum(axis=1)
        lone = sizes[:, 1:-1] - (sizes[:, :-2] + sizes[:, 2:]) / 2
        heaped = np.maximum(lone, 0)[:, lone[peaks.argmax()] > 8].sum(axis=1) / len(samples[0])
        votes += (peaks.max() >= 4) & (heaped < 0.7 * heaped[peaks.argmax()])
    return (
        classes[int(votes.argmax())] if votes.max() >= (1 if values.shape[1] < 4 else 2) else None
    )
