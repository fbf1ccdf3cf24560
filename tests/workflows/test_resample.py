import pandas as pd
import pytest

import rarebird
from rarebird import RarebirdError


def test_the_table_is_balanced_in_the_users_units(clinic, write, tmp_path, command):
    clinic.insert(0, "patient_id", [f"P{i:03}" for i in range(300)])
    out = tmp_path / "out.csv"
    assert (
        command("resample", write(clinic), "--target", "outcome", "--sampler", "smote", "-o", out)[
            0
        ]
        == 0
    )
    table = pd.read_csv(out)
    pd.testing.assert_frame_equal(table[:300], clinic.assign(synthetic=False), check_dtype=False)
    new, ill = table[table.synthetic], clinic[clinic.outcome == "ill"]
    assert table.outcome.value_counts().nunique() == 1
    assert new.patient_id.isna().all()
    assert new.income.between(ill.income.min(), ill.income.max()).all()
    assert (new.age.dropna() % 1 == 0).all()
    assert set(new.ward) <= set(clinic.ward)


@pytest.mark.parametrize("sampler", ["smote", "rus"])
def test_a_resampled_table_is_never_scored_or_resampled_again(sampler, clinic, quick):
    table = rarebird.resample(clinic, target="outcome", sampler=sampler)
    with pytest.raises(RarebirdError, match="Give the original table"):
        quick(table)
    with pytest.raises(RarebirdError, match="Give the original table"):
        quick(clinic, test=table)
    with pytest.raises(RarebirdError, match="start from the original"):
        rarebird.resample(table, target="outcome", sampler="smote")


def test_copies_are_spelt_as_their_originals(clinic, write, tmp_path):
    clinic["age"] = clinic.age.fillna(-999)
    clinic["marker"] = clinic.marker.astype(object).mask(clinic.index % 9 == 0, "<5")
    clinic["ward"] = clinic.ward.mask(clinic.index % 4 == 0, "NORTH")
    clinic["seen"] += "T00:30:00+02:00"
    flags = {"target": "outcome", "sampler": "ros", "missing": -999}
    rarebird.resample(write(clinic), **flags, output=tmp_path / "out.csv")
    table = pd.read_csv(tmp_path / "out.csv", dtype=str).drop(columns="synthetic")
    assert len(table.drop_duplicates()) == 300 < len(table)
    assert table.seen[:300].tolist() == clinic.seen.tolist()


def test_a_frame_keeps_its_types(clinic):
    seen = pd.to_datetime(clinic.seen + " 09:00:00.250").dt.tz_localize("Europe/Paris")
    frame = clinic.assign(seen=seen, smoker=clinic.index % 2 == 0, visits=clinic.index % 7)
    frame = frame.astype({"marker": "float32", "ward": "category", "age": "Int64"})
    table = rarebird.resample(frame, target="outcome", sampler="smote-nc")
    pd.testing.assert_frame_equal(table[:300].drop(columns="synthetic"), frame)
    assert table.marker[300:].nunique() > 100
