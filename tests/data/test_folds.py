import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rarebird.data.folds import hold_out, hold_out_latest, join_groups, make_folds

SEEDS = st.integers(0, 10**6)
SIZES = st.lists(st.integers(1, 80), min_size=2, max_size=6)


@given(SIZES, st.integers(2, 10), SEEDS)
def test_every_class_is_spread_evenly(sizes, folds, seed):
    y = np.arange(len(sizes)).repeat([sizes[0] + 10, *sizes[1:]])
    fold = make_folds(y, None, folds, seed)
    for k in range(len(sizes)):
        assert np.ptp(np.bincount(fold[y == k], minlength=folds)) <= 1


@given(SEEDS, st.sampled_from([8, 60, 4000]))
def test_groups_stay_whole_and_rare_rows_are_shared_out(seed, groups):
    rng = np.random.default_rng(seed)
    group = rng.integers(groups, size=12_000)
    y = (rng.random(12_000) < 0.05).astype(int)
    fold = make_folds(y, group, 4, seed)
    assert len(set(zip(group, fold, strict=True))) == len(set(group))
    assert np.bincount(fold[y == 1]).min() > 0.15 * y.sum()


@given(SIZES, SEEDS, st.floats(0.1, 0.9))
def test_holdout_never_takes_a_whole_class(sizes, seed, share):
    y = np.arange(len(sizes)).repeat(sizes)
    held = hold_out(y, None, share, seed)
    assert set(y[~held]) == set(y)
    assert abs(held.sum() - share * len(y)) <= len(sizes)


def test_latest_rows_keep_a_date_on_one_side():
    dates = np.array([1, 1, 2, 2, 3, 3, 3, 4, 4, np.nan])
    held, kept = hold_out_latest(dates, 0.5)
    assert np.flatnonzero(kept).tolist() == [0, 1, 2, 3]
    assert np.flatnonzero(held).tolist() == [4, 5, 6, 7, 8]


def test_overlapping_groupings_are_joined():
    joined = join_groups([np.array([0, 0, -1, -1, -1]), None, np.array([-1, 3, 3, -1, -1])])
    assert joined.tolist() == [0, 0, 0, 1, 2]
