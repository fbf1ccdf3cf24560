"""`pretrain`: from photos to an encoder that --encode accepts."""

import hashlib
from typing import Any

import numpy as np

from rarebird.arrays import Ints
from rarebird.catalog import ENCODER_FILE, Step
from rarebird.data.options import DataOptions
from rarebird.encoders import EncoderFile
from rarebird.errors import RarebirdError
from rarebird.files import RunFolder, StrPath, text_writer
from rarebird.method import whole
from rarebird.neural.device import running_on
from rarebird.neural.vision.sources import WRITTEN
from rarebird.parallel import Progress, run_all, silent, worker_count
from rarebird.report import Pretraining
from rarebird.study.neural import PROBE, with_start
from rarebird.study.recipe import pinned_encoding
from rarebird.workflows._for_pretraining import photo_prints
from rarebird.workflows._photo_set import PhotoSet
from rarebird.workflows._pretrain_report import pretraining_report

_FILES = (ENCODER_FILE, "report.html", "report.json")
_CHECKPOINT = "checkpoint.pt"


def pretrain(
    images: Any,
    *,
    method: str = "simclr",
    output: StrPath,
    force: bool = False,
    epochs: int | None = None,
    encode: str | None = None,
    target: str | None = None,
    groups: str | None = None,
    unlabelled: Any = None,
    photos: Any = None,
    photo_id: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    device: str = "auto",
    progress: Progress = silent,
) -> Pretraining | None:
    """Do what `rarebird pretrain` does. A run that was stopped goes on from its checkpoint.

    Under `torchrun`, the first process writes and returns the result, and the others return None.
    """
    whole(0).check("--seed", seed)
    worker_count(jobs)
    step = _step(method, epochs, encode)
    trainer = step.make(seed)
    folder = RunFolder(
        output,
        _FILES,
        force=force,
        inputs=[images, *(own.path for own in _sources(trainer))],
    )
    options = DataOptions(target=target, groups=groups, photos=photos, photo_id=photo_id)
    from rarebird.neural import ranks
    from rarebird.neural.checkpoint import Checkpoint

    def work(_: None) -> Pretraining | None:
        own = PhotoSet.read(images, options, trainer)
        more = None
        if unlabelled is not None:
            if trainer.labelled:
                raise RarebirdError(
                    f"{trainer.title} learns from labels, so it has no use for --unlabelled."
                )
            more = PhotoSet.read(unlabelled, DataOptions(), trainer, beside=own)
        key = hashlib.sha256(
            f"{step} {seed} {trainer.outside_inputs()} {own.digest} {more and more.digest}".encode()
        )
        checkpoint = Checkpoint(folder.path / _CHECKPOINT, key.hexdigest(), replaces=force)
        trainer.learn(
            own.frame,
            own.labels if trainer.labelled else None,
            unlabelled=more and more.frame,
            groups=own.groups,
            metadata=own.metadata,
            checkpoint=checkpoint,
        )
        if ranks.rank():
            return None
        own.findings += more.findings if more else []
        report = pretraining_report(own, step, trainer, seed, resumed=checkpoint.resumed)
        saved = EncoderFile(trainer.backbone_, step.name, _taught(own, trainer))
        texts = map(text_writer, (report.to_html, report.to_json))
        folder.write(dict(zip(_FILES, [saved.write, *texts], strict=True)))
        checkpoint.remove()
        return report

    with running_on(device), ranks.joined():
        shown = silent if ranks.rank() else progress
        return run_all(work, [None], jobs or ranks.cores(), shown, "Reading the photos")[0]


def _step(method: str, epochs: int | None, encode: str | None) -> Step:
    step = Step.parse(method, "pretrain")
    if epochs is not None:
        whole(1).check("--epochs", epochs)
        step = Step(step.name, tuple(own for own in step.arguments if own[0] != "epochs"))
        step = step.with_default("epochs", epochs)
    if encode in WRITTEN:
        raise RarebirdError(
            f"{encode} has no pretrained weights. Use --method {step.name}:model={encode}."
        )
    encoding = pinned_encoding(encode, Step("photos"))
    if [own.name for own in encoding] != ["photos"]:
        raise RarebirdError(
            "--encode names the network to start from, such as resnet18, or an encoder's folder. "
            f"There is none called {encode!r}."
        )
    return with_start(encoding, step, PROBE)[-1]


def _sources(trainer: Any) -> list[EncoderFile]:
    """The encoders that it starts from or copies."""
    return [*filter(None, map(EncoderFile.at, (trainer.model, getattr(trainer, "teacher", ""))))]


def _taught(own: PhotoSet, trainer: Any) -> Ints:
    """The photos whose labels went into it, here or into a network that it learned from."""
    prints = photo_prints(own.frame["photo"])
    earlier = (source.taught for source in _sources(trainer))
    return np.unique(np.concatenate([prints if trainer.labelled else prints[:0], *earlier]))
