"""Skipped unless RAREBIRD_DATA names the folder that docs/benchmarks.md describes."""

import pandas as pd
import pytest

import rarebird


@pytest.mark.parametrize(
    ("name", "shape", "target"),
    [
        ("formats/labor.arff", (57, 17), "class"),
        ("formats/breast-cancer.arff", (286, 10), "Class"),
        ("formats/airline.arff", (144, 2), None),
        ("formats/ReutersCorn-test.arff", (604, 2), "class-att"),
        ("formats/eucalyptus.arff", (736, 20), "Utility"),
        ("formats/medical.arff", (978, 1494), None),
        ("formats/haberman.dat", (306, 4), "class"),
        ("formats/abalone9-18.dat", (731, 9), "Class"),
        ("formats/glass.dat", (214, 10), "typeGlass"),
        ("formats/wisconsin.dat", (699, 10), "class"),
        ("students/dropout.csv", (4424, 37), None),
        ("students/student-mat.csv", (395, 33), None),
        ("students/indonesia_rapor.csv", (194, 68), None),
        ("students/colombia_saber11.csv.gz", (12411, 13), None),
        ("students/majors/cip2020_dhs_stem.csv", (2192, 3), None),
    ],
)
def test_published_files(real_data, name, shape, target):
    frame = rarebird.read(real_data / name)
    assert (frame.shape, frame.attrs["target"]) == (shape, target)


def test_mulan_labels(real_data):
    assert len(rarebird.read(real_data / "multilabel/yeast.arff").attrs["target"]) == 14


def test_known_leaks_go(real_data):
    tweets = rarebird.read(real_data / "text/Tweets.csv", target="airline_sentiment")
    assert "text" in tweets.attrs["features"]
    assert not [c for c in tweets.attrs["features"] if "reason" in c or "sentiment" in c]
    students = rarebird.read(real_data / "students/midfield_stem.csv.gz", target="class")
    assert set(students) - set(students.attrs["features"]) == {"class", "cip6", "degree"}


def test_honest_columns_stay(real_data):
    for path in (real_data / "tables").glob("*.csv"):
        plain = pd.read_csv(path).drop(columns="class")
        varied = plain.columns[(plain.nunique(dropna=False) > 1) & (plain.count() > 10)]
        assert set(varied) <= set(rarebird.read(path, target="class").attrs["features"]), path
