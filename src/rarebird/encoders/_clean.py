from typing import Any

import numpy as np
import pandas as pd

from rarebird.arrays import Rows
from rarebird.encoders._table_step import TableStep
from rarebird.forms import Form, Rewrite
from rarebird.method import FLAG

_FACE = r"(?:[:;=][-o^']?[()\[\]dDpPoO/\\|*3]+|[()]+-?[:;=]|[xX]D+|<3+|\^_*\^|-_+-)"
#: In the order in which they apply. A face is tried twice, since two may share a space.
_PATTERNS = {
    "urls": [(r"(?i)\b(?:https?://|www\.)\S+", " ")],
    "mentions": [(r"\B@[\pL\pN_]+", " ")],
    "hashtags": [(r"\B#[\pL\pM\pN_]+", " ")],
    "emoticons": [
        *[(rf"(?:^|\s){_FACE}(?:\s|$)", " ")] * 2,
        (r"[\p{So}\x{1F3FB}-\x{1F3FF}\x{FE0F}\x{200D}]", " "),
    ],
    "numbers": [(r"\pN+(?:[.,:]\pN+)*", " ")],
    "punctuation": [("['’]", ""), (r"[\pP\p{Sc}\p{Sk}\p{Sm}]", " ")],
}


class CleanText(TableStep):
    """Tweet cleaning, as Rani et al. (2021) describe it.

    Parameters
    ----------
    urls, hashtags, numbers, emoticons, punctuation, mentions : bool
        Whether to remove these. Emoticons include emoji. An apostrophe leaves no gap.
    duplicates : bool
        Train on only the first of the rows that are then the same in every column and the label.
        A transformer cannot drop rows, so this applies only inside a recipe.
    lower : bool
        Whether to turn the text to lower case.

    Examples
    --------
    >>> CleanText().fit_transform(["@Air it's 2 hours late :( #fail http://t.co/x"]).text[0]
    'Air its hours late'
    """

    urls: bool = True
    hashtags: bool = True
    numbers: bool = True
    emoticons: bool = True
    punctuation: bool = True
    mentions: bool = False
    lower: bool = False
    duplicates: bool = True
    _rules = dict.fromkeys([*_PATTERNS, "lower", "duplicates"], FLAG)

    def serves_all_labels(self, X: Any) -> bool:
        return not self.duplicates

    def _fit(self, X: Rows, y: Any, **more: Any) -> Form:
        steps = [step for name, own in _PATTERNS.items() if getattr(self, name) for step in own]
        return Rewrite(self._texts(X), (*steps, (r"\s+", " ")), self.lower)

    def fit_transform(self, X: Rows, y: Any = None, **more: Any) -> Rows:
        X, self.training_rows_ = super().fit_transform(X, y), None
        if self.duplicates and y is not None and not self.notes_:
            rows = pd.concat([X.reset_index(drop=True), pd.Series(np.asarray(y))], axis=1)
            self.training_rows_ = np.flatnonzero(~rows.duplicated())
        return X
