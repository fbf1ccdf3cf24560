"""The methods of Rani et al. (2021). benchmarks/weka.py runs them beside WEKA itself."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn.svm import SVC

import rarebird
from rarebird import RarebirdError
from rarebird.catalog import make_method
from rarebird.learners import _forests


def words(n=3000, noise=1.0):
    rng = np.random.default_rng(0)
    X = (rng.random((n, 40)) < 0.1).astype(np.float32)
    scores = X @ rng.normal(size=(40, 3)) + noise * rng.normal(size=(n, 3))
    return X, scores.argmax(axis=1)


@pytest.mark.parametrize(
    ("step", "text"),
    [
        ("urls", "see https://t.co/a1 it"),
        ("hashtags", "see #fail it"),
        ("mentions", "see @crew_1 it"),
        ("numbers", "see 1,200.50 it"),
        ("emoticons", "see :-) :( 👍🏽 it"),
        ("punctuation", "«see», it!"),
    ],
)
def test_each_cleaning_step(step, text):
    off = dict.fromkeys(["urls", "hashtags", "numbers", "emoticons", "punctuation"], False)
    assert make_method("clean", **off).fit_transform([text]).text[0] == text
    assert make_method("clean", **off | {step: True}).fit_transform([text]).text[0] == "see it"


def test_cleaning_drops_duplicates_from_training_only(reviews, quick):
    twice = pd.concat([reviews, reviews.assign(review=reviews.review + " #tag")])
    result = quick(twice, recipe="clean + weka-bow + weka-ibk", learner=None)
    (points,) = (p for p in result.model.model_.scorer.parts() if p.stored_as == "points")
    assert (points.matrix.shape[0], result.report.validation["rows"]) == (240, 480)


def test_words_are_kept_per_class_and_counted_once():
    texts = [" ".join(f"{c}{i} " * 2 for i in range(1000)) + f" rare{c}" for c in "ab"]
    X = make_method("weka-bow").fit_transform(texts, [0, 1])
    assert (X.shape[1], X.max()) == (2000, 1)


@pytest.mark.parametrize(
    "content",
    [
        "good,2\nbad,-1\n:(,-4\n",
        "Word;Score\r\ngood;2,0\r\nBAD;-1\r\n:(;-4",
        "good\t2\t0.5\nbad\t-1\t0.3\n:(\t-4\t0.7",
    ],
)
def test_lexicon_mean_by_hand(content, write):
    step = make_method("lexicon", file=write(content))
    table = step.fit_transform(["Good, good... bad!", "'bad' :(", "neither", None])
    assert table.shape == (4, 2)
    assert table.iloc[:, 1].tolist() == [1, -2.5, 0, 0]


def test_a_bad_lexicon_line_is_named(write):
    with pytest.raises(RarebirdError, match="'bad' has no number"):
        make_method("lexicon", file=write("good,1\nfine,2\nbad,\nkind,3\n")).fit(["good"])


def test_an_edited_lexicon_is_never_answered_from_the_cache(reviews, write, tmp_path):
    write(reviews)
    study = write('data = "data.csv"\ntarget = "outcome"\nlearner = "lexicon:file=l.csv"', "s.toml")
    for content, good in ("awful,-1\nrude,-1", True), ("seat,1\nbag,2", False):
        write(content, "l.csv")
        result = rarebird.compare(study, output=tmp_path / "out", force=True)
        assert (result.metrics["roc_auc"].value > 0.9) == good


def test_naive_bayes_by_hand():
    model = make_method("weka-nb").fit([[0], [0], [0], [1], [0]], [0, 0, 0, 1, 1])
    assert model.form_.deviations.tolist() == [[1 / 6, 0.5]]
    mass = [np.diff(stats.norm(*own).cdf([0.5, 1.5]))[0] for own in [(0, 1 / 6), (0.5, 0.5)]]
    joint = np.multiply(mass, [4, 3])
    np.testing.assert_allclose(model.predict_proba([[1.2]])[0], joint / joint.sum())


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_smo_votes_in_thirds_as_the_exact_machine_does(form):
    X, y = words()
    model = make_method("weka-smo", random_state=0).fit(form(X * 7), y)
    assert set(np.unique(model.predict_proba(X * 7) * 3).round(9)) == {0, 1, 2}
    assert (model.predict(X * 7) == SVC(kernel="linear").fit(X, y).predict(X)).mean() > 0.99


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_three_equidistant_rows_vote_two_to_one(form):
    X = form(np.r_[np.diag([1, 5, 9.0]), [[1, 5, 9]]])
    p = make_method("weka-ibk").fit(X, [0, 0, 1, 1]).predict_proba([[0, 0, 0]])
    np.testing.assert_allclose(p[0], np.array([2.25, 1.25]) / 3.5)


@given(st.integers(0, 99))
def test_pruning_shrinks_a_tree_of_noise(seed):
    X, y = words(300, noise=99)
    pruned, whole = (
        make_method("reptree", prune=p, random_state=seed).fit(X, y) for p in (True, False)
    )
    assert len(pruned.form_.leaves) < 0.8 * len(whole.form_.leaves)


def test_pruning_helps_on_new_rows_and_bagging_has_ten_trees():
    X, y = words(noise=2)
    pruned, whole = (
        make_method("reptree", prune=p, random_state=0)
        .fit(X[:1500], y[:1500])
        .score(X[1500:], y[1500:])
        for p in (True, False)
    )
    assert pruned > whole
    assert len(make_method("weka-bagging").fit(X, y).form_.roots) == 10


def test_the_forest_tries_log2_columns(monkeypatch):
    tried, grow = [], _forests.grow
    monkeypatch.setattr(
        _forests, "grow", lambda *a, **k: tried.append(k["max_features"]) or grow(*a, **k)
    )
    make_method("weka-rf").fit(np.random.default_rng(0).random((20, 700)), np.arange(20) % 2)
    assert tried == [10] * 100
