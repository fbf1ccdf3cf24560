"""Rows whose values are nearly the same, as when a row was copied with a little noise."""

from itertools import islice
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from rarebird.arrays import Flags, Floats, Ints
from rarebird.data.dataset import Dataset
from rarebird.data.dependence._controls import excess_agreement
from rarebird.data.dependence._sets import (
    Pairs,
    closest_sets,
    label_agreement,
    linked_sets,
    without_large_sets,
)
from rarebird.neighbours import nearby_blocks, nearest_others
from rarebird.parallel import current_jobs, run_all

_BLOCK = 2_500  # Rows that are compared with each other.
_NEIGHBOURS = 48  # A set can have up to this many rows.
_PASSES = 3  # A copy that one division into blocks separates is found in another.
_WIDEST = 0.8  # The largest ratio of a set's radius to the distance of the next row.
_CHANCE = 0.02
_EXCESS = 0.25
_FAR = 20
_LINKS = 6  # To its nearest rows, which are enough to join a row to its set.


def near_copies(data: Dataset, points: Floats, *, expected: bool, measured: bool) -> Ints | None:
    """A code for each set of near copies, and -1 for the other rows. None if there are no sets.

    A set is a few rows that are much closer to each other than to any other row. Chance makes
    some such sets, so they count only if they share their labels more than close rows usually
    do, or if copies are `expected`. A sample of a large table decides that. Where the points
    are `measured`, with no flags or categories, copies that overlap are looked for too.
    """
    rng = np.random.default_rng(0)
    # Identical points have no distance to compare, so one stands for them all.
    same = pd.factorize(points @ rng.normal(size=points.shape[1:]))[0]
    distinct = np.unique(same, return_index=True)[1]
    if len(distinct) < 30:
        return None

    def search(blocks: int | None, neighbours: int, radius: float = 0.0) -> _Links:
        # The time grows with the size of a block, so a large table is searched in smaller ones.
        size = _BLOCK if blocks or len(distinct) < 8 * _BLOCK else max(500, 25 * neighbours)
        found = run_all(
            lambda block: _links(points, distinct[block], neighbours, radius),
            islice(nearby_blocks(points[distinct], size, rng), blocks),
            current_jobs(),
        )
        return _Links(*map(np.concatenate, zip(*found, strict=True)))

    links = search(1 + len(distinct) // (20 * _BLOCK), _NEIGHBOURS)
    codes = linked_sets(len(same), links.first, links.second)
    codes = without_large_sets(codes[distinct[same]], data.y)
    # Each row is judged once, by its furthest partner.
    judged = len(links.first) - 1 - np.unique(links.first[::-1], return_index=True)[1]
    judged = judged[codes[links.first[judged]] >= 0]
    pairs = Pairs(links.first, links.second, links.outside, codes[links.first]).take(judged)
    precise = measured and points.shape[1] >= 5
    apart = pairs.not_yet_together(data)
    # Where the known groups explain most of the sets, the rest are no fair sample.
    verdict = (
        _judge(data, apart, codes, precise) if 2 * len(apart.rows) > len(pairs.rows) else "chance"
    )
    radius = 0.0
    if verdict == "copies":
        # Where rows are crowded, copies are not isolated, but they are as close as those elsewhere.
        radius = float(np.quantile(links.distances[judged], 0.9))
    elif measured:
        block = distinct[next(nearby_blocks(points[distinct], _BLOCK, rng))]
        radius = _radius_of_shared_labels(data, points, block)
    if not radius and (not len(judged) or (verdict == "chance" and not expected)):
        return None
    neighbours = min(
        _NEIGHBOURS, 10 + int(np.quantile(np.bincount(links.first, minlength=1), 0.99))
    )
    passes = [
        search(None, neighbours, radius) for _ in range(_PASSES if len(distinct) > _BLOCK else 1)
    ]
    first, second, _, distances, isolated = map(np.concatenate, zip(*passes, strict=True))
    steps = [-radius * 0.88**step for step in range(24)]
    codes = closest_sets(data.y, first, second, np.where(isolated, 0, -distances), steps)
    return without_large_sets(codes[distinct[same]], data.y)


def _judge(
    data: Dataset, pairs: Pairs, codes: Ints, precise: bool
) -> Literal["copies", "related", "chance"]:
    """Whether the sets nearly always share their label, only tend to, or do so by chance."""
    kappa, excess = label_agreement(data.Y, pairs)
    # Labels that are easy to learn leave little to gain, but copies never differ at all.
    common = (
        np.bincount(data.y[codes >= 0], minlength=len(data.class_counts)) > data.class_counts / 2
    ).any()
    needed = 0.03 if precise and kappa >= 0.99 and common else _EXCESS
    if excess < needed or excess_agreement(data, pairs, codes) < needed:
        return "chance"
    return "copies" if kappa >= 0.75 else "related"


def _radius_of_shared_labels(data: Dataset, points: Floats, rows: Ints) -> float:
    """How far copies lie apart, if they overlap too much to form sets. 0 if there are none.

    A real effect changes slowly, so the twentieth nearest row shares a row's label nearly as often
    as the nearest does. With copies, the agreement is gone by then.
    """
    if data.together is not None:
        # A subject's repeated rows would fill the ranks, so one row stands for each.
        firsts = np.unique(data.together[rows], return_index=True)[1]
        rows = rows[firsts] if len(firsts) > len(rows) / 20 else rows
    queries = np.flatnonzero(np.bincount(data.y[rows])[data.y[rows]] >= 4 * _FAR)
    if len(queries) < len(rows) / 2:
        return 0.0
    queries = np.random.default_rng(0).permutation(queries)[:600]
    found = rows[nearest_others(points[rows], queries, None, _FAR)]
    pairs = Pairs(rows[queries], found[:, 0], found[:, -1], queries)
    kappa, excess = label_agreement(data.Y, pairs.not_yet_together(data), among=rows)
    if excess < max(0.3, 0.7 * kappa):
        return 0.0
    return float(np.quantile(np.linalg.norm(points[pairs.rows] - points[found[:, 1]], axis=1), 0.9))


class _Links(NamedTuple):
    first: Ints
    second: Ints
    #: The nearest row outside the first row's set.
    outside: Ints
    distances: Floats
    #: Whether the two are in an isolated set, and not merely within the radius.
    isolated: Flags


def _links(every_point: Floats, rows: Ints, most: int, radius: float) -> _Links:
    """Link two of `rows` if each is among the neighbours that the other has before a wide gap.

    Also link those that are within `radius`. Up to `most` neighbours are examined.
    """
    points, n = every_point[rows], len(rows)
    neighbours = nearest_others(points, np.arange(n), None, min(most, n // 3))
    squares = [((points - points[column]) ** 2).sum(axis=1) for column in neighbours.T]
    distances = np.sqrt(np.column_stack(squares))
    ranks = np.arange(distances.shape[1])
    gaps = np.diff(np.log(np.maximum(distances, 1e-6)), axis=1)
    # Among evenly spread points in D dimensions, rank × gap is exponential with a mean of 1 / D.
    scaled = gaps * ranks[1:]
    dimensions = min(points.shape[1], np.log(2) / max(float(np.median(scaled[:, -8:])), 1e-6))
    wide = (gaps > -np.log(_WIDEST)) & (scaled * dimensions > -np.log(_CHANCE))
    sizes = np.where(wide.any(axis=1), (gaps * wide).argmax(axis=1) + 1, 0)
    inside, close = ranks < sizes[:, None], (distances < radius) & (ranks < _LINKS)
    first, rank = np.nonzero(inside | close)
    second = neighbours[first, rank]
    claims = (first * n + second)[inside[first, rank]]
    isolated = inside[first, rank] & np.isin(second * n + first, claims)
    outside = neighbours[first, sizes[first]]
    links = rows[first], rows[second], rows[outside], distances[first, rank], isolated
    return _Links(*(part[isolated | close[first, rank]] for part in links))
