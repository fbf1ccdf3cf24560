"""Text as weighted counts of hashed word and character n-grams."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from rarebird.arrays import Floats, Ints, Matrix, Rows
from rarebird.forms._base import Form, require

BITS = 22  # The top bit tells words from characters.
_BASE, _SPREAD = np.uint64(1_099_511_628_211), np.uint64(0x9E3779B97F4A7C15)
_LONGEST = 20_000  # characters read from one text
_BLOCK = 500_000  # characters hashed at once
_TEXTS = 10_000  # weighed at once
_SYMBOL = re.compile(r"([^\w\s\u0300-\u036f\u0900-\u0dff\u0e00-\u0eff\ufe0f])")


def count_ngrams(texts: Sequence[str], *, characters: bool = True) -> Matrix:
    """How often each text has each bucket's word 1- and 2-grams and character 2- to 5-grams."""
    clean = [unicodedata.normalize("NFKC", text[:_LONGEST]).casefold() for text in texts]
    ends = np.cumsum([len(text) + 2 for text in clean])
    cuts = np.unique(np.r_[0, np.searchsorted(ends, np.arange(0, ends[-1], _BLOCK)), len(clean)])
    blocks = []
    for start, stop in zip(cuts[:-1], cuts[1:], strict=True):  # noqa: RUF007
        grams = [np.zeros(0, np.int64), *_words(clean[start:stop])]
        grams += _characters(clean[start:stop]) if characters else []
        cells, times = np.unique(np.concatenate(grams), return_counts=True)
        edges = np.searchsorted(cells, np.arange(stop - start + 1) << BITS)
        parts = times.astype(np.float32), (cells & (2**BITS - 1)).astype(np.int32), edges
        blocks.append(sparse.csr_matrix(parts, shape=(stop - start, 2**BITS)))
    return sparse.vstack(blocks, format="csr")


def _points(texts: list[str]) -> tuple[Any, Ints]:
    padded = [f" {' '.join(text.split())} " for text in texts]
    points = np.frombuffer("".join(padded).encode("utf-32-le", "replace"), "<u4").astype(np.uint64)
    return points, np.arange(len(texts)).repeat([len(text) for text in padded])


def _cells(hashes: Any, row: Ints, words: bool) -> Ints:
    hashes = (hashes ^ (hashes >> np.uint64(29))) * _SPREAD
    return (row << BITS) | (words << (BITS - 1)) | (hashes >> np.uint64(65 - BITS)).astype(np.int64)


def _characters(texts: list[str]) -> Iterator[Ints]:
    points, row = _points(texts)
    hashes = points
    for extra in range(1, 5):
        hashes = hashes[:-1] * _BASE + points[extra:]
        inside = (row[:-extra] == row[extra:]) & (
            (points[:-extra] != 32) | (points[1:][: len(hashes)] != 32)
        )
        yield _cells(hashes[inside], row[extra:][inside], False)


def _words(texts: list[str]) -> Iterator[Ints]:
    points, row = _points([_SYMBOL.sub(r" \1 ", text) for text in texts])
    letter = points != 32
    starts = np.flatnonzero(letter[1:] & ~letter[:-1]) + 1
    if len(starts):
        position = np.arange(len(points))
        offset = position - np.maximum.accumulate(np.where(letter, 0, position))
        powers = np.cumprod(np.full(offset.max() + 1, _BASE))
        hashes, row = np.add.reduceat(points * powers[offset] * letter, starts), row[starts]
        yield _cells(hashes, row, True)
        inside = row[:-1] == row[1:]
        yield _cells((hashes[:-1] * _SPREAD + hashes[1:])[inside], row[1:][inside], True)


class NgramCode(Form, stored_as="ngram-code"):
    """Log counts of the n-grams in `buckets`, times `weights`.

    The word part and the character part of each row are each scaled to `length`.
    """

    buckets: Ints
    weights: Floats
    length: float

    def check(self) -> None:
        require(self.buckets.shape == self.weights.shape, "a bucket lacks its weight")
        require(0 <= self.buckets.min() <= self.buckets.max() < 2**BITS, "lost bucket")

    def apply(self, X: Rows) -> Matrix:
        texts, characters = X.fillna("").tolist(), self.buckets.min() < 2 ** (BITS - 1)
        blocks = (texts[start : start + _TEXTS] for start in range(0, len(texts), _TEXTS))
        return self.weigh(count_ngrams(block, characters=characters) for block in blocks)

    def weigh(self, blocks: Iterable[Matrix]) -> Matrix:
        return sparse.vstack([self._weigh(counts) for counts in blocks], format="csr")

    def _weigh(self, counts: Matrix) -> Matrix:
        X = counts[:, self.buckets]
        X.data = (1 + np.log(X.data)) * self.weights[X.indices]
        part = np.arange(X.shape[0]).repeat(np.diff(X.indptr)) * 2
        part += self.buckets[X.indices] >> (BITS - 1)
        X.data *= (self.length / np.sqrt(np.bincount(part, X.data**2) + 1e-12))[part]
        return X
