import re
import shlex
from pathlib import Path
from typing import get_args

import pytest

from rarebird import Classifier
from rarebird.catalog import ENTRIES, NETWORKS, make_method
from rarebird.findings import Code
from rarebird.forms import Record

ROOT = Path(__file__).parent.parent


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_every_finding_has_an_entry():
    assert set(re.findall(r"^\| `([a-z-]+)` \|", page("findings.md"), re.M)) == set(get_args(Code))


def test_every_method_and_argument_is_listed():
    pages = "".join(
        map(
            page,
            [
                "methods.md",
                "samplers.md",
                "text.md",
                "sequences.md",
                "photos.md",
                "losses.md",
                "pretraining.md",
            ],
        )
    )
    shared = {"random_state", "balance", "ratio", "scale", "by"}
    for entry in ENTRIES:
        name = "cnn" if entry.name in NETWORKS else entry.name
        line = re.findall(rf"^\| `{name}` \|.*", pages, re.M)[0]
        assert f"`{entry.name}`" in pages
        if name in ("pca-cnn", "smote-cnn-boost"):
            line += re.findall(r"^\| `cnn` \|.*", pages, re.M)[0]
        line += {
            "pretrain": page("pretraining.md").partition("### Shared")[2],
            "loss": "`balanced `retrain",
        }.get(entry.slot, "")
        for name in make_method(entry.name).get_params().keys() - shared:
            assert f"`{name}" in line, (entry.name, name)


def test_every_flag_and_form_is_listed():
    assert [
        n
        for n in Classifier().get_params()
        if f"`--{n.replace('_', '-')}" not in page("commands.md")
    ] == []
    assert [name for name in Record.by_name if f"`{name}`" not in page("model-file.md")] == []


def test_links_lead_somewhere():
    for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for link in re.findall(r"\]\((?!http)([^)#]+)", path.read_text(encoding="utf-8")):
            assert (path.parent / link).exists(), (path.name, link)


def test_python_examples_run(tmp_path, monkeypatch, clinic, clinic_of):
    monkeypatch.chdir(tmp_path)
    clinic.to_csv("patients.csv", index=False)
    clinic_of(50, seed=1).to_csv("new.csv", index=False)
    blocks = re.findall(r"```python\n(.*?)```", page("python.md"), re.S)
    blocks += re.findall(r"```python\n(.*?)```", page("coming-from.md") + page("losses.md"), re.S)
    exec("\n".join(blocks), {})
    assert (tmp_path / "run" / "report.html").exists()


def test_compare_and_resample_examples_run(tmp_path, monkeypatch, clinic, clinic_of, command):
    monkeypatch.chdir(tmp_path)
    clinic.to_csv("patients.csv", index=False)
    clinic_of(150, seed=1).to_csv("new.csv", index=False)
    text = (page("compare.md") + page("samplers.md")).replace("\\\n", "")
    Path("study.toml").write_text(re.search(r"```toml\n(.*?)```", text, re.S)[1])
    lines = re.findall(r"^rarebird (.*)", text, re.M)
    assert [command(*shlex.split(line))[0] for line in lines] == [0] * 5


def test_pretraining_loss_and_weka_examples_run(
    tmp_path, monkeypatch, clinic_of, photos_of, command
):
    pytest.importorskip("torch")
    from rarebird.pretraining import Pretrainer

    train = Pretrainer._train
    monkeypatch.setattr(Pretrainer, "_train", lambda own, run: train(own.set_params(epochs=1), run))
    monkeypatch.setattr(Pretrainer, "network", lambda *_: ("resnet8", 16))
    monkeypatch.chdir(tmp_path)
    clinic_of(120).to_csv("patients.csv", index=False)
    photos_of("photos", 30)
    photos_of("unlabelled-photos", 30, seed=1)
    text = page("pretraining.md").partition("\n## ")[0] + page("losses.md") + page("coming-from.md")
    lines = re.findall(r"^rarebird (.*)", text, re.M)
    assert [command(*shlex.split(line), "--force")[0] for line in lines] == [0] * 7
