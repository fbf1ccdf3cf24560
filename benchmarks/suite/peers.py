"""The usual scripts for the same jobs. Each takes a file's path, and is timed with its reading."""

import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from imblearn import ensemble as balanced
from imblearn import over_sampling, under_sampling
from imblearn.pipeline import make_pipeline
from joblib import parallel_config
from sklearn import ensemble, feature_selection
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_union
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits


def _read(path):
    X = pd.read_csv(path)
    return X, X.pop("outcome")


def _encoder():
    return make_column_transformer(
        (
            make_pipeline(SimpleImputer(), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        (
            OneHotEncoder(handle_unknown="ignore", max_categories=32),
            make_column_selector(dtype_exclude="number"),
        ),
        sparse_threshold=0,
    )


def autogluon(path):
    from autogluon.tabular import TabularPredictor

    with tempfile.TemporaryDirectory() as folder:
        model = TabularPredictor("outcome", eval_metric="balanced_accuracy", path=folder)
        model.fit(pd.read_csv(path), time_limit=120, verbosity=0)


def tf_idf(path):
    X, y = _read(path)
    grams = make_union(
        TfidfVectorizer(ngram_range=(1, 2)), TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5))
    )
    model = make_pipeline(grams, LogisticRegression())
    cross_val_predict(model, X.note, y, n_jobs=-1)
    model.fit(X.note, y)


def pipelines(path):
    X, y = _read(path)
    for sampler in (None, under_sampling.RandomUnderSampler(), over_sampling.SMOTE()):
        for learner in (LogisticRegression(), DecisionTreeClassifier(max_depth=6)):
            with parallel_config("threading"), threadpool_limits(1):  # Processes start slowly.
                cross_validate(make_pipeline(_encoder(), sampler, learner), X, y, n_jobs=-1)


def smote_file(path):
    X, y = _read(path)
    names, codes = list(X.select_dtypes(exclude="number")), OrdinalEncoder()
    if names:
        X[names] = codes.fit_transform(X[names])
    X, y = over_sampling.SMOTE().fit_resample(X.fillna(X.mean()), y)
    if names:
        X[names] = codes.inverse_transform(X[names].round())
    with tempfile.TemporaryDirectory() as folder:
        X.assign(outcome=y).to_csv(Path(folder, "out.csv"), index=False)


def fairlearn(path):
    """With 100 bootstrap draws, where `audit` makes 1,000."""
    from fairlearn.metrics import MetricFrame, false_positive_rate, selection_rate
    from sklearn.metrics import recall_score

    X, y = _read(path)
    MetricFrame(
        metrics={"recall": recall_score, "fpr": false_positive_rate, "rate": selection_rate},
        y_true=y == "class 1",
        y_pred=X.x1 > 0,
        sensitive_features=X[["sex", "region"]],
        n_boot=100,
        ci_quantiles=[0.025, 0.975],
    )


def _lightgbm():
    from lightgbm import LGBMClassifier

    return LGBMClassifier(n_jobs=1, verbose=-1)


def _stumps():
    return DecisionTreeClassifier(max_depth=3)


_SCORES = feature_selection.SelectKBest
#: The libraries' own versions of catalogued methods, at like settings.
STEPS = {
    "ros": over_sampling.RandomOverSampler,
    "rus": under_sampling.RandomUnderSampler,
    "smote": over_sampling.SMOTE,
    "borderline-smote": over_sampling.BorderlineSMOTE,
    "adasyn": over_sampling.ADASYN,
    "anova": _SCORES,
    "infogain": lambda: _SCORES(feature_selection.mutual_info_classif),
    "rfe": lambda: feature_selection.RFE(LogisticRegression()),
    "forward": lambda: feature_selection.SequentialFeatureSelector(LogisticRegression(), cv=3),
    "backward": lambda: feature_selection.SequentialFeatureSelector(
        LogisticRegression(), cv=3, direction="backward"
    ),
    "logistic": LogisticRegression,
    "mlp": lambda: MLPClassifier(32),
    "lightgbm": _lightgbm,
    "random-forest": lambda: ensemble.RandomForestClassifier(criterion="entropy"),
    "extra-trees": lambda: ensemble.ExtraTreesClassifier(criterion="entropy"),
    "balanced-forest": balanced.BalancedRandomForestClassifier,
    "svm": lambda: CalibratedClassifierCV(SVC(), ensemble=False),
    "knn": KNeighborsClassifier,
    "naive-bayes": GaussianNB,
    "decision-tree": DecisionTreeClassifier,
    "adaboost": lambda: ensemble.AdaBoostClassifier(_stumps()),
    "rusboost": lambda: balanced.RUSBoostClassifier(_stumps()),
    "smote-bagging": lambda: balanced.BalancedBaggingClassifier(
        n_estimators=30, sampler=over_sampling.SMOTE()
    ),
}


def method(path, slot, name):
    """Two folds and a last fit, on one core."""
    (X, y), step = _read(path), STEPS[name]()
    last = [] if slot == "learner" else [LogisticRegression()]
    model = make_pipeline(StandardScaler(), step, *last)
    with threadpool_limits(1):
        cross_val_predict(model, X, y, cv=2, method="predict_proba")
        model.fit(X, y)


if __name__ == "__main__":  # under the interpreter that has AutoGluon
    from autogluon import tabular  # noqa: F401  Imports are not timed.

    start = time.perf_counter()
    autogluon(sys.argv[1])
    print(time.perf_counter() - start)
