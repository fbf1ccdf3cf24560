import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as reference

from rarebird.arrays import softmax
from rarebird.assess.metrics import Assessment, Scored


def simulate(n, shares, seed, strength=1.5):
    rng = np.random.default_rng(seed)
    y = rng.choice(len(shares), n, p=shares)
    y[: len(shares)] = np.arange(len(shares))
    scores = (rng.normal(size=(n, len(shares))) + strength * np.eye(len(shares))[y]).round(1)
    return Scored(y, softmax(strength * scores + np.log(shares)), scores.argmax(axis=1), 1)


@given(st.integers(0, 10**6), st.sampled_from([(0.9, 0.1), (0.6, 0.1, 0.3)]), st.integers(10, 900))
def test_values_are_scikit_learns(seed, shares, n):
    s = simulate(n, shares, seed)
    truth, ranked = np.eye(len(shares))[s.y], s.ranked_classes
    expected = {
        "accuracy": reference.accuracy_score(s.y, s.decided),
        "balanced_accuracy": reference.balanced_accuracy_score(s.y, s.decided),
        "macro_f1": reference.f1_score(s.y, s.decided, average="macro"),
        "kappa": reference.cohen_kappa_score(s.y, s.decided),
        "mcc": reference.matthews_corrcoef(s.y, s.decided),
        "roc_auc": reference.roc_auc_score(truth[:, ranked], s.p[:, ranked]),
        "average_precision": reference.average_precision_score(truth[:, ranked], s.p[:, ranked]),
        "brier": ((s.p - truth) ** 2).sum(axis=1).mean(),
    }
    estimates = Assessment(s).overall()
    assert s.points() == pytest.approx(expected)
    assert {name: e.value for name, e in estimates.items()} == pytest.approx(expected)
    assert all(e.low <= e.value <= e.high for e in estimates.values())


@pytest.mark.parametrize("shares", [(0.95, 0.05), (0.7, 0.05, 0.25)])
def test_intervals_cover_the_truth(shares):
    truth = simulate(400_000, shares, 0).points()
    draws = [Assessment(simulate(300, shares, seed)).overall() for seed in range(1, 121)]
    for name, value in truth.items():
        assert np.mean([d[name].low <= value <= d[name].high for d in draws]) >= 0.88, name


def test_five_right_of_five_is_not_certainty():
    y = np.r_[np.ones(5, int), np.zeros(95, int)]
    assessment = Assessment(Scored(y, np.eye(2)[y], y, 1))
    low = assessment.by_class()[1]["sensitivity"].low
    assert low == pytest.approx(stats.beta(5.5, 0.5).ppf(0.025), abs=0.06)
    assert all(e.low < e.high for e in assessment.overall().values())


def test_copies_within_groups_do_not_narrow_the_interval():
    s = simulate(100, (0.7, 0.3), 0)
    copies = np.arange(100).repeat(20)

    def width(scored):
        estimate = Assessment(scored).overall()["accuracy"]
        return estimate.high - estimate.low

    rows = s.y[copies], s.p[copies], s.decided[copies], 1
    assert width(Scored(*rows, groups=copies)) == pytest.approx(width(s), rel=0.2)
    assert width(Scored(*rows)) < width(s) / 3


def test_predictive_values_follow_bayes_rule():
    assessment = Assessment(simulate(500, (0.6, 0.1, 0.3), 0))
    rates = assessment.by_class()[1]
    hit, alarm = 0.01 * rates["sensitivity"].value, 0.99 * (1 - rates["specificity"].value)
    assert assessment.by_class(0.01)[1]["ppv"].value == pytest.approx(hit / (hit + alarm))
    observed = assessment.by_class(np.mean(assessment.scored.y == 1))
    for adjusted, plain in zip(observed, assessment.by_class(), strict=True):
        assert adjusted["npv"].value == pytest.approx(plain["npv"].value)


def test_what_cannot_be_estimated_says_so():
    y = np.zeros(20, int)
    assessment = Assessment(Scored(y, np.tile([0.9, 0.1], (20, 1)), y, 1))
    assert assessment.overall()["roc_auc"].value is None
    assert assessment.by_class()[1]["sensitivity"].value is None
    assert assessment.by_class()[1]["ppv"].value is None
