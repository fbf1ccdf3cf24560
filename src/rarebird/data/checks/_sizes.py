"""Classes and groups too small to estimate."""

import numpy as np

from rarebird.arrays import Ints
from rarebird.errors import count
from rarebird.findings import Finding

SMALL_CLASS = 10
FEW_GROUPS = 10


def check_sizes(
    y: Ints,
    classes: tuple[str, ...],
    target: str,
    groups: Ints | None,
    column: str | None,
    among: str,
) -> list[Finding]:
    """Findings on the rows described by `among`, such as "the training rows"."""
    findings = []

    def few(sizes: Ints, least: int, noun: str, only: Ints) -> str:
        small = [i for i in np.argsort(sizes, kind="stable") if sizes[i] < least and only[i]]
        shown = ", ".join(f"{classes[i]!r} has {count(int(sizes[i]), noun)}" for i in small[:8])
        return shown + (
            f", and {len(small) - 8} more classes have as few" if len(small) > 8 else ""
        )

    rows = np.bincount(y, minlength=len(classes))
    if small := few(rows, SMALL_CLASS, "row", np.ones_like(rows)):
        message = (
            f"Among {among}, {small}. No class is dropped, but so few rows give only rough figures."
        )
        findings.append(Finding("small-class", target, message))
    if groups is None:
        return findings
    spread = np.bincount(np.unique(groups * len(classes) + y) % len(classes), minlength=len(rows))
    if (different := len(np.unique(groups))) < FEW_GROUPS:
        message = (
            f"Among {among}, {column!r} has only {count(different, 'group')}, "
            "so the intervals are rough."
        )
        findings.append(Finding("few-groups", column, message))
    elif small := few(spread, FEW_GROUPS // 2, "group", rows):
        message = f"Among {among}, {small} of {column!r}: too few to tell how it does in new ones."
        findings.append(Finding("few-groups", column, message))
    return findings
