"""Settling the decimal mark and the order of day and month, or saying that it cannot be done."""

from collections.abc import Mapping

import numpy as np

from rarebird.arrays import Floats
from rarebird.data.options import ReadOptions
from rarebird.data.readings import CONVENTIONS, Readings
from rarebird.errors import RarebirdError, one_of
from rarebird.findings import Finding

_WORDS = {
    "point": "a decimal point",
    "comma": "a decimal comma",
    "day-first": "the day first",
    "month-first": "the month first",
}
#: Cells that must contradict the training format before a whole file is read in the other.
_PROOF = 3


def settle_formats(
    readings: Mapping[str, Readings],
    fitted: Mapping[str, str | None],
    options: ReadOptions,
    implied_decimal: str | None,
) -> tuple[dict[str, str | None], list[Finding]]:
    """Each column's convention, or None where nothing shows it and it makes no difference."""
    conventions: dict[str, str | None] = {}
    findings: list[Finding] = []
    for kind, (flag, choices) in CONVENTIONS.items():
        stated = getattr(options, flag)
        if stated is not None:
            one_of(f"--{flag}", stated, choices)
        # Columns that shared a convention in training are evidence for one another.
        peers: dict[str | None, Floats] = {}
        own = {name: found for name, found in readings.items() if found.kind == kind}
        for name, found in own.items():
            peers[fitted[name]] = peers.get(fitted[name], 0) + found.votes
        for name, found in own.items():
            usual, votes = fitted[name], peers[fitted[name]]
            if stated:
                chosen, reason = stated, None
            elif usual:
                chosen, reason = _after_training(name, found, votes, usual)
            else:
                chosen, reason = _from_evidence(name, found, votes, implied_decimal)
            conventions[name] = chosen
            if chosen:
                findings += _findings(name, found, chosen, reason)
    return conventions, findings


def _from_evidence(
    name: str, found: Readings, votes: Floats, implied: str | None
) -> tuple[str | None, str | None]:
    choices = CONVENTIONS[found.kind][1]
    if found.votes.any():
        if found.ambiguous and found.votes.min() > 0.25 * found.votes.max():
            raise _ambiguous(name, found, "the column's other values are written both ways")
        return choices[found.votes.argmax()], None
    if votes.min() < 0.05 * votes.max():
        return choices[votes.argmax()], "as in the file's other columns"
    if found.ambiguous is None:
        return None, None
    if implied in choices and "," not in found.ambiguous:
        return implied, "as is usual in this type of file"
    raise _ambiguous(name, found, "no other value settles it")


def _after_training(
    name: str, found: Readings, votes: Floats, usual: str
) -> tuple[str | None, str | None]:
    choices = CONVENTIONS[found.kind][1]
    same = choices.index(usual)
    if votes[1 - same] <= votes[same]:
        # A lone "2,500" may be the training data's thousands, or another program's decimals.
        doubt = not votes.any() and found.kind == "number" and ",."[same] in (found.ambiguous or "")
        return usual, "as in the training data" if doubt else None
    if np.ceil(votes[1 - same]) < _PROOF and found.ambiguous:
        raise _ambiguous(
            name, found, f"the training data had {_WORDS[usual]} while other cells here do not"
        )
    return choices[1 - same], "as this file's other values show, unlike the training data"


def _ambiguous(name: str, found: Readings, why: str) -> RarebirdError:
    flag, (first, second) = CONVENTIONS[found.kind]
    return RarebirdError(
        f"In column {name!r}, {found.ambiguous!r} is ambiguous: it could have {_WORDS[first]} or "
        f"{_WORDS[second]}, and {why}. Add --{flag} {first} or --{flag} {second}."
    )


def _findings(name: str, found: Readings, chosen: str, reason: str | None) -> list[Finding]:
    flag, choices = CONVENTIONS[found.kind]
    other = choices[1 - choices.index(chosen)]
    if found.votes[choices.index(other)] >= 1 and (found.votes.all() or found.ambiguous):
        message = (
            f"{name!r} was read with {_WORDS[chosen]}, but some of its cells only make sense with "
            f"{_WORDS[other]} and were read so. Check the column."
        )
        return [Finding("mixed-formats", name, message)]
    if reason and found.ambiguous:
        message = (
            f"In {name!r}, some values could be read in two ways. They were read with "
            f"{_WORDS[chosen]}, {reason}. If that is wrong, add --{flag} {other}."
        )
        return [Finding("assumed-format", name, message)]
    return []
