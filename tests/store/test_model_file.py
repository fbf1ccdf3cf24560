import json
import os
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors import numpy as tensors

import rarebird
from rarebird import RarebirdError
from rarebird.data.frames import with_photos
from rarebird.data.options import ReadOptions
from rarebird.encoders import EncoderFile
from rarebird.forms import Record

SAVED = sorted((Path(__file__).parent / "saved").glob("*/*.rarebird"))


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("manifest.json")), tensors.load(
            archive.read("arrays.safetensors")
        )


def repack(path, manifest, arrays):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("manifest.json", json.dumps(manifest))
        archive.writestr("arrays.safetensors", tensors.save(arrays))
    return path


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_models_of_earlier_releases_predict_as_they_did(path):
    own_rows = path.stem in ("long", "related")
    rows = path.with_name(f"{path.stem}-rows.csv" if own_rows else "rows.csv")
    rows = path.with_name("photos") if path.stem in ("photos", "cnn") else rows
    rows = path.with_name("bands") if path.stem == "bands" else rows
    if path.stem == "sparse":
        rows = np.eye(300)[:12]
    expected = pd.read_csv(
        path.with_suffix(".csv"), dtype={"prediction": str, "who": str}, na_filter=False
    )
    # A network's precision depends on the processor.
    slack = 0.05 if '"digest"' in json.dumps(parts(path)[0]) else 1e-6
    found = rarebird.predict(path, rows)
    pd.testing.assert_frame_equal(found, expected, atol=slack, check_dtype=False)


def test_encoders_of_earlier_releases_embed_as_they_did():
    folder = Path(__file__).parent / "saved" / "v1-pretraining"
    saved, photos = EncoderFile.at(folder / "encoder"), with_photos(sorted(folder.glob("bands/*")))
    found, expected = saved.backbone.embed(photos.text)[0], np.load(folder / "features.npy")
    np.testing.assert_allclose(found, expected, atol=0.03 * expected.max())
    assert (saved.method, len(saved.taught)) == ("supcon", 30)


def test_models_of_earlier_releases_know_near_copies():
    folder = Path(__file__).parent / "saved" / "v1-indexes"
    model = rarebird.load(folder / "related.rarebird").model_
    options = ReadOptions()
    features = model.schema.features(
        model.schema.read(folder / "related-rows.csv", options), options
    )[0]
    columns = {column.name: column for column in model.schema.columns}
    assert {index.stored_as: index.matches(features, columns).all() for index in model.indexes} == {
        "text-index": True,
        "measurement-index": True,
        "value-index": True,
    }


def test_models_of_earlier_releases_know_their_training_rows(found):
    for path in (path for path in SAVED if path.stem == "text"):
        report = rarebird.evaluate(path, path.with_name("rows.csv")).report
        assert report.findings[0].message.startswith("12 of these 12 rows match")


def test_every_form_has_a_saved_model():
    assert {r["form"] for path in SAVED for r in parts(path)[0]["records"]} == set(Record.by_name)


def test_file_holds_no_code_paths_and_no_rows(run, clinic):
    manifest, arrays = parts(run[1] / "model.rarebird")
    assert not any(
        word in json.dumps(manifest) for word in ("sklearn.", "rarebird.", "numpy.", "lightgbm.")
    )
    incomes = max(np.isin(array, clinic.income).sum() for array in arrays.values())
    assert incomes < 50  # the encoder's quantiles
    assert [
        array.dtype for array in arrays.values() if array.shape[0] == 300 and array.ndim > 1
    ] == []


def test_foreign_newer_and_damaged_files(run, tmp_path):
    good, path = run[1] / "model.rarebird", tmp_path / "m"
    content = good.read_bytes()
    flipped = content[:5000] + bytes([content[5000] ^ 1]) + content[5001:]
    for bad, message in [
        (pickle.dumps(print), "not a rarebird model"),
        (b"", "not a rarebird model"),
        (content[:-100], "damaged"),
        (flipped, "damaged"),
    ]:
        path.write_bytes(bad)
        with pytest.raises(RarebirdError, match=message):
            rarebird.load(path)
    manifest, arrays = parts(good)
    with pytest.raises(RarebirdError, match="newer rarebird"):
        rarebird.load(repack(path, manifest | {"version": 99}, arrays))
    with pytest.raises(RarebirdError, match="not a rarebird model"):
        rarebird.load(repack(path, {"format": "other"}, arrays))
    trees = next(record for record in manifest["records"] if record["form"] == "trees")
    arrays[trees["children"]["array"]][0] = 0
    with pytest.raises(RarebirdError, match="loop"):
        rarebird.load(repack(path, manifest, arrays))


def test_a_mutated_manifest_predicts_or_is_refused(tmp_path):
    source = next(path for path in SAVED if path.stem == "blend")
    rng, refused = np.random.default_rng(0), 0
    junk = [
        None,
        -1,
        10**30,
        "x",
        [],
        {"record": 0},
        {"record": 999},
        {"array": "0"},
        {"array": "3"},
    ]
    for _ in range(rounds := int(os.environ.get("RAREBIRD_FUZZ", "200"))):
        manifest, arrays = parts(source)
        record = manifest["records"][rng.integers(len(manifest["records"]))]
        record[rng.choice(list(record))] = junk[rng.integers(len(junk))]
        try:
            rarebird.predict(repack(tmp_path / "m", manifest, arrays), source.with_name("rows.csv"))
        except RarebirdError:
            refused += 1
    assert refused > 0.7 * rounds


def test_a_failed_write_leaves_the_earlier_run_whole(clinic, quick, tmp_path, monkeypatch):
    quick(clinic, output=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}

    def full(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(zipfile.ZipFile, "writestr", full)
    with pytest.raises(RarebirdError, match="No space left"):
        quick(clinic, output=tmp_path, force=True, seed=1)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
