"""The words that tell each class's texts from the others."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
from scipy import sparse

from rarebird.arrays import ratio, thin_classes
from rarebird.data.dataset import Dataset
from rarebird.data.frames import text_columns
from rarebird.data.privacy import LEAST_SOURCES, TITLES, count_sources, least_sources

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
_AFTER_TITLE = re.compile(
    rf"\b(?:{TITLES}|(?:seen|signed|reviewed|reported|referred|checked) by|name is)\b\.? +(\w+)"
)
#: A word of one class alone may be one patient's name, unless it is in this many texts or this
#: share of the class.
_MANY_TEXTS, _MUCH_OF_A_CLASS = 50, 0.25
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
    y, units = data.y[rows], None if data.together is None else data.together[rows]
    classes = np.eye(len(data.target.classes))[y]
    found = []
    for name in names:
        texts = [text[:_LONGEST] for text in data.features[name].iloc[rows].tolist()]
        each = _without_names(texts)
        codes, words = pd.factorize(np.array(list(chain(*each)), object), sort=True)
        row = np.arange(len(y)).repeat([len(own) for own in each])
        holds = sparse.csr_array((np.ones(len(row)), (codes, row)), (len(words), len(y)))
        sources = count_sources(codes, len(words), None if units is None else units[row])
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
            widespread = (misses[:, k] >= 2) | (
                hits[:, k] >= min(_MANY_TEXTS, _MUCH_OF_A_CLASS * sizes[k])
            )
            shared = (sources >= least_sources(units)) & (hits[:, k] >= LEAST_SOURCES)
            fit = np.flatnonzero((sure[:, k] > _SURE) & shared & widespread)
            # A word tells more the more lopsided it is, and a little more for being common.
            best = fit[np.argsort(-odds[fit, k] * np.log(hits[fit, k] + 1), kind="stable")[:_SHOWN]]
            own = [
                Word(words[j], float(real[j, k] / rows_in[k]), float(others[j, k])) for j in best
            ]
            found.append(TellingWords(name, label, own))
    return found


def _without_names(texts: list[str]) -> list[set[str]]:
    """Each text's words in lower case, without those that are probably names.

    A name follows a title or words such as "seen by", or is nearly always capitalised where other
    words are not.
    """
    typed = [_words(text) for text in texts]
    each = [{word.lower() for word in words} for words in typed]
    holders = Counter(chain(*each))
    plain = Counter(word for words in typed for word in words if word == word.lower())
    titled = Counter(chain(*({*_AFTER_TITLE.findall(text.lower())} for text in texts)))
    names = {word for word, n in titled.items() if n > 0.2 * holders[word]}
    if sum(plain.values()) > 0.2 * sum(holders.values()):
        names |= {word for word, n in holders.items() if plain[word] < 0.2 * n}
    return [words - names for words in each]


def _words(text: str) -> set[str]:
    tokens = {found[0] for found in TOKEN.finditer(text)}
    return {word for word in tokens if not _HIDDEN.search(word.lower())}.union(_PAIRS.findall(text))
