"""--pretrain, --loss and --unlabelled in `fit` and `compare`."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rarebird
from rarebird import RarebirdError
from rarebird.catalog import list_methods, make_method
from rarebird.photos import photos_in
from rarebird.pretraining import Pretrainer

TINY = "model=resnet8,epochs=6,batch=16"


@pytest.fixture
def given(monkeypatch):
    """What each pretraining was given."""
    seen, learn = [], Pretrainer.learn
    monkeypatch.setattr(
        Pretrainer,
        "learn",
        lambda m, X, y, **k: seen.append({"X": X, "y": y, "method": m} | k) or learn(m, X, y, **k),
    )
    return seen


@pytest.mark.parametrize(
    ("kind", "flags", "recipe"),
    [
        ("table", {"pretrain": "supcon:epochs=8"}, "supcon:epochs=8 + logistic:balance=1,c=0.1"),
        ("table", {"pretrain": "proco:epochs=12"}, "proco:epochs=12 + own-classifier"),
        (
            "table",
            {"pretrain": "bcl:epochs=8", "sampler": "smote"},
            "bcl:epochs=8 + smote + logistic:balance=1,c=0.1",
        ),
        ("table", {"pretrain": "moco:epochs=2", "loss": "focal"}, "moco:epochs=2 + focal + mlp"),
        (
            "table",
            {"recipe": "anova:k=3 + simclr:epochs=2 + knn"},
            "anova:k=3 + simclr:epochs=2 + knn",
        ),
        ("text", {"loss": "logit-adjust", "encode": "ngrams"}, "ngrams + logit-adjust + mlp"),
        (
            "text",
            {"pretrain": "supcon:epochs=9", "encode": "sentences", "learner": "knn"},
            "sentences + supcon:epochs=9 + knn",
        ),
        (
            "text",
            {"loss": "pml", "learner": "fine-tune:rate=0.003,epochs=20,batch=16"},
            "pml + fine-tune:batch=16,epochs=20,rate=0.003",
        ),
        ("periods", {"loss": "retrain-classifier"}, "retrain-classifier + gru"),
        (
            "periods",
            {"pretrain": "simclr:epochs=3", "learner": "lstm"},
            "simclr:cell=lstm,epochs=3 + lstm",
        ),
        ("periods", {"pretrain": "kcl:epochs=9", "learner": "lightgbm"}, "kcl:epochs=9 + lightgbm"),
        (
            "photos",
            {"pretrain": f"bcl:{TINY}"},
            "bcl:batch=16,epochs=6,model=resnet8 + own-classifier",
        ),
        (
            "photos",
            {"pretrain": "byol:epochs=1", "loss": "cb-focal", "learner": f"cnn:{TINY},rate=0.003"},
            "byol:epochs=1,model=resnet8 + cb-focal + "
            "cnn:batch=16,epochs=6,model=resnet8,rate=0.003",
        ),
    ],
)
def test_recipe_learns_and_survives_the_model_file(kind, flags, recipe, request, tmp_path):
    names = {"table": "clinic", "text": "reviews", "periods": "pupils", "photos": "weaves"}
    data = request.getfixturevalue(names[kind])
    result = rarebird.fit(
        data, target="outcome", folds=2, drop=[n for n in data if n == "patient"], **flags
    )
    assert result.report.leaderboard[-1]["recipe"] == recipe
    assert result.report.metrics["roc_auc"].value > 0.7
    result.model.save(tmp_path / "m")
    np.testing.assert_array_equal(
        rarebird.load(tmp_path / "m").predict_proba(data[:20]),
        result.model.predict_proba(data[:20]),
    )


@pytest.mark.parametrize("loss", list_methods("loss"))
def test_a_loss_favours_the_rare_class_by_what_it_says(loss):
    rng = np.random.default_rng(0)
    y = rng.random(3_000) < 0.1
    X = rng.normal(size=(3_000, 2)) + y[:, None]
    model = make_method("mlp", loss=loss, units=8, epochs=10, random_state=0).fit(X, y)
    p = model.predict_proba(X)
    if loss in ("cb-focal", "logit-adjust", "balanced-sampling", "retrain-classifier"):
        assert (p[y, 1] > 0.5).mean() > 0.65
    restored = p / model.tilt_
    proper = ("cross-entropy", "logit-adjust", "balanced-sampling", "retrain-classifier")
    slack = 0.02 if loss in proper else 0.2  # Others may bend the probabilities.
    assert (restored[:, 1] / restored.sum(axis=1)).mean() == pytest.approx(0.1, abs=slack)


def test_retraining_the_classifier_leaves_the_network_as_it_was(weaves):
    plain, retrained = (
        make_method("cnn", model="resnet8", side=16, epochs=1, loss=loss, random_state=0)
        .fit(weaves[["photo"]], weaves.outcome)
        .form_.steps
        for loss in (None, "retrain-classifier:retrain=2")
    )
    for before, after in zip(
        *(own[1].codes[0].backbone.values for own in (plain, retrained)), strict=True
    ):
        np.testing.assert_array_equal(before, after)
    assert not np.allclose(plain[2].weights, retrained[2].weights)


def test_fine_tuning_starts_from_the_pretrained_network(weaves, given):
    result = rarebird.fit(
        weaves[["photo", "outcome"]],
        target="outcome",
        folds=2,
        pretrain=f"supcon:{TINY}",
        learner="cnn:epochs=1,rate=1e-9",
    )
    result.model.predict(weaves[:2])
    pretrained = given[-1]["method"].backbone_
    tuned = next(p for p in result.model.model_.scorer.parts() if p.stored_as == "backbone")
    np.testing.assert_array_equal(tuned.values[0], pretrained.values[0])


def test_shuffled_labels_score_as_chance(clinic):
    noise = clinic.assign(outcome=np.random.default_rng(0).permutation(clinic.outcome))
    result = rarebird.fit(noise, target="outcome", pretrain="supcon:epochs=30,views=weak", folds=3)
    assert result.report.metrics["roc_auc"].value < 0.6


def test_unlabelled_rows_leak_neither_test_rows_nor_test_patients(clinic_of, given, write, found):
    def table(n, seed, first):
        return clinic_of(n, seed).assign(who=[f"p{first + i // 3}" for i in range(n)])

    data, test = table(120, 0, 0), table(30, 1, 100)
    more = pd.concat(
        [
            table(120, 2, 0),
            table(30, 3, 100),
            table(30, 4, 200),
            data[:9].assign(who=""),
            test[:9].assign(who=""),
        ]
    )
    result = rarebird.fit(
        write(data),
        target="outcome",
        groups="who",
        test=write(test, "test.csv"),
        folds=3,
        pretrain="simclr:epochs=1",
        unlabelled=write(more.drop(columns="outcome"), "more.csv"),
    )
    owner = pd.concat([data, more[:180]]).set_index("income").who
    assert len(given) == 4
    for own in given:
        trained = set(owner[own["X"].income])
        assert set(owner[own["unlabelled"].income]) == trained | {f"p{n}" for n in range(200, 210)}
        assert len(own["unlabelled"]) == len(own["X"]) + 30
    assert "It left out 48" in str(result.report.findings)
    assert found(result, "unlabelled-pool")


def test_unlabelled_photos_need_no_other_column_and_copies_stay_out(
    weaves, weaves_of, given, tmp_path
):
    from PIL import Image

    weaves_of(tmp_path, 12, seed=3)
    Image.open(weaves.photo[0]).save(tmp_path / "again.bmp")
    rarebird.fit(
        weaves.assign(age=np.arange(96) % 7),
        target="outcome",
        groups="patient",
        folds=2,
        pretrain="mak:model=resnet8,epochs=1",
        unlabelled=tmp_path,
    )
    names = {Path(own.path).name for own in photos_in(given[0]["unlabelled"].photo)}
    assert 6 < len(names) <= 12
    assert "again.bmp" not in names


def test_medaug_gets_its_columns_though_they_are_no_features(weaves, given):
    data = weaves.assign(study=np.arange(96) // 48)
    flags = {"target": "outcome", "groups": "patient", "folds": 2, "drop": "study"}
    rarebird.fit(data, pretrain="medaug:model=resnet8,epochs=1,same=study", **flags)
    assert given[0]["metadata"].study.nunique() == 2
    with pytest.raises(RarebirdError, match="Did you mean 'study'"):
        rarebird.fit(data, pretrain="medaug:model=resnet8,same=stduy", **flags)


def test_msc_is_trained_once_for_all_labels(clinic, given):
    data = clinic.assign(old=(clinic.age > 70) * 1, ill=(clinic.outcome == "ill") * 1).drop(
        columns="outcome"
    )
    rarebird.fit(data, target="old,ill", pretrain="msc:epochs=2", folds=2)
    assert [own["y"].shape[1] for own in given] == [2, 2, 2]


def test_a_grid_shares_each_pretraining_and_keeps_fair_baselines(
    clinic, given, write, command, tmp_path, monkeypatch
):
    result = rarebird.compare(
        write(clinic),
        target="outcome",
        folds=2,
        pretrain=["none", "supcon:epochs=3"],
        sampler=["none", "smote"],
    )
    assert len(given) == 2
    assert len(result.results) == 4
    assert result.baseline.recipe == "lightgbm"
    monkeypatch.chdir(tmp_path)
    assert command(*shlex.split(result.command)[1:])[0] == 0
    result = rarebird.compare(
        clinic, target="outcome", folds=2, loss="focal", learner=["mlp", "knn"]
    )
    assert {line.recipe for line in result.results} == {"focal + mlp", "cross-entropy + mlp", "knn"}


def test_the_long_tail_study_runs_and_reports_the_tail_apart(weaves_of, tmp_path):
    import shutil

    for part, seed in ("train", 0), ("test", 1):
        table = weaves_of(tmp_path / "set" / part, 45, seed)
        (tmp_path / "set" / part / "other").mkdir()
        for path in table.photo[table.outcome == "across"][:5]:
            shutil.move(path, tmp_path / "set" / part / "other")
    study = Path(__file__).parents[2] / "studies" / "long-tail.toml"
    result = rarebird.compare(
        study,
        data=tmp_path / "set",
        network="model=resnet8,side=8,epochs=1",
        output=tmp_path / "out",
    )
    assert not [line.error for line in result.results if line.error]
    assert {"BCL (plain)", "Cross-entropy"} < {result.name(line) for line in result.results}
    assert result.thirds == {"head": ["across"], "middle": ["down"], "tail": ["other"]}
    table = pd.read_csv(tmp_path / "out" / "results.csv")
    np.testing.assert_allclose(
        table[["recall_head", "recall_middle", "recall_tail"]].mean(axis=1), table.balanced_accuracy
    )
    assert "Head, middle and tail" in (tmp_path / "out" / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"loss": "focal", "learner": "lightgbm"}, "needs a neural learner"),
        ({"loss": "focal:gamma=-1"}, "gamma must be"),
        ({"learner": "mlp:loss=focl"}, "Did you mean 'focal'"),
        ({"pretrain": "moco-cxr"}, "learns from photos"),
        ({"pretrain": "micle"}, "needs --groups"),
        ({"pretrain": "mak"}, "Give --unlabelled"),
        ({"pretrain": "supcon", "unlabelled": "x.csv"}, "needs no labels"),
        ({"unlabelled": "x.csv"}, "is for a --pretrain"),
        ({"pretrain": "simclr", "learner": "own-classifier"}, "straight after bcl"),
        ({"recipe": "simclr + byol + knn"}, "pretrains twice"),
        ({"pretrain": "simclr:model=resnet8", "learner": "resnet50"}, "share one network"),
    ],
)
def test_a_recipe_that_cannot_work_is_explained(flags, message, clinic):
    with pytest.raises(RarebirdError, match=message):
        rarebird.fit(clinic, target="outcome", **flags)


def test_text_is_not_silently_ignored(reviews):
    with pytest.raises(RarebirdError, match="--encode sentences"):
        rarebird.fit(reviews, target="outcome", pretrain="simclr")


def test_a_column_beside_the_photos_is_not_lost_to_the_methods_own_classifier(weaves):
    data = weaves[["photo", "outcome"]].assign(
        marker=(weaves.outcome == "down") + np.arange(96) / 80
    )
    result = rarebird.fit(data, target="outcome", folds=2, pretrain="bcl:model=resnet8,epochs=1")
    assert "marker" in result.report.columns


def test_the_command_for_a_recipe_without_pretraining_has_no_pool(clinic, clinic_of, write):
    flags = {"pretrain": "simclr:epochs=1,rate=1e-9", "learner": "knn:k=1", "baseline": "logistic"}
    result = rarebird.compare(
        clinic, target="outcome", folds=2, unlabelled=write(clinic_of(40, 1)), **flags
    )
    assert result.command.endswith("--folds 2 --learner logistic -o best")
