"""Steps that keep some of the encoded features. Each is a scikit-learn feature selector."""

from rarebird.catalog import exports
from rarebird.selectors._base import Selector as Selector

__all__, __getattr__, __dir__ = exports(__name__, "Selector")
