"""Real processes that are killed, run out of disk, or share a cache."""

import json
import os
import signal
import subprocess
import sys

import pandas as pd
import pytest

import rarebird

pytestmark = pytest.mark.skipif(os.name != "posix", reason="It uses signals and resource limits")

# It dies as it is about to put a file of this name in place, or may write no file over this size.
SCRIPT = """
import os, resource, signal, sys
from rarebird.cli import main

_, fault, *sys.argv[1:] = sys.argv
if fault.isdigit():
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(fault), int(fault)))
else:
    name, _, times = fault.partition("*")
    left = iter(range(int(times or 1) - 1))

    def watch(event, about):
        if event == "os.rename" and str(about[1]).endswith(name) and next(left, None) is None:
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
        assert all(
            own in (old[name], new[name]) for name, own in contents(tmp_path / "run").items()
        )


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
