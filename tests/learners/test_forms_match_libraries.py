import lightgbm
import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_circles, make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from rarebird.forms import Trees
from rarebird.learners import (
    BalancedForest,
    Discriminant,
    ExtraTrees,
    FourierKernel,
    Logistic,
    ObliqueForest,
    Perceptron,
)
from rarebird.learners._boosting import as_form


def data(classes):
    X, y = make_classification(400, 8, n_informative=5, n_classes=classes, random_state=0)
    return X.round(1).astype(np.float32), y


@pytest.mark.parametrize("classes", [2, 4])
def test_trees_match_scikit_learn(classes):
    X, y = data(classes)
    forest = RandomForestClassifier(15, random_state=0).fit(X[:300], y[:300])
    trees = [member.tree_ for member in forest.estimators_]
    form = Trees.from_sklearn(trees, [tree.value[:, 0] / 15 for tree in trees], "identity")
    form.check()
    np.testing.assert_allclose(form.apply(X), forest.predict_proba(X), atol=1e-6)
    np.testing.assert_array_equal(form.apply(sparse.csr_matrix(X)), form.apply(X))


@pytest.mark.parametrize("classes", [2, 4])
def test_trees_match_lightgbm(classes):
    X, y = data(classes)
    lanes = 1 if classes == 2 else classes
    objective = "binary" if classes == 2 else "multiclass"
    settings = {"objective": objective, "num_class": lanes, "verbose": -1, "use_missing": False}
    booster = lightgbm.train(settings, lightgbm.Dataset(X[:300], y[:300]), 30)
    form = as_form(booster.model_to_string(), lanes)
    form.check()
    expected = booster.predict(X).reshape(400, -1)
    np.testing.assert_allclose(form.apply(X)[:, -lanes:], expected, atol=1e-5)


@pytest.mark.parametrize("classes", [2, 4])
def test_logistic_matches_scikit_learn(classes):
    X, y = data(classes)
    expected = LogisticRegression(class_weight="balanced").fit(X, y).predict_proba(X)
    np.testing.assert_allclose(Logistic(balance=1).fit(X, y).predict_proba(X), expected, atol=0.01)


@pytest.mark.parametrize("learner", [FourierKernel, Perceptron, Discriminant])
def test_curved_boundaries_are_learned(learner):
    X, y = make_circles(600, noise=0.08, factor=0.4, random_state=0)
    assert learner(random_state=0).fit(2 * X[:400], y[:400]).score(2 * X[400:], y[400:]) > 0.9


def test_learned_metric_sees_past_noise_columns():
    X = np.random.default_rng(0).normal(size=(1500, 20))
    y = X[:, 0] * X[:, 1] > 0
    plain, learned = (
        FourierKernel(rounds=r, random_state=0).fit(X[:1000], y[:1000]).score(X[1000:], y[1000:])
        for r in (0, 2)
    )
    assert learned > plain + 0.1


def test_oblique_forest_follows_a_slanting_boundary():
    X = np.random.default_rng(0).normal(size=(700, 10))
    y = X.sum(axis=1) > 0
    straight, oblique = (
        forest(trees=30, random_state=0).fit(X[:200], y[:200]).score(X[200:], y[200:])
        for forest in (ExtraTrees, ObliqueForest)
    )
    assert oblique > straight + 0.05


def test_balanced_forest_sees_equal_classes_and_says_so():
    X, y = np.zeros((200, 2)), np.arange(200) < 10
    forest = BalancedForest(trees=5).fit(X, y)
    p = forest.predict_proba(X[:1])[0]
    np.testing.assert_allclose(p, 0.5, atol=1e-6)
    np.testing.assert_allclose(p / forest.tilt_ / (p / forest.tilt_).sum(), [0.95, 0.05], atol=1e-6)
