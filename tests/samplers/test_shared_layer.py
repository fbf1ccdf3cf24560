"""What every sampler does with the rows that users really have."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from rarebird import RarebirdError, RarebirdWarning
from rarebird.catalog import list_methods, make_method
from rarebird.extras import installed

NAMES = [name for name in list_methods("sampler") if name not in ("thin", "reweighing")]
NAMES = [name for name in NAMES if name != "cvae" or installed("torch")]
each = pytest.mark.parametrize("name", NAMES)
noted = pytest.mark.filterwarnings("ignore::rarebird.RarebirdWarning")


def sampler(name):
    less = {"tries": 20} if "rbo" in name else {"steps": 30} if name == "cvae" else {}
    return make_method(name, random_state=0, **less)


def ward(n=240):
    rng = np.random.default_rng(0)
    y = pd.Series(np.repeat(["well", "ill", "worse"], [n - 70, 40, 30]), name="state")
    shift = y.map({"well": 0, "ill": 2.5, "worse": -2.5}).to_numpy()
    X = pd.DataFrame(
        {
            "marker": (rng.normal(size=n) + shift).astype("float32"),
            "visits": (rng.poisson(3, n) + 2 * abs(shift)).astype("int16"),
            "age": pd.array(np.where(rng.random(n) < 0.2, None, rng.integers(20, 90, n)), "Int64"),
            "smoker": rng.random(n) < 0.5,
            "site": pd.Categorical(rng.choice(["a", "b"], n), ["b", "a", "unused"], ordered=True),
            "blood": rng.choice(["A", "B", "O"], n),
            "seen": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(99, size=n), "D"),
        }
    )
    return X, y


@each
def test_types_categories_and_blanks_come_back_as_given(name):
    X, y = ward()
    before, method = X.copy(), sampler(name)
    new, labels = method.fit_resample(X, y)
    pd.testing.assert_frame_equal(X, before)
    pd.testing.assert_frame_equal(new, sampler(name).fit_resample(X, y)[0])
    assert new.dtypes.to_dict() == X.dtypes.to_dict()
    assert set(new.blood) <= set(X.blood)
    assert "unused" not in set(new.site)
    assert new.visits.min() >= 0
    assert (new.seen == new.seen.dt.normalize()).all()
    assert not new.drop(columns="age").isna().any(axis=None)
    assert labels.name == "state"
    assert (labels == "worse").mean() > (y == "worse").mean()
    real = ~method.synthetic_
    assert new[real].to_numpy().tolist() == X.iloc[method.sample_indices_[real]].to_numpy().tolist()


@noted
@each
def test_sparse_sequences_and_polars_keep_their_form(name):
    X, y = ward()
    rng, shift = np.random.default_rng(1), X.marker.to_numpy()
    words = sparse.hstack([sparse.random(240, 900, 0.002, rng=rng), 3 * shift[:, None]], "csr")
    new, labels = sampler(name).fit_resample(words, y)
    assert sparse.issparse(new)
    assert new.shape == (len(labels), 901)
    grades = shift[:, None, None] + rng.normal(size=(240, 3, 2))
    grades[::9, 2] = np.nan
    new, labels = sampler(name).fit_resample(grades, y)
    assert new.shape == (len(labels), 3, 2)
    assert np.isfinite(new[:, :2]).all()
    frame = pl.from_pandas(X[["marker", "visits", "blood"]])
    assert sampler(name).fit_resample(frame, y)[0].schema == frame.schema


@pytest.mark.parametrize("name", sorted(set(NAMES) - {"ros", "rus"}))
@pytest.mark.parametrize("rows", [1, 2, 3])
def test_a_tiny_class_grows(name, rows, recwarn):
    X = np.random.default_rng(0).normal(size=(50, 3))
    new, y = sampler(name).fit_resample(X, np.arange(50) < rows)
    assert np.isfinite(new).all()
    assert y.sum() > rows
    if "k" in sampler(name).get_params() and "rbo" not in name and name != "somm":
        assert f"only {rows} row" in str(recwarn.pop(RarebirdWarning).message)


@each
def test_copies_do_not_blow_up_the_count(name):
    X = np.random.default_rng(0).normal(size=(1000, 2))
    X[:40] += 2
    X[35:700] = 0
    assert len(sampler(name).fit_resample(X, np.arange(1000) < 40)[1]) < 1950


def test_a_flag_and_a_count_keep_their_means():
    rng = np.random.default_rng(0)
    X = np.c_[rng.integers(2, size=6000), rng.integers(5, size=6000), rng.integers(999, size=6000)]
    new = sampler("smote").fit_resample(X, np.arange(6000) < 600)[0][6000:]
    np.testing.assert_allclose(new.mean(axis=0)[:2], X[:600].mean(axis=0)[:2], rtol=0.05)


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("adasyn", "no row of another class"),
        ("borderline-smote", "none of its rows is on a border"),
    ],
)
def test_a_sampler_that_cannot_work_says_why(name, why):
    X = np.r_[np.linspace(0, 1, 60), np.linspace(50, 51, 20)][:, None]
    with pytest.raises(RarebirdError, match=why):
        sampler(name).fit_resample(X, X[:, 0] > 9)


@each
def test_balanced_classes_are_remarked_on(name):
    with pytest.warns(RarebirdWarning, match="nothing was changed"):
        sampler(name).fit_resample(np.arange(40.0).reshape(20, 2), np.arange(20) % 2)


@noted
@given(
    st.sampled_from(NAMES),
    st.lists(st.integers(1, 25), min_size=2, max_size=4),
    st.integers(1, 4),
    st.integers(0, 99),
)
def test_any_small_table_is_resampled_or_refused(name, sizes, width, seed):
    y = np.arange(len(sizes)).repeat(sizes)
    X = np.random.default_rng(seed).normal(size=(len(y), width)).round(seed % 3)
    method = sampler(name)
    try:
        new, labels = method.fit_resample(X, y)
    except RarebirdError as error:
        assert name in str(error)  # noqa: PT017
        return
    assert np.isfinite(new).all()
    assert set(labels) == set(y)
    assert (labels == y[method.sample_indices_]).all()
