"""The catalogue of methods. It names them without importing any."""

from rarebird.catalog._entries import ENTRIES, NETWORKS, ON_PHOTOS, SLOTS, Entry
from rarebird.catalog._step import ENCODER_FILE, Step, entry, list_methods, make_method
from rarebird.catalog._syntax import PLUS, split_outside, unbracket

__all__ = [
    "ENCODER_FILE",
    "ENTRIES",
    "NETWORKS",
    "ON_PHOTOS",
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
