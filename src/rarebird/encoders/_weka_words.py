import numpy as np
import pandas as pd

from rarebird.arrays import Ints, Matrix, Rows
from rarebird.encoders._text import TextEncoder
from rarebird.forms import Form, WordCode, weka_words
from rarebird.method import whole


class WekaWords(TextEncoder):
    """`ColumnEncoder`, with text as WEKA's StringToWordVector gives it by default.

    Each word is 0 or 1, and case is kept. The fitted encoder holds the words.

    Parameters
    ----------
    words : int
        Each class's commonest words are kept, ties included.

    Examples
    --------
    >>> WekaWords().fit_transform(["no, no!", "Yes or no?"], [0, 1]).toarray().tolist()
    [[0.0, 1.0, 0.0], [1.0, 1.0, 1.0]]
    """

    words: int = 1_000
    _rules = {"words": whole(1)}

    def serves_all_labels(self, X: Rows) -> bool:
        return False

    def _encode_text(self, values: pd.Series, y: Ints | None) -> tuple[Form, Matrix] | None:
        words, rows = weka_words(values)
        if not len(words):
            return None
        found = words.dictionary_encode()
        codes, kept = found.indices.to_numpy(), np.zeros(len(found.dictionary), bool)
        classes = np.zeros_like(rows) if y is None else y[rows]
        for label in np.unique(classes):
            times = np.bincount(codes[classes == label], minlength=len(kept))
            kept |= times >= max(int(np.sort(times)[-self.words :][0]), 1)
        code = WordCode(tuple(sorted(found.dictionary.filter(kept).to_pylist())))
        return code, code.apply(values)
