"""Invented data of every kind. Each maker takes a folder and a scale of 1 or 10."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
from PIL import Image
from scipy.io.arff import loadarff


@dataclass
class Input:
    path: str
    size: str
    flags: dict = field(default_factory=lambda: {"target": "outcome"})


def numbers(rows, columns, shares=(0.95, 0.05)):
    """Eight hidden causes, which the classes shift and which every column mixes with noise."""
    rng = np.random.default_rng(0)
    y = rng.permutation(np.searchsorted(np.cumsum(shares), (np.arange(rows) + 0.5) / rows))
    causes = rng.normal(size=(len(shares), 8))[y] * 0.7 + rng.normal(size=(rows, 8))
    X = np.tanh(causes @ rng.normal(size=(8, columns)) / 3) + rng.normal(0, 0.5, (rows, columns))
    frame = pd.DataFrame(X.round(3), columns=[f"x{n}" for n in range(columns)])
    return frame.assign(outcome=np.char.add("class ", y.astype(str)))


def records(rows):
    rng, frame = np.random.default_rng(1), numbers(rows, 16)
    frame["x0"] = frame["x0"].mask(rng.random(rows) < 0.1)
    return frame.assign(
        sex=rng.choice(["f", "m"], rows),
        region=rng.choice(["north", "south", "east", "west"], rows),
        degree=rng.choice(["Physics", "History", "Civil Engineering", "Law"], rows),
        seen=(np.datetime64("2020-01-01") + rng.integers(900, size=rows)).astype(str),
    )


def _saved(folder, frame, size, **flags):
    frame.to_csv(folder / "data.csv", index=False)
    return Input(str(folder / "data.csv"), size, {"target": "outcome"} | flags)


def mixed(folder, scale):
    return _saved(folder, records(1_000 * scale), f"{scale},000 × 20")


def tall(folder, scale):
    return _saved(folder, records(30_000 * scale), f"{30 * scale},000 × 20")


def plain(folder, scale):
    return _saved(folder, numbers(2_000 * scale, 20, (0.85, 0.1, 0.05)), f"{2 * scale},000 × 20")


def wide(folder, scale):
    return _saved(folder, numbers(300, 1_000 * scale, (0.85, 0.15)), f"300 × {scale},000")


def classes(folder, scale):
    shares = 1 / np.arange(3, 3 + 10 * scale)
    frame = numbers(5_000, 20, shares / shares.sum())
    return _saved(folder, frame, f"5,000 × 20, {10 * scale} classes")


def categories(folder, scale):
    frame = numbers(3_000 * scale, 10)
    for name in frame.columns[:8]:
        frame[name] = "c" + (frame[name].rank(pct=True) * 200 * scale).astype(int).astype(str)
    return _saved(folder, frame, f"{3 * scale},000 × 10, {200 * scale:,} levels")


def labels(folder, scale):
    frame, names = numbers(1_000, 20 + 2 * scale), [f"label {n}" for n in range(2 * scale)]
    present = (frame.iloc[:, 20:-1] > 1).astype(int).set_axis(names, axis=1)
    return _saved(folder, frame.iloc[:, :20].join(present), f"{2 * scale} labels", target=names)


def sequences(folder, scale):
    """A long file, with a row for each student and term."""
    frame = numbers(1_000 * scale, 24, (0.8, 0.2))
    grades = frame.iloc[:, :24].to_numpy().reshape(-1, 3)
    student, term = np.divmod(np.arange(len(grades)), 8)
    long = pd.DataFrame(grades, columns=["maths", "art", "sport"]).assign(
        student=student, term=term + 1, outcome=frame.outcome.to_numpy()[student]
    )
    return _saved(folder, long, f"{scale},000 × 8 terms", id="student", time="term")


def terms(folder, scale):
    """A wide file of the same kind."""
    frame = numbers(1_000 * scale, 16, (0.8, 0.2))
    frame.columns = [*(f"{s}_s{t}" for s in ("maths", "art") for t in range(1, 9)), "outcome"]
    frame["school"] = np.random.default_rng(0).choice(list("ABCDEFGH"), len(frame))
    return _saved(folder, frame, f"{scale},000 × 8 terms")


def _texts(folder, rows, length):
    """English words at Zipf's frequencies, of which one in eight depends on the class."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    rng = np.random.default_rng(0)
    rarer = [word for word in SentimentIntensityAnalyzer().lexicon if word.isalpha()]
    words = np.array([*sorted(ENGLISH_STOP_WORDS), *rng.permutation(rarer)], object)
    chances, rare = 1 / np.arange(1, len(words) + 1), rng.random(rows) < 0.15
    drawn = rng.choice(len(words), (rows, length), p=chances / chances.sum())
    drawn[:, ::8] = (drawn[:, ::8] + 40 * rare[:, None]) % len(words)
    frame = pd.DataFrame({"note": map(" ".join, words[drawn]), "outcome": rare.astype(int)})
    return _saved(folder, frame, f"{rows:,} × {length:,} words")


def texts(folder, scale):
    return _texts(folder, 400 * scale, 20)


def long_texts(folder, scale):
    return _texts(folder, 150, 400 * scale)


def _photos(folder, n, side):
    """Smooth colours under fine grain. One in four has a red patch."""
    rng = np.random.default_rng([n, side])
    grain = rng.integers(-8, 8, (side, side, 3), dtype=np.int16)
    for at in range(n):
        coarse = rng.integers(40, 200, (8, 8, 3), dtype=np.uint8)
        coarse[2:4, 2:4] = (240, 20, 20) if at % 4 == 0 else coarse[2:4, 2:4]
        image = np.asarray(Image.fromarray(coarse).resize((side, side))) + grain
        path = folder / "photos" / ("clear" if at % 4 else "patch") / f"{at}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image.clip(0, 255).astype(np.uint8)).save(path)
    return Input(str(folder / "photos"), f"{n:,} × {side:,}² pixels", {})


def photos(folder, scale):
    return _photos(folder, 60 * scale, 256)


def large_photos(folder, scale):
    return _photos(folder, 40, round(1_000 * scale**0.5))


def thumbnails(folder, scale):
    """A table of small photos, two to a patient."""
    _photos(folder, 16 * scale, 32)
    paths = sorted(folder.glob("photos/*/*"))
    frame = pd.DataFrame({"photo": paths, "outcome": [path.parent.name for path in paths]})
    frame["patient"] = np.arange(len(frame)) // 2
    return _saved(folder, frame, f"{len(frame)} photos", groups="patient")


def pool(folder, scale):
    return _photos(folder, 20 * scale, 32)


def _arff(frame, path):
    kinds = {
        name: "numeric" if own.dtype.kind == "f" else f"{{{','.join(map(repr, own.unique()))}}}"
        for name, own in frame.items()
    }
    head = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    quoted = frame.map(lambda cell: repr(cell) if isinstance(cell, str) else cell)
    body = quoted.to_csv(index=False, header=False, na_rep="?")
    path.write_text(f"@relation r\n{head}@data\n{body}", encoding="utf-8")


def _spss(frame, path):
    import pyreadstat

    pyreadstat.write_sav(frame, path)


_EUROPEAN = {"sep": ";", "decimal": ",", "encoding": "cp1252"}
#: Each format's file, thousands of rows, writer, and the reader that it is timed beside.
FORMATS = {
    "csv": ("d.csv", 30, partial(pd.DataFrame.to_csv, index=False), pd.read_csv),
    "csv.gz": ("d.csv.gz", 30, partial(pd.DataFrame.to_csv, index=False), pd.read_csv),
    "european-csv": (
        "d.csv",
        30,
        lambda frame, path: frame.replace("west", "côte").to_csv(path, index=False, **_EUROPEAN),
        partial(pd.read_csv, **_EUROPEAN),
    ),
    "parquet": ("d.parquet", 30, pd.DataFrame.to_parquet, pd.read_parquet),
    "jsonl": (
        "d.jsonl",
        10,
        lambda frame, path: frame.to_json(path, orient="records", lines=True),
        partial(pd.read_json, lines=True),
    ),
    "xlsx": (
        "d.xlsx",
        3,
        lambda frame, path: frame.to_excel(path, index=False),
        partial(pd.read_excel, engine="calamine"),
    ),
    "sav": ("d.sav", 10, _spss, pd.read_spss),
    "arff": ("d.arff", 10, _arff, loadarff),
}


def _in_format(name, folder, scale):
    file, thousands, write, _ = FORMATS[name]
    write(records(1_000 * thousands * scale), folder / file)
    return Input(str(folder / file), f"{thousands * scale},000 × 20")


KINDS = {
    maker.__name__.replace("_", "-"): maker
    for maker in (
        *(mixed, tall, wide, classes, categories, labels, sequences),
        *(texts, long_texts, photos, large_photos),
    )
}
MAKERS = KINDS | {maker.__name__: maker for maker in (plain, terms, thumbnails, pool)}
MAKERS |= {name: partial(_in_format, name) for name in FORMATS}
