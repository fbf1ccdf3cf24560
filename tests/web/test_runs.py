import json
import shlex
import time

import pytest
from filelock import FileLock


def test_the_command_shown_gives_the_same_model(
    client, clinic, write, started, ended, command, tmp_path, monkeypatch
):
    path = write(clinic.rename(columns={"ward": "it's, $(here)"}), "my data.csv")
    settings = {
        "target": ["outcome"],
        "sensitive": ["it's, $(here)"],
        "kind": {"age": "number"},
        "effort": "quick",
    }
    run = ended(client, address := started(client, path, **settings))
    monkeypatch.chdir(tmp_path)
    assert command(*shlex.split(run["command"])[1:])[0] == 0
    for name in ("model.rarebird", "predictions.csv"):
        assert (
            client.get(f"{address}/files/{name}").content
            == (tmp_path / "results" / name).read_bytes()
        )
    assert client.get(f"{address}/files/log.txt").status_code == 404


def test_a_failed_run_says_why(client, clinic, write, started, ended):
    run = ended(client, started(client, write(clinic), target=["outcom"]))
    assert (run["state"], run["files"]) == ("failed", [])
    assert "Did you mean 'outcome'" in run["error"]


@pytest.mark.parametrize("crash", [True, False])
def test_a_restart_loses_no_run(crash, serving, clinic, write, started, ended, tmp_path):
    (server, client), settings = serving(), {"target": ["outcome"], "effort": "quick"}
    finished = ended(client, started(client, write(clinic), **settings))
    with FileLock(tmp_path / "runs" / "turn.lock"):  # which keeps the next two waiting
        waiting = [started(client, write(clinic), **settings) for _ in range(2)]
        while not all(client.get(own).json()["progress"] for own in waiting):
            time.sleep(0.1)
        server.kill() if crash else server.terminate()
        server.wait()
        client = serving()[1]
        states = [own["state"] for own in client.get("/api/runs").json()]
        assert states == ["running" if crash else "interrupted"] * 2 + ["finished"]
        assert client.post(f"{waiting[0]}/cancel").json()["state"] == (
            "cancelled" if crash else "interrupted"
        )
    client.post(f"{waiting[1]}/restart")
    assert ended(client, waiting[1])["summary"] == finished["summary"]
    rows = {"rows": json.loads(clinic[:1].to_json(orient="records"))}
    assert client.post("/api/predict", params={"run": finished["id"]}, json=rows).status_code == 200
    assert "No model is served" in client.post("/api/predict", json=rows).json()["detail"]
