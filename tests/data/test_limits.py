"""Oversized input is refused by a process that could not hold it."""

import gzip
import subprocess
import sys
import zipfile

import openpyxl
import pandas as pd
import pytest

import rarebird

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_DATA")

CAPPED = """
import os, resource
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", ARROW_DEFAULT_MEMORY_POOL="system")
resource.setrlimit(resource.RLIMIT_DATA, (1500 << 20, 1500 << 20))
from rarebird.cli import main
main()
"""


def huge_file(path):
    with path.open("wb") as file:
        file.truncate(5 << 30)


def gzip_bomb(path):
    path.write_bytes(gzip.compress(b"1,2\n" * (1 << 22)) * 200)


def zip_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * (200 << 20))


def far_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "y"
    book.save(path)


def sparse_arff(path):
    head = "".join(f"@attribute a{i} real\n" for i in range(50_000))
    path.write_text(f"@relation r\n{head}@data\n" + "{}\n" * 100_000)


FILES = {
    "huge.csv": huge_file,
    "bomb.csv.gz": gzip_bomb,
    "bomb.xlsx": zip_bomb,
    "far.xlsx": far_cell,
    "sparse.arff": sparse_arff,
    "wide.csv": lambda p: p.write_text(("a," * 200_000 + "y\n") * 3),
    "cell.csv": lambda p: p.write_text("a,y\n" + "1,a\n2,b\n" * 99 + "x" * 3_000_000 + ",a\n"),
    "classes.csv": lambda p: p.write_text(
        "a,y\n" + "".join(f"{i},c{i // 2}\n" for i in range(4000))
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_refused_under_a_memory_cap(name, tmp_path):
    FILES[name](tmp_path / name)
    command = [sys.executable, "-c", CAPPED, "fit", name, "--target", "y", "-o", "out"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 2, done.stderr
    assert "limit" in done.stderr
    assert not (tmp_path / "out").exists()


def test_long_cells_within_the_limit_are_read(write):
    frame = rarebird.read(write(pd.DataFrame({"a": ["word " * 150_000 + "end"] * 3, "b": 1})))
    assert len(frame.a[2]) == 750_003
