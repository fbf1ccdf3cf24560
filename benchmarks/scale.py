"""Time and peak memory on a generated table: reading beside pandas, then the commands."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

GENERATE = """
import pyarrow as pa, pyarrow.csv, numpy as np, sys
from sklearn.datasets import make_classification
rows, columns = map(int, sys.argv[1:])
X, y = make_classification(rows, columns, n_informative=12, weights=[0.97], random_state=0)
labels = np.array(["common", "rare"])[y]
for name, values in (("full", X), ("short", X.round(2))):
    table = pa.table({f"x{i}": column for i, column in enumerate(values.T)} | {"class": labels})
    pyarrow.csv.write_csv(table, name + ".csv", pyarrow.csv.WriteOptions(quoting_style="none"))
"""
READ = """
import numpy, pandas, sys, timeit
from rarebird import read
name = sys.argv[1]
readers = lambda: read(name, target="class"), lambda: pandas.read_csv(name)
times = [[timeit.timeit(reader, number=1) for reader in readers] for _ in range(9)]
ours, theirs = numpy.median(times, axis=0)
print(f"read and check {name}: {ours:.2f} s, pandas {theirs:.2f} s, ratio {ours / theirs:.2f}")
"""


def timed(folder, words):
    start = time.perf_counter()
    command = [sys.executable, "-m", "rarebird", *words.split()]
    child = subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"rarebird {words} failed")
    print(f"rarebird {words}: {time.perf_counter() - start:.2f} s, {usage.ru_maxrss / 1e6:.2f} GB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", default="1000000")
    parser.add_argument("--columns", default="30")
    parser.add_argument("--read-only", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run(
            [sys.executable, "-c", GENERATE, args.rows, args.columns], cwd=folder, check=True
        )
        for file in ("full.csv", "short.csv"):
            subprocess.run([sys.executable, "-c", READ, file], cwd=folder, check=True)
        if not args.read_only:
            timed(folder, "--help")
            timed(folder, "fit full.csv --target class -o run")
            timed(folder, "predict run/model.rarebird full.csv -o out.csv")


if __name__ == "__main__":
    main()
