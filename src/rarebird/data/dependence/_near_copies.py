"""Rows whose measurements are nearly the same, as when a row was copied with a little noise."""

from itertools import islice

import numpy as np
import pandas as pd

from rarebird.arrays import Floats, Ints
from rarebird.data.dataset import Dataset
from rarebird.data.dependence._controls import excess_agreement
from rarebird.data.dependence._sets import Pairs, label_agreement, linked_sets, without_large_sets
from rarebird.neighbours import nearby_blocks, nearest_others

BLOCK = 2_500  # Rows that are compared with each other.
_NEIGHBOURS = 48  # A set can have up to this many rows.
_PASSES = 3  # A copy that one division into blocks separates is found in another.
_WIDEST = 0.8  # The largest ratio of a set's radius to the distance of the next row.
_CHANCE = 0.02
_EXCESS = 0.25


def near_copies(data: Dataset, points: Floats, *, expected: bool = False) -> Ints | None:
    """A code for each set of near copies, and -1 for the other rows. None if there are no sets.

    A set is a few rows that are much closer to each other than to any other row. Chance makes
    some such sets, so they count only if they share their labels more than close rows usually
    do, or if copies are `expected`. A sample of a large table decides that.
    """
    rng = np.random.default_rng(0)
    # Identical points have no distance to compare, so one stands for them all.
    same = pd.factorize(points @ rng.normal(size=points.shape[1:]))[0]
    distinct = np.unique(same, return_index=True)[1]
    if len(distinct) < 30:
        return None
    points = points[distinct]

    def search(blocks: int | None) -> tuple[Pairs, Ints]:
        found = [
            _isolated_sets(points[block], distinct[block])
            for block in islice(nearby_blocks(points, BLOCK, rng), blocks)
        ]
        pairs = Pairs(*map(np.concatenate, zip(*found, strict=True)))
        return pairs, linked_sets(len(same), pairs.rows, pairs.partners)

    pairs, codes = search(1 + len(points) // (20 * BLOCK))
    codes = without_large_sets(codes[distinct[same]], data.y)
    pairs = pairs._replace(sets=codes[pairs.rows]).take(codes[pairs.rows] >= 0)
    pairs = pairs.take(np.unique(pairs.rows, return_index=True)[1]).not_yet_together(data)
    if not expected and (
        label_agreement(data.Y, pairs).excess < _EXCESS
        or excess_agreement(data, pairs, codes) < _EXCESS
    ):
        return None
    if len(points) <= BLOCK:
        return codes
    passes = [search(None)[0] for _ in range(_PASSES)]
    codes = linked_sets(len(same), *np.hstack([pairs[:2] for pairs in passes]))
    return without_large_sets(codes[distinct[same]], data.y)


def _isolated_sets(points: Floats, rows: Ints) -> Pairs:
    """Link two points if each is among the neighbours that the other has before a wide gap."""
    everyone = np.arange(len(points))
    neighbours = nearest_others(points, everyone, None, min(_NEIGHBOURS, len(points) // 3))
    distances = neighbour_distances(points, neighbours)
    logs = np.log(np.maximum(distances, 1e-6))
    ranks = np.arange(1, logs.shape[1])
    gaps = np.diff(logs, axis=1)
    # Among evenly spread points in D dimensions, rank × gap is exponential with a mean of 1 / D.
    dimensions = min(points.shape[1], np.log(2) / max(np.median((gaps * ranks)[:, -8:]), 1e-6))
    wide = (gaps > -np.log(_WIDEST)) & (gaps * ranks * dimensions > -np.log(_CHANCE))
    sizes = np.where(wide.any(axis=1), (gaps * wide).argmax(axis=1) + 1, 0)
    first, rank = np.nonzero(np.arange(logs.shape[1]) < sizes[:, None])
    second = neighbours[first, rank]
    mutual = np.isin(first * len(points) + second, second * len(points) + first)
    first, second = first[mutual], second[mutual]
    return Pairs(rows[first], rows[second], rows[neighbours[first, sizes[first]]], rows[first])


def neighbour_distances(points: Floats, neighbours: Ints) -> Floats:
    """Each point's distance to each of its neighbours."""
    squares = [((points - points[column]) ** 2).sum(axis=1) for column in neighbours.T]
    return np.sqrt(np.column_stack(squares))
