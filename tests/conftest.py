import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from PIL import Image

import rarebird
from rarebird.cli import main

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")

# A tiny network of random weights stands in for the default encoder, so nothing is downloaded.
os.environ["RAREBIRD_WEIGHTS"] = str(Path(__file__).parent / "store" / "saved" / "encoders")
os.environ["HF_HUB_OFFLINE"] = "1"
# Nor is a real network used because this machine happens to have downloaded it.
os.environ["HF_HUB_CACHE"] = str(Path(__file__).parent / "no-downloads")
os.environ["RAREBIRD_CACHE"] = "off"


def make_clinic(n=300, seed=0):
    """Invented patients with every kind of column, of whom about one in seven is ill."""
    rng = np.random.default_rng(seed)
    marker, age = rng.normal(5, 2, n).round(2), rng.integers(20, 90, n)
    ward = rng.choice(["north", "south", "Saint-André"], n)
    risk = 1.1 * (marker - 5) + 1.5 * (ward == "south") + rng.logistic(size=n)
    return pd.DataFrame(
        {
            "marker": marker,
            "age": np.where(rng.random(n) < 0.1, np.nan, age),
            "income": rng.integers(900, 90_000, n) + 0.25,
            "ward": ward,
            "seen": (np.datetime64("2021-01-01") + rng.integers(0, 900, n).astype("m8[D]")).astype(
                str
            ),
            "outcome": np.where(risk > 3.5, "ill", "well"),
        }
    )


def make_reviews(n=240, seed=0):
    """Invented reviews, of which one in five is a complaint and has a word that says so."""
    rng = np.random.default_rng(seed)
    filler = "the a flight crew seat was and today on my we bag gate food to trip".split()  # noqa: SIM905
    angry = rng.random(n) < 0.2
    mood = np.where(angry, rng.choice(["awful", "rude"], n), rng.choice(["great", "kind"], n))
    texts = [" ".join(rng.permutation([*rng.choice(filler, 7), word])) for word in mood]
    return pd.DataFrame({"review": texts, "outcome": np.where(angry, "complaint", "praise")})


def make_pupils(n=600, seed=0):
    """Invented pupils. Rising grades lead to STEM, and boys more often than girls."""
    rng = np.random.default_rng(seed)
    boy, slope, school = rng.random(n) < 0.5, rng.normal(size=n), rng.choice(list("AB"), n)
    grades = (
        70 + 3 * rng.normal(size=(n, 1)) + np.outer(slope, [-6, -2, 2, 6]) + rng.normal(size=(n, 4))
    )
    table = pd.DataFrame(grades.round(1), columns=[f"math_s{t}" for t in range(1, 5)])
    return table.assign(
        sex=np.where(boy, "m", "f"),
        school=school,
        club=(boy + rng.normal(0, 0.4, n)).round(2),
        outcome=np.where(1.5 * slope + 1.5 * boy + rng.logistic(size=n) > 1.7, "STEM", "other"),
    )


def draw_photos(folder, n=60, seed=0):
    """Mottled green squares, of which one in three has a red spot in one of its corners."""
    rng = np.random.default_rng(seed)
    for i in range(n):
        image = np.kron(rng.integers(70, size=(8, 8, 3)), np.ones((4, 4, 1))) + np.array(
            [40, 120, 40]
        )
        if i % 3 == 0:
            top, left = rng.choice([2, 20], 2)
            image[top : top + 10, left : left + 10] = 250, 20, 20
        path = Path(folder, "clear" if i % 3 else "spot", f"{seed}-{i}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image.astype(np.uint8)).save(path)
    return Path(folder)


@pytest.fixture(scope="session")
def photos_of():
    return draw_photos


@pytest.fixture
def photos(tmp_path):
    return draw_photos(tmp_path / "photos")


@pytest.fixture(scope="session")
def tiny():
    """--encode for a small transformer of random weights, which saved/encoders holds."""
    return "photos:model=test_vit.random,side=32"


@pytest.fixture(scope="session")
def pupils_of():
    return make_pupils


@pytest.fixture
def pupils():
    return make_pupils()


@pytest.fixture(scope="session")
def reviews_of():
    return make_reviews


@pytest.fixture
def reviews():
    return make_reviews()


@pytest.fixture(scope="session")
def clinic_of():
    return make_clinic


@pytest.fixture
def clinic():
    return make_clinic()


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """One default fit, shared by the tests that only look at it."""
    folder = tmp_path_factory.mktemp("run")
    make_clinic().to_csv(folder / "clinic.csv", index=False)
    result = rarebird.fit(folder / "clinic.csv", target="outcome", output=folder, prevalence=0.01)
    return result, folder


@pytest.fixture
def quick():
    """`rarebird.fit` with one fast learner, for tests of everything around the learners."""

    def fit(data, **options):
        return rarebird.fit(data, **{"target": "outcome", "learner": "logistic"} | options)

    return fit


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def found():
    """The columns named by the findings of one code."""

    def found(result, code):
        findings = result.attrs["findings"] if hasattr(result, "attrs") else result.report.findings
        return [finding.column for finding in findings if finding.code == code]

    return found


@pytest.fixture
def command(monkeypatch, capsys):
    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["rarebird", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return command


@pytest.fixture
def real_data():
    if "RAREBIRD_DATA" not in os.environ:
        pytest.skip("RAREBIRD_DATA is not set")
    return Path(os.environ["RAREBIRD_DATA"])
