"""rarebird's WEKA methods beside WEKA itself, on the same matrix of airline tweets."""

import argparse
import io
import re
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import tweets
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from rarebird.catalog import Step

TRIO = ["bayes.NaiveBayes", "functions.SMO", "trees.REPTree"]
STACK = ["meta.Stacking", "-M", "weka.classifiers.trees.RandomForest"]
STACK += [word for member in TRIO for word in ("-B", f"weka.classifiers.{member}")]
MODELS = {
    "weka-nb": ["bayes.NaiveBayes"],
    "weka-smo": ["functions.SMO"],
    "weka-ibk": ["lazy.IBk"],
    "reptree": ["trees.REPTree"],
    "weka-bagging": ["meta.Bagging"],
    "weka-rf": ["trees.RandomForest"],
    "stacking:members=weka-nb+weka-smo+reptree,meta=weka-rf,folds=10": STACK,
}


def write_arff(path, X, y):
    lines = ["@relation r", *(f"@attribute w{j} numeric" for j in range(X.shape[1]))]
    lines += ["@attribute class {0,1,2}", "@data"]
    for row, label in zip(X.sorted_indices(), y, strict=True):
        lines.append("{" + "".join(f"{j} 1," for j in row.indices) + f"{X.shape[1]} {label}}}")
    path.write_text("\n".join(lines))
    return path


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def main(folder):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jars", help="the folder weka/lib of python-weka-wrapper3")
    parser.add_argument("--only", nargs="+", help="beginnings of model names")
    args = parser.parse_args()

    def weka(name, *arguments):
        java = ["java", "--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp", f"{args.jars}/*"]
        line = [*java, f"weka.{name}", *map(str, arguments)]
        return subprocess.run(line, check=True, capture_output=True, text=True).stdout

    train, test = tweets()
    y, y_test = (pd.factorize(part.airline_sentiment, sort=True)[0] for part in (train, test))
    words = make_pipeline(*(Step.parse(name).make() for name in ("clean:lower=true", "weka-bow")))
    X, X_test = words.fit_transform(train.text, y), words.transform(test.text)
    selector = Step.parse("infogain:k=700").make().fit(X, y)
    ranking = weka(
        "attributeSelection.InfoGainAttributeEval", "-i", write_arff(folder / "all.arff", X, y)
    )
    theirs = {
        int(j): float(score) for score, j in re.findall(r"^ *([\d.]+) +\d+ w(\d+)$", ranking, re.M)
    }
    gap = max(abs(theirs[j] - score) for j, score in enumerate(selector.scores_))
    print(f"InfoGain of {len(theirs):,} words: the largest gap is {gap:.1e}.", flush=True)
    X, X_test = selector.transform(X), selector.transform(X_test)
    files = [
        "-t",
        write_arff(folder / "a.arff", X, y),
        "-T",
        write_arff(folder / "b.arff", X_test, y_test),
    ]
    files += ["-classifications", "weka.classifiers.evaluation.output.prediction.CSV"]
    for name, (kind, *options) in MODELS.items():
        if args.only and not name.startswith(tuple(args.only)):
            continue
        lines = []
        # One pruned tree's accuracy varies by a point with its seed.
        for seed in range(1, 6 if name == "reptree" else 2):
            model, more = Step.parse(name).make(seed), ["-S", seed] * (name == "reptree")
            own, own_time = timed(lambda model=model: model.fit(X, y).predict(X_test))
            text, their_time = timed(partial(weka, f"classifiers.{kind}", *files, *options, *more))
            table = pd.read_csv(io.StringIO(text[text.index("inst#") :]))
            theirs = table.predicted.str[-1].astype(int)
            shares = np.mean([own == theirs, own == y_test, theirs == y_test], axis=1)
            lines.append([*shares, own_time, their_time])
        line = "{:12.12} agree {:.4f}, accuracy {:.4f} against {:.4f}, {:.2f} s against {:.0f}"
        print(line.format(name, *np.mean(lines, axis=0)), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        main(Path(scratch))
