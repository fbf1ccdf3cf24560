import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.ensemble import AdaBoostClassifier
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from rarebird.catalog import Step, make_method
from rarebird.forms import Vote
from rarebird.learners import Logistic
from rarebird.samplers import Smote, SmoteSource
from rarebird.selectors import RecursiveElimination


def rows(classes=2):
    shares = [0.8, 0.2] if classes == 2 else [0.6, 0.3, 0.1]
    X, y = make_classification(
        300, 6, n_informative=4, n_classes=classes, weights=shares, random_state=0
    )
    return X.astype(np.float32), y


@pytest.fixture
def spy(monkeypatch):
    """Record the arguments and the result of each call of a method."""

    def spy(owner, name):
        calls, real = [], getattr(owner, name)

        def recorded(self, *arguments):
            calls.append((*arguments, real(self, *arguments)))
            return calls[-1][-1]

        monkeypatch.setattr(owner, name, recorded)
        return calls

    return spy


def test_one_round_of_each_adac_by_hand():
    mass, cost = np.full(4, 0.25), np.array([1, 1, 0.5, 0.5])
    right = np.array([True, True, True, False])
    sign, (r1, w1, r2, w2) = 2 * right - 1, (0.625, 0.125, 0.5625, 0.0625)
    for name, odds, outside, inside in [
        ("adac1", (1 + r1 - w1) / (1 - r1 + w1), 1, cost),
        ("adac2", r1 / w1, cost, 1),
        ("adac3", (r1 + w1 + r2 - w2) / (r1 + w1 - r2 + w2), cost, cost),
    ]:
        say, after = make_method(name).step(mass, cost, right)
        expected = outside * np.exp(-np.log(odds) / 2 * inside * sign)
        assert say == pytest.approx(np.log(odds) / 2)
        np.testing.assert_allclose(after, expected / expected.sum())


@pytest.mark.parametrize("name", ["adaboost:", "adac1:cost=1,", "adac2:cost=1,", "adac3:cost=1,"])
def test_without_costs_it_is_adaboost(name):
    X, y = rows()
    own = Step.parse(name + "depth=1,rounds=15").make().fit(X, y)
    peer = AdaBoostClassifier(DecisionTreeClassifier(max_depth=1), n_estimators=15).fit(X, y)
    np.testing.assert_array_equal(own.predict(X), peer.predict(X))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("name", "peer"),
    [
        ("knn", KNeighborsClassifier()),
        ("naive-bayes:smoothing=1e-9", GaussianNB()),
        ("svm:kernel=linear", SVC(kernel="linear")),
        ("svm", SVC()),
    ],
)
def test_classic_learners_agree_with_scikit_learn(name, peer, classes):
    X, y = rows(classes)
    X -= X.mean(axis=0)
    own = Step.parse(name).make().fit(X[:200], y[:200]).predict(X[200:])
    assert (own == peer.fit(X[:200], y[:200]).predict(X[200:])).mean() >= 0.97


def test_smote_bagging_varies_the_synthetic_share(spy):
    draws, (X, y) = spy(SmoteSource, "draw"), rows()
    make_method("smote-bagging", trees=10).fit(X, y)
    made = [wanted[1] / np.bincount(y)[0] for _, wanted, _ in draws]
    np.testing.assert_allclose(made, np.linspace(0.9, 0, 10), atol=0.01)


def test_smoteboost_draws_fresh_rows_each_round(spy):
    draws = spy(SmoteSource, "draw")
    make_method("smoteboost", rounds=3).fit(*rows())
    assert [len(real) for real, _, _ in draws] == [300] * 3
    assert len({X[300:].tobytes() for _, _, (X, _) in draws}) == 3


def test_smote_adaboost_samples_once_and_never_at_prediction(spy):
    calls, (X, y) = spy(Smote, "resample"), rows()
    make_method("smote-adaboost").fit(X, y).predict(X)
    assert len(calls) == 1


def test_scut_rfe_ranks_on_balanced_rows_and_drops_noise(spy):
    calls, X = spy(RecursiveElimination, "fit"), np.random.default_rng(0).normal(size=(300, 8))
    make_method("scut-rfe", k=2, learner="logistic").fit(X, X[:, 2] + X[:, 5] > 1.5)
    ((_, y, selector),) = calls
    assert np.bincount(y).tolist() == [150, 150]
    assert selector.form_.columns.tolist() == [2, 5]


def test_stacking_learns_from_out_of_fold_probabilities_alone(spy):
    calls, (X, y) = spy(Logistic, "fit"), rows(3)
    y = np.random.default_rng(0).permutation(y)
    make_method("stacking", members="knn:k=1+decision-tree+naive-bayes").fit(X, y)
    ((opinions, labels, *_),) = calls
    assert opinions.shape == (300, 9)
    # In sample, one neighbour would always be right.
    assert (opinions[:, :3].argmax(axis=1) == labels).mean() < 0.6


def test_the_votes_disagree_and_the_mean_settles_a_tie():
    split = [0.5, 0.4, 0.1, 0.5, 0.4, 0.1, 0.0, 1.0, 0.0]
    tied = [0.4, 0.3, 0.3, 0.3, 0.4, 0.3, 0.1, 0.1, 0.8]
    opinions = np.array([split, tied])
    assert Vote(3, False).apply(opinions).argmax(axis=1).tolist() == [1, 2]
    assert Vote(3, True).apply(opinions).argmax(axis=1).tolist() == [0, 2]


@pytest.mark.parametrize("shape", [np.asarray, sparse.csr_matrix])
def test_binned_boosting_agrees_with_exact(shape, monkeypatch):
    X, y = make_classification(4_000, 6, n_informative=4, weights=[0.85], random_state=0)
    binned = make_method("adac2", random_state=0).fit(shape(X[:3_000]), y[:3_000])
    flat = make_method("adac2").fit(shape(np.ones((3_000, 2))), y[:3_000])
    np.testing.assert_allclose(flat.predict_proba(X[:1, :2])[0, 1], y[:3_000].mean(), rtol=1e-6)
    monkeypatch.setattr("rarebird.learners._voters._EXACT_ROWS", 3_000)
    exact = make_method("adac2", random_state=0).fit(shape(X[:3_000]), y[:3_000])
    # One cut that differs changes every later tree, so only the quality can agree.
    scores = [roc_auc_score(y[3_000:], m.predict_proba(X[3_000:])[:, 1]) for m in (binned, exact)]
    assert scores[0] == pytest.approx(scores[1], abs=0.02)


@pytest.mark.parametrize("share", [0.001, 0.006])
def test_boosting_finds_a_thin_tail(share):
    X = np.random.default_rng(0).random((80_000, 1))
    y = X[:, 0] > 1 - share
    said = make_method("adac2", rounds=3).fit(X[:40_000], y[:40_000]).predict(X[40_000:])
    assert (said != y[40_000:]).sum() < 0.08 * y[40_000:].sum()
