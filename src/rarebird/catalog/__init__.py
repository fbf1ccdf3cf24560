"""The catalogue of methods. It names them without importing any."""

from rarebird.catalog._entries import ENTRIES, SLOTS, Entry
from rarebird.catalog._step import Step, entry, list_methods, make_method

__all__ = ["ENTRIES", "SLOTS", "Entry", "Step", "entry", "list_methods", "make_method"]
