import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import rarebird


def check(frame, **options):
    return rarebird.read(frame, target="outcome", **options)


@pytest.fixture
def leaky(clinic):
    ill, row = clinic.outcome == "ill", np.arange(300)
    return clinic.assign(
        drug=np.where(ill, np.where(row % 2, "a", "b"), None),
        drug_dose=np.where(ill | (row % 3 == 0), row % 7, np.nan),
        billing=np.where(ill, "X", "Y") + (row % 9).astype(str),
        icd=100 * (row % 12) + 7 * ill,
        copy=ill + 0,
        outcome_confidence=row % 5 / 5,
        prior_outcome=row % 2,
        remark=np.where(row == 5, "x", None),
        site="here",
        line=row + 1,
        token=[f"u{i * 7919:x}" for i in row],
    )


def test_each_sign_is_caught_and_nothing_else(leaky, clinic, found):
    frame = check(leaky)
    assert found(frame, "leak-blanks") == ["drug"]
    assert found(frame, "leak-code") == ["billing", "icd", "copy"]
    assert found(frame, "leak-name") == ["drug_dose", "outcome_confidence"]
    assert found(frame, "nearly-empty") == ["remark"]
    assert found(frame, "constant-column") == ["site"]
    assert found(frame, "identifier") == ["line", "token"]
    assert frame.attrs["features"] == [*clinic.columns[:-1], "prior_outcome"]


def test_use_and_keep_overrule(leaky, quick):
    assert list(quick(leaky, use="billing,MARKER").report.columns) == ["marker", "billing"]
    assert "drug" in quick(leaky, keep="drug").report.columns


def test_a_left_out_column_is_not_needed_later(leaky, clinic, quick):
    assert len(quick(leaky).model.predict(leaky[[*clinic.columns, "prior_outcome"]])) == 300


def test_strong_measurements_stay(clinic, found):
    iris = load_iris(as_frame=True).frame.rename(columns={"target": "outcome"})
    assert (
        len(check(iris).attrs["features"]) == len(check((iris * 10).round()).attrs["features"]) == 4
    )
    frame = check(clinic.assign(outcome=np.where(clinic.age.fillna(0) > 75, "ill", "well")))
    assert "age" in frame.attrs["features"]
    assert found(frame, "strong-column") == ["age"]


def test_a_rarely_filled_column_stays_if_it_marks_a_rare_class(clinic_of):
    frame = clinic_of(2000)
    frame["biopsy"] = np.where(
        (frame.outcome == "ill").cumsum().le(8) & (frame.outcome == "ill"), 1, np.nan
    )
    assert "biopsy" in check(frame).attrs["features"]


def test_a_repeating_id_is_offered_and_kept_together(clinic, quick, found):
    clinic["PatientID"] = np.arange(300) // 3
    result = quick(clinic.assign(ward_id=np.arange(300) % 6))
    assert found(result, "repeating-id") == ["PatientID"]
    assert "ward_id" in result.report.columns
    assert result.predictions.groupby(clinic.PatientID).fold.nunique().max() == 1


def test_crossing_ids_do_not_weld_the_table(clinic, quick):
    row = np.arange(300)
    result = quick(clinic.assign(patient_id=row // 3, doctor_id=row % 40))
    assert result.predictions.groupby(row // 3).fold.nunique().max() == 1
    assert result.predictions.fold.nunique() == 5


def test_a_long_name_that_yields_the_label_is_a_leak(clinic, found):
    names = [f"Bachelor of Arts in {c} subject {i % 20}" for i, c in enumerate(clinic.outcome)]
    assert found(check(clinic.assign(degree=names)), "leak-code") == ["degree"]


def test_copies_cannot_make_noise_look_learnable(clinic, quick, found):
    noise = clinic.assign(outcome=np.random.default_rng(0).permutation(clinic.outcome))
    tripled = pd.concat([noise] * 3, ignore_index=True).assign(row=np.arange(900))
    tripled.loc[0, "outcome"] = "ill" if tripled.outcome[0] == "well" else "well"
    for options in ({}, {"holdout": 0.3}):
        result = quick(tripled, learner="extra-trees:trees=20", **options)
        assert result.report.metrics["roc_auc"].value < 0.7
        assert found(result, "repeated-rows") == found(result, "conflicting-labels") == [None]


def test_repeats_that_chance_explains_are_left_alone(clinic, found):
    assert not found(
        check(clinic[["ward", "outcome"]].assign(flag=np.arange(300) % 2)), "repeated-rows"
    )


def test_retweets_stay_with_their_original(quick, found):
    texts = [f"flight {i} was {'awful' if i % 5 == 0 else 'fine'} today" for i in range(100)]
    frame = pd.DataFrame({"text": texts + [f"RT @someone: {t.upper()}" for t in texts[:30]]})
    result = quick(frame.assign(outcome=frame.text.str.lower().str.contains("awful")))
    assert found(result, "repeated-rows") == ["text"]
    assert result.predictions.fold[:30].tolist() == result.predictions.fold[100:].tolist()
    assert result.report.metrics["roc_auc"].value > 0.99


def test_evaluate_knows_training_rows(run, clinic, clinic_of, found):
    model, fresh = run[0].model, clinic_of(100, seed=5)
    assert not found(rarebird.evaluate(model, fresh), "seen-in-training")
    mixed = rarebird.evaluate(model, pd.concat([fresh, clinic[:25]]).iloc[:, ::-1])
    assert mixed.report.findings[0].message.startswith("25 of these 125 rows")


def visits(name, patients=120, each=5):
    """Noise that a model can only learn by recognising the patients."""
    rng, who = np.random.default_rng(0), np.arange(patients).repeat(each)
    fixed = pd.DataFrame({name: rng.choice(9000, patients, replace=False) + 1000})
    fixed = fixed.assign(age=rng.integers(20, 90, patients), height=rng.normal(170, 9, patients))
    fixed["outcome"] = rng.random(patients) < 0.4
    return fixed.iloc[who].reset_index(drop=True).assign(crp=rng.normal(size=len(who)))


@pytest.mark.parametrize(
    ("name", "options", "size"),
    [
        ("id", {"drop": "id"}, (120, 5)),
        ("id", {"use": "age,height,crp"}, (120, 5)),
        ("NHS number", {}, (120, 5)),
        ("patient_id", {}, (15, 40)),
        ("zzz", {}, (120, 5)),
    ],
)
def test_patients_never_straddle_folds(name, options, size, quick, found):
    frame = visits(name, *size)
    result = quick(frame, **options)
    assert result.predictions.groupby(frame[name]).fold.nunique().max() == 1
    assert found(result, "repeating-id") == [name] == [result.report.validation["groups"]]


def test_evaluate_knows_training_patients(quick, found):
    frame = visits("patient_id")
    model = quick(frame[::2]).model
    assert found(rarebird.evaluate(model, frame[1::2]), "seen-in-training") == ["patient_id"]


def test_a_table_oversampled_beforehand_is_not_learnable(quick, found):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {n: rng.integers(k, size=300) for n, k in {"age": 60, "a": 2, "b": 4, "c": 2}.items()}
    )
    frame["outcome"] = rng.random(300) < 0.12
    result = quick(pd.concat([frame, *[frame[frame.outcome]] * 7]), learner="extra-trees:trees=20")
    assert found(result, "repeated-rows")
    assert result.report.metrics["balanced_accuracy"].value < 0.65


def test_partial_and_disguised_leaks(clinic, found):
    ill, row = clinic.outcome == "ill", np.arange(300)
    mostly = ill & (row % 9 > 0)
    frame = check(
        clinic.assign(
            operated=np.where(mostly, "2021-05-06", None),
            discharge=np.where(ill, 20, np.array([1, 2, 3, 6, 30, 50])[row % 6]),
            days=np.where(ill, row / 7, 999),
            went=np.where(mostly, "theatre", np.where(row % 2, "home", "ward")),
            gestational_outcome=row % 3,
        )
    )
    assert found(frame, "leak-blanks") == ["operated"]
    assert found(frame, "leak-code") == ["discharge"]
    assert found(frame, "strong-column") == ["days", "went"]
    assert "gestational_outcome" in frame.attrs["features"]


def test_a_perfect_score_is_questioned(clinic, quick, found):
    notes = [f"case {i} was found to be {label}" for i, label in enumerate(clinic.outcome)]
    assert found(quick(clinic.assign(note=notes)), "near-perfect")


def test_measurements_that_sound_like_identifiers_stay(clinic_of):
    rng, frame = np.random.default_rng(0), clinic_of(600)
    frame = frame.assign(
        lymph_node_number=rng.poisson(np.where(frame.outcome == "ill", 18, 7)),
        roll=rng.integers(-90, 90, 600),
        subject=rng.choice(list("abcdefgh"), 600),
        birth_year=2024 - frame.age,
    )
    assert check(frame).attrs["findings"] == []
