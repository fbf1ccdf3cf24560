"""Copies of a row or a text, which would let a model be tested on what it was taught."""

import re
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import pdtrc

from rarebird.arrays import Ints, Rows, as_numbers, take_rows
from rarebird.data.cells import Cells, as_text, distinct
from rarebird.data.columns import Column
from rarebird.data.dataset import Dataset
from rarebird.data.dependence import keep_together, repeats, without_large_sets
from rarebird.data.folds import join_groups
from rarebird.data.images import near_duplicates
from rarebird.data.levels import spelling
from rarebird.errors import count
from rarebird.findings import Finding
from rarebird.photos import photo_columns, photos_in
from rarebird.spelling import hash_texts, hash_values, key

#: Rows are copies when independent columns would give fewer such rows than this.
_CHANCE = 0.02
_TOO_OFTEN = 1e-3
_RETWEET = re.compile(r"^(?:(?:rt|mt)\b ?@\w+:? ?)+|https?://t\.co/\S*")


def mix_bits(x: Any) -> Any:
    """The finishing step of SplitMix64. Saved models hold its results, so it cannot change."""
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


def _gist(text: str) -> str:
    """A text without case, spacing, a retweet's prefix or its shortened links."""
    return _RETWEET.sub("", key(text)).strip()


def _hash_column(values: pd.Series, column: Column) -> Any:
    if column.kind in ("number", "date"):
        numbers = as_numbers(values)
        if column.kind == "number":
            # Single precision, so that a round trip through a spreadsheet changes nothing.
            numbers = np.clip(numbers, -3e38, 3e38).astype(np.float32).astype(np.float64)
        return np.where(np.isnan(numbers), np.inf, numbers + 0.0).view(np.uint64)
    if column.kind == "image":
        digests = (own.digest[:8] if own else bytes(8) for own in photos_in(values))
        return np.frombuffer(b"".join(digests), "<u8")
    codes, seen = pd.factorize(values)
    same = _gist if column.kind == "text" else spelling(column.exact_case)
    return hash_texts([*map(same, seen.tolist()), ""])[codes]


def fingerprints(features: Rows, columns: Mapping[str, Column]) -> Any:
    """A 64-bit hash of each row."""
    if not hasattr(features, "iloc"):
        cells = mix_bits(
            mix_bits(features.indices.astype(np.uint64) + 1) + features.data.view(np.uint32)
        )
        running = np.append(np.uint64(0), np.cumsum(cells * (features.data != 0)))
        return np.diff(running[features.indptr])
    prints = np.zeros(len(features), np.uint64)
    for name, column in columns.items():
        prints = mix_bits(prints + _hash_column(features[name], column))
    return prints


def group_prints(cells: Cells) -> Any:
    """A 64-bit hash of each row's group, or 0 where it is blank."""
    codes, names = distinct(as_text(cells))
    hashes = hash_values(names.to_pylist())
    return np.append(hashes, np.uint64(0))[codes]


def _repeated(hashes: Any) -> Ints:
    """A code for each value that occurs more than once, and -1 for the others."""
    ordered = np.sort(hashes)
    twice = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    return pd.Index(twice).get_indexer(hashes)


def check_repeats(data: Dataset) -> None:
    """Keep exact copies of a text, a photo or a whole row with their original, and say so."""
    texts = [name for name, column in data.columns.items() if column.kind == "text"]
    for name in texts:
        hashes = _hash_column(data.features[name], data.columns[name])
        codes = without_large_sets(np.where(hashes == hash_texts([""]), -1, _repeated(hashes)))
        _keep(data, name, codes, "copies of a text", f"the text of another in {name!r}")
    for name in (photos := photo_columns(data.features)):
        hashes = _hash_column(data.features[name], data.columns[name])
        found = [np.where(hashes > 0, _repeated(hashes), -1), near_duplicates(data.features[name])]
        if (sets := join_groups(found)) is not None:
            codes = np.where(np.bincount(sets)[sets] > 1, sets, -1)
            _keep(data, name, codes, "copies of a photo", "the photo of another, exactly or nearly")
    if photos or not data.features.shape[1]:
        return
    copies = _copies(data)
    if (copies >= 0).any():
        codes = _beyond_chance(data, copies)
        data.copies = join_groups([codes])
        _keep(
            data, None, codes, "copies of a row", None if texts else "another in every column used"
        )


def _copies(data: Dataset) -> Ints:
    # A few columns tell most rows apart, so only the remaining ones are hashed in full.
    few = dict(islice(data.columns.items(), 4))
    copies = _repeated(fingerprints(data.features, few))
    rows = np.flatnonzero(copies >= 0)
    copies[rows] = _repeated(fingerprints(take_rows(data.features, rows), data.columns))
    return copies


def _beyond_chance(data: Dataset, copies: Ints) -> Ints:
    rows, n = np.flatnonzero(copies >= 0), len(copies)
    if not data.columns:
        return np.where(np.diff(data.features.indptr) > 3, copies, -1)
    log_expected = np.full(len(rows), np.log(n))
    for name in data.columns:
        codes = pd.factorize(data.features[name], use_na_sentinel=False)[0]
        log_expected += np.log(np.bincount(codes)[codes[rows]] / n)
    expected, size = np.exp(log_expected), np.bincount(copies[rows])[copies[rows]]
    # An ordinary row can still come too often, as in a table that was already oversampled.
    too_often = (expected < 3) & (pdtrc(size - 2, expected) < _TOO_OFTEN)
    copies = copies.copy()
    copies[rows[(expected > _CHANCE) & ~too_often]] = -1
    return copies


def _keep(data: Dataset, column: str | None, codes: Ints, copies: str, what: str | None) -> None:
    """`copies` describes them in the summary, and `what` in a finding, if they need one."""
    member = codes >= 0
    if not member.any() or not data.grouping:
        return
    keep_together(data, codes, copies, however_large=True)
    if what is None:
        return
    message = (
        f"{count(repeats(codes), 'row')} repeated {what}. Copies stay on one side of every split."
    )
    data.note("repeated-rows", column, message)
    labelled = np.unique(codes[member] * len(data.target.classes) + data.y[member])
    conflicts = int((np.bincount(labelled // len(data.target.classes)) > 1).sum())
    if conflicts:
        message = (
            f"In {count(conflicts, 'set')} of copies the labels conflict, so no model can get "
            "all of those rows right."
        )
        files = ""
        if column and data.columns[column].kind == "image":
            mixed = np.flatnonzero(np.bincount(labelled // len(data.target.classes)) > 1)[:10]
            each = (photos_in(data.features[column][codes == code])[:3] for code in mixed)
            names = (
                " and ".join("/".join(Path(p.path).parts[-2:]) for p in own if p) for own in each
            )
            files = f" See {'; '.join(names)}."
        data.findings.append(Finding("conflicting-labels", column, message + files, (files,)))
