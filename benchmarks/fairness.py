"""Fair rules and the audit on Adult, beside Fairlearn."""

import argparse
import time
import warnings

import numpy as np
import pandas as pd
from common import data_folder
from fairlearn import metrics as fair
from fairlearn.postprocessing import ThresholdOptimizer
from lightgbm import LGBMClassifier
from sklearn import metrics
from sklearn.model_selection import train_test_split

import rarebird

RULES = {"equal-opportunity": "true_positive_rate_parity", "equalized-odds": "equalized_odds"}
RATES = {
    "accuracy": metrics.accuracy_score,
    "recall": metrics.recall_score,
    "false_positive_rate": fair.false_positive_rate,
    "precision": metrics.precision_score,
    "selection_rate": fair.selection_rate,
}


def scores(y, predicted, sex):
    return {
        "balanced accuracy": metrics.balanced_accuracy_score(y, predicted),
        "recall gap": fair.true_positive_rate_difference(y, predicted, sensitive_features=sex),
        "odds gap": fair.equalized_odds_difference(y, predicted, sensitive_features=sex),
    }


def rules(X, y, seed, effort):
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed)
    blind, blind_test = X.drop(columns="sex"), X_test.drop(columns="sex")
    booster = LGBMClassifier(verbose=-1, random_state=seed)
    for rule, constraint in RULES.items():
        peer = ThresholdOptimizer(
            estimator=booster,
            constraints=constraint,
            objective="balanced_accuracy_score",
            predict_method="predict_proba",
        ).fit(blind, y, sensitive_features=X.sex)
        predicted = peer.predict(blind_test, sensitive_features=X_test.sex, random_state=seed)
        yield f"{rule}, Fairlearn", scores(y_test, predicted, X_test.sex)
    for rule, unseen in [*((rule, False) for rule in RULES), ("equalized-odds", True)]:
        model = rarebird.Classifier(
            sensitive="sex", fair=rule, fair_blind=unseen, seed=seed, effort=effort
        )
        predicted = model.fit(X, y).predict(blind_test if unseen else X_test)
        yield f"{rule}, rarebird" + ", blind" * unseen, scores(y_test, predicted, X_test.sex)


def audit(X, y):
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.3, stratify=y, random_state=0)
    p = LGBMClassifier(verbose=-1).fit(X, y).predict_proba(X_test)[:, 1]
    groups, predicted = X_test[["sex", "race"]], (p > y.mean()).astype(int)
    given = {"y_true": y_test, "y_pred": predicted, "sensitive_features": groups}
    table, times = groups.assign(y=y_test, predicted=predicted, p=p), []
    for _ in range(5):
        start = time.perf_counter()
        own = rarebird.audit(
            table, target="y", predicted="predicted", score="p", sensitive="sex,race"
        )
        times.append(time.perf_counter() - start)
    own = own.to_frame().query("sensitive == 'sex × race'")
    gap = np.abs(
        own[list(RATES)].to_numpy() - fair.MetricFrame(metrics=RATES, **given).by_group
    ).max(axis=None)
    three = {name: RATES[name] for name in ("accuracy", "recall", "selection_rate")}
    start = time.perf_counter()
    fair.MetricFrame(metrics=three, **given, n_boot=200, ci_quantiles=[0.025, 0.975])
    theirs, ours = time.perf_counter() - start, np.median(times)
    print(f"Audit: {ours:.3f} s against {theirs:.1f} s. Estimates differ by {gap:.0e}.", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", nargs="*", type=int, default=range(5))
    parser.add_argument("--effort", default="standard")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    frame = pd.read_csv(data_folder() / "fairness" / "adult.csv.gz")
    labels = (frame.pop("income") == ">50K").astype(int)
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
    audit(frame, labels)
    lines = [
        {"rule": name} | own
        for seed in args.seeds
        for name, own in rules(frame, labels, seed, args.effort)
    ]
    if lines:
        print(pd.DataFrame(lines).groupby("rule").mean().round(4).to_string())
