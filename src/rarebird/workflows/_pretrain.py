"""`pretrain`: from photos to an encoder that --encode accepts."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rarebird.arrays import Floats, Ints
from rarebird.catalog import ENCODER_FILE, Step
from rarebird.data.images import holds_photos, read_photos
from rarebird.data.options import DataOptions
from rarebird.data.prepare import group_codes, metadata_of
from rarebird.data.readers import read_table
from rarebird.data.readers._photos import CLASS, FOLDER
from rarebird.data.table import Table
from rarebird.encoders import EncoderFile
from rarebird.errors import RarebirdError, count
from rarebird.files import RunFolder, StrPath, text_writer
from rarebird.findings import Finding
from rarebird.method import whole
from rarebird.neural import health
from rarebird.neural.device import running_on
from rarebird.neural.vision.sources import WRITTEN
from rarebird.parallel import Progress, one_thread, run_all, silent, worker_count
from rarebird.report import Pretraining
from rarebird.study.neural import PROBE, with_start
from rarebird.study.recipe import pinned_encoding
from rarebird.workflows._for_pretraining import photo_prints, repeats
from rarebird.workflows._history import versions

_FILES = (ENCODER_FILE, "report.html", "report.json")
_CHECKPOINT = "checkpoint.pt"
_MAPPED = 1_000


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
        Path(output).expanduser(),
        _FILES,
        force=force,
        inputs=[images, *(own.path for own in _sources(trainer))],
    )
    options = DataOptions(target=target, groups=groups, photos=photos, photo_id=photo_id)
    from rarebird.neural import ranks
    from rarebird.neural.checkpoint import Checkpoint

    def work(_: None) -> Pretraining | None:
        own = _Photos.read(images, options, trainer)
        more = None
        if unlabelled is not None:
            if trainer.labelled:
                raise RarebirdError(
                    f"{trainer.title} learns from labels, so it has no use for --unlabelled."
                )
            more = _Photos.read(unlabelled, DataOptions(), trainer, beside=own)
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
        report = _report(own, step, trainer, seed, resumed=checkpoint.resumed)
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


@dataclass(eq=False)
class _Photos:
    name: str
    frame: pd.DataFrame
    #: Each photo's label or folder, or "".
    labels: Any
    groups: Ints | None
    metadata: pd.DataFrame
    findings: list[Finding]
    every: "pd.Series"

    @classmethod
    def read(
        cls, source: Any, options: DataOptions, trainer: Any, beside: "_Photos | None" = None
    ) -> "_Photos":
        """`beside` leaves out any that repeat its photos, those of its test folder too."""
        table = read_table(source, options)
        findings = list(table.findings)
        if not (
            column := next((name for name in table.columns if holds_photos(table, name)), None)
        ):
            raise RarebirdError(
                f"{table.name} has no photos. To pretrain on a table's rows, use `rarebird fit "
                "--pretrain`."
            )
        photos = read_photos(table, column, table.columns[column], findings)
        kept, labels = photos.notna().to_numpy(copy=True), _labels(table, options.target)
        if table.held is not None:
            tested = table.held.copy()
            tested[~tested] = repeats(photos[~tested], photos[tested])
            kept &= ~tested
            message = (
                f"Left out {count(int(tested.sum()), 'photo')} in the test folder or copied from "
                "it, so that they can still test the encoder."
            )
            findings.append(Finding("skipped-files", None, message))
        if beside and (again := kept & repeats(photos, beside.every)).any():
            kept &= ~again
            left = count(int(again.sum()), "photo")
            message = f"Left out {left} of {table.name} that {beside.name} has too."
            findings.append(Finding("unlabelled-pool", None, message))
        if trainer.labelled:
            kept &= labels != ""
            if len(set(labels[kept])) < 2:
                raise RarebirdError(
                    f"{trainer.title} learns from labels, and needs two classes or more: a "
                    "subfolder for each, or a table's --target. simclr needs none."
                )
        name = (
            table.require(options.groups, "--groups")
            if options.groups
            else FOLDER
            if table.of_photos and FOLDER in table.columns
            else None
        )
        groups = group_codes(table, name, findings)[kept] if name else None
        metadata = metadata_of(
            table, [name for name in trainer.metadata_columns if table.find(name)]
        )
        frame = photos[kept].reset_index(drop=True).to_frame("photo")
        return cls(table.name, frame, labels[kept], groups, metadata[kept], findings, photos)

    @property
    def digest(self) -> str:
        about = self.metadata.assign(
            **{
                " photo": photo_prints(self.frame["photo"]),
                " label": self.labels,
                " group": self.groups,
            }
        )
        return hashlib.sha256(pd.util.hash_pandas_object(about, index=False).to_numpy()).hexdigest()


def _labels(table: Table, target: Any) -> Any:
    name = table.require(target, "--target") if target else CLASS if table.of_photos else None
    return np.array(metadata_of(table, [name or ""]).iloc[:, 0].fillna(""), object)


def _taught(own: _Photos, trainer: Any) -> Ints:
    """The photos whose labels went into it, here or into a network that it learned from."""
    prints = photo_prints(own.frame["photo"])
    earlier = (source.taught for source in _sources(trainer))
    return np.unique(np.concatenate([prints if trainer.labelled else prints[:0], *earlier]))


def _report(own: _Photos, step: Step, trainer: Any, seed: int, *, resumed: bool) -> Pretraining:
    rows = np.sort(np.random.default_rng(seed).permutation(len(own.frame))[:_MAPPED])
    backbone, trace = trainer.backbone_, trainer.trace_
    features = backbone.embed(own.frame["photo"].iloc[rows])[0]
    wrong = health.collapse(features, trace, labelled=trainer.labelled)
    findings = [Finding("collapse", None, wrong)] if wrong else []
    findings += [*own.findings, *(Finding("method-note", None, note) for note in trainer.notes_)]
    metrics = {name: values[-1] for name, values in vars(trace).items()}
    metrics["dimensions"] = health.dimensions(health.unit(features))
    x, y = _placed(features, seed).round(3).T.tolist()
    network = {"name": backbone.name, "side": backbone.side, "features": features.shape[1]}
    used = f"{metrics['dimensions']:.0f} of its {features.shape[1]:,} dimensions"
    summary = [
        f"Trained {backbone.name} at {backbone.side} pixels with {step.name}, on "
        f"{count(trainer.rows_, 'photo')} for {count(trainer.epochs_, 'epoch')}"
        + (", going on from a checkpoint." if resumed else "."),
        f"The loss went from {trace.loss[0]:.3f} to {trace.loss[-1]:.3f}. Alignment is "
        f"{metrics['alignment']:.2f} and uniformity {metrics['uniformity']:.2f}. The embedding "
        + ("has collapsed." if wrong else f"has not collapsed: it uses about {used}."),
    ]
    return Pretraining(
        own.name,
        str(step),
        network | {"bands": list(backbone.band_counts)},
        trainer.rows_,
        trace,
        metrics,
        bool(wrong),
        {"x": x, "y": y, "folder": own.labels[rows].tolist()},
        findings,
        int(seed),
        dict(versions()),
        summary,
    )


def _placed(features: Floats, seed: int) -> Floats:
    from sklearn.manifold import TSNE

    # A little noise, since it cannot place points that all coincide.
    z = health.unit(features) + np.random.default_rng(seed).normal(0, 1e-6, features.shape)
    placing = TSNE(perplexity=min(30, (len(z) - 1) / 3), max_iter=500, random_state=seed)
    with one_thread():
        return placing.fit_transform(z).astype(float)
