"""A model's score on photos that were made worse, by accident or on purpose."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from rarebird.arrays import Ints, Rows, thin_classes
from rarebird.assess.metrics import Assessment, Scored
from rarebird.assess.resample import Estimate
from rarebird.data.dataset import Dataset
from rarebird.forms import Blend, Chain, ColumnEncoding, Form, Linear, PhotoCode, Segment, with_edit
from rarebird.neural.device import threads
from rarebird.parallel import Progress, run_all
from rarebird.photos import CORRUPTIONS, Photo, examine, photo_columns, photos_in, pixels, to_column
from rarebird.study.model import Model

_PHOTOS, _ATTACKED = 120, 40
_ATTACKS = {"FGSM": 1, "PGD": 10}  # steps
_REACHES = (1, 2, 4, 8)  # of 255


@dataclass(frozen=True)
class Curve:
    """Balanced accuracy at each of `levels`, the first of which is no change."""

    name: str
    photos: int
    levels: list[float]
    scores: list[Estimate]


def robustness_curves(
    model: Model, data: Dataset, sensitive: Any, jobs: int | None, progress: Progress
) -> list[Curve]:
    """On a sample with as many of each class as can be had. An attack needs a linear member."""
    names = photo_columns(data.features)
    there = np.flatnonzero(data.features[names[0]].notna())

    def curve(
        name: str, most: int, levels: list[float], change: Callable[[Rows, Ints, float], Rows]
    ) -> Curve:
        rows = there[thin_classes(data.y[there], most, np.random.default_rng(0))[0]]
        X, y, scores = data.features.iloc[rows], data.y[rows], []
        for n, level in enumerate(levels):
            progress(f"Robustness: {name}", n, len(levels))
            p = model.probabilities(change(X, y, level) if n else X, jobs)
            decided = model.decide(p, X, None if sensitive is None else sensitive.iloc[rows])
            scores.append(
                Assessment(Scored(y, p, decided, model.positive)).overall()["balanced_accuracy"]
            )
        return Curve(name, len(rows), levels, scores)

    def corrupting(name: str) -> Callable[[Rows, Ints, float], Rows]:
        return lambda X, y, level: with_edit(
            X, names, f"{name}:{CORRUPTIONS[name][int(level) - 1]}"
        )

    curves = [curve(name, _PHOTOS, [0, 1, 2, 3, 4, 5], corrupting(name)) for name in CORRUPTIONS]
    if target := _target(model):
        with TemporaryDirectory() as folder:

            def attacking(steps: int) -> Callable[[Rows, Ints, float], Rows]:
                return lambda X, y, reach: _attacked(
                    *target, X, y, int(reach), steps, Path(folder), jobs
                )

            curves += [
                curve(name, _ATTACKED, [0, *_REACHES], attacking(steps))
                for name, steps in _ATTACKS.items()
            ]
    return curves


def _steps(form: Form) -> Iterator[Form]:
    for step in form.steps if isinstance(form, Chain) else ():
        yield from _steps(step) if isinstance(step, Chain) else [step]


def _target(model: Model) -> tuple[ColumnEncoding, Linear] | None:
    """The heaviest member whose scores are linear in a network's features of every class."""
    blend = next(_steps(model.scorer))
    assert isinstance(blend, Blend)
    for at in np.argsort(-blend.weights):
        *before, encoding, head, _ = [None, *_steps(blend.members[at])]
        if any(isinstance(step, Segment) for step in before):
            continue
        if isinstance(encoding, ColumnEncoding) and isinstance(head, Linear):
            outputs = 2 if head.link == "logistic" else len(head.bias)
            if outputs == len(model.class_counts) and any(
                isinstance(own, PhotoCode) and not own.backbone.bands for own in encoding.codes
            ):
                return encoding, head
    return None


def _attacked(
    encoding: ColumnEncoding,
    head: Linear,
    X: Rows,
    y: Ints,
    reach: int,
    steps: int,
    folder: Path,
    jobs: int | None,
) -> Rows:
    import torch
    from PIL import Image

    from rarebird.neural.vision.attacks import attack

    name, code = next(
        pair
        for pair in zip(encoding.names, encoding.codes, strict=True)
        if isinstance(pair[1], PhotoCode)
    )
    assert isinstance(code, PhotoCode)
    network, width = code.backbone.network, code.code(code.centre[None]).shape[1]
    # The photo's columns lie before those of the later codes.
    later = list(zip(encoding.names, encoding.codes, strict=True))[encoding.names.index(name) + 1 :]
    end = len(head.weights) - sum(
        own.apply(X[n][:1]).shape[1] for n, own in later if own.stored_as != "number-code"
    )
    slopes = head.weights[end - width : end]
    slopes = code.scale[:, None] * (
        slopes if code.axes is None else code.axes.astype(float) @ slopes
    )
    slopes = np.hstack([0 * slopes, slopes]) if head.link == "logistic" else slopes
    matrix, centre = (
        torch.tensor(own, dtype=torch.float32, device=network.mean.device)
        for own in (slopes, code.centre)
    )
    photos = [own for own in photos_in(X[name]) if own]

    def scores(x: Any) -> Any:
        return (network.embed(x.to(network.mean.dtype), code.backbone.pooled) - centre) @ matrix

    def batch(start: int) -> list[Photo]:
        images = np.array([pixels(own, code.backbone.side) for own in photos[start : start + 4]])
        with threads(1):
            images = attack(
                scores,
                images,
                y[start : start + 4],
                reach,
                steps,
                network.mean.device,
                np.random.default_rng(start),
            )
        for n, image in enumerate(images, start):
            Image.fromarray(image).save(folder / f"{n}.png")
        # The edit changes nothing, but keeps these out of the cache.
        return [
            examine("", str(folder / f"{n}.png")).edited("brighter:1")
            for n in range(start, start + len(images))
        ]

    return X.assign(
        **{
            name: to_column(
                own for part in run_all(batch, range(0, len(photos), 4), jobs) for own in part
            )
        }
    )
