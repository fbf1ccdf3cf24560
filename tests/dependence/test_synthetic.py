import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import ADASYN, SMOTE, BorderlineSMOTE
from sklearn.datasets import load_breast_cancer

import rarebird


def oversampled(frame, sampler=None):
    """The real rows come first."""
    X, y = (sampler or SMOTE(random_state=0)).fit_resample(
        frame.drop(columns="outcome"), frame.outcome
    )
    return X.assign(outcome=y)


@pytest.mark.parametrize("decimals", [3, 12])
@pytest.mark.parametrize(
    "sampler",
    [
        SMOTE(random_state=0),
        SMOTE(random_state=0, sampling_strategy=0.5),
        ADASYN(random_state=0),
        BorderlineSMOTE(random_state=0),
    ],
    ids=["smote", "half", "adasyn", "borderline"],
)
def test_interpolated_rows_are_neither_trained_on_nor_scored(
    sampler, decimals, noise, forest, auc, found
):
    real = noise(700, 8, share=0.15)
    frame = oversampled(real, sampler).round(decimals)
    with pytest.warns(rarebird.RarebirdWarning, match="Set aside"):
        result = forest(frame)
    unused = result.predictions.fold == "unused"
    assert unused[:700].sum() <= 2
    assert unused[700:].mean() > 0.97
    assert found(result, "synthetic-rows")
    assert auc(result) < 0.62
    assert result.predictions.actual.tolist() == frame.outcome.tolist()
    assert result.model.predict_proba(noise(500, 8))[:, 0].mean() == pytest.approx(0.15, abs=0.04)


def test_columns_in_their_own_units_and_whole_numbers(noise, forest, rng):
    real = noise(800, 4).assign(
        income=rng.integers(10_000, 90_000, 800), age=rng.integers(20, 90, 800)
    )
    fold = forest(oversampled(real).round(3)).predictions.fold
    assert (fold[:800] == "unused").mean() < 0.02
    assert (fold[800:] == "unused").mean() > 0.95


def test_several_classes(noise, forest, rng):
    real = noise(900, 8).assign(outcome=rng.choice(list("abc"), 900, p=[0.7, 0.2, 0.1]))
    assert forest(oversampled(real).round(3)).report.validation["rows"] == pytest.approx(
        900, abs=25
    )


def test_rows_that_cannot_be_told_apart_stop_the_run(noise, forest, rng):
    real = noise(2500, 0, share=0.1)
    for name in ("pulse", "pressure", "weight"):
        exact = rng.normal(100, 15, 2500)
        real[name] = np.where(rng.random(2500) < 0.7, (exact / 5).round() * 5, exact.round())
    with pytest.raises(rarebird.RarebirdError, match="original file"):
        forest(oversampled(real).round())
    assert forest(oversampled(real).round(), groups="none").report.validation["rows"] > 4000


@pytest.mark.parametrize("spread", [0, 0.02])
def test_copies_of_the_rare_rows_count_once(spread, noise, jitter, forest, split_share):
    real = noise(600, 8, share=0.15)
    frame = pd.concat([real, jitter(pd.concat([real[real.outcome == "ill"]] * 4), spread)])
    result = forest(frame)
    assert result.report.validation["rows"] == pytest.approx(600, abs=5)
    assert split_share(result, frame.index) < 0.01


def test_an_oversampled_test_file_is_scored_on_its_real_rows(noise, forest):
    model = forest(noise(300, 8)).model
    report = rarebird.evaluate(model, oversampled(noise(500, 8)).round(3)).report
    assert report.validation["rows"] == pytest.approx(500, abs=10)


def test_real_rows_stay(noise, forest, rng, found):
    cancer = load_breast_cancer(as_frame=True).frame.rename(columns={"target": "outcome"})
    coarse = noise(3000, 3, share=0.5).round(1).assign(total=lambda f: (f.x0 + f.x1).round(1))
    filled = noise(600).round(1)
    filled.loc[(filled.outcome == "ill") & (rng.random(600) < 0.4), ["x0", "x1", "x2"]] = (
        0.123456789
    )
    for frame in (cancer, coarse, filled):
        assert not found(forest(frame), "synthetic-rows")


def test_rounded_answers_that_were_interpolated_stop_the_run(noise, forest, rng):
    real = (
        pd.DataFrame(rng.integers(1, 6, (800, 15)) + 0.0).add_prefix("q").join(noise(800, 0, 0.1))
    )
    with pytest.raises(rarebird.RarebirdError, match="original file"):
        forest(oversampled(real).round())


def test_further_visits_of_the_ill_are_real(noise, jitter, forest):
    people = noise(800).assign(patient_id=range(800))
    again = jitter(pd.concat([people[people.outcome == "ill"]] * 3), 0.1, ["x0"])
    result = forest(pd.concat([people, again]))
    assert result.report.validation["rows"] == 800 + len(again)
    assert result.report.validation["kept_together"][0] == "rows with the same 'patient_id'"
