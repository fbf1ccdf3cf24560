import numpy as np
import pandas as pd
import pytest

import rarebird


def readings(rng, rows=3000, episode=20):
    frame = pd.DataFrame(np.cumsum(rng.normal(size=(rows, 4)), axis=0).round(2)).add_prefix(
        "sensor "
    )
    labels = np.where(rng.random(rows // episode) < 0.25, "ill", "well").repeat(episode)
    return frame.assign(zeit=pd.date_range("2024-01-01", periods=rows, freq="h"), outcome=labels)


def changes_of_fold(result, frame):
    in_order = result.predictions.fold.to_numpy()[np.argsort(frame.zeit.to_numpy(), kind="stable")]
    return (in_order[1:] != in_order[:-1]).sum()


@pytest.mark.parametrize("form", ["shuffled", "dropped", "unix", "counter", "days"])
def test_labels_in_runs_give_blocks_of_time(form, rng, forest, auc, found):
    frame, options = readings(rng), {"drop": "zeit"} if form == "dropped" else {}
    frame = {
        "shuffled": frame.sample(frac=1, random_state=0),
        "unix": frame.assign(zeit=1_700_000_000 + 3600 * frame.index).sample(
            frac=1, random_state=0
        ),
        "counter": frame.assign(zeit=frame.index),
        "days": frame.assign(zeit=frame.zeit.dt.floor("D")),
    }.get(form, frame)
    result = forest(frame, **options)
    assert found(result, "runs-in-time") == ["zeit"]
    assert changes_of_fold(result, frame) < 20
    assert auc(result) < 0.65
    assert "Every split kept together rows that are close in 'zeit'." in result.report.summary


def test_runs_within_each_of_several_machines(rng, forest, auc, found):
    result = forest(pd.concat([readings(rng, 600).assign(machine=name) for name in "abcdefgh"]))
    assert found(result, "runs-in-time") == ["zeit"]
    assert auc(result) < 0.65


def test_a_steady_trend_is_no_run(noise, rng, forest, found):
    days = rng.integers(20_000, size=3000)
    frame = noise(3000).assign(
        born=np.datetime64("1940-01-01") + days.astype("m8[D]"),
        outcome=days / 2500 + rng.logistic(size=3000) < 2,
    )
    assert not found(forest(frame), "runs-in-time")


def visits(clinic_of, rng):
    """Half of the latest rows are of patients who came before."""
    frame = clinic_of(1000).assign(seen=pd.date_range("2024-01-01", periods=1000))
    returning = (frame.index < 700) | (frame.index % 2 == 0)
    return frame.assign(
        patient_id=np.where(returning, rng.integers(100, size=1000), 1000 + frame.index)
    )


def test_split_by_scores_all_the_latest_rows(clinic_of, rng, quick):
    frame = visits(clinic_of, rng)
    result = quick(frame, split_by="seen")
    assert (result.predictions.fold == "holdout").tolist() == (frame.index >= 700).tolist()
    subjects = result.report.subjects
    assert (subjects["returning"].rows, subjects["new"].rows) == (150, 150)
    new = result.predictions[frame.patient_id >= 1000]
    assert subjects["new"].metrics["accuracy"].value == pytest.approx(
        (new.prediction == new.actual).mean()
    )
    assert "150 rows of new subjects" in " ".join(result.report.summary)
    assert "Returning and new subjects" in result.report.to_html()


def test_split_by_then_refits_on_everything(clinic_of, rng, quick):
    frame = visits(clinic_of, rng)
    frame.loc[990:, "ward"], frame.loc[:9, "seen"] = "opened late", None
    refitted, plain = quick(frame, split_by="seen").model, quick(frame, drop="seen").model
    np.testing.assert_array_equal(refitted.predict_proba(frame), plain.predict_proba(frame))


def test_compare_scores_all_the_latest_rows(clinic_of, rng):
    result = rarebird.compare(
        visits(clinic_of, rng),
        target="outcome",
        split_by="seen",
        learner="logistic",
        sampler="none",
    )
    assert result.validation["rows"] == 300


@pytest.mark.parametrize("form", ["20240131", "three columns", "time of day"])
def test_dates_in_other_forms_and_under_any_name(form, rng, forest, found):
    frame, days = (
        readings(rng, 1500).drop(columns="zeit"),
        pd.date_range("2020-01-01", periods=1500),
    )
    columns = {
        "20240131": {"fecha": days.strftime("%Y%m%d").astype(int)},
        "three columns": {"Tag": days.day, "Monat": days.month, "Jahr": days.year},
        "time of day": {
            "uhr": pd.date_range("2020", periods=1500, freq="30s").strftime("%H:%M:%S")
        },
    }[form]
    assert found(forest(frame.assign(**columns).sample(frac=1, random_state=0)), "runs-in-time")
