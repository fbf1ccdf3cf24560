"""What Windows and macOS hand over or expect, as far as it can be shown anywhere."""

import os
import subprocess
import sys
import unicodedata
import zipfile

import pytest

import rarebird
from rarebird.workflows import command_line


def test_a_tilde_is_the_home_folder_in_every_path(clinic, quick, tmp_path, monkeypatch):
    """cmd.exe does not expand it, and nor does Python."""
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    clinic.to_csv(tmp_path / "data.csv", index=False)
    quick("~/data.csv", output="~/run").model.save("~/copy.rarebird")
    rarebird.predict("~/copy.rarebird", "~/data.csv", output="~/out.csv")
    assert {"run", "out.csv"} < {path.name for path in tmp_path.iterdir()}
    assert list((tmp_path / "elsewhere").iterdir()) == []
    rarebird.predict("~/run", "~/data.csv", output="~nobody-at-all.csv")
    assert (tmp_path / "elsewhere" / "~nobody-at-all.csv").exists()
    with pytest.raises(rarebird.RarebirdError, match="own input"):
        rarebird.predict("~/run", "~/data.csv", output=tmp_path / "data.csv", force=True)


def test_a_printed_command_is_quoted_for_windows(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    line = command_line("fit", r"C:\My data\a.csv", {"target": "G3<10", "output": "out dir\\"})
    assert line == r'rarebird fit "C:\My data\a.csv" --target "G3<10" -o "out dir\\"'


def test_a_zip_from_powershell_has_its_classes(photos, tmp_path):
    with zipfile.ZipFile(tmp_path / "photos.zip", "w") as archive:
        for path in photos.rglob("*.png"):
            archive.write(path, f"photos\\{path.parent.name}\\{path.name}")
    table = rarebird.read(tmp_path / "photos.zip")
    assert table["class"].value_counts().to_dict() == {"clear": 40, "spot": 20}
    assert table["file"].notna().all()


def test_a_name_as_macos_spells_it_is_the_same_name(clinic, quick):
    clinic["outcome"] = clinic.outcome.replace("ill", unicodedata.normalize("NFD", "blessé"))
    assert (
        unicodedata.normalize("NFC", quick(clinic, positive="blessé").report.positive) == "blessé"
    )


def test_an_old_console_and_code_page_lose_nothing(clinic, write, tmp_path):
    """No file is opened in the system's own encoding, and a label that it lacks is escaped."""
    data = write(clinic.replace("ill", "病"))
    line = [sys.executable, "-X", "warn_default_encoding", "-m", "rarebird", "fit", data]
    line += ["--target", "outcome", "--learner", "logistic", "--sampler", "rus", "-o", tmp_path]
    old = {
        "PYTHONIOENCODING": "cp437",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
        "LC_ALL": "C",
    }
    done = subprocess.run(line, capture_output=True, env=os.environ | old, check=True)
    assert b"rarebird/" not in done.stderr.replace(b"\\", b"/")  # in a warning
    assert rb"\u75c5" in done.stdout
    assert "病" in (tmp_path / "report.html").read_text("utf-8")
