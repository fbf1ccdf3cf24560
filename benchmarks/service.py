"""The prediction service: one row's latency, and then 32 clients for a minute, on loopback."""

import argparse
import http.client
import json
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from common import data_folder, split

import rarebird

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("tables", nargs="*", default=["mammography", "thyroid_sick", "anneal"])
parser.add_argument("--seconds", type=int, default=60)
given = parser.parse_args()


def client(port, rows, expected, seconds):
    """Each request's seconds, or NaN where its answer was not the command's."""
    connection = http.client.HTTPConnection("127.0.0.1", port)
    times = []
    end = time.time() + seconds
    for n in np.random.default_rng().integers(len(rows), size=10**5):
        start = time.perf_counter()
        connection.request("POST", "/api/predict", json.dumps({"rows": [rows[n]]}).encode())
        (found,) = json.load(connection.getresponse()).get("rows", [{}])
        same = found and all(abs(found[name] - p) < 1e-9 for name, p in expected[n].items())
        times.append(time.perf_counter() - start if same else np.nan)
        if time.time() > end:
            break
    return times


def megabytes(process):
    return (
        int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])
        // 1024
    )


for name in given.tables:
    X, new, y, _ = split(data_folder() / "tables" / f"{name}.csv", 0)
    with tempfile.TemporaryDirectory() as folder:
        rarebird.Classifier().fit(X, y).save(model := Path(folder, "model.rarebird"))
        new.to_csv(table := Path(folder, "new.csv"), index=False)
        work = (
            pd.read_csv(table).to_dict("records"),
            rarebird.predict(model, table).filter(regex="^p_").to_dict("records"),
        )
        line = [sys.executable, "-m", "rarebird", "serve", model, "--port", "0", "--folder", folder]
        with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server:
            port = int(re.search(r":(\d+)/", server.stdout.readline())[1])
            alone = client(port, *work, 4)
            print(f"{name}, {X.shape[1]} columns: {1e3 * np.median(alone):.1f} ms at the median")
            if name == given.tables[-1] and given.seconds:
                with ThreadPoolExecutor(32) as pool:
                    each = [pool.submit(client, port, *work, given.seconds) for _ in range(32)]
                    memory = []
                    for _ in range(6):
                        time.sleep(given.seconds / 6)
                        memory.append(megabytes(server))
                times = np.concatenate([own.result() for own in each])
                print(f"32 clients: {np.isnan(times).sum()} of {len(times):,} wrong; MB {memory}")
            server.terminate()
