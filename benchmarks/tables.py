"""Quality and speed on the tables, beside the peers.

    python benchmarks/tables.py [--autogluon PYTHON] [--seeds 0 1] [METHOD ...]

AutoGluon needs an environment of its own; name that environment's interpreter to include it.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
from common import scores, split, table_files


def rarebird(X, y, X_test, seed, **options):
    from rarebird import Classifier

    model = Classifier(seed=seed, **options).fit(X, y)
    return model.predict(X_test), model.predict_proba(X_test), model.classes_


def forest(X, y, X_test, seed, *, smote):
    from imblearn.ensemble import BalancedRandomForestClassifier
    from imblearn.over_sampling import SMOTE, RandomOverSampler
    from imblearn.pipeline import make_pipeline
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.impute import SimpleImputer
    from sklearn.preprocessing import OneHotEncoder

    encode = make_column_transformer(
        (SimpleImputer(strategy="median"), make_column_selector(dtype_include="number")),
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_exclude="number")),
        sparse_threshold=0,
    )
    steps = [BalancedRandomForestClassifier(300, random_state=seed)]
    if smote:
        # SMOTE refuses a class of one row, where copying is all that is left.
        k = min(5, np.unique(y, return_counts=True)[1].min() - 1)
        sampler = SMOTE(k_neighbors=k) if k else RandomOverSampler()
        steps = [
            sampler.set_params(random_state=seed),
            RandomForestClassifier(300, random_state=seed),
        ]
    model = make_pipeline(encode, *steps).fit(X, y)
    return model.predict(X_test), model.predict_proba(X_test), model.classes_


def autogluon(X, y, X_test, seed, *, metric):
    from autogluon.tabular import TabularPredictor

    with tempfile.TemporaryDirectory() as folder:
        model = TabularPredictor("class", eval_metric=metric, path=folder, verbosity=0)
        model.fit(X.assign(**{"class": y}), time_limit=120)
        classes = np.unique(y)
        p = model.predict_proba(X_test).reindex(columns=classes, fill_value=0.0)
        return model.predict(X_test).to_numpy(dtype=object), p.to_numpy(), classes


METHODS = {
    "rarebird": rarebird,
    "rarebird-1-core": partial(rarebird, jobs=1),
    "rarebird-f1": partial(rarebird, optimize="f1"),
    "rarebird-quick": partial(rarebird, effort="quick"),
    "rarebird-thorough": partial(rarebird, effort="thorough"),
    "balanced-forest": partial(forest, smote=False),
    "smote-forest": partial(forest, smote=True),
    "autogluon-balanced": partial(autogluon, metric="balanced_accuracy"),
    "autogluon-log-loss": partial(autogluon, metric="log_loss"),
}


def measure(name, seeds):
    smallest = min(table_files(), key=lambda path: path.stat().st_size)
    X, X_test, y, _ = split(smallest, 0)
    METHODS[name](X, y, X_test, 0)  # Imports are not timed, for any method.
    for path in table_files():
        for seed in seeds:
            X, X_test, y, y_test = split(path, seed)
            start = time.perf_counter()
            result = METHODS[name](X, y, X_test, seed)
            seconds = time.perf_counter() - start
            yield {
                "method": name,
                "table": path.stem,
                **scores(y, y_test, *result),
                "seconds": seconds,
            }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", help=", ".join(METHODS))
    parser.add_argument("--autogluon", metavar="PYTHON")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1])
    parser.add_argument("--by-table", action="store_true")
    parser.add_argument("--json", action="store_true", help="print every run instead")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    runs = []
    for name in args.methods or [m for m in METHODS if args.autogluon or "autogluon" not in m]:
        print(name, file=sys.stderr)
        if args.autogluon and "autogluon" in name:
            command = [args.autogluon, __file__, name, "--json", "--seeds", *map(str, args.seeds)]
            runs += json.loads(subprocess.check_output(command).splitlines()[-1])
        else:
            runs += measure(name, args.seeds)
    if args.json:
        print(json.dumps(runs, default=float))
        return
    frame = pd.DataFrame(runs)
    if args.by_table:
        print(frame.groupby(["table", "method"]).mean().round(3).to_string())
    by_method = frame.drop(columns="table").groupby("method", sort=False)
    print(by_method.mean().assign(median=by_method["seconds"].median()).round(4).to_string())


if __name__ == "__main__":
    main()
