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


def test_synthetic_rows_are_never_scored_or_resampled_again(clinic, quick, found):
    table = rarebird.resample(clinic, target="outcome", sampler="smote")
    result = quick(table)
    assert found(result, "synthetic-rows")
    assert result.report.validation["rows"] == 300
    with pytest.raises(RarebirdError, match="start from the original"):
        rarebird.resample(table, target="outcome", sampler="smote")
