"""A real Dask scheduler and two workers on loopback, each in a folder of its own."""

import json
import subprocess
import sys
import time

import pandas as pd
import pytest

import rarebird

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture
def cluster(tmp_path):
    started = []

    def start(*arguments):
        folder = tmp_path / f"machine{len(started)}"
        folder.mkdir()
        line = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
        line += ["--dashboard-address", "127.0.0.1:0"]
        started.append(subprocess.Popen(line, cwd=folder, stderr=subprocess.DEVNULL))

    try:
        notice = tmp_path / "scheduler.json"
        start("scheduler", "--port", "0", "--scheduler-file", str(notice))
        with distributed.Client(scheduler_file=str(notice), timeout=60) as client:
            address = json.loads(notice.read_text())["address"]
            for _ in range(2):
                start("worker", address, "--no-nanny", "--nthreads", "1")
            client.wait_for_workers(2, timeout=90)
        yield address, started[1:]
    finally:
        for process in started:
            process.kill()
            process.wait()


def test_a_killed_worker_changes_nothing(cluster, clinic):
    address, workers = cluster
    flags = {"target": "outcome", "sampler": ["smote", "ccr", "nras:least=6"], "repeats": 2}
    flags["learner"] = ["lightgbm", "stacking:members=knn+logistic"]

    def kill_one(stage, done, total):
        if stage.startswith("Fitting") and done == 15:
            workers[0].kill()
            time.sleep(0.1)

    remote = rarebird.compare(clinic, **flags, scheduler=address, progress=kill_one)
    assert workers[0].poll() is not None
    pd.testing.assert_frame_equal(remote.to_frame(), rarebird.compare(clinic, **flags).to_frame())
