"""Sets of photos whose embeddings show them to be views of one picture."""

from itertools import pairwise

import numpy as np
from scipy import sparse

from rarebird.arrays import Floats, Ints
from rarebird.data.dataset import Dataset
from rarebird.data.dependence._sets import Pairs, label_agreement, linked_sets, too_large
from rarebird.data.folds import join_groups
from rarebird.neighbours import nearby_blocks, shifted_distances

#: Mean cosines down to which sets are merged, one step after another.
_STEPS = 0.8, 0.6, 0.45, 0.33, 0.22, 0.12
_BLOCK = 20_000
_ROUNDS = 30
_JUDGED = 500  # Photos by which a step is judged.


def similar_photos(data: Dataset, rows: Ints, vectors: Floats) -> Ints:
    """A code for each set of copies, and -1 for the other rows of `data`.

    `vectors` are whitened embeddings of length 1 for the photos of `rows`. They are clustered by
    average linkage, down to the last step whose new links look like copies. Such links stand out
    from a photo's next best match, either far or else by sharing the label more often.
    """
    rng, Y = np.random.default_rng(0), data.Y[rows]
    steps: list[Ints] = [np.arange(len(rows))]
    for least in _STEPS:
        steps.append(_merged(vectors, steps[-1], least, rng))
    # Among few photos there are few axes, and chance leaves wider gaps.
    chosen, wide = 1, max(0.2, 1.9 / vectors.shape[1] ** 0.5)
    for step, (before, after) in enumerate(pairwise(steps), start=1):
        pairs, gap = _new_links(vectors, before, after, rng)
        stand_out = gap >= wide and len(pairs.rows) >= min(0.05 * len(rows), _JUDGED)
        if stand_out or (gap >= 0.08 and label_agreement(Y, pairs).excess >= 0.25):
            chosen = step
    # Where nearly every photo has a copy, the rest probably have one that is harder to see.
    if (np.bincount(steps[chosen])[steps[chosen]] > 1).mean() > 0.75:
        chosen = min(chosen + 1, len(_STEPS))
    codes = np.full(len(data.y), -1)
    for sets in steps[1 : chosen + 1]:
        usable = (np.bincount(sets)[sets] > 1) & ~too_large(sets, data.y[rows])
        codes[rows[usable]] = codes.max() + 1 + sets[usable]
    return codes


def _merged(vectors: Floats, sets: Ints, least: float, rng: np.random.Generator) -> Ints:
    """Merge sets that are each other's best match until no two have a mean cosine of `least`."""
    for _ in range(_ROUNDS):
        weights = (1 / np.bincount(sets)[sets]).astype(np.float32)
        # The mean cosine between two sets is the product of their mean vectors.
        means = sparse.csr_array((weights, (sets, np.arange(len(sets))))) @ vectors
        found = [
            _mutual_best(means[block], block, least) for block in nearby_blocks(means, _BLOCK, rng)
        ]
        merged = join_groups([linked_sets(len(means), *np.hstack(found))])
        if merged is None:
            break
        sets = merged[sets]
    return sets


def _mutual_best(means: Floats, names: Ints, least: float) -> Ints:
    best, cosines, start = np.empty(len(means), int), np.empty(len(means)), 0
    for block in shifted_distances(means, means, np.zeros(len(means), means.dtype)):
        within = np.arange(len(block))
        block[within, start + within] = np.inf
        best[start + within] = block.argmin(axis=1)
        cosines[start + within] = -block[within, best[start + within]] / 2
        start += len(block)
    mutual = np.flatnonzero((best[best] == np.arange(len(means))) & (cosines >= least))
    return np.array([names[mutual], names[best[mutual]]])


def _new_links(
    vectors: Floats, before: Ints, after: Ints, rng: np.random.Generator
) -> tuple[Pairs, float]:
    """Photos with their closest new partner and their best match outside, and the usual gap."""
    grown = np.bincount(after)[after] > np.bincount(before)[before]
    rows = rng.permutation(np.flatnonzero(grown))[:_JUDGED]
    if not len(rows):
        return Pairs(rows, rows, rows, rows), 0.0
    cosines, inside = vectors[rows] @ vectors.T, after[rows, None] == after
    new = np.where(inside & (before[rows, None] != before), cosines, -1)
    outside = np.where(inside, -1, cosines)
    gap = float(np.median(new.max(axis=1) - outside.max(axis=1)))
    return Pairs(rows, new.argmax(axis=1), outside.argmax(axis=1), after[rows]), gap
