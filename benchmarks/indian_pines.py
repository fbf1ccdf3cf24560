"""The hyperspectral methods beside the untrained network. It needs `pip install tensorly`.

They learn from 2,000 patches of 9 × 9 pixels and 200 bands. A probe on 10 labelled patches of each
class is scored on 2,000 others. Patches overlap, so the figures hold for this scene alone.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score
from tensorly.datasets import load_indian_pines

from rarebird.catalog import make_method
from rarebird.data.frames import with_photos

RUNS = {"untrained": ("sscl", {"epochs": 3, "rate": 1e-12}), "sscl": ("sscl", {})}
RUNS |= {"xdomain": ("xdomain", {})}

scene, rng = load_indian_pines(), np.random.default_rng(0)
cube = np.pad(scene.tensor.astype(np.uint16), [(4, 4), (4, 4), (0, 0)], "reflect")
places = rng.permutation(np.argwhere(scene.ticks[0] > 0))
y = scene.ticks[0][tuple(places.T)]
few = pd.Series(y).groupby(y).cumcount().to_numpy() < 10
parts = np.flatnonzero(few), np.flatnonzero(~few)[:2_000], np.flatnonzero(~few)[-2_000:]

with tempfile.TemporaryDirectory() as folder:

    def saved(rows):
        for n, (top, left) in zip(rows, places[rows], strict=True):
            np.save(Path(folder, f"{n}.npy"), cube[top : top + 9, left : left + 9])
        return with_photos([Path(folder, f"{n}.npy") for n in rows])

    X, pool, new = map(saved, parts)
    for title, (name, settings) in RUNS.items():
        method = make_method(
            name, **{"model": "resnet8", "epochs": 20, "random_state": 0} | settings
        )
        probe = make_method("logistic").fit(method.fit_transform(X, unlabelled=pool), y[parts[0]])
        score = balanced_accuracy_score(y[parts[2]], probe.predict(method.transform(new)))
        print(f"{title:10} {score:.3f}", flush=True)
