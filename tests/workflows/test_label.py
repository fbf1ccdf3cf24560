import pandas as pd
import pytest

import rarebird
from rarebird import RarebirdError


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("Bachelor of Arts in Biology", "STEM"),
        ("B.Sc. Political Science", "non-STEM"),
        ("TEKNIK  SIPIL", "STEM"),
        ("Sastra Inggris", "non-STEM"),
        ("Earth Sciences", "STEM"),
        ("Nursing", "non-STEM"),
        ("Engineering Management", None),
        ("Pendidikan Matematika", None),
        ("Bachelor of Science", None),
    ],
)
def test_packaged_keywords(name, label):
    table = rarebird.label(pd.DataFrame({"degree": [name]}), column="degree")
    assert table.label.dropna().tolist() == [label] * bool(label)
    assert len(table.attrs["review"]) == (label is None)


def test_review_comes_back_and_is_never_overwritten(write, tmp_path, command):
    data = write("id,degree\n007,Physics\n008,=Basketry\n009,=basketry\n010,\n011,Juggling\n")
    line = "label", data, "--column", "degree", "-o", tmp_path / "out.csv", "--force"
    assert command(*line)[0] == 0
    review = tmp_path / "out-review.csv"
    table = pd.read_csv(review)
    assert table.rows.tolist() == [2, 1]
    table.assign(label=["non stem", None]).to_csv(review, index=False)
    edited = review.read_text()
    assert (
        command(*line, "--overrides", review)[0]
        == command(*line[:-3], "-o", tmp_path / "o.csv")[0]
        == 0
    )
    out = pd.read_csv(tmp_path / "out.csv", dtype=str).fillna("")
    assert out.label.tolist() == ["STEM", "non-STEM", "non-STEM", "", ""]
    assert (out.id[0], review.read_text()) == ("007", edited)
    assert pd.read_csv(tmp_path / "out-review-2.csv").name.tolist() == ["Juggling"]


def test_own_keywords_and_a_bad_override(write):
    table, own = (
        pd.DataFrame({"d": ["Génie civil", "Droit"]}),
        write("keyword,label\ngen*,S\ndroit,L\n"),
    )
    assert rarebird.label(table, column="d", keywords=own).label.tolist() == ["S", "L"]
    with pytest.raises(RarebirdError, match="Did you mean 'STEM'"):
        rarebird.label(table, column="d", overrides=write("name,label\nDroit,stm\n"))
