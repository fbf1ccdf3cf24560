"""Ways to make a table's rows depend on each other, as they do in users' files.

Each takes independent rows, with the label in `y`, and returns the file that a user might have.
"""

import zipfile

import numpy as np
import pandas as pd
from imblearn import over_sampling
from PIL import Image, ImageEnhance, ImageOps


def noise(rows, columns, rng):
    """Invented measurements, of which the first three carry some signal."""
    frame = pd.DataFrame(rng.normal(size=(rows, columns)).round(2)).add_prefix("x")
    odds = frame.iloc[:, :3].sum(axis=1) * 0.7 - 2.2
    return frame.assign(y=np.where(rng.logistic(size=rows) < odds, "ill", "well"))


def independent(rng):
    """A table of unrelated rows, with a random size, mix of columns and strength of signal."""
    n = int(10 ** rng.uniform(2, 3.8))
    makers = [
        lambda: rng.normal(50, 10, n).round(rng.integers(3)),
        lambda: rng.lognormal(2, 1, n).round(rng.integers(3)),
        lambda: rng.integers(18, 90, n),
        lambda: rng.uniform(0, rng.choice([1, 40, 365, 5_000]), n).round(2),
        lambda: rng.poisson(rng.choice([0.3, 3, 30]), n),
        lambda: rng.integers(2, size=n),
        lambda: rng.zipf(1.5, n).clip(max=300),
    ]
    columns = [makers[rng.integers(len(makers))]() for _ in range(rng.integers(2, 12))]
    frame = pd.DataFrame(np.column_stack(columns)).add_prefix("x")
    scores = ((frame.rank() / n - 0.5) * 3.5) @ (
        rng.normal(size=frame.shape[1]) * rng.uniform(0, 1.5)
    )
    levels = int(rng.choice([3, 30, 300]))
    site = rng.integers(levels, size=n)
    scores += rng.normal(0, 0.5, levels)[site] + rng.logistic(size=n)
    return frame.assign(
        total=frame.x0 + frame.x1,
        site=[f"s{code}" for code in site],
        seen=np.datetime64("2020-01-01") + rng.integers(1_000, size=n).astype("m8[D]"),
        y=np.where(scores > scores.quantile(rng.choice([0.5, 0.8, 0.92])), "ill", "well"),
    )


def measured(frame):
    return [name for name in frame.select_dtypes("number") if frame[name].nunique() > 10]


def decimals(column):
    return next((d for d in range(6) if np.allclose(column, column.round(d), atol=1e-9)), 6)


def as_written(changed, original):
    """Rounded as the original is, so that the number of decimals gives nothing away."""
    return changed.round({n: decimals(original[n]) for n in original.select_dtypes("number")})


def shaken(frame, names, share, rng):
    spread = (frame[names].quantile(0.84) - frame[names].quantile(0.16)) / 2
    noise = rng.normal(size=(len(frame), len(names))) * share * spread.to_numpy()
    return frame.assign(**{name: frame[name] + noise[:, j] for j, name in enumerate(names)})


def shuffled(frame, rng):
    return frame.sample(frac=1, random_state=rng).reset_index(drop=True)


def visits(frame, rng):
    return frame.iloc[np.arange(len(frame)).repeat(rng.integers(1, 7, len(frame)))]


def subjects_with_a_code(frame, rng):
    codes = rng.choice(90_000, len(frame), replace=False) + 10_000
    rows = visits(
        frame.assign(proband=codes if rng.random() < 0.5 else [f"K{c}" for c in codes]), rng
    )
    return shuffled(as_written(shaken(rows, measured(frame), 0.35, rng), frame), rng)


def subjects_without_a_code(frame, rng):
    """Three measurements are fixed, and the others change much from visit to visit."""
    changing = list(rng.permutation(measured(frame))[3:])
    return shuffled(as_written(shaken(visits(frame, rng), changing, 1.0, rng), frame), rng)


def near_copies(frame, rng):
    return shuffled(as_written(shaken(visits(frame, rng), measured(frame), 0.05, rng), frame), rng)


def rare_rows_copied(frame, rng):
    copies = pd.concat([frame[frame.y == frame.y.value_counts().idxmin()]] * 4)
    copies = shaken(copies, measured(frame), rng.choice([0, 0.02, 0.05]), rng)
    return shuffled(as_written(pd.concat([frame, copies]), frame), rng)


def oversampled(frame, rng):
    samplers = over_sampling.SMOTE, over_sampling.BorderlineSMOTE, over_sampling.ADASYN
    sampler = samplers[rng.integers(3)](random_state=int(rng.integers(1_000)))
    X, y = sampler.fit_resample(frame.select_dtypes("number").astype(float), frame.y)
    return shuffled(X.assign(y=y), rng)


def oversampled_and_rounded(frame, rng):
    return as_written(oversampled(frame, rng), frame)


def episodes_in_time(frame, rng):
    """Each row becomes an episode of hourly readings, which drift from one row to the next."""
    frame, names = shuffled(frame, rng)[:400], measured(frame)
    rows = frame.iloc[np.arange(len(frame)).repeat(rng.integers(5, 25, len(frame)))]
    rows = rows.reset_index(drop=True)
    rows[names] = rows[names].rolling(7, center=True, min_periods=1).mean()
    rows = as_written(shaken(rows, names, 0.3, rng), frame)
    return shuffled(
        rows.assign(taken=pd.date_range("2024-01-01", periods=len(rows), freq="h")), rng
    )


TABLES = [
    subjects_with_a_code,
    subjects_without_a_code,
    near_copies,
    rare_rows_copied,
    oversampled,
    oversampled_and_rounded,
    episodes_in_time,
]
#: These add rows that are not real, so new rows are compared as they are.
ADD_FALSE_ROWS = rare_rows_copied, oversampled, oversampled_and_rounded


def templated_texts(frame, rng):
    """Each text becomes a template, in which every fifth word is a blank to fill in."""
    vocabulary, rows = " ".join(frame.text).split(), visits(frame, rng)

    def filled_in(text):
        words = enumerate(text.split())
        return " ".join(
            vocabulary[rng.integers(len(vocabulary))] if at % 5 == 2 else word for at, word in words
        )

    return shuffled(rows.assign(text=rows.text.map(filled_in)), rng)


def altered(photo, rng):
    """A photo, and three of five ways to alter it."""
    side, (left, top) = rng.uniform(0.7, 0.9), rng.uniform(0, 0.1, 2)
    box = np.array([left, top, left + side, top + side]) * (photo.size * 2)
    colour = ImageEnhance.Color(ImageEnhance.Brightness(photo).enhance(rng.uniform(0.7, 1.3)))
    views = [
        photo.rotate(rng.choice([-1, 1]) * rng.uniform(10, 30)),
        photo.rotate(rng.choice([90, 180, 270]), expand=True),
        photo.crop(tuple(box)),
        ImageOps.mirror(photo),
        colour.enhance(rng.choice([0.3, 1.6])),
    ]
    return [photo, *(views[i] for i in rng.permutation(5)[:3])]


def photo_folder(archive, names, labels, folder, rng, copies=True):
    with zipfile.ZipFile(archive) as photos:
        for name, label in zip(names, labels, strict=True):
            (folder / label).mkdir(parents=True, exist_ok=True)
            photo = Image.open(photos.open(name)).convert("RGB")
            for view in altered(photo, rng) if copies else [photo]:
                view.save(folder / label / f"{rng.integers(10**12)}.jpg")
    return folder
