"""Things that the user should know about their data or their result."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from rarebird.errors import RarebirdWarning

_OURS = (f"{Path(__file__).parent}{os.sep}",)

#: Stable codes. Each has an entry in docs/findings.md.
Code = Literal[
    "leak-blanks",
    "leak-code",
    "leak-name",
    "leak-order",
    "leak-follow-up",
    "strong-column",
    "one-column",
    "identifier",
    "repeating-id",
    "constant-column",
    "nearly-empty",
    "repeated-rows",
    "repeated-subjects",
    "near-copies",
    "copies-unchecked",
    "synthetic-rows",
    "runs-in-time",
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
    #: Parts of the message that quote cells or file names, which may identify someone. The person
    #: who runs rarebird sees them, and reports leave them out.
    private: tuple[str, ...] = field(default=(), repr=False, compare=False)

    @property
    def public_message(self) -> str:
        """The message as a report gives it."""
        message = self.message
        for part in self.private:
            message = message.replace(part, "")
        return message

    @property
    def leaves_out_column(self) -> bool:
        return self.column is not None and self.message.startswith("Left out")


def warn(findings: Iterable[Finding]) -> None:
    """Raise each finding as a warning at the line of the user's program that called rarebird."""
    for finding in findings:
        warnings.warn(finding.message, RarebirdWarning, skip_file_prefixes=_OURS)


def warn_about_training(findings: Iterable[Finding]) -> None:
    """Warn of every column and every row that training did without, and of any leak."""
    codes = "leak", "unlabelled-rows", "synthetic-rows"
    warn(f for f in findings if f.leaves_out_column or f.code.startswith(codes))
