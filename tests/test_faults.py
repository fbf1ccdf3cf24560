"""Real processes that are killed, run out of disk, or share a cache."""

import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import rarebird

pytestmark = pytest.mark.skipif(os.name != "posix", reason="It uses signals and resource limits")

KILLS = int(os.environ.get("RAREBIRD_KILLS", "1"))
# It may write no file over this size, or dies at this @moment, or as it is about to put a file of
# this name in place.
SCRIPT = """
import itertools, os, resource, signal, sys
from rarebird.cli import main

_, fault, *sys.argv[1:] = sys.argv
if fault.isdigit():
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(fault), int(fault)))
elif fault.startswith("@"):
    moments = itertools.count(1)

    def watch(event, about):
        if event in ("open", "os.rename", "os.remove") and str(about[0]).startswith(sys.argv[-1]):
            os.write(2, b"moment ")
            if next(moments) == int(fault[1:]):
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)
else:
    name, _, times = fault.partition("*")
    left = iter(range(int(times or 1) - 1))

    def watch(event, about):
        placed = event == "os.rename" and "earlier-" not in str(about[1])
        if placed and str(about[1]).endswith(name) and next(left, None) is None:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)
main()
"""


def launch(fault, *arguments, **environment):
    line = [sys.executable, "-B", "-c", SCRIPT, fault, *map(str, arguments)]
    return subprocess.Popen(
        line,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | environment,
    )


def failing(fault, *arguments):
    with launch(fault, *arguments) as process:
        error = process.communicate()[1]
    return process.returncode, error


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def results(folder):
    """Without checkpoints, and the reports, which tell of times and of resuming."""
    return {
        name: own
        for name, own in contents(folder).items()
        if not re.search("report|checkpoint", name)
    }


@pytest.mark.parametrize("fault", ["report.json", "9000"])
def test_fit_leaves_only_whole_files(fault, clinic, write, command, tmp_path):
    line = "fit", write(clinic), "--target", "outcome", "--learner", "logistic", "--force", "-o"
    command(*line, tmp_path / "run")
    command(*line, tmp_path / "new", "--seed", 1)
    old, new = contents(tmp_path / "run"), contents(tmp_path / "new")
    code, error = failing(fault, *line, tmp_path / "run", "--seed", 1)
    if fault.isdigit():
        assert (code, "Could not write" in error, "Traceback" in error) == (2, True, False)
        assert contents(tmp_path / "run") == old
    else:
        assert code == -signal.SIGKILL
        assert contents(tmp_path / "run").items() <= new.items()
        (aside,) = (tmp_path / "run").glob(".run.*.part")
        assert all(contents(aside)[f"earlier-{name}"] == own for name, own in old.items())


def test_a_file_that_is_held_open_undoes_the_whole_replacement(
    clinic, quick, tmp_path, monkeypatch
):
    quick(clinic, output=tmp_path)
    old, replace = contents(tmp_path), Path.replace

    def as_on_windows(source, place):
        if source == tmp_path / "predictions.csv":
            raise PermissionError(13, "It is used by another process")
        return replace(source, place)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    with pytest.raises(rarebird.RarebirdError, match=r"predictions\.csv.*close that"):
        quick(clinic, output=tmp_path, force=True, seed=1)
    assert (contents(tmp_path), len(list(tmp_path.iterdir()))) == (old, len(old))


@pytest.mark.parametrize("verb", ["fit", "compare", "pretrain"])
def test_a_kill_at_a_random_moment(verb, clinic, photos, write, command, tmp_path):
    """The moment is drawn among the run's openings, renamings and removals of its files."""
    line = [verb, write(clinic), "--target", "outcome", "--learner", "logistic"]
    line += ["--sampler", "rus"]
    if verb == "pretrain":
        pytest.importorskip("torch")
        line = [verb, photos, "--method", "moco:model=resnet8,side=16", "--epochs", 3]
        line += ["--jobs", 1, "--device", "cpu"]
    command(*line, "-o", tmp_path / "old", "--seed", 1)
    shutil.copytree(tmp_path / "old", tmp_path / "new")
    moments = failing("@0", *line, "--force", "-o", tmp_path / "new")[1].count("moment")
    old, new = (results(tmp_path / name) for name in ("old", "new"))
    for moment in random.Random(verb).sample(range(1, moments + 1), min(KILLS, moments)):
        run = shutil.copytree(tmp_path / "old", tmp_path / f"run{moment}")
        assert failing(f"@{moment}", *line, "--force", "-o", run)[0] == -signal.SIGKILL
        left, aside = results(run).items(), [results(own) for own in run.glob(".run.*.part")]
        kept = {
            name.removeprefix("earlier-"): own
            for name, own in dict(*aside).items()
            if name.startswith("earlier-")
        }
        assert left <= old.items() or left <= new.items()
        assert left == new.items() or (dict(left) | kept) == old
        assert command(*line, "--force", "-o", run)[0] == 0
        assert results(run) == new


@pytest.mark.parametrize("fault", [".fit*4", "results.csv", "1000"])
def test_compare_goes_on_to_the_same_results(fault, clinic, write, command, tmp_path):
    line = (
        "compare",
        write(clinic),
        "--target",
        "outcome",
        "--learner",
        "logistic",
        "--sampler",
        "rus",
    )
    command(*line, "-o", tmp_path / "whole")
    assert failing(fault, *line, "-o", tmp_path / "run")[0] == (
        2 if fault.isdigit() else -signal.SIGKILL
    )
    assert command(*line, "-o", tmp_path / "run", "--force")[0] == 0
    assert contents(tmp_path / "run")["results.csv"] == contents(tmp_path / "whole")["results.csv"]
    reused = json.loads(contents(tmp_path / "run")["report.json"])["fits"]["reused"]
    assert (reused > 0) != fault.isdigit()


@pytest.mark.parametrize("fault", ["checkpoint.pt*2", "20000"])
def test_pretrain_goes_on_to_the_same_encoder(fault, photos, command, tmp_path):
    pytest.importorskip("torch")
    line = (
        "pretrain",
        photos,
        "--method",
        "moco:model=resnet8,side=16",
        "--epochs",
        3,
        "--jobs",
        1,
        "--device",
        "cpu",
    )
    command(*line, "-o", tmp_path / "whole")
    code, error = failing(fault, *line, "-o", tmp_path / "run")
    assert (code, "Traceback" in error) == (2 if fault.isdigit() else -signal.SIGKILL, False)
    assert command(*line, "-o", tmp_path / "run")[0] == 0
    found, expected = contents(tmp_path / "run"), contents(tmp_path / "whole")
    assert found["encoder.safetensors"] == expected["encoder.safetensors"]
    assert sorted(path.name for path in (tmp_path / "run").iterdir()) == sorted(expected)


def test_two_runs_share_one_cache(photos, tiny, tmp_path):
    pytest.importorskip("torch")
    cache = {"RAREBIRD_CACHE": str(tmp_path / "cache")}
    both = [
        launch("never", "fit", photos, "--encode", tiny, "-o", tmp_path / name, **cache)
        for name in "ab"
    ]
    assert [(own.communicate(), own.returncode)[1] for own in both] == [0, 0]
    expected = rarebird.fit(photos, encode=tiny).predictions.p_spot
    for name in "ab":
        found = pd.read_csv(tmp_path / name / "predictions.csv").p_spot
        pd.testing.assert_series_equal(found, expected, atol=0.02)
