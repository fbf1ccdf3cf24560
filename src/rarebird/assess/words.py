"""The words that tell each class's texts from the others."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
from scipy import sparse

from rarebird.arrays import ratio, thin_classes
from rarebird.data.dataset import Dataset
from rarebird.data.frames import text_columns

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u0610-\u065f\u0900-\u0dff])"
#: A link or an address, a word, a letter of a script that has no spaces, an emoticon or a symbol.
TOKEN = re.compile(
    r"(?:https?://|www\.)\S+|(?<![\w.+-])[\w.+-]+(?:@[\w.-]+|\.[a-z]{2,4}/\S*)"
    rf"|[@#]?{_LETTER}+(?:['’@]{_LETTER}+)*|[{_UNSPACED}]"
    r"|[:;]-?[()DP](?!\w)|([^\w\s])(?:\1|[\ufe0f\U0001f3fb-\U0001f3ff])*"
)
_PAIRS = re.compile(rf"(?=([{_UNSPACED}]{{2}}))")
#: What may identify someone, and plain punctuation.
_HIDDEN = re.compile(rf"[@\d/]|^https?:|^www\.|^[{_UNSPACED}]$|^[-.,:;'’\"“”()&/]+$")
_TEXTS, _LONGEST = 20_000, 2_000
_LEAST = 5  # unrelated texts that must hold a word, so that it is no one person's
_SHOWN = 15
_PRIOR = 20.0  # imagined texts with a word that follow the class shares
_SURE = 2.5  # standard errors


@dataclass(frozen=True)
class Word:
    word: str
    #: The share of the class's texts that hold it, and of the other texts.
    inside: float
    outside: float


@dataclass(frozen=True)
class TellingWords:
    column: str
    label: str
    words: list[Word]


def telling_words(data: Dataset, columns: Collection[str]) -> list[TellingWords]:
    """For each text column and class: the words whose log odds ratio is largest, once shrunk."""
    if not (names := [name for name in text_columns(data.features) if name in columns]):
        return []
    rows, stands_for = thin_classes(data.y, _TEXTS, np.random.default_rng(0))
    y, units = data.y[rows], rows if data.together is None else data.together[rows]
    classes = np.eye(len(data.target.classes))[y]
    found = []
    for name in names:
        each = [_words(text[:_LONGEST].lower()) for text in data.features[name].iloc[rows].tolist()]
        codes, words = pd.factorize(np.array(list(chain(*each)), object), sort=True)
        row = np.arange(len(y)).repeat([len(own) for own in each])
        holds = sparse.csr_array((np.ones(len(row)), (codes, row)), (len(words), len(y)))
        sources = np.bincount(
            np.unique(codes + 1j * units[row]).real.astype(int), minlength=len(words)
        )
        hits, sizes = holds @ classes, classes.sum(axis=0)
        misses = hits.sum(axis=1, keepdims=True) - hits
        share = np.clip(sizes / len(y), 1e-9, 1 - 1e-9)
        odds = np.log(
            (hits + _PRIOR * share) / (misses + _PRIOR * (1 - share)) * (1 - share) / share
        )
        total = (hits + misses).clip(1)
        sure = (hits - total * share) / np.sqrt(total * share * (1 - share))
        real, rows_in = holds @ (classes * stands_for[:, None]), stands_for @ classes
        others = ratio(real.sum(axis=1, keepdims=True) - real, rows_in.sum() - rows_in, 0.0)
        for k, label in enumerate(data.target.classes):
            fit = np.flatnonzero((sure[:, k] > _SURE) & (sources >= _LEAST))
            # A word tells more the more lopsided it is, and a little more for being common.
            best = fit[np.argsort(-odds[fit, k] * np.log(hits[fit, k] + 1), kind="stable")[:_SHOWN]]
            own = [
                Word(words[j], float(real[j, k] / rows_in[k]), float(others[j, k])) for j in best
            ]
            found.append(TellingWords(name, label, own))
    return found


def _words(text: str) -> set[str]:
    tokens = {found[0] for found in TOKEN.finditer(text)}
    return {word for word in tokens if not _HIDDEN.search(word)}.union(_PAIRS.findall(text))
