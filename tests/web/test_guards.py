import socket
from types import SimpleNamespace

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rarebird.web import _server
from rarebird.web._uploads import safe_name


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.example"},
        {"Host": "localhost.elsewhere.example:8000"},
        {"Host": "["},
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_another_page_cannot_drive_it(client, headers):
    assert client.get("/api/runs", headers=headers).status_code == 403
    assert (
        client.post("/api/uploads", headers=headers, files={"files": ("a.csv", b"a")}).status_code
        == 403
    )
    assert "frame-ancestors 'none'" in client.get("/").headers["content-security-policy"]


def test_a_token_guards_all_but_the_page_and_the_health(serving):
    client = serving("--token", token := "0123456789abcdef")[1]
    assert {client.get(path).status_code for path in ("/", "/api/health", "/assets/main.js")} == {
        200
    }
    for headers in (
        {},
        {"Authorization": "Bearer 0123456789abcdeF"},
        {"Cookie": "rarebird-token="},
    ):
        assert {
            client.get(path, headers=headers).status_code for path in ("/api/runs", "/openapi.json")
        } == {401}
    assert (
        client.get(
            "/api/runs", headers={"Authorization": f"Bearer {token}", "Host": "my.lab"}
        ).json()
        == []
    )


def test_any_other_address_gets_a_token(monkeypatch, tmp_path):
    class Listener(SimpleNamespace):
        __enter__, __exit__ = lambda self: self, lambda *_: None

    said, made = [], []
    monkeypatch.setattr(_server, "_listening", lambda *place: Listener(getsockname=lambda: place))
    monkeypatch.setattr(_server, "make_app", lambda _, **flags: made.append(flags["token"]))
    monkeypatch.setattr(_server.uvicorn, "Server", lambda _: SimpleNamespace(run=list))
    monkeypatch.setattr(_server.uvicorn, "Config", lambda *_, **__: None)
    for host in ("0.0.0.0", "127.0.0.1"):
        _server.serve(host=host, folder=tmp_path, announce=said.append)
    assert said[0].endswith(f"#token={made[0]}")
    assert (len(made[0]), made[1]) == (32, None)


def test_mistakes_at_the_start_are_explained(command, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Change --host or --port" in command("serve", "--port", taken.getsockname()[1])[2]
    assert "16 or more" in command("serve", "--token", "short")[2]
    assert "no model at" in command("serve", tmp_path / "absent", "--port", 0)[2]


def test_uploads_have_a_limit_however_they_are_sent(client):
    large = b"1,2\n" * 600_000
    head = b'--x\r\nContent-Disposition: form-data; name="files"; filename="a.csv"\r\n\r\n'
    form = {"content-type": "multipart/form-data; boundary=x"}
    answers = [
        client.post("/api/uploads", files={"files": ("a.csv", large)}),
        client.post("/api/uploads", content=iter([head, large]), headers=form),
        client.post("/api/predict", content=iter([large])),
    ]
    assert {(own.status_code, "limit of 2 MB" in own.text) for own in answers} == {(413, True)}


@pytest.mark.parametrize(
    "settings",
    [
        {"optimize": "cost=costs.csv"},
        {"photos": "."},
        {"test": "a.csv"},
        {"recipe": "lexicon:file=a"},
    ],
)
def test_no_setting_names_a_path(client, settings):
    answer = client.post("/api/runs", json={"upload": "x", "settings": settings})
    assert answer.status_code == 422
    assert next(iter(settings)) in answer.json()["detail"]


def test_a_study_file_or_a_model_cannot_be_uploaded(client):
    for name in ("study.toml", "model.rarebird", "rarebird.py", ".."):
        assert (
            "is no table"
            in client.post("/api/uploads", files={"files": (name, b"a")}).json()["detail"]
        )


def test_an_uploaded_table_reaches_no_photo_outside_it(client, photos, write, started, ended):
    paths = sorted(photos.glob("*/*"))
    table = pd.DataFrame(
        {"picture": map(str, paths), "x": range(60), "y": [p.parent.name for p in paths]}
    )
    upload = client.post(
        "/api/uploads", files={"files": ("t.csv", table.to_csv(index=False))}
    ).json()["upload"]
    seen = client.post(f"/api/uploads/{upload}/overview", json={}).json()["overview"]
    assert "image" not in [own["kind"] for own in seen["columns"]]
    run = ended(client, started(client, write(table.drop(columns="x")), target=["y"]))
    assert run["state"] == "failed"
    assert "weights" not in run["error"]


def test_only_a_runs_results_can_be_fetched(client):
    for path in (
        "runs/%2E%2E/files/report.html",
        "runs/..%2F..",
        "model?run=../..",
        "model?run=.uploads",
    ):
        assert client.get(f"/api/{path}").status_code == 404


@given(st.text())
def test_any_file_name_stays_in_its_folder(given):
    name = safe_name(given)
    assert name[0] not in ".~-"
    assert not {*name} & {*"/\\:\0"}
