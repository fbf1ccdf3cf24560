"""Things that the user should know about their data or their result."""

from dataclasses import dataclass
from typing import Literal

#: Stable codes. Each has an entry in docs/findings.md.
Code = Literal[
    "leak-blanks",
    "leak-code",
    "leak-name",
    "strong-column",
    "identifier",
    "repeating-id",
    "constant-column",
    "nearly-empty",
    "repeated-rows",
    "conflicting-labels",
    "unlabelled-rows",
    "merged-spellings",
    "label-looks-missing",
    "small-class",
    "few-groups",
    "stray-values",
    "assumed-format",
    "mixed-formats",
    "skipped-lines",
    "short-rows",
    "renamed-column",
    "sheet-chosen",
    "row-weights",
    "redcap-export",
    "undated-rows",
    "unseen-categories",
    "unseen-class",
    "seen-in-training",
    "aim-not-met",
    "no-signal",
    "near-perfect",
    "method-note",
    "recipe-failed",
    "model-holds-rows",
    "ngrams-only",
    "adds-nothing",
    "sequences",
    "banded",
    "broken-photos",
    "unmatched-photos",
    "unfamiliar-photos",
    "skipped-files",
    "case-folders",
    "unlabelled-pool",
    "collapse",
    "overall-rule",
    "levelled-down",
    "gap-remains",
    "assumed-threshold",
    "needs-review",
]


@dataclass(frozen=True)
class Finding:
    """One observation: a stable code, the column it is about (if any) and a plain message."""

    code: Code
    column: str | None
    message: str
