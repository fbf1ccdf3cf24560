"""Texts that are near copies of each other, such as letters made from one template."""

import re

import numpy as np
import pandas as pd
from scipy import sparse

from rarebird.arrays import Array, Ints, Matrix
from rarebird.data.dataset import Dataset
from rarebird.data.dependence._sets import closest_sets, label_agreement, pairs_within
from rarebird.forms import count_ngrams

HASHES = 64
_CHARACTERS = 2_000  # Read from the start of each text.
_LEAST_NGRAMS = 9  # Two texts of under five words are often alike by chance.
_BOILERPLATE = 0.3  # An n-gram in this share of the texts says nothing about their source.
#: Jaccard similarities. From the second on, texts are near copies whatever their labels.
_SIMILARITIES = 0.3, 0.6, 0.75, 0.9
_CHUNK = 20_000
_NOISE = re.compile(r"https?://\S+|\d+|[^\w\s]")
#: In Thai, Japanese and Chinese, each character counts as a word.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")


def ngram_sets(texts: pd.Series, boilerplate: Ints | None = None) -> tuple[Matrix, Ints]:
    """Each text's words and pairs of words, and the n-grams that were left out as boilerplate."""
    cleaned = [
        _UNSPACED.sub(r" \g<0> ", _NOISE.sub(" ", text[:_CHARACTERS]))
        for text in texts.fillna("").tolist()
    ]
    chunks = (cleaned[start : start + _CHUNK] for start in range(0, len(cleaned), _CHUNK))
    ngrams = sparse.vstack([count_ngrams(c, characters=False) for c in chunks], format="csr")
    if boilerplate is None:
        seen, holders = np.unique(ngrams[:: 1 + len(texts) // _CHUNK].indices, return_counts=True)
        boilerplate = seen[holders > _BOILERPLATE * min(len(texts), _CHUNK)]
    ngrams.data[:] = ~np.isin(ngrams.indices, boilerplate)
    ngrams.eliminate_zeros()
    return ngrams, boilerplate


def min_hashes(ngrams: Matrix) -> tuple[Ints, Array]:
    """The texts that are long enough, and their MinHash signatures (Broder, 1997).

    Two signatures agree in a share of their places that estimates the Jaccard similarity. Saved
    models hold values made from these, so they cannot change.
    """
    rows = np.flatnonzero(np.diff(ngrams.indptr) >= _LEAST_NGRAMS)
    kept, signatures = ngrams[rows], np.empty((HASHES, len(rows)), np.uint32)
    hashed = kept.indices.astype(np.uint32)
    for place in range(HASHES if len(rows) else 0):
        hashed *= np.uint32(0x9E3779B1)
        hashed ^= hashed >> np.uint32(15)
        signatures[place] = np.minimum.reduceat(hashed, kept.indptr[:-1])
    return rows, signatures


def similar_texts(data: Dataset, texts: pd.Series) -> Ints:
    """A code for each set of texts that share most of their wording, and -1 for the others."""
    ngrams = ngram_sets(texts)[0]
    first, second = _candidates(*min_hashes(ngrams))
    sizes, shared = np.diff(ngrams.indptr), np.zeros(len(first))
    for start in range(0, len(first), _CHUNK):
        part = slice(start, start + _CHUNK)
        shared[part] = ngrams[first[part]].multiply(ngrams[second[part]]).getnnz(axis=1)
    similarity = shared / (sizes[first] + sizes[second] - shared)

    loose = closest_sets(data.y, first, second, similarity, _SIMILARITIES)
    close = closest_sets(data.y, first, second, similarity, _SIMILARITIES[1:])
    # A template with many blanks to fill shares less wording. It counts if it shares its label.
    pairs = pairs_within(loose, np.random.default_rng(0))
    pairs = pairs.take((close[pairs.rows] < 0) | (close[pairs.rows] != close[pairs.partners]))
    common = len(pairs.rows) >= min(len(texts), _CHUNK) / 10
    return loose if common and label_agreement(data.Y, pairs).kappa >= 0.7 else close


def _candidates(rows: Ints, signatures: Array) -> tuple[Ints, Ints]:
    """Pairs of texts whose signatures agree in a band of two places, and in a quarter overall."""
    short, found = np.ascontiguousarray(signatures.T.astype(np.uint16)), []
    for upper, lower in signatures.reshape(HASHES // 2, 2, -1):
        bands = upper.astype(np.uint64) << np.uint64(32) | lower
        order = np.argsort(bands, kind="stable")
        same = np.flatnonzero(np.diff(bands[order]) == 0)
        first, second = order[same], order[same + 1]
        alike = (short[first] == short[second]).sum(axis=1) >= HASHES / 4
        found.append(first[alike] * len(rows) + second[alike])
    first, second = np.divmod(np.unique(np.concatenate(found)), max(len(rows), 1))
    return rows[first], rows[second]
