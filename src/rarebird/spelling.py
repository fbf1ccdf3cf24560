"""When two spellings are one value, and the hashes that stand for values in a model file."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from rarebird.arrays import Array

PLAIN_NUMBER = re.compile(r"[-+]?\d{1,15}(?:[.,]\d+)?", re.ASCII)


def key(text: str) -> str:
    """What is left of a name when case and spacing are ignored.

    >>> key(" Yes  please") == key("YES please")
    True
    """
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold()


def number_key(text: str) -> str:
    """One spelling for "01", "1" and "1.0"; other text is returned as it is."""
    return f"{float(text.replace(',', '.')):.15g}" if PLAIN_NUMBER.fullmatch(text) else text


def hash_texts(texts: Iterable[str]) -> Array:
    """A 64-bit hash of each text. Saved models hold these, so they cannot change."""
    digests = (hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), "<u8")


def hash_values(texts: Iterable[str]) -> Array:
    """Hashes that ignore case, spacing and the way in which a number is written."""
    return hash_texts(number_key(key(text)) for text in texts)
