"""Another model's predictions, read from a table beside the true labels."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from rarebird.arrays import Floats, Ints
from rarebird.data.cells import MISSING_WORDS, as_text, blank_out, is_word
from rarebird.data.columns import learn_columns
from rarebird.data.levels import find_levels
from rarebird.data.multilabel import present_class
from rarebird.data.options import ReadOptions
from rarebird.data.table import Table, relabel
from rarebird.data.target import Labels, column_tested, labels_in
from rarebird.errors import RarebirdError, listing
from rarebird.findings import Finding
from rarebird.spelling import key

_YES_NO = ({"true", "false"}, {"yes", "no"})


@dataclass(eq=False)
class Predictions:
    #: The columns that they came from.
    columns: list[str]
    decided: Ints  # -1 for a blank
    #: For each class, its probability, if there are scores.
    p: Floats | None = None
    #: Whether `p` was given, rather than worked out from a score on another scale.
    given: bool = True
    findings: list[Finding] = field(default_factory=list)


def read_predictions(
    table: Table,
    labels: Labels,
    positive: int,
    predicted: str,
    score: str | None,
    threshold: float | None,
    options: ReadOptions,
) -> Predictions:
    """`predicted` is a column of classes, a column of scores, or a condition on a column."""
    classes = labels.target.classes
    name = (
        table.find(predicted)
        or column_tested(table, predicted)
        or table.require(predicted, "--predicted")
    )
    if name == labels.target.column.name:
        raise RarebirdError("--predicted and --target are the same column.")
    decided, numbers = _as_classes(table, name, labels), _numbers(table, name, options)
    found, falling = Predictions([name], np.zeros(0, int)), False
    if not table.find(predicted) or threshold is not None or decided is None:
        if len(classes) > 2 or (table.find(predicted) and numbers is None):
            seen = as_text(table.columns[name]).unique().drop_null()[:1000].to_pylist()
            raise RarebirdError(
                f"{name!r} holds {listing(seen, 4)}, "
                f"but the classes are {listing(classes)}. Spell them alike, or make two classes of "
                f"each, as in --target '{labels.target.column.name}={classes[positive]}' "
                f"--predicted '{name}=VALUE'."
            )
        if numbers is not None and table.find(predicted):
            flagged = _flagged(numbers, labels.y, positive, threshold, found)
        else:
            flagged = labels_in(table, predicted, options, {}).y
        decided = np.where(flagged < 0, -1, np.where(flagged, positive, 1 - positive))
        if (
            score is None
            and numbers is not None
            and len(np.unique(numbers[~np.isnan(numbers)])) > 2
        ):
            score, falling = name, not table.find(predicted) and "<" in predicted.replace(name, "")
    found.decided = decided
    own = [table.find(f"p_{label}") for label in classes]
    if score is None and all(own):
        columns = [_numbers(table, str(column), options) for column in own]
        if all(column is not None for column in columns):
            found.p, found.columns = np.array(columns).T, [name, *map(str, own)]
            if not _are_chances(found.p):
                raise RarebirdError(
                    f"{listing(own)} must be probabilities from 0 to 1, not percentages."
                )
    elif score is not None:
        _add_scores(
            table, table.require(score, "--score"), labels, positive, options, found, falling
        )
    return found


def _as_classes(table: Table, name: str, labels: Labels) -> Ints | None:
    classes = labels.target.classes
    text = relabel(as_text(table.columns[name]), table.value_labels.get(name, {}))
    text = blank_out(text, is_word(text, MISSING_WORDS - {key(label) for label in classes}))
    if len(text.unique()) > 4 * len(classes) + 1:
        return None
    levels = find_levels(text, known=classes, exact=labels.target.column.exact_case)
    places = pd.Index(classes).get_indexer(levels.names)
    words, present = [key(own) for own in levels.names], present_class(labels.target)
    if len(classes) == 2 and present is not None and any({*words} <= pair for pair in _YES_NO):
        places = np.array(
            [present if word in ("true", "yes") else 1 - present for word in words], int
        )
    return None if (places < 0).any() else np.append(places, -1)[levels.codes]


def _numbers(table: Table, name: str, options: ReadOptions) -> Floats | None:
    parsed = learn_columns(table, [name], options, {})
    return parsed.values[name] if parsed.columns[name].kind == "number" else None


def _are_chances(numbers: Floats) -> bool:
    return not ((numbers < 0) | (numbers > 1)).any()


def _flagged(
    numbers: Floats, y: Ints, positive: int, threshold: float | None, found: Predictions
) -> Ints:
    known = ~np.isnan(numbers) & (y >= 0)
    if threshold is None and known.any():
        values, rows = np.unique(numbers[known], return_counts=True)
        nearest = np.abs(np.cumsum(rows[::-1])[::-1] - (y[known] == positive).sum()).argmin()
        threshold = 0.5 if _are_chances(numbers) else float(values[nearest])
        why = "" if _are_chances(numbers) else ", which flags about as many rows as have the class"
        message = (
            f"{found.columns[0]!r} was read as a score, and cut at {threshold:g} or more{why}. "
            "Give the cut that is really used with --threshold."
        )
        found.findings.append(Finding("assumed-threshold", found.columns[0], message))
    return np.where(np.isnan(numbers), -1, numbers >= (threshold or 0))


def _add_scores(
    table: Table,
    name: str,
    labels: Labels,
    positive: int,
    options: ReadOptions,
    found: Predictions,
    falling: bool,
) -> None:
    scores = _numbers(table, name, options)
    if scores is None or len(labels.target.classes) > 2:
        raise RarebirdError(
            f"--score needs two classes, and numbers in {name!r}. For more classes, give each a "
            "column of probabilities called p_<class>."
        )
    found.columns.append(name)
    if falling:  # A low score means the positive class.
        scores = 1 - scores
    if not _are_chances(scores):
        scores, found.given = _as_chances(scores, labels.y, positive), False
    found.p = np.column_stack([1 - scores, scores][:: 1 if positive else -1])


def _as_chances(scores: Floats, y: Ints, positive: int) -> Floats:
    """The share of the class among all rows that score alike, rising strictly with the score."""
    from sklearn.isotonic import isotonic_regression

    known, chances = ~np.isnan(scores) & (y >= 0), np.full(len(y), np.nan)
    _, rank, rows = np.unique(scores[known], return_inverse=True, return_counts=True)
    shares = isotonic_regression(np.bincount(rank, y[known] == positive) / rows, sample_weight=rows)
    chances[known] = (1 - 1e-6) * shares[rank] + 1e-6 * rank / len(rows)
    return chances
