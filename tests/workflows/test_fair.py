import numpy as np
import pandas as pd
import pytest

import rarebird
from rarebird import RarebirdError
from rarebird.catalog import make_method
from rarebird.decision import CRITERIA


def gap(view, criterion):
    return max(view.gaps[name].value for name in CRITERIA[criterion])


@pytest.mark.parametrize("blind", [False, True])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_the_gap_closes_on_new_rows(criterion, blind, pupils_of):
    flags = {"sensitive": "sex", "fair": criterion, "fair_blind": blind, "folds": 2}
    model = rarebird.Classifier(target="outcome", learner="logistic", **flags).fit(pupils_of(6000))
    report = rarebird.evaluate(model, pupils_of(20_000, seed=1)).report
    change = report.fairness.mitigation
    assert gap(change.after[0], criterion) < min(0.055, gap(change.before[0], criterion))
    assert report.metrics["balanced_accuracy"].value > 0.68
    assert blind or max(len(rule["shares"]) for rule in change.rules) <= 1 + (
        criterion == "equalized-odds"
    )


def test_three_classes_and_three_groups(pupils_of):
    def table(n, seed):
        own = pupils_of(n, seed)
        own["outcome"] = own.outcome.mask((own.outcome == "other") & (own.math_s1 > 73), "arts")
        return own.assign(sex=own.sex.mask((own.sex == "m") & (own.school == "A"), "x"))

    flags = {"sensitive": "sex", "fair": "demographic-parity", "learner": "logistic", "folds": 2}
    model = rarebird.Classifier(target="outcome", **flags).fit(table(6000, 0))
    change = rarebird.evaluate(model, table(20_000, 1)).report.fairness.mitigation
    before, after = (
        max(gap(v, "demographic-parity") for v in own) for own in (change.before, change.after)
    )
    assert after < 0.05 < 0.15 < before


def test_a_row_gets_one_decision_in_any_order_or_batch(pupils_of, quick, tmp_path, write):
    table = pupils_of(3000)
    table["math_s4"] += np.random.default_rng(0).normal(0, 15, 3000) * (table.sex == "f")
    result = quick(table, sensitive="sex", fair="equalized-odds", use="math_s4", output=tmp_path)
    assert "seeded hash" in " ".join(result.report.summary)
    assert "The trade-off" in (tmp_path / "report.html").read_text()
    whole, mixed = result.model.predict(table), table.sample(500, random_state=0)
    assert (rarebird.predict(tmp_path, write(mixed)).prediction == whole[mixed.index]).all()
    assert [result.model.predict(table[n : n + 1])[0] for n in range(20)] == list(whole[:20])


def test_unseen_and_tiny_groups_get_the_overall_rule(pupils, quick, found):
    pupils.loc[:9, "sex"] = "rare"
    fair, plain = (quick(pupils, sensitive="sex", fair=f) for f in ("demographic-parity", None))
    assert found(fair, "overall-rule") == ["sex"]
    for name in ("rare", "new", None):
        new = rarebird.predict(fair.model, pupils.assign(sex=name))
        assert found(new, "overall-rule")
        assert (new.prediction == plain.model.predict(pupils)).all()
    with pytest.raises(RarebirdError, match="--fair-blind"):
        fair.model.predict(pupils.drop(columns="sex"))


def test_a_blind_rule_ignores_the_column(pupils, quick):
    model = quick(pupils, sensitive="sex", fair="equalized-odds", fair_blind=True, folds=2).model
    assert (
        model.predict(pupils.drop(columns="sex")) == model.predict(pupils.assign(sex="f"))
    ).all()


@pytest.mark.parametrize("holdout", [None, 0.4])
def test_compare_audits_and_can_be_fair(holdout, pupils_of):
    flags = {
        "target": "outcome",
        "sensitive": "sex",
        "sampler": "reweighing",
        "learner": "logistic",
    }
    free, fair = (
        rarebird.compare(pupils_of(3000), **flags, holdout=holdout, fair=rule)
        .to_frame()
        .set_index("recipe")["selection_rate_gap[sex]"]
        for rule in (None, "demographic-parity")
    )
    assert free["reweighing + logistic"] < free["logistic"] - 0.05
    assert fair.max() < 0.07 < free["logistic"]


@pytest.mark.parametrize("sampler", ["smote:by=group", "rus:by=group", "cvae:steps=50"])
def test_samplers_balance_class_by_group(sampler, pupils):
    table = rarebird.resample(pupils, target="outcome", sensitive="sex", sampler=sampler)
    assert table.groupby(["sex", "outcome"]).size().nunique() == 1


def test_mlsmote_does_not_depend_on_the_coding(pupils):
    X, y = pupils.filter(like="math"), pupils.outcome
    sizes = {len(make_method("mlsmote").fit_resample(X, y, pupils.sex == own)[1]) for own in "fm"}
    assert len(sizes) == 1
    assert sizes.pop() >= 600 + (y == "STEM").sum()


def test_cvae_follows_its_condition_in_numbers_and_categories():
    rng, y = np.random.default_rng(0), np.arange(600) < 100
    X = pd.DataFrame(
        {"x": rng.normal(6 * y), "kind": np.where(y, rng.choice(list("ab"), 600), "c")}
    )
    sampler = make_method("cvae", random_state=0)
    new = sampler.fit_resample(X, y)[0][600:]
    assert (new.x.mean(), new.x.std()) == pytest.approx((6, 1), abs=0.35)
    assert new.kind.value_counts(normalize=True)[["a", "b"]].min() > 0.3
    low, high = (sampler.network_.sample(c, 50, np.random.default_rng(1))[0] for c in (0, 1))
    assert (high > low).all()


def test_levelling_down_is_called_out(quick, found):
    rng = np.random.default_rng(0)
    sex, y = rng.integers(2, size=(2, 6000))
    table = pd.DataFrame({"sex": sex, "x": (2 * y - 1) * (0.4 + sex) + rng.normal(size=6000)})
    result = quick(table.assign(outcome=y), sensitive="sex", fair="equalized-odds")
    assert found(result, "levelled-down") == ["sex"]
