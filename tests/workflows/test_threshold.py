from pathlib import Path

import numpy as np
import pytest

import rarebird
from rarebird import RarebirdError

OLD = Path(__file__).parents[1] / "store" / "saved" / "v1"


def test_the_figures_are_those_of_the_out_of_fold_predictions(run):
    table, scored = rarebird.threshold(run[1]).table.set_index("threshold"), run[0].predictions
    for cut in (0.02, 0.3, 0.85):
        flagged, ill = scored.p_ill >= cut, scored.actual == "ill"
        expected = [
            1_000 * own.mean()
            for own in (flagged & ill, ~flagged & ill, flagged & ~ill, ~flagged & ~ill)
        ]
        np.testing.assert_allclose(table.loc[cut], expected)


def test_a_new_threshold_changes_the_decisions_alone(run, clinic, command, tmp_path):
    code, out, _ = command("threshold", run[1], "--set", 0.615, "-o", tmp_path / "new.rarebird")
    assert (code, "0.615 or more" in out) == (0, True)
    before = run[0].model.predict_proba(clinic)
    for model in (rarebird.load(tmp_path / "new.rarebird"), run[0].model.with_threshold(0.615)):
        np.testing.assert_array_equal(model.predict_proba(clinic), before)
        assert ((model.predict(clinic) == "ill") == (before[:, 0] >= 0.615)).all()
    assert run[0].model.threshold_ < 0.3
    methods = rarebird.evaluate(model.with_threshold(0.4), clinic).report.methods
    assert (
        methods.count("set by hand, to predict 'ill' at a probability of 0.4 ")
        == methods.count("later")
        == 1
    )
    assert "(now)" in command("threshold", run[1])[1]
    assert (
        "own input"
        in command("threshold", run[1], "--set", 0.2, "-o", run[1] / "model.rarebird", "--force")[2]
    )


def test_the_other_classes_keep_their_rule(clinic, quick):
    data = clinic.assign(outcome=np.select([clinic.marker > 8.5, clinic.age > 75], ["a", "b"], "c"))
    model = quick(data.assign(age=data.age + np.random.default_rng(0).normal(0, 25, 300))).model
    before, after = model.predict(data), model.with_threshold(0.999999).predict(data)
    assert (before == after)[before != "a"].all()
    assert (before != model.classes_[model.predict_proba(data).argmax(axis=1)]).sum() > 10


def test_one_label_of_several(pupils, quick):
    model = quick(pupils, target=["outcome=STEM", "school=A"]).model
    name = model.model_.each[1].target.name
    assert model.with_threshold(0.9, name).threshold_ == [model.threshold_[0], 0.9]
    with pytest.raises(RarebirdError, match="several labels"):
        model.with_threshold(0.9)


def test_a_model_without_scores_gets_them_from_labelled_rows():
    with pytest.raises(RarebirdError, match="--test"):
        rarebird.threshold(OLD / "blend.rarebird")
    assert rarebird.threshold(OLD / "blend.rarebird", set=0.2).threshold == 0.2
    assert "12 scored rows" in str(
        rarebird.threshold(OLD / "blend.rarebird", test=OLD / "rows.csv")
    )


def test_mistakes_are_explained(run, pupils, quick, tmp_path):
    with pytest.raises(RarebirdError, match="between 0 and 1"):
        rarebird.threshold(run[1], set=20)
    with pytest.raises(RarebirdError, match="--set"):
        rarebird.threshold(run[1], output=tmp_path / "m")
    with pytest.raises(RarebirdError, match="fair rule"):
        quick(pupils, sensitive="sex", fair="equal-opportunity").model.with_threshold(0.3)
