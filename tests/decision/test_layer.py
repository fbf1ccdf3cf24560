import numpy as np
import pytest
from scipy.special import expit, logit

from rarebird import RarebirdError
from rarebird.assess.metrics import Scored
from rarebird.data.columns import Column
from rarebird.data.target import Target
from rarebird.decision import Aim, fit_layer

TARGET = Target(Column("y", "category"), ("no", "yes"))


def world(n, seed):
    rng = np.random.default_rng(seed)
    p = expit(rng.normal(-3.5, 2, n))
    return (rng.random(n) < p).astype(int), p


def pair(p):
    return np.column_stack([1 - p, p])


def fitted(aim, members, y):
    return fit_layer(np.array(members), y, np.arange(len(y)), Aim.parse(aim, TARGET, 1), 0)


def on_new_rows(aim):
    y, p = world(20_000, 0)
    layer = fitted(aim, [pair(p)], y)
    y, p = world(100_000, 1)
    p = layer.probabilities(pair(p)[None])
    return Scored(y, p, layer.rule.apply(p), 1)


def test_calibration_undoes_resampling_and_overconfidence():
    y, p = world(30_000, 0)
    distorted = pair(expit(1.5 * logit(p) + 2))
    restored = fitted("accuracy", [distorted], y).probabilities(distorted[None])[:, 1]
    assert np.abs(restored - p).mean() < 0.005


def test_calibration_never_reverses_the_order():
    y, p = world(2_000, 0)
    assert fitted("accuracy", [pair(1 - p)], y).calibration.slope.min() > 0


def test_weights_follow_the_evidence():
    y, p = world(20_000, 0)
    members = np.array([pair(p), pair(np.random.default_rng(1).permutation(p))])
    assert fitted("accuracy", members, y).weights[0] > 0.9
    assert fitted("accuracy", members[:, :10], np.r_[1, y[1:10]]).weights.min() > 0.2


def test_each_aim_wins_on_its_own_metric():
    aims = {
        "accuracy": "accuracy",
        "balanced-accuracy": "balanced_accuracy",
        "f1": "macro_f1",
        "mcc": "mcc",
    }
    points = {aim: on_new_rows(aim).points() for aim in aims}
    for aim, metric in aims.items():
        assert points[aim][metric] > max(p[metric] for p in points.values()) - 0.003


def test_levels_hold_on_new_rows():
    table = on_new_rows("recall@precision=0.6").confusion
    assert table[1, 1] / table[:, 1].sum() == pytest.approx(0.6, abs=0.03)
    table = on_new_rows("specificity@recall=0.9").confusion
    assert table[1, 1] / table[1].sum() == pytest.approx(0.9, abs=0.02)


def test_costs_give_bayes_threshold(write):
    y, p = world(500, 0)
    costs = write("actual,YES,no\nyes,0,9\nno,1,0\n")
    assert fitted(f"cost={costs}", [pair(p)], y).rule.threshold == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("aim", "message"),
    [
        ("acuracy", "Did you mean 'accuracy'"),
        ("recall@precision", "0.8"),
        ("specificity@recall=90", "fraction"),
    ],
)
def test_bad_aim(aim, message):
    with pytest.raises(RarebirdError, match=message):
        Aim.parse(aim, TARGET, 1)


@pytest.mark.parametrize(
    ("costs", "message"),
    [("a,yes\nyes,0\n", "a row for each"), ("a,yes,no\nyes,5,0\nno,0,5\n", "must cost more")],
)
def test_bad_costs(write, costs, message):
    with pytest.raises(RarebirdError, match=message):
        Aim.parse(f"cost={write(costs)}", TARGET, 1)


def test_with_many_rows_a_slightly_better_member_takes_the_weight():
    rng = np.random.default_rng(0)
    odds = rng.normal(size=30_000)
    y = (odds > rng.logistic(size=len(odds))).astype(int)
    p = 1 / (1 + np.exp(-odds - np.c_[0, [[0.3] * 3]].T * rng.normal(size=len(y))))
    layer = fit_layer(np.stack([1 - p, p], axis=2), y, np.arange(len(y)), Aim("accuracy", 1), 0)
    assert layer.weights[0] > 0.8
