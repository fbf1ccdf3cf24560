from typing import Any

import numpy as np

from rarebird.arrays import Rows
from rarebird.data.lexicon import read_lexicon
from rarebird.encoders._table_step import TableStep
from rarebird.forms import Polarity
from rarebird.method import NAME


class LexiconScore(TableStep):
    """Add a column for each text: the mean polarity of its words that a lexicon has, or 0.

    A selector may drop that column like any other.

    Parameters
    ----------
    file : path or None
        A word and a number on each line. None is VADER's English word list, without its rules.

    Examples
    --------
    >>> table = LexiconScore().fit_transform(["Good crew, bad seats", "a plane"])
    >>> table["text (polarity)"].round(1).tolist()
    [-0.3, 0.0]
    """

    file: Any = None
    _rules = {"file": NAME.or_none()}

    def serves_all_labels(self, X: Any) -> bool:
        return True

    def outside_inputs(self) -> str:
        return repr(read_lexicon(self.file))

    def _fit(self, X: Rows, y: Any, **more: Any) -> Polarity:
        names, lexicon = self._texts(X), read_lexicon(self.file)
        mark = " (polarity)"
        while any(name + mark in X for name in names):
            mark += "'"
        added = tuple(name + mark for name in names)
        form = Polarity(names, added, tuple(lexicon), np.array(list(lexicon.values())))
        if names and not form.apply(X[:: 1 + len(X) // 500])[list(added)].any(axis=None):
            self.notes_.append("The lexicon has next to none of these texts' words.")
        return form
