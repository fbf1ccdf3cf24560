"""Reading a list of words and their polarities."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from rarebird.catalog import unbracket
from rarebird.data.cells import as_text
from rarebird.data.columns import learn_columns
from rarebird.data.numbers import read_numbers
from rarebird.data.options import ReadOptions
from rarebird.data.readers import read_table
from rarebird.errors import RarebirdError
from rarebird.files import StrPath


def read_lexicon(file: StrPath | None) -> dict[str, float]:
    """From a table of words and numbers, or VADER's list (Hutto and Gilbert, 2014) if None."""
    if file is None:
        return _vader()
    table = read_table(unbracket(str(file)), ReadOptions())
    names = [name for name in table.columns if name != "Unnamed: 1"]  # a saved frame's row numbers
    parsed = learn_columns(table, names, ReadOptions(), {})
    numeric = [name for name in names if parsed.columns[name].kind == "number"]
    if not 0 < len(numeric) < len(names):
        raise RarebirdError(f"The lexicon {table.name} needs a column of words and one of numbers.")
    word, score = next(name for name in names if name not in numeric), numeric[0]
    words, scores = as_text(table.columns[word]).to_pylist(), parsed.values[score]
    for own in (own for own, value in zip(words, scores, strict=True) if own and np.isnan(value)):
        raise RarebirdError(f"In the lexicon {table.name}, {own!r} has no number.")
    if len(set(words)) < 0.7 * len(words):
        raise RarebirdError(f"The lexicon {table.name} repeats its words. Give each one polarity.")
    # Many lexicons have no header, so their first line is an entry too.
    first = read_numbers(pa.array([score], pa.large_string())).likeliest()
    return _by_word([word, *words], [*first, *scores])


@cache
def _vader() -> dict[str, float]:
    text = Path(str(distribution("vaderSentiment").locate_file("vaderSentiment/vader_lexicon.txt")))
    lines = [line.split("\t") for line in text.read_text("utf-8").splitlines()]
    return _by_word([cells[0] for cells in lines], [float(cells[1]) for cells in lines])


def _by_word(words: Sequence[str | None], scores: Sequence[float]) -> dict[str, float]:
    spelt = pd.Series(words, dtype=object).str.lower().str.replace("’", "'")
    return pd.Series(scores).groupby(spelt, sort=False).mean().dropna().to_dict()
