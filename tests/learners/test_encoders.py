import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from rarebird.encoders import ColumnEncoder
from rarebird.forms import count_ngrams


@given(st.lists(st.floats(-1e12, 1e12), min_size=3, max_size=40, unique=True))
def test_numbers_keep_their_order_and_stay_bounded(values):
    coded = ColumnEncoder().fit_transform(np.sort(values)[:, None])[:, 0]
    assert (np.diff(coded) >= 0).all()
    assert np.abs(coded).max() <= 4


def test_50_000_levels_stay_narrow_and_do_not_leak():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"c": rng.permutation(np.arange(200_000) % 50_000).astype(str)})
    y = rng.integers(2, size=len(frame))
    X = ColumnEncoder(random_state=0).fit_transform(frame, y)
    assert X.shape[1] < 40
    assert roc_auc_score(y, X[:, -1]) == pytest.approx(0.5, abs=0.01)


def test_levels_beyond_the_one_hot_columns_still_inform():
    level = np.arange(6000) % 300
    frame = pd.DataFrame({"c": level.astype(str)})
    encoder = ColumnEncoder(random_state=0).fit(frame, level % 2)
    assert roc_auc_score(level % 2, encoder.transform(frame)[:, -1]) == 1


@given(st.lists(st.text(max_size=30), min_size=1, max_size=5))
def test_a_text_has_the_same_ngrams_alone_as_in_a_batch(texts):
    together = count_ngrams(texts)
    for i, text in enumerate(texts):
        assert (together[i] != count_ngrams([text])).nnz == 0


def test_ngram_count_by_hand():
    # " ab c " has 5 + 4 + 3 + 2 character n-grams, two words and one pair of words.
    assert count_ngrams(["AB  c"]).sum() == 14 + 3
