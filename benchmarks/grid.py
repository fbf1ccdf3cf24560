"""A grid of 8 samplers and 4 learners: `compare` beside imbalanced-learn's pipelines."""

import argparse
import time
import warnings
from itertools import product

import pandas as pd
from common import data_folder
from imblearn import over_sampling as over
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import rarebird
from rarebird.catalog import Step

SAMPLERS = {
    "ros": over.RandomOverSampler(),
    "rus": RandomUnderSampler(),
    "smote": over.SMOTE(),
    "smote:k=3": over.SMOTE(k_neighbors=3),
    "smote:k=7": over.SMOTE(k_neighbors=7),
    "borderline-smote": over.BorderlineSMOTE(),
    "borderline-smote:variant=2": over.BorderlineSMOTE(kind="borderline-2"),
    "adasyn": over.ADASYN(),
}
LEARNERS = {
    "logistic": LogisticRegression(),
    "knn": KNeighborsClassifier(),
    "decision-tree": DecisionTreeClassifier(),
    "naive-bayes": GaussianNB(),
    "random-forest": RandomForestClassifier(criterion="entropy"),
}
SCORES = ["accuracy", "balanced_accuracy", "f1_macro", "matthews_corrcoef", "roc_auc"]
SCORES += ["average_precision", "neg_brier_score"]


def pipelines(X, y, learners, jobs, own_steps):
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    encoder = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    for sampler, learner in product(SAMPLERS, learners):
        steps = encoder, SAMPLERS[sampler], LEARNERS[learner]
        if own_steps:
            steps = (Step.parse(name).make() for name in ("columns", sampler, learner))
        cross_validate(make_pipeline(*steps), X, y, cv=folds, scoring=SCORES, n_jobs=jobs)


def timed(work, *arguments, **keywords):
    start = time.perf_counter()
    work(*arguments, **keywords)
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", default=["oil_spill", "thyroid_sick", "mammography"])
    parser.add_argument("--learners", nargs=4, default=list(LEARNERS)[:4], choices=LEARNERS)
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    lines, grid = {}, {"sampler": list(SAMPLERS), "learner": args.learners, "jobs": args.jobs}
    # The first round only warms the imports and the peer's worker processes.
    for name in [args.tables[0], *args.tables]:
        X = pd.read_csv(data_folder() / "tables" / f"{name}.csv").dropna(axis=1, how="all")
        y = (X["class"] == X.pop("class").value_counts().idxmin()).astype(int)
        lines[name] = {
            "compare": timed(rarebird.compare, X.assign(y=y), target="y", **grid),
            "their steps": timed(pipelines, X, y, args.learners, args.jobs, own_steps=False),
            "our steps": timed(pipelines, X, y, args.learners, args.jobs, own_steps=True),
        }
    table = pd.DataFrame(lines).T
    print(table.assign(ratio=table["their steps"] / table["compare"]).round(2).to_string())


if __name__ == "__main__":
    main()
