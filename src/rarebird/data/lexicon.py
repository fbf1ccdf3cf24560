"""Reading a list of words and their polarities."""

import re
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from rarebird.catalog import unbracket
from rarebird.data.readers._text import read_text
from rarebird.errors import RarebirdError
from rarebird.files import StrPath

_NUMBER = r"[-+−]?(?:\d+(?:[.,]\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
_LINE = re.compile(
    rf'\s*(?P<quote>"?)(?P<word>.+?)(?P=quote)(?:\s*[\t,;]\s*| +)'
    rf'"?(?P<score>{_NUMBER})"?\s*(?:$|[\t,;])'
)


def read_lexicon(file: StrPath | None) -> dict[str, float]:
    """A word and a number on each line, or VADER's list (Hutto and Gilbert, 2014) if None."""
    return _vader() if file is None else _read(Path(unbracket(str(file))).expanduser())


@cache
def _vader() -> dict[str, float]:
    return _read(
        Path(str(distribution("vaderSentiment").locate_file("vaderSentiment/vader_lexicon.txt")))
    )


def _read(path: Path) -> dict[str, float]:
    try:
        lines = read_text(path, None).splitlines()
    except OSError as error:
        raise RarebirdError(f"Cannot read the lexicon {path}. {error.strerror}.") from error
    scores: dict[str, list[float]] = {}
    for number, line in enumerate(lines, start=1):
        # In a line with tabs, only they part the cells: an emoticon may hold a comma.
        word, tab, rest = line.partition("\t")
        if found := _LINE.match(f"x\t{rest}" if tab else line):
            word = (word.strip('"') if tab else found["word"]).strip().lower().replace("’", "'")
            score = float(found["score"].replace(",", ".").replace("−", "-"))
            scores.setdefault(word, []).append(score)
        elif scores and line.strip(" \t,;") and not line.startswith("#"):
            raise RarebirdError(
                f"Line {number:,} of the lexicon {path} is not a word and then a number."
            )
    if not scores:
        raise RarebirdError(
            f"The lexicon {path} needs a word and a number on each line, as in 'good,1.9'."
        )
    return {word: sum(own) / len(own) for word, own in scores.items()}
