"""A text file's characters."""

import gzip
from pathlib import Path

import numpy as np
from charset_normalizer import from_bytes

from rarebird.arrays import Array
from rarebird.data import limits
from rarebird.errors import RarebirdError

#: Bytes beyond which a file is worth the short cuts.
LARGE = 8 * 1024**2
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # in order of preference


def read_text(path: Path, encoding: str | None) -> str:
    return str(read_utf8(path, encoding).data, "utf-8")


def read_utf8(path: Path, encoding: str | None) -> Array:
    """The text as an array of UTF-8 bytes, which for a large ASCII file is the file itself."""
    packed = path.suffix.lower() == ".gz"
    if not packed and not encoding and path.stat().st_size > LARGE:
        mapped = np.asarray(np.memmap(path, mode="r"))
        if mapped.view(np.int8).min() > 0:  # A byte above 127 is negative here.
            return mapped
    content = _unpack(path) if packed else path.read_bytes()
    try:
        text = content.decode(encoding) if encoding else _decode(content)
    except (LookupError, UnicodeError) as error:
        raise RarebirdError(f"--encoding {encoding} does not fit it: {error}") from error
    if text is None or "\0" in text:
        raise RarebirdError(
            "It is not text in UTF-8, UTF-16 or Windows-1252. If it is text, name its encoding "
            "with --encoding; if it is a workbook or an archive, give it its proper ending."
        )
    del content
    return np.frombuffer(text.removeprefix("\ufeff").encode(errors="replace"), np.uint8)


def _decode(content: bytes) -> str | None:
    # Tables are full of punctuation, so no amount of it may rule an encoding out.
    matches = from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False
    )
    best = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    return None if best is None else str(best)


def _unpack(path: Path) -> bytes:
    with gzip.open(path) as stream:
        packed, content = path.stat().st_size, bytearray()
        while block := stream.read(1 << 24):
            limits.check_bytes(len(content) + len(block), packed)
            content += block
    return bytes(content)
