import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.metrics import balanced_accuracy_score, brier_score_loss

import rarebird
from rarebird import Classifier, RarebirdError
from rarebird.encoders import ColumnEncoder
from rarebird.study import shortlist


def test_report_agrees_with_the_predictions(run):
    result, folder = run
    report = json.loads((folder / "report.json").read_text(encoding="utf-8"))
    rows = pd.read_csv(folder / "predictions.csv")
    metrics = {name: figure["value"] for name, figure in report["metrics"].items()}
    assert metrics["balanced_accuracy"] == pytest.approx(
        balanced_accuracy_score(rows.actual, rows.prediction)
    )
    assert metrics["brier"] == pytest.approx(2 * brier_score_loss(rows.actual == "ill", rows.p_ill))
    assert metrics["roc_auc"] > 0.85
    assert ((rows.p_ill >= result.model.threshold_) == (rows.prediction == "ill")).all()
    assert rows.p_ill.mean() == pytest.approx((rows.actual == "ill").mean(), abs=0.02)
    assert report["columns"] == dict.fromkeys(["marker", "age", "income"], "number") | {
        "ward": "category",
        "seen": "date",
    }
    assert report["importance"][0]["column"] == "marker"


def test_same_seed_same_bytes_at_any_jobs(run, tmp_path):
    _, folder = run
    for jobs in (1, 3):
        rarebird.fit(
            folder / "clinic.csv",
            target="outcome",
            prevalence=0.01,
            jobs=jobs,
            output=tmp_path,
            force=True,
        )
        for name in ("model.rarebird", "report.json", "report.html", "predictions.csv"):
            assert (tmp_path / name).read_bytes() == (folder / name).read_bytes(), name


@pytest.mark.parametrize("aim", ["balanced-accuracy", "mcc"])
def test_noise_scores_chance(aim):
    scores = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        model = Classifier(effort="quick", optimize=aim).fit(
            rng.normal(size=(150, 15)), rng.random(150) < 0.2
        )
        scores.append(model.report().metrics["balanced_accuracy"].value)
    assert np.mean(scores) == pytest.approx(0.5, abs=0.04)


def test_no_step_sees_the_rows_it_is_scored_on(clinic, quick, monkeypatch):
    seen, original = {}, ColumnEncoder.fit_transform

    def spy(self, X, y):
        seen.setdefault("marker" in X, []).append(set(X.index))
        return original(self, X, y)

    monkeypatch.setattr(ColumnEncoder, "fit_transform", spy)
    fold = quick(clinic, holdout=0.3, jobs=1, learner=None, effort="quick").predictions.fold
    expected = [set(fold.index[~fold.isin([k, "holdout"])]) for k in [*"12345", "holdout"]]
    # The folds are used again for the score without the column that carries the skill.
    assert seen == {True: expected, False: expected[:5] * 3}


def test_held_out_labels_do_not_shape_their_own_predictions(clinic, quick):
    first = quick(clinic, split_by="seen", optimize="f1")
    held = first.predictions.fold == "holdout"
    assert clinic.seen[held].min() > clinic.seen[~held].max()
    assert held.sum() == first.report.validation["rows"] == pytest.approx(90, abs=2)
    flipped = clinic.assign(outcome=clinic.outcome.where(~held, "ill"))
    second = quick(flipped, split_by="seen", optimize="f1")
    shown = ["prediction", "p_ill"]
    pd.testing.assert_frame_equal(first.predictions[shown], second.predictions[shown])


def test_test_file_is_scored_as_evaluate_scores_it(clinic, clinic_of, quick, write, tmp_path):
    new = write(clinic_of(120, seed=2))
    result = quick(clinic, test=new, output=tmp_path)
    assert result.report.metrics == rarebird.evaluate(tmp_path, new).report.metrics
    assert len(pd.read_csv(tmp_path / "test-predictions.csv")) == 120


def test_groups(clinic, quick, found):
    clinic["school"] = [f"{'Ss'[i % 2]}chool {i // 10}" for i in range(300)]
    result = quick(clinic, groups="school", holdout=0.3)
    assert result.predictions.groupby(np.arange(300) // 10).fold.nunique().max() == 1
    assert "school" not in result.report.columns
    assert "whole groups of 'school'" in result.report.methods
    assert "school" in found(
        quick(clinic[:155], groups="school", test=clinic[155:]), "seen-in-training"
    )


def test_tiny_classes_train(clinic, found):
    clinic.loc[:2, "outcome"] = ["pair", "pair", "single"]
    clinic.loc[:1, "marker"] = [-20, -21]
    result = rarebird.fit(clinic, target="outcome")
    assert result.model.classes_.tolist() == ["ill", "pair", "single", "well"]
    assert result.model.predict(clinic[:2]).tolist() == ["pair", "pair"]
    assert found(result, "small-class") == ["outcome"]


def test_one_rare_row_of_two_classes(clinic, found):
    result = rarebird.fit(
        clinic.assign(outcome=np.arange(300) == 0), target="outcome", effort="quick"
    )
    assert result.report.classes[1]["sensitivity"].value == 0
    assert found(result, "small-class")


def test_thinning_a_large_table_keeps_probabilities_true(clinic_of, monkeypatch):
    monkeypatch.setitem(shortlist.EFFORTS, "quick", (shortlist._Member("logistic", 5000),))
    frame = clinic_of(20_000)
    model = Classifier(target="outcome", effort="quick").fit(frame)
    blend, member = model.report().leaderboard
    assert member["recipe"].startswith("thin")
    assert member["brier"] == pytest.approx(blend["brier"], abs=0.002)
    assert model.predict_proba(frame)[:, 0].mean() == pytest.approx(
        (frame.outcome == "ill").mean(), abs=0.005
    )


def test_an_unreachable_aim_is_reported(clinic, quick, found):
    assert found(quick(clinic, use="age", optimize="recall@precision=0.99"), "aim-not-met")


def test_thorough(clinic):
    model = Classifier(target="outcome", effort="thorough", folds=2).fit(clinic)
    assert model.report().metrics["roc_auc"].value > 0.85


def test_frames_and_arrays_agree(clinic):
    X, y = clinic[["marker", "age", "ward"]], clinic.outcome
    forms = X, pl.from_pandas(X), X.to_numpy(), X.astype({"ward": "category", "age": "Float64"})
    first, *others = (
        Classifier(learner="logistic").fit(form, y).predict_proba(form) for form in forms
    )
    for p in others:
        np.testing.assert_allclose(p, first)


@pytest.mark.parametrize("labels", [(10, 2), (True, False), (1.0, 0.0), ("b", "a")])
def test_python_labels_keep_their_type(labels, clinic, tmp_path):
    y = np.where(clinic.pop("outcome") == "ill", *labels)
    Classifier(learner="logistic", positive=labels[0]).fit(clinic, y).save(tmp_path / "m")
    model = rarebird.load(tmp_path / "m")
    assert model.classes_.tolist() == sorted(labels)
    assert type(model.predict(clinic).tolist()[0]) is type(labels[0])


def test_wide_sparse_matrix(tmp_path):
    rng = np.random.default_rng(0)
    y = rng.random(400) < 0.2
    X = sparse.hstack(
        [sparse.random(400, 50_000, 1e-3, rng=rng), (y ^ (rng.random(400) < 0.05))[:, None]]
    )
    model = Classifier().fit(X, y)
    model.save(tmp_path / "m")
    assert model.report().metrics["roc_auc"].value > 0.85
    np.testing.assert_array_equal(rarebird.load(tmp_path / "m").predict(X), model.predict(X))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "outcom"}, "Did you mean 'outcome'"),
        ({"target": None}, "--target"),
        ({"drop": "marker,agee"}, "--drop.*Did you mean 'age'"),
        ({"positive": "il"}, "Did you mean 'ill'"),
        ({"holdout": 30}, "such as 0.3"),
        ({"folds": 1}, "--folds"),
        ({"jobs": 0}, "--jobs"),
        ({"effort": "quik"}, "Did you mean 'quick'"),
        ({"kind": "age=numeric"}, "Did you mean 'number'"),
        ({"split_by": "ward"}, "needs dates"),
        ({"use": "outcome"}, "is the target"),
        ({"target": "age<0"}, "only one class"),
    ],
)
def test_mistakes_are_explained(clinic, quick, options, message):
    with pytest.raises(RarebirdError, match=message):
        quick(clinic, **options)


def test_test_rows_of_one_class_and_one_group_claim_nothing_more(clinic, clinic_of, quick, found):
    new = clinic_of(60, seed=4).query("outcome == 'well'").assign(site=99)
    train = clinic.assign(site=np.arange(300) % 12)
    result = quick(train, groups="site", test=new, optimize="specificity@recall=0.9")
    assert "balanced" not in " ".join(result.report.summary)
    assert not found(result, "aim-not-met")
    assert result.report.validation["groups"] is None


def test_the_positive_class_must_be_learnable(clinic, quick):
    clinic.loc[clinic.seen.argmax(), "outcome"] = "new"
    assert quick(clinic).report.positive == "ill"
    with pytest.raises(RarebirdError, match="cannot be learned"):
        quick(clinic, split_by="seen", positive="new")


def test_a_loaded_model_knows_its_aim(clinic, quick, tmp_path):
    quick(clinic, optimize="f1", positive="well", output=tmp_path)
    loaded = rarebird.load(tmp_path)
    assert (loaded.optimize, loaded.positive) == ("f1", "well")


def test_forests_must_earn_their_time_on_a_large_table(monkeypatch):
    monkeypatch.setattr("rarebird.study.heats._ROWS", 300)
    monkeypatch.setattr("rarebird.study.heats._RARE_ROWS", 30)
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((2_000, 3)), columns=list("abc"))
    smooth = 8 * X.a + rng.logistic(size=len(X)) > 6
    chequered = (X.a * 9 // 1 + X.b * 9 // 1 * 2) % 5 == 0
    for y, kept in (smooth, False), (chequered, True):
        report = rarebird.Classifier(folds=3).fit(X, y.to_numpy()).report()
        assert ("extra-trees" in report.methods.partition("Others")[0]) == kept
        assert any("extra-trees" in line["recipe"] for line in report.leaderboard) == kept


def test_a_wide_table_is_screened_inside_each_fold():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(120, 1_100))).add_prefix("gene ")
    noise = rarebird.Classifier(effort="quick", folds=3).fit(X, rng.random(120) < 0.3).report()
    assert "anova:k=500" in noise.methods
    assert noise.metrics["roc_auc"].value < 0.65
    both_ways = rarebird.Classifier(effort="quick", folds=2).fit(X, X.to_numpy()[:, 7] ** 2 > 1)
    assert both_ways.report().metrics["roc_auc"].value > 0.9
