import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import rarebird
from rarebird import RarebirdError

LABELS = ["loud", "calm", "odd"]


@pytest.fixture
def songs():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 3)).round(3), columns=list("abc"))
    noisy = frame.to_numpy() + 0.6 * rng.normal(size=(300, 3))
    frame[LABELS] = (noisy > [-0.5, 0.6, 1.7]).astype(int)
    return frame


def test_each_label_has_a_threshold_and_its_share_of_each_fold(songs, quick, tmp_path):
    result = quick(songs, target="loud,calm,odd", output=tmp_path)
    table, thresholds = result.predictions, result.model.threshold_
    np.testing.assert_allclose(thresholds, songs[LABELS].mean())
    assert np.ptp(songs.odd.groupby(table.fold).sum()) <= 1
    given = table[[f"prediction_{name}" for name in LABELS]].astype(int)
    for name, expected in {
        "micro_f1": metrics.f1_score(songs[LABELS], given, average="micro"),
        "macro_f1": metrics.f1_score(songs[LABELS], given, average="macro"),
        "hamming_loss": metrics.hamming_loss(songs[LABELS], given),
        "subset_accuracy": metrics.accuracy_score(songs[LABELS], given),
    }.items():
        assert result.report.metrics[name].value == pytest.approx(expected)
    new = rarebird.predict(tmp_path, songs[list("abc")])
    assert (new.prediction.str.contains("odd") == (new.p_odd >= thresholds[2])).all()
    assert rarebird.evaluate(tmp_path, songs).report.metrics["roc_auc"].value > 0.85
    assert rarebird.explain(tmp_path, songs, target="odd").cases[0].reasons[0].column == "c"
    with pytest.raises(RarebirdError, match="Name one with --target"):
        rarebird.explain(tmp_path, songs)


def test_y_may_have_a_column_for_each_label(songs):
    X, y = songs[list("abc")].to_numpy(), songs[LABELS].to_numpy()
    model = rarebird.Classifier(learner="logistic").fit(X, y)
    assert model.predict_proba(X).shape == y.shape
    assert (model.predict(X) == y).mean() > 0.75


def test_compare_and_resample_take_several_labels(songs):
    result = rarebird.compare(songs, target=LABELS, sampler=["mlsmote", "smote"], learner="knn")
    assert result.to_frame().balanced_accuracy.gt(0.7).tolist() == [True] * 3
    table = rarebird.resample(
        songs.rename(columns={n: f"is_{n}" for n in LABELS}), target="is_*", sampler="mlsmote"
    )
    assert table.synthetic.sum() == songs.odd.sum()
