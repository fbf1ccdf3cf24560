"""What the benchmarks share: the data folder, the split and the scores."""

import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, balanced_accuracy_score, f1_score
from sklearn.model_selection import train_test_split


def data_folder():
    if "RAREBIRD_DATA" not in os.environ:
        sys.exit("Set RAREBIRD_DATA to the data folder that docs/benchmarks.md describes.")
    return Path(os.environ["RAREBIRD_DATA"])


def table_files():
    return sorted((data_folder() / "tables").glob("*.csv"))


def split(path, seed):
    """Training rows, test rows and their labels, from the file as it stands."""
    frame = pd.read_csv(path, dtype={"class": str})
    y = frame.pop("class").to_numpy(dtype=object)
    return train_test_split(frame, y, test_size=0.3, stratify=y, random_state=seed)


def scores(y_train, y, predicted, p, classes):
    """By scikit-learn's definitions, so that rarebird does not mark its own work."""
    truth = y[:, None] == np.asarray(classes)
    rarest = np.argmin([(y_train == label).sum() for label in classes])
    ranked = [rarest] if len(classes) == 2 else np.flatnonzero(truth.any(axis=0))
    return {
        "balanced_accuracy": balanced_accuracy_score(y, predicted),
        "macro_f1": f1_score(y, predicted, average="macro"),
        "average_precision": np.mean(
            [average_precision_score(truth[:, k], p[:, k]) for k in ranked]
        ),
        "brier": ((p - truth) ** 2).sum(axis=1).mean(),
    }


def tweets(seed=0):
    """The training and test parts of the airline tweets, with the text column only."""
    frame = pd.read_csv(data_folder() / "text" / "Tweets.csv")[["text", "airline_sentiment"]]
    return train_test_split(
        frame, test_size=0.3, stratify=frame.airline_sentiment, random_state=seed
    )


def command(*arguments):
    """Its seconds and its peak memory in GB."""
    start, line = time.perf_counter(), [sys.executable, "-m", "rarebird", *map(str, arguments)]
    process = subprocess.Popen(
        [*line, "--force"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, line
    return f"{time.perf_counter() - start:.1f} s, {usage.ru_maxrss / 2**20:.1f} GB"


@cache
def cifar():
    """The training and the test photos of cifar10-lt, each as a frame and its labels."""
    from rarebird.data.images import read_photos
    from rarebird.data.options import ReadOptions
    from rarebird.data.readers import read_table

    table = read_table(data_folder() / "images" / "cifar10-lt.zip", ReadOptions())
    photos = read_photos(table, "file", table.columns["file"], []).to_frame("photo")
    labels = np.array(table.columns["class"].to_pylist())
    return [(photos[own].reset_index(drop=True), labels[own]) for own in (~table.held, table.held)]
