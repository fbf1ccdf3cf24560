"""Forms that work on the words of a text. Their patterns are RE2's."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from rarebird.arrays import Floats, Ints, Matrix, Rows, ratio
from rarebird.forms._base import Form, require

_WEKA_SPLITS = " \r\n\t.,;:'\"()?!"


def _cells(texts: Rows) -> Any:
    return pa.array(texts.fillna("").tolist(), pa.large_string())


def _split(cells: Any) -> tuple[Any, Ints]:
    """The words between spaces, and the row of each."""
    lists = pc.split_pattern(cells, " ")
    words, rows = pc.list_flatten(lists), pc.list_parent_indices(lists)
    some = pc.not_equal(words, "")
    return words.filter(some), rows.filter(some).to_numpy()


def weka_words(texts: Rows) -> tuple[Any, Ints]:
    """As WEKA's WordTokenizer splits them, with the row of each."""
    return _split(pc.replace_substring_regex(_cells(texts), f"[{_WEKA_SPLITS}]", " "))


def _places(words: Any, known: Any) -> Ints:
    return pc.index_in(words, known).fill_null(-1).to_numpy()


class WordCode(Form, stored_as="word-code"):
    """1 for each of `words` that a text has."""

    words: tuple[str, ...]

    def apply(self, X: Rows) -> Matrix:
        words, rows = weka_words(X)
        at = _places(words, pa.array(self.words, words.type))
        cells = np.ones((at >= 0).sum(), bool), (rows[at >= 0], at[at >= 0])
        return sparse.csr_matrix(cells, shape=(len(X), len(self.words))).astype(np.float32)


class Rewrite(Form, stored_as="rewrite"):
    """The table, with each pattern in turn replaced in the text columns `names`."""

    names: tuple[str, ...]
    replacements: tuple[tuple[str, str], ...]
    lower: bool

    def apply(self, X: Rows) -> Rows:
        X = X.copy(deep=False)
        for name in self.names:
            cells = _cells(X[name])
            for pattern, replacement in self.replacements:
                cells = pc.replace_substring_regex(cells, pattern, replacement)
            cells = pc.utf8_trim_whitespace(pc.utf8_lower(cells) if self.lower else cells)
            X[name] = pd.arrays.ArrowExtensionArray(cells)
        return X


class Polarity(Form, stored_as="polarity"):
    """The table with a column `added[i]` for each text column `names[i]`.

    It is the mean of `scores` over the text's lower-cased words that are among `words`, or 0. A
    word is looked up as typed, which finds emoticons, and otherwise in its runs of letters.
    """

    names: tuple[str, ...]
    added: tuple[str, ...]
    words: tuple[str, ...]
    scores: Floats

    def check(self) -> None:
        require(len(self.names) == len(self.added), "a column lacks its score")
        require(self.scores.shape == (len(self.words),), "a word lacks its score")

    @cached_property
    def _known(self) -> Any:
        return pa.array(self.words, pa.large_string())

    def apply(self, X: Rows) -> Rows:
        X = X.copy(deep=False)
        for name, added in zip(self.names, self.added, strict=True):
            X[added] = self._mean(X[name])
        return X

    def _mean(self, texts: Sequence[str]) -> Floats:
        cells = pc.replace_substring(pc.utf8_lower(_cells(texts)), "’", "'")
        words, rows = _split(pc.replace_substring_regex(cells, r"[\s\pZ]", " "))
        at = _places(words, self._known)
        rest = words.filter(at < 0)
        parts, which = _split(pc.replace_substring_regex(rest, r"\B'|'\B|[^\pL\pM\pN']", " "))
        at, rows = np.r_[at, _places(parts, self._known)], np.r_[rows, rows[at < 0][which]]
        at, rows = at[at >= 0], rows[at >= 0]
        total = np.bincount(rows, self.scores[at], len(texts))
        return ratio(total, np.bincount(rows, minlength=len(texts)), 0.0)
