"""Classes and groups too small to estimate."""

from dataclasses import replace

import numpy as np

from rarebird.arrays import Flags, Ints
from rarebird.data.dataset import Dataset
from rarebird.errors import count
from rarebird.findings import Finding

SMALL_CLASS = 10
FEW_GROUPS = 10


def check_sizes(data: Dataset, *, training: bool) -> list[Finding]:
    """Findings on the training rows, or on rows that were only scored."""
    if data.labels is not None:
        return [
            replace(finding, message=f"For {own.target.name!r}: {finding.message}")
            for own in data.each()
            for finding in check_sizes(own, training=training)
        ]
    among = f"Among the {'training' if training else 'scored'} rows"
    classes, rows, findings = data.target.classes, data.class_counts, []

    def few(sizes: Ints, small: Flags, noun: str) -> str:
        order = [i for i in np.argsort(sizes, kind="stable") if small[i]]
        shown = ", ".join(f"{classes[i]!r} has {count(int(sizes[i]), noun)}" for i in order[:8])
        return shown + f", and {len(order) - 8} more classes have as few" * (len(order) > 8)

    if small := few(rows, rows < SMALL_CLASS, "row"):
        message = f"{among}, {small}. No class is dropped, but few rows give only rough figures"
        message += ", and none give none." if not rows.all() else "."
        if training and (rows == 1).any():
            message += (
                " Cross-validation always misses a class of one row, which lowers balanced "
                "accuracy and the other means over classes. If the label is a slip, correct it."
            )
        findings.append(Finding("small-class", data.target.name, message))
    if data.groups is None:
        return findings
    column, different = data.groups_column, len(np.unique(data.groups))
    pairs = np.unique(data.groups.astype(np.int64) * len(rows) + data.y)
    spread = np.bincount(pairs % len(rows), minlength=len(rows))
    if different < FEW_GROUPS:
        effect = "are rough" if different > 1 else "hold for that group only"
        message = (
            f"{among}, {column!r} has only {count(different, 'group')}, so the intervals {effect}."
        )
        findings.append(Finding("few-groups", column, message))
    elif small := few(spread, (spread < FEW_GROUPS // 2) & (rows >= SMALL_CLASS), "group"):
        message = f"{among}, {small} of {column!r}: too few to tell how it does in new ones."
        findings.append(Finding("few-groups", column, message))
    return findings
