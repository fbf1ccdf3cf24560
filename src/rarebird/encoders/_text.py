from rarebird.arrays import Rows
from rarebird.data.frames import with_text
from rarebird.encoders._columns import ColumnEncoder


class TextEncoder(ColumnEncoder):
    """Also takes a list of texts, and finds the text among a frame's columns of strings."""

    def _checked(self, X: Rows, *, reset: bool) -> Rows:
        return super()._checked(with_text(X, infer=reset), reset=reset)
