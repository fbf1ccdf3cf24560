import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.neighbors import KNeighborsClassifier

import rarebird
from rarebird.catalog import Step, make_method
from rarebird.data.options import DataOptions
from rarebird.data.prepare import prepare
from rarebird.data.readers import read_table
from rarebird.forms import with_edit
from rarebird.neural.vision.network import Vision

SMALL = "model=test_vit.random,side=32"


def test_a_folder_in_and_a_file_column_out(photos, photos_of, tiny, tmp_path, command):
    assert command("fit", photos, "--encode", tiny, "-o", tmp_path)[0] == 0
    new = photos_of(tmp_path / "new", 12, seed=1)
    (new / "broken.jpg").write_bytes(b"no photo")
    Image.new("RGB", (50, 40), "blue").save(new / "sky.png")
    assert "broken.jpg" in command("predict", tmp_path, new, "-o", tmp_path / "p.csv")[1]
    table = pd.read_csv(tmp_path / "p.csv", index_col="file")
    assert table.loc["broken.jpg"].drop("unfamiliar").isna().all()
    assert table.unfamiliar["sky.png"]
    table = table.drop(["broken.jpg", "sky.png"])
    assert table.prediction.tolist() == table.index.str.split("/").str[0].tolist()
    assert table.unfamiliar.sum() < 3
    assert "<img" not in (tmp_path / "report.html").read_text()


def test_names_are_no_features_and_copies_stay_together(photos, tiny, found):
    for n, path in enumerate(sorted(photos.glob("clear/*"))):
        path.rename(photos / ("spot", "clear")[n % 2] / f"{('spot', 'clear')[n % 2]}{n}.png")
    for path in photos.glob("spot/0-*"):
        path.unlink()
    for path in list(photos.glob("*/*")):
        Image.open(path).resize((40, 40)).save(path.with_suffix(".jpg"), quality=95)
    shutil.copy(photos / "spot/spot0.png", photos / "clear/odd.png")
    result = rarebird.fit(photos, encode=tiny, learner="knn:k=1")
    assert result.report.metrics["balanced_accuracy"].value < 0.7
    assert found(result, "conflicting-labels") == ["file"]
    assert "clear/odd.png" in str(result.report.findings)


def test_a_test_folder_is_respected(photos_of, tiny, tmp_path):
    photos_of(tmp_path / "set/train")
    photos_of(tmp_path / "set/test", 12, seed=1)
    shutil.copy(tmp_path / "set/test/spot/1-0.png", tmp_path / "set/train/spot")
    report = rarebird.fit(tmp_path, encode=tiny, effort="quick").report
    assert (report.validation["kind"], report.validation["rows"]) == ("test-folder", 12)
    assert sum(own["training_rows"] for own in report.classes) == 60


def test_photos_beside_records(photos, tiny, write, found):
    paths = sorted(photos.rglob("*.png"))
    table = pd.DataFrame({"code": [p.stem for p in paths], "y": [p.parent.name for p in paths]})
    table = table.assign(age=np.arange(60) % 7, sex=list("fm") * 30)
    flags = {"target": "y", "encode": tiny, "effort": "quick", "sensitive": "sex"}
    listed = table.drop(columns="code").assign(
        picture=[f"photos/{p.parent.name}/{p.name}" for p in paths]
    )
    by_path = rarebird.fit(write(listed), **flags)
    assert by_path.report.columns == {"age": "number", "picture": "image"}
    assert by_path.report.importance[0].column == "picture"
    table.loc[0, "code"] = "lost"
    joined = rarebird.fit(table, photos=photos, photo_id="code", **flags)
    assert found(joined, "unmatched-photos") == ["code", "code"]
    assert joined.report.columns == {"age": "number", "photo": "image"}
    assert joined.report.metrics["roc_auc"].value > 0.9


def test_a_second_run_embeds_nothing_and_a_changed_photo_is_seen(
    photos, tiny, tmp_path, monkeypatch
):
    monkeypatch.setenv("RAREBIRD_CACHE", str(tmp_path / "cache"))
    seen, run = [], Vision.run
    monkeypatch.setattr(
        Vision, "run", lambda self, images, p: seen.append(len(images)) or run(self, images, p)
    )
    first = rarebird.fit(photos, encode=tiny).predictions
    pd.testing.assert_frame_equal(rarebird.fit(photos, encode=tiny).predictions, first)
    assert sum(seen) == 60
    Image.new("RGB", (9, 9)).save(photos / "spot/0-0.png")
    rarebird.fit(photos, encode=tiny)
    assert sum(seen) == 61


@pytest.mark.parametrize(
    "recipe",
    [
        *(f"seg-{name} + photos:{SMALL} + logistic" for name in ("threshold", "edge", "region")),
        f"seg-meanshift + photos:{SMALL} + logistic",
        *(f"cnn-{head}:{SMALL}" for head in ("svm", "knn", "rf")),
        f"cnn:{SMALL},epochs=20,rate=0.002,frozen=0.3",
        "lenet5:epochs=40,augment=false",
        "pca-cnn:model=lenet5,side=32,epochs=40,augment=false",
        "smote-cnn-boost:model=lenet5,epochs=20",
    ],
)
def test_method_learns_and_survives_the_model_file(recipe, photos, tmp_path):
    result = rarebird.fit(photos, recipe=recipe, folds=2, output=tmp_path)
    np.testing.assert_array_equal(
        rarebird.load(tmp_path).predict_proba(photos), result.model.predict_proba(photos)
    )
    assert rarebird.evaluate(tmp_path, photos).report.metrics["roc_auc"].value > 0.65


def test_cnn_knn_is_knn_on_the_features(photos):
    paths = sorted(photos.rglob("*.png"))
    y, network = [path.parent.name for path in paths], {"model": "test_vit.random", "side": 32}
    features = make_method("photos", **network, pooled=False, components=None).fit_transform(paths)
    own = make_method("cnn-knn", **network).fit(paths, y).predict_proba(paths)
    np.testing.assert_allclose(own, KNeighborsClassifier().fit(features, y).predict_proba(features))


@pytest.mark.parametrize(
    "recipe", [f"photos:{SMALL} + logistic", "psoriasis-cnn:epochs=8,batch=8,rate=0.0003"]
)
def test_hiding_the_hot_region_matters_more_than_a_random_one(recipe, photos, photos_of, tmp_path):
    model, new = (
        rarebird.Classifier(recipe=recipe, folds=2).fit(photos),
        photos_of(tmp_path / "new", 12, 1) / "spot",
    )
    result, rng, falls = rarebird.explain(model, new), np.random.default_rng(0), []
    features = model.model_.schema.features(model.model_.schema.read(new, model), model)[0]
    for case in result.cases:
        hot = np.unravel_index(case.heat["file"][1].argmax(), (8, 8))
        corners = [np.clip(np.array(hot) - 1, 0, 5), *rng.integers(6, size=(6, 2))]
        hidden = [
            with_edit(features.iloc[[case.row - 1]], ["file"], f"hide:{t / 8}:{s / 8}:0.375")
            for t, s in corners
        ]
        falls.append(case.probability - model.model_.scorer.apply(pd.concat(hidden))[:, 1])
    assert np.mean(falls, axis=0)[0] > 2 * np.mean(falls, axis=0)[1:].mean()
    assert result.to_html().count("data:image/jpeg") == 8


def test_robustness_falls_with_severity(photos, tiny):
    model = rarebird.Classifier(encode=tiny, effort="quick").fit(photos)
    report = rarebird.evaluate(model, photos, robustness=True).report
    curves = {own.name: [score.value for score in own.scores] for own in report.robustness}
    assert list(curves) == ["blur", "noise", "darker", "brighter", "jpeg", "FGSM", "PGD"]
    assert curves["PGD"][-1] < curves["PGD"][0] - 0.1
    assert "Worse photos" in report.to_html()


def test_thorough_and_compare(photos, tiny):
    board = rarebird.fit(photos, encode=tiny, effort="thorough", folds=2).report.leaderboard
    assert any(line["recipe"].startswith("cnn:") for line in board)
    result = rarebird.compare(photos, encode=tiny, learner=["logistic", "lenet5:epochs=1"], folds=2)
    assert result.to_frame().set_index("recipe").parameters["lenet5:epochs=1"] == 60_856
    assert "Photos a second" in result.to_html()


def test_the_plain_install_names_the_extra(photos, tmp_path):
    hidden = "import sys; sys.modules['timm'] = None; from rarebird.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", hidden, "fit", photos, "-o", tmp_path],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert '".[deep]"' in done.stderr


def test_resaved_training_photos_in_the_test_data_are_reported(photos, tiny, tmp_path, found):
    shutil.copytree(photos, again := tmp_path / "again")
    for path in list(again.rglob("*.png")):
        Image.open(path).save(path.with_suffix(".jpg"), quality=95)
        path.unlink()
    assert found(rarebird.fit(photos, encode=tiny, test=again), "seen-in-training") == ["file"]


def test_no_answer_is_given_without_a_photo(photos, tiny, tmp_path):
    model, one = rarebird.Classifier(encode=tiny).fit(photos), next(photos.glob("spot/*"))
    assert rarebird.predict(model, one).file.tolist() == [one.name]
    lost = [one, tmp_path / "lost.png"]
    assert rarebird.predict(model, lost).unfamiliar.isna().tolist() == [False, True]
    with pytest.warns(match="lost.png"), pytest.raises(rarebird.RarebirdError, match="position 1"):
        model.predict(lost)


def test_stray_files_leave_the_split_as_it_is(photos_of, tiny, tmp_path, found):
    photos_of(tmp_path / "set/seg_train")
    photos_of(tmp_path / "set/seg_test", 12, seed=1)
    Image.new("RGB", (9, 9)).save(tmp_path / "set/shot 9.41\u202fAM.png")
    (tmp_path / "set/seg_train/spot/scan.dcm").write_bytes(b"x")
    result = rarebird.fit(tmp_path / "set", encode=tiny)
    assert (result.report.validation["kind"], result.report.validation["rows"]) == (
        "test-folder",
        12,
    )
    assert found(result, "skipped-files") == [None]


def test_a_cases_subfolder_stays_in_one_fold(photos, tiny):
    for n, path in enumerate(sorted(photos.rglob("*.png"))):
        (case := path.parent / f"{path.parent.name}-{n // 3}").mkdir(exist_ok=True)
        path.rename(case / path.name)
    table = rarebird.fit(photos, encode=tiny).predictions
    assert (table.groupby(table.file.str.split("/").str[1]).fold.nunique() == 1).all()


@pytest.mark.parametrize("there", [True, False])
def test_thorough_adds_the_larger_network_if_it_can_be_had(there, photos, monkeypatch):
    from rarebird.neural.vision.sources import _TIMM
    from rarebird.study.photos import photo_members

    monkeypatch.setitem(_TIMM, "dinov2-base", "test_vit.random" if there else "test_vit.absent")
    data = prepare(read_table(photos, DataOptions()), DataOptions())
    names = [own.name for own in photo_members(data, "thorough", Step("photos"), None, None)]
    assert ("dinov2-base" if there else "side=224") in names[1]
    assert any("larger network" in own.message for own in data.findings) != there
