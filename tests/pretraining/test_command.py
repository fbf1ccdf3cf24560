"""`rarebird pretrain`, and the encoder that it writes."""

import json
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from safetensors import numpy as tensors

import rarebird
from rarebird import RarebirdError
from rarebird.encoders import EncoderFile, _encoder_file
from rarebird.neural import checkpoint

TINY = "model=resnet8,batch=16"


@pytest.fixture(scope="module")
def folder(weaves):
    return Path(weaves.photo[0]).parents[1]


@pytest.fixture(scope="module")
def encoder(folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("made") / "my encoder, 1+1"
    rarebird.pretrain(folder, method=f"aag:{TINY}", epochs=12, output=path)
    return path


def weights(path):
    return tensors.load_file(path / "encoder.safetensors")


def test_a_model_made_with_an_encoder_stands_alone(encoder, folder, command, tmp_path):
    assert sorted(own.name for own in encoder.iterdir()) == [
        "encoder.safetensors",
        "report.html",
        "report.json",
    ]
    report = json.loads((encoder / "report.json").read_text("utf-8"))
    assert [len(own) for own in report["epochs"].values()] == [12, 12, 12]
    assert report["epochs"]["loss"][-1] < report["epochs"]["loss"][0]
    assert (report["collapsed"], len(report["map"]["x"])) == (False, 96)
    assert (encoder / "report.html").read_text("utf-8").count("<svg") == 2
    copy = shutil.copytree(encoder, tmp_path / "copy")
    for name, path in ("a", encoder), ("b", copy / "encoder.safetensors"):
        assert command("fit", folder, "--encode", path, "-o", tmp_path / name)[0] == 0
    shutil.rmtree(copy)
    assert rarebird.evaluate(tmp_path / "b", folder).report.metrics["roc_auc"].value > 0.95


def test_training_goes_on_from_an_encoder(encoder, folder, tmp_path):
    rarebird.pretrain(
        folder, method="byol:rate=1e-9", epochs=1, encode=str(encoder), output=tmp_path
    )
    name = "weights/body.0.weight"
    np.testing.assert_array_equal(weights(tmp_path)[name], weights(encoder)[name])
    result = rarebird.fit(
        folder, encode=str(tmp_path), learner="cnn:frozen=0.5,epochs=3,rate=0.003", folds=2
    )
    assert result.report.metrics["roc_auc"].value > 0.9
    assert f"model={tmp_path}" in result.report.leaderboard[-1]["recipe"]
    with pytest.raises(RarebirdError, match="a network of its own"):
        rarebird.fit(folder, encode=str(tmp_path), learner="resnet50")


class Stop(BaseException):
    pass


@pytest.mark.parametrize(
    ("method", "steps"), [("tsc", 15), ("sdclr", 9), ("procl", 13), ("mak", 30)]
)
def test_a_stopped_run_goes_on_to_the_same_encoder(
    method, steps, folder, weaves_of, tmp_path, monkeypatch
):
    monkeypatch.setattr(checkpoint, "_LEAST_WAIT", 0)
    monkeypatch.setattr(checkpoint, "_WAIT", 0)
    monkeypatch.setattr("os.fsync", lambda _: None)
    flags, ticks = {"method": f"{method}:{TINY}", "epochs": 3}, count()
    if method == "mak":
        weaves_of(tmp_path / "pool", 20, seed=1)
        flags["unlabelled"] = tmp_path / "pool"

    def stop(stage, done, total):
        if stage.startswith("Pretraining") and next(ticks) == steps:
            raise Stop

    whole = rarebird.pretrain(folder, output=tmp_path / "whole", **flags)
    with pytest.raises(Stop):
        rarebird.pretrain(folder, output=tmp_path / "parts", progress=stop, **flags)
    with pytest.raises(RarebirdError, match="other photos or settings"):
        rarebird.pretrain(folder, output=tmp_path / "parts", seed=1, **flags)
    resumed = rarebird.pretrain(folder, output=tmp_path / "parts", **flags)
    assert "going on from a checkpoint" in resumed.summary[0]
    assert resumed.epochs == whole.epochs
    np.testing.assert_equal(weights(tmp_path / "parts"), weights(tmp_path / "whole"))
    assert len([*(tmp_path / "parts").iterdir()]) == 3


def test_earlier_work_is_replaced_only_by_force(encoder, folder, tmp_path):
    flags = {"method": f"simclr:{TINY}", "epochs": 1}
    with pytest.raises(RarebirdError, match="already exists"):
        rarebird.pretrain(folder, output=encoder, **flags)
    with pytest.raises(RarebirdError, match="own input"):
        rarebird.pretrain(folder, output=encoder, encode=str(encoder), force=True)
    (tmp_path / "checkpoint.pt").write_bytes(b"PK half")
    with pytest.raises(RarebirdError, match="is damaged"):
        rarebird.pretrain(folder, output=tmp_path, **flags)
    assert rarebird.pretrain(folder, output=tmp_path, force=True, **flags).photos == 96


def test_collapse_is_reported(tmp_path, command):
    (tmp_path / "flat").mkdir()
    for n in range(20):
        Image.new("RGB", (8 + n % 2, 8 + n), "black").save(tmp_path / "flat" / f"{n}.png")
    code, out, _ = command(
        "pretrain",
        tmp_path / "flat",
        "--method",
        f"simsiam:{TINY}",
        "--epochs",
        2,
        "-o",
        tmp_path / "e",
    )
    assert code == 0
    assert "[collapse]" in out


def test_an_encoder_that_saw_labels_is_never_scored_on_them(weaves_of, tmp_path, tiny, found):
    for part, seed in ("train", 0), ("test", 1):
        weaves_of(tmp_path / "set" / part, 30, seed)
    report = rarebird.pretrain(
        tmp_path / "set", method=f"supcon:{TINY}", epochs=1, output=tmp_path / "e"
    )
    assert report.photos <= 30
    rarebird.pretrain(
        tmp_path / "set", encode=str(tmp_path / "e"), epochs=1, output=tmp_path / "further"
    )
    for name in ("e", "further"):
        with pytest.raises(RarebirdError, match=r"taught the labels of .* would be scored"):
            rarebird.fit(tmp_path / "set" / "train", encode=str(tmp_path / name))
    assert found(
        rarebird.fit(tmp_path / "set", encode=str(tmp_path / "e"), folds=2), "seen-in-training"
    )


def test_a_pool_adds_no_copy_of_a_training_or_test_photo(weaves_of, tmp_path):
    for part, seed in ("set/train", 0), ("set/test", 1), ("pool", 0), ("pool", 1), ("pool", 2):
        weaves_of(tmp_path / part, 12, seed)
    flags = {"method": f"simclr:{TINY}", "epochs": 1, "output": tmp_path / "e"}
    assert rarebird.pretrain(tmp_path / "set", unlabelled=tmp_path / "pool", **flags).photos == 24


def test_evaluate_knows_the_photos_that_the_encoder_was_taught(folder, weaves_of, tmp_path, found):
    rarebird.pretrain(folder, method=f"supcon:{TINY}", epochs=1, output=tmp_path / "e")
    weaves_of(tmp_path / "other", 30, 1)
    model = rarebird.fit(tmp_path / "other", encode=str(tmp_path / "e"), folds=2).model
    assert found(rarebird.evaluate(model, folder), "seen-in-training")


def test_foreign_newer_and_damaged_encoders(encoder, tmp_path, monkeypatch):
    content = (encoder / "encoder.safetensors").read_bytes()
    with monkeypatch.context() as patch:
        saved = EncoderFile.at(encoder)
        patch.setattr(_encoder_file, "FORMAT_VERSION", 99)
        saved.write(tmp_path / "newer")
    cases = [
        (content[:-9], "damaged"),
        (content[:-1] + bytes([content[-1] ^ 1]), "damaged"),
        (tensors.save({"a": np.zeros(1)}), "not an encoder"),
        ((tmp_path / "newer").read_bytes(), "newer rarebird"),
    ]
    for n, (bad, message) in enumerate(cases):
        (tmp_path / f"{n}.safetensors").write_bytes(bad)
        with pytest.raises(RarebirdError, match=message):
            EncoderFile.at(tmp_path / f"{n}.safetensors")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--method", "smote"], "goes with --sampler"),
        (["--epochs", 0], "--epochs must be"),
        (["--encode", "ngrams"], "the network to start from"),
        (["--method", "micle:model=resnet8"], "--groups class"),
        (["--method", "supcon", "--unlabelled", "x"], "no use for --unlabelled"),
    ],
)
def test_a_mistake_is_explained(flags, message, folder, command, tmp_path):
    code, _, error = command("pretrain", folder, *flags, "-o", tmp_path / "e")
    assert code == 2
    assert message in error
    assert not (tmp_path / "e").exists()


def launch(*arguments):
    line = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--standalone",
        "--local-addr=127.0.0.1",
    ]
    done = subprocess.run(
        [*line, *map(str, arguments)], capture_output=True, text=True, timeout=300
    )
    assert not done.returncode, done.stderr[-3_000:]
    return done.stdout


def test_two_processes_take_the_step_of_one_with_all_its_negatives(tmp_path):
    (tmp_path / "step.py").write_text(
        """
import numpy as np, torch
from rarebird.neural import losses, loop, ranks
from rarebird.neural.device import running_on

def trained():
    torch.manual_seed(0)
    network, head, x = torch.nn.Linear(4, 3), torch.nn.Linear(3, 3), torch.randn(2, 8, 4)
    whole = torch.nn.ModuleList([network, head])

    def loss(rows):
        return losses.nt_xent(*(head(ranks.gather(network(view[ranks.share(rows)]))) for view in x))

    how = {"descent": loop.Descent("sgd"), "mixed_precision": False}
    loop.train(whole, [(whole, 0.1)], lambda _: [np.arange(8)], loss, 3, **how)
    return whole.state_dict()

alone = trained()
with running_on("cpu"), ranks.joined():
    torch.testing.assert_close(trained(), alone)
    print("agreed in", ranks.size())
"""
    )
    assert launch(tmp_path / "step.py").count("agreed in") == 2


def test_two_processes_write_one_encoder(folder, tmp_path):
    flags = "--method", f"tsc:{TINY}", "--epochs", 6, "--device", "cpu"
    out = launch("-m", "rarebird", "pretrain", folder, *flags, "-o", tmp_path)
    assert out.count("Trained resnet8") == 1
    loss = json.loads((tmp_path / "report.json").read_text("utf-8"))["epochs"]["loss"]
    assert loss[-1] < loss[0]
