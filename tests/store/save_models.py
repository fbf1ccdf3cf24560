"""Write the small models that later releases must open, on invented rows.

    python tests/store/save_models.py tests/store/saved/v2

Run it into a new folder when a form or the format is added. Never replace an existing one.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import rarebird
from rarebird.study import shortlist

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True)
    rng, n = np.random.default_rng(0), 90
    size = rng.normal(5, 2, n).round(2)
    grade = np.digitize(size + rng.normal(size=n), [5, 7])
    table = pd.DataFrame(
        {
            "size": [f"{value}".replace(".", ",") for value in size],
            "age": np.where(np.arange(n) % 7 == 3, None, rng.integers(20, 90, n)),
            "ward": rng.choice(["north", "süd", "east"], n),
            "seen": (
                pd.Timestamp("2021") + pd.to_timedelta(rng.integers(900, size=n), "D")
            ).strftime("%d/%m/%Y"),
            "note": [
                f"Case {i} looked {('fine', 'odd', 'très mal!')[k]} today"
                for i, k in enumerate(grade)
            ],
            "grade": np.array(["low", "mid", "high"])[grade],
        }
    )
    table[:12].to_csv(folder / "rows.csv", index=False)
    members = (
        "oblique-forest:trees=3 lightgbm:rounds=5 mlp:units=3 "
        "fourier-kernel:frequencies=6 discriminant"
    )
    shortlist.EFFORTS["quick"] = tuple(shortlist._Member(name, n) for name in members.split())
    models = {
        "blend": rarebird.Classifier(target="grade", drop="note", effort="quick").fit(table),
        "condition": rarebird.Classifier(
            target="size>6", drop="note", learner="lightgbm:rounds=5"
        ).fit(table),
        "text": rarebird.Classifier(target="grade").fit(table),
        "sparse": rarebird.Classifier(learner="logistic").fit(
            sparse.random(n, 300, 0.1, rng=rng), grade.astype(str)
        ),
    }
    for name, model in models.items():
        model.save(folder / f"{name}.rarebird")
        rows = np.eye(300)[:12] if name == "sparse" else folder / "rows.csv"
        rarebird.predict(model, rows, output=folder / f"{name}.csv")
