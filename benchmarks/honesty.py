"""Whether the reported figures hold on new rows, also where the file's rows are related.

figures   the reported figures beside those of the untouched 30%, and on shuffled labels
tables    related rows planted in invented and real tables
texts     templates planted in real texts
photos    altered copies planted in real photos
alarms    what the checks do to the data as it is
speed     the share of `fit` that the checks take
"""

import argparse
import tempfile
import time
import warnings
import zipfile
from collections import Counter
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import planted
from common import data_folder, scores, split, table_files
from sklearn.model_selection import train_test_split

from rarebird import Classifier, RarebirdError, evaluate, fit

RELATED = "repeating-id", "repeated-subjects", "near-copies", "synthetic-rows", "runs-in-time"
NEW_LEAKS = "leak-blanks", "leak-order", "leak-follow-up", "one-column"
PHOTOS = "psoriasis", "trashnet", "ham10000-mel-nv", "rice-leaf", "cifar10-lt"
#: The functions whose time counts as the checks'.
CHECKS = {
    "workflows._setup": ["_related_rows", "check_leaks"],
    "workflows._fitting": ["training_indexes", "dominant_column"],
    "data.prepare": ["check_columns", "check_repeats"],
}


def figures(args):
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


def auc(report):
    return report.metrics["roc_auc"].value


def trial(args, seed, random_labels, real_labels, untouched):
    """The ROC AUC as reported for two files with related rows, and on untouched subjects."""
    options = {"target": "y" if isinstance(real_labels, pd.DataFrame) else None, "seed": seed}
    options |= {"effort": args.effort, "learner": args.learner}
    try:
        model = Classifier(**options).fit(real_labels)
        return {
            "random labels": auc(Classifier(**options).fit(random_labels).report()),
            "with --groups none": auc(
                Classifier(**options | {"effort": "quick"}, groups="none")
                .fit(random_labels)
                .report()
            ),
            "real labels": auc(model.report()),
            "untouched": auc(evaluate(model, untouched, groups="none").report),
            "refused": 0,
        }
    except RarebirdError as error:
        if "original file" not in str(error):
            raise
        return {"refused": 1}


def planted_in(args, plant, frame, seed):
    rng = np.random.default_rng(seed)
    train, test = train_test_split(frame, test_size=0.3, stratify=frame.y, random_state=seed)
    random_labels = plant(train.assign(y=rng.permutation(train.y.to_numpy())), rng)
    real_labels = plant(train, np.random.default_rng(seed))
    untouched = (
        test if plant in planted.ADD_FALSE_ROWS else plant(test, np.random.default_rng(seed))
    )
    return trial(args, seed, random_labels, real_labels, untouched)


def show(rows, *groupings):
    frame = pd.DataFrame(rows)
    for names in groupings:
        print(
            frame.groupby(names, sort=False).mean(numeric_only=True).round(3).to_string(),
            flush=True,
        )


def real_table(path, target, rows=1_500):
    """Complete, distinct rows of the number columns that are not themselves leaks."""
    frame = pd.read_csv(data_folder() / path).rename(columns={target: "y"})
    frame = frame[[*planted.measured(frame.drop(columns="y")), "y"]].dropna()
    frame = frame.drop_duplicates(list(frame.columns[:-1])).astype({"y": str})
    return frame.sample(min(rows, len(frame)), random_state=0)


def tables(args):
    bases = {
        "german_credit": real_table("fairness/german_credit.csv", "class"),
        "vehicle_van": real_table("tables/vehicle_van.csv", "class"),
        "thyroid_sick": real_table("tables/thyroid_sick.csv", "class"),
        "gusto": real_table("clinical/gusto.csv.gz", "DAY30", 3_000)[
            ["AGE", "PULSE", "SYSBP", "HEIGHT", "WEIGHT", "y"]
        ],
    }
    rows = []
    for seed in args.seeds:
        rng = np.random.default_rng(seed)
        invented = {
            f"invented, {n} × {d}": planted.noise(n, d, rng) for n, d in ((300, 6), (4_000, 12))
        }
        for name, frame in (invented | bases).items():
            rows += [
                {"kind": plant.__name__, "table": name} | planted_in(args, plant, frame, seed)
                for plant in planted.TABLES
                if args.only in plant.__name__
            ]
    show(rows, ["kind", "table"], "kind")


def texts(args):
    tweets = pd.read_csv(data_folder() / "text" / "Tweets.csv").drop_duplicates("text")
    tweets = tweets.assign(y=np.where(tweets.airline_sentiment == "positive", "yes", "no"))
    messages = pd.read_csv(data_folder() / "text" / "sms_spam.csv").drop_duplicates("text")
    rows = []
    for name, frame in {"tweets": tweets, "sms": messages.rename(columns={"class": "y"})}.items():
        frame = frame.loc[frame.text.str.split().str.len() >= 10, ["text", "y"]]
        for size, seed in ((size, seed) for size in (400, 2_000) for seed in args.seeds):
            some = frame.sample(size, random_state=seed)
            result = planted_in(args, planted.templated_texts, some, seed)
            rows.append({"kind": "templated texts", "table": f"{name}, {size}"} | result)
    show(rows, "table", "kind")


def photos(args):
    rows = []
    for name, seed in ((name, seed) for name in (*PHOTOS[:3], "brain-mri") for seed in args.seeds):
        rng, archive = np.random.default_rng(seed), data_folder() / "images" / f"{name}.zip"
        names = [n for n in zipfile.ZipFile(archive).namelist() if n.endswith(".jpg")]
        train, test = np.split(rng.permutation(names)[:320], [(70, 140)[seed % 2]])
        real = [Path(n).parent.name for n in train]
        with tempfile.TemporaryDirectory() as place:
            state = rng.integers(2**31)  # The same copies, so that they are embedded once.
            folders = [
                planted.photo_folder(
                    archive, train, labels, Path(place, str(i)), np.random.default_rng(state)
                )
                for i, labels in enumerate([rng.choice(["a", "b", "b"], len(train)), real])
            ]
            labels = [Path(n).parent.name for n in test]
            new = planted.photo_folder(archive, test, labels, Path(place, "new"), rng, copies=False)
            rows.append(
                {"kind": "altered photos", "table": name} | trial(args, seed, *folders, new)
            )
    show(rows, "table", "kind")


def honest_data():
    folder = data_folder()
    yield from ((path, {"target": "class"}) for path in table_files())
    # MGR_ID is taken for a group by its name. Keeping it leaves the values to decide.
    for path in sorted((folder / "large").glob("*.csv.gz")):
        yield path, {"target": "class", "keep": "MGR_ID" if "access" in path.name else None}
    yield folder / "text" / "Tweets.csv", {"target": "airline_sentiment", "use": "text"}
    yield from ((folder / "images" / f"{name}.zip", {}) for name in PHOTOS)


def alarms(args):
    for path, options in honest_data():
        if args.only in str(path):
            runs = [
                Classifier(**options, effort="quick", groups=g).fit(path) for g in (None, "none")
            ]
            found = [
                f"{f.code} {f.column or ''}".strip()
                for f in runs[0].findings_
                if f.code in RELATED + NEW_LEAKS
            ]
            now, ungrouped = (auc(run.report()) for run in runs)
            print(
                f"{path.name}: {now:.3f}, and {ungrouped:.3f} with --groups none. {found}",
                flush=True,
            )
    if args.only in "invented":
        rng, fired = np.random.default_rng(0), Counter()
        for _ in range(200):
            frame = planted.independent(rng)
            model = Classifier(target="y", learner="logistic", folds=2).fit(frame)
            fired.update({f.code for f in model.findings_} & {*RELATED, *NEW_LEAKS[:3]})
        print("In 200 invented tables of independent rows:", dict(fired))


def checks_and_fit(source, **options):
    """The seconds that the checks take, and that `fit` takes with them."""
    spent = []

    def timed(function):
        def call(*arguments, **keywords):
            start = time.perf_counter()
            result = function(*arguments, **keywords)
            spent.append(time.perf_counter() - start)
            return result

        return call

    with ExitStack() as patches:
        for module, name in ((m, n) for m, names in CHECKS.items() for n in names):
            owner = import_module(f"rarebird.{module}")
            patches.enter_context(patch.object(owner, name, timed(getattr(owner, name))))
        start = time.perf_counter()
        fit(source, **options)
        return sum(spent), time.perf_counter() - start


def speed(args):
    rng, rows = np.random.default_rng(0), []
    checks_and_fit(planted.noise(300, 6, rng), target="y")  # for the imports
    sources = [
        (f"{path.parent.name}/{path.name}", path, options)
        for path, options in honest_data()
        if "cifar" not in path.name
    ]
    for n in (10_000, 100_000, 1_000_000):
        sources.append((f"invented, {n:,} × 30", planted.noise(n, 30, rng), {"target": "y"}))
        copies = planted.near_copies(planted.noise(n * 2 // 7, 30, rng), rng)
        sources.append((f"invented with copies, {n:,} × 30", copies, {"target": "y"}))
    for name, source, options in sources:
        if args.only in name:
            checks, whole = checks_and_fit(source, **options)
            rows.append(
                {"data": name, "checks": checks, "fit": whole, "added": checks / (whole - checks)}
            )
    show(rows, "data")


def main():
    parts = {part.__name__: part for part in (figures, tables, texts, photos, alarms, speed)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", choices=parts, help="The default is all of them.")
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument("--optimize", default="balanced-accuracy")
    parser.add_argument("--effort", default="standard")
    parser.add_argument("--learner")
    parser.add_argument("--only", default="", help="Part of the name of a kind or a data set.")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in args.parts or parts:
        parts[name](args)


if __name__ == "__main__":
    main()
