import numpy as np
import pandas as pd

from rarebird.arrays import Ints, Matrix
from rarebird.encoders._columns import ColumnEncoder, is_prose
from rarebird.forms import Form, NgramCode, count_ngrams
from rarebird.method import whole

_LENGTH = 2.0  # of each row's word part and character part, so one penalty suits all columns


class NgramEncoder(ColumnEncoder):
    """`ColumnEncoder`, with free text as sparse TF-IDF weights of its n-grams.

    The n-grams are of 1 and 2 words and of 2 to 5 characters, in any script. They are hashed, so
    the fitted encoder holds none of the text.

    Parameters
    ----------
    min_rows : int
        The fewest texts that must hold an n-gram.
    features : int
        The most n-grams kept for one column, commonest first.
    """

    min_rows: int = 2
    features: int = 300_000

    _rules = {"min_rows": whole(1), "features": whole(1)}

    def _encode(
        self, values: "pd.Series", y: Ints | None, rng: np.random.Generator
    ) -> tuple[Form, Matrix] | None:
        if not is_prose(values):
            return super()._encode(values, y, rng)
        counts = count_ngrams(values.fillna("").tolist())
        rows = np.bincount(counts.indices)
        buckets = np.flatnonzero(rows >= self.min_rows)
        buckets = np.sort(buckets[np.argsort(-rows[buckets], kind="stable")[: self.features]])
        if not len(buckets):
            return None
        rarity = 1 + np.log((1 + len(values)) / (1 + rows[buckets]))
        code = NgramCode(buckets.astype(np.int32), rarity.astype(np.float32), _LENGTH)
        return code, code.weigh(counts)
