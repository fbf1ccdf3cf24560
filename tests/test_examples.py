"""The manual's commands and snippets, page by page and in order, on invented data."""

import json
import re
import shlex
import shutil
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rarebird
from rarebird.extras import installed

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
#: Other programs' commands, and what runs them instead.
ELSEWHERE = {
    "pip": ".ci/installs",
    "make": ".ci/run",
    "python": "They are the benchmarks.",
    "dask": "tests/workflows/test_cluster.py",
    "torchrun": "tests/pretraining/test_command.py",
}


def examples(page):
    """Each as (language, text). Blocks of `text` and `json` only show something."""
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    for language, text in blocks:
        if not language:
            lines = text.replace("\\\n", "").splitlines()
            yield from (("", line) for line in lines if line.split()[0] not in ELSEWHERE)
        elif language not in ("text", "json"):
            yield language, text


@pytest.fixture
def provide(clinic_of, reviews_of, pupils_of, photos_of):
    """Makes the file or folder of that name, if an example takes it for granted."""
    rng, clinic, pupils, reviews = (
        np.random.default_rng(0),
        clinic_of(),
        pupils_of(200),
        reviews_of(60),
    )
    people = pupils_of().assign(race=[*"xy"] * 300, age=rng.integers(20, 80, 600))
    grades = pd.wide_to_long(
        pupils.rename_axis("student").reset_index(), "math_s", "student", "term"
    )
    moods = {name: (rng.random(300) < 0.3).astype(int) for name in ("happy", "calm", "sad")}
    tables = {
        "patients.csv": clinic.assign(patient=range(1_000, 1_300)),
        "new.csv": clinic_of(150, seed=1),
        "people.csv": people,
        "scored.csv": people.assign(score=rng.random(600)),
        "songs.csv": clinic[["marker", "age"]].assign(**moods),
        "reviews.csv": reviews,
        "avis.csv": reviews.rename(columns={"outcome": "note"}),
        "Tweets.csv": reviews.set_axis(["text", "airline_sentiment"], axis=1),
        "students.csv": pupils.assign(degree=rng.choice(["Physics", "Law", "Wizardry"], 200)),
        "grades.csv": grades.reset_index(),
        "midfield_stem.csv.gz": pupils.rename(columns={"outcome": "class"}),
    }

    def provide(name):
        if Path(name).exists():
            return
        if name in tables:
            tables[name].to_csv(name, index=False)
        elif name.endswith("photos/"):
            photos_of(name, 24, seed=len(name))
        elif name.endswith(".zip"):
            photos_of("set/train", 24), photos_of("set/test", 12, seed=1)
            shutil.make_archive(name[:-4], "zip", "set")
        elif name.startswith("studies/"):
            shutil.copytree(ROOT / "studies", "studies")
        elif name == "run/model.rarebird":
            rarebird.fit(clinic, target="outcome", use="age,ward,marker", output="run")
        elif name.startswith("sentence-transformers/"):
            shutil.copytree("weights/e5-small-v2", f"weights/{Path(name).name}")

    return provide


@pytest.fixture
def tiny_networks(tmp_path, monkeypatch):
    """Every network is a small one of random weights, and trains for one epoch."""
    shutil.copytree(ROOT / "tests" / "store" / "saved" / "encoders", tmp_path / "weights")
    monkeypatch.setenv("RAREBIRD_WEIGHTS", str(tmp_path / "weights"))
    if not installed("torch"):
        return
    from rarebird.encoders import UsesNetwork
    from rarebird.learners import Gru, PhotoNetwork
    from rarebird.pretraining import Pretrainer

    def network(own, side=None):
        small = own.from_scratch or own.model == "encoder"
        return ("resnet8", 8) if small else ("timm/test_vit.random", 32)

    def briefly(kind, name):
        usual = getattr(kind, name)
        monkeypatch.setattr(kind, name, lambda own, *more: usual(own.set_params(epochs=1), *more))

    monkeypatch.setattr(UsesNetwork, "network", network)
    briefly(Pretrainer, "_train"), briefly(PhotoNetwork, "_learn"), briefly(Gru, "_learn")


def curl(words, provide):
    from fastapi.testclient import TestClient

    from rarebird.web import make_app

    if words[2] == "--json":
        model, sent = "run", {"json": json.loads(words[3])}
    else:
        provide("photos/")
        rarebird.fit("photos", output=(model := "of-photos"))
        photo = next(Path("photos").rglob("*.png")).read_bytes()
        sent = {"files": [(own.partition("=@")[0], ("a.jpg", photo)) for own in words[3::2]]}
    client = TestClient(make_app(Path(model), folder=Path("runs")), "http://127.0.0.1:8000")
    return client.post(words[1], **sent).json()["rows"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.usefixtures("tiny_networks")
@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda p: p.name)
def test_examples_run(page, tmp_path, monkeypatch, provide, command):
    monkeypatch.chdir(tmp_path)
    provide("patients.csv"), provide("new.csv")
    names = {}
    with ExitStack() as stack:
        for language, text in examples(page):
            if language == "python":
                exec(text, names)
            elif language == "toml" and "data =" in text:
                Path("study.toml").write_text(text)
            elif language == "toml":
                Path("part.toml").write_text(text)
                assert rarebird.compare("part.toml", data="patients.csv", target="outcome").results
            elif (words := shlex.split(text, comments=True))[0] == "curl":
                assert "prediction" in curl(words, provide)[0]
            else:
                assert words.pop(0) == "rarebird"
                if "--scheduler" in words:
                    local = partial(
                        pytest.importorskip("distributed").LocalCluster, processes=False
                    )
                    cluster = stack.enter_context(local(dashboard_address=None))
                    words[words.index("--scheduler") + 1] = cluster.scheduler_address
                if words[0] == "serve":
                    monkeypatch.setattr(pytest.importorskip("uvicorn").Server, "run", print)
                    words += ["--port", "0"]
                # A page's examples stand alone, so two may name one folder.
                words += ["--force"] * (words[0] == "fit" and "run" in words)
                for word in words:
                    provide(word)
                code, said, error = command(*words)
                if '".[deep]"' in said + error and code:
                    pytest.skip("It needs the deep extra")
                assert (code, "recipe-failed" in said and installed("torch")) == (0, False), (
                    text,
                    said,
                    error,
                )


def test_the_readme_shows_what_the_demo_prints(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    shown = re.search(r"```text\n(.*?)```", PAGES[0].read_text("utf-8"), re.S)[1]
    figures = partial(re.sub, r"[\d.]+|[/\\]", "")  # They vary a little with the libraries.
    assert figures(command("demo")[1]) == figures(shown)
