"""The steps of .ci/installs, each run in the environment that it tries."""

import json
import re
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import pandas as pd
from PIL import Image

import rarebird

TARGET = {"target": "outcome"}


def data():
    rng, n = np.random.default_rng(0), 300
    table = pd.DataFrame(
        rng.normal(size=(n, 4)).round(2), columns=["age", "crp", "gpa_s1", "gpa_s2"]
    )
    ill = table.crp + table.gpa_s2 + rng.normal(size=n) > 1.5
    table["ward"], table["outcome"] = rng.choice(["a", "b", "é"], n), np.where(ill, "ill", "well")
    table["seen"] = np.datetime64("2024-01-01") + rng.integers(700, size=n)
    table.to_csv("table.csv", index=False)
    words = [" ".join(rng.choice(["no", "pain", "good", "night", "very", "ache"], 8)) for _ in ill]
    table.assign(note=words + np.where(ill, " bad", " fine")).to_csv("notes.csv", index=False)
    for at in range(30):
        (folder := Path("photos", "ab"[at % 2])).mkdir(parents=True, exist_ok=True)
        pixels = rng.integers(100 + 150 * (at % 2), size=(32, 32, 3), dtype=np.uint8)
        Image.fromarray(pixels).save(folder / f"{at}.png")


def deep():
    rarebird.pretrain("photos", method="simclr:model=resnet8", epochs=1, output="encoder")
    print(rarebird.fit("photos", encode="seg-edge + encoder"))
    print(rarebird.fit("photos"))
    print(rarebird.fit("table.csv", learner="gru", **TARGET))
    assert rarebird.fit("notes.csv", **TARGET).report.encoders


def web():
    rarebird.fit("table.csv", output="served", **TARGET)
    line = [sys.executable, "-m", "rarebird", "serve", "served", "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+/", server.stdout.readline())[0]
            rows = json.loads(pd.read_csv("table.csv", nrows=1).to_json(orient="records"))
            body, kind = json.dumps({"rows": rows}).encode(), {"Content-Type": "application/json"}
            ask = build_opener(ProxyHandler({})).open
            print(json.load(ask(Request(f"{address}api/predict", body, kind)))["rows"])
            assert b"<script" in ask(address).read()
        finally:
            server.terminate()


def dask():
    from distributed import LocalCluster

    with LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None) as cluster:
        far = rarebird.compare("table.csv", scheduler=cluster.scheduler_address, **TARGET)
    pd.testing.assert_frame_equal(
        far.to_frame(), rarebird.compare("table.csv", **TARGET).to_frame()
    )


if __name__ == "__main__":
    globals()[sys.argv[1]]()
