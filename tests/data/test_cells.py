"""Numbers, dates and labels as people type them."""

import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rarebird
from rarebird import RarebirdError
from rarebird.data.write import write_csv


def read(values, **options):
    return rarebird.read(pd.DataFrame({"x": values}), **options)


@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=9),
    st.sampled_from([",.", ".,", " ,", "’."]),
)
def test_any_amount_in_any_convention(cents, marks):
    typed = [f"{c / 100:,.2f}".translate(str.maketrans(",.", marks)) for c in cents]
    np.testing.assert_allclose(read(typed).x, np.array(cents) / 100)


@given(
    st.lists(st.dates(pd.Timestamp("1900").date(), pd.Timestamp("2099").date()), max_size=9),
    st.booleans(),
)
def test_one_clear_date_settles_the_column(days, day_first):
    days = pd.to_datetime([*days, pd.Timestamp("2020-01-31").date()])
    assert read(days.strftime("%d/%m/%Y" if day_first else "%m/%d/%Y")).x.tolist() == days.tolist()


def test_day_numbers_in_a_date_column():
    assert read([45323, 20240201], kind="x=date").x.tolist() == [pd.Timestamp("2024-02-01")] * 2


def test_odd_number_forms():
    typed = ["(12.50)", "−3", "4.00-", "+5", "1e3", ".5", "£1,23,456", "7 %", "１２"]
    assert read(typed).x.tolist() == [-12.5, -3, -4, 5, 1000, 0.5, 123456, 7, 12]


@pytest.mark.parametrize(
    ("values", "option", "expected"),
    [
        (["1.234", "12.500", "7"], {"decimal": "comma"}, 1234),
        (["1,234", "12,500", "7"], {"decimal": "comma"}, 1.234),
        (["01/02/2024", "03/04/2024"], {"dates": "day-first"}, pd.Timestamp("2024-02-01")),
    ],
)
def test_ambiguity_stops_until_it_is_settled(values, option, expected):
    with pytest.raises(
        RarebirdError, match=f"'x', '{values[0]}' is ambiguous.*--{next(iter(option))}"
    ):
        read(values)
    assert read(values, **option).x[0] == expected


def test_other_columns_settle_it_and_that_is_said(write, found):
    frame = rarebird.read(write("a;b\n1.234;0,5\n2.500;1,25\n"))
    assert frame.a.tolist() == [1234, 2500]
    assert found(frame, "assumed-format") == ["a"]


def test_strays_do_not_make_categories(found):
    frame = read([*map(str, range(10, 40)), "<5", "n/a", "see note"])
    np.testing.assert_array_equal(frame.x[-3:], [5, np.nan, np.nan])
    assert found(frame, "stray-values") == ["x"]
    assert "2 cells" in frame.attrs["findings"][0].message


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (["2", "3", "4", "5more"] * 9, "category"),
        (["007", "012", "130"] * 9, "category"),
        (["<0", "0<=X<200", ">=200"] * 9, "category"),
        (["10-19", "20-29", "3-5"] * 9, "category"),
        ([f"the {i}th note is rather long" for i in range(30)], "text"),
    ],
)
def test_kinds(values, kind):
    assert read(values).attrs["kinds"] == {"x": kind}


def test_missing_codes_and_stated_kinds():
    np.testing.assert_array_equal(
        read(["1", "999", "999.0", "-9"], missing="999,-9").x, [1, *[np.nan] * 3]
    )
    assert read([1.0, 999.0], missing=999).x.isna().tolist() == [False, True]
    assert read([1.0, 2.0], kind="x=category").x.tolist() == ["1", "2"]
    with pytest.raises(RarebirdError, match="should hold numbers"):
        read(["a", "b"], kind={"x": "number"})


def test_signs_none_and_genotypes_are_values():
    assert read(["+", "-", "none", "NA"]).x.isna().tolist() == [False, False, False, True]
    assert read(["AA", "Aa", "aa"]).x.nunique() == 3


@pytest.mark.parametrize(
    "labels", [("none", "NA"), ("true", "false"), ("01", "1"), ("-1", "+"), ("null", "1.50")]
)
def test_labels_come_back_as_typed(labels, clinic, write, quick, tmp_path):
    path = write(clinic.assign(outcome=np.where(clinic.outcome == "ill", *labels)))
    quick(path, output=tmp_path)
    rarebird.predict(tmp_path / "model.rarebird", path, output=tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv", dtype=str, keep_default_na=False)
    assert set(written.prediction) == set(labels)
    assert set(written) == {"prediction", *(f"p_{label}" for label in labels)}


def test_spellings_merge_and_unlabelled_rows_are_counted(clinic, write, quick, found):
    clinic.loc[:3, "outcome"] = ["ILL", " well ", None, " "]
    result = quick(write(clinic))
    assert result.model.classes_.tolist() == ["ill", "well"]
    assert found(result, "merged-spellings") == found(result, "unlabelled-rows") == ["outcome"]
    assert result.report.validation["rows"] == 298
    assert result.predictions.fold[2:4].tolist() == ["unused", "unused"]


def test_continuous_target_gets_advice_that_works(clinic, quick):
    with pytest.raises(RarebirdError, match=r"continuous.*--target 'marker<\d"):
        quick(clinic, target="marker")
    result = quick(clinic, target="marker < 3")
    assert result.report.positive == "marker<3"
    assert "marker" not in result.report.columns
    assert (
        rarebird.evaluate(result.model, clinic).report.classes[1]["rows"]
        == (clinic.marker < 3).sum()
    )


def test_written_cells_cannot_run(tmp_path):
    risky = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "-1+cmd|' /c calc'!A0"]
    plain = ["-1", "+", "-", "+/-", "-0.5", "a=b", 'say "hi", twice']
    write_csv(pd.DataFrame({"=name": risky + plain}), tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        cells = [row[0] for row in csv.reader(file)]
    assert cells == ["'=name", *(f"'{cell}" for cell in risky), *plain]


def test_unknown_labels_are_not_negatives_and_1_is_1_point_0(write):
    path = write("x,y\n" + "1,1\n2,1.0\n3,0\n4,NA\n" * 3)
    assert rarebird.read(path, target="y=1")["y=1"][:4].isna().tolist() == [False] * 3 + [True]
    assert set(rarebird.read(path, target="y").y) == {"0", "1", "NA"}


def test_look_alikes():
    assert read(["$26,062", "$1,500"]).x.tolist() == [26062, 1500]
    assert read(["6.1 H", "4.5"]).x.tolist() == [6.1, 4.5]
    for values in (["2010-11", "2011-12"], ["1-", "2", "2-", "3+"]):
        assert read(values * 5).attrs["kinds"] == {"x": "category"}
