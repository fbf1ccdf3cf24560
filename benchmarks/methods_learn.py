"""Whether each --pretrain method's embedding beats the untrained network's, on a small set.

Each learns from the first 400 training photos of each cifar10-lt class that has so many, or all of
a smaller one's. A class-balanced linear probe on them is then scored on the test photos.
"""

import argparse
import time

import numpy as np
import pandas as pd
from common import cifar
from joblib import Parallel, delayed
from sklearn.metrics import balanced_accuracy_score

from rarebird.catalog import list_methods, make_method
from rarebird.neural.device import running_on
from rarebird.parallel import run_all

UNTRAINED = "untrained"


def embed(name, settings, X, y, pool, teacher):
    if name == UNTRAINED:  # A rate of next to nothing leaves only batch norm's statistics learned.
        name, settings = "simclr", settings | {"epochs": 3, "rate": 1e-12}
    method = make_method(name, random_state=0, **settings)
    if name == "disco":
        method.set_params(teacher=teacher)
    # With no patients to go by, each photo is a case of its own.
    more = {"groups": np.arange(len(y)), "unlabelled": pool if name == "mak" else None}
    return method, method.fit_transform(X, y, **more)


def measure(name, settings, device, teacher):
    (X, y), (new, truth) = cifar()
    first = pd.Series(y).groupby(y).cumcount().to_numpy() < 400
    pool, X, y = X[~first].sample(2_000, random_state=0), X[first], y[first]
    start = time.perf_counter()
    with running_on(device):
        method, values = run_all(lambda _: embed(name, settings, X, y, pool, teacher), [0], 1)[0]
        probe = make_method("logistic", balance=1).fit(values, y)
        score = balanced_accuracy_score(truth, probe.predict(method.transform(new)))
    print(
        f"{name:10} {score:.3f} in {time.perf_counter() - start:.0f} s", *method.notes_, flush=True
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[UNTRAINED, *list_methods("pretrain")])
    parser.add_argument("--epochs", type=int, default=40)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--teacher", default="resnet18", help="for disco")
    given = parser.parse_args()
    settings = {"model": "resnet8", "side": 32, "epochs": given.epochs, "batch": 128}
    Parallel(given.jobs)(
        delayed(measure)(name, settings, given.device, given.teacher) for name in given.names
    )
