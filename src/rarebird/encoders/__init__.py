"""Steps that turn a table into a matrix."""

from rarebird.encoders._columns import ColumnEncoder
from rarebird.encoders._ngrams import NgramEncoder

__all__ = ["ColumnEncoder", "NgramEncoder"]
