"""Write the small models that later releases must open, on invented rows.

    python tests/store/save_models.py tests/store/saved/FOLDER MODEL...

Add a model here when a form or the format is added, and run it into a new folder. Never replace an
existing one. Set RAREBIRD_WEIGHTS to saved/encoders, where a tiny BERT of random weights has the
default encoder's name, beside a tiny vision transformer.
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy import sparse

import rarebird
from rarebird.data.frames import with_photos
from rarebird.encoders import PhotoEncoder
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
    stack = "anova:k=4 + stacking:members=svm+naive-bayes+(vote-majority:members=knn+logistic)"
    weka = f"clean + lexicon:file={folder}/lexicon.csv + weka-bow + vote-avg:members="
    weka += "weka-nb+weka-smo+weka-ibk"
    (folder / "lexicon.csv").write_text("fine,1\nmal,-2\n")
    by_group = {"target": "grade=high", "sensitive": "ward,age:50", "learner": "logistic"}
    recurrent = "trends + group-zscore:by=ward + lstm:units=3"
    models = {
        "blend": {"target": "grade", "drop": "note", "effort": "quick"},
        "condition": {"target": "size>6", "drop": "note", "learner": "lightgbm:rounds=5"},
        "text": {"target": "grade"},
        "sparse": {"learner": "logistic"},
        "stack": {"target": "grade", "drop": "note", "recipe": stack},
        "labels": {"target": ["grade=high", "ward=east"], "use": "size", "learner": "logistic"},
        "weka": {"target": "grade", "use": "note", "recipe": weka},
        "encoder": {"target": "grade", "use": "note", "encode": "sentences", "learner": "logistic"},
        "tuned": {"target": "grade", "use": "note", "learner": "fine-tune:rate=0.01"},
        "textless": {"target": "size>6", "drop": "grade", "recipe": "useful-columns + lexicon"},
        "fair": {"use": "size", "fair": "equalized-odds"} | by_group,
        "blind": {"use": "size,seen", "fair": "demographic-parity", "fair_blind": True} | by_group,
        "long": {"target": "outcome", "id": "who", "time": "term", "recipe": recurrent},
        "photos": {
            "encode": "seg-region + photos:model=test_vit.random,side=32,components=4",
            "learner": "logistic",
        },
        "cnn": {"learner": "cnn:model=test_vit.random,side=32,frozen=0.9,epochs=2"},
        "threshold": {"target": "grade", "use": "size", "learner": "logistic"},
        "proco": {"target": "grade", "use": "size", "pretrain": "proco:epochs=3"},
        "related": {"target": "grade", "learner": "logistic"},
        "bands": {"pretrain": "hcle:model=resnet8,epochs=2"},
    }
    for name in sys.argv[2:]:
        model, rows = rarebird.Classifier(**models[name]), folder / "rows.csv"
        if name == "textless":  # With so many rows, the screen drops a text that says nothing.
            many = table.sample(1200, replace=True, random_state=0).assign(age=np.arange(1200) / 13)
            many["note"] = [f"Case {i} was seen by us today" for i in range(1200)]
            model.fit(many)
        elif name in ("fair", "blind"):
            many = table.sample(1200, replace=True, random_state=0)
            model.fit(many.assign(size=rng.normal(5, 2, 1200) + 3 * (many.grade == "high")))
        elif name == "related":  # Its training rows are saved, so that it must know their copies.
            words = rng.choice([f"w{a}{b}" for a in "abcdefghij" for b in "klmnopqrst"], (n, 12))
            rows = folder / "related-rows.csv"
            many = table.assign(
                note=[" ".join(row) for row in words], dose=rng.normal(size=n).round(3)
            )
            many.to_csv(rows, index=False)
            model.set_params(keep="age,dose,ward,seen,size").fit(rows)
        elif name in ("photos", "cnn"):
            sys.path.append(str(Path(__file__).parents[1]))
            from conftest import draw_photos

            with TemporaryDirectory() as scratch:
                model.fit(draw_photos(scratch))
            rows = draw_photos(folder / "photos", 3, seed=1)
        elif name == "bands":
            with TemporaryDirectory() as scratch:
                for i in range(30):
                    (own := Path(scratch, "ab"[i % 3 == 0])).mkdir(exist_ok=True)
                    np.save(own / f"{i}.npy", rng.normal(i % 3 == 0, 1, (8, 8, 4)).astype("f2"))
                model.fit(scratch)
                rarebird.pretrain(
                    scratch, method="supcon:model=resnet8", epochs=2, output=folder / "encoder"
                )
                rows = shutil.copytree(own.with_name("b"), folder / "bands")
            for path in [*folder.glob("encoder/report.*"), *sorted(rows.iterdir())[3:]]:
                path.unlink()
            features = PhotoEncoder(model=folder / "encoder").start().embed
            np.save(folder / "features.npy", features(with_photos(sorted(rows.iterdir())).text)[0])
        elif name == "long":
            who, rows = np.arange(1200) // 3, folder / "long-rows.csv"
            terms = {
                "who": who,
                "term": np.arange(1200) % 3 + 1,
                "ward": table.ward[who % n].values,
            }
            terms |= {
                "mark": rng.normal(who % 2, 1).round(1),
                "outcome": np.where(who % 2, "y", "n"),
            }
            model.fit(pd.DataFrame(terms).drop(index=4))
            pd.DataFrame(terms).drop(index=4)[:12].to_csv(rows, index=False)
        elif name == "sparse":
            rows = np.eye(300)[:12]
            model.fit(sparse.random(n, 300, 0.1, rng=rng), grade.astype(str))
        elif name == "threshold":
            model = model.fit(table).with_threshold(0.4)
        else:
            model.fit(table)
        model.save(folder / f"{name}.rarebird")
        rarebird.predict(model, rows, output=folder / f"{name}.csv")
