"""Every file format gives the table that the clean CSV gives."""

import gzip

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlwt
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import rarebird
from rarebird import RarebirdError
from rarebird.data.options import ReadOptions
from rarebird.data.readers import _delimited, _text, read_table


def write_xls(frame, path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for i, row in enumerate([frame.columns, *frame.to_numpy()]):
        for j, value in enumerate(row):
            if not pd.isna(value):
                sheet.write(i, j, value)
    book.save(str(path))


def dated(frame):
    return frame.assign(seen=pd.to_datetime(frame.seen))


def text(encoding="utf-8", before="", **layout):
    return lambda f, p: p.write_bytes((before + f.to_csv(index=False, **layout)).encode(encoding))


def changed(sep=",", **columns):
    return lambda f, p: f.assign(**{n: f[n].map(how) for n, how in columns.items()}).to_csv(
        p, index=False, sep=sep
    )


def dates(layout):
    return changed(seen=lambda day: pd.Timestamp(day).strftime(layout))


WRITERS = {
    "a.tsv": text(sep="\t"),
    "pipes.txt": text(sep="|"),
    "a.csv.gz": lambda f, p: f.to_csv(p, index=False),
    "german.csv": text("cp1252", sep=";", decimal=",", lineterminator="\r\n"),
    "quoted-commas.csv": text(decimal=","),
    "bom.csv": text("utf-8-sig"),
    "excel-unicode.txt": text("utf-16", sep="\t"),
    "old-mac.csv": text(lineterminator="\r"),
    "title.csv": text(before="Clinic export, all wards\n\n"),
    "padded-title.csv": text(before="Clinic export;;;;;\n;;;;;\n", sep=";"),
    "hint.csv": text(before="sep=;\n", sep=";"),
    "units.csv": lambda f, p: p.write_bytes(
        f.to_csv(index=False).replace("\n", "\nmg/L,years,EUR,,,ill/well\n", 1).encode()
    ),
    "pasted.csv": lambda f, p: p.write_bytes(
        (f[:99].to_csv(index=False) + f[99:].to_csv(index=False)).encode()
    ),
    "na.csv": text(na_rep="N/A"),
    "spaces.csv": lambda f, p: p.write_bytes(f.to_csv(index=False).replace(",", " , ").encode()),
    "empties.csv": lambda f, p: p.write_bytes(
        f.to_csv(index=False, lineterminator="\n")
        .replace("\n", ",,\n")
        .replace("\n", "\n,,,,,,,\n\n", 3)
        .encode()
    ),
    "dollars.csv": changed(income="${:,.2f}".format),
    "euros.csv": changed(";", income=lambda v: f"{v:,.2f} €".translate(str.maketrans(",.", ".,"))),
    "swiss.csv": changed(income=lambda v: f"{v:,.2f}".replace(",", "'")),
    "percent.csv": changed(marker="{}%".format),
    **{
        f"dates{i}.csv": dates(d)
        for i, d in enumerate(["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y"])
    },
    "words.csv": dates("%A, %B %d, %Y"),
    "times.csv": dates("%m/%d/%Y 12:00 AM"),
    "zone.csv": dates("%Y-%m-%dT02:00:00+02:00"),
    "a.xlsx": lambda f, p: dated(f).to_excel(p, index=False, startrow=2, startcol=1),
    "a.ods": lambda f, p: dated(f).to_excel(p, index=False, engine="odf"),
    "a.xls": write_xls,
    "a.parquet": lambda f, p: dated(f).to_parquet(p),
    "a.jsonl": lambda f, p: f.to_json(p, orient="records", lines=True),
    "a.sav": lambda f, p: pyreadstat.write_sav(dated(f), str(p)),
    "a.dta": lambda f, p: pyreadstat.write_dta(dated(f), str(p)),
}


@pytest.mark.parametrize("name", WRITERS)
def test_same_table_as_the_clean_file(name, clinic, write, tmp_path):
    clean = rarebird.read(write(clinic), target="outcome")
    assert list(clean.attrs["kinds"].values()).count("number") == 3
    WRITERS[name](clinic, tmp_path / name)
    pd.testing.assert_frame_equal(rarebird.read(tmp_path / name, target="outcome"), clean)


@pytest.mark.parametrize(
    "name", ["a.xlsx", "a.xls", "a.ods", "a.parquet", "a.sav", "a.dta", "a.csv.gz", "a.jsonl"]
)
def test_half_a_file_is_refused(name, clinic, tmp_path):
    path = tmp_path / name
    WRITERS[name](clinic, path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 - 7])
    with pytest.raises(RarebirdError, match=f"Cannot read .*{name}"):
        rarebird.read(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"a,b\n", "no rows"),
        (b"\x00\x01\x02\xff" * 50, "not text"),
        (b"a,b\n1,2\n3,4,5\n" + b"1,2\n" * 9, "Line 3 has 3 cells"),
        (b'a,b\n1,2\n3,"4\n5,6\n7,8\n', "Line 3 has a quotation mark"),
    ],
)
def test_broken_csv_names_the_cause(write, content, message):
    with pytest.raises(RarebirdError, match=message):
        rarebird.read(write(content))


def test_short_rows_and_twin_names_are_reported(write, found):
    frame = rarebird.read(write('a,a,c\n1,2,5"\n3,4\n5,6,x\n'))
    assert frame["a.1"].tolist() == [2, 4, 6]
    assert frame["c"][0] == '5"'
    assert found(frame, "short-rows") == [None]
    assert found(frame, "renamed-column") == ["a.1"]


def test_encoding_can_be_stated(write):
    path = write("город,n\nМосква,1\n".encode("cp1251"))
    assert rarebird.read(path, encoding="cp1251")["город"][0] == "Москва"
    with pytest.raises(RarebirdError, match="--encoding"):
        rarebird.read(path, encoding="utf-8")


def test_sheets(clinic, tmp_path, found):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"note": ["hello"]}).to_excel(book, sheet_name="Cover", index=False)
        clinic.to_excel(book, sheet_name="Patients", index=False)
    assert len(frame := rarebird.read(path)) == 300
    assert found(frame, "sheet-chosen")
    assert (
        list(rarebird.read(path, sheet="cover")) == list(rarebird.read(path, sheet=1)) == ["note"]
    )
    with pytest.raises(RarebirdError, match="Did you mean 'Patients'"):
        rarebird.read(path, sheet="Patient")


def test_merged_cells_fill_their_rows(clinic, tmp_path):
    clinic = clinic.sort_values("ward")
    clinic.set_index(["ward", "seen"]).to_excel(tmp_path / "a.xlsx", startrow=1, startcol=2)
    assert rarebird.read(tmp_path / "a.xlsx").ward.tolist() == clinic.ward.tolist()


@pytest.mark.parametrize("ending", ["sav", "dta"])
def test_value_labels(ending, clinic, tmp_path, quick):
    coded = clinic.assign(ward=clinic.ward.eq("south") + 1, outcome=clinic.outcome.eq("ill") + 0)
    labels = {
        "ward": {1: "other", 2: "south"},
        "outcome": {0: "well", 1: "ill"},
        "age": {20: "youngest"},
    }
    path = tmp_path / f"a.{ending}"
    getattr(pyreadstat, f"write_{ending}")(coded, str(path), variable_value_labels=labels)
    frame = rarebird.read(path, target="outcome")
    assert set(frame.ward) == {"other", "south"}
    assert frame.outcome.tolist() == clinic.outcome.tolist()
    assert frame.attrs["kinds"]["age"] == "number"
    model = quick(path).model
    np.testing.assert_array_equal(model.predict_proba(coded), model.predict_proba(path))


ARFF = r"""% a comment
@RELATION 'a b'
@attribute 'body weight' REAL
@attribute colour {red, 'light, blue', NA}
@attribute note string
@attribute day date "dd/MM/yyyy"
@attribute kind {none,"01"}
@data
1.5, 'light, blue', 'it\'s 5%\nmore', 02/03/2020, none, {2}
?,NA,?,?,'01' % a remark
{3 04/05/2021, 4 01}, {0.5}
"""


@pytest.mark.parametrize("name", ["a.arff", "a.arff.gz"])
def test_arff(write, name):
    frame = rarebird.read(write(gzip.compress(ARFF.encode()) if "gz" in name else ARFF, name))
    assert frame.attrs["target"] == "kind"
    assert frame["kind"].tolist() == ["none", "01", "01"]
    np.testing.assert_array_equal(frame["body weight"], [1.5, np.nan, 0])
    assert frame["colour"].tolist() == ["light, blue", "NA", "red"]
    assert frame["note"][0] == "it's 5%\nmore"
    assert frame["day"][0] == pd.Timestamp("2020-03-02")
    assert frame["(weight)"].tolist() == [2, 1, 0.5]


def test_row_weights_reach_the_learner(write, quick):
    def model(weight):
        rows = [
            f"{x},{'ab'[x % 2 ^ (i < 2)]},{{{weight if i < 2 else 1}}}"
            for i in range(5)
            for x in (0, 1)
        ]
        head = "@relation r\n@attribute x real\n@attribute outcome {a,b}\n@data\n"
        return quick(write(head + "\n".join(rows * 20), "w.arff")).model

    one = pd.DataFrame({"x": [1]})
    assert model(1).predict(one) != model(10).predict(one)


def test_keel(write):
    head = (
        "@relation r\r\n@attribute c{p, n}\r\n@attribute x integer[1, 9]\r\n"
        "@inputs x\r\n@outputs c\r\n@data\r\n"
    )
    frame = rarebird.read(write(head + "p, 1\r\nn, <null>\r\nn, 3\r\n", "a.dat"))
    assert frame.attrs["target"] == "c"
    np.testing.assert_array_equal(frame.x, [1, np.nan, 3])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1.5,", "heavy,", "Line 9: 'heavy' in 'body weight' is not a number"),
        ("?,NA", "?,rad", "Did you mean 'red'"),
        ("{3 ", "{9 ", "Line 11: '9' is not an attribute's index"),
        ("?,?,", "?,", "4 values for 5 attributes"),
        ("string", "relational", "must be numeric, string, date"),
    ],
)
def test_broken_arff_names_the_line(write, old, new, message):
    with pytest.raises(RarebirdError, match=message):
        rarebird.read(write(ARFF.replace(old, new), "a.arff"))


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, len(ARFF)), st.integers(0, 9), st.text("{},'\"%\\ ?@\n1a", max_size=3))
def test_mutated_arff_is_read_or_refused(write, at, cut, inserted):
    try:
        outcome = len(rarebird.read(write(ARFF[:at] + inserted + ARFF[at + cut :], "a.arff")))
    except RarebirdError as error:
        outcome = len(str(error))
    assert outcome > 0


def test_redcap(clinic, write, quick, found):
    export = clinic.assign(
        record_id=np.arange(300) // 3, pain___1=np.where(clinic.age > 50, "Checked", "Unchecked")
    )
    result = quick(write(export))
    assert result.report.columns["pain___1"] == "number"
    assert found(result, "redcap-export") == ["record_id"]
    assert result.predictions.groupby(export.record_id).fold.nunique().max() == 1
    as_digits = export.assign(pain___1=(clinic.age > 50) + 0)
    np.testing.assert_array_equal(*map(result.model.predict_proba, (export, as_digits)))


BODY = "".join(f"{20 + i},{i}.5,{'ny'[i % 2]}\n" for i in range(12))


@pytest.mark.parametrize(
    "content",
    [
        "age,crp,died\n" + BODY + "Total,,6\n",
        "Report:,Ward audit,2024-01-01\nage,crp,died\n" + BODY,
        "Patient,Labs,\nage,crp,died\n" + BODY,
        'age,crp,died\nHow old?,Level?,Died?\n"{""a"":1}","{""b"":1}","{""c"":1}"\n' + BODY,
        "age,crp,died,\n" + BODY.replace("\n", ",check\n", 2),
        "age,crp,died\n" + "".join(f"{i},{line}\n" for i, line in enumerate(BODY.split(), start=1)),
    ],
)
def test_what_surrounds_the_table_is_not_data(write, content):
    frame = rarebird.read(write(content), target="died")
    assert frame.age.tolist() == list(range(20, 32))
    assert set(frame.died) == {"n", "y"}


def test_two_stray_quotes_cannot_swallow_rows(write):
    with pytest.raises(RarebirdError, match="quotation mark in row 1, column 3"):
        rarebird.read(write('age,crp,note\n1,2,"dizzy\n' + BODY + '4,5,5" scar\n' + BODY))


def test_value_labels_in_flags(clinic, tmp_path, quick):
    path = tmp_path / "a.sav"
    coded = clinic.assign(age=clinic.age.fillna(999), outcome=clinic.outcome.eq("ill") + 0)
    coded.loc[:4, "outcome"] = 9
    labels = {"outcome": {0: "No", 1: "Yes", 9: "Unknown"}, "age": {999: "Missing"}}
    pyreadstat.write_sav(coded, str(path), variable_value_labels=labels)
    np.testing.assert_array_equal(rarebird.read(path).age, clinic.age)
    assert quick(path, missing="Unknown", positive=0).model.classes_.tolist() == ["No", "Yes"]
    assert quick(path, target="outcome=1").report.classes[1]["rows"] == coded.outcome.eq(1).sum()


@pytest.mark.parametrize(("sep", "blank"), [(",", ""), (";", ""), (",", "NA")])
@pytest.mark.parametrize("stray", ["7", "<5", "inf"])
def test_the_short_cuts_for_large_files_change_nothing(
    clinic_of, write, quick, monkeypatch, sep, blank, stray
):
    frame = clinic_of(3000).astype({"income": str})
    frame = frame.assign(
        outcome=np.where(frame.outcome == "ill", "1.50", "NA"), zip="0123", ref=0.5
    )
    frame.loc[1777, "income"], frame.loc[::2, "zip"] = stray, "4567"
    path = write(frame.to_csv(index=False, sep=sep, na_rep=blank, float_format="%.2f"))
    model = quick(path, id="ref").model

    def results():
        return rarebird.read(path, target="outcome"), rarebird.evaluate(model, path).predictions

    slow = results()
    for module in (_text, _delimited):
        monkeypatch.setattr(module, "LARGE", 1000)
    monkeypatch.setattr(_delimited, "_PROBES", 5)
    typed = read_table(path, ReadOptions()).columns["marker"].type
    assert (typed == "double") == (stray == "7")
    for quickly, slowly in zip(results(), slow, strict=True):
        pd.testing.assert_frame_equal(quickly, slowly)


def test_cases_are_not_taken_for_totals_units_or_titles(write):
    body = "".join(f"partial,{i},{i % 4}\n" for i in range(9))
    assert len(rarebird.read(write(f"op,a,b\n{body}total,3,1\n"))) == 10
    assert len(rarebird.read(write(f"op,a,b\n{body}Total,36,12\n"))) == 9
    assert len(rarebird.read(write("op,a,b\ntotal,3,1\n"))) == 1
    assert len(rarebird.read(write("age,crp,died\npending,clotted,y\n" + BODY))) == 13
    assert list(rarebird.read(write("Sex:,y\n" + "m,a\nf,b\n" * 5))) == ["Sex:", "y"]


def test_a_multi_label_files_other_labels_are_no_features(write):
    write('<labels><label name="a"/><label name="b"/></labels>', "m.xml")
    head = "@relation m\n@attribute x real\n@attribute a {0,1}\n@attribute b {0,1}\n@data\n"
    path = write(head + "1,0,1\n2,1,1\n3,0,0\n", "m.arff")
    assert rarebird.read(path).attrs["target"] == ["a", "b"]
    assert rarebird.read(path, target="a").attrs["features"] == ["x"]
