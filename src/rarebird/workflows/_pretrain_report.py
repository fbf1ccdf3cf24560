"""What `pretrain` says of the encoder that it made."""

from typing import Any

import numpy as np

from rarebird.arrays import Floats
from rarebird.catalog import Step
from rarebird.errors import count
from rarebird.findings import Finding
from rarebird.neural import health
from rarebird.parallel import one_thread
from rarebird.report import Pretraining
from rarebird.workflows._history import versions
from rarebird.workflows._photo_set import PhotoSet

_MAPPED = 1_000


def pretraining_report(
    own: PhotoSet, step: Step, trainer: Any, seed: int, *, resumed: bool
) -> Pretraining:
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
