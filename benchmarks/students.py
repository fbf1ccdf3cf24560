"""Sequences on midfield_stem, and the STEM keywords against three lists of majors."""

import warnings

import pandas as pd
from common import data_folder
from lightgbm import LGBMClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import rarebird


def sequences(folder):
    X = pd.read_csv(folder / "midfield_stem.csv.gz").drop(columns=["cip6", "degree"])
    y, lines = (X.pop("class") == "STEM").astype(int), []
    logistic = make_pipeline(
        SimpleImputer(add_indicator=True), StandardScaler(), LogisticRegression()
    )
    for seed in range(5):
        parts = train_test_split(
            X, pd.get_dummies(X), y, test_size=0.3, stratify=y, random_state=seed
        )
        train, test, hot, hot_test, labels, truth = parts
        found = {
            name: peer.fit(hot, labels).predict_proba(hot_test)[:, 1] >= labels.mean()
            for name, peer in {"LightGBM": LGBMClassifier(verbose=-1), "logistic": logistic}.items()
        }
        for name, flags in {
            "fit": {},
            "no sequences": {"sequence": "none"},
            "gru": {"learner": "gru"},
            "lstm": {"learner": "lstm"},
        }.items():
            found[name] = rarebird.Classifier(**flags, seed=seed).fit(train, labels).predict(test)
        lines.append({name: balanced_accuracy_score(truth, own) for name, own in found.items()})
    print(pd.DataFrame(lines).agg(["mean", "min", "max"]).round(3).to_string())


def keywords(folder):
    cip, utbk, american, stem = (
        pd.read_csv(folder / "majors" / f"{name}.csv")
        for name in ("cip2020_dhs_stem", "indonesia_utbk2019_majors", "recent-grads", "women-stem")
    )
    degrees = pd.read_csv(folder / "midfield_stem.csv.gz")
    for title, names, truth, lists in [
        ("DHS list", cip.title, cip["class"] == "STEM", "stem"),
        ("FiveThirtyEight", american.Major, american.Major.isin(stem.Major), "stem-health"),
        ("UTBK science track", utbk.major_name, utbk.type == "science", "stem-health"),
        ("midfield_stem's rows", degrees.degree, degrees["class"] == "STEM", "stem"),
    ]:
        labels = rarebird.label(names.to_frame("major"), column="major", keywords=lists).label
        agree = ((labels == "STEM") == truth)[labels.notna()].mean()
        print(f"{title}: {labels.notna().mean():.1%} labelled, {agree:.1%} of those alike")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    keywords(data_folder() / "students")
    sequences(data_folder() / "students")
