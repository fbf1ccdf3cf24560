"""The catalogue of methods. It names them without importing any."""

from rarebird.catalog._describe import describe
from rarebird.catalog._entries import ENTRIES
from rarebird.catalog._entry import SLOTS, Entry, Trait
from rarebird.catalog._exports import exports
from rarebird.catalog._step import (
    ENCODER_FILE,
    NETWORKS,
    ON_PHOTOS,
    ON_TEXT,
    Step,
    entry,
    list_methods,
    make_method,
)
from rarebird.catalog._syntax import PLUS, split_outside, unbracket

__all__ = [
    "ENCODER_FILE",
    "ENTRIES",
    "NETWORKS",
    "ON_PHOTOS",
    "ON_TEXT",
    "PLUS",
    "SLOTS",
    "Entry",
    "Step",
    "Trait",
    "describe",
    "entry",
    "exports",
    "list_methods",
    "make_method",
    "split_outside",
    "unbracket",
]
