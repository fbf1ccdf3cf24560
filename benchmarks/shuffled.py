"""Every sampler and selector on shuffled labels, where any score above chance is a leak."""

import warnings

import numpy as np
import pandas as pd
from common import data_folder
from imblearn.over_sampling import SMOTE
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale

import rarebird
from rarebird.catalog import list_methods

SHUFFLES = 20

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    frame = pd.read_csv(data_folder() / "tables" / "nasa_cm1.csv").dropna()
    X = frame.drop(columns="class").iloc[:, :8]
    # At their usual `least`, these two rightly refuse most noise.
    lenient = {"nras": "nras:least=1", "mdo": "mdo:least=1"}
    steps = [
        lenient.get(name, name)
        for name in list_methods("sampler")
        if name not in ("thin", "reweighing")
    ]
    steps += [f"{name}:k=6" for name in list_methods("select")]
    tables, leaky = [], []
    for seed in range(SHUFFLES):
        y = np.random.default_rng(seed).permutation(frame["class"])
        result = rarebird.compare(
            X.assign(y=y),
            target="y",
            recipe=[f"{step} + knn" for step in steps],
            decisions=["plain", "tuned"],
            seed=seed,
        )
        tables.append(result.to_frame())
        resampled = SMOTE(random_state=seed).fit_resample(scale(X), y)
        leaky.append(cross_val_score(KNeighborsClassifier(), *resampled).mean())
    means = pd.concat(tables).groupby(["recipe", "decisions"]).balanced_accuracy.mean()
    print(means.unstack().round(3).to_string())
    print(f"From {means.min():.3f} to {means.max():.3f}. SMOTE first: {np.mean(leaky):.3f}.")
    claims = sum((table.verdict == "better").any() for table in tables)
    print(f"Something was said to beat the baseline in {claims} of {SHUFFLES} shuffles.")
