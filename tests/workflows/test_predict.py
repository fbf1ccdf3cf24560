import numpy as np
import pandas as pd
import pytest

import rarebird
from rarebird import RarebirdError, RarebirdWarning


def test_a_row_alone_scores_as_in_a_batch(clinic, write):
    typed = clinic.assign(
        seen=pd.to_datetime(clinic.seen).dt.strftime("%d/%m/%Y"),
        marker=clinic.marker.map(lambda v: f"{v:.3f}".replace(".", ",")),
    )
    model = rarebird.fit(write(typed), target="outcome").model
    batch = model.predict_proba(write(typed))
    np.testing.assert_allclose(batch, model.predict_proba(clinic), atol=1e-9)
    for i in range(25):
        np.testing.assert_allclose(
            model.predict_proba(write(typed[i : i + 1])), batch[[i]], atol=1e-9
        )


def test_another_convention_is_followed_when_the_file_proves_it(run, clinic, write):
    german = write(clinic.to_csv(sep=";", decimal=",", index=False, float_format="%.3f"))
    expected = run[0].model.predict_proba(clinic)
    np.testing.assert_allclose(rarebird.predict(run[0].model, german).iloc[:, 1:], expected)


def test_columns_match_by_name(run, clinic):
    shuffled = (
        clinic.iloc[:, ::-1].rename(columns=str.upper).assign(extra=1, WARD=clinic.ward.str.upper())
    )
    np.testing.assert_array_equal(*map(run[0].model.predict_proba, (shuffled, clinic)))
    with pytest.raises(RarebirdError, match=r"lacks: 'marker'. Did you mean 'markr'"):
        run[0].model.predict(clinic.rename(columns={"marker": "markr"}))


def test_every_row_gets_an_answer(run, clinic, write, found):
    odd = clinic[:4].astype(object).assign(ref=["007", "8", "9", "10"])
    odd.loc[0, ["marker", "age", "income", "ward", "seen"]] = None
    odd.loc[1, "ward"], odd.loc[2, "marker"], odd.loc[3, "income"] = "west", "pending", 1e300
    frame = rarebird.predict(run[0].model, write(odd), id="ref")
    assert frame.ref.tolist() == ["007", "8", "9", "10"]
    np.testing.assert_allclose(frame.p_ill + frame.p_well, 1)
    assert found(frame, "unseen-categories") == ["ward"]
    assert "marker" in found(frame, "stray-values")
    with pytest.warns(RarebirdWarning, match="1 row held 1 value"):
        run[0].model.predict(odd[1:2])


def test_missing_codes_and_padded_codes_are_remembered(clinic, quick, write):
    coded = clinic.assign(
        age=clinic.age.fillna(999), ward=np.where(clinic.ward == "south", "01", "02")
    )
    model = quick(write(coded), missing="999").model
    plain = coded.assign(age=clinic.age, ward=coded.ward.astype(int))
    np.testing.assert_array_equal(model.predict_proba(coded), model.predict_proba(plain))


def test_evaluate_with_new_and_absent_classes(run, clinic_of, found):
    new = clinic_of(80, seed=3).replace({"outcome": {"ill": "gone", "well": "WELL"}})
    result = rarebird.evaluate(run[0].model, new)
    assert found(result, "unseen-class") == ["outcome"]
    assert result.report.metrics["roc_auc"].value is None
    assert "cannot be estimated" in result.report.to_html()
    assert len(result.predictions) == 80


def test_reasons_add_up_and_name_the_cause(run, clinic, tmp_path):
    model = run[0].model
    top = int(clinic.marker.argmax()) + 1
    cases = rarebird.explain(model, clinic, rows=f"{top},1-3", output=tmp_path).cases
    assert [case.row for case in cases] == [top, 1, 2, 3]
    assert cases[0].reasons[0].column == "marker"
    for case in cases:
        assert case.probability == pytest.approx(model.predict_proba(clinic)[case.row - 1, 0])
        assert case.typical + sum(r.effect for r in case.reasons) == pytest.approx(case.probability)
    (alone,) = rarebird.explain(model, clinic[2:3]).cases
    assert [r.effect for r in alone.reasons] == pytest.approx([r.effect for r in cases[3].reasons])
    assert len(pd.read_csv(tmp_path / "reasons.csv")) == 4 * 5
    with pytest.raises(RarebirdError, match="from 1 to 300"):
        rarebird.explain(model, clinic, rows="0")


def test_an_empty_row_keeps_its_place(run, clinic, write):
    lines = clinic[:3].to_csv(index=False).splitlines()
    path = write("\n".join([*lines[:2], ",,,,,", "", *lines[2:], ",,,,,"]))
    p = run[0].model.predict_proba(path)
    np.testing.assert_allclose(p[[0, 2, 3]], run[0].model.predict_proba(clinic[:3]))
    assert len(p) == 4


def test_a_cell_is_read_alike_whatever_its_neighbours(run, clinic):
    rows = clinic[:6].assign(income=["2.500,00", *["900.5"] * 5], marker="pending")
    batch, alone = (rarebird.predict(run[0].model, part).p_ill[0] for part in (rows, rows[:1]))
    assert batch == pytest.approx(alone)


def test_predictions_are_not_passed_off_as_another_format(run, clinic, tmp_path):
    with pytest.raises(RarebirdError, match="plain CSV"):
        rarebird.predict(run[0].model, clinic, output=tmp_path / "p.xlsx")
