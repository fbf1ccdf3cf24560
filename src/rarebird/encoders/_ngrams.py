from typing import Any

import numpy as np
import pandas as pd

from rarebird.arrays import Ints, Matrix
from rarebird.encoders._text import TextEncoder
from rarebird.forms import Form, NgramCode, count_ngrams
from rarebird.method import FLAG, whole

_LENGTH = 2.0  # of each row's word part and character part, so one penalty suits all columns


_TEXTS = 10_000  # counted at once


class NgramEncoder(TextEncoder):
    """`ColumnEncoder`, with free text as sparse TF-IDF weights of its n-grams.

    The n-grams are of 1 and 2 words and of 2 to 5 characters, in any script. They are hashed, so
    the fitted encoder holds none of the text. It reads a text's first 20,000 characters.

    Parameters
    ----------
    min_rows : int
        The fewest texts that must hold an n-gram.
    features : int
        The most n-grams kept for one column, commonest first.
    characters : bool
        False leaves only the words, at a tenth of the time and memory.
    """

    min_rows: int = 2
    features: int = 300_000
    characters: bool = True
    _rules = {"min_rows": whole(1), "features": whole(1), "characters": FLAG}

    def _encode_text(self, values: pd.Series, y: Ints | None) -> tuple[Form, Matrix] | None:
        texts = values.fillna("").tolist()
        blocks = [
            count_ngrams(texts[start : start + _TEXTS], characters=self.characters)
            for start in range(0, len(texts), _TEXTS)
        ]
        rows: Any = sum(np.bincount(block.indices, minlength=block.shape[1]) for block in blocks)
        buckets = np.flatnonzero(rows >= self.min_rows)
        buckets = np.sort(buckets[np.argsort(-rows[buckets], kind="stable")[: self.features]])
        if not len(buckets):
            return None
        rarity = 1 + np.log((1 + len(values)) / (1 + rows[buckets]))
        code = NgramCode(buckets.astype(np.int32), rarity.astype(np.float32), _LENGTH)
        # Each block of counts is let go as soon as it is weighed.
        return code, code.weigh(blocks.pop(0) for _ in range(len(blocks)))
