"""What every catalogued method, and `Classifier`, must do."""

from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import make_pipeline
from scipy import sparse
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import rarebird
from rarebird.catalog import (
    ENTRIES,
    ON_PHOTOS,
    ON_TEXT,
    Step,
    Trait,
    entry,
    list_methods,
    make_method,
)
from rarebird.extras import installed

WEIGHTS = "Random draws, bins and step limits make a weight of 2 differ from a repeated row."
EXEMPT = {
    "Classifier": {"check_classifiers_train": "predict is not the argmax of predict_proba."},
    "learner": {
        "check_sample_weight_equivalence_on_dense_data": WEIGHTS,
        "check_sample_weight_equivalence_on_sparse_data": WEIGHTS,
    },
}
APART = ("sampler", "loss", "pretrain")
DEEP = ("mlp:loss=focal", "simclr:epochs=1", "supcon:epochs=1")
LEARNERS = [name for name in list_methods("learner") if not entry(name).before_encoder]


def small(name):
    method = make_method(name)
    less = {"trees": 10, "rounds": 10, "members": "logistic+decision-tree", "folds": 2}
    less = {key: value for key, value in less.items() if key in method.get_params()}
    return method if name in ("fourier-kernel", "lightgbm") else method.set_params(**less)


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [
        rarebird.Classifier(jobs=1),
        *(small(e.name) for e in ENTRIES if e.slot not in APART and not e.before_encoder),
        # The other methods of --pretrain differ from these only inside the training loop.
        *(Step.parse(text).make() for text in DEEP if installed("torch")),
    ],
    expected_failed_checks=lambda e: EXEMPT.get(
        "learner" if hasattr(e, "balance") else type(e).__name__, {}
    ),
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


# tests/workflows/test_photos.py has the same for the methods that look at photos, and
# tests/pretraining for those of --pretrain.
@pytest.mark.parametrize(
    "line",
    [e for e in ENTRIES if e.name not in {*ON_PHOTOS, "own-classifier"} and e.slot != "pretrain"],
    ids=lambda line: line.name,
)
def test_method_survives_the_model_file(line, clinic_of, reviews_of, pupils_of, quick, tmp_path):
    flags = {line.slot: line.name + ":rate=0.003,epochs=20,batch=16" * (line.name == "fine-tune")}
    flags |= {"learner": "mlp"} if line.slot == "loss" else {}
    make = reviews_of if line.name in ON_TEXT else clinic_of
    if Trait.SEQUENCES in line.traits or line.name == "reweighing":
        make, flags["sensitive"] = pupils_of, "sex"
    result, new = quick(make(), **flags), make(40, seed=1)
    result.model.save(tmp_path / "m")
    reloaded = rarebird.load(tmp_path / "m")
    np.testing.assert_array_equal(reloaded.predict_proba(new), result.model.predict_proba(new))
    assert result.report.metrics["roc_auc"].value > (0.55 if "weka" in line.name else 0.7)


@pytest.mark.parametrize("name", ["ngrams", *sorted(ON_TEXT)])
def test_text_method_works_alone_on_awkward_texts(name, reviews):
    texts = [*reviews.review[:60], "", None, "😀", "word " * 30_000, "日本語"]
    y, steps = [*reviews.outcome[:65]], [make_method(name)]
    if name == "fine-tune":
        steps[0].set_params(rate=0.003, epochs=40, batch=8)
    if name in list_methods("encode"):
        steps += [make_method("ngrams")] * Step(name).prepares + [make_method("logistic", c=9)]
    for X in (texts, pd.DataFrame({"t": texts})):
        pipeline = make_pipeline(*steps).fit(X, y)
        np.testing.assert_allclose(pipeline.predict_proba(X).sum(axis=1), 1)
        assert roc_auc_score(y, pipeline.predict_proba(X)[:, 1]) > 0.8


def awkward():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 4))
    y = (X[:, 0] > 0).astype(int)
    yield "one rare row", X, np.r_[1, np.zeros(59, int)]
    yield "duplicates", np.repeat(X[:3], 20, axis=0), np.arange(60) % 2
    yield "constant columns", np.ones((60, 3)), y
    yield "many classes", X, np.arange(60) % 20
    yield "wide", rng.normal(size=(60, 400)), y
    yield "sparse", sparse.random(60, 500, density=0.02, random_state=0, format="csr"), y


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("case", list(awkward()), ids=lambda case: case[0])
def test_learner_takes_awkward_data(name, case):
    what, X, y = case
    if what == "constant columns" and name in ("smote-adaboost", "scut-rfe"):
        with pytest.raises(rarebird.RarebirdError, match="none that vary"):
            small(name).fit(X, y)
        return
    before = X.copy()
    first, again = (small(name).set_params(random_state=3).fit(X, y) for _ in range(2))
    p = first.predict_proba(X)
    assert p.shape == (60, len(set(y)))
    assert p.min() >= 0
    np.testing.assert_allclose(p.sum(axis=1), 1)
    np.testing.assert_array_equal(p, again.predict_proba(X))
    assert abs(X - before).max() == 0


@pytest.mark.parametrize("name", [None, *LEARNERS])
def test_the_short_cut_for_wide_rows_gives_the_same_reasons(name, clinic_of, monkeypatch):
    table = clinic_of(80)
    model = rarebird.Classifier(target="outcome", learner=name, folds=2).fit(table)
    usual = rarebird.explain(model, table, rows="1-2").to_frame()
    monkeypatch.setattr("rarebird.assess.reasons._NARROW", 0)
    monkeypatch.setattr("rarebird.assess.reasons.mixtures", None)
    short = rarebird.explain(model, table, rows="1-2").to_frame()
    first, second = (own.set_index(["row", "column"]).effect.sort_index() for own in (usual, short))
    np.testing.assert_allclose(first, second, atol=1e-6)


def test_methods_work_in_an_imbalanced_learn_pipeline(clinic):
    X, y = clinic.drop(columns="outcome").assign(seen=pd.to_datetime(clinic.seen)), clinic.outcome
    steps = make_method("columns"), make_method("thin", rows=150), make_method("lightgbm")
    assert make_pipeline(*steps).fit(X, y).score(X, y) > 0.8


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lightgmb", "Did you mean 'lightgbm'"),
        ("lightgbm:round=5", "Did you mean 'rounds'"),
        ("lightgbm:rounds=many", "whole number of 1 or more, not 'many'"),
        ("lightgbm:rounds", "NAME:key=value"),
        ("logistic:c=nan", "above 0"),
        ("thin", "goes with --sampler"),
    ],
)
def test_bad_step_is_explained(text, message):
    with pytest.raises(rarebird.RarebirdError, match=message):
        Step.parse(text, "learner").make()


@pytest.mark.parametrize("line", ENTRIES, ids=lambda line: line.name)
def test_method_is_exported_and_has_the_defaults_of_its_nearest_base(line):
    package, name = line.public_name
    method = getattr(import_module(package), name)()
    assert name in dir(import_module(package))
    assert method.get_params() == {key: getattr(type(method), key) for key in method.get_params()}
