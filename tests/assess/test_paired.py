import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from rarebird.assess.paired import across_splits, holm


def test_the_correction_widens_the_plain_t_test():
    gaps = np.array([0.02, 0.05, -0.01, 0.03, 0.04])
    plain = stats.ttest_1samp(gaps, 0)
    assert across_splits(gaps, 0, [gaps.mean()]).p == pytest.approx(plain.pvalue)
    t = plain.statistic * np.sqrt(0.2 / (0.2 + 0.25))
    assert across_splits(gaps, 0.25, [gaps.mean()]).p == pytest.approx(2 * stats.t.sf(t, 4))


def test_identical_recipes_do_not_differ():
    assert across_splits(np.zeros(5), 0.25, np.zeros(9)).p == 1


@given(st.lists(st.floats(0, 1), min_size=1, max_size=9))
def test_holm_lies_between_no_correction_and_bonferroni(values):
    p = np.array(values)
    assert ((p <= holm(p)) & (holm(p) <= np.minimum(len(p) * p, 1))).all()
    assert (np.diff(holm(p)[np.argsort(p, kind="stable")]) >= 0).all()
