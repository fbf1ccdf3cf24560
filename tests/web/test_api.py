import io
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import rarebird

ROW = {"marker": 7.5, "age": None, "income": 1_000, "ward": "south", "seen": "2021-03-04"}


def test_predictions_equal_the_command_lines(client, run, clinic_of, write, command, tmp_path):
    new = write(clinic_of(40, seed=3))
    assert command("predict", run[1] / "model.rarebird", new, "-o", tmp_path / "out.csv")[0] == 0
    expected = pd.read_csv(tmp_path / "out.csv")
    for typed in (pd.read_csv(new), pd.read_csv(new, dtype=str)):
        rows = typed.to_dict("records")

        def answer(some):
            return client.post("/api/predict", content=json.dumps({"rows": some})).json()["rows"]

        with ThreadPoolExecutor(8) as pool:
            singly = [own for (own,) in pool.map(answer, [[row] for row in rows])]
        for found in (answer(rows), singly):
            pd.testing.assert_frame_equal(pd.DataFrame(found), expected, atol=1e-9, rtol=0)
    found = client.post("/api/predict-file", files={"data": ("new.csv", new.read_bytes())}).json()
    assert found["csv"] == (tmp_path / "out.csv").read_text()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"{", "not valid JSON"),
        (b"\xff", "not valid JSON"),
        (b"[" * 50_000, "not valid JSON"),
        ({"row": []}, '"rows" is a list'),
        ({"rows": [3]}, '"rows" is a list'),
        ({"rows": []}, "no rows"),
        ({"rows": [{}]}, "'marker'"),
        ({"rows": [{"marker": 1}]}, "'ward'"),
        (
            {"rows": [ROW, ROW | {"marker": "high"}]},
            "'marker' needs a number, but row 2 has 'high'",
        ),
        ({"rows": [ROW | {"seen": "soon"}]}, "'seen' needs a date"),
        ({"rows": [ROW | {"ward": ["a"]}]}, "'ward' must be"),
        ({"rows": [ROW | {"ward": "\ud800"}]}, "Unicode"),
        (b'{"rows": [{"marker": 1e999}]}', "too large"),
    ],
    ids=lambda own: str(own)[:30],
)
def test_bad_input_gets_its_cause(client, body, cause):
    answer = client.post(
        "/api/predict", content=body if isinstance(body, bytes) else json.dumps(body)
    )
    assert answer.status_code in (400, 422)
    assert cause in answer.json()["detail"]


CELLS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12)


@settings(suppress_health_check=list(HealthCheck), max_examples=150)
@given(
    st.lists(st.dictionaries(st.sampled_from([*ROW, "", "WARD", "(weight)"]), CELLS), max_size=3)
)
def test_any_rows_get_an_answer_or_a_cause(client, changes):
    for route in ("predict", "explain"):
        answer = client.post(
            f"/api/{route}", content=json.dumps({"rows": [ROW | own for own in changes]})
        )
        assert answer.status_code in (200, 422)


def test_an_unknown_category_and_a_blank_are_answered(client):
    answer = client.post(
        "/api/predict", json={"rows": [ROW | {"ward": "moon", "income": "NA"}]}
    ).json()
    assert "unseen-categories" in [own["code"] for own in answer["findings"]]
    assert answer["rows"][0]["p_ill"] > 0


def test_text_in_one_row_leaves_the_numbers_of_the_others(serving, clinic, quick, write, tmp_path):
    quick(write(clinic.to_csv(sep=";", decimal=",", index=False)), output=tmp_path / "m")
    client, row = serving(tmp_path / "m")[1], ROW | {"marker": 5.125}
    rows = [row, row | {"marker": "5,125"}, row | {"marker": "NA"}, row | {"marker": None}]
    alone, (first, comma, word, null) = (
        client.post("/api/predict", json={"rows": own}).json()["rows"] for own in ([row], rows)
    )
    assert alone[0]["p_ill"] == pytest.approx(first["p_ill"]) == comma["p_ill"]
    assert word == null != first


def test_a_workbooks_sheet_can_be_named(client, clinic, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        clinic[:3].to_excel(book, sheet_name="Patients", index=False)
        clinic[["age"]].to_excel(book, sheet_name="Labs")
    files = {"files": ("book.xlsx", (tmp_path / "book.xlsx").read_bytes())}
    assert (
        len(client.post("/api/predict", files=files, data={"sheet": "Patients"}).json()["rows"])
        == 3
    )


def test_it_describes_itself(client):
    assert client.get("/api/health").json()["status"] == "ok"
    described = client.get("/openapi.json").json()["paths"]["/api/predict"]["post"]
    assert {*described["requestBody"]["content"]} == {"application/json", "multipart/form-data"}
    assert client.get("/docs").status_code == 404
    fields = {own["name"]: own for own in client.get("/api/model").json()["fields"]}
    assert sorted(fields["ward"]["choices"]) == ["Saint-André", "north", "south"]


def test_photos_are_uploaded_and_no_path_is_read(serving, photos, tiny, tmp_path):
    paths = sorted(photos.glob("*/*"))
    table = pd.DataFrame(
        {"picture": map(str, paths), "age": np.arange(60) % 7, "y": [p.parent.name for p in paths]}
    )
    model = rarebird.fit(
        table, target="y", encode=tiny, learner="logistic", output=tmp_path / "m"
    ).model
    client, expected = serving(tmp_path / "m")[1], rarebird.predict(model, table.iloc[[59, 0]])
    files = [("files", ("same.png", paths[n].read_bytes())) for n in (59, 0)]
    found = client.post(
        "/api/predict", files=files, data={"rows": '[{"age": 3}, {"age": 0}]'}
    ).json()["rows"]
    np.testing.assert_allclose([own["p_spot"] for own in found], expected.p_spot, atol=0.02)
    assert [own["picture"] for own in found] == ["same.png"] * 2

    zipped = shutil.make_archive(tmp_path / "all", "zip", photos)
    sheet = (
        "t.csv",
        table.assign(picture=[p.stem for p in paths])
        .rename(columns={"picture": "code"})
        .to_csv(index=False),
    )
    with open(zipped, "rb") as stream:  # noqa: PTH123
        both = [("files", sheet), ("files", stream)]
        found = client.post("/api/predict", files=both, data={"photo_id": "code"}).json()["rows"]
    assert [own["prediction"] for own in found] == table.y.tolist()

    for path in (str(paths[0]), "../" * 12 + str(paths[0]), str(paths[0].with_name("absent.png"))):
        row, text = {"picture": path, "age": 1}, table[:1].assign(picture=path).to_csv()
        answers = [
            client.post("/api/predict", json={"rows": [row]}),
            client.post("/api/predict", files=files[:1], data={"rows": json.dumps([row])}),
            client.post("/api/predict", files={"files": ("t.csv", text)}),
            client.post("/api/explain", files={"files": ("t.csv", text)}),
        ]
        assert [own.status_code for own in answers] == [422] * 4
        assert "is not there" in answers[2].json()["detail"]
    broken = client.post(
        "/api/predict", files={"f": ("a.png", io.BytesIO(b"no"))}, data={"rows": '[{"age": 1}]'}
    )
    assert (broken.status_code, "'a.png' is damaged" in broken.text) == (422, True)


def test_a_model_of_several_labels_or_with_a_fair_rule(serving, pupils, quick, tmp_path):
    quick(pupils, target=["outcome=STEM", "school=A"], output=tmp_path / "labels")
    quick(pupils, sensitive="sex", fair="equal-opportunity", output=tmp_path / "fair")
    rows = {"rows": pupils[:3].to_dict("records")}
    client = serving(tmp_path / "labels")[1]
    name = client.get("/api/model").json()["labels"][1]["name"]
    assert f"p_{name}" in client.post("/api/predict", json=rows).json()["rows"][0]
    assert client.post("/api/explain", params={"target": name}, json=rows).json()["reasons"]
    assert client.get("/api/thresholds", params={"target": name}).json()["table"]
    client = serving(tmp_path / "fair")[1]
    assert "sex" in [own["name"] for own in client.get("/api/model").json()["fields"]]
    found = [own["prediction"] for own in client.post("/api/predict", json=rows).json()["rows"]]
    assert found == rarebird.predict(tmp_path / "fair", pupils[:3]).prediction.tolist()
    assert "fair rule" in client.get("/api/thresholds").json()["problem"]
