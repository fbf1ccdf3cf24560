"""Whether the reported figures hold on the untouched 30%, and are chance on shuffled labels."""

import argparse
import warnings

import numpy as np
import pandas as pd
from common import scores, split, table_files

from rarebird import Classifier, evaluate


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument("--optimize", default="balanced-accuracy")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    real, shuffled = [], []
    for path in table_files():
        for seed in args.seeds:
            X, X_test, y, y_test = split(path, seed)
            model = Classifier(seed=seed, optimize=args.optimize).fit(X, y)
            promised = model.report().metrics
            tested = evaluate(model, X_test.assign(y=y_test)).report.metrics
            result = model.predict(X_test), model.predict_proba(X_test), model.classes_
            for name, value in scores(y, y_test, *result).items():
                a, b = promised[name], tested[name]
                # The test rows are a sample too, so the two intervals' widths add.
                near = (
                    (a.high - a.value, b.value - b.low)
                    if value > a.value
                    else (a.value - a.low, b.high - b.value)
                )
                agree = abs(value - a.value) <= np.hypot(*near)
                real.append({"metric": name, "reported": a.value, "test": value, "agree": agree})
            noise = model.fit(X, np.random.default_rng(seed).permutation(y)).report().metrics
            for name, chance in (("balanced_accuracy", 1 / len(model.classes_)), ("roc_auc", 0.5)):
                e = noise[name]
                shuffled.append(
                    {
                        "metric": name,
                        "reported": e.value,
                        "chance": chance,
                        "wholly above": e.low > chance,
                    }
                )
    for title, rows in (("Real labels", real), ("Shuffled labels", shuffled)):
        print(title, pd.DataFrame(rows).groupby("metric").mean().round(4).to_string(), sep="\n")


if __name__ == "__main__":
    main()
