"""The catalogue of methods. It names them without importing any."""

from rarebird.catalog._entries import ENTRIES, SLOTS, Entry
from rarebird.catalog._step import Step, entry, list_methods, make_method
from rarebird.catalog._syntax import PLUS, split_outside, unbracket

__all__ = [
    "ENTRIES",
    "PLUS",
    "SLOTS",
    "Entry",
    "Step",
    "entry",
    "list_methods",
    "make_method",
    "split_outside",
    "unbracket",
]
